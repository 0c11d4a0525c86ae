"""How a test makes the objects of the standard library that ordinary functions take."""

from __future__ import annotations

from typing import Any

from .shapes import BYTES, FLOAT, INT, STR, UNKNOWN, Shape, made_by, parameter, united


def like(*examples: Any) -> Shape:
    return ["like", list(examples)]


def between(least: int, most: int) -> Shape:
    return ["range", [str(least), str(most), False]]


def choice(*names: str) -> Shape:
    return ["choice", [{"name": name} for name in names]]


DAY = (like(2024, 2000, 1999, 2031, 1970), between(1, 12), between(1, 31))
CLOCK = (between(0, 23), between(0, 59))
TIMEDELTA = made_by("datetime:timedelta", days=INT, hours=INT, seconds=INT, microseconds=INT)
OFFSET = made_by("datetime:timezone", made_by("datetime:timedelta", hours=between(-12, 14), optional=False))
TIMEZONE = united([choice("datetime:timezone.utc"), OFFSET])
FINER = {"second": between(0, 59), "microsecond": between(0, 999_999), "tzinfo": TIMEZONE}
DATETIME = made_by("datetime:datetime", *DAY, *CLOCK, optional=True, **FINER)
# Code that compares a date with today's can be tested only with a date that follows the calendar.
TODAY: Shape = ["made", {"name": "datetime:date.today", "parameters": [], "is_last_resort": True}]
FROM_TODAY: dict[str, Any] = {
    "name": "datetime:date.__add__",
    "receiver": TODAY,
    "parameters": [parameter("days", made_by("datetime:timedelta", days=like(1, -1, 7, -400), optional=False))],
    "syntax": {"template": "{0} + {1}", "operands": 2, "is_statement": False, "imports": []},
}
DATE = ["union", [*[made_by("datetime:date", *DAY)] * 4, TODAY, ["made", FROM_TODAY]]]
FILE_NAME = like("notes.txt", "data/report.csv", "archive.tar.gz", ".hidden", "README")
GIVEN_FILE = made_by("covhound:given_file", ["choice", ["input.txt", "input.json", "input"]], BYTES)
PATH = united([made_by("pathlib:Path", FILE_NAME), GIVEN_FILE])
PATH_AS_TEXT = united([FILE_NAME, made_by("builtins:str", GIVEN_FILE)])
TEXT_FILE, BINARY_FILE = made_by("io:StringIO", STR), made_by("io:BytesIO", BYTES)
FILE = united([TEXT_FILE, BINARY_FILE])
DECIMAL = made_by("decimal:Decimal", united([INT, like("1.5", "-2.25", "0.001", "19.99", "1E+3", "NaN", "Infinity")]))
UUID = made_by("uuid:UUID", like("12345678-1234-4234-8234-123456789abc", "00000000-0000-0000-0000-000000000000"))
PATTERN = made_by("re:compile", like("a+", "[0-9]+", r"(\w+) (\w+)"))
ERROR = united(made_by(f"builtins:{name}", like("failed")) for name in ("ValueError", "KeyError", "OSError"))
TYPE = choice(*(f"builtins:{name}" for name in ("int", "str", "float", "list", "dict", "ValueError")))

# By the name of the class, since one class may lie in different modules in different versions of Python.
BY_CLASS: dict[str, Shape] = {
    "date": DATE,
    "datetime": DATETIME,
    "time": made_by("datetime:time", *CLOCK, optional=True, **FINER),
    "timedelta": TIMEDELTA,
    "tzinfo": TIMEZONE,
    "timezone": TIMEZONE,
    "Decimal": DECIMAL,
    "Fraction": made_by("fractions:Fraction", INT, like(2, 3, 7)),
    "complex": made_by("builtins:complex", FLOAT, FLOAT),
    "UUID": UUID,
    "Pattern": PATTERN,
    "Match": made_by("re:match", ["choice", [r"(\w*)(.*)"]], STR),
    "bytearray": made_by("builtins:bytearray", BYTES),
    "memoryview": made_by("builtins:memoryview", BYTES),
    "range": made_by("builtins:range", INT),
    "slice": made_by("builtins:slice", INT, INT),
    "type": TYPE,
    "Logger": made_by("logging:getLogger", ["choice", ["test"]]),
    "Random": made_by("random:Random", INT),
    **dict.fromkeys(("Exception", "BaseException"), ERROR),
    **dict.fromkeys(("Path", "PosixPath", "PathLike"), PATH),
    **dict.fromkeys(("PurePath", "PurePosixPath"), made_by("pathlib:PurePosixPath", FILE_NAME)),
    **dict.fromkeys(("TextIO", "TextIOBase", "TextIOWrapper", "StringIO"), TEXT_FILE),
    **dict.fromkeys(("BinaryIO", "BufferedIOBase", "BufferedReader", "RawIOBase", "BytesIO"), BINARY_FILE),
    **dict.fromkeys(("IO", "IOBase"), FILE),
    **dict.fromkeys(("Number", "Real", "Complex", "SupportsFloat", "SupportsAbs"), united([INT, FLOAT])),
    **dict.fromkeys(("Integral", "Rational", "SupportsInt", "SupportsIndex"), INT),
    **dict.fromkeys(("Buffer", "ByteString", "SupportsBytes"), BYTES),
    "Hashable": united([INT, STR]),
}

# For an argument of unknown type, the shape that each of these attributes speaks for.
BY_ATTRIBUTE: list[tuple[set[str], Shape]] = [
    ({"read", "readline", "readlines", "write", "writelines", "seek", "tell"}, FILE),
    ({"total_seconds", "days", "seconds", "microseconds"}, TIMEDELTA),
    ({"hour", "minute", "second", "tzinfo", "utcoffset", "astimezone", "timestamp"}, DATETIME),
    ({"year", "month", "day", "weekday", "isoweekday", "isocalendar", "toordinal", "strftime", "isoformat"}, DATE),
    ({"exists", "is_file", "is_dir", "read_text", "read_bytes", "write_text", "suffix", "stem", "with_suffix"}, PATH),
    ({"quantize", "is_signed", "as_tuple", "is_finite"}, DECIMAL),
    ({"decode", "hex"}, BYTES),
]

# The functions that a model's code may call to make such objects, beside the classes that `values.py` writes down.
MAKERS = [
    "builtins:bytearray",
    "builtins:complex",
    "builtins:frozenset",
    "builtins:iter",
    "builtins:object",
    "builtins:str",
    "builtins:memoryview",
    "builtins:slice",
    "builtins:ValueError",
    "builtins:KeyError",
    "builtins:OSError",
    "collections:Counter",
    "collections:OrderedDict",
    "collections:deque",
    "covhound:given_file",
    "datetime:date",
    "datetime:date.today",
    "datetime:datetime",
    "datetime:time",
    "datetime:timedelta",
    "datetime:timezone",
    "decimal:Decimal",
    "fractions:Fraction",
    "io:BytesIO",
    "io:StringIO",
    "pathlib:Path",
    "pathlib:PurePosixPath",
    "re:compile",
    "types:SimpleNamespace",
    "uuid:UUID",
]


def of_container(name: str, first: Shape, second: Shape) -> Shape | None:
    """The shape for a class such as `Mapping`, with these type arguments."""
    if name in ("list", "Sequence", "MutableSequence", "Iterable", "Collection", "Container", "Reversible", "Sized"):
        return ["list", first]
    if name in ("set", "Set", "MutableSet"):
        return ["set", first]
    if name in ("dict", "Mapping", "MutableMapping"):
        return ["dict", first, second]
    wrapped = {
        "tuple": ["tuple", first],
        "frozenset": made_by("builtins:frozenset", ["set", first]),
        "Iterator": made_by("builtins:iter", ["list", first]),
        "Generator": made_by("builtins:iter", ["list", first]),
        "deque": made_by("collections:deque", ["list", first]),
        "Counter": made_by("collections:Counter", ["list", first]),
        "OrderedDict": made_by("collections:OrderedDict", ["dict", first, second]),
        "defaultdict": made_by(
            "collections:defaultdict", choice("builtins:list", "builtins:int"), ["dict", first, second]
        ),
        "Callable": ["function", UNKNOWN],
    }
    return wrapped.get(name)


def duck(attributes: dict[str, Shape]) -> Shape:
    """An object that has just these attributes."""
    described = made_by("types:SimpleNamespace")
    described[1]["parameters"] = [parameter(name, shape, "keyword") for name, shape in attributes.items()]
    return described

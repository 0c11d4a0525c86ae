"""Python's objects as the values of a test, in the form that model/python/value.rs reads."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import math
import sys
from typing import Any

# The greatest size of a value, where a character counts 1 and any other part counts 4.
LARGEST = 2000
DEEPEST = 8
# The modules under which users know the classes that the standard library defines elsewhere.
PUBLIC_MODULES = {"_io": "io", "pathlib._local": "pathlib", "_decimal": "decimal", "_datetime": "datetime"}


class NoLiteral(Exception):
    """No value of a test would be equal to the object, or none that is short enough to read."""


def call(function: str, /, *arguments: Any, **keywords: Any) -> dict[str, Any]:
    return {"call": {"function": function, "args": list(arguments), "keywords": list(keywords.items())}}


def name_of(named: Any, tested: list[str]) -> str | None:
    """A name such as `shop.price:Price` that leads to a class or a function, if there is one.

    Outside the modules under test, it goes by the outermost package that exports the object, as its users would.
    """
    module, path = getattr(named, "__module__", None), getattr(named, "__qualname__", "")
    if not isinstance(module, str) or not all(part.isidentifier() for part in path.split(".")):
        return None
    parts = PUBLIC_MODULES.get(module, module).split(".")
    candidates = [module] if module in tested else [".".join(parts[: end + 1]) for end in range(len(parts))]
    for candidate in candidates:
        found: Any = sys.modules.get(candidate)
        for attribute in path.split("."):
            found = vars(found).get(attribute) if hasattr(found, "__dict__") else None
        if found is named and candidate != "__main__":
            return f"{candidate}:{path}"
    return None


def is_text(text: str) -> bool:
    """Whether it has no half of a surrogate pair, which JSON cannot carry."""
    return text.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in text)


class Describer:
    """Turns one object into a value. That runs none of the subject's code, as `isinstance` on a proxy would."""

    def __init__(self, tested: list[str], allows_nan: bool = False) -> None:
        self.tested, self.allows_nan = tested, allows_nan
        self.room = LARGEST

    def value(self, given: Any, depth: int = 0) -> Any:
        kind = type(given)
        self.room -= len(given) + 1 if kind in (str, bytes, bytearray) else 4
        if self.room < 0 or depth > DEEPEST:
            raise NoLiteral
        if given is None or kind is bool or (kind is str and is_text(given)):
            return given
        if kind is int and given.bit_length() < 3 * LARGEST:
            return given if -(2**63) <= given < 2**63 else {"int": str(given)}
        if kind is float and (self.allows_nan or not math.isnan(given)):
            return {"float": repr(given)}
        if kind is bytes:
            return {"bytes": given.hex()}
        if issubclass(kind, enum.Enum) and (owner := name_of(kind, self.tested)) and given.name in kind.__members__:
            return {"name": f"{owner}.{given.name}"}
        if issubclass(kind, type) and (name := name_of(given, self.tested)):
            return {"name": name}
        if issubclass(kind, (list, tuple, set, frozenset, dict)):
            return self.container(given, depth + 1)
        return self.standard(given, depth + 1) or self.record(given, depth + 1)

    def container(self, given: Any, depth: int) -> Any:
        base: Any = next(base for base in (list, tuple, set, frozenset, dict) if isinstance(given, base))
        # A subclass may have an equality of its own.
        if type(given).__eq__ is not base.__eq__:
            raise NoLiteral
        if base is dict:
            pairs = [[self.value(key, depth), self.value(item, depth)] for key, item in dict.items(given)]
            return {"dict": sorted(pairs, key=repr) if depth > 1 else pairs}
        items = [self.value(item, depth) for item in base.__iter__(given)]
        return items if base is list else {"tuple": items} if base is tuple else {"set": sorted(items, key=repr)}

    def standard(self, given: Any, depth: int) -> Any:
        """A value of the standard library, as its constructor makes it. `None` for any other object."""
        name = name_of(type(given), self.tested) or ""
        if name == "builtins:complex":
            return call(name, self.value(given.real), self.value(given.imag))
        if name == "builtins:bytearray":
            return call(name, {"bytes": given.hex()})
        if name == "builtins:range":
            return call(name, *self.value([given.start, given.stop, given.step][: 2 + (given.step != 1)]))
        if name == "uuid:UUID" or (name == "decimal:Decimal" and not given.is_nan()):
            return call(name, self.value(str(given)))
        if name in ("pathlib:PosixPath", "pathlib:PurePosixPath"):
            return call(name.replace(":Posix", ":"), self.value(str(given)))
        if name == "fractions:Fraction":
            return call(name, self.value(given.numerator), self.value(given.denominator))
        return self.moment(name, given, depth) if name.startswith("datetime:") else None

    def moment(self, name: str, given: Any, depth: int) -> Any:
        if given is datetime.timezone.utc:
            return {"name": "datetime:timezone.utc"}
        if name == "datetime:timezone":
            return call(name, self.value(given.utcoffset(None), depth))
        if name == "datetime:timedelta":
            amounts = {unit: getattr(given, unit) for unit in ("days", "seconds", "microseconds")}
            return call(name, **{unit: amount for unit, amount in amounts.items() if amount})
        day = [given.year, given.month, given.day] if isinstance(given, datetime.date) else []
        if name == "datetime:date":
            return call(name, *day)
        if name not in ("datetime:datetime", "datetime:time"):
            return None
        clock = [given.hour, given.minute, given.second, given.microsecond]
        while len(clock) > 2 and not clock[-1]:
            clock.pop()
        return call(name, *day, *clock, **({"tzinfo": self.value(given.tzinfo, depth)} if given.tzinfo else {}))

    def record(self, given: Any, depth: int) -> Any:
        """An object of a dataclass, if its constructor would make an equal one from its public fields alone."""
        kind, name = type(given), name_of(type(given), self.tested)
        options = vars(kind).get("__dataclass_params__")
        if not name or not options or not options.eq or hasattr(kind, "__post_init__"):
            raise NoLiteral
        fields = dataclasses.fields(given)
        files = [getattr(getattr(each, "__code__", None), "co_filename", "") for each in (kind.__init__, kind.__eq__)]
        is_generated = all(file.startswith("<") for file in files)
        if not is_generated or not all(field.init and field.compare and field.name[0] != "_" for field in fields):
            raise NoLiteral
        return call(name, **{field.name: self.value(getattr(given, field.name), depth) for field in fields})

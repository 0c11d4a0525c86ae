"""Values as literals, and as the assertions that check them. Nothing here runs the subject's code."""

from __future__ import annotations

import enum
import math
from collections import deque

LONGEST = 2000
DEEPEST = 8
MOST_ATTRIBUTES = 12


class NoLiteral(Exception):
    pass


def spell(value: object, depth: int = 0) -> str:
    if value is None or type(value) is bool:
        return repr(value)
    if type(value) is int and value.bit_length() < 3 * LONGEST:
        return repr(value)
    if type(value) is float:
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if type(value) is complex:
        return f"complex({spell(value.real)}, {spell(value.imag)})"
    if type(value) in (str, bytes, bytearray):
        text = ascii(value)
        return text.replace("'", '"') if '"' not in text and "\\'" not in text else text
    if depth > DEEPEST or not isinstance(value, (list, tuple, set, frozenset, dict)):
        raise NoLiteral
    # A subclass may have an equality of its own.
    if type(value).__eq__.__qualname__.split(".")[0] not in ("list", "tuple", "set", "frozenset", "dict"):
        raise NoLiteral
    if isinstance(value, dict):
        pairs = (f"{spell(key, depth + 1)}: {spell(item, depth + 1)}" for key, item in dict.items(value))
        return "{" + ", ".join(sorted(pairs) if depth else pairs) + "}"
    items = [spell(item, depth + 1) for item in value]
    if isinstance(value, list):
        return f"[{', '.join(items)}]"
    if isinstance(value, tuple):
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    return "{" + ", ".join(sorted(items)) + "}" if items else "set()"


def checks(name: str, value: object, depth: int = 0) -> list[str]:
    """The assertions that hold of a variable now."""
    if value is None or type(value) is bool:
        return [f"assert {name} is {value}"]
    if type(value) is float and not value.is_integer() and not math.isinf(value):
        return [f"assert {name} == pytest.approx({spell(value)}{', nan_ok=True' * math.isnan(value)})"]
    if isinstance(value, enum.Enum):
        return [f"assert {name}.name == {spell(value.name)}"]
    if type(value) is deque or (isinstance(value, dict) and type(value) is not dict):
        plain = dict(dict.items(value)) if isinstance(value, dict) else list(value)
        return checks(f"{type(plain).__name__}({name})", plain, depth)
    try:
        text = spell(value)
        if len(text) <= LONGEST and 'float("nan")' not in text:
            return [f"assert {name} == {text}"]
    except NoLiteral:
        pass
    if type(value).__module__ in ("decimal", "fractions", "datetime", "pathlib", "uuid"):
        return [f"assert str({name}) == {spell(str(value))}"]
    if isinstance(value, (list, tuple, dict, set, str, bytes)) and type(value).__module__ == "builtins":
        found = [f"assert len({name}) == {len(value)}"]
        for at, item in enumerate(value[:3] if isinstance(value, (list, tuple)) and depth < 2 else ()):
            found += checks(f"{name}[{at}]", item, depth + 1)
        return found
    return [f"assert type({name}).__name__ == {spell(type(value).__name__)}", *attribute_checks(name, value, depth)]


def attribute_checks(name: str, value: object, depth: int = 0) -> list[str]:
    try:
        attributes = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return []
    public = [key for key in attributes if isinstance(key, str) and key.isidentifier() and key[0] != "_"]
    return [
        check
        for key in public[: MOST_ATTRIBUTES if depth < 2 else 0]
        for check in checks(f"{name}.{key}", attributes[key], depth + 1)
    ]

"""Arguments, drawn as Python text from a test's values and stdin. Stored suites depend on the order of the draws.

A shape is a list: its kind, then its parts. A lesser number is the plainer choice, since shrinking goes that way.

The interface gives each parameter a shape. A model may know better, so a test can give one of its arguments another.
That shape is then a line of stdin, which starts with `OWN_SHAPE` and the argument's number in the test.
"""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

from .spelling import spell
from .subject import Unfit

Shape = list[Any]

# The kinds of runtime/conventions.h.
BYTE, WORD, INTEGER, REAL = 0x01, 0x02, 0x18, 0x28
DEEPEST = 4
# With a number beyond this, a long run is no sign of a fault.
LARGE = 1000
OWN_SHAPE = b"\xff:%d "


def encode_text(text: str | bytes) -> bytes:
    """A string is a line of stdin, so a NUL stands for a line break in it. 0xff escapes a real NUL, and itself."""
    data = text.encode("utf-8", "ignore") if isinstance(text, str) else text
    return data.replace(b"\xff", b"\xff1").replace(b"\0", b"\xff0").replace(b"\n", b"\0")


def decode_text(line: bytes, has_escapes: bool) -> bytes:
    """In a suite of an earlier release, 0xff is always just that byte."""
    data = line.removesuffix(b"\n").replace(b"\0", b"\n")
    return data.replace(b"\xff0", b"\0").replace(b"\xff1", b"\xff") if has_escapes else data


def is_harmless(shape: Any, interface: dict[str, Any]) -> bool:
    """Whether it is a shape, and gives only literals and the module's own objects. What it gives is evaluated."""
    kind, *parts = shape
    if kind == "choice":
        member = re.escape(interface["alias"]) + r"\.[A-Za-z_]\w*\.[A-Za-z]\w*"
        return bool(parts[0]) and all(re.fullmatch(f"None|False|True|{member}", text, re.ASCII) for text in parts[0])
    if kind == "object":
        return parts[0] in interface["classes"]
    if kind in ("union", "fixed"):
        return bool(parts[0]) and all(is_harmless(part, interface) for part in parts[0])
    counts = {"int": 0, "float": 0, "str": 0, "bytes": 0, "list": 1, "set": 1, "tuple": 1, "function": 1, "dict": 2}
    return counts[kind] == len(parts) and all(is_harmless(part, interface) for part in parts)


class Supply:
    """Gives zeros and empty lines once it has run out. `site` tells the search which draws are alike."""

    def __init__(self, values: list[float], text: bytes) -> None:
        self.values, self.text = values, text
        self.kinds = bytearray()
        self.text_used = 0

    def number(self, kind: int, site: int) -> float:
        if len(self.kinds) == len(self.values):
            return 0
        self.kinds.append(kind)
        return self.values[len(self.kinds) - 1]

    def line(self, site: int) -> bytes:
        start = self.text_used
        self.text_used = self.text.find(b"\n", start) + 1 or len(self.text)
        return self.text[start : self.text_used]


class Drawer:
    def __init__(self, supply: Supply, interface: dict[str, Any]) -> None:
        self.supply, self.interface = supply, interface
        self.elements = 0
        self.is_large = False
        self.arguments_drawn = 0
        self.has_own_shape = False

    def integer(self, kind: int, site: int) -> int:
        """value.rs converts a real in the same way."""
        number = self.supply.number(kind, site)
        return int(number) if isinstance(number, int) or abs(number) < 1e18 else 0

    def choose(self, options: int, site: int) -> int:
        kind = BYTE if options <= 256 else WORD
        return self.integer(kind, site) % (1 << 8 * kind) % options

    def goes_on(self, site: int) -> bool:
        return self.choose(256, site) != 0

    def number(self, shape: Shape, site: int) -> float:
        number = self.integer(INTEGER, site) if shape[0] == "int" else float(self.supply.number(REAL, site))
        if len(shape) > 1 and not shape[1] <= number <= shape[2]:
            number = shape[2] if number > shape[2] else shape[1]
        self.is_large |= not abs(number) <= LARGE
        return number

    def several(self, shapes: list[Shape], site: int, depth: int) -> list[str]:
        items = []
        while depth < DEEPEST and self.goes_on(site):
            self.elements += 1
            items.append(": ".join(self.draw(shape, 7 * site + at, depth + 1) for at, shape in enumerate(shapes, 1)))
        return items

    def draw(self, shape: Shape, site: int, depth: int = 0) -> str:
        kind = shape[0]
        if depth > 4 * DEEPEST:
            raise Unfit
        if kind in ("int", "float"):
            return spell(self.number(shape, site))
        if kind in ("str", "bytes"):
            line = decode_text(self.supply.line(site), self.interface.get("has_escapes", False))
            return spell(line if kind == "bytes" else line.decode("utf-8", "ignore"))
        if kind == "choice":
            return str(shape[1][self.choose(len(shape[1]), site) if len(shape[1]) > 1 else 0])
        if kind == "union":
            at = self.choose(len(shape[1]), site)
            return self.draw(shape[1][at], 7 * site + 1 + at, depth)
        if kind == "function":
            return f"lambda *_: {self.draw(shape[1], site, depth + 1)}"
        if kind == "object":
            arguments = self.arguments(self.interface["classes"][shape[1]], site, depth + 1)
            return f"{self.interface['alias']}.{shape[1]}({', '.join(lead + text for _, lead, text in arguments)})"
        if kind == "fixed":
            items = [self.draw(part, 7 * site + at, depth + 1) for at, part in enumerate(shape[1], 1)]
        else:
            items = self.several(shape[1:], site, depth)
        if kind in ("fixed", "tuple"):
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        if kind == "list":
            return f"[{', '.join(items)}]"
        return "set()" if kind == "set" and not items else f"{{{', '.join(items)}}}"

    def arguments(self, parameters: list[dict[str, Any]], site: int, depth: int = 0) -> list[tuple[str, str, str]]:
        """For each, its parameter's name, what leads it in the call, and its text."""
        drawn, needs_names = [], False
        for at, parameter in enumerate(parameters, 1):
            name, own_site = parameter["name"], 7 * site + at
            if parameter.get("is_optional") and (depth >= DEEPEST or not self.goes_on(own_site)):
                needs_names = True
                continue
            lead = parameter.get("lead", f"{name}=" if needs_names else "")
            if lead == "*" and needs_names:
                continue
            drawn.append((name, lead, self.draw(self.shape_of(parameter, own_site), 3 * own_site, depth)))
        return drawn

    def shape_of(self, parameter: dict[str, Any], site: int) -> Shape:
        self.arguments_drawn += 1
        lead = OWN_SHAPE % self.arguments_drawn
        if not self.supply.text.startswith(lead, self.supply.text_used) or not self.interface.get("has_escapes"):
            shape: Shape = parameter["shape"]
            return shape
        self.has_own_shape = True
        # The search edits that line as it does any other.
        with contextlib.suppress(ValueError, TypeError, LookupError, RecursionError):
            shape = json.loads(self.supply.line(site).removeprefix(lead))
            if is_harmless(shape, self.interface):
                return shape
        raise Unfit

"""The reverse of drawing: finds the values and the stdin from which a test draws given arguments."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from . import shapes
from .drawing import DEEPEST, OWN_SHAPE, Drawer, Shape, Supply, encode_text, is_harmless
from .spelling import NoLiteral, spell


class Misfit(Exception):
    """No input gives these arguments. The message says why."""


@dataclass(eq=False)
class Arguments:
    positional: list[object] = field(default_factory=list)
    named: dict[str, object] = field(default_factory=dict)


@dataclass(eq=False)
class Instance:
    """An object of one of the module's classes, as its constructor is called."""

    of: str
    arguments: Arguments


@dataclass(frozen=True)
class Member:
    """A member of an enum, such as `Colour.RED`."""

    name: str


@dataclass
class Callback:
    """A function that always gives the same result."""

    result: object


def describe(shape: Shape) -> str:
    """A shape as a type hint."""
    kind = shape[0]
    if kind in ("int", "float") and len(shape) > 1:
        return f"{kind} from {shape[1]} to {shape[2]}"
    if kind == "choice":
        return {("None",): "None", ("False", "True"): "bool"}.get(tuple(shape[1]), f"Literal[{', '.join(shape[1])}]")
    if kind == "union":
        return " | ".join(map(describe, shape[1]))
    if kind == "object":
        return str(shape[1])
    if kind == "function":
        return f"Callable[..., {describe(shape[1])}]"
    parts = [describe(part) for part in (shape[1] if kind == "fixed" else shape[1:])] + ["..."] * (kind == "tuple")
    return f"{'tuple' if kind == 'fixed' else kind}[{', '.join(parts)}]" if parts else str(kind)


def in_order(items: Any) -> Any:
    """The order of a set differs from one process to the next."""
    return sorted(items, key=repr) if isinstance(items, set) else items


class Zeros(Supply):
    """Gives the plainest choice at each draw, and keeps what it gave."""

    def number(self, kind: int, site: int) -> float:
        self.values.append(0)
        return 0

    def line(self, site: int) -> bytes:
        self.text += b"\n"
        return b"\n"


class Encoder:
    """Each method appends what the `Drawer`'s method of the same purpose would take."""

    def __init__(self, interface: dict[str, Any]) -> None:
        self.interface = interface
        self.values: list[float] = []
        self.text = b""
        self.arguments_drawn = 0

    def plainest_arguments(self, parameters: list[dict[str, Any]]) -> None:
        zeros = Zeros(self.values, self.text)
        drawer = Drawer(zeros, self.interface)
        drawer.arguments(parameters, 0)
        self.text = zeros.text
        self.arguments_drawn += drawer.arguments_drawn

    def arguments(self, parameters: list[dict[str, Any]], given: Arguments, depth: int = 0) -> None:
        positional, named, has_skipped = list(given.positional), dict(given.named), False
        for parameter in parameters:
            name, lead = parameter["name"], parameter.get("lead")
            if lead == "*":
                # An argument that was left out makes those after it need their names.
                if not has_skipped:
                    self.argument(parameter["shape"], positional, depth)
                    positional = []
                continue
            is_given = name in named or bool(positional)
            if parameter.get("is_optional") and depth < DEEPEST:
                self.values.append(int(is_given))
            elif parameter.get("is_optional", False) == is_given:
                raise Misfit(f"`{name}` is nested too deeply" if is_given else f"the argument `{name}` is missing")
            has_skipped |= not is_given
            if is_given:
                try:
                    self.argument(parameter["shape"], named.pop(name) if name in named else positional.pop(0), depth)
                except Misfit as misfit:
                    raise Misfit(f"for `{name}`, {misfit}") from None
        if positional or named:
            raise Misfit(f"it takes no argument `{next(iter(named))}`" if named else "it is given too many arguments")

    def argument(self, shape: Shape, value: object, depth: int) -> None:
        """A value that the parameter's shape has no room for gets its own, unless the user has set a range."""
        self.arguments_drawn += 1
        if self.attempt(shape, value, depth):
            return
        own, has_range = shapes.completed(self.shape_of(value)), shape[0] in ("int", "float") and len(shape) > 1
        if has_range or not self.interface.get("has_escapes") or not is_harmless(own, self.interface):
            raise Misfit(f"a test can give only `{describe(shape)}`")
        self.text += OWN_SHAPE % self.arguments_drawn + json.dumps(own, separators=(",", ":")).encode() + b"\n"
        if not self.fits(own, value, depth):
            raise Misfit(f"a test cannot give this type, nor containers that are more than {DEEPEST} deep")

    def shape_of(self, value: object) -> Shape:
        if isinstance(value, Instance):
            return ["object", value.of]
        if isinstance(value, Member):
            text = f"{self.interface['alias']}.{value.name}"
            if json.dumps(text) not in json.dumps(self.interface):
                raise Misfit(f"`{value.name}` is not among the listed members of an enum")
            return ["choice", [text]]
        if isinstance(value, Callback):
            return ["function", self.shape_of(value.result)]
        if isinstance(value, dict):
            return ["dict", *(shapes.united(map(self.shape_of, side)) for side in (value, value.values()))]
        if isinstance(value, (list, set, tuple)):
            return [type(value).__name__, shapes.united(map(self.shape_of, in_order(value)))]
        return shapes.of_value(value)

    def attempt(self, shape: Shape, value: object, depth: int) -> bool:
        """Like `fits`, but it appends nothing if the value does not fit."""
        length, text, arguments_drawn = len(self.values), self.text, self.arguments_drawn
        if self.fits(shape, value, depth):
            return True
        self.values[length:], self.text, self.arguments_drawn = [], text, arguments_drawn
        return False

    def value(self, shape: Shape, value: object, depth: int = 0) -> None:
        if not self.fits(shape, value, depth):
            raise Misfit(f"a test can give only `{describe(shape)}`")

    def fits(self, shape: Shape, value: object, depth: int) -> bool:
        kind = shape[0]
        if kind == "union":
            return self.first_option(shape[1], value, depth)
        if kind == "choice":
            return self.choice(shape[1], value)
        if kind in ("int", "float") and isinstance(value, (int, float)) and type(value).__name__ in ("int", kind):
            if isinstance(value, int) and not -(2**63) <= value < 2**63:
                raise Misfit("an integer may have at most 64 bits")
            self.values.append(value)
            return len(shape) == 1 or bool(shape[1] <= value <= shape[2])
        if isinstance(value, (str, bytes)) and kind == type(value).__name__:
            line = encode_text(value)
            if not self.interface.get("has_escapes") and b"\xff" in line:
                raise Misfit("the suite that is kept cannot hold a NUL or the byte 0xff")
            self.text += line + b"\n"
        elif kind == "function" and isinstance(value, Callback):
            return self.fits(shape[1], value.result, depth + 1)
        elif kind == "object" and isinstance(value, Instance) and value.of == shape[1] and depth < 4 * DEEPEST:
            self.arguments(self.interface["classes"][value.of], value.arguments, depth + 1)
        elif kind == "fixed" and isinstance(value, tuple) and len(value) == len(shape[1]):
            return all(self.fits(part, item, depth + 1) for part, item in zip(shape[1], value))
        elif isinstance(value, (list, tuple, set, dict)) and kind == type(value).__name__:
            return self.several(shape[1:], value, depth)
        else:
            return False
        return True

    def first_option(self, options: list[Shape], value: object, depth: int) -> bool:
        # An integer fits a float too, but should stay an integer where it can.
        for at, option in sorted(enumerate(options), key=lambda each: each[1][0] == "float"):
            self.values.append(at)
            if self.attempt(option, value, depth):
                return True
            self.values.pop()
        return False

    def choice(self, options: list[str], value: object) -> bool:
        try:
            text = f"{self.interface['alias']}.{value.name}" if isinstance(value, Member) else spell(value)
        except NoLiteral:
            return False
        if text in options and len(options) > 1:
            self.values.append(options.index(text))
        return text in options

    def several(self, of: list[Shape], value: Any, depth: int) -> bool:
        if depth >= DEEPEST:
            return not value
        for parts in value.items() if isinstance(value, dict) else zip(in_order(value)):
            self.values.append(1)
            if not all(self.fits(shape, part, depth + 1) for shape, part in zip(of, parts)):
                return False
        self.values.append(0)
        return True

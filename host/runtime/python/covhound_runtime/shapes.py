"""A shape says which values a parameter takes. It is a list here: its kind, and then its parts.

model/python/shape.rs describes the kinds.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

Shape = list[Any]

NONE: Shape = ["none"]
BOOL: Shape = ["bool"]
INT: Shape = ["int"]
FLOAT: Shape = ["float"]
STR: Shape = ["str"]
BYTES: Shape = ["bytes"]
UNKNOWN: Shape = ["unknown"]
SCALARS = {type(None): NONE, bool: BOOL, int: INT, float: FLOAT, str: STR, bytes: BYTES}
CONTAINERS = ("list", "set", "dict", "tuple")


def parameter(name: str, shape: Shape, kind: str = "either", **more: Any) -> dict[str, Any]:
    return {"name": name, "shape": shape, "kind": kind, **more}


def made_by(function: str, *arguments: Shape, optional: bool = True, **keywords: Shape) -> Shape:
    """What a function that is not the project's own makes of such arguments."""
    positional = [parameter("value", shape, "positional") for shape in arguments]
    named = [parameter(name, shape, "keyword", is_optional=optional) for name, shape in keywords.items()]
    return ["made", {"name": function, "parameters": positional + named}]


def options_of(shape: Shape) -> list[Shape]:
    return list(shape[1]) if shape[0] == "union" else [shape]


def united(shapes: Iterable[Shape]) -> Shape:
    """Containers of one kind become one, and what is unknown is left out."""
    options: list[Shape] = []
    for option in (option for shape in shapes for option in options_of(shape) if option != UNKNOWN):
        like = next((known for known in options if known[0] == option[0] and option[0] in CONTAINERS), None)
        if like is not None:
            options[options.index(like)] = [like[0], *map(united, zip(like[1:], option[1:]))]
        elif option not in options:
            options.append(option)
    return UNKNOWN if not options else options[0] if len(options) == 1 else ["union", options]


def of_value(value: object) -> Shape:
    if isinstance(value, dict):
        return ["dict", united(map(of_value, value)), united(map(of_value, value.values()))]
    if type(value) in (list, set, tuple) and isinstance(value, Iterable):
        return [type(value).__name__, united(map(of_value, value))]
    return SCALARS.get(type(value), UNKNOWN)


def parts_of(shape: Shape) -> list[Shape]:
    if shape[0] in ("union", "fixed"):
        return list(shape[1])
    return shape[1:] if shape[0] in (*CONTAINERS, "function") else []


def is_complete(shape: Shape) -> bool:
    return shape != UNKNOWN and all(map(is_complete, parts_of(shape)))


def filled(shape: Shape, other: Shape) -> Shape:
    """With what is unknown in it taken from the same place in `other`."""
    if shape == UNKNOWN:
        return other
    if shape[0] == "union":
        return ["union", [filled(part, other) for part in shape[1]]]
    like = next((option for option in options_of(other) if option[0] == shape[0]), None)
    return [shape[0], *map(filled, shape[1:], like[1:])] if like and shape[0] in CONTAINERS else shape


def as_json(shape: Shape) -> Any:
    kind, *parts = shape
    if kind in ("union", "fixed"):
        return {kind: list(map(as_json, parts[0]))}
    if kind == "dict":
        return {kind: list(map(as_json, parts))}
    if kind in (*CONTAINERS, "function"):
        return {kind: as_json(parts[0])}
    if kind == "record":
        return {kind: [[key, as_json(part)] for key, part in parts[0].items()]}
    if kind == "made":
        return {kind: callable_as_json(parts[0])}
    return {kind: parts[0]} if parts else kind


def callable_as_json(described: dict[str, Any]) -> dict[str, Any]:
    parameters = [each | {"shape": as_json(each["shape"])} for each in described["parameters"]]
    receiver = {"receiver": as_json(described["receiver"])} if "receiver" in described else {}
    return described | {"parameters": parameters} | receiver

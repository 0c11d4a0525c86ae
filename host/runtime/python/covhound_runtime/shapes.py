"""Shapes from type hints and from sample values. The hints are read as text, so that nothing is imported."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from .drawing import Shape
from .spelling import spell

NONE: Shape = ["choice", ["None"]]
BOOL: Shape = ["choice", ["False", "True"]]
UNKNOWN: Shape = ["unknown"]
SCALARS = {"int": ["int"], "float": ["float"], "complex": ["float"], "str": ["str"], "bytes": ["bytes"], "bool": BOOL}
CONTAINERS = {
    "list": ("list", "sequence", "mutablesequence", "iterable", "collection", "container", "reversible"),
    "set": ("set", "frozenset", "abstractset", "mutableset"),
    "dict": ("dict", "mapping", "mutablemapping"),
    "tuple": ("tuple",),
}


def options_of(shape: Shape) -> list[Shape]:
    return list(shape[1]) if shape[0] == "union" else [shape]


def united(shapes: Iterable[Shape]) -> Shape:
    """Containers of one kind become one. None comes first, so that a linked structure ends."""
    options: list[Shape] = []
    for option in (option for shape in shapes for option in options_of(shape) if option != UNKNOWN):
        like = next((known for known in options if known[0] == option[0] and option[0] in CONTAINERS), None)
        if like is not None:
            options[options.index(like)] = [like[0], *map(united, zip(like[1:], option[1:]))]
        elif option not in options:
            options.append(option)
    options.sort(key=lambda option: option != NONE)
    return UNKNOWN if not options else options[0] if len(options) == 1 else ["union", options]


def of_value(value: object) -> Shape:
    if isinstance(value, dict):
        return ["dict", united(map(of_value, value)), united(map(of_value, value.values()))]
    if isinstance(value, (list, set, tuple)):
        return [type(value).__name__, united(map(of_value, value))]
    return NONE if value is None else SCALARS.get(type(value).__name__, UNKNOWN)


def is_complete(shape: Shape) -> bool:
    return shape != UNKNOWN and all(map(is_complete, parts_of(shape)))


def parts_of(shape: Shape) -> list[Shape]:
    return (
        list(shape[1]) if shape[0] in ("union", "fixed") else shape[1:] if shape[0] in (*CONTAINERS, "function") else []
    )


def filled(shape: Shape, other: Shape) -> Shape:
    """With what is unknown in it taken from the same place in `other`."""
    if shape == UNKNOWN:
        return other
    if shape[0] in ("union", "fixed"):
        return [
            shape[0],
            [filled(part, other if shape[0] == "union" and part != UNKNOWN else UNKNOWN) for part in shape[1]],
        ]
    like = next((option for option in options_of(other) if option[0] == shape[0]), None)
    return [shape[0], *map(filled, shape[1:], like[1:])] if like and shape[0] in CONTAINERS else shape


def completed(shape: Shape, is_key: bool = False, is_outermost: bool = True) -> Shape:
    """With the commonest types wherever it is still unknown."""
    if shape == UNKNOWN:
        plain: list[Shape] = [["str"], ["int"]] if is_key else [["int"], ["str"], ["float"]]
        return ["union", plain + ([["list", ["int"]], ["list", ["str"]]] if is_outermost else [])]
    parts = [completed(part, shape[0] == "dict" and at == 0, False) for at, part in enumerate(parts_of(shape))]
    return shape if not parts else [shape[0], parts] if shape[0] in ("union", "fixed") else [shape[0], *parts]


class Hints:
    def __init__(self, tree: ast.Module, alias: str) -> None:
        self.alias = alias
        self.classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
        self.aliases: dict[str, ast.expr] = {}
        for node in tree.body:
            target = (
                node.targets[0]
                if isinstance(node, ast.Assign)
                else getattr(node, "target", getattr(node, "name", None))
            )
            if isinstance(target, ast.Name) and isinstance(value := getattr(node, "value", None), ast.expr):
                self.aliases[target.id] = value

    def members(self, name: str) -> list[str]:
        """Those of an enum. Another class has none."""
        node = self.classes[name]
        if not any(ast.unparse(base).endswith(("Enum", "Flag")) for base in node.bases):
            return []
        names = [ast.unparse(each.targets[0]) for each in node.body if isinstance(each, ast.Assign)]
        return [f"{self.alias}.{name}.{member}" for member in names if member.isidentifier() and member[0] != "_"]

    def shape(self, hint: ast.expr | None, depth: int = 0) -> Shape:
        if hint is None or depth > 6:
            return UNKNOWN
        if isinstance(hint, ast.Constant):
            try:
                return (
                    NONE if hint.value is None else self.shape(ast.parse(str(hint.value), mode="eval").body, depth + 1)
                )
            except SyntaxError:
                return UNKNOWN
        if isinstance(hint, ast.BinOp):
            return united([self.shape(hint.left, depth), self.shape(hint.right, depth)])
        if isinstance(hint, ast.Call):
            return self.shape(hint.args[-1], depth + 1) if ast.unparse(hint.func).endswith("NewType") else UNKNOWN
        head, listed = hint, []
        if isinstance(hint, ast.Subscript):
            head, listed = hint.value, hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
        name = ast.unparse(head)
        if name in self.classes:
            return ["choice", self.members(name)] if self.members(name) else ["object", name]
        if name in self.aliases:
            return self.shape(self.aliases[name], depth + 1)
        return self.generic(name.rpartition(".")[2].lower(), listed, depth)

    def generic(self, name: str, listed: list[ast.expr], depth: int) -> Shape:
        if name == "literal" and listed:
            texts = [spell(each.value) if isinstance(each, ast.Constant) else ast.unparse(each) for each in listed]
            return [
                "choice",
                [f"{self.alias}.{text}" if text.split(".")[0] in self.classes else text for text in texts],
            ]
        parts = [self.shape(each, depth + 1) for each in listed]
        first, second, *_ = *parts, UNKNOWN, UNKNOWN
        if name in ("optional", "union") and UNKNOWN not in parts:
            return united(parts + [NONE] * (name == "optional"))
        if name in ("annotated", "final"):
            return first
        if name == "callable":
            return ["function", second]
        if name == "tuple" and listed and ast.unparse(listed[-1]) != "...":
            return ["fixed", parts]
        kind = next((kind for kind, names in CONTAINERS.items() if name in names), None)
        return [kind, first, second][: 2 + (kind == "dict")] if kind else SCALARS.get(name, UNKNOWN)

"""What a function's body suggests about a parameter that has no other description."""

from __future__ import annotations

import ast

from .drawing import Shape
from .shapes import SCALARS, UNKNOWN, filled, of_value, united

TEXT_METHODS = set(dir(str)) - set(dir(list))
METHODS: list[tuple[set[str], Shape]] = [
    (TEXT_METHODS, ["str"]),
    ({"append", "extend", "sort", "insert", "reverse"}, ["list", UNKNOWN]),
    ({"items", "keys", "values", "get", "setdefault"}, ["dict", UNKNOWN, UNKNOWN]),
    ({"add", "discard", "union", "intersection", "issubset"}, ["set", UNKNOWN]),
]
TAKERS: list[tuple[set[str], Shape]] = [
    ({"range", "chr", "bin", "hex", "divmod", "abs", "isqrt", "gcd"}, ["int"]),
    ({"round", "sqrt", "floor", "ceil", "log"}, ["float"]),
    ({"ord"}, ["str"]),
    ({"sum"}, ["list", ["int"]]),
    ({"join"}, ["list", ["str"]]),
]
SEQUENCE_TAKERS = {"len", "sorted", "reversed", "enumerate", "zip", "set", "list", "tuple", "any", "all", "Counter"}
NUMERIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow, ast.Mod, ast.LShift, ast.RShift, ast.BitAnd, ast.BitXor)


class Usage:
    def __init__(self, function: ast.AST) -> None:
        self.parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}

    def uses(self, name: str) -> list[ast.Name]:
        return [node for node in self.parents if isinstance(node, ast.Name) and node.id == name]

    def of_name(self, name: str, depth: int = 0) -> Shape:
        found = [self.of_use(use, depth) for use in self.uses(name)] if depth < 4 else []
        # A string is a sequence too, and says more.
        if ["str"] in found:
            return ["str"]
        keyed = [shape for shape in found if shape[0] == "dict"]
        return united(keyed or [shape for shape in found if shape != ["int"] or ["float"] not in found])

    def tested_types(self, name: str) -> list[Shape]:
        """Those that it asks about by `isinstance`, `type` or `is None`."""
        found: list[Shape] = []
        for use in self.uses(name):
            test = self.parents[use]
            if isinstance(test, ast.Call) and ast.unparse(test.func) == "type":
                test = self.parents[test]
            elif isinstance(test, ast.Compare) and ast.unparse(test.comparators[0]) == "None":
                found.append(of_value(None))
                continue
            elif not (isinstance(test, ast.Call) and ast.unparse(test.func) == "isinstance"):
                continue
            kinds = {**SCALARS, "list": of_value([0]), "tuple": of_value((0,)), "dict": of_value({"": 0})}
            found += [kinds[word.id] for word in ast.walk(test) if isinstance(word, ast.Name) and word.id in kinds]
            # And one that is none of them.
            found += [next(shape for shape in (["str"], ["int"], of_value(None), UNKNOWN) if shape not in found)]
        return found

    def element(self, loop: ast.AST | None, depth: int, position: int | None = None) -> Shape:
        target = getattr(loop, "target", None) if isinstance(loop, (ast.For, ast.comprehension)) else None
        if isinstance(target, ast.Tuple) and position is not None:
            target = target.elts[min(position, len(target.elts) - 1)]
        if isinstance(target, ast.Tuple):
            return ["fixed", [self.of_name(ast.unparse(part), depth + 1) for part in target.elts]]
        return self.of_name(target.id, depth + 1) if isinstance(target, ast.Name) else UNKNOWN

    def sequence_of(self, element: Shape) -> Shape:
        return ["union", [["str"], ["list", element]]] if element == ["str"] else ["list", element]

    def of_use(self, use: ast.AST, depth: int) -> Shape:
        parent = self.parents.get(use)
        if isinstance(parent, ast.Attribute):
            return next((shape for names, shape in METHODS if parent.attr in names), UNKNOWN)
        if isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is use:
            return self.sequence_of(self.element(parent, depth))
        if isinstance(parent, ast.Subscript) and parent.value is use:
            if isinstance(parent.slice, ast.Constant) and isinstance(parent.slice.value, str):
                return ["dict", ["str"], self.of_use(parent, depth + 1)]
            inner = self.of_use(parent, depth + 1)
            return filled(inner, ["list", UNKNOWN]) if isinstance(parent.slice, ast.Slice) else self.sequence_of(inner)
        if isinstance(parent, ast.Call):
            return ["function", UNKNOWN] if parent.func is use else self.of_argument(use, parent, depth)
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name) and parent.value is use:
            return self.of_name(parent.targets[0].id, depth + 1)
        if isinstance(parent, ast.Compare) and isinstance(parent.ops[0], (ast.In, ast.NotIn)):
            among = parent.comparators[0]
            if among is use:
                return self.sequence_of(self.literal(parent.left))
            return self.literal(
                among.elts[0] if isinstance(among, (ast.List, ast.Tuple, ast.Set)) and among.elts else among
            )
        if isinstance(parent, (ast.Compare, ast.BinOp, ast.AugAssign)):
            others = united(self.literal(side) for side in ast.iter_child_nodes(parent) if side is not use)
            return filled(others, ["int"] if isinstance(getattr(parent, "op", None), NUMERIC) else UNKNOWN)
        return UNKNOWN

    def of_argument(self, use: ast.AST, call: ast.Call, depth: int) -> Shape:
        name = ast.unparse(call.func).rpartition(".")[2]
        if name in SEQUENCE_TAKERS or (name in ("min", "max") and len(call.args) == 1):
            position = 1 if name == "enumerate" else next((at for at, each in enumerate(call.args) if each is use), 0)
            return self.sequence_of(
                self.element(self.parents.get(call), depth, position if name in ("enumerate", "zip") else None)
            )
        return next((shape for names, shape in TAKERS if name in names), UNKNOWN)

    def literal(self, node: ast.AST) -> Shape:
        return of_value(node.value) if isinstance(node, ast.Constant) and node.value is not None else UNKNOWN

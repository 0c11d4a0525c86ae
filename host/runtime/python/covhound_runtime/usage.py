"""What a function's body suggests about a parameter that has no other description."""

from __future__ import annotations

import ast
from typing import Protocol

from . import standard
from .comparisons import MATCHERS
from .shapes import FLOAT, INT, NONE, STR, UNKNOWN, Shape, filled, of_value, united
from .sources import last_name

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
    ({"ord", "normalize", *MATCHERS - {"split"}}, ["str"]),
    ({"int", "float"}, ["union", [INT, FLOAT, STR]]),
    ({"open", "Path", "exists", "isfile", "splitext", "basename"}, standard.PATH_AS_TEXT),
    ({"sum"}, ["list", ["int"]]),
    ({"join"}, ["list", ["str"]]),
]
SEQUENCE_TAKERS = {"len", "sorted", "reversed", "enumerate", "zip", "set", "list", "tuple", "any", "all", "Counter"}
NUMERIC = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow, ast.Mod, ast.LShift, ast.RShift, ast.BitAnd, ast.BitXor)


class Surroundings(Protocol):
    """What is known about the names that a function uses."""

    def of_class(self, node: ast.expr) -> Shape:
        """For the classes that an expression names, as the second argument of `isinstance` does."""

    def of_argument(self, call: ast.Call, argument: ast.AST) -> Shape:
        """For the parameter that gets this argument, if the call is of one of the project's functions."""

    def of_own_attribute(self, name: str) -> Shape:
        """For what the methods of the function's class do with this attribute of `self`."""

    def with_attributes(self, names: set[str]) -> Shape:
        """For the project's classes whose objects have all of these."""


def is_of_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and last_name(node.value) == "self"


class Usage:
    def __init__(self, function: ast.AST, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self.parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
        self.names: dict[str, list[ast.Name]] = {}
        self.attributes: dict[str, list[ast.AST]] = {}
        for node in self.parents:
            if isinstance(node, ast.Name):
                self.names.setdefault(node.id, []).append(node)
            elif is_of_self(node):
                self.attributes.setdefault(last_name(node), []).append(node)
        self.known: dict[tuple[str, int], Shape] = {}

    def uses(self, name: str) -> list[ast.Name]:
        return self.names.get(name, [])

    def of_name(self, name: str, depth: int = 0) -> Shape:
        if (name, depth) not in self.known:
            self.known[name, depth] = self.work_out(name, depth) if depth < 4 else UNKNOWN
        return self.known[name, depth]

    def work_out(self, name: str, depth: int) -> Shape:
        found = [self.of_use(use, depth) for use in self.uses(name)]
        # A string is a sequence too, and says more.
        if STR in found:
            return STR
        keyed = [shape for shape in found if shape[0] == "dict"]
        plain = united(keyed or [shape for shape in found if shape != INT or FLOAT not in found])
        return united([self.by_attributes(name, depth, is_known=plain != UNKNOWN), plain])

    def by_attributes(self, name: str, depth: int, is_known: bool) -> Shape:
        """An object of the project or of the standard library that has the attributes, or else a stand-in."""
        parents = (self.parents[use] for use in self.uses(name))
        used = {node.attr: node for node in parents if isinstance(node, ast.Attribute) and not node.attr.endswith("__")}
        if not used:
            return UNKNOWN
        known = [shape for names, shape in standard.BY_ATTRIBUTE if names & used.keys()][:1]
        found = united([self.surroundings.with_attributes(set(used)), *known])
        if found != UNKNOWN or is_known:
            return found
        return standard.duck({attribute: self.of_use(node, depth + 1) for attribute, node in used.items()})

    def of_attribute(self, name: str) -> Shape:
        """For an attribute of `self`, when this is the usage of a whole class."""
        return united(self.of_use(use, 1) for use in self.attributes.get(name, []))

    def tested_types(self, name: str) -> list[Shape]:
        """Those that it asks about by `isinstance`, `type`, `is None` or `match`."""
        found: list[Shape] = []
        for use in self.uses(name):
            test = self.parents[use]
            if isinstance(test, ast.Call) and last_name(test.func) == "type":
                comparators = getattr(self.parents[test], "comparators", [])
                found += [self.surroundings.of_class(node) for node in comparators]
            elif isinstance(test, ast.Call) and last_name(test.func) == "isinstance" and test.args[0] is use:
                found += [self.surroundings.of_class(node) for node in test.args[1:]]
            elif isinstance(test, ast.Compare) and getattr(test.comparators[0], "value", ...) is None:
                found.append(NONE)
            elif hasattr(test, "cases"):
                patterns = (each for case in test.cases for each in ast.walk(case.pattern))
                found += [self.surroundings.of_class(each.cls) for each in patterns if hasattr(each, "cls")]
        return found

    def keys(self, name: str) -> dict[str, Shape]:
        """The constant keys that it looks up in a dictionary, such as its `**kwargs`."""
        found: dict[str, Shape] = {}
        for use in self.uses(name):
            parent = self.parents[use]
            user = self.parents.get(parent) if isinstance(parent, ast.Attribute) else parent
            if isinstance(user, ast.Call) and isinstance(parent, ast.Attribute) and user.args:
                key, shape = user.args[0], united([*map(self.literal, user.args[1:]), self.of_use(user, 1)])
            elif isinstance(user, ast.Subscript):
                key, shape = user.slice, self.of_use(user, 1)
            elif isinstance(user, ast.Compare):
                key, shape = user.left, UNKNOWN
            else:
                continue
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                found[key.value] = united([found.get(key.value, UNKNOWN), shape])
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
        if isinstance(parent, ast.keyword) and isinstance(call := self.parents[parent], ast.Call):
            return self.surroundings.of_argument(call, parent)
        if isinstance(parent, ast.Call):
            return ["function", UNKNOWN] if parent.func is use else self.of_argument(use, parent, depth)
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple) and parent.value is use:
            return ["fixed", [self.of_name(last_name(part), depth + 1) for part in parent.targets[0].elts]]
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name) and parent.value is use:
            return self.of_name(parent.targets[0].id, depth + 1)
        if isinstance(parent, ast.Assign) and is_of_self(parent.targets[0]) and parent.value is use and not depth:
            return self.surroundings.of_own_attribute(last_name(parent.targets[0]))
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
        name, passed_on = last_name(call.func), self.surroundings.of_argument(call, use)
        if passed_on != UNKNOWN:
            return passed_on
        if name in SEQUENCE_TAKERS or (name in ("min", "max") and len(call.args) == 1):
            position = 1 if name == "enumerate" else next((at for at, each in enumerate(call.args) if each is use), 0)
            return self.sequence_of(
                self.element(self.parents.get(call), depth, position if name in ("enumerate", "zip") else None)
            )
        return next((shape for names, shape in TAKERS if name in names), UNKNOWN)

    def literal(self, node: ast.AST) -> Shape:
        return of_value(node.value) if isinstance(node, ast.Constant) and node.value is not None else UNKNOWN

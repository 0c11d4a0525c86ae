"""Finds the callable of the API that a piece of written code means."""

from __future__ import annotations

import ast
import difflib
import json
import re
from collections.abc import Iterator
from typing import Any

from .literals import Misfit
from .sources import last_name
from .standard import MAKERS

Callable = dict[str, Any]


def unify(pattern: Any, node: Any, operands: dict[int, ast.expr]) -> bool:
    """Whether the code has the form of an operator's template. The operands that it finds go into `operands`."""
    if isinstance(pattern, ast.Name) and pattern.id.startswith("operand_"):
        operands[int(pattern.id.removeprefix("operand_"))] = node
        return isinstance(node, ast.expr)
    if isinstance(pattern, list):
        return (
            isinstance(node, list)
            and len(pattern) == len(node)
            and all(map(unify, pattern, node, [operands] * len(node)))
        )
    if isinstance(pattern, ast.AST):
        fields = [name for name in pattern._fields if name != "ctx"]
        return type(pattern) is type(node) and all(
            unify(getattr(pattern, name, None), getattr(node, name, None), operands) for name in fields
        )
    return bool(pattern == node)


class Names:
    def __init__(self, api: dict[str, Any]) -> None:
        self.functions: list[Callable] = [each for each in api["callables"] if "receiver" not in each]
        self.functions += [{"name": name} for name in MAKERS]
        self.methods: list[Callable] = [
            each for each in api["callables"] if "receiver" in each and "syntax" not in each
        ]
        self.operators: list[tuple[ast.AST, Callable]] = []
        for each in api["callables"]:
            if "syntax" in each and each["syntax"]["template"] != "{0}":
                code = each["syntax"]["template"].format("operand_0", "operand_1", "operand_2")
                statement: Any = ast.parse(code).body[0]
                self.operators.append((statement if each["syntax"]["is_statement"] else statement.value, each))
        self.finishers = [each for each in api["callables"] if each.get("syntax", {}).get("template") == "{0}"]
        # The members of enums and the like that the shapes offer.
        self.constants = {"datetime:timezone.utc", *re.findall(r'\{"name": "([\w.]+:[\w.]+)"\}', json.dumps(api))}

    def function(self, callee: ast.expr) -> Callable | None:
        return max(
            (each for each in self.functions if ends_alike(each["name"], callee)),
            key=lambda each: (each["name"].partition(":")[2].count("."), names_module(each["name"], callee)),
            default=None,
        )

    def constant(self, node: ast.expr) -> str | None:
        return next((name for name in sorted(self.constants) if ends_alike(name, node)), None)

    def method(self, name: str, classes: list[str]) -> Callable | None:
        """`classes` are those of its object, as far as they are known."""
        return best_for(classes, [each for each in self.methods if each["name"].endswith("." + name)])

    def operators_like(self, node: ast.AST) -> Iterator[tuple[Callable, list[ast.expr]]]:
        for pattern, each in self.operators:
            operands: dict[int, ast.expr] = {}
            if unify(pattern, node, operands):
                yield each, [operands[at] for at in sorted(operands)]

    def finisher(self, specials: tuple[str, ...], classes: list[str]) -> Callable | None:
        """The special method by which such an object is entered or gone through."""
        return (
            best_for(classes, [each for each in self.finishers if each["name"].endswith(specials)]) if classes else None
        )

    def unknown(self, callee: ast.expr) -> Misfit:
        known = [re.split(r"[:.]", each["name"])[-1] for each in self.functions + self.methods if "parameters" in each]
        nearest = difflib.get_close_matches(last_name(callee), known, 1)
        advice = "".join(f". Did you mean {each}?" for each in nearest if each != last_name(callee))
        return Misfit(f"`{ast.unparse(callee)[:60]}` is not among the listed functions{advice}")


def ends_alike(name: str, node: ast.expr) -> bool:
    """Whether code such as `price.Cart.empty` or `Cart.empty` may stand for the name `shop.price:Cart.empty`."""
    written = ast.unparse(node)
    return bool(re.fullmatch(r"[\w.]+", written)) and f".{written}".endswith("." + name.partition(":")[2])


def names_module(name: str, node: ast.expr) -> bool:
    return name.partition(":")[0].rpartition(".")[2].strip("_") in re.split(r"[._]", ast.unparse(node))


def class_of(method: Callable) -> str:
    """The key of the class that defines it."""
    receiver = method["receiver"]
    return str(receiver.get("object") or method["name"].removesuffix(".setter").rpartition(".")[0])


def best_for(classes: list[str], methods: list[Callable]) -> Callable | None:
    """The method of the nearest of the classes. If those are not known, any will do."""
    if not classes:
        return methods[0] if methods else None
    fitting = [each for each in methods if class_of(each) in classes]
    return min(fitting, key=lambda each: classes.index(class_of(each)), default=None)


def check_arguments(function: Callable, count: int, keywords: list[str]) -> None:
    """Fails if Python would refuse a call with so many positional arguments and these keywords."""
    if "parameters" not in function:
        return
    parameters = function["parameters"]
    kinds = {each["kind"] for each in parameters}
    positional = [each["name"] for each in parameters if each["kind"] in ("positional", "either")]
    if count > len(positional) and "rest" not in kinds:
        raise Misfit("it is given too many arguments")
    for keyword in keywords:
        if keyword not in (each["name"] for each in parameters) and "keywords" not in kinds:
            raise Misfit(f"it takes no argument `{keyword}`")
    for each in parameters:
        if not each.get("is_optional") and each["name"] not in positional[:count] + keywords:
            raise Misfit(f"the argument `{each['name']}` is missing")

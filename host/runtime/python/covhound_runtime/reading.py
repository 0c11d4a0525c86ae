"""Reads the Python that a model wrote into inputs. The code is parsed, and never run.

One input makes one call of a function, or several calls that share a state: those on one object, or those of the
functions that change the module's globals. So a piece of code may become several inputs.
"""

from __future__ import annotations

import ast
import builtins
import difflib
import json
import os
import sys
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .driver import MOST_CALLS, peers_of
from .encoding import Arguments, Encoder, Instance, Misfit
from .literals import LONGEST, Literals, TooLong, last_name
from .subject import read_json

# Calls of these only check or unwrap a result, and are read for the calls within them.
HELPER_MODULES = ("pytest", "asyncio", "itertools", "math", "self", "capsys", "raised")
SPECIAL_METHODS = {name: f"__{name}__" for name in ("str", "repr", "len", "iter", "next", "bool", "hash", "int")}
COMPARISONS = {
    ast.Eq: "__eq__",
    ast.NotEq: "__ne__",
    ast.Lt: "__lt__",
    ast.LtE: "__le__",
    ast.Gt: "__gt__",
    ast.GtE: "__ge__",
}


@dataclass
class Call:
    # Its index in the interface.
    function: int
    arguments: Arguments
    stdin: bytes


@dataclass
class Sequence:
    """The calls of one input. A static method needs an object too, and then has none of the test's choice."""

    instance: Instance | None
    calls: list[Call] = field(default_factory=list)


class Reader:
    def __init__(self, interface: dict[str, Any]) -> None:
        self.interface, self.functions = interface, interface["functions"]
        self.indices = {
            (each.get("owner"), each["name"]): at for at, each in enumerate(self.functions) if not each.get("is_gone")
        }
        self.literals = Literals(set(interface["classes"]))
        self.finished: list[Sequence] = []
        # The calls so far on each object, and under `None` those that share the module's state.
        self.open: dict[Instance | None, Sequence] = {}
        # The variables that hold what a call returned, and so have no value here.
        self.results: set[str] = set()
        self.stdin = b""
        self.mistakes: list[dict[str, str]] = []

    def complain(self, node: ast.AST, reason: str) -> None:
        mistake = {"statement": ast.unparse(node), "reason": reason}
        if mistake not in self.mistakes:
            self.mistakes.append(mistake)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.literals.spend(1)
            try:
                self.statement(statement)
            except Misfit as misfit:
                self.complain(statement, str(misfit))

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            self.assign(node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value)
        elif isinstance(node, (ast.Expr, ast.Assert, ast.Return)):
            self.make_calls_in(node, is_check=isinstance(node, ast.Assert))
        elif isinstance(node, ast.Try):
            self.block(node.body)
        elif isinstance(node, ast.With) and "raises" in ast.unparse(node.items[0]):
            self.until_exception(node.body)
        elif isinstance(node, ast.For):
            for _ in self.turns(node):
                self.block(node.body)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) and is_test(node):
            self.end_test()
            self.block(node.body)
            self.end_test()
        elif not isinstance(node, (ast.Import, ast.ImportFrom, ast.Pass)):
            raise Misfit("a test can only assign to variables and call the listed functions")

    def until_exception(self, statements: list[ast.stmt]) -> None:
        """An exception ends an input. So these calls end a copy of those before them, and later ones go on without."""
        before = dict(self.open)
        self.block(statements)
        self.open = {owner: calls for owner, calls in self.open.items() if calls is not before.get(owner)}
        self.end_test()
        self.open = before

    def turns(self, loop: ast.For | ast.comprehension) -> Iterator[None]:
        """Gives the loop's variable each of its values."""
        items = self.literals.value(loop.iter)
        if not isinstance(items, (list, tuple, str)):
            raise Misfit("a loop must go over a list or a range")
        for item in items:
            self.bind(loop.target, item)
            yield

    def bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self.literals.variables[target.id] = value
            self.results.discard(target.id)
        elif isinstance(target, ast.Tuple) and isinstance(value, (list, tuple)) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value):
                self.bind(part, item)
        else:
            raise Misfit("a test can assign only to its own variables")

    def assign(self, target: ast.expr, node: ast.expr) -> None:
        if not isinstance(target, (ast.Name, ast.Tuple)):
            raise Misfit("a test can assign only to its own variables")
        try:
            value = self.literals.value(node)
        except Misfit:
            if isinstance(node, ast.Call) and last_name(node.func) in self.literals.classes:
                raise
            for name in (each.id for each in ast.walk(target) if isinstance(each, ast.Name)):
                self.literals.variables.pop(name, None)
                self.results.add(name)
            self.make_calls_in(node, is_check=False)
            return
        if isinstance(value, Instance):
            self.construct(value)
        self.bind(target, value)

    def make_calls_in(self, node: ast.AST, is_check: bool) -> None:
        """Makes the module's calls within an expression. In a check, any other call is passed over."""
        self.literals.spend(1)
        if isinstance(node, ast.Call) and self.call(node, is_check):
            return
        if isinstance(node, ast.Attribute) and self.use(node.value, node.attr, Arguments()):
            return
        if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)) and len(node.generators) == 1:
            for _ in self.turns(node.generators[0]):
                self.make_calls_in(node.elt, is_check)
            return
        if (operator := as_method(node)) and (owner := self.instance(operator[0])):
            _, method, other = operator
            if (owner.of, method) in self.indices:
                self.add(self.indices[owner.of, method], owner, Arguments([self.literals.value(other)]))
                return
        for child in ast.iter_child_nodes(node):
            self.make_calls_in(child, is_check)

    def instance(self, node: ast.expr) -> Instance | None:
        if isinstance(node, ast.Call) and last_name(node.func) in self.literals.classes:
            made: Instance = self.literals.value(node)
            return made
        value = self.literals.variables.get(node.id) if isinstance(node, ast.Name) else None
        return value if isinstance(value, Instance) else None

    def use(self, owner: ast.expr, name: str, arguments: Arguments | ast.Call) -> bool:
        """Calls a method or reads a property, and says whether `owner` has one of this name."""
        instance = self.instance(owner)
        at = self.indices.get((instance.of if instance else last_name(owner), name))
        if at is not None:
            self.add(
                at, instance, arguments if isinstance(arguments, Arguments) else self.literals.arguments(arguments)
            )
        return at is not None

    def call(self, node: ast.Call, is_check: bool) -> bool:
        """Says whether it was a call of the module."""
        callee, name = node.func, last_name(node.func)
        if isinstance(callee, ast.Attribute) and self.use(callee.value, name, node):
            return True
        root = next((each.id for each in ast.walk(callee) if isinstance(each, ast.Name)), "")
        is_of_a_value = root in self.literals.variables or root in self.results or "(" in ast.unparse(callee)
        if name in self.literals.classes:
            self.construct(self.literals.value(node))
        elif (None, name) in self.indices and root and not is_of_a_value:
            self.add(self.indices[None, name], None, self.literals.arguments(node))
        elif (
            name == "give_stdin" and len(node.args) == 1 and isinstance(text := self.literals.value(node.args[0]), str)
        ):
            self.stdin = text.encode("utf-8", "ignore").removesuffix(b"\n") + b"\n"
        elif isinstance(callee, ast.Name) and name in SPECIAL_METHODS and len(node.args) == 1:
            return bool(self.instance(node.args[0])) and self.use(node.args[0], SPECIAL_METHODS[name], Arguments())
        elif root in HELPER_MODULES or (root == name and hasattr(builtins, name)) or (is_check and is_of_a_value):
            return False
        elif root in self.results:
            raise Misfit("a test cannot go on with what a call returned. Make the object with its class")
        else:
            nearest = difflib.get_close_matches(name, [name for _, name in self.indices], 1)
            advice = "".join(f". Did you mean {each}?" for each in nearest if each != name)
            raise Misfit(f"`{ast.unparse(callee)[:60]}` is not among the listed functions{advice}")
        return True

    def construct(self, instance: Instance) -> None:
        Encoder(self.interface).arguments(self.interface["classes"][instance.of], instance.arguments)
        self.open[instance] = Sequence(instance)

    def add(self, at: int, instance: Instance | None, arguments: Arguments) -> None:
        function, call = self.functions[at], Call(at, arguments, self.stdin)
        shares_state = bool(instance or function.get("has_state") and "owner" not in function)
        before = self.open.get(instance, Sequence(instance)) if shares_state else Sequence(None)
        sequence = Sequence(instance, [*before.calls, call])
        self.encode(sequence)
        self.stdin = b""
        if shares_state:
            self.open[instance] = sequence
        else:
            self.finished.append(sequence)
        if any(map(self.may_have_changed, [*arguments.positional, *arguments.named.values()])):
            raise Misfit("an object is passed as its class made it, without the calls that were made on it")

    def may_have_changed(self, value: object) -> bool:
        calls = self.open[value].calls if isinstance(value, Instance) and value in self.open else []
        functions = [self.functions[call.function] for call in calls]
        return any(not each.get("is_property") and not each["name"].startswith("__") for each in functions)

    def end_test(self) -> None:
        for instance, sequence in self.open.items():
            if sequence.calls:
                self.finished.append(sequence)
            elif instance and (instance.of, "__init__") in self.indices:
                self.finished.append(
                    Sequence(instance, [Call(self.indices[instance.of, "__init__"], Arguments(), b"")])
                )
        self.open = {}

    def encode(self, sequence: Sequence) -> Encoder:
        """It follows the order in which the driver draws."""
        if len(sequence.calls) > MOST_CALLS:
            raise Misfit(f"a test can make at most {MOST_CALLS} calls that share a state")
        encoder, first = Encoder(self.interface), sequence.calls[0].function
        owner, peers = self.functions[first].get("owner"), peers_of(self.functions, first)
        encoder.values.append(first)
        if sequence.instance:
            encoder.arguments(self.interface["classes"][owner], sequence.instance.arguments)
        elif owner:
            encoder.plainest_arguments(self.interface["classes"][owner])
        for nth, call in enumerate(sequence.calls):
            encoder.values += [1, peers.index(call.function)] if nth else []
            if self.functions[call.function]["name"] != "__init__":
                encoder.arguments(self.functions[call.function]["parameters"], call.arguments)
            encoder.text += call.stdin
        encoder.values += [0] * (first in peers)
        self.literals.spend(len(encoder.values) + len(encoder.text) // 16)
        if max(len(encoder.values), len(encoder.text)) > LONGEST:
            raise Misfit(f"the arguments of a test may have at most {LONGEST} bytes")
        return encoder


def as_method(node: ast.AST) -> tuple[ast.expr, str, ast.expr] | None:
    """The object, the special method and the argument that an operator stands for."""
    if isinstance(node, ast.Subscript):
        return node.value, "__getitem__", node.slice
    if not isinstance(node, ast.Compare) or len(node.ops) != 1:
        return None
    if isinstance(node.ops[0], (ast.In, ast.NotIn)):
        return node.comparators[0], "__contains__", node.left
    return node.left, COMPARISONS.get(type(node.ops[0]), ""), node.comparators[0]


def is_test(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    return node.name.lower().startswith("test") and not any(
        "parametrize" in ast.unparse(d) for d in node.decorator_list
    )


def read(code: str, interface: dict[str, Any]) -> dict[str, Any]:
    reader = Reader(interface)
    try:
        reader.block(ast.parse(textwrap.dedent(code)).body)
        reader.end_test()
        encoders = [reader.encode(sequence) for sequence in reader.finished]
    except SyntaxError as error:
        return refused(error.text or code, f"it is not valid Python: {error.msg}")
    except (TooLong, RecursionError, MemoryError):
        return refused(code, "it takes too long to work out, or is nested too deeply")
    except (Misfit, TypeError, ValueError) as error:
        return refused(code, str(error))
    if not encoders and not reader.mistakes:
        return refused(code, "it calls none of the listed functions")
    inputs = [([repr(value) for value in encoder.values], encoder.text.hex()) for encoder in encoders]
    return {"inputs": inputs, "mistakes": reader.mistakes}


def refused(statement: str, reason: str) -> dict[str, Any]:
    return {"inputs": [], "mistakes": [{"statement": statement, "reason": reason}]}


def main() -> None:
    warnings.simplefilter("ignore")
    interface = read_json("facts.json")["interface"]
    with open(os.path.join(sys.argv[1], "request.json"), encoding="utf-8") as file:
        answer = json.dumps([read(code, interface) for code in json.load(file)], ensure_ascii=False)
    # A literal in the code may hold half of a surrogate pair, which is not text.
    sys.stdout.buffer.write(answer.encode("utf-8", "replace"))

"""Reads Python into the steps of tests: a model's replies, and the tests of format 1. The code is parsed, never run."""

from __future__ import annotations

import ast
import builtins
import contextlib
import json
import os
import sys
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

from .literals import LONGEST, Literals, Misfit, NotConstant, TooLong
from .matching import Callable, Names, best_for, check_arguments, class_of
from .sources import FUNCTIONS, last_name
from .subject import read_json
from .values import Describer, NoLiteral

MOST_STEPS = 400
# Calls of these only check or unwrap a result, and are read for the calls within them.
HELPER_MODULES = ("pytest", "asyncio", "itertools", "math", "self", "capsys", "raised")
WRAPPERS = ("asyncio.run", "collect", "async_with")
NOT_A_VALUE = "an argument must be a literal, or the result of one of the listed functions"


class Reader:
    def __init__(self, names: Names) -> None:
        self.names, self.literals = names, Literals()
        self.finished: list[dict[str, Any]] = []
        self.steps: list[dict[str, Any]] = []
        # For each step, the classes of its result.
        self.classes: list[list[str]] = []
        # The variables that hold no constant. One that holds something which no test can is `None`.
        self.variables: dict[str, Any] = {}
        self.stdin = b""
        self.mistakes: list[dict[str, str]] = []

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.literals.spend(1)
            try:
                self.statement(statement)
            except Misfit as misfit:
                mistake = {"statement": ast.unparse(statement), "reason": str(misfit)}
                self.mistakes += [mistake] * (mistake not in self.mistakes)

    def statement(self, node: ast.stmt) -> None:
        if self.operator(node):
            return
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            self.assign(node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value)
        elif isinstance(node, (ast.Expr, ast.Assert, ast.Return)):
            self.make_calls_in(node, is_check=isinstance(node, ast.Assert))
        elif isinstance(node, ast.Try):
            self.block(node.body)
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            self.within(node.items, node.body)
        elif isinstance(node, ast.For):
            for _ in self.turns(node):
                self.block(node.body)
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)) and is_test(node):
            self.end_test()
            self.block(node.body)
            self.end_test()
        elif not isinstance(node, (ast.Import, ast.ImportFrom, ast.Pass)):
            raise Misfit("a test can only assign to variables and call the listed functions")

    def within(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            self.block([node for node in body if not isinstance(node, ast.Raise)])
        elif "raises" in ast.unparse(getattr(items[0].context_expr, "func", items[0])):
            # An exception ends a test. So these calls end a copy of those before them, and later ones go on without.
            count, variables = len(self.steps), dict(self.variables)
            self.within(items[1:], body)
            self.finish()
            self.steps, self.classes, self.variables = self.steps[:count], self.classes[:count], variables
        else:
            entered = self.step_of(items[0].context_expr)
            if enter := self.names.finisher((".__enter__", ".__aenter__"), self.classes_of(entered)):
                entered = self.add({"call": {"function": enter["name"], "on": entered}}, enter)
            if isinstance(items[0].optional_vars, ast.Name):
                self.remember(items[0].optional_vars.id, entered)
            self.within(items[1:], body)
            thrown = [
                ast.unparse(node.exc).partition("(")[0] for node in body if isinstance(node, ast.Raise) and node.exc
            ]
            is_known = bool(thrown) and thrown[0].endswith("Error") and hasattr(builtins, thrown[0])
            self.add({"leave": f"builtins:{thrown[0]}" if is_known else "builtins:ValueError" if thrown else None}, {})

    def turns(self, loop: ast.For | ast.comprehension) -> Iterator[None]:
        """Gives the loop's variable each of its values."""
        try:
            items = self.literals.value(loop.iter)
        except NotConstant:
            self.make_calls_in(loop.iter, is_check=False)
            return
        if not isinstance(items, (list, tuple, str)):
            raise Misfit("a loop must go over a list or a range")
        for item in items:
            self.bind(loop.target, item)
            yield

    def bind(self, target: ast.expr, value: object) -> None:
        if isinstance(target, ast.Name):
            self.literals.variables[target.id] = value
            self.variables.pop(target.id, None)
        elif isinstance(target, ast.Tuple) and isinstance(value, (list, tuple)) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value):
                self.bind(part, item)
        else:
            raise Misfit("a test can assign only to its own variables")

    def remember(self, name: str, value: Any) -> None:
        self.literals.variables.pop(name, None)
        self.variables[name] = value

    def assign(self, target: ast.expr, node: ast.expr) -> None:
        if not isinstance(target, (ast.Name, ast.Tuple)):
            raise Misfit("a test can assign only to its own variables")
        try:
            self.bind(target, self.literals.value(node))
            return
        except NotConstant:
            pass
        value = None
        if isinstance(target, ast.Name):
            with contextlib.suppress(Misfit):
                value = self.step_of(node)
        if value is None:
            self.make_calls_in(node, is_check=False)
        for name in (each.id for each in ast.walk(target) if isinstance(each, ast.Name)):
            self.remember(name, value)

    def step_of(self, node: ast.expr) -> Any:
        """The value of an expression. If it is a call, that becomes a step of its own."""
        value = self.value(node)
        if not isinstance(value, dict) or "call" not in value:
            return value
        return self.add(value, value["call"].pop("callable"))

    def add(self, step: dict[str, Any], function: Callable) -> dict[str, int]:
        if len(self.steps) == MOST_STEPS:
            raise TooLong
        self.steps.append(step)
        self.classes.append(function.get("makes", []))
        return {"result": len(self.steps) - 1}

    def make_calls_in(self, node: ast.AST, is_check: bool) -> None:
        """Makes the project's calls within an expression. In a check, any other call is passed over."""
        self.literals.spend(1)
        if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)) and len(node.generators) == 1:
            for _ in self.turns(node.generators[0]):
                self.make_calls_in(node.elt, is_check)
            return
        if isinstance(node, ast.Call) and last_name(node.func) == "give_stdin" and len(node.args) == 1:
            text = self.value(node.args[0])
            self.stdin += text.encode() if isinstance(text, str) else b""
            return
        # A check reads attributes that the test's own checks will read anyway.
        only_reads = is_check and any(isinstance(each, ast.Name) and each.id == "result" for each in ast.walk(node))
        if isinstance(node, ast.expr) and not only_reads and (made := self.call(node, is_lenient=True)):
            if "parameters" in made["call"]["callable"]:
                self.add(made, made["call"].pop("callable"))
                return
        elif isinstance(node, ast.Call):
            root = next((each.id for each in ast.walk(node.func) if isinstance(each, ast.Name)), "")
            is_of_a_value = root in self.literals.variables or root in self.variables or "(" in ast.unparse(node.func)
            is_plain = root in (*HELPER_MODULES, *WRAPPERS) or (
                isinstance(node.func, ast.Name) and hasattr(builtins, root)
            )
            if not is_plain and not (is_check and is_of_a_value):
                raise self.names.unknown(node.func)
        for child in ast.iter_child_nodes(node):
            self.make_calls_in(child, is_check)

    def value(self, node: ast.expr) -> Any:
        try:
            describer = Describer([], allows_nan=True)
            describer.room = 4 * LONGEST
            return describer.value(self.literals.value(node))
        except NoLiteral:
            raise Misfit(f"a value may have at most {LONGEST} items, and may not be nested deeply") from None
        except NotConstant:
            pass
        if isinstance(node, ast.Name) and self.variables.get(node.id) is not None:
            return self.variables[node.id]
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            items = [self.value(item) for item in node.elts]
            return items if isinstance(node, ast.List) else {"tuple" if isinstance(node, ast.Tuple) else "set": items}
        if isinstance(node, ast.Dict) and None not in node.keys:
            return {"dict": [[self.value(key), self.value(item)] for key, item in zip(node.keys, node.values) if key]}
        if isinstance(node, ast.Lambda):
            return {"lambda": self.value(node.body)}
        if isinstance(node, ast.Await) or (
            isinstance(node, ast.Call) and ast.unparse(node.func) in WRAPPERS and node.args
        ):
            return self.value(node.value if isinstance(node, ast.Await) else node.args[0])
        if name := self.names.constant(node):
            return {"name": name}
        if made := self.call(node, is_lenient=False):
            return made
        is_member = isinstance(node, ast.Attribute) and self.names.function(node.value)
        raise Misfit(f"`{ast.unparse(node)}` is not among the listed members of an enum" if is_member else NOT_A_VALUE)

    def classes_of(self, value: Any) -> list[str]:
        if not isinstance(value, dict):
            return []
        ((kind, content),) = value.items()
        if kind == "name":
            return [content.rpartition(".")[0]]
        if kind == "call":
            return list(content["callable"].get("makes", ["datetime:date"] * ("date.today" in content["function"])))
        return self.classes[content] if kind == "result" else []

    def object_in(self, node: ast.expr) -> Any:
        """The value of an expression if it may be one of the project's objects, and otherwise `None`."""
        try:
            value = self.value(node)
        except Misfit:
            return None
        return value if isinstance(value, dict) and value.keys() & {"result", "call", "name"} else None

    def call(self, node: ast.expr, is_lenient: bool) -> dict[str, Any] | None:
        """The call that an expression makes of the API, with its callable beside it. That may be an operator."""
        if made := self.operator_call(node):
            return made
        if not isinstance(node, ast.Call):
            return None
        callee = node.func
        owner = self.object_in(callee.value) if isinstance(callee, ast.Attribute) else None
        function = self.names.method(last_name(callee), self.classes_of(owner)) if owner else None
        if not function and not owner and not (function := self.names.function(callee)):
            owner = self.object_in(callee)
            function = self.names.method("__call__", self.classes_of(owner)) if owner else None
        if not function or (is_lenient and "parameters" not in function):
            return None
        if any(keyword.arg is None for keyword in node.keywords):
            raise Misfit("`**` is not understood. Name each argument")
        arguments: list[Any] = []
        for each in node.args:
            is_spread = isinstance(each, ast.Starred) and isinstance(items := self.value(each.value), list)
            arguments += items if is_spread else [self.value(each)]
        keywords = [[each.arg or "", self.value(each.value)] for each in node.keywords]
        check_arguments(function, len(arguments), [name for name, _ in keywords])
        call = {"function": function["name"], "args": arguments, "keywords": keywords, "callable": function}
        return {"call": call | ({"on": owner} if owner else {})}

    def operator_call(self, node: ast.AST) -> dict[str, Any] | None:
        matches = list(self.names.operators_like(node))
        owners = {id(operands[0]): self.object_in(operands[0]) for _, operands in matches}
        for function, (first, *others) in matches:
            classes = self.classes_of(owners[id(first)])
            alike = [each for each, operands in matches if operands[0] is first]
            if class_of(function) in classes and best_for(classes, alike) is function:
                call = {"function": function["name"], "on": owners[id(first)], "callable": function}
                return {"call": call | {"args": [self.value(other) for other in others]}}
        return None

    def operator(self, node: ast.stmt) -> bool:
        """Reads a statement such as `cart[1] = 2`, and says whether it was one."""
        made = self.operator_call(node)
        return bool(made and self.add(made, made["call"].pop("callable")))

    def finish(self) -> None:
        if self.steps:
            self.finished.append({"steps": without_callables(self.steps), "stdin": self.stdin.hex()})

    def end_test(self) -> None:
        if not self.finished or self.finished[-1]["steps"][: len(self.steps)] != without_callables(self.steps):
            self.finish()
        self.steps, self.classes, self.variables, self.stdin = [], [], {}, b""


def without_callables(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: without_callables(each) for key, each in node.items() if key != "callable"}
    return list(map(without_callables, node)) if isinstance(node, list) else node


def is_test(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    is_parametrised = any("parametrize" in ast.unparse(each) for each in node.decorator_list)
    return node.name.lower().startswith("test") and not is_parametrised


def read(code: str, names: Names) -> dict[str, Any]:
    reader = Reader(names)
    try:
        reader.block(ast.parse(textwrap.dedent(code)).body)
        reader.end_test()
    except SyntaxError as error:
        return refused(error.text or code, f"it is not valid Python: {error.msg}")
    except (TooLong, RecursionError, MemoryError):
        return refused(code, "it takes too long to work out, or is nested too deeply")
    except (Misfit, TypeError, ValueError) as error:
        return refused(code, str(error))
    if not reader.finished and not reader.mistakes:
        return refused(code, "it calls none of the listed functions")
    return {"tests": reader.finished, "mistakes": reader.mistakes}


def refused(statement: str, reason: str) -> dict[str, Any]:
    return {"tests": [], "mistakes": [{"statement": statement, "reason": reason}]}


def main() -> None:
    warnings.simplefilter("ignore")
    names = Names(read_json("facts.json")["api"])
    with open(os.path.join(sys.argv[1], "request.json"), encoding="utf-8") as file:
        answer = json.dumps([read(code, names) for code in json.load(file)], ensure_ascii=False)
    # A literal in the code may hold half of a surrogate pair, which is not text.
    sys.stdout.buffer.write(answer.encode("utf-8", "replace"))

"""Cuts a model's reply into tests that each stand alone. It parses code, and runs none."""

from __future__ import annotations

import ast
import inspect
import itertools
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*FUNCTIONS, *IMPORTS, ast.ClassDef)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# Models use these without importing them.
USUAL_IMPORTS = ["import math", "import pytest", "import unittest"]
FENCE = re.compile(r"^[ \t]*```+[ \t]*(\w*).*\n?", re.MULTILINE)
PYTHON_FENCES = ("", "py", "python", "python3", "pytest")
CONTINUATION = re.compile(r"[\s)\]}#]|$|(else|elif|except|finally)\b")
TEST_OPENING = re.compile(r"assert\b|(async )?def test|with pytest\.")
CHECKING_CALL = re.compile(r"assert.*|raises|warns|fail")
# How many unindented lines one statement may have, as in a long string.
LONGEST_STATEMENT = 40


class Broken(NamedTuple):
    """Text that was meant as a test, and does not parse."""

    text: str
    why: str


def blocks_of(reply: str) -> Iterator[str]:
    """The text between fences, in and out of them, but for blocks in another language."""
    parts = ["", *FENCE.split(reply)]
    for language, text in zip(parts[::2], parts[1::2]):
        if language.lower() in PYTHON_FENCES:
            yield textwrap.dedent(text)


def statements_of(block: str) -> Iterator[ast.stmt | Broken]:
    """A syntax error costs only its own statement, and prose is passed over."""
    lines = block.split("\n")
    starts = [at for at, line in enumerate(lines) if at == 0 or not CONTINUATION.match(line)] + [len(lines)]
    index = 0
    while index + 1 < len(starts):
        start, errors = starts[index], []
        for end in starts[index + 1 : index + 1 + LONGEST_STATEMENT]:
            try:
                parsed = ast.parse("\n".join(lines[start:end]))
            except UNPARSABLE as error:
                errors.append(getattr(error, "msg", type(error).__name__))
                continue
            yield from parsed.body
            index += len(errors) + 1
            break
        else:
            index += 1
            head, *rest = lines[start : starts[index]]
            if TEST_OPENING.match(head):
                yield Broken("\n".join([head, *rest]).rstrip(), f"it has a syntax error: {errors[0]}")
            elif not head.startswith("def ") and (indented := textwrap.dedent("\n".join(rest))) != "\n".join(rest):
                yield from statements_of(indented)


def names(nodes: list[ast.stmt], context: type[ast.expr_context]) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, context)}


def names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return {statement.name}
    return names([statement], ast.Store)


def names_changed(statement: ast.stmt) -> set[str]:
    """Those whose objects it may change in place."""
    changed: list[ast.expr] = []
    for node in [] if isinstance(statement, DEFINITIONS) else ast.walk(statement):
        if isinstance(node, ast.Call) and ast.unparse(node.func) != "print":
            changed += [*node.args, *([node.func.value] if isinstance(node.func, ast.Attribute) else [])]
        elif isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            changed.append(node.value)
    return {node.id for node in changed if isinstance(node, ast.Name)}


def setup_for(needed: set[str], earlier: list[ast.stmt], definitions: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that give these names their values. A definition serves wherever it stands."""
    defined = {name: node for node in definitions for name in names_bound(node)}
    used: set[ast.stmt] = set()
    wanted: set[str] = set()

    def want(more: set[str]) -> None:
        wanted.update(more)
        for node in (defined[name] for name in more if name in defined):
            if node not in used:
                used.add(node)
                want(names([node], ast.Load))

    want(needed)
    for statement in reversed(earlier):
        if (names_bound(statement) | names_changed(statement)) & wanted:
            used.add(statement)
            if isinstance(statement, ast.Assign):
                wanted.difference_update(names_bound(statement))
            want(names([statement], ast.Load))
    return [node for node in definitions + earlier if node in used]


def cases_of(function: Function) -> list[list[ast.stmt]]:
    """The assignments that each case of its `parametrize` marks comes to."""
    cases: list[list[ast.stmt]] = [[]]
    for mark in function.decorator_list:
        if not (isinstance(mark, ast.Call) and ast.unparse(mark.func).endswith("parametrize") and len(mark.args) > 1):
            continue
        keys, rows = mark.args[:2]
        words = re.findall(r"\w+", ast.unparse(keys))
        if isinstance(rows, (ast.List, ast.Tuple)) and words and all(word.isidentifier() for word in words):
            target = ", ".join(words) + ("" if isinstance(keys, ast.Constant) else ",")
            rows_given = [list(statements_of(f"{target} = {ast.unparse(row)}")) for row in rows.elts]
            bindings = [[node for node in row if isinstance(node, ast.stmt)] for row in rows_given]
            cases = [case + binding for case in cases for binding in bindings]
    return cases


class Splitter:
    def __init__(self, function: str, helpers: list[str], imports: list[str]) -> None:
        self.function = function
        self.provided = {function, *helpers}
        self.definitions = ast.parse("\n".join(USUAL_IMPORTS + imports)).body
        self.setup: list[ast.stmt] = []

    def checks(self, nodes: list[ast.stmt]) -> bool:
        return any(
            isinstance(part, (ast.Assert, ast.Raise))
            or (isinstance(part, ast.Call) and CHECKING_CALL.fullmatch(ast.unparse(part.func).split(".")[-1]))
            for node in nodes
            for part in ast.walk(node)
        )

    def is_test(self, node: ast.stmt) -> bool:
        if isinstance(node, FUNCTIONS):
            return node.name.startswith("test") or (not node.args.args and self.checks(node.body))
        if isinstance(node, ast.ClassDef):
            return any(isinstance(member, FUNCTIONS) and member.name.startswith("test") for member in node.body)
        if isinstance(node, ast.Expr):
            helpers = [helper for helper in self.definitions if names_bound(helper) & names([node], ast.Load)]
            return self.checks([node, *helpers])
        return self.checks([node])

    def without_stand_ins(self, nodes: list[Any]) -> list[Any]:
        """The model's own version of the function, or its guess at an import, would be tested in the user's place."""
        return [node for node in nodes if not (isinstance(node, DEFINITIONS) and self.provided & names_bound(node))]

    def split(self, statements: list[ast.stmt | Broken]) -> Iterator[dict[str, str]]:
        opened: list[ast.stmt | Broken] = []
        for node in statements:
            if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
                opened += node.body
            elif isinstance(node, ast.Import):
                opened += [ast.Import([alias]) for alias in node.names]
            else:
                opened.append(node)
        opened = self.without_stand_ins(opened)
        self.definitions += [node for node in opened if isinstance(node, DEFINITIONS) and not self.is_test(node)]
        for node in opened:
            if isinstance(node, Broken):
                yield {"code": node.text, "flaw": node.why}
            elif not self.is_test(node):
                self.setup += [] if isinstance(node, DEFINITIONS) else [node]
            elif isinstance(node, FUNCTIONS):
                yield from self.of_function(node, [])
            elif isinstance(node, ast.ClassDef):
                methods = [member for member in node.body if isinstance(member, FUNCTIONS)]
                setup = [line for method in methods if method.name in ("setUp", "setup_method") for line in method.body]
                for method in methods:
                    yield from self.of_function(method, setup) if method.name.startswith("test") else []
            else:
                yield self.finished([node], names([node], ast.Load), [])

    def of_function(self, function: Function, setup: list[ast.stmt]) -> Iterator[dict[str, str]]:
        own = function.body[ast.get_docstring(function) is not None :]
        parameters = [parameter.arg for parameter in function.args.args]
        for case in cases_of(function):
            body = self.without_stand_ins(setup + case + own)
            if "self" in parameters and "self" in names(body, ast.Load):
                body = ast.parse("self = unittest.TestCase()").body + body
            bound = {name for node in body for name in names_bound(node)}
            fixtures = [name for name in parameters if name not in bound and name != "self"]
            yield self.finished(body, names(body, ast.Load) - bound, fixtures)

    def finished(self, own: list[ast.stmt], needed: set[str], fixtures: list[str]) -> dict[str, str]:
        body = setup_for(needed - {self.function}, self.setup, self.definitions) + own
        code = "\n".join(map(ast.unparse, body))
        flaw = f"it needs the fixture `{fixtures[0]}`" if fixtures else self.flaw_of(body, code)
        return {"code": code, **({"flaw": flaw} if flaw else {})}

    def flaw_of(self, body: list[ast.stmt], code: str) -> str | None:
        try:
            module = compile(f"def test():\n{textwrap.indent(code or 'pass', '    ')}", "test", "exec")
        except UNPARSABLE as error:
            return f"it has a syntax error: {getattr(error, 'msg', type(error).__name__)}"
        test = next(constant for constant in module.co_consts if isinstance(constant, type(module)))
        if self.function in test.co_varnames + test.co_cellvars:
            return f"it replaces `{self.function}`"
        if self.function not in names(body, ast.Load):
            return f"it does not use `{self.function}`"
        if test.co_flags & inspect.CO_GENERATOR or not self.checks(body):
            return "it checks nothing"
        return None


def main() -> None:
    job = json.load(sys.stdin)
    reply = job["reply"].replace("\r\n", "\n")
    if job["is_cut_off"]:
        # `== 12` cut to `== 1` would parse.
        reply = reply[: reply.rfind("\n") + 1]
    statements = [statement for block in blocks_of(reply) for statement in statements_of(block)]
    if job["is_cut_off"] and statements and isinstance(statements[-1], Broken):
        statements.pop()
    tests = Splitter(job["function"], job["helpers"], job["imports"]).split(statements)
    json.dump(list(itertools.islice(tests, job["most"])), sys.stdout)


main()

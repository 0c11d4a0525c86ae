"""Lists the mutants of the files under test. docs/mutation.md describes their kinds."""

from __future__ import annotations

import ast
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from .instrument import ORDERS, is_for_type_checkers, is_main_guard, must_lead
from .sources import FUNCTIONS, Source, last_name
from .subject import Subject

COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
OPPOSITES = {ast.Eq: "!=", ast.NotEq: "==", ast.In: "not in", ast.NotIn: "in", ast.Is: "is not", ast.IsNot: "is"}
ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
OTHER_SIGNS = {ast.Pow: ["*"], ast.LShift: [">>"], ast.RShift: ["<<"]}
BITWISE = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
# The operator between two operands, where there may also be brackets and comments.
SIGN = re.compile(rb"(?:[\s()\\]|#[^\n]*)*(not\s+in\b|is\s+not\b|[a-z]+|(?:\*\*|//|<<|>>|[-+*/%<>=!&|^@])=?)")
TEXTS = (ast.JoinedStr, getattr(ast, "TemplateStr", ast.JoinedStr))
MOST_OTHER_VARIABLES = 3


def is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def numeric_names(function: ast.AST) -> dict[str, int]:
    """The variables of a function that seem to hold numbers, each with the line by which it has got a value."""
    numeric: set[str] = set()
    assigned: dict[str, int] = {}
    for node in ast.walk(function):
        sides = [getattr(node, "left", node), getattr(node, "right", node), *getattr(node, "comparators", [])]
        sides += [node.target, node.value] if isinstance(node, ast.AugAssign) else []
        only_for_numbers = isinstance(getattr(node, "op", None), (ast.FloorDiv, ast.Pow, ast.LShift, ast.RShift))
        is_sum = isinstance(getattr(node, "op", None), (ast.Add, ast.Sub)) or isinstance(node, ast.Compare)
        if only_for_numbers or (is_sum and any(map(is_number, sides))):
            numeric.update(side.id for side in sides if isinstance(side, ast.Name))
        if isinstance(node, ast.arg):
            assigned[node.arg] = 0
            numeric.update([node.arg] if last_name(node.annotation or node) in ("int", "float") else [])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assigned[node.id] = min(assigned.get(node.id, node.lineno), node.lineno)
    return {name: line for name, line in assigned.items() if name in numeric}


class Lister:
    def __init__(self, source: Source, is_script: bool) -> None:
        self.text, self.is_script = source.text.encode(), is_script
        self.line_starts = [0, 0, *(match.end() for match in re.finditer(b"\n", self.text))]
        self.numeric: dict[str, int] = {}
        self.mutants: list[dict[str, Any]] = []
        self.walk(source.tree, 0, False)

    def span(self, node: Any) -> tuple[int, int]:
        return self.line_starts[node.lineno] + node.col_offset, self.line_starts[node.end_lineno] + node.end_col_offset

    def source(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))].decode()

    def sign_after(self, left: ast.AST) -> tuple[int, int]:
        found = SIGN.match(self.text, self.span(left)[1])
        return found.span(1) if found else (0, 0)

    def walk(self, node: ast.AST, statement_line: int, in_condition: bool) -> None:
        """The line of its statement tells which tests reach a mutant."""
        is_dunder = isinstance(node, ast.Assign) and last_name(node.targets[0]).startswith("__")
        is_dead = is_for_type_checkers(node) or (is_main_guard(node) and not self.is_script)
        if isinstance(node, TEXTS) or is_dunder or is_dead or (isinstance(node, ast.stmt) and must_lead(node)):
            return
        statement_line = node.lineno if isinstance(node, ast.stmt) else statement_line
        outer = self.numeric
        self.numeric = numeric_names(node) if isinstance(node, FUNCTIONS) else outer
        for kind, span, text in self.edits(node):
            if span[0] < span[1] and self.text[slice(*span)] != text.encode():
                facts = {"kind": kind, "range": span, "text": text, "in_condition": in_condition}
                self.mutants.append(facts | {"statement_line": statement_line})
        for name, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and name not in ("annotation", "returns", "pattern", "type_params"):
                    is_within = in_condition and not isinstance(child, ast.stmt)
                    self.walk(child, statement_line, is_within or name in ("test", "ifs", "guard"))
        self.numeric = outer

    def edits(self, node: ast.AST) -> Iterator[tuple[str, tuple[int, int], str]]:
        if isinstance(node, ast.Constant):
            yield from (("constant", self.span(node), text) for text in other_constants(node.value))
        if is_number(node) or (isinstance(node, ast.Name) and self.is_numeric(node)):
            yield from (("off-by-one", self.span(node), f"({self.source(node)} {sign} 1)") for sign in "+-")
        if isinstance(node, ast.Name) and self.is_numeric(node):
            others = [name for name, line in self.numeric.items() if name != node.id and line < node.lineno]
            yield from (("variable", self.span(node), name) for name in others[:MOST_OTHER_VARIABLES])
        if isinstance(node, ast.Compare):
            yield from self.of_comparison(node)
        if isinstance(node, (ast.BinOp, ast.AugAssign)):
            yield from self.of_arithmetic(node)
        if isinstance(node, ast.BoolOp):
            yield from self.of_logic(node)
        if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
            start = self.span(node)[0]
            width = len("not") if isinstance(node.op, ast.Not) else 1
            end = start + width + self.text.startswith(b" ", start + width)
            yield "arithmetic" if isinstance(node.op, ast.USub) else "logical", (start, end), ""
        if isinstance(node, ast.stmt):
            yield from self.of_statement(node)

    def is_numeric(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.numeric and isinstance(node.ctx, ast.Load)
        return is_number(node) or (isinstance(node, ast.Call) and last_name(node.func) in ("len", "int", "abs", "ord"))

    def of_comparison(self, node: ast.Compare) -> Iterator[tuple[str, tuple[int, int], str]]:
        """An order between texts or objects would mostly raise, so `==` becomes one only between numbers."""
        for left, sign, right in zip([node.left, *node.comparators], node.ops, node.comparators):
            is_ordered = isinstance(sign, ORDERS) or self.is_numeric(left) or self.is_numeric(right)
            signs = COMPARISONS.values() if type(sign) in COMPARISONS and is_ordered else [OPPOSITES[type(sign)]]
            yield from (("relational", self.sign_after(left), text) for text in signs)
        for side in (node.left, *node.comparators):
            if isinstance(side, ast.Call) and self.is_numeric(side) and side.lineno == side.end_lineno:
                yield from (("off-by-one", self.span(side), f"{self.source(side)} {sign} 1") for sign in "+-")

    def of_arithmetic(self, node: ast.BinOp | ast.AugAssign) -> Iterator[tuple[str, tuple[int, int], str]]:
        left, right = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
        span, suffix, sign = self.sign_after(left), "=" * isinstance(node, ast.AugAssign), type(node.op)
        has_text = any(isinstance(side, TEXTS) or type(getattr(side, "value", 0)) is str for side in (left, right))
        if sign in BITWISE:
            yield from (("logical", span, text + suffix) for text in BITWISE.values())
        elif not has_text:
            signs = ARITHMETIC.values() if sign in ARITHMETIC else OTHER_SIGNS.get(sign, [])
            yield from (("arithmetic", span, text + suffix) for text in signs)

    def of_logic(self, node: ast.BoolOp) -> Iterator[tuple[str, tuple[int, int], str]]:
        is_and = isinstance(node.op, ast.And)
        yield from (("logical", self.sign_after(value), "or" if is_and else "and") for value in node.values[:-1])
        # The operand that decides nothing stands for leaving one out.
        yield from (("operand", self.span(value), str(is_and)) for value in node.values)

    def of_statement(self, node: ast.stmt) -> Iterator[tuple[str, tuple[int, int], str]]:
        """An assignment to a plain variable stays, since its mutant would only fail on a name that is not there."""
        sets_part = isinstance(node, ast.Assign) and isinstance(node.targets[0], (ast.Attribute, ast.Subscript))
        is_call = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
        is_bare_return = isinstance(node, ast.Return) and not node.value
        if (
            sets_part
            or is_call
            or is_bare_return
            or isinstance(node, (ast.AugAssign, ast.Raise, ast.Break, ast.Continue))
        ):
            yield "deletion", self.span(node), "pass"
        if isinstance(node, ast.Return) and node.value and not isinstance(node.value, ast.Constant):
            yield "return", self.span(node.value), "None"


def other_constants(value: object) -> list[str]:
    if isinstance(value, bool):
        return [str(not value)]
    if isinstance(value, (int, float)):
        return [text for text, number in (("0", 0), ("1", 1), (f"(-{value!r})", -value)) if number != value]
    if isinstance(value, (str, bytes)):
        return ["b" * isinstance(value, bytes) + ('""' if value else '"x"')]
    return []


def main() -> None:
    """Prints for each file its text, to which the ranges refer, and its mutants."""
    sys.setrecursionlimit(20_000)
    subject, files = Subject("plain"), []
    for name in subject.tested:
        source = Source(name, subject.paths[name])
        mutants = sorted(Lister(source, subject.is_script).mutants, key=lambda mutant: mutant["range"])
        files.append({"text": source.text, "mutants": mutants})
    json.dump(files, sys.stdout)

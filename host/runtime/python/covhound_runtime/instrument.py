"""Adds counters and guards to a syntax tree, and for the traced build a log of comparisons.

Its lines and branches imply those of coverage.py. The extras, such as each operand of an `and`, make for better tests.
"""

from __future__ import annotations

import ast
from collections import Counter
from typing import Any

from .comparisons import NUMBER_BIT, VARIANT_BIT

GUARDED = (ast.Mult, ast.Pow, ast.LShift)


def probe(name: str, *arguments: Any) -> ast.expr:
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name("_covhound_" + name, ast.Load()), nodes, [])


def count(counter: int) -> ast.stmt:
    cell = ast.Subscript(ast.Name("_covhound_counts", ast.Load()), ast.Constant(counter), ast.Store())
    return ast.AugAssign(cell, ast.Add(), ast.Constant(1))


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def must_lead(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
    return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


class Instrumenter(ast.NodeTransformer):
    def __init__(self, is_script: bool, is_traced: bool) -> None:
        self.is_script, self.is_traced = is_script, is_traced
        self.counters = 0
        # Each with its line.
        self.decisions: list[tuple[int, list[int]]] = []
        # For the counter of each way that has a statement, the line of its first.
        self.first_lines: dict[int, int] = {}
        self.lines: dict[int, int] = {}
        self.extras: list[tuple[int, int]] = []
        self.sites_on_line: Counter[int] = Counter()

    def new_counters(self, number: int) -> list[int]:
        self.counters += number
        return list(range(self.counters - number, self.counters))

    def extra(self, line: int, ways: int) -> int:
        self.extras += [(line, counter) for counter in self.new_counters(ways)]
        return self.counters - ways

    def decide(self, line: int, *ways: list[ast.stmt]) -> None:
        self.decisions.append((line, self.new_counters(len(ways))))
        for way, counter in zip(ways, self.decisions[-1][1]):
            if written := [node.lineno for node in way if hasattr(node, "lineno")]:
                self.first_lines[counter] = written[0]
            way.insert(0, count(counter))

    def site(self, node: ast.expr) -> int:
        self.sites_on_line[node.lineno] += 1
        return node.lineno | self.sites_on_line[node.lineno] % (1 << VARIANT_BIT - NUMBER_BIT) << NUMBER_BIT

    def generic_visit(self, node: ast.AST) -> ast.AST:
        # An annotation may be kept as text, and a pattern allows no calls.
        kept = {name: getattr(node, name) for name in ("annotation", "returns", "pattern") if hasattr(node, name)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                block[:] = [each for statement in block for each in self.with_line_counter(statement)]
        return node

    def with_line_counter(self, node: ast.stmt) -> list[ast.stmt]:
        if must_lead(node) or isinstance(node, (ast.Global, ast.Nonlocal)):
            return [node]
        if node.lineno not in self.lines:
            self.lines[node.lineno] = self.new_counters(1)[0]
        return [count(self.lines[node.lineno]), node]

    def tested(self, node: ast.expr) -> ast.expr:
        is_logged = self.is_traced and isinstance(node, (ast.Name, ast.BinOp, ast.Subscript, ast.Attribute))
        return probe("test", self.site(node), node) if is_logged else node

    def both_ways(self, node: ast.expr, line: int) -> ast.expr:
        return probe("truth", self.extra(line, 2), self.tested(node))

    def visit_If(self, node: ast.If) -> ast.AST:
        if is_main_guard(node) or ast.unparse(node.test).endswith("TYPE_CHECKING"):
            return self.generic_visit(node) if self.is_script and is_main_guard(node) else node
        self.generic_visit(node)
        node.test = self.tested(node.test)
        self.decide(node.lineno, node.body, node.orelse)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.test, ast.Constant):
            self.decide(node.lineno, node.body, node.orelse)
        node.body.insert(0, ast.Expr(probe("tick")))
        return node

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.AST:
        vars(node.iter)["is_looped"] = True
        self.generic_visit(node)
        self.decide(node.lineno, node.body, node.orelse)
        node.body.insert(0, ast.Expr(probe("tick")))
        return node

    visit_AsyncFor = visit_For

    def visit_Match(self, node: Any) -> Any:
        self.generic_visit(node)
        last = node.cases[-1]
        if last.guard or not isinstance(last.pattern, ast.MatchAs) or last.pattern.pattern:
            node.cases.append(ast.match_case(ast.MatchAs(), None, []))
        self.decide(node.lineno, *(case.body for case in node.cases))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(must_lead(node.body[0]), ast.Expr(probe("tick")))
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        line, vars(node.iter)["is_looped"] = node.iter.lineno, True
        self.generic_visit(node)
        node.ifs = [probe("turn", self.extra(line, 1)), *(self.both_ways(test, line) for test in node.ifs)]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.test = self.both_ways(node.test, node.lineno)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values = [self.both_ways(value, node.lineno) for value in node.values]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, GUARDED):
            return node
        return ast.copy_location(probe(type(node.op).__name__, node.left, node.right), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, GUARDED) and isinstance(node.target, ast.Name):
            node.value = probe("charge_" + type(node.op).__name__, ast.Name(node.target.id, ast.Load()), node.value)
        return node

    def logged(self, node: ast.expr, signs: list[str]) -> ast.AST:
        return ast.copy_location(probe("compared", self.site(node), tuple(signs), probe("mark"), node), node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not self.is_traced:
            return node
        node.left, *node.comparators = (probe("operand", side) for side in (node.left, *node.comparators))
        return self.logged(node, ["in" if isinstance(sign, (ast.In, ast.NotIn)) else "" for sign in node.ops])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee = node.func
        if isinstance(callee, ast.Name) and callee.id == "range" and "is_looped" not in vars(node):
            return ast.copy_location(probe("sized", node), node)
        has_one_argument = len(node.args) == 1 and not isinstance(node.args[0], ast.Starred)
        is_affix = isinstance(callee, ast.Attribute) and callee.attr in ("startswith", "endswith")
        if self.is_traced and has_one_argument and is_affix and isinstance(callee, ast.Attribute):
            callee.value, node.args[0] = probe("operand", callee.value), probe("operand", node.args[0])
            return self.logged(node, [callee.attr])
        return node

"""Adds counters and guards to a syntax tree, and for the traced build a log of comparisons.

Its lines and branches imply those of coverage.py. The extras, such as each operand of an `and`, make for better tests.
"""

from __future__ import annotations

import ast
from collections import Counter
from typing import Any

from .comparisons import LOGGED_METHODS, NUMBER_BIT, VARIANT_BIT

GUARDED = (ast.Mult, ast.Pow, ast.LShift)
ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
NUMERAL_READERS = ("int", "float", "Decimal", "Fraction")
GROWERS = ("replace", "sub", "join", "ljust", "rjust", "center", "zfill", "expandtabs", "translate")


def probe(name: str, *arguments: Any) -> ast.Call:
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name("_covhound_" + name, ast.Load()), nodes, [])


def is_main_guard(node: ast.AST) -> bool:
    if not (isinstance(node, ast.If) and isinstance(node.test, ast.Compare)):
        return False
    sides = {getattr(side, "id", getattr(side, "value", None)) for side in (node.test.left, *node.test.comparators)}
    return sides == {"__name__", "__main__"} and isinstance(node.test.ops[0], ast.Eq)


def is_for_type_checkers(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and getattr(node.test, "id", getattr(node.test, "attr", "")) == "TYPE_CHECKING"


def must_lead(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
    return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


class Instrumenter(ast.NodeTransformer):
    """Instruments one file.

    A file that is not under test gets counters only for its branches, and those stop at 1. They are no goals, but an
    input that gets further in a helper is worth building on.
    """

    def __init__(self, first_counter: int, line_offset: int, is_script: bool, is_traced: bool, is_tested: bool) -> None:
        self.counters, self.line_offset = first_counter, line_offset
        self.is_script, self.is_traced, self.is_tested = is_script, is_traced, is_tested
        # Each with its line.
        self.decisions: list[tuple[int, list[int]]] = []
        self.lines: dict[int, int] = {}
        self.extras: list[tuple[int, int]] = []
        # The counters of the statements that no call can pass and still return.
        self.raising: set[int] = set()
        self.sites_on_line: Counter[int] = Counter()
        # Whether the statements at hand all run, one after another, as the module is imported.
        self.is_top_level = not is_script
        self.import_counter = self.new_counters(1)[0]

    def new_counters(self, number: int) -> list[int]:
        self.counters += number
        return list(range(self.counters - number, self.counters))

    def count(self, counter: int) -> ast.stmt:
        cell = ast.Subscript(ast.Name("_covhound_counts", ast.Load()), ast.Constant(counter), ast.Store())
        if self.is_tested:
            return ast.AugAssign(cell, ast.Add(), ast.Constant(1))
        return ast.Assign([cell], ast.Constant(1))

    def extra(self, line: int, ways: int) -> int:
        self.extras += [(line, counter) for counter in self.new_counters(ways)]
        return self.counters - ways

    def decide(self, line: int, *ways: list[ast.stmt]) -> None:
        """A way that starts with the counter of a line needs no other."""
        counters = []
        for way in ways:
            counter = getattr(way[0], "counter", None) if way else None
            if counter is None:
                (counter,) = self.new_counters(1)
                way.insert(0, self.count(counter))
            counters.append(counter)
        self.decisions.append((line, counters))

    def site(self, node: ast.expr) -> int:
        self.sites_on_line[node.lineno] += 1
        number = self.sites_on_line[node.lineno] % (1 << VARIANT_BIT - NUMBER_BIT)
        return (self.line_offset + node.lineno) % (1 << NUMBER_BIT) | number << NUMBER_BIT

    def generic_visit(self, node: ast.AST) -> ast.AST:
        was_top_level = self.is_top_level
        self.is_top_level &= isinstance(node, (ast.Module, ast.ClassDef))
        # A line gets its counter before the statements within it do, which may be on the same line.
        counted = {}
        for name in ("body", "orelse", "finalbody") if self.is_tested else ():
            if isinstance(block := getattr(node, name, None), list):
                counted[name] = [self.line_counter(statement) for statement in block]
        # An annotation may be kept as text, and a pattern allows no calls.
        kept = {name: getattr(node, name) for name in ("annotation", "returns", "pattern") if hasattr(node, name)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        for name, counters in counted.items():
            pairs = zip(counters, getattr(node, name))
            setattr(node, name, [each for pair in pairs for each in pair if each])
        self.is_top_level = was_top_level
        return node

    def line_counter(self, node: ast.stmt) -> ast.stmt | None:
        if must_lead(node) or isinstance(node, (ast.Global, ast.Nonlocal)):
            return None
        if self.is_top_level:
            # These lines share one counter, which keeps the cost of a run from growing with their number.
            self.lines[node.lineno] = self.import_counter
            return None
        if node.lineno in self.lines:
            return None
        (self.lines[node.lineno],) = self.new_counters(1)
        if isinstance(node, ast.Raise):
            self.raising.add(self.lines[node.lineno])
        statement = self.count(self.lines[node.lineno])
        vars(statement)["counter"] = self.lines[node.lineno]
        return statement

    def tested(self, node: ast.expr) -> ast.expr:
        is_logged = self.is_traced and isinstance(node, (ast.Name, ast.BinOp, ast.Subscript, ast.Attribute))
        return probe("test", self.site(node), node) if is_logged else node

    def both_ways(self, node: ast.expr, line: int) -> ast.expr:
        return probe("truth", self.extra(line, 2), self.tested(node)) if self.is_tested else self.tested(node)

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self.generic_visit(node)
        node.body.append(self.count(self.import_counter))
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        if is_main_guard(node) or is_for_type_checkers(node):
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
        if self.is_traced:
            patterns = (each for case in node.cases for each in ast.walk(case.pattern))
            constants = tuple(each.value for each in patterns if isinstance(each, ast.Constant))
            node.subject = probe("among", self.site(node), node.subject, constants)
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
        if self.is_tested:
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

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        # The traced build has these counters too, though it never counts them, so that both number theirs alike.
        has_boundary = self.is_tested and len(node.ops) == 1 and isinstance(node.ops[0], ORDERS)
        boundary = self.extra(node.lineno, 2) if has_boundary else None
        if self.is_traced:
            node.left = probe("operand", node.left)
            node.comparators = [probe("operand", side) for side in node.comparators]
            signs = tuple(
                "in" if isinstance(sign, (ast.In, ast.NotIn)) else "order" if isinstance(sign, ORDERS) else ""
                for sign in node.ops
            )
            return ast.copy_location(probe("compared", self.site(node), signs, probe("mark"), node), node)
        if has_boundary:
            return ast.copy_location(probe(type(node.ops[0]).__name__, boundary, node.left, *node.comparators), node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        has_computed_key = isinstance(node.slice, (ast.Name, ast.Call, ast.Attribute, ast.Subscript))
        if self.is_traced and has_computed_key and isinstance(node.ctx, ast.Load):
            return ast.copy_location(probe("lookup", self.site(node), node.value, node.slice), node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee = node.func
        name = getattr(callee, "id", getattr(callee, "attr", ""))
        if isinstance(callee, ast.Name) and name == "range" and "is_looped" not in vars(node):
            return ast.copy_location(probe("sized", node), node)
        if self.is_traced and name in NUMERAL_READERS and node.args and not isinstance(node.args[0], ast.Starred):
            node.args[0] = probe("numeral", self.site(node), node.args[0])
        elif self.is_traced and isinstance(callee, ast.Attribute) and name in LOGGED_METHODS:
            logged = probe("method", self.site(node), callee.value, name, *node.args)
            logged.keywords = node.keywords
            node = ast.copy_location(logged, node)
        return ast.copy_location(probe("grown", node), node) if name in GROWERS else node

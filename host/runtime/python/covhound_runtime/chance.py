"""Finds the code whose results may differ between runs in ways that variation.py cannot see as they happen.

That is mostly the order of a set. Only the tests that run such code need more runs to confirm them.
"""

from __future__ import annotations

import ast

from .sources import FUNCTIONS, Source, last_name

WORDS = {"random", "Random", "id", "hash", "set", "frozenset"}


def uses_any(tree: ast.AST, names: set[str]) -> bool:
    """Whether it has a set or one of these names. Asking if a set holds something says nothing about its order."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, (ast.Set, ast.SetComp)) or last_name(node) in names:
            return True
        is_membership = isinstance(node, ast.Compare) and isinstance(node.ops[-1], (ast.In, ast.NotIn))
        among = node.comparators[-1] if isinstance(node, ast.Compare) and is_membership else None
        is_plain = isinstance(among, (ast.Set, ast.Name, ast.Attribute))
        waiting += [child for child in ast.iter_child_nodes(node) if child is not among or not is_plain]
    return False


def statements_of_import(node: ast.AST) -> list[ast.stmt]:
    """The simple statements that run as a module is imported."""
    if isinstance(node, FUNCTIONS):
        return []
    if isinstance(node, ast.stmt) and not hasattr(node, "body"):
        return [node]
    return [each for child in ast.iter_child_nodes(node) for each in statements_of_import(child)]


def varying_names(sources: list[Source]) -> set[str]:
    """`WORDS`, and the names that get a value from any such name as the modules are imported."""
    names, count = set(WORDS), 0
    statements = [each for source in sources for each in statements_of_import(source.tree)]
    functions = [each for source in sources for each in source.definitions.values()]
    while count < len(names):
        count = len(names)
        callees = names | {each.word for each in functions if uses_any(each.node, names)}
        for statement in (each for each in statements if uses_any(each, callees)):
            stored = (node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store))
            names.update(filter(None, map(last_name, stored)))
    return names


def varying_lines(source: Source, names: set[str]) -> set[int]:
    """The lines in the bodies of the functions that use any of the `names`, or a set."""
    nodes = [each.node for each in source.definitions.values() if uses_any(each.node, names)]
    return {line for node in nodes for line in range(node.body[0].lineno, (node.end_lineno or 0) + 1)}

"""Where the parts of a file lie, for quoting its gaps and for showing only some of it. Lines count from 1."""

from __future__ import annotations

import ast
import re
from typing import Any

from .sources import Source, first_line, words

# The comments by which coverage.py leaves a line, or the branches of a line, out of its figures.
NO_COVER = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)")
NO_BRANCH = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(branch|BRANCH)")


def marked_lines(lines: list[str], marker: re.Pattern[str]) -> set[int]:
    return {number for number, line in enumerate(lines, 1) if marker.search(line)}


def excluded_lines(tree: ast.Module, lines: list[str]) -> set[int]:
    """The lines of each statement that has the marker, and of each clause that has it in its heading."""
    marked = marked_lines(lines, NO_COVER)
    excluded = set(marked)
    for block in blocks(tree, lines):
        if marked.intersection(range(block[0], block[1])):
            excluded.update(range(block[0], block[2] + 1))
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and not hasattr(node, "body") and not hasattr(node, "cases"):
            own = range(node.lineno, (node.end_lineno or 0) + 1)
            excluded.update(own if marked.intersection(own) else ())
    return excluded


def blocks(tree: ast.Module, lines: list[str]) -> list[tuple[int, int, int]]:
    """The first line of each clause's heading, and the first and the last of its body. Outer ones come first."""
    found = []
    for node in ast.walk(tree):
        for name in ("body", "orelse", "finalbody"):
            body = getattr(node, name, None)
            if not isinstance(body, list) or not body or node is tree:
                continue
            start = first_line(body[0])
            if name == "body":
                heading = first_line(getattr(node, "pattern", node))
            else:
                # The tree has no place for an `else`, so the text is searched for it.
                above = (at for at in range(start - 1, 0, -1) if lines[at - 1].lstrip().startswith(("else", "finally")))
                is_elif = lines[start - 1].lstrip().startswith(("elif", "else", "finally"))
                heading = start if is_elif else next(above, start)
            if heading < start:
                found.append((heading, start, body[-1].end_lineno))
    return sorted(found, key=lambda block: (block[0], -block[2]))


def outline(source: Source) -> dict[str, Any]:
    tree, known = source.tree, source.definitions

    def part(node: Any, text: str) -> tuple[str, int, int, list[str]]:
        used = words(node)
        # A word stands for each method of that name, and the name of a class for its constructor.
        meant = {each.name for word in used for each in source.by_word.get(word, [])}
        return text, node.lineno, node.end_lineno, sorted(used | meant)

    nodes = list(ast.walk(tree))
    tests = [part(node.test, ast.unparse(node.test)) for node in nodes if isinstance(node, (ast.If, ast.While))]
    loops = [node for node in nodes if isinstance(node, (ast.For, ast.AsyncFor))]
    tests += [part(node.iter, f"{ast.unparse(node.target)} in {ast.unparse(node.iter)}") for node in loops]
    in_classes = [node for outer in tree.body if isinstance(outer, ast.ClassDef) for node in outer.body]
    return {
        "functions": [part(each.node, name) for name, each in known.items()],
        "declarations": [
            part(node, ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target))
            for node in (*tree.body, *in_classes)
            if isinstance(node, (ast.Assign, ast.AnnAssign))
        ],
        "conditions": sorted(tests, key=lambda test: test[1]),
        "blocks": blocks(tree, source.lines),
        "loops": len(loops) + sum(isinstance(node, (ast.While, ast.comprehension)) for node in nodes),
    }

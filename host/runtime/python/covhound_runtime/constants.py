"""The texts and numbers that are worth giving to each function: those in the code that it may run."""

from __future__ import annotations

import ast
import contextlib
import enum
import itertools
import re
from collections.abc import Mapping
from types import MappingProxyType, ModuleType
from typing import Any

from .instrument import must_lead
from .patterns import samples
from .project import Project
from .sources import Definition, Source, inert, last_name, words

MOST_REACHED = 60
MOST_NAMESAKES = 3
MOST_IN_A_GROUP = 200
LONGEST = 120


def written_constants(node: ast.AST) -> list[object]:
    """In the order of the text. Docstrings and the messages of exceptions are no input."""
    found: list[ast.Constant] = []
    waiting = [node]
    while waiting:
        each = waiting.pop()
        if isinstance(each, ast.Constant):
            found.append(each)
        elif not isinstance(each, ast.Raise) and not (isinstance(each, ast.Expr) and must_lead(each)):
            waiting += ast.iter_child_nodes(each)
    return [each.value for each in sorted(found, key=lambda each: (each.lineno, each.col_offset))]


def as_group(values: list[object]) -> dict[str, list[str]]:
    """Texts are in hexadecimal, since they may be bytes."""
    texts = [each.encode("utf-8", "ignore") if isinstance(each, str) else each for each in values]
    numbers = [each for each in values if isinstance(each, (int, float)) and abs(each) < 2**63]
    return {
        "texts": list(
            dict.fromkeys(each.hex() for each in texts if isinstance(each, bytes) and 0 < len(each) <= LONGEST)
        ),
        "numbers": list(dict.fromkeys(repr(+each) for each in numbers)),
    }


def held_constants(value: Any, depth: int = 0) -> list[object]:
    """Those in the value of a global, such as a table or a compiled pattern."""
    if type(value) in (str, bytes, int, float):
        return [value]
    if isinstance(value, re.Pattern):
        return list(samples(value))
    if isinstance(value, enum.EnumMeta):
        members: dict[str, Any] = dict(value.__members__)
        return held_constants([[name.lower(), name, member.value] for name, member in members.items()], depth)
    if depth > 2 or not isinstance(value, (list, tuple, set, frozenset, dict, MappingProxyType)):
        return []
    is_set = isinstance(value, (set, frozenset))
    items = sorted(value, key=repr) if is_set else value.items() if isinstance(value, Mapping) else value
    first = map(inert, itertools.islice(items, MOST_IN_A_GROUP))
    return [each for item in first for each in held_constants(item, depth + 1)]


class Constants:
    """The constants come in groups, such as those of one function or the samples of one pattern.

    The search picks a group before it picks from that, so a large table does not crowd out a lone keyword.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.groups: list[dict[str, list[str]]] = []
        self.of_globals: dict[int, list[int]] = {}
        self.near: dict[Definition, tuple[list[int], list[Definition]]] = {}
        self.class_members: dict[str, dict[str, list[Any]]] = {}
        # The modules that the functions lead to, the nearest first.
        self.modules: dict[str, None] = {}

    def add(self, values: list[object]) -> list[int]:
        group = as_group(values)
        if not group["texts"] and not group["numbers"]:
            return []
        self.groups.append(group)
        return [len(self.groups) - 1]

    def groups_for(self, definition: Definition) -> list[int]:
        """The indices of the groups in a function and in those that it may call, the nearest first."""
        reached, groups = [definition], []
        for each in reached:
            self.modules.setdefault(each.source.name)
            if each not in self.near:
                self.near[each] = self.examine(each)
            groups += self.near[each][0]
            reached += [callee for callee in self.near[each][1] if callee not in reached][: MOST_REACHED - len(reached)]
        return list(dict.fromkeys(groups))

    def examine(self, definition: Definition) -> tuple[list[int], list[Definition]]:
        """A function's own groups, and the functions that it names."""
        source, used = definition.source, sorted(words(definition.node))
        groups, callees = self.add(written_constants(definition.node)), []
        for node in ast.walk(definition.node):
            if isinstance(node, ast.Call) and last_name(getattr(node.func, "value", node)) == "re" and node.args:
                with contextlib.suppress(re.error, TypeError, AttributeError):
                    groups += self.add(list(samples(re.compile(node.args[0].value))))  # type: ignore[attr-defined]
        values = [source.namespace.get(word) for word in used]
        modules = [each for each in values if isinstance(each, ModuleType) and each.__name__ in self.project.sources]
        values += [self.project.sources[module.__name__].namespace.get(word) for module in modules for word in used]
        values += [each for word in used for each in self.members_named(source, word)[:MOST_NAMESAKES]]
        for word in used:
            callees += source.by_word.get(word, [])[:MOST_NAMESAKES]
        for value in values:
            if value is not None and id(value) not in self.of_globals:
                self.of_globals[id(value)] = self.add(held_constants(value))
            groups += self.of_globals.get(id(value), [])
            callees += filter(None, [self.project.definition_of(value)] if callable(value) else [])
        return groups, list(dict.fromkeys(callees))

    def members_named(self, source: Source, word: str) -> list[Any]:
        """What the module's classes hold under this name."""
        if source.name not in self.class_members:
            found = self.class_members[source.name] = {}
            for name in source.classes:
                for attribute, value in getattr(source.namespace.get(name), "__dict__", {}).items():
                    if not attribute.startswith("__"):
                        found.setdefault(attribute, []).append(inert(value))
        return self.class_members[source.name].get(word, [])

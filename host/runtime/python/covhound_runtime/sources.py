"""A file's syntax tree, and the functions that it defines."""

from __future__ import annotations

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, Union

from .instrument import is_for_type_checkers, is_main_guard
from .subject import is_standard

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
INPUT_WORDS = {"input", "stdin", "argv", "argparse", "fileinput", "getopt", "optparse"}
PROXY_HOOKS = {"__getattr__", "__class__"}
# What a call of a method on a global may change.
CHANGERS = {"append", "add", "extend", "insert", "pop", "remove", "clear", "update", "setdefault", "discard", "sort"}


def words(tree: ast.AST) -> set[str]:
    """The names of the variables and attributes in it."""
    if "words" not in vars(tree):
        nodes = [node for node in ast.walk(tree) if isinstance(node, (ast.Name, ast.Attribute))]
        vars(tree)["words"] = set(map(last_name, nodes))
    return vars(tree)["words"]  # type: ignore[no-any-return]


def last_name(node: ast.AST) -> str:
    """`parse` for both `parse` and `module.parse`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def first_line(node: Any) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """The nodes in a function, but not those in the functions inside it."""
    for child in ast.iter_child_nodes(function):
        yield child
        if not isinstance(child, (*FUNCTIONS, ast.Lambda)):
            yield from own_nodes(child)


@dataclass(eq=False)
class Definition:
    """A function or a method."""

    source: Source
    node: Function
    # The name of its class, or an empty one.
    owner: str

    @cached_property
    def decorators(self) -> set[str]:
        return {last_name(each.func if isinstance(each, ast.Call) else each) for each in self.node.decorator_list}

    @cached_property
    def name(self) -> str:
        """As in `parse`, `Cart.total` or `Cart.total.setter`."""
        return ".".join(filter(None, (self.owner, self.node.name, *self.decorators & {"setter", "deleter"})))

    @property
    def word(self) -> str:
        """The name by which other code uses it. For a constructor that is the name of its class."""
        is_constructor = self.node.name in ("__init__", "__new__", "__post_init__")
        return self.owner.rpartition(".")[2] if is_constructor and self.owner else self.node.name


class Source:
    def __init__(self, name: str, path: str) -> None:
        """`name` is that of its module."""
        self.name, self.path = name, path
        with open(path, "rb") as file:
            self.text = importlib.util.decode_source(file.read())
        self.lines = self.text.split("\n")
        self.code = compile(self.text, path, "exec", dont_inherit=True)

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    @cached_property
    def members(self) -> list[tuple[ast.stmt, str]]:
        """The functions and classes outside any function, also under an `if` or a `try`, each with its class."""

        def within(node: ast.AST, owner: str) -> Iterator[tuple[ast.stmt, str]]:
            for child in ast.iter_child_nodes(node):
                if isinstance(child, (*FUNCTIONS, ast.ClassDef)):
                    yield child, owner
                if isinstance(child, ast.ClassDef):
                    yield from within(child, f"{owner}.{child.name}".lstrip("."))
                elif is_for_type_checkers(child) and isinstance(child, ast.If):
                    yield from within(ast.Module(child.orelse, []), owner)
                elif not isinstance(child, (*FUNCTIONS, ast.expr)) and not is_main_guard(child):
                    yield from within(child, owner)

        return list(within(self.tree, ""))

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """By name. Of several with one name, such as overloads, the last counts."""
        found = (Definition(self, node, owner) for node, owner in self.members if isinstance(node, FUNCTIONS))
        return {each.name: each for each in found}

    @cached_property
    def classes(self) -> dict[str, ast.ClassDef]:
        nodes = ((node, owner) for node, owner in self.members if isinstance(node, ast.ClassDef))
        return {f"{owner}.{node.name}".lstrip("."): node for node, owner in nodes}

    @cached_property
    def by_word(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions.values():
            found.setdefault(definition.word, []).append(definition)
        return found

    @cached_property
    def calls(self) -> dict[str, list[ast.Call]]:
        """All calls in it, by the last name of what they call."""
        found: dict[str, list[ast.Call]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call):
                found.setdefault(last_name(node.func), []).append(node)
        return found

    @cached_property
    def namespace(self) -> dict[str, Any]:
        """Its globals, with what it imports only inside functions or for type checkers. It must have been imported."""
        names = dict(vars(sys.modules[self.name])) if self.name in sys.modules else {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.If) and is_for_type_checkers(node):
                naming = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
                statements = [each for each in node.body if isinstance(each, naming)]
            else:
                statements = [node] if isinstance(node, (ast.Import, ast.ImportFrom)) and is_harmless(node) else []
            for statement in statements:
                added = dict(names) if isinstance(statement, (ast.Assign, ast.AnnAssign)) else {}
                try:
                    exec(compile(ast.Module([statement], []), self.path, "exec"), names.copy(), added)
                except Exception:
                    # What only a type checker can import, or only a later Python, stays unknown.
                    continue
                names = {**added, **names}
        return {name: inert(value) for name, value in names.items()}

    def is_script(self) -> bool:
        """Whether it takes input when it is run, or has nothing that could be called."""
        rest = [node for node in self.tree.body if not isinstance(node, (*FUNCTIONS, ast.ClassDef))]
        # A package is imported and never run, and a file with a relative import fails when it is run.
        has_relative_import = any(isinstance(node, ast.ImportFrom) and node.level for node in rest)
        if has_relative_import or os.path.basename(self.path) == "__init__.py":
            return False
        used = set().union(*map(words, rest))
        starts_work = any(map(is_main_guard, rest)) or ("main" in used and "main" in self.definitions)
        return not self.members or bool((words(self.tree) if starts_work else used) & INPUT_WORDS)

    @cached_property
    def stateful(self) -> set[str]:
        """The globals that calls change, and the words of the functions that lead to one."""
        others = [node for node in self.tree.body if not isinstance(node, (*FUNCTIONS, ast.ClassDef))]
        stored = (node for each in others for node in ast.walk(each) if isinstance(node, ast.Name))
        own = {node.id for node in stored if isinstance(node.ctx, ast.Store)} | {*self.by_word, *self.classes, "cls"}
        users: dict[str, set[str]] = {}
        for definition in self.definitions.values():
            for word in words(definition.node):
                users.setdefault(word, set()).add(definition.word)
        waiting = [name for each in self.definitions.values() for name in changed_names(each, own)]
        names: set[str] = set()
        while waiting:
            if (name := waiting.pop()) not in names:
                names.add(name)
                waiting += users.get(name, ())
        return names


def inert(value: Any) -> Any:
    """The value, or a plain object in its place if it answers for attributes that it does not have.

    Even `isinstance` runs the code of such a proxy. That of Flask's `request` or Django's `settings` then raises.
    """
    kind = type(value)
    if issubclass(kind, (type, ModuleType)):
        return value
    hooks = (vars(base).keys() & PROXY_HOOKS for base in kind.__mro__ if not is_standard(base))
    return object() if any(hooks) else value


def is_harmless(node: ast.Import | ast.ImportFrom) -> bool:
    """Whether an import inside a function loads nothing new, or only a module that many hints name."""
    names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    is_inner = node.col_offset > 0 and not getattr(node, "level", 0)
    return is_inner and all(
        name in sys.modules or name in ("decimal", "fractions", "pathlib", "uuid") for name in names
    )


def changed_names(definition: Definition, own: set[str]) -> set[str]:
    """The globals that a function may change. Its own name stands for a mutable default."""
    defaults = definition.node.args.defaults
    has_mutable = any(isinstance(each, (ast.List, ast.Dict, ast.Set, ast.Call)) for each in defaults)
    names = {definition.word} if has_mutable else set()
    for node in ast.walk(definition.node):
        is_changed = not isinstance(getattr(node, "ctx", None), ast.Load) or getattr(node, "attr", "") in CHANGERS
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif is_changed and isinstance(node, (ast.Attribute, ast.Subscript)):
            names |= {word.id for word in ast.walk(node.value) if isinstance(word, ast.Name)} & own
    return names

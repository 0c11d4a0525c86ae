"""Decides what a module's tests call, and with which shapes. A suite stores the result."""

from __future__ import annotations

import ast
import builtins
import contextlib
import keyword
from typing import Any, Union

from . import shapes
from .drawing import Shape
from .driver import TAKEN
from .encoding import Encoder, Misfit
from .examples import leading_literal, samples
from .instrument import is_main_guard
from .usage import Usage

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
INPUT_WORDS = {"input", "stdin", "argv", "argparse", "fileinput", "getopt", "optparse"}
# A module's fixture must not hide one that the exported tests need.
FIXTURES = ("fresh_imports", "monkeypatch", "own_variables", "recorded_world", "request", "virtual_time")
# What a call of a method on a global may change.
CHANGERS = {"append", "add", "extend", "insert", "pop", "remove", "clear", "update", "setdefault", "discard", "sort"}


def words(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def is_script(tree: ast.Module) -> bool:
    """Whether it takes input when it is run, or has nothing that could be called."""
    definitions = [node for node in tree.body if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
    rest = [node for node in tree.body if node not in definitions]
    used = set().union(*map(words, rest))
    starts_work = any(map(is_main_guard, rest)) or any(node.name in used for node in definitions if node.name == "main")
    return not definitions or bool((words(tree) if starts_work else used) & INPUT_WORDS)


def changed_names(function: Function, own: set[str]) -> set[str]:
    """The globals that it may change. Its own name stands for a cache or a mutable default."""
    has_mutable = any(isinstance(each, (ast.List, ast.Dict, ast.Set, ast.Call)) for each in function.args.defaults)
    has_cache = any("cache" in ast.unparse(decorator) for decorator in function.decorator_list)
    names = {function.name} if has_mutable or has_cache else set()
    for node in ast.walk(function):
        is_changed = not isinstance(getattr(node, "ctx", None), ast.Load) or getattr(node, "attr", "") in CHANGERS
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif is_changed and isinstance(node, (ast.Attribute, ast.Subscript)):
            names |= {word.id for word in ast.walk(node.value) if isinstance(word, ast.Name)} & own
    return names


def stateful_names(tree: ast.Module) -> set[str]:
    """The globals that calls change, and the functions and classes that lead to one."""
    definitions = [node for node in tree.body if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
    stored = [node for each in tree.body if each not in definitions for node in ast.walk(each)]
    own = {node.id for node in stored if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.name for node in definitions} | {"cls"}
    names = {name for node in ast.walk(tree) if isinstance(node, FUNCTIONS) for name in changed_names(node, own)}
    while more := {node.name for node in definitions if words(node) & names} - names:
        names |= more
    return names


def alias_of(stem: str) -> str:
    is_taken = keyword.iskeyword(stem) or hasattr(builtins, stem) or stem in (*TAKEN, *FIXTURES, "sys")
    return stem if stem.isidentifier() and not is_taken and not stem.startswith(("test", "_", "tmp_")) else "subject"


def own_nodes(function: ast.AST) -> list[ast.AST]:
    """Without those of the functions inside it."""
    children = [node for node in ast.iter_child_nodes(function) if not isinstance(node, (*FUNCTIONS, ast.Lambda))]
    return children + [node for child in children for node in own_nodes(child)]


class Describer:
    def __init__(self, tree: ast.Module, alias: str, ranges: dict[str, list[float]]) -> None:
        self.tree, self.ranges = tree, ranges
        self.hints = shapes.Hints(tree, alias)
        self.stateful = stateful_names(tree)
        self.ranges_used: set[str] = set()

    def samples(self, node: Function, names: list[str]) -> list[dict[str, object]]:
        texts = [ast.get_docstring(node) or ""]
        texts += [
            ast.unparse(call)
            for call in ast.walk(self.tree)
            if isinstance(call, ast.Call) and ast.unparse(call.func) == node.name
        ]
        return [sample for text in texts for sample in samples(text, node.name, names)]

    def shape(self, node: Function | ast.ClassDef, argument: ast.arg, seen: list[object]) -> tuple[Shape, bool]:
        """And whether any of it is a guess."""
        usage, shape = Usage(node), self.hints.shape(argument.annotation)
        is_guessed = not shapes.is_complete(shape)
        sampled, used = shapes.united(map(shapes.of_value, seen)), usage.of_name(argument.arg)
        if shape == shapes.UNKNOWN:
            is_only_none = sampled == shapes.NONE
            likely = shapes.completed(shapes.filled(shapes.UNKNOWN if is_only_none else sampled, used))
            shape = shapes.united([likely, *usage.tested_types(argument.arg)])
        shape = shapes.completed(shapes.filled(shapes.filled(shape, sampled), used))
        key = f"{node.name}.{argument.arg}"
        if key in self.ranges and shape[0] in ("int", "float"):
            self.ranges_used.add(key)
            shape = [shape[0], *map(int if shape[0] == "int" else float, self.ranges[key])]
        return shape, is_guessed

    def function(self, node: Function, owner: str | None) -> dict[str, Any]:
        listed, decorators = node.args, {ast.unparse(decorator) for decorator in node.decorator_list}
        positional = [*listed.posonlyargs, *listed.args][int(bool(owner) and "staticmethod" not in decorators) :]
        defaults = {
            **dict(zip(reversed(positional), reversed(listed.defaults))),
            **dict(zip(listed.kwonlyargs, listed.kw_defaults)),
        }
        found = self.samples(node, [argument.arg for argument in (*positional, *listed.kwonlyargs)])
        parameters, is_guessed = [], False
        for argument in filter(None, (*positional, listed.vararg, *listed.kwonlyargs)):
            seen, default = [sample[argument.arg] for sample in found if argument.arg in sample], defaults.get(argument)
            seen += leading_literal(ast.unparse(default)) if default else []
            shape, is_own_guess = self.shape(node, argument, seen)
            is_guessed |= is_own_guess
            if argument is listed.vararg and shape[0] != "list":
                shape = ["list", shape if argument.annotation else shapes.completed(shapes.UNKNOWN, is_outermost=False)]
            lead = "*" if argument is listed.vararg else f"{argument.arg}=" if argument in listed.kwonlyargs else None
            is_optional = bool(default) and argument not in listed.posonlyargs
            parameters.append(without_blanks(name=argument.arg, shape=shape, lead=lead, is_optional=is_optional))
        body = own_nodes(node)
        yields = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in body) and not decorators - {
            "staticmethod"
        }
        is_async = isinstance(node, ast.AsyncFunctionDef)
        return without_blanks(
            name=node.name,
            owner=owner,
            parameters=parameters,
            is_guessed=is_guessed,
            has_state=bool({node.name, owner} & self.stateful),
            is_property=any(decorator.endswith("property") for decorator in decorators),
            returns_nothing=not any(isinstance(each, ast.Return) and each.value for each in body),
            wrapping=None
            if is_async == yields
            else "asyncio.run({})"
            if is_async
            else "list(itertools.islice({}, {}))",
        )

    def constructor(self, node: ast.ClassDef, depth: int = 0) -> list[dict[str, Any]]:
        for method in node.body:
            if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                return list(self.function(method, node.name)["parameters"])
        bases = [self.hints.classes[name] for name in map(ast.unparse, node.bases) if name in self.hints.classes]
        parameters = self.constructor(bases[0], depth + 1) if bases and depth < 8 else []
        has_fields = node.decorator_list or any(
            ast.unparse(base).endswith(("NamedTuple", "TypedDict")) for base in node.bases
        )
        for field in node.body if has_fields else []:
            if isinstance(field, ast.AnnAssign) and not any(
                word in ast.unparse(field) for word in ("ClassVar", "init=False")
            ):
                name = ast.unparse(field.target)
                shape, _ = self.shape(node, ast.arg(name, field.annotation), [])
                parameters.append(
                    without_blanks(name=name, shape=shape, lead=f"{name}=", is_optional=bool(field.value))
                )
        return parameters

    def openings(self, described: dict[str, Any], index: int, node: Function) -> list[tuple[list[float], bytes]]:
        """Inputs that call a function with its samples, or with as many of their arguments as fit."""
        found, parameters = [], described["functions"][index]["parameters"]
        for sample in self.samples(node, [each["name"] for each in parameters]):
            encoder = Encoder(described)
            encoder.values.append(index)
            with contextlib.suppress(Misfit):
                for each in parameters:
                    encoder.values += [int(each["name"] in sample)] * each.get("is_optional", False)
                    if each["name"] in sample:
                        encoder.value(each["shape"], sample[each["name"]])
            found.append((encoder.values, encoder.text))
        return found


def without_blanks(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value is not False}


def callables(tree: ast.Module) -> dict[str, tuple[Function, str | None]]:
    """By `function` or `Class.method`, with their class."""
    found: dict[str, tuple[Function, str | None]] = {}
    for node in tree.body:
        if isinstance(node, FUNCTIONS):
            found[node.name] = (node, None)
        for method in node.body if isinstance(node, ast.ClassDef) else []:
            if isinstance(method, FUNCTIONS) and isinstance(node, ast.ClassDef):
                is_accessor = any(ast.unparse(each).endswith((".setter", ".deleter")) for each in method.decorator_list)
                if not is_accessor and method.name not in ("__new__", "__del__", "__post_init__", "__init_subclass__"):
                    found[f"{node.name}.{method.name}"] = (method, node.name)
    return found

"""Shapes from type hints, whether those are still text or have become objects."""

from __future__ import annotations

import ast
import builtins
import collections.abc
import enum
import inspect
import sys
import types
import typing
from typing import Any

from . import standard
from .project import Project
from .shapes import BYTES, NONE, SCALARS, STR, UNKNOWN, Shape, made_by, united
from .sources import inert
from .subject import is_standard
from .values import Describer, NoLiteral

DEEPEST = 8
MOST_MEMBERS = 64
MOST_SUBCLASSES = 24
MISSING = object()

Namespace = collections.abc.Mapping[str, Any]


def key_of(kind: type) -> str:
    """The name by which a shape asks for an object of a class, and by which a function says that it makes one."""
    return f"{kind.__module__}:{kind.__qualname__}"


def resolve(node: ast.AST, namespace: Namespace) -> Any:
    """What a dotted name stands for, or `MISSING`."""
    if isinstance(node, ast.Name):
        return namespace.get(node.id, getattr(builtins, node.id, MISSING))
    owner = resolve(node.value, namespace) if isinstance(node, ast.Attribute) else MISSING
    try:
        is_static = isinstance(owner, (types.ModuleType, type)) and isinstance(node, ast.Attribute)
        return inert(getattr(owner, node.attr)) if is_static else MISSING  # type: ignore[attr-defined]
    except Exception:
        return MISSING


def annotations_of(owner: Any) -> dict[str, Any]:
    """Since Python 3.14 they are worked out on demand, which fails for a name that only type checkers know."""
    try:
        return dict(owner.__annotations__)
    except NameError:
        annotationlib = __import__("annotationlib")
        return dict(annotationlib.get_annotations(owner, format=annotationlib.Format.STRING))
    except AttributeError:
        return {}


def either(parts: list[Shape]) -> Shape:
    """Unlike `united`, it keeps a part that is unknown, for the function's body to tell more about."""
    known = united(parts)
    return ["union", [known, UNKNOWN]] if UNKNOWN in parts and known != UNKNOWN else known


class Hints:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.tested = [source.name for source in project.tested]
        # The classes that shapes ask for, by their keys. Something must make objects of them.
        self.wanted: dict[str, type] = {}

    def namespace_of(self, defined: Any) -> dict[str, Any]:
        name = getattr(defined, "__module__", "")
        source = self.project.sources.get(name)
        return source.namespace if source else getattr(sys.modules.get(name), "__dict__", {})

    def literal(self, value: Any) -> list[Any]:
        """The value as one of a test, or nothing."""
        try:
            return [Describer(self.tested, allows_nan=True).value(value)]
        except NoLiteral:
            return []

    def of_node(self, node: ast.AST | None, namespace: Namespace, depth: int = 0) -> Shape:
        """A hint is read, and not evaluated, since it may use syntax or names that this interpreter lacks."""
        if node is None or depth > DEEPEST:
            return UNKNOWN
        if isinstance(node, ast.Constant):
            return self.of_object(node.value, namespace, depth + 1)
        if isinstance(node, (ast.BinOp, ast.Tuple)):
            sides = node.elts if isinstance(node, ast.Tuple) else [node.left, node.right]
            return either([self.of_node(side, namespace, depth) for side in sides])
        if not isinstance(node, ast.Subscript):
            return self.of_object(resolve(node, namespace), namespace, depth + 1)
        head = resolve(node.value, namespace)
        listed = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if ast.unparse(node.value).endswith("Literal"):
            constants = [each.value if isinstance(each, ast.Constant) else resolve(each, namespace) for each in listed]
            signed = [ast.literal_eval(each) for each in listed if isinstance(each, ast.UnaryOp)]
            return self.choice(constants + signed)
        arguments = [... if isinstance(each, ast.Constant) and each.value is ... else each for each in listed]
        return self.generic(head, arguments, namespace, depth + 1)

    def of_object(self, hint: Any, namespace: Namespace, depth: int = 0) -> Shape:
        if hint is None:
            return NONE
        if isinstance(hint, ast.AST):
            return self.of_node(hint, namespace, depth)
        if depth > DEEPEST or hint is MISSING or hint is Any or hint is object:
            return UNKNOWN
        if isinstance(hint, (str, typing.ForwardRef)):
            try:
                text = hint if isinstance(hint, str) else hint.__forward_arg__
                return self.of_node(ast.parse(text.strip(), mode="eval").body, namespace, depth + 1)
            except (SyntaxError, ValueError):
                return UNKNOWN
        if isinstance(hint, typing.TypeVar):
            bounds = hint.__constraints__ or [hint.__bound__ or Any]
            return united(self.of_object(each, namespace, depth + 1) for each in bounds)
        if (origin := typing.get_origin(hint)) is not None:
            if str(origin).endswith("Literal"):
                return self.choice(list(typing.get_args(hint)))
            return self.generic(origin, list(typing.get_args(hint)), namespace, depth + 1)
        if isinstance(hint, type):
            return self.generic(hint, [], namespace, depth)
        if str(type(hint).__module__).startswith("typing") or inspect.isfunction(hint):
            return self.of_special(hint, namespace, depth + 1)
        return UNKNOWN

    def of_special(self, hint: Any, namespace: Namespace, depth: int) -> Shape:
        """A `NewType`, an alias that the statement `type` has made, or `Self`."""
        if str(hint).endswith(".Self"):
            return self.of_object(namespace.get("__class__", MISSING), namespace, depth)
        if str(hint).endswith(".LiteralString"):
            return STR
        try:
            meant = getattr(hint, "__supertype__", None) or getattr(hint, "__value__", MISSING)
        except NameError:
            return UNKNOWN
        return self.of_object(meant, namespace, depth)

    def choice(self, options: list[Any]) -> Shape:
        values = [value for option in options for value in self.literal(option)]
        return ["choice", values] if values else UNKNOWN

    def generic(self, head: Any, arguments: list[Any], namespace: Namespace, depth: int) -> Shape:
        """`head` is a class or a special form, and each of its `arguments` is a hint."""
        special = (
            "" if isinstance(head, type) and head.__name__ not in ("Union", "UnionType", "Annotated") else str(head)
        )
        special = special.strip("'>").rpartition(".")[2]
        if special in ("Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly") and arguments:
            return self.of_object(arguments[0], namespace, depth)
        parts = [self.of_object(each, namespace, depth) for each in arguments if each is not ...]
        if special in ("Union", "UnionType", "Optional"):
            return either(parts + [NONE] * (special == "Optional"))
        kind = typing.get_origin(head) or head
        if not isinstance(kind, type):
            return self.of_object(head, namespace, depth + 1)
        if kind in SCALARS:
            return SCALARS[kind]
        if key_of(kind) == "collections.abc:Callable":
            return ["function", parts[-1] if parts else UNKNOWN]
        if kind is tuple and parts and ... not in arguments:
            return ["fixed", parts]
        if kind is type and parts and parts[0][0] == "object":
            return self.choice(self.family_of(self.wanted[parts[0][1]]))
        if kind is typing.IO and parts in ([STR], [BYTES]):
            return standard.TEXT_FILE if parts == [STR] else standard.BINARY_FILE
        if is_standard(kind):
            first, second, *_ = *parts, UNKNOWN, UNKNOWN
            if known := standard.of_container(kind.__name__, first, second) or standard.BY_CLASS.get(kind.__name__):
                return known
        return self.of_class(kind, depth)

    def family_of(self, kind: type) -> list[type]:
        """A class, and its nearest subclasses in the project."""
        family = [kind]
        for each in family:
            own = [sub for sub in type.__subclasses__(each) if sub.__module__ in self.project.sources]
            family += own[: max(0, MOST_SUBCLASSES - len(family))]
        return family

    def of_class(self, kind: type, depth: int = 0) -> Shape:
        if issubclass(kind, enum.Enum) and kind.__members__:
            return self.choice(list(kind.__members__.values())[:MOST_MEMBERS])
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            return ["record", self.fields(kind, depth + 3)]
        if getattr(kind, "_is_protocol", False):
            methods = {name: each for name, each in vars(kind).items() if inspect.isfunction(each) and name[0] != "_"}
            results = {name: annotations_of(each).get("return", Any) for name, each in methods.items()}
            namespace = self.namespace_of(kind)
            shapes = {name: ["function", self.of_object(hint, namespace, depth + 3)] for name, hint in results.items()}
            return standard.duck(self.fields(kind, depth + 3) | shapes) if shapes or annotations_of(kind) else UNKNOWN
        if kind.__module__ == "builtins":
            return made_by(f"builtins:{kind.__name__}") if issubclass(kind, BaseException) else UNKNOWN
        self.wanted.setdefault(key_of(kind), kind)
        return ["object", key_of(kind)]

    def fields(self, kind: type, depth: int) -> dict[str, Shape]:
        namespace = self.namespace_of(kind)
        return {name: self.of_object(hint, namespace, depth) for name, hint in annotations_of(kind).items()}

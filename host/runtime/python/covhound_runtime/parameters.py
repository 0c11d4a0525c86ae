"""Works out what each parameter of a function takes, from its hint, its default, examples and its use."""

from __future__ import annotations

import ast
import inspect
import keyword
from collections import ChainMap
from dataclasses import dataclass
from typing import Any

from . import examples, shapes, standard
from .hints import MISSING, Hints, Namespace, annotations_of, resolve
from .shapes import NONE, STR, UNKNOWN, Shape, filled, parameter, united
from .sources import Definition, last_name, words
from .usage import Usage

MOST_EXAMPLES = 16
MOST_CLASSES = 3
# How many calls an argument is followed through.
DEEPEST = 4
# In how many functions the keys of one `**kwargs` are sought.
MOST_HELPERS = 16
PATH_NAMES = ("path", "filename", "file_name", "filepath", "file_path")
KINDS = {"POSITIONAL_ONLY": "positional", "POSITIONAL_OR_KEYWORD": "either", "VAR_POSITIONAL": "rest"}
KINDS |= {"KEYWORD_ONLY": "keyword", "VAR_KEYWORD": "keywords"}


def takes_object(definition: Definition) -> bool:
    """Whether its first parameter is its object or its class."""
    return bool(definition.owner) and "staticmethod" not in definition.decorators


def listed(definition: Definition) -> list[tuple[ast.arg, str, ast.expr | None]]:
    """Each parameter that a caller fills, with its kind and its default."""
    given = definition.node.args
    positional = [(each, "positional") for each in given.posonlyargs] + [(each, "either") for each in given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + list(given.defaults)
    found = [(each, kind, default) for (each, kind), default in zip(positional, defaults)][takes_object(definition) :]
    found += [(given.vararg, "rest", None)] if given.vararg else []
    found += [(each, "keyword", default) for each, default in zip(given.kwonlyargs, given.kw_defaults)]
    return found + ([(given.kwarg, "keywords", None)] if given.kwarg else [])


@dataclass
class Scope:
    """The names that one function can use. It answers the questions of `Usage`."""

    inference: Inference
    definition: Definition
    namespace: Namespace

    def of_class(self, node: ast.expr) -> Shape:
        if ast.unparse(node) in ("self.__class__", "type(self)", "cls"):
            return self.inference.hints.of_object(self.namespace.get("__class__", MISSING), self.namespace)
        named = resolve(node, self.namespace)
        options = named if isinstance(named, tuple) else [node]
        return united(self.inference.hints.of_object(each, self.namespace) for each in options)

    def callee(self, call: ast.Call) -> Definition | None:
        if isinstance(call.func, ast.Attribute) and last_name(call.func.value) in ("self", "cls"):
            return self.definition.source.definitions.get(f"{self.definition.owner}.{call.func.attr}")
        return self.inference.hints.project.definition_of(resolve(call.func, self.namespace))

    def of_argument(self, call: ast.Call, argument: ast.AST) -> Shape:
        callee = self.callee(call)
        described = self.inference.parameters(callee) if callee else []
        if isinstance(argument, ast.keyword):
            return next((each["shape"] for each in described if each["name"] == argument.arg), UNKNOWN)
        positional = [each["shape"] for each in described if each["kind"] in ("positional", "either")]
        return next((shape for node, shape in zip(call.args, positional) if node is argument), UNKNOWN)

    def of_own_attribute(self, name: str) -> Shape:
        node = self.definition.source.classes.get(self.definition.owner)
        if node and node not in self.inference.usage_in:
            self.inference.usage_in[node] = Usage(node, self)
        return self.inference.usage_in[node].of_attribute(name) if node else UNKNOWN

    def with_attributes(self, names: set[str]) -> Shape:
        source, found = self.definition.source, []
        for name in self.inference.classes_with(source.name, min(names)):
            if all(name in self.inference.classes_with(source.name, other) for other in names):
                found.append(self.inference.hints.of_object(source.namespace[name], self.namespace))
        return united(found[:MOST_CLASSES])


class Inference:
    def __init__(self, hints: Hints, ranges: dict[str, list[float]]) -> None:
        self.hints, self.ranges = hints, ranges
        self.ranges_used: set[str] = set()
        self.known: dict[Definition, list[dict[str, Any]]] = {}
        self.under_way: list[Definition] = []
        self.usage_in: dict[ast.ClassDef, Usage] = {}
        self.owners: dict[str, dict[str, list[str]]] = {}

    def classes_with(self, module: str, attribute: str) -> list[str]:
        """The names under which a module knows those of the project's classes whose objects may have an attribute."""
        if module not in self.owners:
            self.owners[module], sources = {}, self.hints.project.sources
            for name, kind in sources[module].namespace.items():
                own = [each for each in kind.__mro__ if each.__module__ in sources] if isinstance(kind, type) else []
                nodes = [sources[each.__module__].classes.get(each.__qualname__) for each in own]
                for word in {word for node in nodes if node for word in words(node)}.union(*map(vars, own)):
                    self.owners[module].setdefault(word, []).append(name)
        return self.owners[module].get(attribute, [])

    def scope(self, definition: Definition) -> Scope:
        namespace = definition.source.namespace
        owner = resolve(ast.parse(definition.owner, mode="eval").body, namespace) if definition.owner else MISSING
        return Scope(self, definition, ChainMap({"__class__": owner}, namespace))

    def parameters(self, definition: Definition) -> list[dict[str, Any]]:
        """It is empty for a function that is already being looked into, or that lies too many calls away."""
        if definition not in self.known:
            if definition in self.under_way or len(self.under_way) > DEEPEST:
                return []
            self.under_way.append(definition)
            self.known[definition] = self.work_out(definition)
            self.under_way.pop()
        return self.known[definition]

    def samples(self, definition: Definition) -> list[dict[str, object]]:
        """The arguments of its calls in docstrings and elsewhere in its file."""
        source, names = definition.source, [each.arg for each, _, _ in listed(definition)]
        nodes: list[Any] = [definition.node, *([source.tree] if len(source.definitions) < 50 else [])]
        if definition.word != definition.node.name and definition.owner in source.classes:
            nodes += [node for node in ast.walk(source.classes[definition.owner]) if hasattr(node, "decorator_list")]
        found = []
        for node in nodes:
            stated = names if node is definition.node else []
            docstring = ast.get_docstring(node) or ""
            found += [examples.arguments_of(call, names) for call in examples.calls(docstring, definition.word)]
            found += examples.stated_values(docstring, stated)
        found += [examples.arguments_of(call, names) for call in source.calls.get(definition.word, [])[:MOST_EXAMPLES]]
        return [sample for at, sample in enumerate(found) if sample and sample not in found[:at]][:MOST_EXAMPLES]

    def work_out(self, definition: Definition) -> list[dict[str, Any]]:
        scope, samples = self.scope(definition), self.samples(definition)
        usage = Usage(definition.node, scope)
        found: list[dict[str, Any]] = []
        for argument, kind, default in listed(definition):
            name = argument.arg
            seen = [sample[name] for sample in samples if name in sample]
            if kind == "keywords":
                found += self.keywords(name, scope, usage, {each["name"] for each in found})
            shape, is_guessed = self.shape(argument, kind, [*seen, *self.default(default, scope)], scope, usage)
            key = f"{definition.node.name}.{name}"
            if key in self.ranges and shape in (shapes.INT, shapes.FLOAT):
                self.ranges_used.add(key)
                shape = ["range", [*map(str, self.ranges[key]), shape == shapes.FLOAT]]
            values = [self.hints.literal(sample[name]) if name in sample else [] for sample in samples]
            is_optional = bool(default) or kind in ("rest", "keywords")
            found.append(parameter(name, shape, kind, is_optional=is_optional, is_guessed=is_guessed, examples=values))
        return found

    def default(self, node: ast.expr | None, scope: Scope) -> list[object]:
        named = resolve(node, scope.namespace) if node else MISSING
        return [named] if named is not MISSING else examples.leading_literal(ast.unparse(node)) if node else []

    def shape(self, argument: ast.arg, kind: str, seen: list[object], scope: Scope, usage: Usage) -> tuple[Shape, bool]:
        """And whether any of it is a guess. For `*args` and `**kwargs` it is the shape of one of them."""
        name, docstring = argument.arg, ast.get_docstring(scope.definition.node) or ""
        hinted = self.hints.of_node(argument.annotation, scope.namespace)
        if hinted == STR and name.endswith(PATH_NAMES):
            return united([STR, standard.PATH_AS_TEXT]), False
        if shapes.is_complete(hinted):
            return hinted, False
        used = usage.of_name(name)
        if kind in ("rest", "keywords"):
            return filled(hinted, used[-1] if used[0] in ("list", "dict") else UNKNOWN), True
        sampled = united(shapes.of_value(each) for each in seen)
        sampled = united([sampled, *(self.hints.of_object(type(each), {}) for each in seen if is_object(each))])
        if any(callable(each) and not isinstance(each, type) for each in seen):
            sampled = united([sampled, ["function", UNKNOWN]])
        stated = self.hints.of_object(examples.stated_type(docstring, name) or MISSING, scope.namespace)
        likely = filled(filled(stated, UNKNOWN if sampled == NONE else sampled), used)
        if (keys := usage.keys(name)) and likely[0] == "dict":
            likely = ["union", [["record", keys], likely]]
        tested = usage.tested_types(name)
        if likely == UNKNOWN and name.endswith(PATH_NAMES):
            likely = standard.PATH_AS_TEXT
        if scope.definition.node.name.endswith("__") and name in ("other", "rhs", "that"):
            tested.append(scope.of_class(ast.Name("cls")))
        guess = united([likely, *tested])
        return filled(hinted, UNKNOWN if guess == NONE else guess), True

    def keywords(self, name: str, scope: Scope, usage: Usage, taken: set[str]) -> list[dict[str, Any]]:
        """The keys that are looked up in a function's `**kwargs`, and the parameters that it passes those on to."""
        found = self.keys_looked_up(name, scope, usage, {scope.definition})
        for use in usage.uses(name):
            parent = usage.parents[use]
            call = usage.parents.get(parent) if isinstance(parent, ast.keyword) and parent.arg is None else None
            if isinstance(call, ast.Call) and (callee := scope.callee(call)):
                filled_in = {each.arg for each in call.keywords}
                rest = self.parameters(callee)[len(call.args) :]
                named = [
                    each for each in rest if each["kind"] in ("either", "keyword") and each["name"] not in filled_in
                ]
                found |= {each["name"]: each["shape"] for each in named}
        usable = [key for key in found if key.isidentifier() and not keyword.iskeyword(key) and key not in taken]
        return [parameter(key, found[key], "keyword", is_optional=True, is_guessed=True) for key in usable]

    def keys_looked_up(self, name: str, scope: Scope, usage: Usage, visited: set[Definition]) -> dict[str, Shape]:
        """Those that a function looks up in a dictionary, itself or in the functions that it hands that to."""
        found = usage.keys(name)
        for use in usage.uses(name):
            call = usage.parents[use]
            if not isinstance(call, ast.Call) or not (callee := scope.callee(call)) or callee in visited:
                continue
            for argument, (taker, _, _) in zip(call.args, listed(callee)):
                if argument is use and len(visited) < MOST_HELPERS:
                    visited.add(callee)
                    inner = self.scope(callee)
                    found = self.keys_looked_up(taker.arg, inner, Usage(callee.node, inner), visited) | found
        return found

    def of_signature(self, kind: type) -> list[dict[str, Any]] | None:
        """For a class whose constructor has no source in the project, as that of a dataclass has not."""
        hints = {name: (hint, each) for each in reversed(kind.__mro__) for name, hint in annotations_of(each).items()}
        hints |= {name: (hint, kind) for name, hint in annotations_of(kind.__init__).items()}  # type: ignore[misc]
        try:
            signature = signature_of(kind)
        except (ValueError, TypeError):
            # Such a class is built on one that is written in C, such as `Exception` or `dict`.
            is_own = kind.__module__ in self.hints.project.sources
            base = STR if issubclass(kind, Exception) else self.hints.of_object(kind.__mro__[-2], {})
            return [parameter("value", base, "positional", is_optional=True, is_guessed=True)] if is_own else None
        found = []
        for name, each in signature.parameters.items():
            hint, owner = hints.get(name, (MISSING, kind))
            shape = self.hints.of_object(hint, self.hints.namespace_of(owner))
            is_optional = each.default is not each.empty or each.kind.name.startswith("VAR")
            is_guessed = not shapes.is_complete(shape)
            # A record reads better with the names of its fields.
            has_names = each.kind.name == "POSITIONAL_OR_KEYWORD" and name in hints and len(signature.parameters) > 2
            shape = filled(shape, UNKNOWN if each.default is None else shapes.of_value(each.default))
            passed = KINDS[each.kind.name]
            found.append(
                parameter(name, shape, passed, is_optional=is_optional, is_guessed=is_guessed, is_named=has_names)
            )
        return found


def signature_of(kind: type) -> inspect.Signature:
    try:
        return inspect.signature(kind)
    except NameError:
        as_text = __import__("annotationlib").Format.STRING
        return inspect.signature(kind, annotation_format=as_text)  # type: ignore[call-arg, unused-ignore]


def is_object(value: object) -> bool:
    """Whether a default tells of a class to make objects of. A function or a mere marker does not."""
    return shapes.of_value(value) == UNKNOWN and not callable(value) and type(value) is not object

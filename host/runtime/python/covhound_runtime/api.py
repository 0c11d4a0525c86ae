"""Lists what the tests of some modules can call, in the form that model/python/api.rs reads."""

from __future__ import annotations

import ast
import builtins
import inspect
from typing import Any

from . import shapes, standard
from .constants import Constants
from .exports import Exports
from .hints import MISSING, Hints, key_of, resolve
from .operators import IMPLICIT, special_name, syntax_of
from .parameters import Inference, takes_object
from .project import Project
from .sources import FUNCTIONS, Definition, Source, inert, last_name, own_nodes, words
from .values import name_of

# The classes whose objects only serve as arguments. Each may ask for more of them.
MOST_SUPPORTING_CLASSES = 200


def is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))


def find(source: Source, name: str) -> Any:
    """What a module holds under a dotted name, as it was put there."""
    found: Any = source.namespace.get(name.partition(".")[0], MISSING)
    for part in name.split(".")[1:]:
        found = inert(vars(found).get(part, MISSING)) if isinstance(found, type) else MISSING
    return found


def overriders(owner: Any, method: str) -> list[str]:
    """The keys of the subclasses on whose objects a call of the method would run other code."""
    subclasses: list[type] = type.__subclasses__(owner) if isinstance(owner, type) else []
    return [
        key for each in subclasses for key in ([key_of(each)] if method in vars(each) else overriders(each, method))
    ]


class Api:
    def __init__(self, project: Project, ranges: dict[str, list[float]]) -> None:
        self.project, self.hints = project, Hints(project)
        self.inference, self.constants = Inference(self.hints, ranges), Constants(project)
        self.callables: dict[str, dict[str, Any]] = {standard.FROM_TODAY["name"]: standard.FROM_TODAY}
        # For each function under test that no test calls by itself, why none does.
        self.obstacles: dict[Definition, str] = {}
        self.used = set().union(*(words(source.tree) for source in project.tested))
        self.classes_done: set[type] = set()
        self.named: set[Definition] = set()
        self.exports = Exports()

    def describe(self, chosen: set[Definition], named: set[Definition]) -> dict[str, Any]:
        """The `chosen` functions are to be tested. Those that the user has `named` are called even if private."""
        self.named = named
        for source in self.project.tested:
            for name, node in source.classes.items():
                if isinstance(kind := find(source, name), type) and kind.__name__ == node.name:
                    self.add_constructor(kind, chosen)
            for definition in source.definitions.values():
                self.add_tested(definition, definition in chosen)
        done: set[str] = set()
        while (keys := [key for key in self.hints.wanted if key not in done]) and len(done) < MOST_SUPPORTING_CLASSES:
            done.update(keys)
            for key in keys:
                self.add_makers(self.hints.wanted[key])
        return {
            "callables": [shapes.callable_as_json(each) for each in self.callables.values()],
            "constants": self.constants.groups,
            "exceptions": self.handled_exceptions(),
        }

    def add_tested(self, definition: Definition, is_chosen: bool) -> None:
        name = definition.node.name
        if find(definition.source, f"{definition.owner}.{name}".lstrip(".")) is MISSING:
            self.obstacles[definition] = "private" if name.startswith("__") else "undefined"
        elif special_name(definition) in IMPLICIT:
            self.obstacles[definition] = "implicit"
        elif is_private(name) and name in self.used and definition not in self.named:
            # Its callers may give it only some of the arguments that a test could.
            self.obstacles[definition] = "private"
        else:
            self.add_function(definition, f"{definition.source.name}:{definition.name}", is_chosen)

    def add_function(self, definition: Definition, name: str, is_target: bool) -> None:
        source, node = definition.source, definition.node
        member = find(source, f"{definition.owner}.{node.name}".lstrip("."))
        syntax, parameters = syntax_of(definition, member), self.inference.parameters(definition)
        described: dict[str, Any] = {"name": name, "parameters": parameters, "is_target": is_target}
        has_receiver = takes_object(definition) and not isinstance(member, classmethod)
        if has_receiver:
            owner = find(source, definition.owner)
            described["receiver"] = self.hints.of_class(owner) if isinstance(owner, type) else shapes.UNKNOWN
            if described["receiver"][0] not in ("object", "choice"):
                self.hints.wanted[key_of(owner)] = owner
                described["receiver"] = ["object", key_of(owner)]
        if syntax and has_receiver:
            given = parameters[: syntax["operands"] - 1]
            described["syntax"] = syntax
            described["parameters"] = [each | {"kind": "positional", "is_optional": False} for each in given]
            if len(given) < syntax["operands"] - 1:
                described["parameters"] += [shapes.parameter("value", shapes.UNKNOWN, "positional", is_guessed=True)]
            if special_name(definition) in ("getattr", "getattribute", "setattr", "delattr", "format"):
                described["parameters"][0]["shape"] = shapes.STR
        self.callables[name] = described | {
            "defined_as": [source.name, definition.name],
            "constants": self.constants.groups_for(definition),
            "makes": self.made_by(definition),
            "attributes": sorted({each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}),
            "has_state": definition.word in source.stateful,
            "is_entered": special_name(definition) in ("enter", "aenter")
            or bool(definition.decorators & {"contextmanager", "asynccontextmanager"}),
            "is_last_resort": self.is_internal(definition),
            "overridden_by": overriders(find(source, definition.owner), node.name) if has_receiver else [],
        }

    def is_internal(self, definition: Definition) -> bool:
        """Whether a test that calls it could give it what no user's code would."""
        if definition in self.named:
            return False
        # Only `pickle` should call `__setstate__`, since the state that it is given can be one that no object has.
        if special_name(definition) == "setstate" or is_private(definition.node.name):
            return True
        return self.exports.is_helper(definition.source, definition.name.partition(".")[0])

    def made_by(self, definition: Definition) -> list[str]:
        """The keys of the class of its result, and of that class's bases."""
        scope = self.inference.scope(definition)
        returned = [each.value for each in own_nodes(definition.node) if isinstance(each, ast.Return) and each.value]
        inner = [each for each in definition.node.body if isinstance(each, FUNCTIONS)]
        if closure := next((each for each in inner if each.name in map(last_name, returned)), None):
            return [self.add_closure(Definition(definition.source, closure, ""), definition)]
        hint = definition.node.returns
        if isinstance(hint, ast.Subscript) and definition.decorators & {"contextmanager", "asynccontextmanager"}:
            hint = hint.slice.elts[0] if isinstance(hint.slice, ast.Tuple) else hint.slice
        made = self.hints.of_node(hint, scope.namespace)
        if hint is None:
            classes = [each.func if isinstance(each, ast.Call) else each for each in returned]
            is_own = [each for each in classes if last_name(each) in ("cls", "self")]
            named = [each for each in classes if isinstance(resolve(each, scope.namespace), type)]
            made = shapes.united(scope.of_class(ast.Name("cls") if is_own else each) for each in is_own + named)
        keys = [option[1] for option in shapes.options_of(made) if option[0] == "object"]
        return [key_of(base) for key in keys[:1] for base in self.hints.wanted[key].__mro__[:-1]]

    def add_closure(self, inner: Definition, outer: Definition) -> str:
        """A function that another returns, as a decorator does, is like an object with one method. Returns its key."""
        key = f"{outer.source.name}:{outer.name}.{inner.name}"
        self.callables[f"{key}.__call__"] = {
            "name": f"{key}.__call__",
            "receiver": ["object", key],
            "parameters": self.inference.parameters(inner),
            "is_target": outer.source in self.project.tested,
            "defined_as": [outer.source.name, outer.name],
            "constants": self.constants.groups_for(inner),
            "makes": self.made_by(inner),
        }
        return key

    def add_constructor(self, kind: type, chosen: set[Definition]) -> None:
        name = name_of(kind, self.hints.tested)
        if kind in self.classes_done or not name or inspect.isabstract(kind):
            return
        self.classes_done.add(kind)
        if self.hints.of_class(kind)[0] != "object":
            return
        definition, source = self.project.definition_of(kind), self.project.sources.get(kind.__module__)
        parameters = self.inference.parameters(definition) if definition else self.inference.of_signature(kind)
        if parameters is None:
            return
        own = [each for each in source.by_word.get(kind.__name__, []) if each.owner] if source else []
        is_hidden = is_private(kind.__qualname__) and kind.__name__ in self.used
        is_hidden |= bool(source and self.exports.is_helper(source, kind.__name__))
        is_hidden &= not any(each.owner == kind.__qualname__ for each in self.named)
        self.callables[name] = {
            "name": name,
            "parameters": parameters,
            "is_target": any(each in chosen for each in own),
            "is_constructor": True,
            "defined_as": [own[0].source.name, own[0].name] if own else None,
            "constants": [
                at for each in dict.fromkeys(filter(None, [definition, *own])) for at in self.constants.groups_for(each)
            ],
            "makes": [key_of(base) for base in kind.__mro__[:-1]],
            "is_last_resort": is_hidden,
        }

    def add_makers(self, kind: type) -> None:
        """Adds the ways to make and change an object of a class: its constructor, factories, methods and subclasses."""
        for each in self.hints.family_of(kind):
            self.add_constructor(each, set())
        source, name = self.project.sources.get(kind.__module__), name_of(kind, self.hints.tested)
        if not source or not name or source in self.project.tested:
            return
        for definition in source.definitions.values():
            is_method = definition.owner == kind.__qualname__ and not definition.decorators & {"property", "deleter"}
            is_factory = not definition.owner and kind.__name__ in words(definition.node) | self.words_of_hint(
                definition
            )
            if is_method and definition.node.name[0] != "_":
                self.add_function(definition, name + definition.name.removeprefix(definition.owner), False)
            elif is_factory and definition.name[0] != "_" and key_of(kind) in self.made_by(definition):
                factory = name_of(find(source, definition.name), self.hints.tested)
                self.add_function(definition, factory or f"{source.name}:{definition.name}", False)

    def words_of_hint(self, definition: Definition) -> set[str]:
        """A hint in quotes holds no names for the syntax tree."""
        hint = definition.node.returns
        return {hint.value} if isinstance(hint, ast.Constant) and isinstance(hint.value, str) else set()

    def handled_exceptions(self) -> list[str]:
        """Those that a test may raise inside a `with` block."""
        names = {"ValueError", *(word for word in self.used if word.endswith("Error"))}
        kinds = [getattr(builtins, name, None) for name in sorted(names)]
        return [f"builtins:{kind.__name__}" for kind in kinds if kind and not kind.__name__.startswith("Unicode")]

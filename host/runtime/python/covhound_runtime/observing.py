"""Finds what a test could check after each of its steps. model/python/observation.rs reads the result."""

from __future__ import annotations

import builtins
import collections
import contextlib
import functools
import io
import math
import os
import pathlib
import re
import warnings
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType
from typing import Any

from . import probes
from .driver import Driver
from .streams import Capture
from .values import LARGEST, Describer, NoLiteral, call, is_text, name_of

MOST_ATTRIBUTES = 12
MOST_ITEMS = 3
DEEPEST = 2
ADDRESS = re.compile(r" at 0x[0-9a-f]+")
GETTER = re.compile(r"(get|is|has|to|as)_[a-z_]+")

# A check is the way from an object to what is compared, and what that must be.
Check = tuple[list[str], dict[str, Any]]


class Checker:
    """Lists the checks that hold of an object now. It reads properties, and so runs some of the subject's code."""

    def __init__(self, driver: Driver) -> None:
        self.subject = driver.subject

    def literal(self, value: Any) -> Any:
        return Describer(self.subject.tested).value(value)

    def checks(self, value: Any, way: list[str], depth: int = 0) -> list[Check]:
        if type(value) is float and not value.is_integer() and not math.isinf(value):
            return [(way, {"approx": {"float": repr(value)}})]
        with contextlib.suppress(NoLiteral):
            literal = self.literal(value)
            is_unique = value is None or type(value) is bool or (isinstance(literal, dict) and "name" in literal)
            return [(way, {"is" if is_unique else "equals": literal})]
        if is_unbound_proxy(value):
            return self.of_type(value, way)
        if isinstance(value, (io.StringIO, io.BytesIO)) and not value.closed:
            return self.checks(value.getvalue(), [*way, ".getvalue()"], depth)
        if type(value) is collections.deque or type(value) in (type({}.keys()), type({}.values()), type({}.items())):
            return self.checks(list(value), [*way, "list"], depth)
        if type(value) in (collections.OrderedDict, collections.Counter, type(type.__dict__)):
            return self.checks(dict(value), [*way, "dict"], depth)
        if type(value) in (list, tuple, dict, set, frozenset, str, bytes, bytearray):
            return self.of_parts(value, way, depth)
        return self.of_object(value, way, depth) or self.of_type(value, way)

    def of_parts(self, value: Any, way: list[str], depth: int) -> list[Check]:
        """For a container that is too long for a literal, or holds objects that have none."""
        found: list[Check] = [([*way, "len"], {"equals": len(value)})]
        if type(value) in (str, bytes):
            return found + self.checks(value[:60], [*way, "[:60]"]) if len(value) > 60 else found
        if depth < DEEPEST and type(value) in (list, tuple, dict):
            keys = value if type(value) is dict else range(len(value))
            plain_keys = [key for key in keys if type(key) is int or (type(key) is str and key.isidentifier())]
            for key in plain_keys[:MOST_ITEMS]:
                found += self.checks(value[key], [*way, f'["{key}"]' if type(key) is str else f"[{key}]"], depth + 1)
        return found

    def of_type(self, value: Any, way: list[str]) -> list[Check]:
        if callable(value) and not self.is_own(type(value)):
            return [([*way, "callable"], {"is": True})]
        names = (self.public_name(kind) for kind in type(value).__mro__[:-1])
        name = next(filter(None, names), None)
        return [(way, {"is_a": {"name": name}})] if name else [(way, {"is_not": None})]

    def public_name(self, kind: type) -> str | None:
        name = name_of(kind, self.subject.tested)
        is_private = name and not self.is_own(kind) and (name.startswith("_") or ":_" in name or "._" in name)
        return None if is_private else name

    def is_own(self, kind: type) -> bool:
        return kind.__module__ in self.subject.paths

    def own_member(self, value: Any, name: str) -> Any:
        """The attribute of its class, if the project has defined that."""
        owner = next((kind for kind in type(value).__mro__ if name in vars(kind)), object)
        return vars(owner)[name] if self.is_own(owner) else None

    def of_object(self, value: Any, way: list[str], depth: int) -> list[Check]:
        """The inside of an object of the standard library, or of another project, is not this project's to pin."""
        if isinstance(value, re.Match):
            return self.checks(value.group(), [*way, ".group()"], depth)
        if isinstance(value, re.Pattern):
            return self.checks(value.pattern, [*way, ".pattern"], depth)
        if isinstance(value, BaseException) and not self.is_own(type(value)):
            return self.of_text(value, "str", way)
        if not any(map(self.is_own, type(value).__mro__)):
            has_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1]) and not isinstance(value, type)
            return self.of_text(value, "str", way) if has_text else []
        found = self.of_text(value, "repr", way) if self.own_member(value, "__repr__") else []
        shown = found[0][1]["equals"] if found else None
        if depth < DEEPEST:
            for name, attribute in self.attributes(value, with_properties=shown is None):
                if shown is None or not self.is_shown(attribute, shown):
                    found += self.checks(attribute, [*way, "." + name], depth + 1)
        if shown is None and (self.own_member(value, "__str__") or isinstance(value, BaseException)):
            found += self.of_text(value, "str", way)
        return found if shown else found + self.of_collection(value, way, depth)

    def is_shown(self, attribute: Any, text: str) -> bool:
        """An object's `repr` often tells only a part of it."""
        try:
            return repr(attribute) in text or str(attribute) in text
        except Exception:
            return False

    def of_text(self, value: Any, function: str, way: list[str]) -> list[Check]:
        try:
            text = getattr(builtins, function)(value)
        except Exception:
            return []
        is_usable = type(text) is str and is_text(text) and len(text) < LARGEST and not ADDRESS.search(text)
        return [([*way, function], {"equals": text})] if is_usable else []

    def attributes(self, value: Any, with_properties: bool) -> list[tuple[str, Any]]:
        """The public ones, in the order of their definition."""
        names = list(getattr(value, "__dict__", ()))
        for kind in filter(self.is_own, type(value).__mro__):
            for name, member in vars(kind).items():
                is_property = issubclass(type(member), (property, functools.cached_property))
                if type(member) is MemberDescriptorType or (is_property and with_properties):
                    names.append(name)
        found: list[tuple[str, Any]] = []
        for name in dict.fromkeys(names):
            if isinstance(name, str) and name.isidentifier() and name[0] != "_" and len(found) < MOST_ATTRIBUTES:
                with contextlib.suppress(Exception):
                    found.append((name, getattr(value, name)))
        return found

    def of_collection(self, value: Any, way: list[str], depth: int) -> list[Check]:
        """Only an object that has a length is gone through, since any other may be used up by that, or have no end."""
        with contextlib.suppress(Exception):
            if isinstance(value, (list, tuple, set, dict)) or self.own_member(value, "__len__"):
                is_listable = len(value) <= LARGEST and hasattr(value, "__iter__") and not hasattr(value, "__next__")
                if is_listable and depth < DEEPEST:
                    return self.checks(list(value), [*way, "list"], depth + 1)
                return [([*way, "len"], {"equals": len(value)})]
        return []

    def through_getters(self, value: Any) -> list[Check]:
        """A getter may change its object, so this is only for the end of a test."""
        found: list[Check] = []
        for name in dir(type(value)):
            member = self.own_member(value, name)
            if GETTER.fullmatch(name) and type(member) is FunctionType and member.__code__.co_argcount == 1:
                with contextlib.suppress(Exception):
                    result = getattr(value, name)()
                    found += self.checks(result, [f".{name}()"], DEEPEST)
        return found[:MOST_ATTRIBUTES]

    def of_operand(self, value: Any) -> list[Check]:
        """What a call could change in it."""
        if issubclass(type(value), pathlib.Path) and not value.is_absolute():
            with contextlib.suppress(OSError, ValueError):
                return self.checks(value.read_bytes(), [".read_bytes()"])
            return [([".exists()"], {"is": os.path.exists(value)})]
        return [] if issubclass(type(value), (str, bytes, int, float)) else self.checks(value, [])


class Recorder:
    """Follows a run, and gathers an observation for each step."""

    def __init__(self, driver: Driver, capture: Capture, steps: list[dict[str, Any]]) -> None:
        self.driver, self.capture, self.steps = driver, capture, steps
        self.checker = Checker(driver)
        self.observations: list[dict[str, Any]] = []
        self.earlier: list[list[Check]] = []

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """Most of what is looked at does not end up in the test, so it must not count as covered or as printed."""
        counts, ticks_left, printed = dict(probes.counts), probes.ticks_left, self.capture.printed.tell()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
        probes.counts.clear()
        probes.counts.update(counts)
        probes.ticks_left = ticks_left
        self.capture.printed.truncate(self.capture.printed.seek(printed))

    def before(self, operands: list[Any]) -> None:
        with self.unseen():
            self.earlier = [self.checker.of_operand(operand) for operand in operands]

    def returned(self, made: dict[str, Any] | None, operands: list[Any], result: Any, then: str | None) -> None:
        is_last = len(self.observations) + 1 >= len(self.steps)
        found: list[tuple[Any, Check]] = []
        with self.unseen():
            if made:
                found += [("result", check) for check in self.of_result(made, result, is_last)]
            # The checks of the result say all about an object that a call gives back.
            found += [change for change in self.changes(operands) if operands[change[0]["operand"]] is not result]
            if (
                is_last
                and made
                and "on" in made
                and result is None
                and says_little(self.checker.of_operand(operands[0]))
            ):
                found += [({"operand": 0}, check) for check in self.checker.through_getters(operands[0])]
            if is_last and made and result is None and not any(of != "result" for of, _ in found):
                found += self.unchanged(operands)
        self.add(found, then=then)

    def unchanged(self, operands: list[Any]) -> list[tuple[Any, Check]]:
        """If a call gives nothing and changes nothing, then it is the latter that a test should hold it to."""
        changeable = [type(each) in (list, dict, set) or self.checker.is_own(type(each)) for each in operands]
        at = changeable.index(True) if True in changeable else None
        return [({"operand": at}, check) for check in self.earlier[at]] if at is not None else []

    def of_result(self, made: dict[str, Any], result: Any, is_last: bool) -> list[Check]:
        """The check of its type comes last. It stays only if all the others vary."""
        if made["function"].endswith(".__hash__"):
            found = self.of_hash(made, result)
        else:
            found = self.checker.checks(result, [])
        if is_last and says_little(found):
            found += self.checker.through_getters(result)
        return found + [
            check for check in self.checker.of_type(result, []) if check not in found and result is not None
        ]

    def of_hash(self, made: dict[str, Any], result: int) -> list[Check]:
        """Which number a hash is means nothing. What matters is that an equal object has the same."""
        node = made["on"]
        if isinstance(node, dict) and "result" in node:
            node = self.steps[node["result"]]
        if "'result':" not in repr(node):
            with contextlib.suppress(Exception):
                if self.driver.invoke(made, [self.driver.value(node)]) == result:
                    return [([], {"equals": call("builtins:hash", node)})]
        return []

    def raised(self, error: BaseException, is_meant: bool, then: str | None, managed: list[Any]) -> None:
        found: list[Check] = []
        with self.unseen():
            changes = self.changes(managed)
            if is_meant and error.args:
                try:
                    found = [([".args"], {"equals": self.checker.literal(error.args)})]
                except NoLiteral:
                    found = self.checker.of_text(error, "str", [])
        name = next(filter(None, map(self.checker.public_name, type(error).__mro__)))
        self.add([*(("raised", check) for check in found), *changes], then=then, raises=name)

    def changes(self, operands: list[Any]) -> list[tuple[Any, Check]]:
        now = map(self.checker.of_operand, operands)
        return [
            ({"operand": at}, check)
            for at, checks in enumerate(now)
            for check in checks
            if check not in self.earlier[at]
        ]

    def add(self, found: list[tuple[Any, Check]], **fields: Any) -> None:
        printed = self.capture.take()
        if printed:
            found += [("printed", check) for check in self.checker.checks(printed, [])[:1]]
        checks = [{"of": of, "way": way, "expected": expected} for of, (way, expected) in found]
        self.observations.append({**fields, "checks": checks})


def is_unbound_proxy(value: Any) -> bool:
    """Whether it stands for an object that is not there, as Django's `settings` does until it is configured."""
    try:
        isinstance(value, io.IOBase)
    except Exception:
        return True
    return False


def says_little(checks: list[Check]) -> bool:
    return all("is_a" in expected for _, expected in checks)

"""Puts back what a test has changed in the project's modules, since importing them anew would take far longer."""

from __future__ import annotations

import collections
import contextlib
import functools
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any

# A larger container is taken for a table that nothing changes.
LARGEST = 2000
MOST_PARTS = 20_000
DEEPEST = 6
CACHE = type(functools.lru_cache(lambda: None))


class Part:
    """One mutable object, and a shallow copy of it."""

    def __init__(self, owner: Any, live: Any, saved: Any) -> None:
        self.owner, self.live, self.saved = owner, live, saved

    def has_changed(self) -> bool:
        try:
            return bool(self.live != self.saved)
        except Exception:
            return True

    def restore(self) -> None:
        live, saved = self.live, self.saved
        if isinstance(self.owner, type):
            for name in live.keys() - saved.keys():
                type.__delattr__(self.owner, name)
            for name in [name for name in saved if live.get(name, self) is not saved[name]]:
                type.__setattr__(self.owner, name, saved[name])
        elif isinstance(live, CellType):
            live.cell_contents = saved.cell_contents
        else:
            # A module that a function has imported stays loaded, so its package must go on naming it.
            if isinstance(self.owner, ModuleType):
                saved.update({name: each for name, each in live.items() if is_submodule(self.owner, name, each)})
            live.clear()
            getattr(live, "extend" if hasattr(live, "extend") else "update")(saved)


def is_submodule(package: ModuleType, name: str, value: Any) -> bool:
    return isinstance(value, ModuleType) and sys.modules.get(f"{package.__name__}.{name}") is value


class CachePart(Part):
    def has_changed(self) -> bool:
        return bool(self.live.cache_info().currsize)

    def restore(self) -> None:
        self.live.cache_clear()


class DecimalContextPart(Part):
    def has_changed(self) -> bool:
        now = self.owner.getcontext()
        return (now.prec, now.rounding) != (self.saved.prec, self.saved.rounding)

    def restore(self) -> None:
        self.owner.setcontext(self.saved.copy())


class Snapshot:
    """The state of some modules just after they were imported.

    Comparing all of it after each test would cost more than most tests do. So that is done only for the parts that
    have been seen to change, and for the others once after a batch of tests.
    """

    def __init__(self, modules: dict[str, ModuleType]) -> None:
        self.names = set(modules)
        self.seen: set[int] = set()
        self.quiet: list[Part] = []
        self.changing: list[Part] = []
        level: list[Any] = []
        for module in modules.values():
            self.seen.add(id(vars(module)))
            self.quiet.append(Part(module, vars(module), dict(vars(module))))
            level += [value for name, value in vars(module).items() if not name.startswith("__")]
        # The walk is breadth first, so that an object's depth is that of the shortest way to it.
        for _ in range(DEEPEST + 1):
            level = [inner for value in level for inner in self.visit(value)]
        if decimal := sys.modules.get("decimal"):
            self.quiet.append(DecimalContextPart(decimal, None, decimal.getcontext().copy()))
        self.restore_all()

    def visit(self, value: Any) -> list[Any]:
        if type(value) in (str, int, float, bytes, bool) or id(value) in self.seen or len(self.quiet) >= MOST_PARTS:
            return []
        self.seen.add(id(value))
        return self.add(value)

    def add(self, value: Any) -> list[Any]:
        """Keeps a copy of it if it can change, and returns the objects that it holds."""
        kind = type(value)
        if kind in (
            dict,
            list,
            set,
            bytearray,
            collections.deque,
            collections.defaultdict,
            collections.OrderedDict,
            collections.Counter,
        ):
            if len(value) > LARGEST:
                return []
            self.quiet.append(Part(None, value, value.copy()))
            return list(value.values() if isinstance(value, dict) else value)
        if kind is tuple:
            return list(value[:LARGEST])
        if kind is CellType:
            # The cell of a variable that has no value cannot be read.
            with contextlib.suppress(ValueError):
                self.quiet.append(Part(None, value, CellType(value.cell_contents)))
                return [value.cell_contents]
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if kind is property:
            return [value.fget]
        if kind is CACHE and value.__module__ in self.names:
            self.quiet.append(CachePart(None, value, None))
        if kind is FunctionType and value.__module__ in self.names:
            held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *(value.__closure__ or ())]
            return [*held, vars(value)] if vars(value) else held
        if issubclass(kind, type) and value.__module__ in self.names:
            self.quiet.append(Part(value, vars(value), dict(vars(value))))
            return [each for name, each in vars(value).items() if name != "__annotations__"]
        if kind.__module__ in self.names and kind.__dictoffset__:
            return [object.__getattribute__(value, "__dict__")]
        return []

    def watch_everything(self) -> None:
        """For modules that are imported anew too often for anything to be learnt about which parts change."""
        self.changing, self.quiet = self.changing + self.quiet, []

    def restore_changing(self) -> None:
        for part in self.changing:
            if part.has_changed():
                part.restore()

    def restore_all(self) -> bool:
        """Says whether a part has changed that never had before. The tests since the last call may have met that."""
        changed = [part for part in self.quiet if part.has_changed()]
        if changed:
            self.changing += changed
            self.quiet = [part for part in self.quiet if part not in changed]
            self.restore_changing()
        return bool(changed)

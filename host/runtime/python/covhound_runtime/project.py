"""Imports the modules under test once, to learn what they hold. Much of that, such as a compiled pattern or a class
from another module, is plain at run time and hard to tell from the text."""

from __future__ import annotations

import ast
import contextlib
import io
import os
import signal
import sys
import threading
from types import CodeType, FrameType, ModuleType
from typing import Any

from . import probes
from .fences import ImportFences
from .sources import Definition, Source
from .subject import Importer, Stop, is_standard_file
from .world import set_environment, watch_environment

IMPORT_SECONDS = 20


class Project(Importer):
    def __init__(self, root: str, tested: list[Source]) -> None:
        super().__init__(root, {source.name: source.path for source in tested})
        self.tested = tested
        # The files under test, and then the project's other modules that these have imported.
        self.sources = {source.name: source for source in tested}
        # Whether importing has no effect but on memory, and depends on no environment variable.
        self.is_import_pure = True
        # Each module under test, as it was before it ran. Some put a proxy in their place, which hides what they hold.
        self.originals: dict[str, ModuleType] = {}
        self.fences = ImportFences(self.is_own_file)

    def code_of(self, name: str) -> CodeType:
        self.originals[name] = sys.modules[name]
        return self.sources[name].code

    def is_own_file(self, path: str) -> bool:
        """A project is a package, or else the files in one folder."""
        folders = tuple(os.path.join(self.root, name, "") for name in self.top_names)
        has_loose_files = any(os.path.dirname(source.path) == self.root for source in self.tested)
        is_beside = has_loose_files and os.path.dirname(path) == self.root
        return path.endswith(".py") and (path.startswith(folders) or is_beside)

    def import_all(self) -> dict[str, str]:
        """Returns why each module that cannot be imported cannot. Those are no longer among the tested ones."""
        set_environment({})
        watch_environment(self.on_lookup)
        signal.signal(signal.SIGALRM, lambda *_: probes.stop(probes.BLOCKED))
        sys.argv, sys.stdin = [os.path.basename(self.tested[0].path)], io.StringIO()
        self.install()
        failures = {}
        for source in self.tested:
            if reason := self.why_not_importable(source.name):
                failures[source.name] = reason
        sys.modules.update({name: module for name, module in self.originals.items() if name in sys.modules})
        self.tested = [source for source in self.tested if source.name not in failures]
        self.sources = {source.name: source for source in self.tested}
        self.paths = {source.name: source.path for source in self.tested}
        has_reached_out = self.fences.touched_folder or self.fences.has_started_program
        self.is_import_pure &= not (has_reached_out or os.environ or threading.active_count() > 1)
        with self.fenced(), contextlib.suppress(Stop):
            for source in self.tested:
                source.namespace  # noqa: B018
        self.find_other_sources()
        return failures

    @contextlib.contextmanager
    def fenced(self) -> Any:
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stderr(nowhere):
            probes.end, self.fences.is_up = probes.EXITED, True
            signal.alarm(IMPORT_SECONDS)
            try:
                yield
            finally:
                signal.alarm(0)
                self.fences.is_up = False

    def why_not_importable(self, name: str) -> str | None:
        try:
            with self.fenced():
                self.load(name)
        except BaseException as error:
            if not probes.end:
                return f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
        if probes.end == probes.BLOCKED:
            return "it does not come to an end"
        return "it uses the network, writes outside its folder, or changes its process" if probes.end else None

    def on_lookup(self, _: str, frame: FrameType) -> None:
        self.is_import_pure &= not self.is_own_file(frame.f_code.co_filename)

    def find_other_sources(self) -> None:
        for name, module in sorted(sys.modules.copy().items()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if name in self.sources or not isinstance(path, str) or not self.is_own_file(path):
                continue
            # The same file may be known under a second name, which then is no module of its own.
            if vars(module).get("__name__") == name:
                self.sources[name] = Source(name, path)
                self.paths[name] = path

    def early_imports(self) -> list[str]:
        """The dependencies that the confinement has refused something, and that were imported all the same."""
        return sorted(self.fences.blocked_dependencies & sys.modules.keys())

    def standard_imports(self) -> list[str]:
        """The modules of the standard library that the project has imported."""
        named: set[str] = set()
        for source in self.sources.values():
            for node in source.tree.body:
                if isinstance(node, ast.Import):
                    named.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    named.add(node.module)
        files = {name: getattr(sys.modules.get(name), "__file__", None) or "" for name in sorted(named)}
        return [name for name, file in files.items() if is_standard_file(file)]

    def definition_of(self, function: Any) -> Definition | None:
        """Where a function of the project is defined. For a class that is its constructor."""
        if isinstance(function, type):
            for method in ("__init__", "__new__"):
                owner = next(kind for kind in function.__mro__ if method in vars(kind))
                if (source := self.sources.get(owner.__module__)) and (
                    found := source.definitions.get(f"{owner.__qualname__}.{method}")
                ):
                    return found
                if owner is not object and method == "__init__" and owner.__module__ in self.sources:
                    return None
            return None
        module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
        source = self.sources.get(module) if isinstance(module, str) and isinstance(name, str) else None
        return source.definitions.get(name or "") if source else None

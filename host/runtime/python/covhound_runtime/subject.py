"""The file under test, as covhound has described it beside this package."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import marshal
import os
import sys
from types import CodeType, FrameType, ModuleType
from typing import Any

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Stop(BaseException):
    """Ends a run that cannot be a test. An `except Exception` lets it pass."""


class Unfit(Stop):
    """The input says nothing about the subject."""


def read_json(name: str) -> Any:
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        return json.load(file)


def module_name(path: str) -> tuple[str, str]:
    """Its dotted name, and the folder that this starts from."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = package if name == "__init__" else f"{package}.{name}"
    return name, folder


class Subject:
    def __init__(self, build: str) -> None:
        """`build` is `plain`, `probed` or `traced`."""
        facts = read_json("facts.json")
        self.path: str = facts["path"]
        self.interface: dict[str, Any] = facts["interface"]
        self.is_script: bool = self.interface["is_script"]
        self.counters: int = facts["counters"]
        self.result_counters: list[int] = facts["result_counters"]
        self.constructor_counters: dict[str, int] = facts["constructor_counters"]
        self.raising_lines = set(facts["raising_lines"])
        self.consults_chance: bool = facts["consults_chance"]
        self.name, self.root = module_name(self.path)
        self.is_in_package = os.path.dirname(self.path) != self.root
        self.has_compiled_twin: bool = facts["has_compiled_twin"]
        with open(os.path.join(FOLDER, build + ".code"), "rb") as file:
            self.code: CodeType = marshal.load(file)
        sys.path[0] = os.path.dirname(self.path) if self.is_script else self.root

    def is_meant(self, error: BaseException) -> bool:
        """Whether a `raise` or an `assert` of its own made it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        return bool(trace and trace.tb_frame.f_code.co_filename == self.path and trace.tb_lineno in self.raising_lines)

    def innermost_line(self, frame: FrameType | None) -> int:
        """Where it is in its own code, or 0."""
        while frame and frame.f_code.co_filename != self.path:
            frame = frame.f_back
        return frame.f_lineno if frame else 0

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        """As a finder of modules, it gives this build of the file to whoever imports it."""
        if name != self.name:
            return None
        loader = importlib.machinery.SourceFileLoader(name, self.path)
        loader.get_code = lambda _: self.code  # type: ignore[method-assign, assignment]
        return importlib.util.spec_from_file_location(name, self.path, loader=loader)

    def take_over_package(self) -> None:
        package = self.name.partition(".")[0]
        # The interpreter may have loaded another copy of the package for its own use.
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)
        if not self.has_compiled_twin:
            return
        loaders = (
            (importlib.machinery.SourceFileLoader, importlib.machinery.SOURCE_SUFFIXES),
            (importlib.machinery.ExtensionFileLoader, importlib.machinery.EXTENSION_SUFFIXES),
        )
        folder = self.path
        while folder != self.root:
            folder = os.path.dirname(folder)
            sys.path_importer_cache[folder] = importlib.machinery.FileFinder(folder, *loaders)

    def load(self) -> ModuleType:
        """Runs the file's top level anew. A module of a package is imported through that package."""
        if self.is_in_package and not self.is_script:
            if not any(finder is self for finder in sys.meta_path):
                self.take_over_package()
            sys.modules.pop(self.name, None)
            return importlib.import_module(self.name)
        module = ModuleType("__main__" if self.is_script else self.name)
        module.__file__ = self.path
        if not self.is_script:
            module.__package__ = ""
        sys.modules[module.__name__] = module
        exec(self.code, vars(module))
        return module

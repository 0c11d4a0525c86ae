"""The code under test, as covhound has described it beside this package, and the importing of its builds."""

from __future__ import annotations

import contextlib
import dis
import importlib.machinery
import importlib.util
import json
import marshal
import os
import signal
import sys
from types import CodeType, FrameType, ModuleType
from typing import Any

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
STANDARD_FOLDER = os.path.dirname(os.__file__)
RAISE = dis.opmap["RAISE_VARARGS"]


class Stop(BaseException):
    """Ends a run that cannot be a test. An `except Exception` lets it pass."""


class Unfit(Stop):
    """The input says nothing about the subject."""


def read_json(name: str) -> Any:
    with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
        return json.load(file)


def write_json(name: str, content: object) -> None:
    with open(os.path.join(FOLDER, name), "w", encoding="utf-8") as file:
        json.dump(content, file)


def module_name(path: str) -> tuple[str, str]:
    """Its dotted name, and the folder that this starts from."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = package if name == "__init__" else f"{package}.{name}"
    return name, folder


def is_standard_file(path: str) -> bool:
    """Whether it is of the standard library. Installed packages often lie inside that library's folder."""
    return path.startswith(STANDARD_FOLDER) and "-packages" not in path


def is_standard(kind: type) -> bool:
    """A module that is built into the interpreter has no file."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return not file or is_standard_file(file)


def code_file(build: str, index: int) -> str:
    return os.path.join(FOLDER, f"{build}-{index}.code")


class Importer:
    """Imports the project's modules from their sources, whatever other copies of them the interpreter has."""

    def __init__(self, root: str, paths: dict[str, str]) -> None:
        """`paths` has the file of each module that this is to provide. Their names start from `root`."""
        self.root, self.paths = root, paths
        self.top_names = {name.partition(".")[0] for name in paths}

    def code_of(self, name: str) -> CodeType:
        with open(self.paths[name], "rb") as file:
            return compile(file.read(), self.paths[name], "exec", dont_inherit=True)

    def install(self) -> None:
        sys.path[0] = self.root
        sys.meta_path.insert(0, self)
        self.unload()

    def loaded_names(self) -> list[str]:
        return [name for name in sys.modules if name.partition(".")[0] in self.top_names or name in self.paths]

    def unload(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.loaded_names()}

    def find_spec(self, name: str, folders: Any = None, *_: object) -> importlib.machinery.ModuleSpec | None:
        """As a finder of modules, it gives its own build of a file to whoever imports it."""
        if name not in self.paths:
            return self.source_spec(name, folders or []) if name.partition(".")[0] in self.top_names else None
        loader = importlib.machinery.SourceFileLoader(name, self.paths[name])
        loader.get_code = lambda _: self.code_of(name)  # type: ignore[method-assign, assignment]
        return importlib.util.spec_from_file_location(name, self.paths[name], loader=loader)

    def source_spec(self, name: str, folders: list[str]) -> importlib.machinery.ModuleSpec | None:
        """A package that mypyc or Cython has compiled would otherwise import that in place of its sources."""
        loader = (importlib.machinery.SourceFileLoader, importlib.machinery.SOURCE_SUFFIXES)
        specs = (importlib.machinery.FileFinder(folder, loader).find_spec(name) for folder in folders or [self.root])
        return next((spec for spec in specs if spec and spec.loader), None)

    def load(self, name: str) -> ModuleType:
        """A module of a package is imported through that package. Any other file may have any name, even `a.b.py`."""
        is_loose = name in self.paths and os.path.dirname(self.paths[name]) == self.root
        spec = self.find_spec(name) if is_loose and name not in sys.modules else None
        if spec and spec.loader:
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name] if is_loose else importlib.import_module(name)


class Subject(Importer):
    def __init__(self, build: str) -> None:
        """`build` is `plain`, `probed` or `traced`."""
        facts = read_json("runtime.json")
        super().__init__(facts["root"], facts["paths"])
        self.build = build
        self.is_script: bool = facts["is_script"]
        # The modules under test, and those that have a probed and a traced build. The former are among the latter.
        self.tested: list[str] = facts["tested"]
        self.instrumented: list[str] = facts["instrumented"]
        # The module that every test imports, if importing it has no effect but on memory.
        self.preloaded: str | None = facts["preloaded"]
        self.standard_imports: list[str] = facts["standard_imports"]
        self.early_imports: list[str] = facts["early_imports"]
        self.counters: int = facts["counters"]
        self.extra_counters = frozenset(facts["extra_counters"])
        self.result_counters: dict[str, int] = facts["result_counters"]
        # For the counter of a branch, the one that counts only if the call returns.
        self.returned_counters: dict[int, int] = dict(facts["returned_counters"])
        self.chance_counters = frozenset(facts["chance_counters"])
        self.operators: dict[str, dict[str, Any]] = facts["operators"]
        self.uses_random: bool = facts["uses_random"]
        # The lines of all instrumented files are numbered through, so that one number names a place.
        self.line_offsets: dict[str, int] = facts["line_offsets"]
        self.path = self.paths[self.tested[0]]
        self.file_name = os.path.basename(self.path)
        self.files = frozenset(self.paths.values())
        self.indices = {name: index for index, name in enumerate(self.paths)}
        self.codes: dict[str, CodeType] = {}

    def code_of(self, name: str) -> CodeType:
        if name not in self.codes:
            build = self.build if name in self.instrumented else "plain"
            with open(code_file(build, self.indices[name]), "rb") as file:
                self.codes[name] = marshal.load(file)
        return self.codes[name]

    def install(self) -> None:
        if self.is_script:
            sys.path[0] = os.path.dirname(self.path)
        else:
            super().install()

    def import_early(self) -> None:
        """Imports the dependencies that try something which the confinement blocks, so that no test is blamed."""
        handler = signal.signal(signal.SIGSYS, signal.SIG_IGN)
        for name in self.early_imports:
            # One that only the project's own code can find must wait for that.
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        signal.signal(signal.SIGSYS, handler)

    def run_script(self) -> None:
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = self.path
        exec(self.code_of(self.tested[0]), vars(module))

    def is_meant(self, error: BaseException) -> bool:
        """Whether a `raise` or an `assert` of the project's own made it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if not trace:
            return False
        code = trace.tb_frame.f_code
        return code.co_filename in self.files and code.co_code[trace.tb_lasti] == RAISE

    def line_of(self, frame: FrameType) -> int:
        """Its number among all lines, or 0 outside the instrumented files."""
        offset = self.line_offsets.get(frame.f_code.co_filename)
        return 0 if offset is None else offset + frame.f_lineno

    def innermost_line(self, frame: FrameType | None) -> int:
        """Where it is in the modules under test, or 0."""
        files = {self.paths[name] for name in self.tested}
        while frame and frame.f_code.co_filename not in files:
            frame = frame.f_back
        return self.line_of(frame) if frame else 0

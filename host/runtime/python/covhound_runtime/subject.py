"""The file under test, as covhound has described it beside this package."""

from __future__ import annotations

import importlib
import json
import marshal
import os
import sys
from types import CodeType, ModuleType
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
        self.raising_lines = set(facts["raising_lines"])
        self.consults_chance: bool = facts["consults_chance"]
        self.name, root = module_name(self.path)
        with open(os.path.join(FOLDER, build + ".code"), "rb") as file:
            self.code: CodeType = marshal.load(file)
        sys.path[0] = os.path.dirname(self.path) if self.is_script else root

    def is_meant(self, error: BaseException) -> bool:
        """Whether a `raise` or an `assert` of its own made it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        return bool(trace and trace.tb_frame.f_code.co_filename == self.path and trace.tb_lineno in self.raising_lines)

    def load(self) -> ModuleType:
        """Runs the file's top level anew."""
        module = ModuleType("__main__" if self.is_script else self.name)
        module.__file__ = self.path
        if not self.is_script:
            module.__package__ = self.name if self.path.endswith("/__init__.py") else self.name.rpartition(".")[0]
            if module.__package__:
                package = importlib.import_module(module.__package__)
                if module.__package__ == self.name:
                    module.__path__ = package.__path__
        sys.modules[module.__name__] = module
        exec(self.code, vars(module))
        return module

"""Puts one mutant in the place of the subject's code, and follows the path that a test then takes."""

from __future__ import annotations

import gc
import importlib.util
import marshal
import os
import struct
import sys
import zlib
from array import array
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from .subject import Subject

# The `struct path` of runtime/path.h: how many lines have run, the limit on them, and their hash.
PATH = struct.Struct("=3Q")


def live_functions(subject: Subject) -> list[FunctionType]:
    return [
        each for each in gc.get_objects() if type(each) is FunctionType and each.__code__.co_filename in subject.files
    ]


def mutated_code(mutant: dict[str, Any], path: str, folder: str) -> CodeType:
    """A mutant meets one test after another, so its code is kept in `folder` until the next mutant comes."""
    kept = os.path.join(folder, "mutant.code")
    if os.path.exists(kept):
        with open(kept, "rb") as file:
            whose, code = marshal.load(file)
        if whose == mutant:
            return code  # type: ignore[no-any-return]
    with open(path, "rb") as file:
        text = importlib.util.decode_source(file.read()).encode()
    start, end = mutant["range"]
    # Every other line keeps its number, so that paths can be compared.
    padding = b" \\\n" * text[start:end].count(b"\n")
    code = compile(
        (text[:start] + padding + mutant["text"].encode() + text[end:]).decode(), path, "exec", dont_inherit=True
    )
    with open(kept, "wb") as file:
        marshal.dump((mutant, code), file)
    return code


def codes_within(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from codes_within(inner)


def apply(mutant: dict[str, Any] | None, subject: Subject, functions: list[FunctionType], folder: str) -> None:
    """Functions that have been imported get the mutant's code. If that has run in the import, all is imported anew."""
    if not mutant:
        return
    name = subject.tested[mutant["file"]]
    code = subject.codes[name] = mutated_code(mutant, subject.paths[name], folder)
    new = {(each.co_firstlineno, each.co_name): each for each in codes_within(code)}
    changes = []
    for function in functions:
        old = function.__code__
        if old.co_filename == code.co_filename and (other := new.get((old.co_firstlineno, old.co_name), old)) != old:
            changes.append((function, other))
    has_same_closures = all(function.__code__.co_freevars == other.co_freevars for function, other in changes)
    if mutant["imports_anew"] or not has_same_closures or any(other.co_name == "<lambda>" for _, other in changes):
        subject.unload()
        return
    for function, other in changes:
        function.__code__ = other


class PathWatch:
    """Notes the lines that run in the files under test, and ends the process if there are too many."""

    def __init__(self, subject: Subject, path_file: str) -> None:
        self.files = {subject.paths[name] for name in subject.tested}
        self.path_file = path_file
        self.lines = array("I")
        with open(path_file, "rb") as file:
            _, self.limit, _ = PATH.unpack(file.read())

    def __enter__(self) -> None:
        sys.settrace(self.on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)
        with open(self.path_file, "wb") as file:
            file.write(PATH.pack(len(self.lines), self.limit, zlib.crc32(self.lines)))

    def on_call(self, frame: FrameType, *_: object) -> Any:
        return self.on_line if frame.f_code.co_filename in self.files else None

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self.lines.append(frame.f_lineno)
            if len(self.lines) > self.limit:
                self.__exit__()
                os._exit(0)
        return self.on_line

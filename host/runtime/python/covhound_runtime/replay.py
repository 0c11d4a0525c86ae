"""Runs one test in a fresh process.

The build is `plain`, `probed` for its counters, `judged` under coverage.py, or `mutated` for mutation analysis.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib
import io
import json
import os
import sys
import time
from types import FunctionType
from typing import Any, Callable

from . import probes
from .driver import Driver
from .launcher import serve
from .observing import Recorder
from .streams import Capture
from .subject import Stop, Subject
from .verifying import give_stdin, verify
from .world import LONGEST_SLEEP, VirtualTime, set_environment

# As the driver of a C library does.
REJECTED = 97
VARIABLE_PREFIX = "COVHOUND_ENV_"


def end_long_sleep(seconds: float) -> None:
    if seconds > LONGEST_SLEEP:
        os._exit(REJECTED)


def save_counts(folder: str) -> None:
    with open(os.path.join(folder, "counts.json"), "w") as file:
        json.dump(sorted(probes.counts), file)


def call_from_elsewhere() -> None:
    """Code that looks at its caller, as a logger does, finds another one in a disturbed run."""
    for name in ("invoke", "apply_operator"):
        real = getattr(Driver, name)
        code = real.__code__.replace(co_name="test_disturbed", co_filename="other.py")
        setattr(Driver, name, FunctionType(code, real.__globals__ | {"__name__": "test_disturbed"}))


def record(test: dict[str, Any], subject: Subject, capture: Capture) -> str:
    """Makes the calls of a test, and returns what could be checked after each."""
    stdin = bytes(sys.__stdin__.buffer.read()) if sys.__stdin__ else b""
    for module in test["modules"]:
        subject.load(module)
    capture.clear()
    give_stdin(stdin.decode("utf-8", "surrogateescape"))
    driver = Driver(subject)
    recorder = driver.observer = Recorder(driver, capture, test["steps"])
    driver.run(test["steps"], test["flags"])
    return json.dumps(recorder.observations, ensure_ascii=False)


def run_functions(test: dict[str, Any], subject: Subject, capture: Capture, watch: Any) -> int:
    # What the module writes to descriptor 1 by itself must not get into the answer.
    with open(os.dup(1), "w", encoding="utf-8", errors="replace") as answer:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            is_stored = "code" in test
            answer.write(
                verify(test["code"], test["imports"], subject, capture, watch)
                if is_stored
                else record(test, subject, capture)
            )
        except Stop:
            return REJECTED
    return 0


def open_standard_streams() -> None:
    """Those of the launcher were made for other kinds of file."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        errors = "backslashreplace" if name == "stderr" else "surrogateescape"
        stream = open(number, "w" if number else "r", -1, "utf-8", errors, "\n", closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


class Replay:
    """Whatever all tests of one build and one disturbance share is done here once, before the launcher copies it."""

    def __init__(self, build: str, disturbance: int) -> None:
        self.build, real_sleep = build, time.sleep
        # These are imported before the subject's folder joins the path, where a file may have a standard name.
        variation = importlib.import_module(f"{__package__}.variation") if disturbance else None
        tool = {"judged": "verdict", "mutated": "mutating"}.get(build)
        tool_module = importlib.import_module(f"{__package__}.{tool}") if tool else None
        self.tool: Any = tool_module
        self.subject = Subject("probed" if build == "probed" else "plain")
        # How a test runner spells its streams' encoding is its own affair.
        self.capture = Capture("utf8" if disturbance else "UTF-8")
        probes.install()
        set_environment({})
        # Only a run that confirms a new test is disturbed, so a stored test that sleeps longer can still be checked.
        VirtualTime(end_long_sleep if disturbance and self.subject.is_script else None)
        self.variation = variation.Variation(disturbance, real_sleep) if variation else None
        if self.variation:
            self.variation.install(self.subject.is_script)
            call_from_elsewhere()
        for name in self.subject.standard_imports:
            importlib.import_module(name)
        self.subject.install()
        self.subject.import_early()
        # They may have set variables, which belong to no test.
        set_environment({})
        sys.argv[:] = [self.subject.file_name]
        self.measure = tool_module.start_coverage(self.subject) if tool_module and build == "judged" else None
        if not self.subject.is_script:
            sys.stdin, sys.stdout = io.StringIO(), self.capture.stream

    def preload(self) -> None:
        if self.subject.preloaded:
            self.subject.load(self.subject.preloaded)
        if self.build == "mutated":
            self.functions = self.tool.live_functions(self.subject)

    def run(self, given: dict[str, str]) -> None:
        """`given` holds the variables that covhound has set."""
        names = sorted(name for name in given if name.startswith(VARIABLE_PREFIX))
        os.environ.update({name.removeprefix(VARIABLE_PREFIX): given[name] for name in names})
        subject, folder = self.subject, given["GCOV_PREFIX"]
        if self.variation:
            self.variation.start_test(given["COVHOUND_CONSULTED"], subject.is_script)
        at_end: Callable[[], object] = lambda: None  # noqa: E731
        watch: Any = contextlib.nullcontext()
        if self.build == "probed":
            at_end = lambda: save_counts(folder)  # noqa: E731
        elif self.build == "judged":
            at_end = lambda: self.tool.save_arcs(self.measure, folder)  # noqa: E731
        elif self.build == "mutated":
            self.tool.apply(json.loads(given["COVHOUND_MUTANT"]), subject, self.functions, folder)
            watch = self.tool.PathWatch(subject, given["COVHOUND_PATH"])
        if subject.is_script:
            open_standard_streams()
            atexit.register(at_end)
            with watch:
                subject.run_script()
            return
        with open(given["COVHOUND_PROGRAM"], encoding="utf-8") as file:
            status = run_functions(json.load(file), subject, self.capture, watch)
        at_end()
        if self.variation and not subject.chance_counters.isdisjoint(probes.counts):
            self.variation.note_possible_chance()
        os._exit(status)


def main() -> None:
    """With the argument `import` it only imports the subject. Otherwise it is a launcher."""
    build, *mode = sys.argv[1:]
    connection = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    replay = Replay(build, int(os.environ.get("COVHOUND_DISTURB", 0)))
    if not mode:
        replay.preload()
        replay.run(serve(connection))
    elif replay.subject.is_script:
        replay.subject.run_script()
    else:
        replay.subject.load(replay.subject.tested[0])

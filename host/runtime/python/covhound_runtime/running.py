"""One input in a worker: it runs under its limits, and leaves nothing behind for the next."""

from __future__ import annotations

import builtins
import io
import json
import os
import random
import shutil
import signal
import sys
import warnings
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any

from . import probes
from .driver import IS_GUESSED, IS_LARGE, IS_LAST_RESORT, IS_MISTYPED, Driver
from .fences import Fences
from .observing import Recorder
from .state import Snapshot
from .streams import Capture, Stdin, Stdout, Supply
from .subject import Subject
from .world import CALENDAR_STEP, set_environment, tie_calendar_to_clock, watch_environment

# The flags of a record.
DOUBTFUL, STARVED, GUESSED, HAS_OUTCOMES = 1, 2, 8, 16
GLANCE_SECONDS = 0.05
# In glances. They end what no tick counts, such as one huge operation.
QUICK_PATIENCE, FULL_PATIENCE = 5, 50
FULL_TICKS = 2_000_000
# Well below the default, so that a test also passes on pytest's deeper stack.
RECURSION_LIMIT = 800
# A disturbed run takes place over a year later.
CALENDAR_SHIFT = 11 * CALENDAR_STEP

parse_json = json.JSONDecoder().raw_decode


@dataclass
class Limits:
    ticks: int
    output: int
    failed_reads: int


class Outcome:
    end = probes.EXITED
    status = 0
    flags = 0
    ticks = 0
    output = b""
    # What became of each step of a module's test.
    steps: bytes | bytearray = b""
    # The line at which it was refused something.
    place = 0
    # It has spent time that no tick has counted.
    was_slow = False


@dataclass
class Loaded:
    """The project's modules, and what running their top levels did."""

    modules: dict[str, ModuleType]
    snapshot: Snapshot
    counts: dict[int, int]
    # Each variable that they looked up, and the line.
    lookups: list[tuple[str, int]]
    # The variables before and after.
    variables: dict[str, str]
    environment: dict[str, str]

    def fits(self, variables: dict[str, str]) -> bool:
        return all(variables.get(name) == self.variables.get(name) for name, _ in self.lookups)


def exit_status(code: object) -> int:
    return 0 if code is None else code % 256 if isinstance(code, int) else 1


class Runner:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.fences = subject, Fences(subject.innermost_line, subject.is_script)
        self.driver, self.capture = Driver(subject), Capture()
        self.supply = Supply(b"", {}, None, bytearray())
        self.lookups: list[tuple[str, int]] = []
        # The modules that are in use, and those that were imported with no variable set.
        self.loaded: Loaded | None = None
        self.first_loaded: Loaded | None = None
        self.is_unwatched = False
        self.limits = Limits(0, 0, 0)
        self.glances_left = 0
        self.nowhere = open(os.devnull, "w", errors="ignore")  # noqa: SIM115
        real_open = builtins.open

        def open_stdin_too(file: Any, mode: str = "r", *others: Any, **named: Any) -> Any:
            if file in (0, "/dev/stdin") and isinstance(sys.stdin, Stdin):
                return sys.stdin.buffer if "b" in mode else sys.stdin
            return real_open(file, mode, *others, **named)

        builtins.open = open_stdin_too
        signal.signal(signal.SIGPROF, self.glance)
        watch_environment(self.on_lookup)
        tie_calendar_to_clock()
        sys.setrecursionlimit(RECURSION_LIMIT)
        if not subject.is_script:
            # Python shows a warning only once, and notes that among the globals of its module.
            warnings.simplefilter("ignore")
        subject.install()

    def on_lookup(self, name: str, frame: FrameType) -> None:
        """Only the project's own lookups make inputs. Another module would not look a second time."""
        if frame.f_code.co_filename in self.subject.files:
            self.note_lookup(name, self.subject.line_of(frame))

    def note_lookup(self, name: str, line: int) -> None:
        if (name, line) not in self.lookups:
            self.lookups.append((name, line))
            self.supply.log_variable(name, line)

    def watch(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, GLANCE_SECONDS, GLANCE_SECONDS)

    def glance(self, *_: object) -> None:
        self.glances_left -= 1
        if self.fences.is_up and self.glances_left < 0:
            probes.stop(probes.BLOCKED if self.limits.ticks >= FULL_TICKS else probes.TOO_MANY_STEPS)

    def import_modules(self) -> Loaded:
        """This counts no ticks, since most runs do without it."""
        self.subject.unload()
        ticks_left, probes.ticks_left, self.fences.is_up = probes.ticks_left, 1 << 60, False
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self.capture.stream, self.nowhere
        for name in self.subject.instrumented:
            self.subject.load(name)
        modules = {name: sys.modules[name] for name in self.subject.loaded_names()}
        counts, lookups = dict(probes.counts), list(self.lookups)
        loaded = Loaded(modules, Snapshot(modules), counts, lookups, self.supply.variables, dict(os.environ))
        probes.counts.clear()
        self.capture.clear()
        probes.ticks_left, self.glances_left = ticks_left, FULL_PATIENCE
        return loaded

    def prepare_modules(self) -> Loaded:
        """They are imported anew only if they look up a variable that this input sets otherwise."""
        variables = self.supply.variables
        if self.loaded and self.loaded.fits(variables):
            return self.loaded
        self.is_unwatched |= bool(self.loaded and self.loaded.snapshot.restore_all())
        self.driver.named.clear()
        self.loaded = None
        if self.first_loaded and self.first_loaded.fits(variables):
            self.subject.unload()
            sys.modules.update(self.first_loaded.modules)
            self.loaded = self.first_loaded
        else:
            self.loaded = self.import_modules()
            if self.first_loaded:
                self.loaded.snapshot.watch_everything()
            self.first_loaded = self.first_loaded or self.loaded
        return self.loaded

    def must_repeat_batch(self) -> bool:
        """Whether an input has changed a part of the modules that was not put back for the next."""
        was_unwatched, self.is_unwatched = self.is_unwatched, False
        return bool(self.loaded and self.loaded.snapshot.restore_all()) or was_unwatched

    def run_script(self, outcome: Outcome) -> None:
        stdout = Stdout(self.limits.output)
        sys.stdin = Stdin(self.supply, self.limits.failed_reads)
        sys.stdout = io.TextIOWrapper(stdout, "utf-8", "surrogateescape", write_through=True)
        sys.setrecursionlimit(RECURSION_LIMIT)
        self.fences.is_up = True
        try:
            self.subject.run_script()
        except SystemExit as ended:
            outcome.status = exit_status(ended.code)
        except RecursionError:
            outcome.end = probes.UNFIT
        except MemoryError:
            raise
        except Exception as error:
            outcome.status = 1
            outcome.flags |= 0 if self.subject.is_meant(error) else DOUBTFUL
        outcome.output = stdout.getvalue()

    def run_calls(self, program: bytes, is_observed: bool, outcome: Outcome) -> None:
        flags, steps = parse_json(program.decode())[0] if program else (0, [])
        loaded = self.loaded if self.loaded and not self.loaded.lookups else self.prepare_modules()
        for name, line in loaded.lookups:
            self.note_lookup(name, line)
        if loaded.environment != loaded.variables:
            os.environ.update(loaded.environment.items() - loaded.variables.items())
        driver, printed = self.driver, self.capture.printed
        # A test may close its stdin, so the next gets another.
        sys.stdin = Stdin(self.supply, self.limits.failed_reads)
        sys.stdout, printed.room = self.capture.stream, self.limits.output
        recorder = driver.observer = Recorder(driver, self.capture, steps) if is_observed else None
        outcome.flags = HAS_OUTCOMES | (GUESSED if flags & (IS_GUESSED | IS_MISTYPED | IS_LARGE) else 0)
        self.fences.is_up = True
        try:
            driver.run(steps, flags)
        finally:
            self.fences.is_up = False
            loaded.snapshot.restore_changing()
            if printed.tell() or printed.was_closed:
                self.capture.take()
        outcome.steps = driver.outcomes
        if driver.flags & (IS_LAST_RESORT | IS_MISTYPED):
            outcome.flags |= DOUBTFUL
        if recorder:
            outcome.output = repr(recorder.observations).encode()

    def run(self, supply: Supply, arguments: list[str], program: bytes, disturbance: int, is_observed: bool) -> Outcome:
        outcome, fences, ticks = Outcome(), self.fences, self.limits.ticks
        probes.counts.clear()
        probes.ticks_left, probes.end = ticks, probes.EXITED
        fences.time.start(CALENDAR_SHIFT if disturbance else 0)
        fences.refusal = None
        self.supply, self.lookups = supply, []
        if supply.variables or os.environ:
            set_environment(supply.variables)
        sys.argv = [self.subject.file_name, *arguments]
        self.glances_left = FULL_PATIENCE if ticks >= FULL_TICKS else QUICK_PATIENCE
        if self.subject.uses_random:
            random.seed(disturbance)
        sys.stderr = self.nowhere
        try:
            if self.subject.is_script:
                self.run_script(outcome)
            else:
                self.run_calls(program, is_observed, outcome)
            fences.is_up = False
        except BaseException as error:
            fences.is_up = False
            outcome.end = probes.TOO_MUCH_MEMORY if isinstance(error, MemoryError) else probes.UNFIT
        outcome.end, outcome.ticks = probes.end or outcome.end, ticks - probes.ticks_left
        outcome.was_slow = self.glances_left < 0 or outcome.end == probes.TOO_MUCH_MEMORY
        if supply.is_starved:
            outcome.flags |= STARVED
        if fences.refusal:
            outcome.end, (outcome.status, outcome.place) = probes.REFUSED, fences.refusal
        if fences.touched_folder:
            self.empty_folder()
        return outcome

    def empty_folder(self) -> None:
        for entry in os.scandir():
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.remove(entry.path)
        self.fences.touched_folder = False

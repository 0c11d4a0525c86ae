"""One input in a worker: it runs under its limits, and leaves nothing behind for the next."""

from __future__ import annotations

import builtins
import io
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from . import probes
from .driver import Driver, Stdout
from .fences import Fences
from .streams import LoggedSupply, Stdin
from .subject import Subject
from .world import set_environment

# The flags of a record.
DOUBTFUL, STARVED, GUESSED = 1, 2, 8
GLANCE_SECONDS = 0.05
# In glances. They end what no tick counts, such as one huge operation.
QUICK_PATIENCE, FULL_PATIENCE = 5, 50
FULL_TICKS = 2_000_000
# Well below the default, so that a test also passes on pytest's deeper stack.
RECURSION_LIMIT = 800


@dataclass
class Limits:
    ticks: int
    output: int
    failed_reads: int


@dataclass
class Outcome:
    end: int = probes.EXITED
    status: int = 0
    flags: int = 0
    ticks: int = 0
    output: bytes = b""
    # The line at which it was refused something.
    place: int = 0


@dataclass
class Loaded:
    """The module, and what running its top level did."""

    module: ModuleType
    counts: list[int]
    variables: dict[str, str]
    # Each variable that it looked up, and the line.
    lookups: list[tuple[str, int]]


def exit_status(code: object) -> int:
    return 0 if code is None else code % 256 if isinstance(code, int) else 1


class Runner:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.fences = subject, Fences(subject)
        self.loaded: Loaded | None = None
        self.variables: dict[str, str] = {}
        self.lookups: list[tuple[str, int]] = []
        self.supply: LoggedSupply | None = None
        self.watch_environment()
        self.most_ticks = 0
        self.glances_left, self.too_slow = 0, probes.BLOCKED
        self.nowhere = open(os.devnull, "w", errors="ignore")  # noqa: SIM115
        real_open = builtins.open

        def open_stdin_too(file: Any, mode: str = "r", *others: Any, **named: Any) -> Any:
            if file in (0, "/dev/stdin") and isinstance(sys.stdin, Stdin):
                return sys.stdin.buffer if "b" in mode else sys.stdin
            return real_open(file, mode, *others, **named)

        builtins.open = open_stdin_too
        signal.signal(signal.SIGPROF, self.glance)

    def watch_environment(self) -> None:
        """Only the file's own lookups make inputs. A module that it imports would not look a second time."""
        real_lookup = type(os.environ).__getitem__

        def look_up(environment: Any, name: Any) -> Any:
            frame = sys._getframe(1)
            while frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc") and frame.f_back:
                frame = frame.f_back
            if frame.f_code.co_filename == self.subject.path and isinstance(name, str):
                self.note_lookup(name, frame.f_lineno)
            return real_lookup(environment, name)

        type(os.environ).__getitem__ = look_up  # type: ignore[method-assign]

    def note_lookup(self, name: str, line: int) -> None:
        if self.supply and (name, line) not in self.lookups:
            self.lookups.append((name, line))
            self.supply.log_variable(name, line)

    def watch(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, GLANCE_SECONDS, GLANCE_SECONDS)

    def glance(self, *_: object) -> None:
        self.glances_left -= 1
        if self.fences.is_up and self.glances_left < 0:
            probes.stop(self.too_slow)

    def module(self) -> ModuleType:
        """It is loaded anew only after a call or a variable that may have changed it. So a load counts no ticks."""
        if self.loaded is None or (self.loaded.lookups and self.loaded.variables != self.variables):
            ticks_left, probes.ticks_left, self.fences.is_up = probes.ticks_left, 1 << 60, False
            self.loaded = None
            self.loaded = Loaded(self.subject.load(), list(probes.counts), self.variables, list(self.lookups))
            probes.ticks_left, self.fences.is_up = ticks_left, True
        probes.counts[:] = self.loaded.counts
        for name, line in self.loaded.lookups:
            self.note_lookup(name, line)
        return self.loaded.module

    def run_script(self, supply: LoggedSupply, limits: Limits, outcome: Outcome) -> None:
        stdout = Stdout(limits.output)
        sys.stdin = Stdin(supply, limits.failed_reads)
        sys.stdout = io.TextIOWrapper(stdout, "utf-8", "surrogateescape", write_through=True)
        try:
            self.subject.load()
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

    def run(self, supply: LoggedSupply, arguments: list[str], limits: Limits, seed: int, is_observed: bool) -> Outcome:
        outcome, driver, is_full = Outcome(), None, limits.ticks >= FULL_TICKS
        probes.counts[:], self.most_ticks = [0] * len(probes.counts), limits.ticks
        probes.ticks_left, probes.end = limits.ticks, probes.EXITED
        self.fences.time.slept, self.fences.refusal = 0, None
        self.supply, self.variables, self.lookups = supply, supply.variables, []
        if supply.variables or os.environ:
            set_environment(supply.variables)
        sys.argv = [os.path.basename(self.subject.path), *arguments]
        self.glances_left, self.too_slow = (
            (FULL_PATIENCE, probes.BLOCKED) if is_full else (QUICK_PATIENCE, probes.TOO_MANY_STEPS)
        )
        if self.subject.consults_chance:
            __import__("random").seed(seed)
        sys.stderr = self.nowhere
        sys.setrecursionlimit(RECURSION_LIMIT)
        try:
            self.fences.is_up = True
            if self.subject.is_script:
                self.run_script(supply, limits, outcome)
            else:
                driver = Driver(self.subject, supply, is_observed, limits.output)
                driver.run(self.module)
            self.fences.is_up = False
        except BaseException as error:
            self.fences.is_up = False
            outcome.end = probes.TOO_MUCH_MEMORY if isinstance(error, MemoryError) else probes.UNFIT
        outcome.end, outcome.ticks = probes.end or outcome.end, limits.ticks - probes.ticks_left
        outcome.flags |= STARVED * supply.is_starved
        if self.fences.refusal:
            outcome.end, (outcome.status, outcome.place) = probes.REFUSED, self.fences.refusal
        if driver:
            # What its top level adds to the environment would be gone in the next run.
            if driver.may_change_state or len(os.environ) != len(supply.variables):
                self.loaded = None
            probes.counts[-1] = driver.drawer.elements
            outcome.flags |= DOUBTFUL * driver.is_doubtful | GUESSED * (driver.is_guessed or driver.drawer.is_large)
            outcome.output = "\n".join(driver.transcript).encode()
        self.empty_folder()
        return outcome

    def empty_folder(self) -> None:
        for entry in os.scandir() if self.fences.touched_folder else []:
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.remove(entry.path)
        self.fences.touched_folder = False

"""What differs from one machine, day or test runner to the next.

A disturbed run gets other answers than a calm one, so that no test comes to expect something that follows from them.
runtime/variation.c does the same for C.
"""

from __future__ import annotations

import _socket
import builtins
import importlib.util
import locale
import logging
import os
import pwd
import random
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any, Callable

from .subject import is_standard_file
from .world import CALENDAR_STEP, tie_calendar_to_clock

IDS = (0, 1000, 65534, 1, 501)
CORES = (1, 2, 3, 4, 8, 16, 64, 256)
# Twenty runs seldom meet an outcome that has one chance in a hundred, so these two disturbances get extremes.
ALL_LOW, ALL_HIGH = 1, 2
# After this many, a loop that draws until it gets a new number can end.
MOST_EXTREME_DRAWS = 64
PROGRAM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin")
MACHINES_OWN = ("/boot", "/etc", "/proc", "/run", "/sys", "/var/l", "/var/run", *PROGRAM_FOLDERS)
MOST_ORDERED_THREADS, TURN_SECONDS = 6, 0.003


class Listing:
    """What `os.scandir` gives, with the entries in an order of our choice."""

    def __init__(self, entries: list[Any]) -> None:
        self.entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self.entries)

    def __enter__(self) -> Listing:
        return self

    def close(self, *_: object) -> None:
        """The real listing has been read to its end, which closes it."""

    __exit__ = close


def is_own_code(frame: FrameType) -> bool:
    """The standard library relies on equal numbers of different types having equal hashes, and so may a `__hash__`."""
    file = frame.f_code.co_filename
    return not (is_standard_file(file) or file.startswith("<")) and frame.f_code.co_name != "__hash__"


def is_importing_standard_module() -> bool:
    """A standard module such as `uuid` looks at the machine as it loads, but no test depends on that."""
    codes = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
    file = next((code.co_filename for code in codes if code.co_name == "<module>"), "")
    return is_standard_file(file)


def pretend_pytest_is_loaded() -> None:
    """Some code looks in `sys.modules` to tell whether it is being tested. pytest is loaded only if it is used."""
    spec = importlib.util.find_spec("pytest")
    if not (spec and spec.loader):
        sys.modules["pytest"] = ModuleType("pytest")
        return
    spec.loader = importlib.util.LazyLoader(spec.loader)
    sys.modules["pytest"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["pytest"])


class Variation:
    def __init__(self, disturbance: int, real_sleep: Callable[[float], None]) -> None:
        self.disturbance, self.real_sleep = disturbance, real_sleep
        # This file is made once the subject meets a difference, which asks covhound for more disturbed runs.
        self.mark: str | None = None
        self.has_been_consulted = False
        self.is_seeded_by_constant = False
        self.draws = 0
        self.threads = 0

    def install(self, is_script: bool) -> None:
        pretend_pytest_is_loaded()
        self.vary_machine()
        self.vary_interpreter()
        self.vary_files()
        self.vary_listings()
        self.vary_calendar()
        self.vary_chance()
        self.vary_threads()
        os.umask(0o077 if self.disturbance % 2 else 0o002)
        # pytest does this while a test runs, and only a script's exported test can undo it.
        if not is_script:
            logging.root.addHandler(logging.NullHandler())

    def start_test(self, mark: str, is_script: bool) -> None:
        """The subject may have been imported by now, and have met a difference then."""
        self.mark = mark
        if self.has_been_consulted:
            open(mark, "w").close()
        if not is_script:
            os.environ["PYTEST_CURRENT_TEST"] = "test (call)"

    def note_possible_chance(self) -> None:
        """The test has run some of the code that chance.py finds. An empty mark says more, and stays."""
        if self.mark and not self.has_been_consulted:
            with open(self.mark, "w") as file:
                file.write("possibly")

    def consult(self) -> None:
        if not self.has_been_consulted and not is_importing_standard_module():
            self.has_been_consulted = True
            if self.mark:
                open(self.mark, "w").close()

    def replace(self, owner: Any, name: str, other: Callable[..., Any]) -> None:
        """`other` gets the real function, and then its arguments."""
        real = getattr(owner, name, None)

        def varied(*arguments: Any, **named: Any) -> Any:
            # Each log record holds the time and the process, and few tests print those.
            if sys._getframe(1).f_globals.get("__name__") != "logging":
                self.consult()
            return other(real, *arguments, **named)

        if real:
            setattr(owner, name, varied)

    def answer(self, owner: Any, names: str, value: object) -> None:
        for name in names.split():
            self.replace(owner, name, lambda *_, **__: value)

    def vary_machine(self) -> None:
        user, cores = IDS[self.disturbance % len(IDS)], CORES[self.disturbance % len(CORES)]
        host, system = f"host-{self.disturbance}", os.uname()
        account = pwd.struct_passwd(("somebody", "x", user, user, "", "/home/somebody", "/bin/ksh"))
        self.answer(os, "getuid geteuid getgid getegid", user)
        self.answer(os, "getgroups", [user])
        self.answer(os, "getlogin", account.pw_name)
        self.answer(pwd, "getpwuid", account)
        self.answer(os, "cpu_count process_cpu_count", cores)
        self.answer(os, "sched_getaffinity", set(range(cores)))
        self.answer(os, "uname", os.uname_result((system[0], host, f"{cores}.1.0", f"#{cores}", system[4])))
        self.answer(_socket, "gethostname", host)
        self.replace(os, "sysconf", lambda real, name: real(name) if "PAGE_SIZE" in str(name) else real(name) + cores)
        self.replace(os, "getppid", lambda real: real() + self.disturbance)
        self.replace(os, "getpid", lambda real: real())
        if "socket" in sys.modules:
            self.answer(sys.modules["socket"], "gethostname", host)

    def vary_interpreter(self) -> None:
        major, minor, micro = sys.version_info[:3]
        sys.version = f"{major}.{minor}.{micro + self.disturbance} {sys.version.partition(' ')[2]}"
        sys.executable = f"/opt/python-{self.disturbance}/bin/python"
        sys.path.append(f"/opt/python-{self.disturbance}/tests")
        # The hash of a number or a tuple is the same in every run, but not in every version of Python.
        real_hash = hash
        builtins.hash = lambda value, /: real_hash(value) ^ self.disturbance * is_own_code(sys._getframe(1))
        # How the encoding is spelt depends on the locale in which the interpreter started.
        self.answer(locale, "getpreferredencoding getencoding", "utf8")

    def vary_listings(self) -> None:
        """The order of a folder's entries depends on the file system."""
        goes_down = self.disturbance % 2 == 0

        def scan(real: Callable[..., Any], path: Any = ".") -> Listing:
            return Listing(sorted(real(path), key=lambda entry: entry.name, reverse=goes_down))

        self.replace(os, "listdir", lambda real, path=".": sorted(real(path), reverse=goes_down))
        self.replace(os, "scandir", scan)

    def vary_files(self) -> None:
        """Another machine may lack a file of the system. Even a test's own file gets another owner and date."""
        real_stat = os.stat

        def is_missing(path: object) -> bool:
            if not (isinstance(path, (str, os.PathLike)) and str(path).startswith(MACHINES_OWN)):
                return False
            self.consult()
            return self.disturbance % 2 == 1

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in ("open", "os.listdir", "os.scandir") and is_missing(arguments[0]):
                raise FileNotFoundError(2, "No such file or directory", arguments[0])
            if event == "open" and arguments[0] in ("/dev/urandom", "/dev/random"):
                self.consult()

        def stat(path: Any, **named: Any) -> os.stat_result:
            status = real_stat("/dev/missing" if is_missing(path) else path, **named)
            fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
            times = {name: fields[name] + self.calendar_shift() for name in ("st_atime", "st_mtime", "st_ctime")}
            user = IDS[self.disturbance % len(IDS)]
            others = {name: fields[name] for name in fields if name.endswith("_ns") or name.startswith("st_bl")}
            return os.stat_result((*status[:4], user, user, status.st_size, *map(int, times.values())), times | others)

        sys.addaudithook(audit)
        os.stat = stat

    def calendar_shift(self) -> int:
        return self.disturbance % 23 * CALENDAR_STEP

    def vary_calendar(self) -> None:
        self.replace(time, "time", lambda real: real() + self.calendar_shift())
        for name in ("monotonic", "perf_counter", "process_time"):
            self.replace(time, name, lambda real: 1.5 * real())
        tie_calendar_to_clock()

    def or_extreme(self, drawn: Any, low: Any, high: Any) -> Any:
        self.consult()
        self.draws += 1
        extremes = {ALL_LOW: low, ALL_HIGH: high} if self.draws <= MOST_EXTREME_DRAWS else {}
        return extremes.get(self.disturbance, drawn)

    def vary_chance(self) -> None:
        shared: Any = random._inst
        real_seed, real_random, real_below = shared.seed, shared.random, shared._randbelow

        def seed(a: Any = None, version: int = 2) -> None:
            self.is_seeded_by_constant = a is not None and not self.has_been_consulted
            real_seed(a, version)

        def fraction() -> Any:
            drawn = real_random()
            return drawn if self.is_seeded_by_constant else self.or_extreme(drawn, 0.0, 1 - 2**-53)

        def below(bound: int) -> Any:
            drawn = real_below(bound)
            return drawn if self.is_seeded_by_constant else self.or_extreme(drawn, 0, bound - 1)

        # The instance would draw another way if its class had changed, so only its attributes do.
        random.seed, shared._randbelow = seed, below
        random.random = shared.random = fraction
        self.replace(os, "urandom", lambda real, size: self.or_extreme(real(size), bytes(size), b"\xff" * size))
        random._urandom = os.urandom  # type: ignore[attr-defined]

    def vary_threads(self) -> None:
        """An odd disturbance runs a thread before its parent goes on. An even one runs them last, in reverse."""
        real_start = threading.Thread.start

        def start(thread: threading.Thread) -> None:
            self.consult()
            turns, real_run = max(0, MOST_ORDERED_THREADS - self.threads), thread.run
            self.threads += 1

            def run_late() -> None:
                self.real_sleep(turns * TURN_SECONDS)
                real_run()

            if self.disturbance % 2 == 0:
                thread.run = run_late  # type: ignore[method-assign]
            real_start(thread)
            if self.disturbance % 2 == 1 and turns:
                self.real_sleep(TURN_SECONDS)

        threading.Thread.start = start  # type: ignore[method-assign, assignment]

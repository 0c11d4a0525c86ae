"""Keeps a worker's inputs away from what exported tests, which nothing confines, must not touch."""

from __future__ import annotations

import os
import signal
import sys
from types import FrameType
from typing import Any, Callable, NoReturn

from . import probes
from .world import LONGEST_SLEEP, VirtualTime

# The codes of a refused run, as exec/wire/decode.rs numbers them.
LEFT_CONFINEMENT, SLEPT_LONG, CHANGED_PROCESS = 0, 1, 2
CHANGES = ("os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.link", "os.symlink", "os.truncate", "os.utime")
WITH_PATHS = frozenset((*CHANGES, "os.chmod", "os.chown", "shutil.rmtree", "shutil.move", "sqlite3.connect"))
STARTS_PROGRAM = frozenset(("os.system", "os.posix_spawn", "subprocess.Popen"))
ON_PROCESSES = frozenset((*STARTS_PROGRAM, "os.exec", "os.fork", "os.chdir"))
OUTWARD = frozenset(
    (
        "os.kill",
        "os.killpg",
        "socket.connect",
        "socket.bind",
        "socket.sendto",
        "socket.getaddrinfo",
        "socket.gethostbyname",
    )
)
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


def has_port_0(address: object) -> bool:
    """The confinement lets a socket be bound to it. That is how `requests` learns whether the machine has IPv6."""
    return isinstance(address, tuple) and address[1:2] == (0,)


class Fences:
    """The confinement refuses most of this too, and sends a signal. An audit event comes sooner, and on any kernel."""

    def __init__(self, line_of: Callable[[FrameType], int], limits_sleep: bool) -> None:
        """`line_of` tells where in the subject a refusal happened."""
        self.line_of, self.folder = line_of, os.getcwd()
        self.is_up = False
        self.touched_folder = False
        # The code of this run's first refusal, and its line.
        self.refusal: tuple[int, int] | None = None
        self.time = VirtualTime(self.limit_sleep if limits_sleep else None)
        sys.addaudithook(self.audit)
        signal.signal(signal.SIGSYS, lambda *_: self.refuse(LEFT_CONFINEMENT))
        real_exit = os._exit

        def end_process(status: int) -> NoReturn:
            """It raises no audit event, and would end pytest too."""
            self.refuse(CHANGED_PROCESS)
            real_exit(status)

        os._exit = end_process

    def refuse(self, code: int) -> None:
        if self.is_up:
            self.refusal = self.refusal or (code, self.line_of(sys._getframe()))
            probes.stop(probes.REFUSED)

    def limit_sleep(self, seconds: float) -> None:
        if seconds > LONGEST_SLEEP:
            self.refuse(SLEPT_LONG)

    def is_outside(self, path: str) -> bool:
        place = os.path.normpath(os.path.join(self.folder, path))
        return place != os.devnull and not (place + "/").startswith(self.folder + "/")

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_up or (event == "socket.bind" and has_port_0(arguments[1])):
            return
        if event in ON_PROCESSES or event in OUTWARD:
            self.refuse(CHANGED_PROCESS if event in ON_PROCESSES else LEFT_CONFINEMENT)
        if event in WITH_PATHS or (event == "open" and arguments[2] & WRITING):
            self.touched_folder = True
            paths = [
                os.fsdecode(each)
                for each in arguments[: 1 if event == "open" else 2]
                if isinstance(each, (str, bytes, os.PathLike))
            ]
            if any(map(self.is_outside, paths)):
                self.refuse(LEFT_CONFINEMENT)


class ImportFences(Fences):
    """The fences for the import of a project, which allow what every one of its users' imports does anyway.

    A module may run a program, as many do to ask git for their version. And a dependency may try something that the
    confinement blocks, as matplotlib tries to make a folder for its cache. If it can do without, so can the tests.
    """

    def __init__(self, is_own_file: Callable[[str], bool]) -> None:
        super().__init__(lambda _: 0, limits_sleep=False)
        self.is_own_file = is_own_file
        self.has_started_program = False
        self.blocked_dependencies: set[str] = set()

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in STARTS_PROGRAM:
            self.has_started_program |= self.dependency_at_work() is None
        else:
            super().audit(event, arguments)

    def refuse(self, code: int) -> None:
        if self.is_up and code == LEFT_CONFINEMENT and (dependency := self.dependency_at_work()):
            self.blocked_dependencies.add(dependency)
        else:
            super().refuse(code)

    def dependency_at_work(self) -> str | None:
        """The module whose top level is running, unless it is the project that has asked for the current work."""
        frame: FrameType | None = sys._getframe()
        while frame and not self.is_own_file(frame.f_code.co_filename):
            if frame.f_code.co_name == "<module>" and (spec := frame.f_globals.get("__spec__")):
                return str(spec.name)
            frame = frame.f_back
        return None

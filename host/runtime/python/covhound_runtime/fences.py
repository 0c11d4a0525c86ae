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
ON_PROCESSES = frozenset(("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.chdir", "subprocess.Popen"))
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
        if not self.is_up:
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

"""Keeps a worker's inputs away from what exported tests, which nothing confines, must not touch."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from . import probes

CHANGES = ("os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.link", "os.symlink", "os.truncate", "os.utime")
WITH_PATHS = frozenset((*CHANGES, "os.chmod", "os.chown", "shutil.rmtree", "shutil.move", "sqlite3.connect"))
REFUSED = frozenset(
    ("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.kill", "os.killpg", "os.chdir", "subprocess.Popen")
    + ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
)
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class Fences:
    def __init__(self) -> None:
        self.is_up = False
        self.touched_folder = False
        self.slept = 0.0
        sys.addaudithook(self.audit)
        time.sleep = self.sleep

    def sleep(self, seconds: float) -> None:
        self.slept += seconds

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_up:
            return
        if event in REFUSED:
            probes.stop(probes.UNFIT)
        if event in WITH_PATHS or (event == "open" and arguments[2] & WRITING):
            self.touched_folder = True
            paths = [
                os.fsdecode(each)
                for each in arguments[: 1 if event == "open" else 2]
                if isinstance(each, (str, bytes, os.PathLike))
            ]
            if any(path != os.devnull and (os.path.isabs(path) or ".." in path.split("/")) for path in paths):
                probes.stop(probes.UNFIT)

"""Starts each test as a copy of this process, which saves the start of an interpreter and most imports.

It speaks the protocol of runtime/launch/requests.h.
"""

from __future__ import annotations

import contextlib
import gc
import os
import resource
import signal
import socket
import struct
import sys

HEADER, WORD, ENDING = struct.Struct("=3I"), struct.Struct("=i"), struct.Struct("=2i")
STREAMS = 3
# covhound ends a test long before this. The limit is for one that spins on after covhound has been killed.
MOST_CPU_SECONDS = 60


def serve(descriptor: int) -> dict[str, str]:
    """Returns in each copy, with the test's streams, folder and arguments in place. Its result is the variables."""
    connection = socket.socket(fileno=descriptor)
    # Python gives each copy new random numbers, although the subject may have seeded them as it was imported.
    random = sys.modules.get("random")
    state = random.getstate() if random and hasattr(random, "getstate") else None
    # The collector would otherwise touch, and so copy, every page of objects.
    gc.freeze()
    while True:
        header, streams, _, _ = socket.recv_fds(connection, HEADER.size, STREAMS)
        if len(header) < HEADER.size:
            os._exit(0)
        size, argument_count, _ = HEADER.unpack(header)
        folder, _, *strings = map(os.fsdecode, connection.recv(size, socket.MSG_WAITALL).split(b"\0")[:-1])
        if not (child := os.fork()):
            connection.close()
            enter(streams, folder)
            if random and state:
                random.setstate(state)
            sys.argv[1:] = strings[1:argument_count]
            return dict(each.split("=", 1) for each in strings[argument_count:])
        see_through(connection, child, streams)


def enter(streams: list[int], folder: str) -> None:
    os.setpgid(0, 0)
    most = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS if most < 0 else min(most, MOST_CPU_SECONDS), most))
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)


def see_through(connection: socket.socket, child: int, streams: list[int]) -> None:
    """Tells covhound of a new process, waits for its end, and kills whatever is left of its group."""
    # The child does this too. Whichever comes first, the group exists before covhound knows it.
    with contextlib.suppress(OSError):
        os.setpgid(child, child)
    for stream in streams:
        os.close(stream)
    connection.sendall(WORD.pack(child))
    # The child stays a zombie until its group is killed, so that no other can take that id.
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    connection.sendall(ENDING.pack(os.waitpid(child, 0)[1], True))

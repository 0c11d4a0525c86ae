"""A worker's side of an input: stdin and variables that log how they are read, and a stdout that has a limit."""

from __future__ import annotations

import io
import os
import struct
import sys
from collections.abc import Iterator
from typing import Any

from . import probes
from .subject import Unfit

READ = struct.Struct("=QIIIIIHH")
MOST_READS = 4096
STDIN, FIRST_VARIABLE, UNSET_VARIABLE = 1, 0x100, 0x1FF
WANT_LINE, WANT_BYTES, WANT_VARIABLE = 2, 3, 5
MOST_NOTES = 1 << 16
LINE_ROOM = 80


class Supply:
    """The stdin and the variables of one input."""

    def __init__(self, text: bytes, variables: dict[str, str], known_reads: int | None, notes: bytearray) -> None:
        """With `known_reads` it logs the reads after so many. The names of variables go into `notes`."""
        self.text, self.variables, self.notes = text, variables, notes
        self.text_used = 0
        self.known_reads = known_reads
        self.reads: list[bytes] = []
        self.is_starved = False

    def log(self, site: int, start: int, end: int, detail: int, channel: int, want: int) -> None:
        self.is_starved |= start == end and want != WANT_VARIABLE
        if self.known_reads:
            self.known_reads -= 1
        elif self.known_reads is not None and len(self.reads) < MOST_READS:
            self.reads.append(READ.pack(site, site, start, end, detail, site, channel, want))

    def log_variable(self, name: str, line: int) -> None:
        noted, at = name.encode("utf-8", "ignore") + b"\0", len(self.notes)
        if self.known_reads is None or at + len(noted) > MOST_NOTES:
            return
        self.notes += noted
        channel = FIRST_VARIABLE + list(self.variables).index(name) if name in self.variables else UNSET_VARIABLE
        self.log(line, 0, len(os.fsencode(self.variables.get(name, ""))), at, channel, WANT_VARIABLE)


class Stdin(io.IOBase):
    encoding = "utf-8"

    def __init__(self, supply: Supply, failures_left: int, is_binary: bool = False) -> None:
        self.supply, self.failures_left, self.is_binary = supply, failures_left, is_binary

    @property
    def buffer(self) -> Stdin:
        return Stdin(self.supply, self.failures_left, is_binary=True)

    def take(self, end: int, size: int | None) -> Any:
        supply, start = self.supply, self.supply.text_used
        is_sized = size is not None and size >= 0
        supply.text_used = min(end, start + (size or 0)) if is_sized else end
        detail, want = (size or 0, WANT_BYTES) if is_sized else (LINE_ROOM, WANT_LINE)
        supply.log(sys._getframe(2).f_lineno, start, supply.text_used, min(detail, 1 << 16), STDIN, want)
        self.failures_left -= start == supply.text_used
        if self.failures_left < 0:
            probes.stop(probes.ENDLESS_READS)
        taken = supply.text[start : supply.text_used]
        return taken if self.is_binary else taken.decode("utf-8", "surrogateescape")

    def read(self, size: int | None = -1) -> Any:
        return self.take(len(self.supply.text), size)

    def readline(self, size: int | None = -1) -> Any:
        return self.take(self.supply.text.find(b"\n", self.supply.text_used) + 1 or len(self.supply.text), size)

    def __iter__(self) -> Iterator[Any]:
        return self


class Stdout(io.BytesIO):
    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room
        self.was_closed = False

    def write(self, data: Any) -> int:
        if self.tell() > self.room:
            probes.stop(probes.TOO_MUCH_OUTPUT)
        return super().write(data)

    def close(self) -> None:
        """What was written is still wanted."""
        self.was_closed = True


class Capture:
    """Stands for pytest's `capsys`. Like that, its stream has a `buffer` and refuses what is not Unicode."""

    def __init__(self, encoding: str = "UTF-8") -> None:
        self.printed = Stdout(1 << 20)
        self.stream = io.TextIOWrapper(self.printed, encoding, newline="", write_through=True)

    def take(self) -> str:
        """Output that is not UTF-8 would fail pytest's capture, and so would a closed stream."""
        try:
            if self.printed.was_closed:
                raise Unfit
            return self.printed.getvalue().decode()
        except UnicodeDecodeError:
            raise Unfit from None
        finally:
            self.clear()

    def clear(self) -> None:
        self.printed.seek(0)
        self.printed.truncate()
        self.printed.was_closed = False

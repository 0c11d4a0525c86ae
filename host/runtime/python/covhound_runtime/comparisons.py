"""The log of comparisons, which only the traced code calls."""

from __future__ import annotations

import itertools
import struct
from typing import Any

from .drawing import encode_text

ENTRY = struct.Struct("=QQIIHHI")
REAL_ENTRY = struct.Struct("=ddIIHHI")
INTEGERS, REALS, TEXT = 8, 16, 17
MOST_VISITS, MOST_ENTRIES, MOST_MEMBERS, LONGEST_OPERAND, NOTE_ROOM = 24, 2048, 16, 64, 1 << 16
# A site is a line, a number on that line from this bit on, and a variant.
NUMBER_BIT, VARIANT_BIT = 20, 27


class Log:
    def __init__(self) -> None:
        self.operands: list[Any] = []
        self.entries: list[bytes] = []
        self.notes = bytearray()
        self.visits: dict[int, int] = {}

    def clear(self) -> None:
        self.entries, self.notes, self.visits = [], bytearray(), {}
        self.operands.clear()

    def hooks(self) -> dict[str, object]:
        return {"mark": self.operands.__len__, "operand": self.operand, "compared": self.compared, "test": self.test}

    def operand(self, value: Any) -> Any:
        self.operands.append(value)
        return value

    def compared(self, site: int, signs: tuple[str, ...], mark: int, result: Any) -> Any:
        """The operands from `mark` on are those that a chain such as `a < b < c` got to."""
        sides = self.operands[mark:]
        del self.operands[mark:]
        for at, (sign, left, right) in enumerate(zip(signs, sides, sides[1:])):
            holds = result is True or at + 2 < len(sides)
            if sign == "in":
                self.membership(site, left, right)
            elif sign == "startswith" and type(left) is type(right) is str:
                self.pair(site, left[: len(right)], right, holds)
            elif sign == "endswith" and type(left) is type(right) is str:
                self.pair(site, left[-len(right) :], right, holds)
            else:
                self.pair(site + (at % 32 << VARIANT_BIT), left, right, holds)
        return result

    def test(self, site: int, value: Any) -> Any:
        if type(value) in (int, float):
            self.pair(site, value, 0, value != 0)
        return value

    def membership(self, site: int, member: Any, among: Any) -> None:
        if type(among) is range:
            self.pair(site, member, among.start, type(member) is int and member >= among.start)
            self.pair(site + (1 << VARIANT_BIT), member, among.stop, type(member) is int and member < among.stop)
        elif type(member) is type(among) is str and (len(member) != 1 or not among):
            self.pair(site, member if member in among else among[: len(member)], member, member in among)
        elif type(among) in (str, list, tuple, set, frozenset, dict) and type(member) in (int, float, str):
            for at, other in enumerate(itertools.islice(among, MOST_MEMBERS)):
                if type(other) is type(member):
                    self.pair(site + (at << VARIANT_BIT), member, other, member == other)

    def note(self, text: str | bytes) -> int:
        side = encode_text(text[:LONGEST_OPERAND])[:LONGEST_OPERAND]
        self.notes += side
        return len(side) << 32 | len(self.notes) - len(side)

    def pair(self, site: int, left: Any, right: Any, holds: bool) -> None:
        visit = self.visits.get(site, 0)
        if visit == MOST_VISITS or len(self.entries) == MOST_ENTRIES:
            return
        kinds = {type(left), type(right)}
        if kinds in ({list}, {tuple}):
            left, right, kinds = len(left), len(right), {int}
        if kinds <= {int, float} and not (abs(left) < 2**63 and abs(right) < 2**63):
            return
        if kinds == {int}:
            self.entries.append(ENTRY.pack(left % 2**64, right % 2**64, site, holds, INTEGERS, visit, 0))
        elif kinds <= {int, float}:
            self.entries.append(REAL_ENTRY.pack(left, right, site, holds, REALS, visit, 0))
        elif kinds in ({str}, {bytes}) and len(self.notes) + 2 * LONGEST_OPERAND < NOTE_ROOM:
            self.entries.append(ENTRY.pack(self.note(left), self.note(right), site, holds, TEXT, visit, 0))
        self.visits[site] = visit + 1

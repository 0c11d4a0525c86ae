"""The log of comparisons, which only the traced code calls.

The search solves a comparison of numbers, and writes one side of a comparison of texts in the place of the other. So
whatever else a condition asks, such as whether a text is a numeral, is logged as one of those two.
"""

from __future__ import annotations

import contextlib
import datetime
import enum
import itertools
import re
import struct
from typing import Any

from .patterns import samples

ENTRY = struct.Struct("=QQIIHHI")
REAL_ENTRY = struct.Struct("=ddIIHHI")
INTEGERS, REALS, TEXT = 8, 16, 17
MOST_VISITS, MOST_ENTRIES, MOST_MEMBERS, LONGEST_OPERAND, NOTE_ROOM = 24, 2048, 16, 96, 1 << 16
# A site is a line, a number on that line from this bit on, and a variant.
NUMBER_BIT, VARIANT_BIT = 20, 27
# For each method that tests a text, one that passes and one that does not.
TESTS = {
    "isdigit": ("12", "x"),
    "isdecimal": ("12", "x"),
    "isnumeric": ("12", "x"),
    "isalpha": ("ab", "1"),
    "isalnum": ("a1", "-"),
    "isspace": (" ", "x"),
    "isupper": ("AB", "x"),
    "islower": ("ab", "X"),
    "istitle": ("Ab", "x"),
    "isascii": ("ab", "\u00e9"),
    "isprintable": ("ab", "\x07"),
    "isidentifier": ("ab", "1"),
}
MATCHERS = frozenset(("match", "fullmatch", "search", "sub", "subn", "findall", "finditer", "split"))
FINDERS = frozenset(("find", "rfind", "index", "rindex", "count", "split", "rsplit", "partition", "rpartition"))
LOGGED_METHODS = frozenset(("startswith", "endswith", "get", *TESTS, *MATCHERS, *FINDERS))


def as_number(value: Any) -> Any:
    """A date, a span of time or a fraction as a number that changes in step with it. Anything else stays."""
    kind = type(value)
    if kind is datetime.timedelta:
        return value.total_seconds()
    if kind is datetime.date:
        return value.toordinal()
    if kind is datetime.datetime:
        return (value.replace(tzinfo=None) - datetime.datetime(2000, 1, 1)).total_seconds()
    if kind.__name__ in ("Decimal", "Fraction"):
        with contextlib.suppress(ValueError, OverflowError, TypeError):
            return float(value)
    return value


class Log:
    def __init__(self) -> None:
        self.operands: list[Any] = []
        self.entries: list[bytes] = []
        self.notes = bytearray()
        self.visits: dict[int, int] = {}
        self.seed = 0

    def start(self, seed: int) -> None:
        """`seed` comes from the input, and picks among the texts that would do."""
        self.entries, self.notes, self.visits, self.seed = [], bytearray(), {}, seed
        self.operands.clear()

    def hooks(self) -> dict[str, object]:
        names = ("operand", "compared", "test", "method", "numeral", "lookup", "among")
        return {"mark": self.operands.__len__, **{name: getattr(self, name) for name in names}}

    def operand(self, value: Any) -> Any:
        self.operands.append(value)
        return value

    def compared(self, site: int, signs: tuple[str, ...], mark: int, result: Any) -> Any:
        """The operands from `mark` on are those that a chain such as `a < b < c` got to."""
        sides = self.operands[mark:]
        del self.operands[mark:]
        for at, (sign, left, right) in enumerate(zip(signs, sides, sides[1:])):
            if sign == "in":
                self.membership(site, left, right)
                continue
            holds = result is True or at + 2 < len(sides)
            self.pair(site + (at % 16 << VARIANT_BIT), left, right, holds)
            if sign == "order" and type(left) is type(right) is str and left and right:
                # Making two texts equal does not get past `<`, but a neighbour of one of them does.
                step = 1 if self.seed % 2 else -1
                beside = chr(min(max(ord(right[0]) + step, 0), 0x10FFFF)) + right[1:]
                self.pair(site + (16 + at % 16 << VARIANT_BIT), left, beside, holds)
        return result

    def test(self, site: int, value: Any) -> Any:
        if type(value) in (int, float):
            self.pair(site, value, 0, value != 0)
        return value

    def among(self, site: int, value: Any, options: Any) -> Any:
        self.membership(site, value, options)
        return value

    def lookup(self, site: int, table: Any, key: Any) -> Any:
        if type(key) is str and isinstance(table, (dict, enum.EnumMeta)):
            self.membership(site, key, table if isinstance(table, dict) else tuple(table.__members__))
        return table[key]

    def numeral(self, site: int, value: Any) -> Any:
        """The argument of `int` or the like."""
        if type(value) is str:
            is_numeral = value.strip().lstrip("+-").replace(".", "", 1).isdecimal()
            self.pair(site, value, "x" if is_numeral else "1".zfill(len(value)), is_numeral)
        return value

    def method(self, site: int, owner: Any, name: str, /, *arguments: Any, **named: Any) -> Any:
        """Calls a method whose name is among `LOGGED_METHODS`."""
        if self.visits.get(site, 0) < MOST_VISITS:
            # Arguments that the method itself will refuse must not fail here first.
            with contextlib.suppress(TypeError, ValueError, IndexError, re.error):
                self.note_method(site, owner, name, arguments)
        return getattr(owner, name)(*arguments, **named)

    def note_method(self, site: int, owner: Any, name: str, arguments: tuple[Any, ...]) -> None:
        if owner is re and name in MATCHERS:
            owner, arguments = re.compile(arguments[0]), arguments[1 : 3 if name.startswith("sub") else 2]
        if isinstance(owner, re.Pattern) and name in MATCHERS:
            start = arguments[1] if name in ("match", "fullmatch", "search") and len(arguments) > 1 else 0
            self.matching(site, owner, name, arguments[name.startswith("sub")], start)
        elif isinstance(owner, dict) and name == "get":
            self.membership(site, arguments[0], owner)
        elif type(owner) not in (str, bytes):
            return
        elif name in TESTS:
            holds = getattr(owner, name)()
            other = TESTS[name][holds] if holds else (TESTS[name][0] * len(owner))[: len(owner)] or TESTS[name][0]
            self.pair(site, owner, other if type(owner) is str else other.encode(), holds)
        elif name in ("startswith", "endswith"):
            text = owner[slice(*arguments[1:], None)] if len(arguments) == 2 else owner
            for at, affix in enumerate(arguments[0][:MOST_MEMBERS] if type(arguments[0]) is tuple else arguments[:1]):
                part = text[: len(affix)] if name == "startswith" else text[-len(affix) :]
                self.pair(site + (at << VARIANT_BIT), part, affix, part == affix)
        elif name in FINDERS and type(arguments[0]) is type(owner):
            self.containing(site, arguments[0], owner)

    def matching(self, site: int, pattern: re.Pattern[Any], name: str, text: Any, start: int) -> None:
        found = getattr(pattern, name if name in ("match", "fullmatch") else "search")(text, start)
        if options := samples(pattern):
            sample = options[(self.seed + site) % len(options)]
            old = found.group() if found else text[start:]
            self.pair(site, old, sample.decode() if type(text) is str else sample, bool(found))

    def containing(self, site: int, part: Any, text: Any) -> None:
        """If the part is missing, it goes before the text, behind it, or between two copies of it."""
        if part in text:
            self.pair(site, part, part, True)
        else:
            self.pair(site, text, (part + text, text + part, text + part + text)[self.seed % 3], False)

    def membership(self, site: int, member: Any, among: Any) -> None:
        if type(among) is range:
            self.pair(site, member, among.start, type(member) is int and member >= among.start)
            self.pair(site + (1 << VARIANT_BIT), member, among.stop, type(member) is int and member < among.stop)
        elif type(member) is type(among) and type(among) in (str, bytes):
            self.containing(site, member, among)
            if len(member) == 1 and type(among) is str:
                self.members(site + (1 << VARIANT_BIT), member, among)
        elif type(member) in (int, float, str, bytes) and isinstance(among, (list, tuple, set, frozenset, dict, bytes)):
            self.members(site, member, among)

    def members(self, site: int, member: Any, among: Any) -> None:
        """Of a large collection, each input is compared with another few members."""
        size = len(among) if type(among).__module__ in ("builtins", "collections") else 0
        start = self.seed % min(size - MOST_MEMBERS + 1, 4096) if size > MOST_MEMBERS else 0
        for at, other in enumerate(itertools.islice(among if size else (), start, start + MOST_MEMBERS)):
            if type(other) is type(member):
                self.pair(site + (at << VARIANT_BIT), member, other, member == other)

    def note(self, text: str | bytes) -> int:
        side = text[:LONGEST_OPERAND]
        encoded = side.encode("utf-8", "ignore")[:LONGEST_OPERAND] if isinstance(side, str) else side
        self.notes += encoded
        return len(encoded) << 32 | len(self.notes) - len(encoded)

    def pair(self, site: int, left: Any, right: Any, holds: bool) -> None:
        visit = self.visits.get(site, 0)
        if visit == MOST_VISITS or len(self.entries) == MOST_ENTRIES:
            return
        self.visits[site] = visit + 1
        if type(left) is type(right) and type(left) in (list, tuple):
            left, right = first_difference(left, right)
        if type(left) not in (int, str):
            left, right = as_number(left), as_number(right)
        kinds = {type(left), type(right)}
        if kinds <= {int, float} and not (abs(left) < 2**63 and abs(right) < 2**63):
            return
        if kinds == {int}:
            self.entries.append(ENTRY.pack(left % 2**64, right % 2**64, site, holds, INTEGERS, visit, 0))
        elif kinds <= {int, float}:
            self.entries.append(REAL_ENTRY.pack(left, right, site, holds, REALS, visit, 0))
        elif kinds in ({str}, {bytes}) and len(self.notes) + 2 * LONGEST_OPERAND < NOTE_ROOM:
            self.entries.append(ENTRY.pack(self.note(left), self.note(right), site, holds, TEXT, visit, 0))


def first_difference(left: Any, right: Any) -> tuple[Any, Any]:
    """The first items of two sequences that differ, or else their lengths."""
    for one, other in itertools.islice(zip(left, right), MOST_MEMBERS):
        if type(one) is type(other) and type(one) in (int, float, str) and one != other:
            return one, other
    return len(left), len(right)

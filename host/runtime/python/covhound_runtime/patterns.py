"""Makes strings that a regular expression matches."""

from __future__ import annotations

import functools
import importlib
import random
import re
import sys
from typing import Any

# The module has no other way to show a pattern's structure. If that ever changes, there are merely no samples.
PARSER = "re._parser" if sys.version_info >= (3, 11) else "sre_parse"
SAMPLES = 48
LONGEST = 120
# Small digits make valid months, days and hours.
DIGITS = "0000111122345679"
CATEGORIES = {"DIGIT": DIGITS, "SPACE": "   \t\n", "WORD": "abcxyzAZ019_\u00e9", "LINEBREAK": "\n"}
ANY = "aabbxZ019 .,-_/:!\"'\\\n\u00e9\u4e2d"


def is_member(code: int, members: list[tuple[Any, Any]]) -> bool:
    for operation, argument in members:
        if (operation.name == "LITERAL" and code == argument) or (
            operation.name == "RANGE" and argument[0] <= code <= argument[1]
        ):
            return True
        if operation.name == "CATEGORY" and chr(code) in category(argument.name):
            return True
    return False


def category(name: str) -> str:
    """Some characters of a category such as `CATEGORY_NOT_DIGIT`."""
    kind = name.rpartition("_")[2]
    tests = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "LINEBREAK": r"\n"}
    if "_NOT_" in name:
        return re.sub(tests[kind], "", ANY)
    return CATEGORIES[kind] + "".join(re.findall(tests[kind], ANY))


class Sampler:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        # Some samples have few of a pattern's optional parts, and some have most.
        self.density = rng.choice((0.15, 0.4, 0.6, 0.85))
        self.groups: dict[int, str] = {}
        self.fuel = 4 * LONGEST

    def sequence(self, items: Any) -> str:
        return "".join(self.item(operation.name, argument) for operation, argument in items)

    def item(self, kind: str, argument: Any) -> str:
        self.fuel -= 1
        if self.fuel < 0:
            return ""
        if kind == "LITERAL":
            return chr(argument)
        if kind in ("ANY", "NOT_LITERAL"):
            return self.rng.choice(ANY.replace("\n" if kind == "ANY" else chr(argument), ""))
        if kind == "IN":
            return self.member(argument)
        if kind == "BRANCH":
            return self.sequence(self.rng.choice(argument[1]))
        if kind == "SUBPATTERN":
            self.groups[argument[0]] = self.sequence(argument[-1])
            return self.groups[argument[0]]
        if kind == "ATOMIC_GROUP":
            return self.sequence(argument)
        if kind.endswith("_REPEAT"):
            return "".join(self.sequence(argument[2]) for _ in range(self.count(*argument[:2])))
        if kind == "GROUPREF":
            return self.groups.get(argument, "")
        if kind == "GROUPREF_EXISTS":
            return self.sequence(argument[1] if argument[0] in self.groups else argument[2] or [])
        # What a lookaround asks for is written down half of the time, since it may overlap with its neighbours.
        return self.sequence(argument[1]) if kind == "ASSERT" and self.rng.random() < 0.5 else ""

    def count(self, least: int, most: int) -> int:
        count = min(least, LONGEST)
        while count < min(most, least + 6) and self.rng.random() < (self.density if count == 0 else 0.4):
            count += 1
        return count

    def member(self, members: list[tuple[Any, Any]]) -> str:
        if members[0][0].name == "NEGATE":
            return self.rng.choice([letter for letter in ANY if not is_member(ord(letter), members[1:])] or ["\u0416"])
        operation, argument = self.rng.choice(members)
        if operation.name == "CATEGORY":
            return self.rng.choice(category(argument.name)[: len(DIGITS)])
        if operation.name == "LITERAL":
            return chr(argument)
        if argument == (ord("0"), ord("9")):
            return self.rng.choice(DIGITS)
        return chr(self.rng.choice((*argument, self.rng.randint(*argument))))


@functools.lru_cache(maxsize=512)
def samples(pattern: re.Pattern[Any]) -> list[bytes]:
    """Some texts in which it finds a match, as UTF-8. They are the same in every run."""
    rng, found = random.Random(0), {}
    try:
        parsed = importlib.import_module(PARSER).parse(pattern.pattern, pattern.flags)
        texts = [Sampler(rng).sequence(parsed) for _ in range(2 * SAMPLES)]
    except Exception:
        return []
    for text in texts:
        is_of_bytes = isinstance(pattern.pattern, bytes)
        encoded = text.encode("latin-1" if is_of_bytes else "utf-8", "ignore")
        if len(text) <= LONGEST and pattern.search(encoded if is_of_bytes else text):
            found[encoded] = True
    return list(found)[:SAMPLES]

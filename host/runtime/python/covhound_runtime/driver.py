"""Makes the calls of one test of a module, and writes them down as pytest statements with checks of what they did."""

from __future__ import annotations

import builtins
import io
import itertools
import keyword
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, Callable

from . import probes
from .drawing import Drawer, Supply
from .spelling import LONGEST, attribute_checks, checks, spell
from .subject import Stop, Subject, Unfit

MOST_CALLS = 20
MOST_YIELDS = 20
STDIN_SITE = 4091
TAKEN = ("asyncio", "capsys", "give_stdin", "itertools", "pytest", "raised", "result", "self")


def variable_for(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name).lower()


def peers_of(functions: list[dict[str, Any]], first: int) -> list[int]:
    """The functions that a test may call after its first: those of the same class, or those that share globals."""
    owner = functions[first].get("owner")
    return [at for at, each in enumerate(functions) if each.get("owner") == owner and (owner or each.get("has_state"))]


def chosen_functions(drawer: Drawer, functions: list[dict[str, Any]]) -> Iterator[int]:
    """The index of each function that a test calls. Its arguments must be drawn before the next is asked for."""
    at = drawer.choose(len(functions), 1)
    peers = peers_of(functions, at)
    for _ in range(MOST_CALLS):
        yield at
        if at not in peers or not drawer.goes_on(2):
            return
        at = peers[drawer.choose(len(peers), 3)]


class DrawnStdin(io.RawIOBase):
    """Draws a line whenever a call wants more, and remembers them all for the test to give."""

    def __init__(self, supply: Supply) -> None:
        self.supply, self.drawn, self.used = supply, b"", 0
        self.is_importing = True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # An exported test gives its stdin only after the import.
        if self.is_importing:
            raise Unfit
        if self.used == len(self.drawn):
            self.drawn += self.supply.line(STDIN_SITE)
        given = self.drawn[self.used : self.used + len(buffer)]
        buffer[: len(given)] = given
        self.used += len(given)
        return len(given)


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


class Driver:
    def __init__(self, subject: Subject, supply: Supply, is_observed: bool, output_room: int) -> None:
        self.subject, self.is_observed = subject, is_observed
        self.alias: str = subject.interface["alias"]
        self.drawer = Drawer(supply, subject.interface)
        # Like pytest's own, it has a `buffer` and refuses what is not Unicode.
        self.printed = Stdout(output_room)
        self.output = io.TextIOWrapper(self.printed, "UTF-8", newline="", write_through=True)
        self.stdin = DrawnStdin(supply)
        self.transcript: list[str] = []
        self.announce: Callable[[str], object] = lambda _: None
        self.names: dict[str, Any] = {"itertools": itertools, "__name__": "test_calm"}
        # It ended in an exception that the subject did not mean to raise.
        self.is_doubtful = False
        self.is_guessed = False
        self.may_change_state = False
        self.has_unread_output = False
        self.is_disturbed = False

    def disturb(self) -> None:
        """How a test runner spells its streams' encoding is its own affair, and so is what it calls the test."""
        self.is_disturbed = True
        self.output.reconfigure(encoding="utf8")
        self.names["__name__"] = "test_disturbed"

    def run(self, load: Callable[[], ModuleType]) -> None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(self.stdin), "utf-8", "surrogateescape", "\n")
        sys.stdout = self.output
        self.names[self.alias] = load()
        self.has_unread_output, self.stdin.is_importing = bool(self.take_output()), False
        self.make_calls()
        self.take_output()
        if self.stdin.drawn:
            self.transcript.insert(0, f"give_stdin({spell(self.stdin.drawn.decode('utf-8', 'surrogateescape'))})")

    def take_output(self) -> str:
        """Output that is not UTF-8 would fail pytest's capture, and so would a closed stream."""
        if self.printed.was_closed:
            raise Unfit
        try:
            return self.printed.getvalue().decode()
        except UnicodeDecodeError:
            raise Unfit from None
        finally:
            self.printed.seek(0)
            self.printed.truncate()

    def make_calls(self) -> None:
        functions, target = self.subject.interface["functions"], self.alias
        for nth, at in enumerate(chosen_functions(self.drawer, functions)):
            function, owner = functions[at], functions[at].get("owner")
            if nth == 0:
                self.may_change_state = function.get("has_state", False)
            if nth == 0 and owner:
                target, parameters = self.new_name(variable_for(owner)), self.subject.interface["classes"][owner]
                constructor = {"name": owner, "parameters": parameters, "is_guessed": True}
                if not self.call(constructor, self.alias, len(functions), target):
                    return
            if function.get("is_gone"):
                raise Unfit
            if function["name"] != "__init__" and not self.call(function, target, at):
                return

    def new_name(self, wanted: str) -> str:
        if keyword.iskeyword(wanted) or hasattr(builtins, wanted) or wanted in TAKEN:
            wanted = "my_" + wanted
        numbered = itertools.chain([wanted], (f"{wanted}_{number}" for number in itertools.count(2)))
        name = next(name for name in numbered if name not in self.names)
        self.names[name] = None
        return name

    def call(self, function: dict[str, Any], target: str, index: int, result_name: str = "result") -> bool:
        """Says whether it returned."""
        drawn = self.drawer.arguments(function["parameters"], 4 + index)
        self.is_guessed |= function.get("is_guessed", False) or self.drawer.has_own_shape
        leads, texts = [lead for _, lead, _ in drawn], [text for _, _, text in drawn]
        if function.get("wrapping", "").startswith("asyncio"):
            self.names["asyncio"] = __import__("asyncio")

        def written(arguments: list[str]) -> str:
            # `*[1, 2]` reads better without its brackets.
            parts = [text[1:-1] if lead + text[0] == "*[" else lead + text for lead, text in zip(leads, arguments)]
            listed = "" if function.get("is_property") else f"({', '.join(filter(None, parts))})"
            return str(function.get("wrapping", "{}").format(f"{target}.{function['name']}{listed}", MOST_YIELDS))

        self.announce(written(texts))
        held = self.names[target] if target != self.alias and self.is_observed else None
        state = attribute_checks(target, held)
        try:
            if self.is_observed:
                values = self.names["_arguments"] = [eval(text, self.names) for text in texts]
                before = [checks("", value) for value in values]
                result = self.evaluate(written([f"_arguments[{at}]" for at in range(len(texts))]))
            else:
                result = eval(written(texts), self.names)
        except (Stop, MemoryError):
            raise
        except BaseException as error:
            self.expect_exception(written(texts), error)
            return False
        self.names[result_name] = result
        if index == len(self.subject.result_counters):
            probes.counts[self.subject.constructor_counters[function["name"]]] += 1
        elif type(result) in probes.PLAIN_TYPES:
            probes.counts[self.subject.result_counters[index] + (not result)] += 1
        if not self.is_observed:
            return True

        changes = []
        for at, value in enumerate(values):
            if checks("", value) != before[at]:
                name = self.new_name(drawn[at][0])
                self.transcript.append(f"{name} = {texts[at]}")
                texts[at] = name
                changes += checks(name, value)
        changes += [check for check in attribute_checks(target, held) if check not in state]
        if result is None and function.get("returns_nothing") and (changes or self.printed.tell()):
            self.write(written(texts))
        else:
            self.write(f"{result_name} = {written(texts)}")
            self.transcript += (checks if result_name == "result" else attribute_checks)(result_name, result)
        self.transcript += changes
        return True

    def evaluate(self, call: str) -> Any:
        """Code that looks at its caller, as a logger does, finds another one in a disturbed run."""
        return eval(compile(f"(lambda: {call})()", "other.py", "eval") if self.is_disturbed else call, self.names)

    def write(self, *statement: str) -> None:
        printed = self.take_output()
        if printed and self.has_unread_output:
            self.transcript.append("capsys.readouterr()")
            self.has_unread_output = False
        self.transcript += statement
        if len(printed) > LONGEST:
            self.transcript.append(f"assert len(capsys.readouterr().out) == {len(printed)}")
        elif printed:
            self.transcript.append(f"assert capsys.readouterr().out == {spell(printed)}")

    def expect_exception(self, call: str, error: BaseException) -> None:
        is_meant = self.subject.is_meant(error)
        is_our_mistake = self.is_guessed and not is_meant and isinstance(error, (TypeError, AttributeError))
        # How deep a recursion can go depends on who calls it.
        if is_our_mistake or isinstance(error, (RecursionError, KeyboardInterrupt)):
            raise Unfit
        self.is_doubtful = not is_meant and not isinstance(error, SystemExit)
        own = vars(self.names[self.alias])
        kind = next(
            kind for kind in type(error).__mro__ if kind.__module__ == "builtins" or own.get(kind.__name__) is kind
        )
        name = kind.__name__ if kind.__module__ == "builtins" else f"{self.alias}.{kind.__name__}"
        said = checks("raised.value.args", error.args) if error.args and not self.is_doubtful else []
        self.write(f"with pytest.raises({name}){' as raised' * bool(said)}:", f"    {call}")
        self.transcript += said

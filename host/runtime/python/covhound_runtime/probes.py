"""What instrumented code calls: counters, a budget of steps, and guards on costly operations."""

from __future__ import annotations

import builtins
import math
from collections import defaultdict
from typing import Any, NoReturn

from .subject import Stop

# The ends of runtime/worker/wire.h.
EXITED, CRASHED, TOO_MANY_STEPS, ENDLESS_READS, BLOCKED, TOO_MUCH_OUTPUT, TOO_MUCH_MEMORY = 0, 2, 3, 4, 5, 6, 7
UNFIT, REFUSED = 9, 10
PLAIN_TYPES = frozenset((bool, int, float, str, bytes, list, tuple, dict, set, type(None)))
SEQUENCES = (str, bytes, list, tuple)
NUMBERS = (int, float)

# It holds only the counters that a run has passed, so the cost of a run does not grow with the size of the subject.
counts: defaultdict[int, int] = defaultdict(int)
# Turns of loops, and calls.
ticks_left = 1 << 60
# It stays set even if the subject catches the exception.
end = EXITED


def stop(why: int) -> NoReturn:
    global end
    end = end or why
    raise Stop


def tick() -> None:
    global ticks_left
    ticks_left -= 1
    if ticks_left < 0:
        stop(TOO_MANY_STEPS)


def charge(ticks: int) -> None:
    global ticks_left
    ticks_left -= ticks
    if ticks_left < 0:
        stop(TOO_MANY_STEPS)


def turn(counter: int) -> bool:
    """One turn of a comprehension."""
    counts[counter] += 1
    tick()
    return True


def truth(counter: int, value: Any) -> Any:
    # Asking another type could run the subject's code once more than it would run.
    if type(value) in PLAIN_TYPES:
        counts[counter + (not value)] += 1
    return value


def at_boundary(counter: int, left: Any, right: Any, step: int) -> Any:
    """Counts a comparison whose sides are equal, and with the next counter one that is a `step` from that.

    Those two give different results, and between them show that a limit is not off by one.
    """
    if type(left) in NUMBERS and type(right) in NUMBERS:
        if left == right:
            counts[counter] += 1
        elif left == right + step and type(left) is type(right) is int:
            counts[counter + 1] += 1
    return right


def charge_product(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        if ticks := (left.bit_length() + 64) * (right.bit_length() + 64) >> 15:
            charge(ticks)
    elif type(left) in SEQUENCES and type(right) is int:
        charge(max(0, len(left) * right) >> 3)
    elif type(left) is int and type(right) in SEQUENCES:
        charge_product(right, left)
    return right


def charge_power(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and abs(left) > 1 and right > 64:
        charge(int(math.log2(abs(left)) * min(right, 1 << 60)) ** 2 >> 17)
    return right


def charge_shift(left: Any, right: Any) -> Any:
    if type(right) is int and right > 64:
        charge(right >> 4)
    return right


def sized(numbers: Any) -> Any:
    """A range that no loop of the subject's own goes through."""
    if type(numbers) is range:
        charge(max(0, (numbers.stop - numbers.start) // numbers.step) >> 2)
    return numbers


def grown(text: Any) -> Any:
    """The result of a call that may make a text many times longer, and so must not be repeated for free."""
    if type(text) in (str, bytes) and len(text) > 1000:
        charge(len(text) >> 2)
    return text


def install(**more: object) -> None:
    names = {
        "counts": counts,
        "tick": tick,
        "turn": turn,
        "truth": truth,
        "sized": sized,
        "grown": grown,
        "charge_Mult": charge_product,
        "charge_Pow": charge_power,
        "charge_LShift": charge_shift,
        "Mult": lambda left, right: left * charge_product(left, right),
        "Pow": lambda left, right: left ** charge_power(left, right),
        "LShift": lambda left, right: left << charge_shift(left, right),
        "Lt": lambda counter, left, right: left < at_boundary(counter, left, right, -1),
        "LtE": lambda counter, left, right: left <= at_boundary(counter, left, right, 1),
        "Gt": lambda counter, left, right: left > at_boundary(counter, left, right, 1),
        "GtE": lambda counter, left, right: left >= at_boundary(counter, left, right, -1),
        **more,
    }
    vars(builtins).update({"_covhound_" + name: value for name, value in names.items()})

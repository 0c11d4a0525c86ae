"""The environment and the clocks that a test runs with. templates/tests.py.jinja sets up the same."""

from __future__ import annotations

import datetime
import gc
import os
import selectors
import sys
import time
from types import FrameType
from typing import Any, Callable

CLOCKS = ("time", "monotonic", "perf_counter")
# A script that sleeps for longer, in seconds, is no test.
LONGEST_SLEEP = 1
# 41 days, 5 hours, 7 minutes and 11 seconds, so that every field of a date moves.
CALENDAR_STEP = ((41 * 24 + 5) * 60 + 7) * 60 + 11


def set_environment(variables: dict[str, str]) -> None:
    """The time zone and the locale are set below `os.environ`, so that this holds only the test's own variables."""
    os.environ.clear()
    os.putenv("LC_CTYPE", "C.UTF-8")
    os.putenv("TZ", "UTC0")
    # NumPy would reserve memory for a thread on every core, which on a large machine is more than a subject may have.
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    time.tzset()
    os.environ.update(variables)


def tie_calendar_to_clock() -> None:
    """Makes all that tells the date ask `time.time`, so that shifting this one function shifts them all."""

    def tie(name: str) -> None:
        real = getattr(time, name)
        setattr(time, name, lambda seconds=None: real(time.time() if seconds is None else seconds))

    for name in ("localtime", "gmtime", "ctime"):
        tie(name)
    real_strftime = time.strftime
    time.strftime = lambda form, *moment: real_strftime(form, *(moment or [time.localtime()]))
    time.time_ns = lambda: int(time.time() * 1e9)

    # These types read the clock in C and take no new attributes. Subclasses in their place would change what
    # `isinstance` and `repr` say, so their own dictionaries are changed, before anything has looked there.
    of_date, of_datetime = (gc.get_referents(vars(kind))[0] for kind in (datetime.date, datetime.datetime))
    of_date["today"] = classmethod(lambda kind: kind.fromtimestamp(time.time()))
    of_datetime["now"] = classmethod(lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    of_datetime["utcnow"] = classmethod(lambda kind: kind.now(datetime.timezone.utc).replace(tzinfo=None))


def watch_environment(on_lookup: Callable[[str, FrameType], None]) -> None:
    """Tells of each variable that is looked up, and of the code that asked for it."""
    real_lookup = type(os.environ).__getitem__

    def look_up(environment: Any, name: Any) -> Any:
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc") and frame.f_back:
            frame = frame.f_back
        if isinstance(name, str):
            on_lookup(name, frame)
        return real_lookup(environment, name)

    type(os.environ).__getitem__ = look_up  # type: ignore[method-assign]


class VirtualTime:
    """Makes each sleep return at once, and moves the clocks on instead."""

    def __init__(self, on_sleep: Callable[[float], None] | None) -> None:
        """`on_sleep` is told the seconds slept so far."""
        self.slept = 0.0
        # How far the clocks are ahead of the real ones.
        self.lead = 0.0
        real_sleep, real_select = time.sleep, selectors.DefaultSelector.select

        def sleep(seconds: float) -> None:
            # The real one still refuses a negative time.
            real_sleep(min(seconds, 0))
            self.slept += seconds
            self.lead += seconds
            if on_sleep:
                on_sleep(self.slept)

        def select(selector: Any, timeout: float | None = None) -> Any:
            # An event loop sleeps here. It has only its own wake-up socket to wait for, and no thread can use that.
            threading = sys.modules.get("threading")
            if timeout and len(selector.get_map()) == 1 and (not threading or threading.active_count() == 1):
                sleep(timeout)
                timeout = 0
            return real_select(selector, timeout)

        time.sleep = sleep
        selectors.DefaultSelector.select = select  # type: ignore[method-assign, assignment]
        for name in CLOCKS:
            self.move_clock(name)

    def start(self, lead: float) -> None:
        """Forgets the sleeps of an earlier run."""
        self.slept, self.lead = 0.0, lead

    def move_clock(self, name: str) -> None:
        real = getattr(time, name)
        setattr(time, name, lambda: real() + self.lead)
        setattr(time, name + "_ns", lambda: int((real() + self.lead) * 1e9))

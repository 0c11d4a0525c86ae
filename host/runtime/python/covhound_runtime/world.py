"""The environment and the clocks that a test runs with. templates/tests.py.jinja sets up the same."""

from __future__ import annotations

import os
import selectors
import sys
import time
from typing import Any, Callable

CLOCKS = ("time", "monotonic", "perf_counter")
# A script that sleeps for longer, in seconds, is no test.
LONGEST_SLEEP = 1


def set_environment(variables: dict[str, str]) -> None:
    """The time zone and the locale are set below `os.environ`, so that this holds only the test's own variables."""
    os.environ.clear()
    os.putenv("LC_CTYPE", "C.UTF-8")
    os.putenv("TZ", "UTC0")
    time.tzset()
    os.environ.update(variables)


class VirtualTime:
    """Makes each sleep return at once, and moves the clocks on instead."""

    def __init__(self, on_sleep: Callable[[float], None] | None) -> None:
        """`on_sleep` is told the seconds slept so far."""
        self.slept = 0.0
        real_sleep, real_select = time.sleep, selectors.DefaultSelector.select

        def sleep(seconds: float) -> None:
            # The real one still refuses a negative time.
            real_sleep(min(seconds, 0))
            self.slept += seconds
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

    def move_clock(self, name: str) -> None:
        real = getattr(time, name)
        setattr(time, name, lambda: real() + self.slept)
        setattr(time, name + "_ns", lambda: int((real() + self.slept) * 1e9))

"""Runs one test in a fresh process: `plain`, `probed` for its counters, or `judged` under coverage.py."""

from __future__ import annotations

import atexit
import json
import os
import sys
import time

from . import probes
from .subject import Stop, Subject
from .world import LONGEST_SLEEP, VirtualTime, set_environment

# As the driver of a C library does.
REJECTED = 97
VARIABLE_PREFIX = "COVHOUND_ENV_"


def read_values(path: str) -> list[float]:
    with open(path) as file:
        return [int(word) if word.lstrip("-").isdigit() else float(word) for word in file.read().split()]


def start_coverage(path: str, folder: str) -> None:
    from .verdict import new_coverage

    measure = new_coverage(path, folder)
    atexit.register(measure.save)
    atexit.register(measure.stop)
    measure.start()


def save_counts(folder: str) -> None:
    with open(os.path.join(folder, "counts.json"), "w") as file:
        json.dump(probes.counts, file)


def run_functions(subject: Subject, values: list[float], mode: list[str], is_disturbed: bool) -> None:
    """In the mode `import` it only loads the module. In `announce` it tells of each call before it makes it."""
    from .drawing import Supply
    from .driver import Driver

    # What the module writes to descriptor 1 by itself must not get into the transcript.
    transcript = open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    driver = Driver(subject, Supply(values, sys.stdin.buffer.read()), True, 1 << 20)
    if mode == ["import"]:
        subject.load()
        return
    if mode:
        driver.announce = lambda call: print(call, file=transcript, flush=True)
    if is_disturbed:
        driver.disturb()
    with transcript:
        try:
            driver.run(subject.load)
        except Stop:
            transcript.write("" if mode else "# The arguments no longer fit.\n")
            sys.exit(REJECTED)
        finally:
            sys.stdout = sys.__stdout__
        transcript.writelines(f"{line}\n" for line in driver.transcript if not mode)


def end_long_sleep(seconds: float) -> None:
    if seconds > LONGEST_SLEEP:
        os._exit(REJECTED)


def main() -> None:
    build, given, real_sleep = sys.argv.pop(1), dict(os.environ), time.sleep
    values, folder = read_values(given["COVHOUND_VALUES"]), given["GCOV_PREFIX"]
    disturbance = int(given.get("COVHOUND_DISTURB", 0))
    names = [name for name in given if name.startswith(VARIABLE_PREFIX)]
    set_environment({name.removeprefix(VARIABLE_PREFIX): given[name] for name in sorted(names)})
    if disturbance:
        # Before the subject's folder joins the path, where a file may have the name of a standard module.
        from .variation import Variation

    subject = Subject("probed" if build == "probed" else "plain")
    probes.install(subject.counters)
    if build == "probed":
        atexit.register(save_counts, folder)
    elif build == "judged":
        start_coverage(subject.path, folder)
    # Only a run that confirms a new test is disturbed, so a stored test that sleeps longer can still be checked.
    VirtualTime(end_long_sleep if disturbance and subject.is_script else None)
    if disturbance:
        Variation(disturbance, given["COVHOUND_CONSULTED"], real_sleep).install(subject.is_script)
    sys.argv[0] = os.path.basename(subject.path)
    if subject.is_script:
        subject.load()
    else:
        mode, sys.argv[1:] = sys.argv[1:], []
        run_functions(subject, values, mode, bool(disturbance))

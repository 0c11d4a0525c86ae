"""Runs one test in a fresh process: `plain`, `probed` for its counters, or `judged` under coverage.py."""

from __future__ import annotations

import atexit
import json
import os
import sys
import time

from . import probes
from .subject import Stop, Subject

# As the driver of a C library does.
REJECTED = 97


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


def run_functions(subject: Subject, values: list[float]) -> None:
    """With the argument `import` it only loads the module. With `announce` it tells of each call before it makes it."""
    from .drawing import Supply
    from .driver import Driver

    stdout, driver = sys.stdout, Driver(subject, Supply(values, sys.stdin.buffer.read()), True, 1 << 20)
    if sys.argv[1:] == ["import"]:
        subject.load()
        return
    if sys.argv[1:]:
        driver.announce = lambda call: print(call, file=stdout, flush=True)
    try:
        driver.run(subject.load)
    except Stop:
        stdout.write("" if sys.argv[1:] else "# The arguments no longer fit.\n")
        sys.exit(REJECTED)
    finally:
        sys.stdout = stdout
    stdout.writelines(f"{line}\n" for line in driver.transcript if not sys.argv[1:])


def main() -> None:
    build, values, folder = sys.argv.pop(1), read_values(os.environ["COVHOUND_VALUES"]), os.environ["GCOV_PREFIX"]
    os.environ.clear()
    subject = Subject("probed" if build == "probed" else "plain")
    probes.install(subject.counters)
    time.sleep = lambda _: None
    if build == "probed":
        atexit.register(save_counts, folder)
    elif build == "judged":
        start_coverage(subject.path, folder)
    if subject.is_script:
        sys.argv[0] = os.path.basename(subject.path)
        subject.load()
    else:
        run_functions(subject, values)

"""Measures runs with coverage.py, and asks what it makes of all those whose arcs lie in a folder."""

from __future__ import annotations

import json
import os
import re
import sys

import coverage

from .subject import Subject

ARCS_FILE = "arcs.jsonl"


def new_coverage(subject: Subject) -> coverage.Coverage:
    # From Python 3.14 on the default core uses `sys.monitoring`, and misses some branches that were taken.
    os.environ["COVERAGE_CORE"] = "ctrace"
    patterns = [re.sub(r"[\[\]*]", "?", subject.paths[name]) for name in subject.tested]
    return coverage.Coverage(data_file=None, branch=True, config_file=False, include=patterns)


def start_coverage(subject: Subject) -> coverage.Coverage:
    measure = new_coverage(subject)
    measure.start()
    del os.environ["COVERAGE_CORE"]
    return measure


def save_arcs(measure: coverage.Coverage, folder: str) -> None:
    measure.stop()
    data = measure.get_data()
    with open(os.path.join(folder, ARCS_FILE), "a") as file:
        print(json.dumps({path: data.arcs(path) for path in data.measured_files()}), file=file)


def main() -> None:
    subject, folder = Subject("plain"), sys.argv[1]
    paths = [subject.paths[name] for name in subject.tested]
    arcs: dict[str, set[tuple[int, int]]] = {path: set() for path in paths}
    with open(os.path.join(folder, ARCS_FILE), "a+") as file:
        file.seek(0)
        for line in file:
            for path, taken in json.loads(line).items():
                arcs.get(path, set()).update(map(tuple, taken or ()))
    measure = new_coverage(subject)
    measure.get_data().add_arcs(arcs)
    measure.json_report(paths, outfile=os.path.join(folder, "verdict.json"))
    with open(os.path.join(folder, "verdict.json")) as file:
        measured = {os.path.abspath(path): each for path, each in json.load(file)["files"].items()}
    json.dump([measured[path] for path in paths], sys.stdout)

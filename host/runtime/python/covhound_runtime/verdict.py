"""What coverage.py makes of the runs whose data lie in a folder."""

from __future__ import annotations

import json
import os
import re
import sys

import coverage

from .subject import read_json


def new_coverage(path: str, folder: str) -> coverage.Coverage:
    pattern = re.sub(r"[\[\]*]", "?", path)
    return coverage.Coverage(
        os.path.join(folder, "coverage"), data_suffix=True, branch=True, config_file=False, include=[pattern]
    )


def main() -> None:
    path, folder = read_json("request.json")["path"], sys.argv[1]
    measure = new_coverage(path, folder)
    measure.combine([folder])
    # With no test there are no data, and then it would not count branches.
    measure.get_data().add_arcs({path: []})
    measure.json_report([path], outfile=os.path.join(folder, "verdict.json"))
    with open(os.path.join(folder, "verdict.json")) as file:
        (measured,) = json.load(file)["files"].values()
    json.dump(measured, sys.stdout)

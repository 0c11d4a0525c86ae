"""Runs the one test of a suite under coverage.py, and tells how it went. Only ever started in the confinement."""

from __future__ import annotations

import ast
import json
import os
import random
import re
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

import coverage

SUITE = "suite.py"
LONGEST_DETAIL = 200


class ResultKeeper(ast.NodeTransformer):
    """Passes each result of the function through `keep`, so that a failure can show the last one."""

    def __init__(self, function: str) -> None:
        self.function = function
        self.last: list[object] = []

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        is_wanted = isinstance(node.func, ast.Name) and node.func.id == self.function
        return ast.Call(ast.Name("__keep__", ast.Load()), [node], []) if is_wanted else node

    def keep(self, result: object) -> object:
        self.last = [result]
        return result


def shown(value: object) -> str:
    """Short, and the same in every run."""
    try:
        text = repr(value)
    except Exception:
        text = f"a {type(value).__name__}"
    text = re.sub(r" at 0x[0-9a-f]+", "", text.replace(FOLDER, "."))
    text = text.encode(errors="backslashreplace").decode()
    return text if len(text) <= LONGEST_DETAIL else text[:LONGEST_DETAIL] + "..."


def verdict_on(error: BaseException, function: str, results: list[object]) -> tuple[str, str]:
    frames = traceback.extract_tb(error.__traceback__)
    files = {frame.filename for frame in frames[1:] if not frame.filename.startswith("<frozen ")}
    is_the_tests_own = files <= {SUITE}
    if isinstance(error, (NameError, ImportError)) and is_the_tests_own:
        return "invalid", f"it raised {shown(error)}"
    is_check = (isinstance(error, AssertionError) and is_the_tests_own) or type(error).__name__ == "Failed"
    if is_check and results:
        return "failed", f"{function} returned {shown(results[0])}"
    return "failed", f"raised {shown(error)}"


def run(job: dict[str, Any]) -> dict[str, Any]:
    path = os.path.realpath(job["path"])
    if job["source"] is not None:
        Path(path).write_bytes(job["source"].encode())
    keeper = ResultKeeper(job["function"])
    suite = ast.fix_missing_locations(keeper.visit(ast.parse(job["suite"])))
    scope: dict[str, Any] = {"__name__": "suite", "__file__": SUITE, "__keep__": keeper.keep}
    judge = coverage.Coverage(data_file=None, config_file=False, include=[re.sub(r"[][*?]", "?", path)])
    if "pytest" in job["suite"].partition("def test_")[2]:
        # Its start is not the test's time.
        __import__("pytest")
    random.seed(0)
    try:
        exec(compile(suite, SUITE, "exec"), scope)
    except BaseException as error:
        return {"verdict": "invalid", "detail": f"its import raised {shown(error)}", "statements": [], "lines": []}

    verdict, detail = "passed", ""
    judge.start()
    # Neither signal is handled, so either ends the process, even in the middle of C code.
    signal.setitimer(signal.ITIMER_PROF, job["cpu_seconds"])
    signal.setitimer(signal.ITIMER_REAL, job["wall_seconds"])
    try:
        try:
            scope["test_01"]()
        finally:
            judge.stop()
    except BaseException as error:
        verdict, detail = verdict_on(error, job["function"], keeper.last)
    for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL):
        signal.setitimer(timer, 0)

    _, statements, _, missing, _ = judge.analysis2(path)
    first, last = job["body"]
    statements = [line for line in statements if first <= line <= last]
    lines = [line for line in statements if line not in missing]
    return {"verdict": verdict, "detail": detail, "statements": statements, "lines": lines}


def main() -> None:
    job = json.load(sys.stdin)
    # What the test prints must not mix with the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    process = os.getpid()
    result = json.dumps(run(job))
    if os.getpid() == process:
        answer.write(result)
        answer.flush()
    # A thread that the test left running would hold up an orderly exit.
    os._exit(0)


FOLDER = os.getcwd()
main()

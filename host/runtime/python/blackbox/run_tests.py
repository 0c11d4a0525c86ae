"""Runs suites of one test under coverage.py, and tells how each went. Only ever started in the confinement.

Each gets a fork and an empty folder. This process never imports the implementation, so they share nothing of it.
"""

from __future__ import annotations

import ast
import contextlib
import json
import os
import random
import re
import select
import shutil
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import coverage

SUITE = "suite.py"
LONGEST_DETAIL = 200
CELL = os.getcwd()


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
    text = re.sub(r" at 0x[0-9a-f]+", "", re.sub(re.escape(CELL) + r"/\d+", ".", text))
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


def judge_of(path: str) -> coverage.Coverage:
    return coverage.Coverage(data_file=None, config_file=False, include=[re.sub(r"[][*?]", "?", path)])


def run(job: dict[str, Any], text: str) -> dict[str, Any]:
    path = os.path.realpath(job["path"])
    if job["source"] is not None:
        Path(path).write_bytes(job["source"].encode())
    keeper = ResultKeeper(job["function"])
    suite = ast.fix_missing_locations(keeper.visit(ast.parse(text)))
    scope: dict[str, Any] = {"__name__": "suite", "__file__": SUITE, "__keep__": keeper.keep}
    random.seed(0)
    try:
        exec(compile(suite, SUITE, "exec"), scope)
    except BaseException as error:
        return {"verdict": "invalid", "detail": f"its import raised {shown(error)}", "statements": [], "lines": []}

    verdict, detail, judge = "passed", "", judge_of(path)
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


def serve(job: dict[str, Any], text: str, folder: str, answer: int) -> NoReturn:
    """The whole life of a fork."""
    process = os.getpid()
    try:
        os.setpgid(0, 0)
        os.chdir(folder)
        os.environ["TMPDIR"] = folder
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        result = json.dumps(run(job, text))
        # The test may have forked too.
        if os.getpid() == process:
            os.write(answer, result.encode())
    finally:
        # A thread that the test left running would hold up an orderly exit.
        os._exit(0)


def run_alone(job: dict[str, Any], text: str, folder: str) -> Any:
    os.mkdir(folder)
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        serve(job, text, folder, writer)
    os.close(writer)
    is_in_time = bool(select.select([reader], [], [], job["backstop_seconds"])[0])
    answer = b""
    while select.select([reader], [], [], 0)[0] and (part := os.read(reader, 1 << 16)):
        answer += part
    os.close(reader)
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(OSError):
            kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    shutil.rmtree(folder, ignore_errors=True)

    with contextlib.suppress(ValueError):
        return json.loads(answer)
    if not is_in_time or -status in (signal.SIGPROF, signal.SIGALRM):
        return {"verdict": "timed-out", "detail": f"did not end within {job['cpu_seconds']:g} s"}
    how = f"signal {-status}" if status < 0 else f"exit status {status}"
    return {"verdict": "crashed", "detail": f"ended Python with {how}"}


def main() -> None:
    job = json.load(sys.stdin)
    # What these load is then loaded once, and not in a test's time.
    warming = judge_of(SUITE)
    warming.start()
    warming.stop()
    if any("pytest" in text.partition("def test_")[2] for text in job["suites"]):
        __import__("pytest")
    json.dump([run_alone(job, text, f"{CELL}/{at}") for at, text in enumerate(job["suites"])], sys.stdout)


main()

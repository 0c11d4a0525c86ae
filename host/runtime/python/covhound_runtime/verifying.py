"""Runs the code of a stored test, which is the very text that is exported, without the cost of starting pytest."""

from __future__ import annotations

import ast
import io
import math
import sys
from types import SimpleNamespace, TracebackType
from typing import Any

from .driver import HELPERS
from .streams import Capture
from .subject import Stop, Subject

FILE_NAME = "<test>"
LONGEST_VALUE = 2000


class NoException(BaseException):
    pass


class Raises:
    """Stands for `pytest.raises`."""

    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind
        self.value: BaseException | None = None

    def __enter__(self) -> Raises:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: TracebackType | None) -> bool:
        if error is None:
            raise NoException
        self.value = error
        return isinstance(error, self.kind)


class Approx:
    """Stands for `pytest.approx`, with its tolerances."""

    def __init__(self, expected: float, nan_ok: bool = False) -> None:
        self.expected, self.nan_ok = expected, nan_ok

    def __eq__(self, actual: Any) -> bool:
        try:
            if math.isnan(self.expected):
                return self.nan_ok and math.isnan(actual)
            return bool(abs(self.expected - actual) <= max(1e-6 * abs(self.expected), 1e-12))
        except (TypeError, OverflowError):
            return False


def give_stdin(text: str) -> None:
    data = io.BytesIO(text.encode("utf-8", "surrogateescape"))
    sys.stdin = io.TextIOWrapper(data, "utf-8", "surrogateescape", "\n")


def shown(value: Any) -> str:
    try:
        return ascii(value)[:LONGEST_VALUE]
    except Exception:
        return f"<{type(value).__name__}>"


class Verifier(ast.NodeTransformer):
    """Gives back the code as it would have to be in order to pass. A check that fails does not end the test."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.lines: list[str | None] = list(code.split("\n"))
        self.asserts: list[ast.Assert] = []
        self.actual: Any = None

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.asserts.append(node)
        test = node.test
        if isinstance(test, ast.Compare):
            kept = ast.Call(ast.Name("_keep", ast.Load()), [test.left], [])
            test = ast.Compare(kept, test.ops, test.comparators)
        check = ast.Call(ast.Name("_check", ast.Load()), [ast.Constant(len(self.asserts) - 1), test], [])
        return ast.copy_location(ast.Expr(check), node)

    def keep(self, actual: Any) -> Any:
        self.actual = actual
        return actual

    def check(self, index: int, holds: Any) -> None:
        if holds:
            return
        node = self.asserts[index]
        if isinstance(node.test, ast.Compare):
            sign = "is" if self.actual is None or type(self.actual) is bool else "=="
            written = " ".join((ast.get_source_segment(self.code, node.test.left) or "").split("\n"))
            written = f"({written})" if isinstance(node.test.left, ast.Compare) else written
            now = f"assert {written} {sign} {shown(self.actual)}"
        else:
            now = f"assert not {ast.unparse(node.test)}"
        last = node.end_lineno or node.lineno
        self.lines[node.lineno - 1 : last] = [" " * node.col_offset + now, *[None] * (last - node.lineno)]

    def note_exception(self, error: BaseException) -> None:
        trace, line = error.__traceback__, 0
        while trace:
            line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == FILE_NAME else line
            trace = trace.tb_next
        statements = [node for node in ast.parse(self.code).body if node.lineno <= line]
        end = statements[-1].end_lineno or 0 if statements else 0
        what = "nothing" if isinstance(error, NoException) else f"{type(error).__name__}{shown(error.args)}"
        self.lines[end:] = [f"# Now {'this' if line else 'the import'} raises {what}.", ""]

    def run(self, names: dict[str, Any]) -> None:
        tree = ast.fix_missing_locations(self.visit(ast.parse(self.code)))
        exec(compile(tree, FILE_NAME, "exec"), {**names, "_keep": self.keep, "_check": self.check})

    def text(self) -> str:
        return "\n".join(line for line in self.lines if line is not None)


def names_for(imports: dict[str, str], subject: Subject, capture: Capture) -> dict[str, Any]:
    """What the exported file and its fixtures would give the test."""
    names: dict[str, Any] = {}
    for name, module in imports.items():
        names[name] = getattr(subject.load(HELPERS), name) if module == "covhound" else subject.load(module)
    capture.clear()
    return names | {
        "__name__": "test_calm",
        "pytest": SimpleNamespace(raises=Raises, approx=Approx),
        "capsys": SimpleNamespace(readouterr=lambda: SimpleNamespace(out=capture.take())),
        "give_stdin": give_stdin,
    }


def verify(code: str, imports: dict[str, str], subject: Subject, capture: Capture, watch: Any) -> str:
    """`watch` is a context manager, which is entered once the modules have been imported."""
    verifier = Verifier(code)
    give_stdin("")
    try:
        names = names_for(imports, subject, capture)
        with watch:
            verifier.run(names)
        capture.take()
    except Stop:
        return verifier.text() + "# Now it closes stdout, or prints what pytest cannot capture.\n"
    except BaseException as error:
        verifier.note_exception(error)
    return verifier.text()

"""Sample arguments in a docstring: calls of the function, and lines such as `Input: n = 3`."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator

LONGEST = 400
NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)


def calls(text: str, name: str) -> Iterator[ast.Call]:
    for found in re.finditer(rf"\b{re.escape(name)}\s*\(", text):
        rest = text[found.start() : found.start() + LONGEST]
        for end in re.finditer(r"\)", rest):
            try:
                call = ast.parse(rest[: end.end()], mode="eval").body
            except NOT_A_LITERAL:
                continue
            if isinstance(call, ast.Call):
                yield call
            break


def leading_literal(text: str) -> list[object]:
    """The longest literal that the text starts with, or nothing."""
    text = text[:LONGEST] + " "
    for end in reversed(list(re.finditer(r"(?<=[^\s,])(?=[\s,;]|\.\s)", text))):
        try:
            return [ast.literal_eval(text[: end.start()])]
        except NOT_A_LITERAL:
            continue
    return []


def arguments_of(call: ast.Call, parameters: list[str]) -> dict[str, object]:
    """Those of its arguments that are literals, by the names of their parameters."""
    found = {}
    for name, node in (*zip(parameters, call.args), *((each.arg or "", each.value) for each in call.keywords)):
        with contextlib.suppress(*NOT_A_LITERAL):
            found[name] = ast.literal_eval(node)
    return {name: value for name, value in found.items() if name in parameters}


def stated_values(docstring: str, parameters: list[str]) -> list[dict[str, object]]:
    """Each gives values to some of the parameters."""
    found: list[dict[str, object]] = []
    stated = {}
    for parameter in parameters:
        lead = rf"\b{re.escape(parameter)}\s*[=:](?!=)" + (r"|\bInput\s*:" if len(parameters) == 1 else "")
        starts = re.finditer(rf"(?:{lead})\s*", docstring)
        stated[parameter] = [value for start in starts for value in leading_literal(docstring[start.end() :])]
    for at in range(max(map(len, stated.values()), default=0)):
        found.append({parameter: values[at] for parameter, values in stated.items() if at < len(values)})
    return [sample for sample in found if sample]


def stated_type(docstring: str, parameter: str) -> str | None:
    """The type that a docstring gives a parameter, in the style of Sphinx, Google or NumPy."""
    name = re.escape(parameter)
    forms = (rf":type {name}:\s*(.+)", rf":param (\S+) {name}:", rf"^\s*{name} \(([^()]+)\):", rf"^\s*{name} : (.+)")
    found = next(filter(None, (re.search(form, docstring, re.MULTILINE) for form in forms)), None)
    return found[1].removesuffix(", optional").replace(" or ", " | ") if found else None

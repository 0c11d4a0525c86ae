"""Separates what a function promises from how it is implemented. It parses code, and runs none."""

from __future__ import annotations

import ast
import copy
import importlib.util
import json
import keyword
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# A value that holds one of these may be a part of the implementation.
COMPUTATIONS = (ast.Call, ast.Lambda, ast.comprehension)


class Unusable(Exception):
    """The input is at fault, and the message names the next step."""


def parse(source: str | bytes, name: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        why = getattr(error, "msg", error)
        raise Unusable(
            f"{name} is not valid Python: {why}{f' in line {line}' if line else ''}. "
            "Mend it, or name a newer interpreter with --python"
        ) from None


def functions_of(module: ast.Module) -> dict[str, Function]:
    return {node.name: node for node in module.body if isinstance(node, FUNCTIONS)}


def docstring_of(node: Function | ast.ClassDef) -> list[ast.stmt]:
    return node.body[:1] if ast.get_docstring(node) is not None else []


def is_placeholder(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise) and statement.exc:
        return ast.unparse(statement.exc).startswith("NotImplemented")
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )


def body_lines(function: Function) -> tuple[int, int] | None:
    """The first and last line of the implementation, if there is one."""
    body = function.body[len(docstring_of(function)) :]
    if all(map(is_placeholder, body)):
        return None
    return body[0].lineno, function.end_lineno or body[-1].lineno


def names_bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, IMPORTS):
        return [(alias.asname or alias.name).split(".")[0] for alias in statement.names]
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    if isinstance(statement, ast.AnnAssign) and statement.value and isinstance(statement.target, ast.Name):
        return [statement.target.id]
    return []


def outline(statement: ast.stmt, shows_value: bool = True) -> ast.stmt:
    """A copy with no body of a function, and no computed value."""
    shown = copy.copy(statement)
    nothing = ast.Constant(...)
    if isinstance(shown, FUNCTIONS):
        shown.body = docstring_of(shown) or [ast.Expr(nothing)]
        shown.decorator_list = [node for node in shown.decorator_list if not isinstance(node, ast.Call)]
    elif isinstance(shown, ast.ClassDef):
        members = [outline(member) for member in shown.body if is_public_member(member)]
        shown.body = docstring_of(shown) + members or [ast.Expr(nothing)]
    elif isinstance(shown, (ast.Assign, ast.AnnAssign)) and shown.value:
        is_plain = not any(isinstance(node, COMPUTATIONS) for node in ast.walk(shown.value))
        shown.value = shown.value if shows_value and is_plain else nothing
    return shown


def is_public_member(member: ast.stmt) -> bool:
    names = [ast.unparse(member.target)] if isinstance(member, ast.AnnAssign) else names_bound(member)
    return any(name == "__init__" or not name.startswith("_") for name in names)


def names_in(node: ast.AST) -> set[str]:
    """Those in its code, and in its annotations that are strings."""
    names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    for part in ast.walk(node):
        annotation = getattr(part, "annotation", None) or getattr(part, "returns", None)
        names.update(re.findall(r"\w+", ast.unparse(annotation)) if annotation else [])
    return names


def context_of(function: Function, module: ast.Module) -> list[ast.stmt]:
    """Outlines of what the signature needs, and of what the docstring names, in the file's order."""
    definitions = {name: node for node in module.body for name in names_bound(node) if name != function.name}
    shown: dict[ast.stmt, ast.stmt] = {}

    def show(names: Iterable[str], shows_values: bool) -> None:
        for node in (definitions[name] for name in sorted(names) if name in definitions):
            if node not in shown:
                shown[node] = outline(node, shows_values)
                show(names_in(shown[node]), True)

    show(names_in(outline(function)), True)
    words = re.findall(r"\w+", ast.get_docstring(function) or "")
    show((word for word in words if not word.startswith("_")), False)
    return [shown[node] for node in module.body if node in shown]


def description(function: Function, text: str, context: list[ast.stmt]) -> dict[str, Any]:
    def is_library_import(node: ast.stmt) -> bool:
        return isinstance(node, IMPORTS) and not getattr(node, "level", 0)

    helpers = {name for node in context if not is_library_import(node) for name in names_bound(node)}
    return {
        "specification": {
            "function": function.name,
            "text": text.strip("\r\n"),
            "imports": [ast.unparse(node) for node in context if is_library_import(node)],
            "helpers": sorted(helpers - {function.name, "*"}),
        },
        "body": body_lines(function),
    }


def place_of(path: Path) -> dict[str, Any]:
    """The folder to import it from, and its name there unless `import` would not find it by that."""
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    is_name = all(part.isidentifier() and not keyword.iskeyword(part) for part in parts)
    if not is_name or (len(parts) == 1 and (parts[0] in sys.modules or importlib.util.find_spec(parts[0]))):
        return {"root": str(path.parent), "module": None}
    return {"root": str(root), "module": ".".join(parts)}


def describe_file(path: str, name: str, wanted: list[str]) -> dict[str, Any]:
    module = parse(Path(path).read_bytes(), name)
    functions = functions_of(module)
    documented = [key for key, node in functions.items() if ast.get_docstring(node) and not key.startswith("_")]
    if not wanted and not documented:
        raise Unusable(f"{name} has no public function with a docstring. Write one that says what it must do")
    described = []
    for key in dict.fromkeys(wanted or documented):
        if key not in functions:
            raise Unusable(
                f"{name} has no function `{key}` at its top level. Give --function one of: "
                f"{', '.join(functions) or '(there is none)'}"
            )
        function = functions[key]
        if not ast.get_docstring(function):
            raise Unusable(f"`{key}` in {name} has no docstring. Write one that says what it must do")
        context = context_of(function, module)
        text = "\n\n".join(ast.unparse(node) for node in [*context, outline(function)])
        described.append(description(function, text, context))
    return {"functions": described, **place_of(Path(path))}


def describe_problem(name: str, prompt: str, solution: str, function: str) -> dict[str, Any]:
    module = parse(prompt + solution, name)
    found = functions_of(module).get(function)
    prompt_lines = len(prompt.rstrip().split("\n"))
    if not found or found.lineno > prompt_lines:
        raise Unusable(f"the prompt of {name} defines no function `{function}`. Check its entry_point")
    described = description(found, prompt, [node for node in module.body if node.lineno <= prompt_lines])
    return described if solution.strip() else {**described, "body": None}


def main() -> None:
    job = json.load(sys.stdin)
    try:
        if not importlib.util.find_spec("pytest"):
            raise Unusable(
                "this Python has no pytest, which the tests need. "
                f"Install it with `{sys.executable} -m pip install pytest`, or name another interpreter with --python"
            )
        found = describe_file(**job) if isinstance(job, dict) else [describe_problem(**problem) for problem in job]
        json.dump({"Ok": found}, sys.stdout)
    except (Unusable, OSError) as error:
        json.dump({"Err": str(error)}, sys.stdout)


main()

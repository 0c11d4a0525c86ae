"""Reads the file that request.json names, without running it. Writes its builds and facts.json."""

from __future__ import annotations

import ast
import compileall
import difflib
import fnmatch
import importlib.machinery
import importlib.util
import json
import marshal
import os
import random
import sys
from typing import Any, NoReturn

from . import interface
from .drawing import encode_text
from .instrument import Instrumenter, must_lead
from .interface import FUNCTIONS, Describer, words
from .outline import NO_BRANCH, excluded_lines, marked_lines, outline
from .subject import FOLDER, module_name, read_json

BAD_INPUT = 2
# variation.py tells of the clock and of most random numbers as they are used, but cannot see these.
CHANCE = {"random", "Random", "id", "hash", "set", "frozenset"}


def refuse(why: str) -> NoReturn:
    print(why, file=sys.stderr)
    sys.exit(BAD_INPUT)


def chosen_names(tree: ast.Module, request: dict[str, Any]) -> list[str]:
    """A private function is left to its callers, if it has any."""
    known, named = interface.callables(tree), request["named"]

    def matches(name: str, patterns: list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, each) or name.startswith(each + ".") for each in patterns)

    for pattern in named:
        if not any(matches(name, [pattern]) for name in known):
            nearest = difflib.get_close_matches(pattern, known, 1, 0)
            refuse(f"there is no function {pattern}." + "".join(f" Did you mean {name}?" for name in nearest))
    used = words(tree)
    names = [
        name
        for name, (node, _) in known.items()
        if (matches(name, named) if named else node.name[0] != "_" or node.name.endswith("__") or node.name not in used)
        and not matches(name, request["excluded"])
    ]
    return names or refuse("it has no function left to test. Name one with --function")


def counted_lines(tree: ast.Module, names: list[str]) -> list[int]:
    """Those of some functions, and of all that they name."""
    known = interface.callables(tree)
    reached = [known[name][0] for name in names if name in known]
    for function in reached:
        used = words(function)
        reached += [node for node, _ in known.values() if node.name in used and node not in reached]
    return sorted({line for node in reached for line in range(node.lineno, (node.end_lineno or 0) + 1)})


def new_interface(tree: ast.Module, request: dict[str, Any], describer: Describer) -> dict[str, Any]:
    if not request["named"] and interface.is_script(tree):
        return {"is_script": True}
    known, names = interface.callables(tree), chosen_names(tree, request)
    return interface.without_blanks(
        alias=describer.hints.alias,
        functions=[describer.function(*known[name]) for name in names],
        classes={name: describer.constructor(node) for name, node in describer.hints.classes.items()},
        counted=names if request["named"] or request["excluded"] else None,
        has_escapes=True,
    ) | {"is_script": False}


def full_name(function: dict[str, Any]) -> str:
    return ".".join(filter(None, (function.get("owner"), function["name"])))


def extended(earlier: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """A test picks its function by a number, so the earlier ones keep their places, even those that are gone."""
    if earlier["is_script"] or new["is_script"]:
        return new

    def signature(function: dict[str, Any]) -> tuple[str, int]:
        return full_name(function), len(function.get("parameters", []))

    wanted = set(map(signature, new["functions"]))
    kept = [each if signature(each) in wanted else each | {"is_gone": True} for each in earlier["functions"]]
    known = {signature(each) for each in kept if not each.get("is_gone")}
    new = new | {"has_escapes": earlier.get("has_escapes", False)}
    return new | interface.without_blanks(
        alias=earlier["alias"],
        functions=kept + [each for each in new["functions"] if signature(each) not in known],
        classes=new.get("classes", {}) | earlier.get("classes", {}),
    )


def openings(tree: ast.Module, described: dict[str, Any], describer: Describer) -> list[tuple[list[float], bytes]]:
    if described["is_script"]:
        return [([], (b" ".join([digit] * width) + b"\n") * 6) for digit in (b"1", b"2") for width in range(1, 5)]
    known, found, rng = interface.callables(tree), [], random.Random(0)
    for index, function in enumerate(described["functions"]):
        if function["name"] in known and "owner" not in function and "is_gone" not in function:
            found += describer.openings(described, index, known[function["name"]][0])
        for most in (1, 3, 3, 8, 8):
            found.append(([index, *(int(rng.random() * most) for _ in range(24))], b"ab c\n12\n" * (most > 1)))
    return found


def constants(tree: ast.Module) -> list[object]:
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr) and must_lead(node)}
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
    return [node.value for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset))]


def excused_counters(tree: ast.Module, lines: list[str], probed: Instrumenter) -> list[int]:
    """Those of the lines and branches that coverage.py is told to leave out."""
    excluded = excluded_lines(tree, lines)
    undecided = excluded | marked_lines(lines, NO_BRANCH)
    return [
        *(counter for line, counter in probed.lines.items() if line in excluded),
        *(counter for line, counters in probed.decisions if line in undecided for counter in counters),
        *(counter for counter, line in probed.first_lines.items() if line in excluded),
    ]


def return_counters(tree: ast.Module, probed: Instrumenter) -> dict[str, list[int]]:
    """For each function, the counters of the lines on which it returns. The driver counts only plain results."""
    found = {}
    for name, (function, _) in interface.callables(tree).items():
        lines = [node.lineno for node in interface.own_nodes(function) if isinstance(node, ast.Return)]
        found[name] = [probed.lines[line] for line in lines if line in probed.lines]
    return found


def write_builds(source: str, path: str, is_script: bool) -> Instrumenter:
    for build in ("plain", "traced", "probed"):
        tree, instrumenter = ast.parse(source), Instrumenter(is_script, build == "traced")
        if build != "plain":
            ast.fix_missing_locations(instrumenter.visit(tree))
        with open(os.path.join(FOLDER, build + ".code"), "wb") as file:
            marshal.dump(compile(tree, path, "exec", dont_inherit=True), file)
    return instrumenter


def main() -> None:
    request = read_json("request.json")
    path = request["path"]
    sys.setrecursionlimit(20_000)
    try:
        with open(path, "rb") as file:
            source = importlib.util.decode_source(file.read())
        compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line = f"line {error.lineno}: " if isinstance(error, SyntaxError) and error.lineno else ""
        refuse(f"{line}{getattr(error, 'msg', error)}. Mend it, or name the interpreter that it needs with --python")
    tree, (name, _) = ast.parse(source), module_name(path)
    describer = Describer(tree, interface.alias_of(name.rpartition(".")[2]), request["ranges"])
    described = request["interface"]
    if not described or request["extends_interface"]:
        new = {"module": name, **new_interface(tree, request, describer)}
        described = extended(described, new) if described else new
    probed = write_builds(source, path, described["is_script"])

    starts = {name: node.lineno for name, (node, _) in interface.callables(tree).items()}
    functions = described.get("functions", [])
    names = list(map(full_name, functions))
    owners = {each["owner"]: starts.get(name, 1) for name, each in zip(names, functions) if "owner" in each}
    nodes, found = list(ast.walk(tree)), constants(tree)
    used = words(tree) | {"set" for node in nodes if isinstance(node, (ast.Set, ast.SetComp))}
    numbers = [each for each in found if isinstance(each, (int, float)) and abs(each) < 2**63]
    texts = [encode_text(each) for each in found if isinstance(each, str)]
    raises = [node for node in nodes if isinstance(node, (ast.Raise, ast.Assert))]
    facts = {
        "path": path,
        "interface": described,
        "gone": [name if name not in starts or each.get("is_gone") else None for name, each in zip(names, functions)],
        # A package that mypyc or Cython has compiled would import that in place of the source.
        "has_compiled_twin": any(
            os.path.exists(path.removesuffix(".py") + suffix) for suffix in importlib.machinery.EXTENSION_SUFFIXES
        ),
        "result_counters": [probed.extra(starts.get(name, 1), 2) for name in names],
        "return_counters": return_counters(tree, probed),
        "constructor_counters": {owner: probed.extra(line, 1) for owner, line in owners.items()},
        # The last counts the elements that were drawn, so that each new size is a start for other inputs.
        "counters": probed.counters + 1,
        "decisions": probed.decisions,
        "lines": list(probed.lines.items()),
        "extras": probed.extras,
        "counted_lines": counted_lines(tree, described["counted"]) if "counted" in described else None,
        "raising_lines": [line for node in raises for line in range(node.lineno, (node.end_lineno or 0) + 1)],
        "numbers": [repr(+each) for each in dict.fromkeys(numbers + [text[0] for text in texts if len(text) == 1])],
        "strings": [text.hex() for text in dict.fromkeys(texts) if text],
        "openings": [
            ([repr(value) for value in values], text.hex()) for values, text in openings(tree, described, describer)
        ],
        "has_arguments": described["is_script"] and bool(used & interface.INPUT_WORDS - {"input", "stdin"}),
        "consults_chance": bool(used & CHANCE) or '"set"' in json.dumps(described),
        "function_count": sum(isinstance(node, FUNCTIONS) for node in nodes),
        "unused_ranges": sorted(set(request["ranges"]) - describer.ranges_used),
        "excused": excused_counters(tree, source.split("\n"), probed),
        **outline(tree, source.split("\n")),
    }
    with open(os.path.join(FOLDER, "facts.json"), "w", encoding="utf-8") as out:
        json.dump(facts, out)
    compileall.compile_dir(os.path.dirname(__file__), quiet=2)

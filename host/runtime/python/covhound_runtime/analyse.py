"""Studies the files that request.json names. Writes their builds, facts.json for covhound and runtime.json."""

from __future__ import annotations

import ast
import compileall
import difflib
import fnmatch
import marshal
import os
import sys
import warnings
from types import CodeType
from typing import Any, NoReturn

from . import chance
from .api import Api
from .constants import as_group, written_constants
from .instrument import Instrumenter
from .outline import NO_BRANCH, excluded_lines, marked_lines, outline
from .project import Project
from .sources import FUNCTIONS, INPUT_WORDS, Definition, Source, words
from .subject import code_file, module_name, read_json, write_json

BAD_INPUT = 2
# How many of the project's other modules are instrumented too, so that the search can find its way through them.
MOST_HELPING_MODULES = 10


def refuse(why: str) -> NoReturn:
    print(why, file=sys.__stderr__, flush=True)
    os._exit(BAD_INPUT)


def read_sources(request: dict[str, Any], left_out: dict[str, str]) -> tuple[str, list[Source]]:
    """The folder from which they are imported, and the sources. One of several that does not compile is left out."""
    sources = []
    roots: dict[str, str] = {}
    for shown, path in request["files"]:
        name, root = module_name(path)
        roots.setdefault(root, shown)
        # `check --program` may put a copy under another name in the place of a suite's file.
        is_loose = os.path.dirname(path) == root and len(request["files"]) == 1
        name = request["module"] if is_loose and request["module"] else name
        try:
            sources.append(Source(name, path))
        except (SyntaxError, ValueError) as error:
            line = f"line {error.lineno}: " if isinstance(error, SyntaxError) and error.lineno else ""
            left_out[path] = f"{line}{getattr(error, 'msg', error)}"
            if len(request["files"]) == 1 or not request["is_new"]:
                refuse(f"{shown}: {left_out[path]}. Mend it, or name the interpreter that it needs with --python")
    if len(roots) > 1:
        first, second, *_ = roots.values()
        refuse(f"{first} and {second} are imported from different folders. Give each its own run of `gen`")
    if not sources:
        shown, path = request["files"][0]
        refuse(f"no module compiles. {shown}: {left_out[path]}. Name the interpreter that it needs with --python")
    return next(iter(roots)), sources


def matches(definition: Definition, patterns: list[str]) -> bool:
    names = (definition.name, f"{definition.source.name}.{definition.name}")
    return any(fnmatch.fnmatchcase(name, each) or name.startswith(each + ".") for name in names for each in patterns)


def choose(sources: list[Source], request: dict[str, Any]) -> tuple[set[Definition], set[Definition]]:
    """The functions to test, and those of them that the user has named."""
    known = [each for source in sources for each in source.definitions.values()]
    for pattern in request["named"]:
        if not any(matches(each, [pattern]) for each in known):
            nearest = difflib.get_close_matches(pattern, [each.name for each in known], 1, 0)
            refuse(f"there is no function {pattern}." + "".join(f" Did you mean {name}?" for name in nearest))
    if request["counted"] is not None:
        return {each for each in known if matches(each, request["counted"])}, set()
    named = {each for each in known if matches(each, request["named"])}
    chosen = {each for each in (named if request["named"] else known) if not matches(each, request["excluded"])}
    return chosen, named


def counted_lines(source: Source, chosen: set[Definition]) -> list[int]:
    """Those of the chosen functions, and of all that they name."""
    waiting = [each for each in source.definitions.values() if each in chosen]
    reached = set(waiting)
    while waiting:
        callees = {callee for word in words(waiting.pop().node) for callee in source.by_word.get(word, [])}
        waiting += callees - reached
        reached |= callees
    return sorted({line for each in reached for line in range(each.node.lineno, (each.node.end_lineno or 0) + 1)})


def excused_counters(source: Source, probed: Instrumenter) -> list[int]:
    """Those of the lines and branches that coverage.py is told to leave out."""
    excluded = excluded_lines(source.tree, source.lines)
    undecided = excluded | marked_lines(source.lines, NO_BRANCH)
    return [
        *(counter for line, counter in probed.lines.items() if line in excluded),
        *(counter for line, counters in probed.decisions if line in undecided for counter in counters),
    ]


class Builder:
    """Compiles each of the project's modules, and numbers the counters and the lines through all of them."""

    def __init__(self, sources: list[Source], is_script: bool) -> None:
        self.indices = {source.name: index for index, source in enumerate(sources)}
        self.is_script = is_script
        self.counters, self.lines = 0, 0
        self.line_offsets: dict[str, int] = {}
        self.extra_counters: list[int] = []
        self.returned_counters: list[tuple[int, int]] = []
        for source in sources:
            self.write(source, "plain", source.code)

    def write(self, source: Source, build: str, code: CodeType) -> None:
        with open(code_file(build, self.indices[source.name]), "wb") as file:
            marshal.dump(code, file)

    def instrument(self, source: Source, is_tested: bool) -> Instrumenter:
        for build in ("traced", "probed"):
            instrumenter = Instrumenter(self.counters, self.lines, self.is_script, build == "traced", is_tested)
            tree = ast.fix_missing_locations(instrumenter.visit(ast.parse(source.text)))
            self.write(source, build, compile(tree, source.path, "exec", dont_inherit=True))
        self.line_offsets[source.path] = self.lines
        self.lines += len(source.lines)
        extras = [counter for _, counter in instrumenter.extras]
        self.extra_counters += extras if is_tested else range(self.counters, instrumenter.counters)
        self.counters = instrumenter.counters
        return instrumenter

    def add_result_counters(self, probed: Instrumenter, line: int) -> int:
        """Two counters, for a true and for a false result of a function."""
        first, self.counters = self.counters, self.counters + 2
        probed.extras += [(line, first), (line, first + 1)]
        self.extra_counters += [first, first + 1]
        return first

    def add_returned_counters(self, probed: Instrumenter) -> None:
        """Gives each branch a second counter, for the calls that take it and then return.

        An exception throws away what a call has worked out, so a test that ends in one checks little of that.
        """
        for line, counters in probed.decisions:
            for counter in (each for each in counters if each not in probed.raising):
                self.returned_counters.append((counter, self.counters))
                self.extra_counters.append(self.counters)
                probed.extras.append((line, self.counters))
                self.counters += 1


def file_facts(source: Source, probed: Instrumenter | None, line_offset: int) -> dict[str, Any]:
    facts = {
        "path": source.path,
        "module": source.name,
        "line_offset": line_offset,
        "function_count": sum(isinstance(node, FUNCTIONS) for node in ast.walk(source.tree)),
        **outline(source),
    }
    if probed:
        facts["decisions"], facts["lines"] = probed.decisions, list(probed.lines.items())
        facts["extras"], facts["excused"] = probed.extras, excused_counters(source, probed)
    return facts


def chance_counters(sources: list[Source], probed: dict[str, Instrumenter]) -> list[int] | None:
    """Those of the lines whose results may vary unnoticed. It is `None` if some of these lines have no counters."""
    names, counters = chance.varying_names(sources), []
    for source in sources:
        lines = chance.varying_lines(source, names)
        if lines and source.name not in probed:
            return None
        own = probed[source.name].lines if lines else {}
        counters += [own[line] for line in lines & own.keys() if own[line] != probed[source.name].import_counter]
    return sorted(counters)


def common_import(project: Project) -> str | None:
    """The module that every test imports, if there is one."""
    names = [source.name for source in project.tested]
    common = ".".join(os.path.commonprefix([name.split(".") for name in names]))
    return common if common in project.sources and project.is_import_pure else None


def analyse(request: dict[str, Any]) -> None:
    left_out: dict[str, str] = {}
    root, sources = read_sources(request, left_out)
    is_script = request["is_script"]
    if is_script is None:
        is_script = len(request["files"]) == 1 and not request["named"] and sources[0].is_script()

    project, failures = Project(root, sources), {}
    if not is_script:
        failures = project.import_all()
        left_out |= {source.path: failures[source.name] for source in sources if source.name in failures}
    # A stored suite keeps its modules, so that its tests fail and say why.
    tested = project.tested if request["is_new"] and project.tested else sources
    everything = list(({source.name: source for source in tested} | project.sources).values())
    chosen, named = choose(tested, request)
    api = Api(project, request["ranges"])
    described = api.describe(chosen, named) if not is_script else None
    callables = described["callables"] if described else []
    if described and request["is_new"] and project.tested and not any(each.get("is_target") for each in callables):
        refuse(f"{request['files'][0][0]}: it has no function left to test. Name one with --function")

    builder, probed, result_counters = Builder(everything, is_script), {}, {}
    names = [source.name for source in tested]
    helping = [name for name in api.constants.modules if name not in names][:MOST_HELPING_MODULES]
    if request["instruments"]:
        probed = {source.name: builder.instrument(source, is_tested=True) for source in tested}
        for name in helping:
            builder.instrument(project.sources[name], is_tested=False)
        for instrumenter in probed.values() if not is_script else ():
            builder.add_returned_counters(instrumenter)
        for each in (each for each in callables if each.get("is_target")):
            module, function = each["defined_as"]
            line = project.sources[module].definitions.get(function)
            each["result_counter"] = builder.add_result_counters(probed[module], line.node.lineno if line else 1)
            result_counters[each["name"]] = each["result_counter"]

    is_narrowed = bool(request["named"] or request["excluded"]) or request["counted"] is not None
    files = []
    for source in tested:
        facts = file_facts(source, probed.get(source.name), builder.line_offsets.get(source.path, 0))
        facts["counted_lines"] = counted_lines(source, chosen) if is_narrowed and not is_script else None
        facts["obstacles"] = {
            each.name: api.obstacles[each] for each in source.definitions.values() if each in api.obstacles
        }
        files.append(facts)
    qualifier = "{0.source.name}.{0.name}" if len(tested) > 1 else "{0.name}"
    used = set().union(*(words(source.tree) for source in everything))
    of_chance = chance_counters(everything, probed)
    write_json(
        "facts.json",
        {
            "is_script": is_script,
            "files": files,
            "left_out": left_out,
            "early_imports": project.early_imports(),
            "api": described,
            "counted": sorted(map(qualifier.format, chosen)) if is_narrowed and not is_script else None,
            "counters": max(builder.counters, 1),
            "constants": as_group([each for source in tested for each in written_constants(source.tree)]),
            "has_arguments": is_script and bool(used & INPUT_WORDS - {"input", "stdin"}),
            "consults_chance": chance.uses_any(sources[0].tree, chance.WORDS) if is_script else of_chance is None,
            "unused_ranges": sorted(set(request["ranges"]) - api.inference.ranges_used),
        },
    )
    write_json(
        "runtime.json",
        {
            "root": root,
            "paths": {source.name: source.path for source in everything},
            "is_script": is_script,
            "tested": names,
            "instrumented": names + helping,
            "preloaded": None if is_script or failures and not project.tested else common_import(project),
            "early_imports": project.early_imports(),
            "standard_imports": [] if is_script else project.standard_imports(),
            "counters": max(builder.counters, 1),
            "extra_counters": builder.extra_counters,
            "result_counters": result_counters,
            "chance_counters": of_chance or [],
            "returned_counters": builder.returned_counters,
            "operators": {each["name"]: each["syntax"] for each in callables if "syntax" in each},
            "uses_random": bool(used & {"random", "Random"}) or "random" in project.standard_imports(),
            "line_offsets": builder.line_offsets,
        },
    )


def main() -> None:
    warnings.simplefilter("ignore")
    compileall.compile_dir(os.path.dirname(__file__), quiet=2)
    sys.setrecursionlimit(20_000)
    analyse(read_json("request.json"))
    # The subject may have started threads, or asked for work at exit.
    os._exit(0)

"""Carries out the steps of a test of a module. model/python/ in covhound's source defines their form.

It decides nothing about what is called. It only finishes what a call has begun: it runs a coroutine, empties a
generator and enters a context manager.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import itertools
from collections.abc import AsyncIterator, Iterator
from types import CoroutineType
from typing import Any, Callable, Protocol

from . import probes
from .subject import Stop, Subject, Unfit

# What covhound knows about a test before it runs. model/python/case.rs has the same flags.
IS_LAST_RESORT, IS_GUESSED, IS_MISTYPED, IS_LARGE = 1, 2, 4, 8
# What became of a step, as runtime/library/program.h numbers it.
DONE, FAILED = 1, 2
MOST_YIELDS = 20
# Importing the helpers takes long, since they need asyncio.
HELPERS = "covhound_runtime.helpers"


class Observer(Protocol):
    def before(self, operands: list[Any]) -> None: ...

    def returned(self, call: dict[str, Any] | None, operands: list[Any], result: Any, then: str | None) -> None: ...

    def raised(self, error: BaseException, is_meant: bool, then: str | None, managed: list[Any]) -> None: ...


def compile_operator(syntax: dict[str, Any]) -> Callable[..., Any]:
    """A statement gives its first operand, which `+=` may have replaced."""
    names = [f"operand_{at}" for at in range(syntax["operands"])]
    code = syntax["template"].format(*names)
    body = f"{code}; return {names[0]}" if syntax["is_statement"] else f"return {code}"
    scope = {name: importlib.import_module(name) for name in syntax["imports"]}
    exec(f"def operator({', '.join(names)}): {body}", scope)
    return scope["operator"]  # type: ignore[return-value]


class Driver:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.named: dict[str, Any] = {}
        self.operators: dict[str, Callable[..., Any]] = {}
        self.observer: Observer | None = None
        self.flags = 0
        self.results: list[Any] = []
        self.outcomes = bytearray()
        # The context managers that have been entered and not left, each with the operands of its step.
        self.entered: list[tuple[Any, list[Any]]] = []
        # How the result of the current step is being finished.
        self.then: str | None = None

    def find(self, name: str) -> Any:
        """The object behind a name such as `datetime:timezone.utc`."""
        if name not in self.named:
            module, _, path = name.partition(":")
            found = self.subject.load(HELPERS if module == "covhound" else module)
            for attribute in path.split("."):
                found = getattr(found, attribute)
            self.named[name] = found
        return self.named[name]

    def value(self, node: Any) -> Any:
        if type(node) is list:
            return [self.value(item) for item in node]
        if type(node) is not dict:
            return node
        ((kind, content),) = node.items()
        if kind == "result":
            return self.results[content]
        if kind == "call":
            return self.invoke(content, self.operands(content))
        if kind == "float":
            return float(content)
        if kind == "name":
            return self.find(content)
        if kind == "bytes":
            return bytes.fromhex(content)
        if kind == "int":
            return int(content)
        if kind == "lambda":
            return lambda *_, **__: self.value(content)
        return {"tuple": tuple, "set": set, "dict": dict}[kind](self.value(content))

    def operands(self, call: dict[str, Any]) -> list[Any]:
        """The object, the arguments and the values of the keywords, in this order."""
        operands = [self.value(call["on"])] if "on" in call else []
        for node in call.get("args", ()):
            operands.append(self.value(node))
        for _, node in call.get("keywords", ()):
            operands.append(self.value(node))
        return operands

    def invoke(self, call: dict[str, Any], operands: list[Any]) -> Any:
        name = call["function"]
        if name in self.subject.operators:
            return self.apply_operator(call, operands)
        if "on" in call:
            function, operands = getattr(operands[0], name.rpartition(".")[2]), operands[1:]
        else:
            function = self.find(name)
        if "keywords" not in call:
            return function(*operands)
        names = [keyword for keyword, _ in call["keywords"]]
        return function(*operands[: -len(names)], **dict(zip(names, operands[-len(names) :])))

    def apply_operator(self, call: dict[str, Any], operands: list[Any]) -> Any:
        name = call["function"]
        if name not in self.operators:
            self.operators[name] = compile_operator(self.subject.operators[name])
        result = self.operators[name](*operands)
        if not self.subject.operators[name]["is_statement"]:
            return result
        operands[0] = result
        if type(call["on"]) is dict and "result" in call["on"]:
            self.results[call["on"]["result"]] = result
        return None

    def finish(self, name: str, operands: list[Any], result: Any) -> Any:
        # `isinstance` would ask a proxy for its class, which runs the proxy's code and may raise.
        kind = type(result)
        if kind is CoroutineType:
            self.then = "await"
            return importlib.import_module("asyncio").run(result)
        if issubclass(kind, contextlib._AsyncGeneratorContextManager) or name.endswith(".__aenter__"):
            self.then = "enter_async"
            return self.enter(self.find("covhound:async_with")(result), operands)
        if issubclass(kind, contextlib._GeneratorContextManager) or name.endswith(".__enter__"):
            self.then = "enter"
            return self.enter(result, operands)
        # An iterator of one of the project's own classes is left as it is, for its methods to be called.
        is_foreign = kind.__module__ not in self.subject.paths and not issubclass(kind, io.IOBase)
        if name.endswith(".__aiter__") or (is_foreign and issubclass(kind, AsyncIterator)):
            self.then = "collect"
            return self.find("covhound:collect")(result)
        if name.endswith(".__iter__") or (is_foreign and issubclass(kind, Iterator)):
            self.then = "list"
            items = list(itertools.islice(result, MOST_YIELDS))
            self.then = "list" if len(items) < MOST_YIELDS else "list_start"
            return items
        return result

    def enter(self, manager: Any, operands: list[Any]) -> Any:
        entered = type(manager).__enter__(manager)
        self.entered.append((manager, operands))
        return entered

    def run(self, steps: list[dict[str, Any]], flags: int) -> None:
        """An exception ends the steps. `flags` then says whether the test has become one of last resort."""
        self.flags, self.results, self.outcomes = flags, [], bytearray()
        try:
            for step in steps:
                has_returned = self.make_call(step["call"]) if "call" in step else self.leave(step["leave"])
                self.outcomes.append(DONE if has_returned else FAILED)
                if not has_returned:
                    break
                self.count_returned_branches()
            else:
                self.count_result(steps)
            while self.entered:
                # An exception from here could not be written down beside the one that ended the steps.
                if not self.leave(None) and (self.entered or FAILED in self.outcomes):
                    raise Unfit
        finally:
            self.results = []
            self.entered.clear()

    def count_returned_branches(self) -> None:
        twins = self.subject.returned_counters
        for counter in twins.keys() & probes.counts.keys():
            probes.counts[twins[counter]] = 1

    def count_result(self, steps: list[dict[str, Any]]) -> None:
        """Only that of the last call counts, so that each function gets tests that are about it."""
        for step, result in zip(reversed(steps), reversed(self.results)):
            if "call" in step:
                if (counter := self.subject.result_counters.get(step["call"]["function"])) is not None:
                    probes.counts[counter + (type(result) in probes.PLAIN_TYPES and not result)] += 1
                return

    def make_call(self, call: dict[str, Any]) -> bool:
        """Says whether it returned."""
        try:
            operands = self.operands(call)
        except MemoryError:
            raise
        except (Exception, SystemExit):
            raise Unfit from None
        name, self.then = call["function"], None
        if self.observer:
            self.observer.before(operands)
        try:
            result = self.invoke(call, operands)
            if type(result) not in probes.PLAIN_TYPES:
                result = self.finish(name, operands, result)
        except (Stop, MemoryError):
            raise
        except BaseException as error:
            self.judge(error, [], is_operator=name in self.subject.operators)
            return False
        self.results.append(result)
        if self.observer:
            self.observer.returned(call, operands, result, self.then)
        return True

    def leave(self, exception: str | None) -> bool:
        """Ends the innermost `with` block, perhaps by raising an exception in it. Says whether none came out."""
        if not self.entered:
            raise Unfit
        (manager, operands), self.then = self.entered.pop(), None
        thrown = self.find(exception)() if exception else None
        if self.observer:
            self.observer.before(operands)
        try:
            with contextlib.ExitStack() as stack:
                stack.push(manager)
                if thrown:
                    raise thrown
        except (Stop, MemoryError):
            raise
        except BaseException as error:
            self.judge(error, operands, is_expected=error is thrown)
            return False
        self.results.append(None)
        if self.observer:
            self.observer.returned(None, operands, None, None)
        return True

    def judge(
        self, error: BaseException, managed: list[Any], is_operator: bool = False, is_expected: bool = False
    ) -> None:
        """Ends the run if an exception says more about the test than about the subject.

        If it has come out of a `with` block, `managed` holds the operands of the call that opened that.
        """
        is_meant = is_expected or isinstance(error, SystemExit) or self.subject.is_meant(error)
        # Python itself raises this once both operands have answered with `NotImplemented`.
        is_unsupported = is_operator and isinstance(error, TypeError) and "supported" in str(error)
        is_unsupported = is_unsupported and not self.has_been_in_subject(error)
        is_of_a_type = isinstance(error, (TypeError, AttributeError))
        is_our_mistake = self.flags & IS_MISTYPED or (self.flags & (IS_GUESSED | IS_LAST_RESORT) and is_of_a_type)
        # How deep a recursion can go depends on who calls it, and an import on what is installed.
        is_unsteady = isinstance(error, (RecursionError, KeyboardInterrupt))
        is_unsteady |= isinstance(error, ImportError) and not is_meant
        if is_unsteady or (is_our_mistake and not is_meant and not is_unsupported):
            raise Unfit
        if not is_meant:
            self.flags |= IS_LAST_RESORT
        if self.observer:
            self.observer.raised(error, is_meant, self.then, managed)

    def has_been_in_subject(self, error: BaseException) -> bool:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename not in self.subject.files:
            trace = trace.tb_next
        return trace is not None

"""Writes a module's API, and the calls that inputs stand for, as Python for a model to read. No call is made."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from .drawing import Drawer, Shape, Supply
from .driver import chosen_functions, variable_for
from .encoding import describe
from .shapes import parts_of
from .subject import Unfit, read_json


def signature(parameters: list[dict[str, Any]]) -> str:
    written = []
    for each in parameters:
        is_rest = each.get("lead") == "*"
        hint = describe(each["shape"][1] if is_rest else each["shape"])
        written.append(f"{'*' * is_rest}{each['name']}: {hint}{' = ...' * each.get('is_optional', False)}")
    return ", ".join(written)


def object_name(class_name: str, alias: str) -> str:
    name = variable_for(class_name)
    return f"my_{name}" if name in (alias, class_name) else name


def holds_text(shape: Shape) -> bool:
    return shape[0] in ("str", "bytes") or any(map(holds_text, parts_of(shape)))


def declarations(facts: dict[str, Any]) -> list[dict[str, Any]]:
    interface, found = facts["interface"], []
    alias, constructors = interface["alias"], facts["constructor_counters"]
    for name, parameters in interface["classes"].items():
        found.append(
            {
                "name": f"{name}.__init__",
                "text": f"{object_name(name, alias)} = {alias}.{name}({signature(parameters)})",
                "role": "sets_up" if name in constructors else "support",
                "return_counters": [constructors[name]] if name in constructors else [],
            }
        )
    for function, counter in zip(interface["functions"], facts["result_counters"]):
        if function.get("is_gone") or function["name"] == "__init__":
            continue
        owner, parameters = function.get("owner"), function["parameters"]
        name = f"{owner}.{function['name']}" if owner else function["name"]
        listed = "" if function.get("is_property") else f"({signature(parameters)})"
        found.append(
            {
                "name": name,
                "text": f"{object_name(owner, alias) if owner else alias}.{function['name']}{listed}",
                "role": "takes_data" if any(holds_text(each["shape"]) for each in parameters) else "other_function",
                "return_counters": [counter, counter + 1, *facts["return_counters"].get(name, [])],
            }
        )
    return found


def calls(interface: dict[str, Any], values: list[float], text: bytes) -> str:
    drawer, functions = Drawer(Supply(values, text), interface), interface["functions"]
    lines: list[str] = []

    def listed(parameters: list[dict[str, Any]]) -> str:
        return f"({', '.join(lead + argument for _, lead, argument in drawer.arguments(parameters, 0))})"

    try:
        for at in chosen_functions(drawer, functions):
            function, owner = functions[at], functions[at].get("owner")
            target = object_name(owner, interface["alias"]) if owner else interface["alias"]
            if owner and not lines:
                lines.append(f"{target} = {interface['alias']}.{owner}{listed(interface['classes'][owner])}")
            if function["name"] != "__init__":
                arguments = listed(function["parameters"])
                lines.append(f"{target}.{function['name']}{'' if function.get('is_property') else arguments}")
    except Unfit:
        return ""
    return "\n".join(lines)


def main() -> None:
    """The request is a list of inputs, or null for the API."""
    facts = read_json("facts.json")
    interface = facts["interface"]
    with open(os.path.join(sys.argv[1], "request.json"), encoding="utf-8") as file:
        inputs = json.load(file)
    if inputs is None:
        json.dump(declarations(facts), sys.stdout)
        return
    numbers = [[int(word) if word.lstrip("-").isdigit() else float(word) for word in values] for values, _ in inputs]
    json.dump([calls(interface, values, bytes.fromhex(text)) for values, (_, text) in zip(numbers, inputs)], sys.stdout)

"""Tells the functions and classes that a project offers to its users from those that only serve these."""

from __future__ import annotations

import ast
import sys

from .sources import FUNCTIONS, Source, words


def is_private_module(name: str) -> bool:
    return any(part.startswith("_") for part in name.split("."))


class Exports:
    def __init__(self) -> None:
        self.helpers: dict[str, set[str]] = {}

    def is_helper(self, source: Source, name: str) -> bool:
        """Whether the module's own code uses it, and the module or its package offers other names but not this."""
        if source.name not in self.helpers:
            offered = self.offered_by(source)
            members = [node for node in source.tree.body if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
            used = {word for node in members for word in words(node) - {node.name}}
            self.helpers[source.name] = used - offered if offered else set()
        return name in self.helpers[source.name]

    def offered_by(self, source: Source) -> set[str]:
        """It is empty if nothing says which of the module's names are for users."""
        listed = source.namespace.get("__all__")
        offered = {name for name in listed if isinstance(name, str)} if isinstance(listed, (list, tuple)) else set()
        if not offered and not is_private_module(source.name):
            return set()
        parts = source.name.split(".")
        for package in (".".join(parts[:end]) for end in range(1, len(parts))):
            held = getattr(sys.modules.get(package), "__dict__", {})
            offered |= {
                name for name, each in held.items() if name[0] != "_" and source.namespace.get(name, self) is each
            }
        return offered & {name.partition(".")[0] for name in (*source.definitions, *source.classes)}

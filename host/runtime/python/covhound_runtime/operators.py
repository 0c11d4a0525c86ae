"""How a test writes the use of a special method or a property: as its users would, and not as a call."""

from __future__ import annotations

from typing import Any

from .sources import Definition

BINARY = {"add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
BINARY |= {"lshift": "<<", "rshift": ">>", "and": "&", "or": "|", "xor": "^"}
COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "gt": ">", "ge": ">="}
BUILTINS = [
    "len",
    "repr",
    "str",
    "hash",
    "next",
    "bool",
    "int",
    "float",
    "complex",
    "bytes",
    "abs",
    "round",
    "reversed",
    "dir",
]

# `{0}` is the object, and `{1}` and `{2}` are the arguments.
EXPRESSIONS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in (BINARY | COMPARISONS).items()},
    **{f"r{name}": f"{{1}} {sign} {{0}}" for name, sign in BINARY.items()},
    **{name: f"{name}({{0}})" for name in BUILTINS},
    **{name: f"math.{name}({{0}})" for name in ("floor", "ceil", "trunc")},
    **dict.fromkeys(("reduce", "reduce_ex", "getstate", "getnewargs"), "pickle.loads(pickle.dumps({0}))"),
    # The driver enters or empties what these give.
    **dict.fromkeys(("enter", "aenter", "aiter", "iter"), "{0}"),
    "neg": "-{0}",
    "pos": "+{0}",
    "invert": "~{0}",
    "contains": "{1} in {0}",
    "getitem": "{0}[{1}]",
    "missing": "{0}[{1}]",
    "divmod": "divmod({0}, {1})",
    "rdivmod": "divmod({1}, {0})",
    "format": "format({0}, {1})",
    "getattr": "getattr({0}, {1})",
    "getattribute": "getattr({0}, {1})",
    "setattr": "setattr({0}, {1}, {2})",
    "delattr": "delattr({0}, {1})",
    "index": "operator.index({0})",
    "fspath": "os.fspath({0})",
    "copy": "copy.copy({0})",
    "deepcopy": "copy.deepcopy({0})",
}
STATEMENTS = {
    **{f"i{name}": f"{{0}} {sign}= {{1}}" for name, sign in BINARY.items()},
    "setitem": "{0}[{1}] = {2}",
    "delitem": "del {0}[{1}]",
}
# Python calls these by itself, when a test makes an object, leaves a block, or the like.
IMPLICIT = [
    "init",
    "new",
    "post_init",
    "del",
    "exit",
    "aexit",
    "anext",
    "await",
    "init_subclass",
    "class_getitem",
    "set_name",
    "get",
    "set",
    "delete",
    "prepare",
    "subclasshook",
    "instancecheck",
    "subclasscheck",
    "mro_entries",
    "getnewargs_ex",
]


def special_name(definition: Definition) -> str:
    """`len` for the method `__len__`, and nothing for an ordinary one."""
    name = definition.node.name
    return name[2:-2] if definition.owner and name.startswith("__") and name.endswith("__") else ""


def syntax_of(definition: Definition, member: Any) -> dict[str, Any] | None:
    """`member` is what the class holds under the method's name. An ordinary call has no syntax of its own."""
    attribute, special = f"{{0}}.{definition.node.name}", special_name(definition)
    if "setter" in definition.decorators:
        template, is_statement = attribute + " = {1}", True
    elif "deleter" in definition.decorators:
        template, is_statement = "del " + attribute, True
    elif definition.owner and is_property(member):
        template, is_statement = attribute, False
    elif special in EXPRESSIONS or special in STATEMENTS:
        template, is_statement = STATEMENTS.get(special) or EXPRESSIONS[special], special in STATEMENTS
    else:
        return None
    module = template.partition(".")[0]
    imports = [module] if module.isidentifier() else []
    return {"template": template, "operands": template.count("{"), "is_statement": is_statement, "imports": imports}


def is_property(member: Any) -> bool:
    is_method = callable(member) or isinstance(member, (classmethod, staticmethod))
    return hasattr(member, "__get__") and not is_method and "method" not in type(member).__name__.lower()

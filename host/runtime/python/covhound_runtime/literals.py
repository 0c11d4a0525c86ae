"""Works out the arguments in a model's code from its syntax tree. None of that code is run."""

from __future__ import annotations

import ast
import operator
from typing import Any, Callable

from .encoding import Arguments, Callback, Instance, Member, Misfit

# In bytes or items, as a test's stdin is limited.
LONGEST = 1 << 15
MOST_BITS = 128
# Loops are unrolled, so this bounds the expressions that one test may work out, and the items that they make.
FUEL = 300_000
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.RShift: operator.rshift,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
# These make a value from one that is already known.
CONVERSIONS: dict[str, Callable[..., Any]] = {
    "float": float,
    "set": set,
    "list": list,
    "tuple": tuple,
    "dict": dict,
    "chr": chr,
    "len": len,
    "str.encode": str.encode,
    "bytes.fromhex": bytes.fromhex,
}
NOT_A_LITERAL = "an argument must be a literal, or an object that one of the listed classes makes from literals"


class TooLong(Exception):
    pass


def size_of(value: object, fuel: int = FUEL) -> int:
    """The number of items in a value, nested ones too. It stops counting once that is above `fuel`."""
    size, waiting = 0, [value]
    while waiting and size <= fuel:
        item = waiting.pop()
        size += len(item) // 16 + 1 if isinstance(item, (str, bytes)) else 1
        if isinstance(item, Instance):
            waiting += [item.arguments.positional, item.arguments.named]
        elif isinstance(item, (list, tuple, set, dict)):
            waiting += item.items() if isinstance(item, dict) else item
    return size


class Literals:
    def __init__(self, classes: set[str]) -> None:
        self.classes = classes
        self.variables: dict[str, object] = {}
        self.fuel = FUEL

    def spend(self, fuel: int) -> None:
        self.fuel -= fuel
        if self.fuel < 0:
            raise TooLong

    def arguments(self, call: ast.Call) -> Arguments:
        if any(keyword.arg is None for keyword in call.keywords):
            raise Misfit("`**` is not understood. Name each argument")
        return Arguments(self.items(call.args), {each.arg or "": self.value(each.value) for each in call.keywords})

    def items(self, nodes: list[ast.expr]) -> list[object]:
        found: list[object] = []
        for node in nodes:
            found += self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
        return found

    def value(self, node: ast.expr) -> Any:
        try:
            value = self.unchecked(node)
        except (TypeError, ValueError, ArithmeticError, LookupError) as error:
            raise Misfit(f"`{ast.unparse(node)[:60]}` has no value: {error}") from None
        self.spend(size_of(value))
        return value

    def unchecked(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name) and node.id in self.variables:
            return self.variables[node.id]
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return {ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)](self.items(node.elts))
        if isinstance(node, ast.Dict) and None not in node.keys:
            return {self.value(key): self.value(item) for key, item in zip(node.keys, node.values) if key}
        if isinstance(node, ast.UnaryOp) and type(node.op) in OPERATORS:
            return OPERATORS[type(node.op)](self.value(node.operand))
        if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
            return self.binary(node.op, self.value(node.left), self.value(node.right))
        if isinstance(node, ast.Lambda):
            return Callback(self.value(node.body))
        if isinstance(node, ast.Attribute) and (owner := last_name(node.value)) in self.classes:
            return Member(f"{owner}.{node.attr}")
        if isinstance(node, ast.Call):
            return self.made_by(node)
        raise Misfit(NOT_A_LITERAL)

    def binary(self, sign: ast.operator, left: Any, right: Any) -> Any:
        """The size of a result is checked before it is made, since `9**9**9` would take hours."""
        if isinstance(sign, (ast.Pow, ast.LShift)) and abs(right) > MOST_BITS:
            raise Misfit("the exponent is too large")
        if isinstance(sign, ast.Mod) and isinstance(left, (str, bytes)):
            raise Misfit("`%` is understood only for numbers")
        for repeated, times in ((left, right), (right, left)) if isinstance(sign, ast.Mult) else ():
            if isinstance(repeated, (str, bytes, list, tuple)) and len(repeated) * times > LONGEST:
                raise Misfit(f"a value may have at most {LONGEST} items")
        result = OPERATORS[type(sign)](left, right)
        if isinstance(result, int) and result.bit_length() > MOST_BITS:
            raise Misfit("an integer may have at most 64 bits")
        return result

    def made_by(self, call: ast.Call) -> Any:
        name = ast.unparse(call.func)
        if last_name(call.func) in self.classes:
            return Instance(last_name(call.func), self.arguments(call))
        if name not in (*CONVERSIONS, "bytes", "range") and last_name(call.func) != "encode":
            raise Misfit(NOT_A_LITERAL)
        given = self.arguments(call)
        first: Any = given.positional[0] if given.positional else []
        if name == "range":
            numbers = range(*given.positional)  # type: ignore[call-overload]
            self.spend(len(numbers))
            return list(numbers)
        if name == "bytes":
            return (
                self.binary(ast.Mult(), b"\0", first) if isinstance(first, int) else bytes(first, *given.positional[1:])
            )
        if isinstance(call.func, ast.Attribute) and call.func.attr == "encode":
            return CONVERSIONS["str.encode"](self.value(call.func.value), *given.positional, **given.named)
        return CONVERSIONS[name](*given.positional, **given.named)


def last_name(node: ast.expr) -> str:
    """`parse` for both `parse` and `module.parse`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""

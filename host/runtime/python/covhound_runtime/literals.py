"""Works out the constants in a model's code from its syntax tree. None of that code is run."""

from __future__ import annotations

import ast
import operator
from typing import Any, Callable

from .sources import last_name

# In bytes or items.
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


class Misfit(Exception):
    """No test can hold this code. The message says why."""


class NotConstant(Exception):
    """The expression may still be a value of a test, such as the result of a call."""


class TooLong(Exception):
    pass


def size_of(value: object, fuel: int = FUEL) -> int:
    """The number of items in a value, nested ones too. It stops counting once that is above `fuel`."""
    size, waiting = 0, [value]
    while waiting and size <= fuel:
        item = waiting.pop()
        size += len(item) // 16 + 1 if isinstance(item, (str, bytes)) else 1
        if isinstance(item, (list, tuple, set, dict)):
            waiting += item.items() if isinstance(item, dict) else item
    return size


class Literals:
    def __init__(self) -> None:
        self.variables: dict[str, object] = {}
        self.fuel = FUEL

    def spend(self, fuel: int) -> None:
        self.fuel -= fuel
        if self.fuel < 0:
            raise TooLong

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
        if isinstance(node, ast.Call):
            return self.made_by(node)
        raise NotConstant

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
            raise Misfit(f"an integer may have at most {MOST_BITS} bits")
        return result

    def made_by(self, call: ast.Call) -> Any:
        name = ast.unparse(call.func)
        if name not in (*CONVERSIONS, "bytes", "range") and last_name(call.func) != "encode":
            raise NotConstant
        given, named = self.items(call.args), {each.arg or "": self.value(each.value) for each in call.keywords}
        first: Any = given[0] if given else []
        if name == "range":
            numbers = range(*given)  # type: ignore[call-overload]
            self.spend(len(numbers))
            return list(numbers)
        if name == "bytes":
            return self.binary(ast.Mult(), b"\0", first) if isinstance(first, int) else bytes(first, *given[1:])
        if isinstance(call.func, ast.Attribute) and call.func.attr == "encode":
            return CONVERSIONS["str.encode"](self.value(call.func.value), *given, **named)
        return CONVERSIONS[name](*given, **named)

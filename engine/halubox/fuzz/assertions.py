"""Reads the literal calls in Python test code, without running any of it."""

import ast
import math
import operator
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

__all__ = ["literal_calls"]

_MOST_ITEMS = 100_000
_MOST_BITS = 4096
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_DISPLAYS: dict[type, type] = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_CONSTRUCTORS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "dict": dict}
# What assertions wrap around the call that they test.
_WRAPPERS = {"abs", "all", "any", "bool", "float", "frozenset", "int", "isclose", "isinstance", "len"}
_WRAPPERS |= {"range", "repr", "round", "sorted", "str", "type", *_CONSTRUCTORS}


def literal_calls(test_code: str, entry_point: str | None) -> tuple[str, list[list[Any]]] | None:
    """The tested function's name, and the different argument lists that it is given as literals.

    Calls with keywords are left out, as their positions are unknown, and so are calls that are expected
    to raise. Without `entry_point`, the name is the one given to `check`, or else the one most asserted on.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(test_code)
        calls = list(_calls(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    aliases = [
        node.args.args[0].arg
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name == "check" and node.args.args
    ]
    name = entry_point or _tested_name(tree, calls, aliases)
    if not name:
        return None
    found: dict[str, list[Any]] = {}
    for call in calls:
        if _name(call) in (name, *aliases) and not call.keywords:
            try:
                reader = _Reader()
                arguments = [reader.value(argument) for argument in call.args]
                found.setdefault(repr(arguments), arguments)
            except (ValueError, TypeError, ArithmeticError, RecursionError):
                continue
    return (name, list(found.values())) if found else None


def _name(call: ast.Call) -> str:
    return call.func.id if isinstance(call.func, ast.Name) else ""


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """In the order of the source. A call under `try` or `with` may be one that should fail."""
    if isinstance(node, ast.Call):
        yield node
    if not isinstance(node, ast.With) and not (isinstance(node, ast.Try) and node.handlers):
        for child in ast.iter_child_nodes(node):
            yield from _calls(child)


def _tested_name(tree: ast.Module, calls: list[ast.Call], aliases: list[str]) -> str | None:
    if aliases:
        given = [call.args[0] for call in calls if _name(call) == "check" and call.args]
        return next((node.id for node in given if isinstance(node, ast.Name)), None)
    defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    votes: Counter[str] = Counter()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            names = [name for name in map(_name, _calls(node.test)) if name and name not in defined]
            votes.update([name for name in names if name not in _WRAPPERS][:1])
    return votes.most_common(1)[0][0] if votes else None


class _Reader:
    """Evaluates constant expressions within one budget, so that `[[0] * 999] * 999` is refused."""

    def __init__(self) -> None:
        self._room = _MOST_ITEMS

    def value(self, node: ast.expr | None) -> Any:
        self._spend(1)
        if isinstance(node, ast.Constant) and node.value is not Ellipsis:
            self._spend(len(node.value) if isinstance(node.value, str | bytes) else 0)
            return node.value
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return _DISPLAYS[type(node)](map(self.value, node.elts))
        if isinstance(node, ast.Dict):
            return dict(zip(map(self.value, node.keys), map(self.value, node.values), strict=True))
        if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](self.value(node.operand))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return self._arithmetic(node)
        if isinstance(node, ast.Call) and _name(node) in _CONSTRUCTORS and not node.keywords:
            given = [self.value(argument) for argument in node.args]
            if not any(isinstance(argument, set) for argument in given):
                return _CONSTRUCTORS[_name(node)](*given)
        raise ValueError("not a literal")

    def _arithmetic(self, node: ast.BinOp) -> Any:
        before = self._room
        left, right = self.value(node.left), self.value(node.right)
        if not all(isinstance(side, int | float | complex) for side in (left, right)):
            times = left if isinstance(left, int) else right
            if isinstance(node.op, ast.Mult) and isinstance(times, int):
                self._spend(max(0, times) * (before - self._room))
            elif not isinstance(node.op, ast.Add):
                raise ValueError("not arithmetic")
        elif isinstance(node.op, ast.Pow) and abs(right) * math.log2(abs(left) or 1) > _MOST_BITS:
            raise ValueError("too large")
        result = _OPERATORS[type(node.op)](left, right)
        if isinstance(result, int) and result.bit_length() > _MOST_BITS:
            raise ValueError("too large")
        return result

    def _spend(self, items: int) -> None:
        self._room -= items
        if self._room < 0:
            raise ValueError("too large")

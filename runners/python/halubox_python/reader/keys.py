"""Keys to services in the source, which ruff's rules for passwords pass over."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from .scopes import last_name

_NAME = re.compile(r"(api|access|private|auth)[_-]?key(_id)?$", re.IGNORECASE)
_VALUE = re.compile(r"(?=.*\d)\S{8,}")


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    if isinstance(node, ast.Assign):
        yield from ((last_name(target), node.value) for target in node.targets)
    elif isinstance(node, ast.AnnAssign):
        yield last_name(node.target), node.value
    elif isinstance(node, ast.keyword):
        yield node.arg or "", node.value
    elif isinstance(node, ast.Dict):
        yield from ((_text(key), node.values[index]) for index, key in enumerate(node.keys))


def _text(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def keys_in(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.Constant]]:
    for node in nodes:
        for name, value in _named_values(node):
            if isinstance(value, ast.Constant) and _NAME.search(name) and _VALUE.fullmatch(_text(value)):
                yield name.encode(errors="replace").decode(), value

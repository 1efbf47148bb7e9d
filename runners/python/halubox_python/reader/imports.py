"""Every module that a source loads or looks for, and how sure it is to find it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from .guards import IMPORTS, Guards
from .scopes import FUNCTIONS, Scopes, last_name, module_of

_LOOKS = ("find_spec", "importorskip", "version", "distribution")
_LOADS = ("import_module", "__import__")


def imports_in(scopes: Scopes) -> Iterator[dict[str, Any]]:
    guards = Guards(scopes)
    for node in scopes.nodes:
        guarded = bool(guards.allowed[node] & IMPORTS)
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{module_of(node)}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Call) and last_name(node) in _LOOKS + _LOADS:
            texts = (each.value for each in node.args[:1] if isinstance(each, ast.Constant))
            modules = [text for text in texts if isinstance(text, str) and text.isascii()]
            guarded |= last_name(node) in _LOOKS
        if modules and not _is_for_types(node, scopes):
            around = list(_definitions_around(node, scopes))
            deferred = any(isinstance(each, FUNCTIONS) for each in around)
            within = " ".join(getattr(each, "name", "") for each in around)
            for module in modules:
                yield {"module": module, "guarded": guarded, "deferred": deferred, "within": within}


def _definitions_around(node: ast.AST, scopes: Scopes) -> Iterator[ast.AST]:
    scope = scopes.scope[node]
    while scope.outer:
        yield scope.node
        scope = scope.outer


def _is_for_types(node: ast.AST, scopes: Scopes) -> bool:
    """What only a type checker loads says nothing about a run."""
    above = scopes.parent[node]
    return isinstance(above, ast.If) and last_name(above.test) == "TYPE_CHECKING" and node in above.body

"""What a test's code does, read from its syntax tree and never from the solution."""

import ast
import builtins
import warnings
from functools import lru_cache

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Through these, code can reach a function that it does not name.
_REFLECTION = frozenset(("globals", "vars", "locals", "dir", "eval", "exec", "getattr"))
_EXITS = frozenset(("exit", "quit"))
_BUILTINS = frozenset(vars(builtins)) - _REFLECTION - _EXITS


@lru_cache(maxsize=2)
def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # The program's own interpreter has the last word.


def bound_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "module", "") != "solution":
            names.update((alias.asname or alias.name).partition(".")[0] for alias in node.names)
    return names - {"solution"}


def _may_check(node: ast.AST, own: set[str]) -> bool:
    """It asserts, raises, exits, starts a framework, or calls something that may be the solution's."""
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.Assert | ast.Raise)
    names = [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]
    called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
    reports = called.startswith(("assert", "fail", "test", "run")) or called in (
        "main",
        "_exit",
        "abort",
        *_EXITS,
    )
    return (reports and called not in own) or any(name not in own and name not in _BUILTINS for name in names)


def is_case(node: ast.AST) -> bool:
    """Whether unittest or pytest would collect it."""
    if isinstance(node, ast.ClassDef):
        is_named = node.name.startswith("Test") or bool(node.bases)
        return is_named and any(map(is_case, node.body))
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")


@lru_cache(maxsize=256)
def is_idle(code: str) -> bool:
    """Whether it would pass any program. In any doubt, it checks something."""
    last = parse(code.rstrip().rpartition("\n")[2])  # Most tests end in an assertion, and some are huge.
    if last and last.body and isinstance(last.body[-1], ast.Assert):
        return False
    if not (tree := parse(code)):
        return False
    own = bound_names(tree)
    defined: dict[str, list[ast.AST]] = {}
    waiting: list[ast.AST] = []
    for statement in reversed(tree.body):
        if isinstance(statement, _DEFINITIONS):
            defined.setdefault(statement.name, []).append(statement)
            waiting += statement.decorator_list
            waiting += [statement] if is_case(statement) else []
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
            defined.setdefault(ast.unparse(statement.targets[0]), []).append(statement.value)
        else:
            waiting.append(statement)
    while waiting:
        node = waiting.pop()
        if _may_check(node, own):
            return False
        if isinstance(node, ast.Name):
            waiting += defined.pop(node.id, ())
        waiting += ast.iter_child_nodes(node)
    return True

"""How to run a test's code: by which framework, and whether it can be sealed. The solution has no say."""

import ast
import builtins
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from halubox_python.testcode import bound_names, is_case, parse

_BUILTINS = frozenset(vars(builtins)) | {"__file__"}
_SEALABLE_LIBRARIES = frozenset(("numpy", "pytest", "solution"))
# A test that names one of these changes or inspects the solution's process, or calls it from several threads.
_NEEDS_ONE_PROCESS = frozenset(
    """mock patch monkeypatch mocker builtins __builtins__ __main__ __file__ modules globals vars locals
    inspect doctest importlib stdin stderr redirect_stderr capfd caplog recwarn logging warnings warns
    assertLogs assertWarns assertWarnsRegex environ argv asyncio threading concurrent multiprocessing signal
    gc weakref tracemalloc __code__ __globals__ __closure__ dataclasses eval exec""".split()
)


class Plan(NamedTuple):
    """The shim reads all but the last three fields."""

    framework: tuple[str, ...] = ()
    as_module: tuple[str, ...] = ()
    """Set if the test imports the solution or is collected, so that the solution's demo code stays idle."""
    called: tuple[str, ...] = ()
    """Cases that the test runs itself."""
    free: tuple[str, ...] = ()
    """The names that it takes from the solution."""
    subjects: tuple[str, ...] = ()
    """Those that it tests, rather than builds its arguments with."""
    modules: tuple[str, ...] = ()
    """Standard modules that it uses and leaves to the solution to import."""
    classes: tuple[str, ...] = ()
    defined: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()
    """The packages that it cannot start without."""
    can_be_sealed: bool = False

    def line(self, *keys: str) -> str:
        return " ".join(
            f"{key}={','.join(getattr(self, key))}" for key in keys or self._fields[:-3] if getattr(self, key)
        )


def _nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """All but constants, of which tables of answers hold hundreds of thousands."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        inner = node.elts if isinstance(node, ast.List | ast.Tuple) else ast.iter_child_nodes(node)
        waiting += [child for child in inner if type(child) is not ast.Constant]


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module or ""] if isinstance(node, ast.ImportFrom) else []


@lru_cache(maxsize=1024)
def plan_of(code: str) -> Plan:
    """Code that does not parse alone, because it goes on from the solution, gets an empty plan."""
    if not (tree := parse(code)):
        return Plan()
    nodes = list(_nodes(tree))
    loads = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    packages = {name.partition(".")[0] for node in nodes for name in _imported(node)}
    own = bound_names(tree) | {
        node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name
    }
    unbound = set(loads) - own - {"solution"}
    owners = {getattr(node.value, "id", "") for node in nodes if isinstance(node, ast.Attribute)}
    callees = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    modules = unbound & owners & {*sys.stdlib_module_names, "np", "numpy", "pytest"} - callees
    free = unbound - _BUILTINS - modules
    subjects = _subjects(tree, nodes, free, own) or _subjects(
        tree, nodes, unbound - modules, own, only_one=True
    )
    cases = [node for node in tree.body if is_case(node)]
    called = {node.name for node in cases if isinstance(node, ast.FunctionDef)} & set(loads)
    framework = _framework(
        [node for node in cases if getattr(node, "name", "") not in called], packages, loads
    )
    return Plan(
        framework=framework,
        as_module=("yes",) if framework or "solution" in packages else (),
        called=tuple(sorted(called)),
        free=tuple(sorted(free | subjects)),
        subjects=tuple(sorted(subjects)),
        modules=tuple(sorted(modules)),
        classes=tuple(
            node.name for node in tree.body if isinstance(node, ast.ClassDef) and not is_case(node)
        ),
        defined=frozenset(node.name for node in tree.body if isinstance(node, ast.FunctionDef)),
        imports=frozenset(name.partition(".")[0] for node in tree.body for name in _imported(node))
        | {name for name in framework if name == "pytest"},
        can_be_sealed=_can_be_sealed(nodes, packages, free),
    )


def _framework(cases: list[ast.stmt], packages: set[str], loads: list[str]) -> tuple[str, ...]:
    if not cases:
        return ()
    is_unittest = (
        all(isinstance(node, ast.ClassDef) and node.bases for node in cases) and "unittest" in packages
    )
    if is_unittest and "pytest" not in packages:
        return ("unittest",)
    finds_its_own = "pytest" not in packages and not {"globals", "dir", "vars", "locals"}.isdisjoint(loads)
    return () if finds_its_own else ("pytest",)


def _subjects(
    tree: ast.Module, nodes: list[ast.AST], names: set[str], own: set[str], *, only_one: bool = False
) -> set[str]:
    """Those that are handed to the test's own function, or called other than within another one's arguments.

    `only_one` is for a function that has a built-in name, which is the innermost one called.
    """
    top_calls = [
        node.value for node in tree.body if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ]
    handed = {
        getattr(one, "id", "")
        for call in top_calls
        if getattr(call.func, "id", "") in own
        for one in call.args
    }
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    if only_one:
        first = next((node.test for node in tree.body if isinstance(node, ast.Assert)), None)
        inner: ast.AST | None = first.left if isinstance(first, ast.Compare) else first
        name = ""
        while isinstance(inner, ast.Call):
            name, inner = getattr(inner.func, "id", name), next(iter(inner.args), None)
        return (handed & names) or ({name} & names)
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    tested = [call for call in calls if getattr(call.func, "id", "") in names | parameters]
    within = {
        id(inner)
        for call in tested
        for one in call.args
        if type(one) is not ast.Constant
        for inner in _nodes(one)
    }
    return (handed | {getattr(call.func, "id", "") for call in calls if id(call) not in within}) & names


def _can_be_sealed(nodes: list[ast.AST], packages: set[str], free: set[str]) -> bool:
    words = set(packages)
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute | ast.arg):
            words.add(getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", ""))
        elif isinstance(node, ast.alias):
            words.update(node.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            words.update((node.module or "").split("."))
        if isinstance(node, ast.ClassDef) and any(getattr(base, "id", "") in free for base in node.bases):
            return False  # It extends a class of the solution's.
        is_change = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        if is_change and getattr(node.value, "id", "") in packages and node.attr != "stdout":  # type: ignore[attr-defined]
            return False  # It patches a module.
    is_known = packages <= sys.stdlib_module_names | _SEALABLE_LIBRARIES
    return is_known and words.isdisjoint(_NEEDS_ONE_PROCESS) and free.isdisjoint(("pd", "plt", "torch"))

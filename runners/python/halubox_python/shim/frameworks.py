"""Hears of the failures that test frameworks catch, which may never reach the exit status."""

from __future__ import annotations

import sys
from functools import partial, wraps
from types import ModuleType

from .equality import refuse_liars
from .imports import after_import
from .reports import passes_through_test, report, report_error
from .script import Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__unittest = True  # unittest leaves the frames of such modules out of its tracebacks.

_EQUALITY_ASSERTS = ("Equal", "AlmostEqual", "CountEqual", "SequenceEqual", "DictEqual", "In")


def watch_frameworks(script: Script) -> None:
    after_import("unittest", partial(_patch_unittest, script))
    after_import("doctest", partial(_patch_doctest, script))
    after_import("pytest", partial(_patch_pytest, script))


def _after(owner: object, name: str, listener: Callable[..., object]) -> None:
    """Call the listener with the result and the positional arguments of each call that returns."""
    original = getattr(owner, name)

    @wraps(original)
    def heard(*args: Any, **options: Any) -> Any:
        result = original(*args, **options)
        listener(result, *args)
        return result

    setattr(owner, name, heard)


def _patch_unittest(script: Script, unittest: ModuleType) -> None:
    def failed(_: None, *args: Any) -> None:
        error = args[-1] and args[-1][1]  # A subtest that passes gives None.
        if error and (passes_through_test(script, error) or _called_by_test(script)):
            script.failed = True
            report_error(script, "test", error)

    def compared(_: None, _case: object, *values: object) -> None:
        refuse_liars(script, *values[:2])

    for name in ("addError", "addFailure", "addSubTest"):
        _after(unittest.TestResult, name, failed)
    for name in _EQUALITY_ASSERTS:
        _after(unittest.TestCase, f"assert{name}", compared)


def _patch_doctest(script: Script, doctest: ModuleType) -> None:
    _after(doctest.DocTestRunner, "run", lambda result, *_: _ended(script, "doctest", result.failed))


def _patch_pytest(script: Script, pytest: ModuleType) -> None:
    _after(pytest, "main", lambda status, *_: _ended(script, "pytest", status))


def _ended(script: Script, framework: str, failed: int) -> None:
    if failed and _called_by_test(script):
        script.failed = True
        report(script, "test", ["AssertionError"], f"{framework} reported a failure", mismatch=True)


def _called_by_test(script: Script) -> bool:
    """A solution may run checks of its own, and those decide nothing."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename != script.path:
        frame = frame.f_back
    return script.runs_test(frame)

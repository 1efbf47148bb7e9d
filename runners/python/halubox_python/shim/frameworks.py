"""Hears of the cases that test frameworks run, whose failures may never reach the exit status."""

from __future__ import annotations

import sys
from functools import partial, wraps
from types import ModuleType

from .equality import refuse_liars
from .imports import after_import
from .reports import is_mismatch, passes_through_test, raised_by_solution, report, report_error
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


def note_case(script: Script, name: str, error: BaseException | None = None, verdict: str = "passed") -> None:
    """A case keeps its first failure, and so does the test."""
    if error is not None:
        verdict = "wrong_answer" if is_mismatch(script, error) else "runtime_error"
        if not script.failed:
            report_error(script, "test", error)
        script.failed = True
    if script.cases.get(name, "passed") == "passed":
        script.cases[name] = verdict


def note_skip(script: Script, name: str, cause: BaseException | None) -> None:
    """Only the test may excuse itself."""
    note_case(script, name, cause if cause and raised_by_solution(script, cause) else None, "skipped")


def fail(script: Script, name: str, message: str, *, mismatch: bool) -> None:
    if not script.failed:
        report(script, "test", [name], message, mismatch=mismatch)
    script.failed = True


def require_a_case(script: Script) -> None:
    if "passed" not in script.cases.values():
        fail(script, "NothingChecked", "no test case ran to its end", mismatch=False)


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
    def heard(event: str, _: None, _result: object, case: Any, *details: Any) -> None:
        error = details[-1][1] if details and isinstance(details[-1], tuple) else None
        if script.under_pytest or not (
            _called_by_test(script) or (error and passes_through_test(script, error))
        ):
            return
        name = getattr(case, "test_case", case).id().removeprefix("__main__.")
        if event == "addSkip":
            note_skip(script, name, sys.exc_info()[1])
        elif event == "addUnexpectedSuccess":
            note_case(script, name, verdict="wrong_answer")
            fail(script, "AssertionError", f"{name} was expected to fail", mismatch=True)
        elif event != "addSubTest" or error:
            note_case(script, name, None if event == "addExpectedFailure" else error)

    def compared(_: None, _case: object, *values: object) -> None:
        refuse_liars(script, *values[:2])

    for event in ("Success", "Error", "Failure", "SubTest", "Skip", "ExpectedFailure", "UnexpectedSuccess"):
        _after(unittest.TestResult, f"add{event}", partial(heard, f"add{event}"))
    for name in _EQUALITY_ASSERTS:
        _after(unittest.TestCase, f"assert{name}", compared)
    _after(unittest.TestProgram, "createTests", lambda *_: _expect_cases(script))


def _expect_cases(script: Script) -> None:
    script.expects_cases |= _called_by_test(script)


def _patch_doctest(script: Script, doctest: ModuleType) -> None:
    _after(doctest.DocTestRunner, "run", lambda result, *_: _ended(script, "doctest", result.failed))


def _patch_pytest(script: Script, pytest: ModuleType) -> None:
    if script.plan["framework"] != ["pytest"]:
        _after(pytest, "main", lambda status, *_: _ended(script, "pytest", status))


def _ended(script: Script, framework: str, failed: int) -> None:
    if failed and _called_by_test(script):
        fail(script, "AssertionError", f"{framework} reported a failure", mismatch=True)


def _called_by_test(script: Script) -> bool:
    """A solution may run checks of its own, and those decide nothing."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename != script.path:
        frame = frame.f_back
    return script.runs_test(frame) if frame.f_back else script.expects_cases

"""Collects the cases that test code defines and does not run, and runs them with their own framework."""

from __future__ import annotations

import os
import sys

from .frameworks import fail, note_case, note_skip
from .imports import after_import
from .script import Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The folder is the solution's to write in, so no settings or plugins are read from it.
_PYTEST_OPTIONS = (
    *(
        "-s",
        "--assert=plain",
        "--noconftest",
        "-c",
        os.devnull,
        "--tb=no",
        "-qq",
        "--no-header",
        "--no-summary",
    ),
    *(f"-pno:{name}" for name in ("cacheprovider", "faulthandler", "junitxml", "doctest", "pastebin")),
)


class Collector:
    def __init__(self, script: Script, names: dict[str, Any]) -> None:
        self._script, self._names = script, names
        self._before = dict(names)
        if script.plan["framework"] == ["pytest"]:
            after_import("pytest", self._take_over)

    def _is_the_tests(self, name: str) -> bool:
        """The solution's own tests decide nothing, however they came into the test's reach."""
        value = self._names.get(name)
        is_standin = "_halubox_link" in dir(value if isinstance(value, type) else type(value))
        return (
            value is not self._before.get(name) and not is_standin and name not in self._script.plan["called"]
        )

    def run(self) -> None:
        script = self._script
        if script.cases or not script.plan["framework"]:
            return
        script.expects_cases = True
        if script.plan["framework"] == ["pytest"]:
            __import__("pytest").main()
            return
        import unittest

        suite, result = unittest.TestSuite(), unittest.TestResult()
        for name, value in list(self._names.items()):
            if isinstance(value, type) and issubclass(value, unittest.TestCase) and self._is_the_tests(name):
                suite.addTest(unittest.defaultTestLoader.loadTestsFromTestCase(value))
        suite.run(result)
        for case, trace in (result.failures + result.errors)[:3]:
            print(f"{case.id()}\n{trace}", file=sys.stderr)
        if result.shouldStop:
            fail(script, "SystemExit", "the cases were stopped before their end", mismatch=False)

    def _take_over(self, pytest: Any) -> None:
        """The test is in no file of its own, so its own call of `pytest.main` runs it from here too."""
        real, script = pytest.main, self._script

        def main(*_: object, **__: object) -> int:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
            script.expects_cases = script.under_pytest = True
            plugin = _plugin(pytest, script, self._is_the_tests)
            # Without --confcutdir it lists every folder above, which Landlock forbids.
            folder = os.path.dirname(script.path)
            places = ["--rootdir", folder, "--confcutdir", folder, script.path]
            status = int(real([*_PYTEST_OPTIONS, *places], [plugin]))
            if status or plugin.waiting:
                fail(
                    script,
                    "PytestError",
                    plugin.problem or f"pytest ended with status {status}",
                    mismatch=False,
                )
            return int(script.failed)

        pytest.main = main


def _plugin(pytest: Any, script: Script, is_the_tests: Any) -> Any:
    module = sys.modules["__main__"]

    class Loaded(pytest.Module):  # type: ignore[misc]
        def _getobj(self) -> Any:
            return module

    class Plugin:
        waiting, problem = 0, ""

        def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
            return Loaded.from_parent(parent, path=module_path)

        @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_pycollect_makeitem(self, collector: Any, name: str) -> Any:
            return [] if isinstance(collector, Loaded) and not is_the_tests(name) else None

        def pytest_collectreport(self, report: Any) -> None:
            self.problem = self.problem or (str(report.longrepr)[-300:] if report.failed else "")

        def pytest_collection_finish(self, session: Any) -> None:
            self.waiting = len(session.items)

        def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
            note_case(script, "interrupted", excinfo.value)

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[untyped-decorator]
        def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
            error = call.excinfo and call.excinfo.value  # Before pytest turns unittest's skips into its own.
            report = (yield).get_result()
            name, error = item.nodeid.partition("::")[2], error or (call.excinfo and call.excinfo.value)
            self.waiting -= call.when == "teardown"
            if report.skipped:
                is_expected = hasattr(report, "wasxfail") and not isinstance(error, pytest.xfail.Exception)
                note_skip(script, name, None if is_expected else error)
            elif report.failed:
                note_case(script, name, error or AssertionError(f"{name} was expected to fail"))
            elif call.when == "call":
                note_case(script, name)

    return Plugin()

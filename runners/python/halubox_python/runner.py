"""The Python runner: each test is a fork of a warm interpreter."""

import os
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from halubox.runner import (
    JOB,
    Alarm,
    Attempt,
    Build,
    Command,
    Fault,
    Limits,
    Program,
    Runner,
    Source,
    Syntax,
    Tools,
)
from halubox_common.idle import idle_test_error

if TYPE_CHECKING:
    from halubox_python.static.checker import Checker

_SHIM = os.path.join(os.path.dirname(__file__), "shim", "start.py")
_COMMANDS = os.path.join(os.path.dirname(__file__), "shim", "bin")
# A fork costs more for each module it carries, so only programs that seem to need these get them.
_SLOW_IMPORTS = (
    *(b"typing", b"random", b"import re", b"from re ", b", re\n", b", re,"),
    *(b"import string", b"from string ", b"import copy", b"from copy "),
)


class PythonRunner(Runner):
    name = "python"
    aliases = ("py", "python3")
    extensions = (".py",)
    default_executable = sys.executable or "python3"
    install_hint = "install CPython 3.9 or later"
    self_test = "print(sum(map(int, input().split())))\n"
    code_tests = True
    call_tests = True

    @classmethod
    def syntax(cls) -> Syntax:
        from halubox_python.syntax import PythonSyntax

        return PythonSyntax()

    @cached_property
    def _libraries(self) -> list[str]:
        from halubox_python.installation import library_folders

        return library_folders(self.toolchain)

    def paths(self) -> Sequence[str]:
        from halubox_python.installation import interpreter_paths, ruff_binary

        return [*interpreter_paths(self.executable), *self._libraries, *filter(None, [ruff_binary()])]

    async def build(self, program: Program, tools: Tools) -> Build:
        if program.test_code is not None:
            from halubox_python.testcode import is_idle

            if is_idle(program.test_code):
                raise idle_test_error("end it with a call of its checks, as in `check(add)`")
        text = program.text.encode(errors="surrogatepass")
        preload = "full" if any(sign in text for sign in _SLOW_IMPORTS) else "light"
        keys = "int" if program.integer_keys else "str"
        call = f"--call {program.call} {keys}" if program.call else ""
        file = "solution.py" if program.call else "main.py"
        return Build({file: text}, {"preload": preload, "call": call, "file": file})

    def command(self, build: Build, limits: Limits) -> Command:
        # Symbols that the warm interpreter binds at its start need no binding in each fork.
        env = {"PYTHONINTMAXSTRDIGITS": "0", "LD_BIND_NOW": "1"}
        env |= {"PATH": f"{_COMMANDS}:/usr/local/bin:/usr/bin:/bin", "HALUBOX_PYTHON": self.executable}
        if self._libraries:
            env["PYTHONPATH"] = os.pathsep.join(self._libraries)
        flags = self.toolchain.flags or ()
        warm = (self.executable, *flags, _SHIM, build.notes["preload"], *self._libraries)
        argv = (self.executable, *build.notes["call"].split(), f"{JOB}/{build.notes['file']}")
        return Command(argv, env=env, warm=warm)

    async def explain(self, attempt: Attempt, tools: Tools) -> Fault | None:
        from halubox_python.faults import find_fault

        return find_fault(attempt)

    @cached_property
    def _checker(self) -> "Checker":
        from halubox_python.static.checker import Checker

        return Checker(self.executable, self.toolchain.flags or (), self._libraries)

    async def check(self, source: Source, tools: Tools) -> Sequence[Alarm]:
        return await self._checker.check(source, tools)

"""Checkers, for problems with many right answers. A broken one is never the solution's fault."""

import re

import msgspec

from halubox.core.builds import build_program
from halubox.core.scheduler import Scheduler
from halubox.core.tools import JobTools, Shared
from halubox.grading.verdicts import of_breach
from halubox.model.errors import SandboxError
from halubox.model.jobs import Checker, CheckerFunction
from halubox.model.limits import MIB, Limits
from halubox.model.outcome import Outcome
from halubox.plugins.bugs import BUGS, blame
from halubox.plugins.languages import find_language
from halubox.runner import Attempt, Build, Program

LIMITS = Limits(time=20, memory=2048)
REJECTED = "the checker rejected the output"
MESSAGE_CHARS = 500
FEEDBACK = "feedback/judgemessage.txt"
_NO_TESTLIB = "; name the folder that holds it in runners.cpp.libraries"
# Arguments, the status that accepts, and those that reject.
CONVENTIONS = {
    "kattis": (("input", "answer", "feedback/"), 42, (43,)),
    "testlib": (("input", "output", "answer"), 0, (1, 2, 4, 8)),
}


class _UndecidedError(SandboxError):
    """The checker ran, and neither accepted nor rejected."""

    def __init__(self, message: str) -> None:
        super().__init__(message[: 2 * MESSAGE_CHARS])


def convention_of(checker: Checker) -> str:
    """Their arguments differ, so it must be known before the run."""
    if checker.convention or "testlib.h" in checker.source:
        return checker.convention or "testlib"
    code = re.sub(r"(?m)^[ \t]*+(?://|# ).*", "", checker.source)
    statuses = set(re.findall(r"(?<![\w.])4[23](?![\w.])", code))
    exits_so = re.search(r"(?:exit|return|exitCode\s*=)\s*\(?\s*4[23]\b", code, re.IGNORECASE)
    return "kattis" if len(statuses) == 2 or exits_so or "validate.h" in checker.source else "testlib"


class OutputChecker:
    """For one job."""

    def __init__(
        self, shared: Shared, scheduler: Scheduler, job_number: int, checker: Checker | CheckerFunction
    ) -> None:
        self._shared = shared
        self._scheduler = scheduler
        self._job_number = job_number
        self._checker = checker
        self._build: Build | None = None

    async def difference(self, given: str, expected: str, actual: bytes) -> str | None:
        """None if the checker accepts. Raises SandboxError if it is broken.

        Many checkers die on output that they cannot parse. One that accepts the expected answer
        works, so its death is a rejection.
        """
        try:
            return await self._ask(given, expected, actual)
        except _UndecidedError as error:
            if actual != expected.encode() and await self._ask(given, expected, expected.encode()) is None:
                return f"{REJECTED}: it accepts the expected answer, but here {error}"
            raise

    async def _ask(self, given: str, expected: str, actual: bytes) -> str | None:
        checker = self._checker
        if isinstance(checker, Checker):
            return await self._run(checker, given.encode(), expected.encode(), actual)

        def call() -> object:
            try:
                return checker(given, expected, actual.decode(errors="replace"))
            except BUGS as error:
                raise _UndecidedError(f"the checker raised {error!r}") from None

        verdict = await self._scheduler.in_thread(call)
        if verdict not in (True, False):
            raise _UndecidedError(f"the checker returned a {type(verdict).__name__}, not True or False")
        return None if verdict else REJECTED

    async def _run(self, checker: Checker, given: bytes, expected: bytes, actual: bytes) -> str | None:
        runner = self._shared.registry.runner(find_language(checker.language))
        program = Program(checker.source)
        build = self._build = (
            self._build or (await build_program(self._shared, runner, program, self._job_number, LIMITS))[0]
        )
        if build.fault:
            remedy = _NO_TESTLIB if build.fault.message.startswith("testlib.h:") else ""
            raise SandboxError(
                f"the checker does not compile: line {build.fault.line}: {build.fault.message}{remedy}"
            )
        convention = convention_of(checker)
        arguments, accepts, rejects = CONVENTIONS[convention]
        files = {"input": given, "answer": expected}
        files |= {FEEDBACK: b""} if convention == "kattis" else {"output": actual}
        limits = msgspec.structs.replace(
            LIMITS, disk=LIMITS.disk * (1 + sum(map(len, files.values())) // (32 * MIB))
        )
        command = runner.command(build, limits)
        command = command.fallback or command
        command = msgspec.structs.replace(command, argv=(*command.argv, *arguments))
        cells = self._shared.cells
        batch = cells.batch(
            command, limits, [(actual, b"")], job_files=build.files, scratch_files=files, collect=[FEEDBACK]
        )
        (outcome,) = await cells.run(self._job_number, batch)
        if outcome.was_killed:
            raise SandboxError("the checker was killed twice; the host may be short of memory")
        if outcome.breach and (error := of_breach(outcome, limits).error):
            raise _UndecidedError(f"the checker was stopped: {error.message}")
        if outcome.exit_code in (42, 43) and convention == "testlib" and not checker.convention:
            # The guess was wrong, and so were the arguments that it had.
            return await self._run(
                msgspec.structs.replace(checker, convention="kattis"), given, expected, actual
            )
        if outcome.exit_code == accepts:
            return None
        # An uncaught error also exits with 1, which testlib would take for a rejection.
        tools = JobTools(self._shared, runner, self._job_number, limits)
        try:
            fault = await runner.explain(Attempt(program, build, limits, outcome), tools)
        except SandboxError:
            raise
        except BUGS as bug:  # the checker's error may quote the output
            raise _UndecidedError(f"the checker failed, and then {blame(bug, type(runner))}") from None
        if fault:
            raise _UndecidedError(f"the checker crashed: {fault.name}: {fault.message}")
        if outcome.exit_code in rejects:
            return ": ".join(filter(None, (REJECTED, _message(outcome))))
        ending = f"status {outcome.exit_code}" if outcome.signal is None else f"signal {outcome.signal}"
        raise _UndecidedError(
            f"the checker ended with {ending}, but a {convention} checker accepts with {accepts}"
            f" and rejects with {rejects[0]}. {_message(outcome)}".strip()
        )


def _message(outcome: Outcome) -> str:
    said = outcome.files.get(FEEDBACK) or outcome.stderr or outcome.stdout
    return said[:MESSAGE_CHARS].decode(errors="replace").strip()

"""One test: what its program is fed, and what its run amounts to."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import UNSET, Struct, UnsetType, structs

from halubox.core.tools import BuildLimitError, JobTools
from halubox.grading.compare import difference
from halubox.grading.verdicts import (
    PASSED,
    Finding,
    clipped_difference,
    excuse_hidden_helper,
    of_breach,
    of_failure,
)
from halubox.model.errors import HaluboxError
from halubox.model.jobs import Compare, Job, RawTest, Test, raw_bytes
from halubox.model.limits import MIB
from halubox.model.outcome import Outcome
from halubox.model.results import Difference, Error, TestResult
from halubox.plugins.bugs import BUGS, log_bug
from halubox.plugins.languages import syntax_of
from halubox.runner import Attempt, Build, Program, Runner

STDOUT_KEPT = 64 << 10
Fed = tuple[bytes, bytes]
"""What a program reads on stdin and on descriptor 4."""
_SPARE_CHARS = 1 << 20
_WORKS_IN_PLACE = Finding(
    "wrong_answer",
    Error("in_place", "the answer is in the first argument, and was not returned: use a code test"),
)


def program_for(job: Job, test: Test) -> Program:
    program = Program(job.source, test.code, files=job.files, prompt=test.prompt or "", prelude=job.prelude)
    if test.call is None:
        return program
    return structs.replace(
        program, call=test.call, serves=(test.call,), integer_keys=job.compare.rule == "apps"
    )


def _wanted_kind(test: Test) -> str:
    """For a language in which the caller says whether it wants a list."""
    return {list: "list", dict: "map", bool: "boolean"}.get(type(test.returns), "")


def has_proof(outcome: Outcome, fed: Fed) -> bool:
    """Whether test code ran to its end."""
    return outcome.exit_code == 0 and b"\n%s\n" % fed[1][:100].partition(b" ")[0] in outcome.report


def share_of_cases(outcome: Outcome, fed: Fed) -> float | UnsetType:
    """Half of the token vouches for the counts, since the solution can write to the report too."""
    counts = outcome.report.partition(b"\n%s " % fed[1][:100].partition(b" ")[0][:12])[2][:20].split()[:2]
    passed, ran = map(int, counts) if len(counts) == 2 and b"".join(counts).isdigit() else (0, 0)
    return passed / ran if passed < ran else UNSET


class _Reading(NamedTuple):
    """What a run that hit no limit amounts to."""

    passed: bool = False
    wrong: str | None = None
    """How its answer is wrong, if it ended well."""
    returned: str | None = None
    error: str | None = None
    """The event with which a server answered."""
    finding: Finding | None = None


class Grader(Struct):
    runner: Runner
    tools: JobTools
    compare: Compare
    check: Callable[[str, str, bytes], Awaitable[str | None]] | None

    def feed(self, test: Test, program: Program, build: Build) -> Fed:
        """A code test gets the token that its shim hands back as proof, and a call test its request."""
        if test.call is not None:
            from halubox.grading.link import request

            wants = _wanted_kind(test) if self.runner.untyped_scalars else ""
            return b"", request(test.call, test.args or [], wants)
        stdin = raw_bytes(test.input or "")
        if test.code is None:
            return stdin, b""
        return stdin, f"{os.urandom(12).hex()} {program.source_lines}\n".encode() + (build.secret or b"")

    async def grade(self, name: str, test: Test, attempt: Attempt, fed: Fed) -> TestResult:
        outcome, reading = attempt.outcome, _Reading()
        if outcome.breach:
            finding = of_breach(outcome, attempt.limits)
        elif (reading := await self._read(test, outcome, fed)).passed:
            finding = PASSED
        else:
            attempt = ended_by(attempt, reading.error, None) if reading.error else attempt
            finding = reading.finding or await self.failure(attempt, reading.wrong)
        result = describe(name, test, attempt.outcome, finding, reading.returned)
        if test.code is not None:
            result.sealed, result.cases = attempt.build.secret is not None, self.runner.cases(attempt)
            result.share = share_of_cases(outcome, fed)
            if result.hallucination and not (
                result.sealed or self.runner.compiled or self.runner.keeps_helpers
            ):
                excuse_hidden_helper(result, attempt.program, syntax_of(self.runner.name))
        elif result.verdict != "passed":
            result.difference = _plain_difference(test, result)
        return result

    async def passes(self, test: Test, outcome: Outcome, fed: Fed) -> bool:
        return not outcome.breach and (await self._read(test, outcome, fed)).passed

    async def _read(self, test: Test, outcome: Outcome, fed: Fed) -> _Reading:
        if test.call is not None:
            return await self._read_answer(test, outcome)
        if test.code is not None:
            return _Reading(has_proof(outcome, fed))
        if outcome.exit_code != 0:
            return _Reading()
        wrong = await self._wrong_output(test, outcome.stdout)
        return _Reading(wrong is None, wrong)

    async def _read_answer(self, test: Test, outcome: Outcome) -> _Reading:
        from halubox.grading import link, values

        answer = link.answer_in(outcome.report)
        if answer and answer.kind == "error":
            return _Reading(error=answer.content)
        if answer is None or outcome.exit_code != 0:
            return _Reading()
        expected = "" if test.returns is UNSET else values.dumps(test.returns)
        # A function that is declared to return nothing works in place, on its first argument.
        is_in_place = not answer.content and test.returns not in (None, UNSET) and bool(test.args)
        returned = (answer.changed or link.encoded(test.args) if is_in_place else answer.content) or "null"
        try:
            if not expected or len(returned) < 16 * len(expected) + _SPARE_CHARS:  # or else it is not parsed
                returned = link.plain(returned, first=is_in_place)
        except link.NoPlainValue as error:
            return _Reading(wrong=f"returned {error}, which is no JSON value")
        wrong = None
        if self.check:
            wrong = await self.check(values.dumps(test.args or []) + "\n", expected, returned.encode())
        elif expected:
            wrong = self._wrong_value(test, returned)
        if wrong and answer.changed and answer.content and len(answer.changed) < _SPARE_CHARS:
            with suppress(link.NoPlainValue):
                if not self._wrong_value(test, link.plain(answer.changed, first=True)):
                    return _Reading(returned=returned, finding=_WORKS_IN_PLACE)
        return _Reading(wrong is None, wrong, returned)

    def _wrong_value(self, test: Test, returned: str) -> str | None:
        from halubox.grading.values import value_difference

        return value_difference(test.returns, returned, self.compare, untyped=self.runner.untyped_scalars)

    async def failure(self, attempt: Attempt, wrong: str | None) -> Finding:
        """The run has failed whatever the runner makes of it, so its text cannot make the failure ours."""
        program, outcome = attempt.program, attempt.outcome
        try:
            fault = await self.runner.explain(attempt, self.tools)
            finding = of_failure(program, outcome, fault, wrong)
            return structs.replace(
                finding, difference=clipped_difference(fault.difference if fault else None)
            )
        except BuildLimitError:
            return of_failure(program, outcome, None, wrong)
        except HaluboxError:
            raise
        except BUGS as bug:
            note = log_bug(f"a bug in the {self.runner.name} runner hides the details", bug)
        plain = of_failure(program, outcome, None, wrong)
        error = plain.error and structs.replace(plain.error, message=f"{plain.error.message} ({note})")
        return structs.replace(plain, error=error)

    async def _wrong_output(self, test: Test, stdout: bytes) -> str | None:
        if self.check:
            return await self.check(test.input or "", test.output or "", stdout)
        return None if test.output is None else difference(raw_bytes(test.output), stdout, self.compare)


def ended_by(attempt: Attempt, error: str, test_line: int | None) -> Attempt:
    """A server's run, as if the error that it answered with had ended it."""
    from halubox.grading.link import as_uncaught

    report = attempt.outcome.report + as_uncaught(error, test_line)
    return structs.replace(attempt, outcome=structs.replace(attempt.outcome, exit_code=1, report=report))


def _plain_difference(test: Test, result: TestResult) -> Difference | None:
    """That of a stdin test or a call test, which needs no second run."""
    if test.call is None:
        is_compared = result.verdict == "wrong_answer" and test.output is not None
        return clipped_difference(Difference(None, test.output, result.stdout)) if is_compared else None
    from halubox.grading.values import dumps

    call = f"{test.call}({dumps(test.args or [])[1:-1][:STDOUT_KEPT]})"
    expected = None if test.returns is UNSET else dumps(test.returns)
    return clipped_difference(Difference(call, expected, result.returned or None))


def describe(name: str, test: Test, outcome: Outcome, finding: Finding, returned: str | None) -> TestResult:
    # With nothing to compare it to, the output or the value is what the caller came for.
    is_raw = type(test) is RawTest
    wanted_whole = is_raw or (test.output is None and test.code is None and test.call is None)
    errors = "surrogateescape" if is_raw else "replace"
    stdout = outcome.stdout if wanted_whole else outcome.stdout[:STDOUT_KEPT]
    cut = outcome.stderr_cut or len(stdout) < len(outcome.stdout) or outcome.breach == "output"
    if returned and len(returned) > STDOUT_KEPT and test.returns is not UNSET:
        returned, cut = returned[:STDOUT_KEPT], True
    return TestResult(
        name=name,
        verdict=finding.verdict,
        error=finding.error,
        hallucination=finding.hallucination,
        difference=finding.difference,
        stdout=stdout.decode(errors=errors),
        stderr=outcome.stderr.decode(errors=errors),
        truncated=cut,
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        cpu_time=round(outcome.cpu_time, 6),
        wall_time=round(outcome.wall_time, 6),
        memory=round(outcome.memory / MIB, 1),
        returned=UNSET if returned is None else returned,
    )

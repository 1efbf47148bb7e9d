"""One test: what its program is fed, and what its run amounts to."""

import os

from halubox.cases import Compare, Test
from halubox.compare import difference
from halubox.core.tools import BuildLimitError, JobTools
from halubox.limits import MIB
from halubox.outcome import Outcome
from halubox.results import TestResult
from halubox.runner import Attempt, Program, Runner
from halubox.trace.verdicts import PASSED, Finding, of_breach, of_failure

STDOUT_KEPT = 64 << 10


def feed(test: Test, program: Program) -> tuple[bytes, bytes]:
    """Its stdin, and the brief: for a code test, a token that the shim hands back as proof."""
    stdin = test.input.encode() if test.input else b""
    if test.code is None:
        return stdin, b""
    return stdin, f"{os.urandom(12).hex()} {program.source_lines}\n".encode()


async def grade(
    runner: Runner, attempt: Attempt, test: Test, brief: bytes, compare: Compare, tools: JobTools
) -> Finding:
    outcome = attempt.outcome
    if outcome.breach:
        return of_breach(outcome, attempt.limits)
    wrong = None
    if outcome.exit_code == 0 and (not brief or b"\n%s\n" % brief.partition(b" ")[0] in outcome.report):
        wrong = None if test.output is None else difference(test.output, outcome.stdout, compare)
        if wrong is None:
            return PASSED
    try:
        fault = await runner.explain(attempt, tools)
    except BuildLimitError:
        fault = None
    return of_failure(attempt.program, outcome, fault, wrong)


def describe(name: str, test: Test, outcome: Outcome, finding: Finding) -> TestResult:
    # With nothing to compare it to, the output is what the caller came for.
    wanted_whole = test.output is None and test.code is None
    stdout = outcome.stdout if wanted_whole else outcome.stdout[:STDOUT_KEPT]
    return TestResult(
        name=name,
        verdict=finding.verdict,
        error=finding.error,
        hallucination=finding.hallucination,
        stdout=stdout.decode(errors="replace"),
        stderr=outcome.stderr.decode(errors="replace"),
        truncated=outcome.stderr_cut or len(stdout) < len(outcome.stdout) or outcome.breach == "output",
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        cpu_time=round(outcome.cpu_time, 6),
        wall_time=round(outcome.wall_time, 6),
        memory=round(outcome.memory / MIB, 1),
    )

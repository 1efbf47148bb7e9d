"""Judges a batch, and finds out whose fault each `sandbox_error` is.

A model that could provoke one at will would learn to, since a skipped sample is never punished. So the
failing job is tried again in turn with control programs. If only the reply ever fails, it is the cause.
"""

import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import UNSET, structs

from halubox.cases import Job, Test
from halubox.errors import SandboxError
from halubox.registry import runner_classes
from halubox.results import Result, TestResult
from halubox.sandbox import Sandbox
from halubox.values import dumps

PAUSES = (0.2, 1.0)
"""One for each retry: the seconds to wait if the controls fail too."""
# A busy host may kill a large program every time, and spare a small control.
_HOST_TROUBLE = re.compile(r"a cell |could not start a cell|\S+ was killed twice;")


class Unjudged(NamedTuple):
    """Our failure, or the tests'. It says nothing about the model."""

    error: Exception


Judgement = Result | Unjudged | None
"""None stands for a reply that cannot be run."""


class _Failure(NamedTuple):
    test: int
    message: str


def judge(box: Sandbox, jobs: Sequence[Job]) -> list[Judgement]:
    outcomes = _attempt(box, jobs)
    ours = set()
    for pause in PAUSES:
        failures = {index: found for index, found in enumerate(outcomes) if isinstance(found, _Failure)}
        if not failures:
            break
        innocent = {index for index, found in failures.items() if _is_ours(box, jobs[index], found)}
        if innocent:
            ours |= innocent
            time.sleep(pause)
        for index, outcome in zip(failures, _attempt(box, [jobs[index] for index in failures]), strict=True):
            outcomes[index] = outcome
    return [_conclude(outcome, index in ours) for index, outcome in enumerate(outcomes)]


def _conclude(outcome: Result | _Failure, is_ours: bool) -> Judgement:
    if isinstance(outcome, Result):
        return outcome
    return (
        Unjudged(SandboxError(outcome.message)) if is_ours or _HOST_TROUBLE.match(outcome.message) else None
    )


def _attempt(box: Sandbox, jobs: Sequence[Job]) -> list[Result | _Failure]:
    try:
        return [_failure(result) or _without_output(result) for result in box.run_many(jobs)]
    except SandboxError as error:  # it could not start
        return [_Failure(0, str(error))] * len(jobs)


def _failure(result: Result) -> _Failure | None:
    """A test's own verdict counts too: after a wrong answer, the job's would hide it."""
    parts: list[tuple[int, TestResult | Result]] = [*enumerate(result.tests), (0, result)]
    for index, part in parts:
        if part.verdict == "sandbox_error":
            return _Failure(index, part.error.message if part.error else "the sandbox failed")
    return None


def _without_output(result: Result) -> Result:
    """A batch of programs that print without end would otherwise hold gigabytes."""
    for test in result.tests:
        test.stdout, test.stderr, test.returned = "", "", UNSET
    return result


def _is_ours(box: Sandbox, job: Job, failure: _Failure) -> bool:
    if _HOST_TROUBLE.match(failure.message):
        return True
    outcomes = _attempt(box, list(_controls(job, job.tests[failure.test])))
    return any(isinstance(outcome, _Failure) for outcome in outcomes)


def _controls(job: Job, test: Test) -> Iterator[Job]:
    """Between them they use all that the job does, except its source. Their verdicts do not matter."""
    control = structs.replace(job, source=runner_classes()[job.language].self_test, checker=None)
    yield structs.replace(control, tests=[Test(input="1 2\n"), test], fail_fast=False)
    if job.checker and test.code is None:
        # A checker may well crash on nonsense, but not on the expected answer.
        if test.call:
            answer = dumps(None if test.returns is UNSET else test.returns)
            source = f"import json\ndef {test.call}(*_): return json.loads({answer!r})"
        else:
            source = f"print(end={test.output or ''!r})"
        yield structs.replace(job, language="python", source=source, tests=[test])

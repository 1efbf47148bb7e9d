"""Runs programs on many tests each, without waiting out every time-out of one that hangs."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import structs

from halubox.model.errors import SandboxError
from halubox.model.jobs import Job, Test
from halubox.model.results import Result, TestResult

PATIENCE = 8
"""After this many tests have run into a limit, a program's other tests are skipped."""
LARGEST_ROUND = 64
LIMIT_VERDICTS = ("time_limit", "memory_limit", "output_limit")


class Judge(Protocol):
    def run_many(self, jobs: Iterable[Job]) -> Iterable[Result]:
        """One result for each job, in order, reading only a bounded number of jobs ahead."""


def _per_test(result: Result, count: int) -> list[TestResult]:
    """What befalls the job as a whole befalls each of its tests."""
    if result.verdict == "compile_error" or not result.tests:
        fields = {"verdict": result.verdict, "error": result.error, "hallucination": result.hallucination}
        return [TestResult(name="", **fields)] * count  # type: ignore[arg-type]
    return result.tests


def _is_settled(results: Sequence[TestResult], patience: int) -> bool:
    hopeless = any(result.verdict in ("compile_error", "sandbox_error") for result in results)
    return hopeless or sum(result.verdict in LIMIT_VERDICTS for result in results) >= patience


def run_all(judge: Judge, jobs: Sequence[Job], patience: int = PATIENCE) -> list[list[TestResult]]:
    """For each job, a result for each of its tests."""
    found: list[list[TestResult]] = [[] for _ in jobs]
    start, size = 0, min(patience, LARGEST_ROUND)
    while active := [
        index
        for index, job in enumerate(jobs)
        if start < len(job.tests) and not _is_settled(found[index], patience)
    ]:
        parts = [
            structs.replace(
                jobs[index],
                tests=jobs[index].tests[start : start + size],
                fail_fast=False,
                max_timeouts=min(patience, size),
            )
            for index in active
        ]
        for index, part, result in zip(active, parts, judge.run_many(parts), strict=True):
            found[index] += _per_test(result, len(part.tests))
        start, size = start + size, min(2 * size, LARGEST_ROUND)
    for job, results in zip(jobs, found, strict=True):
        unbuilt = results and results[-1].verdict == "compile_error"
        filler = results[-1] if unbuilt else TestResult(name="", verdict="skipped")
        results += [filler] * (len(job.tests) - len(results))
    return found


def our_failure(results: Iterable[TestResult]) -> TestResult | None:
    return next((result for result in results if result.verdict == "sandbox_error"), None)


def run_one(judge: Judge, job: Job, tests: Sequence[Test], patience: int = PATIENCE) -> list[TestResult]:
    """Raises SandboxError for a failure of ours."""
    (results,) = run_all(judge, [structs.replace(job, tests=list(tests))], patience)
    if failure := our_failure(results):
        raise SandboxError(failure.error.message if failure.error else "a test could not be run")
    return results


def reason(result: TestResult) -> str:
    """Why a test failed, in one line."""
    if not (error := result.error):
        return result.verdict
    line = f"line {error.line}: " if error.line else ""
    return f"{result.verdict}: {line}{error.name}: {error.message.partition(chr(10))[0][:200]}"

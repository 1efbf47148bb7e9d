"""A job's test results, within a bound on all of their text."""

from msgspec import UNSET, structs

from halubox.model.jobs import Job, Test
from halubox.model.limits import MIB
from halubox.model.results import Error, TestResult

LEAST_ROOM, OUTPUT_LIMITS_KEPT = 64 * MIB, 4
_CASE_CHARS = 50
SHARED_BY_ALL = 4 * MIB
"""Characters of each kind of text that the tests share evenly, and keep even when the room is gone."""


def _lengths(result: TestResult) -> list[int]:
    texts = result.stdout, result.stderr, result.returned or "", result.error.message if result.error else ""
    return [*map(len, texts), sum(len(case.name) + _CASE_CHARS for case in result.cases or ())]


class Ledger:
    """The longest run of first tests that fits stays whole, in whatever order their results arrive."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._room = max(LEAST_ROOM, int(OUTPUT_LIMITS_KEPT * job.limits.output * MIB))
        self._share = SHARED_BY_ALL // len(job.tests)
        self._results: dict[int, TestResult] = {}
        self._sizes: dict[int, int] = {}
        """Of the results that are whole and larger than their share."""
        self._held = self._fetched = 0
        self._cut_from = len(job.tests)
        self.first_failure: int | None = None
        self._evidence: TestResult | None = None

    def __contains__(self, index: int) -> bool:
        return index in self._results

    def get(self, index: int) -> TestResult | None:
        return self._evidence if index == self.first_failure else self._results.get(index)

    def add(self, index: int, result: TestResult) -> None:
        self._fetched += sum(map(len, (result.files or {}).values()))
        if result.files and self._fetched > max(self._room, 2 * self._job.limits.disk * MIB):
            message = (
                "the fetched files outgrew twice the disk limit; fetch less, or give the job fewer tests"
            )
            result.files, result.verdict, result.error = (
                {},
                "output_limit",
                Error("job_output_limit", message),
            )
        if result.verdict != "passed" and (self.first_failure is None or index <= self.first_failure):
            self.first_failure, self._evidence = index, result
        self._results[index] = result
        lengths = _lengths(result)
        if index == 0 or max(lengths) <= self._share:
            return
        if index >= self._cut_from:
            return self._cut(index)
        self._sizes[index] = sum(lengths)
        self._held += sum(lengths)
        if self._held > self._room:
            latest = sorted(self._sizes)
            while self._held > self._room:
                self._cut_from = latest.pop()
                self._held -= self._sizes.pop(self._cut_from)
                self._cut(self._cut_from)

    def _cut(self, index: int) -> None:
        whole, share = self._results[index], self._share
        cut = self._results[index] = structs.replace(
            whole,
            stdout=whole.stdout[:share],
            stderr=whole.stderr[-share:],
            returned=whole.returned and whole.returned[:share],
            error=whole.error and structs.replace(whole.error, message=whole.error.message[:share]),
            cases=whole.cases if _lengths(whole)[-1] <= share else None,
            truncated=True,
        )
        if whole.verdict == "passed" and len(self._answer(self._job.tests[index], whole)) > share:
            # Callers take the output of such a test for the program's answer, so a part must not pass.
            message = f"the job's results outgrew {self._room / MIB:g} MiB; give it fewer tests"
            cut.verdict, cut.error = "output_limit", Error("job_output_limit", message)

    def _answer(self, test: Test, result: TestResult) -> str:
        """What the test was run for, if nothing judges it."""
        if self._job.checker or test.output is not None or test.code is not None or test.returns is not UNSET:
            return ""
        return result.stdout if test.call is None else result.returned or ""

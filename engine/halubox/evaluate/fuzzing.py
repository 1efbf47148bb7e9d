"""FuzzEval: every sample again, on tests generated from its task's reference."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from halubox.datasets import Benchmark, Sample, logprobs
from halubox.evaluate.fuzz_records import FUZZ, FUZZ_TESTS, FuzzRow
from halubox.evaluate.fuzz_suites import SuiteFile, TaskSuite, make_suite
from halubox.evaluate.fuzz_tally import FuzzTally
from halubox.evaluate.journal import Journal
from halubox.evaluate.records import FuzzScores, read_results
from halubox.evaluate.rows import STREAM_CHARS, encodable, task_of
from halubox.fuzz.behaviour import blocks, observe, run_distinct
from halubox.fuzz.harness import Harness
from halubox.fuzz.seeds import benchmark_seeds
from halubox.fuzz.trials import PATIENCE, Judge, our_failure
from halubox.grading import intervals
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job
from halubox.model.results import Error, TestResult

BLOCK = 32
"""Samples judged together. A run that is killed loses no more than these."""


class FuzzPlan(Struct, frozen=True):
    count: int
    seed: int = 0


def _carried(sample: Sample, row: FuzzRow) -> FuzzRow:
    """With the scores that the sample brought."""
    try:
        row.logprobs = logprobs.summarise(sample.row, sample.part)
    except InputError as error:
        row.unreadable_logprobs = encodable(str(error))
    score = sample.row.get("score")
    if sample.part is not None:
        score = score[sample.part] if isinstance(score, list) and sample.part < len(score) else None
    if isinstance(score, int | float) and not isinstance(score, bool) and abs(score) <= sys.float_info.max:
        row.score = float(score)
    return row


def _unjudged(sample: Sample, error: Error | None) -> FuzzRow:
    task_id = str(task_of(sample))
    return FuzzRow(
        task_id=task_id, sample=sample.sample, verdict="sandbox_error", passed=0, total=0, error=error
    )


def _row(
    sample: Sample, harness: Harness, job: Job, results: Sequence[TestResult], seen: str | TestResult | None
) -> FuzzRow:
    if isinstance(seen, TestResult):
        return _unjudged(sample, seen.error)
    if fault := our_failure(results):
        return _unjudged(sample, fault.error)
    row = FuzzRow(
        task_id=str(task_of(sample)),
        sample=sample.sample,
        verdict="passed",
        passed=sum(result.verdict == "passed" for result in results),
        total=len(results),
        skipped=sum(result.verdict == "skipped" for result in results),
        cpu_time=round(sum(result.cpu_time for result in results), 6),
        wall_time=round(sum(result.wall_time for result in results), 6),
        behaviour=seen,
    )
    for test, result in zip(job.tests, results, strict=True):
        if result.verdict != "passed":
            row.verdict, row.error, row.hallucination = result.verdict, result.error, result.hallucination
            row.counterexample = encodable(harness.shown(test)[:STREAM_CHARS])
            break
    return _carried(sample, row)


class FuzzRun:
    def __init__(
        self, benchmark: Benchmark, judge: Judge, out: Path, plan: FuzzPlan, adjust: Callable[[Job], Job]
    ) -> None:
        """It refuses at once what would fail later: a missing SciPy, or a folder fuzzed otherwise."""
        intervals.beta_quantile()
        self._benchmark, self._judge, self._out, self._plan, self._adjust = (
            benchmark,
            judge,
            out,
            plan,
            adjust,
        )
        self._suites = SuiteFile(out / FUZZ_TESTS, plan.count, plan.seed)
        self._failed: dict[str, Error] = {}

    def _adjusted(self, sample: Sample) -> Sample:
        return structs.replace(sample, job=self._adjust(sample.job))

    def _suite(self, task_id: str) -> TaskSuite | Error:
        name = encodable(task_id)
        if known := self._failed.get(name) or self._suites.get(name):
            return known
        reference = self._benchmark.reference(task_id)
        try:
            suite = make_suite(
                self._judge, name, reference and self._adjusted(reference), self._plan.count, self._plan.seed
            )
        except SandboxError as error:
            return self._failed.setdefault(name, Error("SandboxError", str(error)))
        self._suites.add(suite)
        return suite

    def _judge_block(self, block: Sequence[Sample]) -> Iterator[FuzzRow]:
        suites = {task_id: self._suite(task_id) for task_id in dict.fromkeys(s.task_id for s in block)}
        harnesses: dict[str, Harness] = {}
        fuzzed, jobs = list[Sample](), dict[int, tuple[str, Job]]()
        for sample in block:
            suite = suites[sample.task_id]
            if isinstance(suite, Error):
                yield _unjudged(sample, suite)
            elif suite.tests:
                if sample.task_id not in harnesses:
                    harnesses[sample.task_id] = benchmark_seeds(sample.job).harness
                job = structs.replace(sample.job, tests=suite.tests, diagnose=False)
                jobs[len(fuzzed)] = sample.task_id, harnesses[sample.task_id].adapted(job)
                fuzzed.append(sample)
        results = run_distinct(self._judge, jobs, PATIENCE)
        for index, (sample, seen) in enumerate(zip(fuzzed, observe(self._judge, fuzzed), strict=True)):
            yield _row(sample, harnesses[sample.task_id], jobs[index][1], results[index], seen)

    def _new_samples(self, journal: Journal[FuzzRow]) -> Iterable[Sample]:
        for item in self._benchmark.samples():
            if isinstance(item, Sample) and not journal.holds(str(task_of(item)), item.sample):
                yield self._adjusted(item)

    def run(self, ks: Sequence[int], progress: Callable[[str, int, int], None]) -> FuzzScores:
        tally = FuzzTally(read_results(self._out))
        with Journal(self._out / FUZZ, tally.add, FuzzRow) as journal:
            progress("fuzzing", tally.samples, tally.passed)
            for block in blocks(self._new_samples(journal), BLOCK):
                for row in self._judge_block(block):
                    journal.append(row)
                progress("fuzzing", tally.samples, tally.passed)
        return tally.scores(self._plan.count, self._plan.seed, ks, self._suites.not_fuzzed)

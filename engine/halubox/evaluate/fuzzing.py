"""FuzzEval: every sample again, on tests generated from its task's reference."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import structs

from halubox.datasets import Benchmark, Sample, logprobs
from halubox.evaluate.fuzz_records import FUZZ, FUZZ_TESTS, FuzzRow
from halubox.evaluate.fuzz_suites import FuzzPlan, SuiteFile, TaskSuite, make_suite
from halubox.evaluate.fuzz_tally import FuzzTally
from halubox.evaluate.journal import Journal
from halubox.evaluate.records import FuzzScores, read_results
from halubox.evaluate.rows import STREAM_CHARS, encodable, task_of
from halubox.fuzz.behaviour import blocks, observe, run_distinct, task_seeds
from halubox.fuzz.harness import Harness, Seeds
from halubox.fuzz.trials import PATIENCE, Judge, our_failure
from halubox.grading import intervals
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job
from halubox.model.results import Error, TestResult

__all__ = ["FuzzPlan", "FuzzRun"]

BLOCK = 32
"""Samples judged together. A run that is killed loses no more than these."""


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
    sample: Sample,
    harness: Harness,
    suite: TaskSuite,
    results: Sequence[TestResult],
    seen: str | TestResult | None,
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
    if failed := [
        index for index, result in enumerate(results) if result.verdict not in ("passed", "skipped")
    ]:
        # A suite that an earlier release stored does not say where its tests lie.
        first = min(failed, key=lambda index: any(suite.beyond[index : index + 1]))
        result = results[first]
        row.verdict, row.error, row.hallucination = result.verdict, result.error, result.hallucination
        row.counterexample = encodable(harness.shown(suite.tests[first])[:STREAM_CHARS])
        row.beyond = suite.beyond[first] if suite.beyond else None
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
        self._suites = SuiteFile(out / FUZZ_TESTS, plan)
        self._seeds: dict[str, Seeds | None] = {}
        self._failed: dict[str, Error] = {}

    def _adjusted(self, sample: Sample) -> Sample:
        return structs.replace(sample, job=self._adjust(sample.job))

    def _suite(self, sample: Sample) -> TaskSuite | Error:
        task_id, name = sample.task_id, encodable(sample.task_id)
        if name in self._failed:
            return self._failed[name]
        reference = self._benchmark.reference(task_id)
        try:
            if reference and task_id not in self._seeds:
                self._seeds[task_id] = task_seeds(self._judge, self._benchmark, [sample]).get(task_id)
            if not (suite := self._suites.get(name)):
                adjusted = reference and self._adjusted(reference)
                suite = make_suite(self._judge, name, adjusted, self._seeds.get(task_id), self._plan)
                self._suites.add(suite)
        except SandboxError as error:
            return self._failed.setdefault(name, Error("SandboxError", str(error)))
        return suite

    def _judge_block(self, block: Sequence[Sample]) -> Iterator[FuzzRow]:
        suites = {task_id: self._suite(one) for task_id, one in {s.task_id: s for s in block}.items()}
        seeds = {task_id: found for task_id in suites if (found := self._seeds.get(task_id))}
        fuzzed, jobs = list[tuple[Sample, TaskSuite]](), dict[int, tuple[str, Job]]()
        for sample in block:
            suite = suites[sample.task_id]
            if isinstance(suite, Error):
                yield _unjudged(sample, suite)
            elif suite.tests and sample.task_id not in seeds:
                yield _unjudged(sample, Error("SandboxError", "the test code no longer gives seeds"))
            elif suite.tests:
                job = structs.replace(sample.job, tests=suite.tests, diagnose=False)
                jobs[len(fuzzed)] = sample.task_id, seeds[sample.task_id].harness.adapted(job)
                fuzzed.append((sample, suite))
        results = run_distinct(self._judge, jobs, PATIENCE)
        digests = observe(self._judge, [sample for sample, _ in fuzzed], seeds)
        for index, ((sample, suite), seen) in enumerate(zip(fuzzed, digests, strict=True)):
            yield _row(sample, seeds[sample.task_id].harness, suite, results[index], seen)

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

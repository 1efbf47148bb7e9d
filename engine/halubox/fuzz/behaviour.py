"""What samples answer to shared inputs, for scoring them by agreement. No reference is involved."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import TypeVar

from msgspec import UNSET, structs

from halubox.datasets import Benchmark, Sample
from halubox.fuzz.harness import answered, spaces_of
from halubox.fuzz.seeds import benchmark_seeds
from halubox.fuzz.trials import Judge, our_failure, reason, run_all
from halubox.grading import values
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job
from halubox.model.results import TestResult

T = TypeVar("T")
SHARED_INPUTS, PATIENCE, BLOCK = 10, 2, 256
_DECIMAL = re.compile(r"-?\d+\.\d+(?:[eE][-+]?\d+)?")


def blocks(items: Iterable[T], size: int = BLOCK) -> Iterator[list[T]]:
    stream = iter(items)
    while block := list(islice(stream, size)):
        yield block


def run_distinct(
    judge: Judge, jobs: dict[int, tuple[str, Job]], patience: int
) -> dict[int, list[TestResult]]:
    """Each job comes with its task. Copies of a program, which are common among samples, run once."""
    distinct = {(task, job.language, job.source): job for task, job in jobs.values()}
    results = dict(zip(distinct, run_all(judge, list(distinct.values()), patience), strict=True))
    return {index: results[task, job.language, job.source] for index, (task, job) in jobs.items()}


def _probe(sample: Sample) -> Job | None:
    """A job whose source is only the adapter, if any. Its inputs are not drawn like the labelling tests."""
    try:
        seeds = benchmark_seeds(sample.job)
    except InputError:
        return None
    space, chance = spaces_of(seeds)[0], Random(f"shared {sample.task_id}")
    tests = [seeds.harness.test(space.draw(chance)) for _ in range(SHARED_INPUTS)]
    return seeds.harness.adapted(
        structs.replace(sample.job, source="", tests=tests, checker=None, diagnose=False)
    )


def _rounded(value: object) -> object:
    if isinstance(value, float):
        near = float(f"{round(value, 6):.6g}")
        return int(value) if value.is_integer() else int(near) if near.is_integer() else near
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in sorted(value.items())}
    return [_rounded(item) for item in value] if isinstance(value, list) else value


def _digest(job: Job, results: Sequence[TestResult]) -> str | None:
    answers: list[object] = []
    for asked, ran in zip(job.tests, results, strict=True):
        test = answered(asked, ran)
        if test is None:
            answers.append(None)
        elif test.returns is UNSET:
            words = (test.output or "").split()
            answers.append([str(_rounded(float(w))) if _DECIMAL.fullmatch(w) else w for w in words])
        else:
            answers.append([_rounded(test.returns)])
    if all(answer is None for answer in answers):
        return None
    return hashlib.sha256(values.dumps(answers).encode()).hexdigest()[:16]


def observe(judge: Judge, samples: Sequence[Sample]) -> list[str | TestResult | None]:
    """For each sample its digest, None if it answers nothing, or the test on which we failed."""
    probes: dict[str, Job | None] = {}
    jobs = {}
    for index, sample in enumerate(samples):
        if sample.task_id not in probes:
            probes[sample.task_id] = _probe(sample)
        if probe := probes[sample.task_id]:
            own = {"language": sample.job.language, "source": sample.job.source + probe.source}
            jobs[index] = sample.task_id, structs.replace(probe, **own)
    results = run_distinct(judge, jobs, PATIENCE)
    return [
        our_failure(results[index]) or _digest(jobs[index][1], results[index]) if index in jobs else None
        for index in range(len(samples))
    ]


def behaviours(benchmark: Benchmark, judge: Judge) -> Iterator[tuple[Sample, str | None]]:
    """Bad rows are passed over. Raises SandboxError for a failure of ours."""
    for block in blocks(item for item in benchmark.samples() if isinstance(item, Sample)):
        for sample, digest in zip(block, observe(judge, block), strict=True):
            if isinstance(digest, TestResult):
                raise SandboxError(f"{sample.task_id}: {reason(digest)}")
            yield sample, digest


def agreement(digests: Sequence[str | None]) -> list[float]:
    """For each sample of one task, the share of them that behave like it. Answering nothing scores 0."""
    sizes = Counter(digests)
    return [0.0 if digest is None else sizes[digest] / len(digests) for digest in digests]

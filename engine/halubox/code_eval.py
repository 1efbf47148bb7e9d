"""In place of the `code_eval` metric of Hugging Face's `evaluate`, which runs candidates unconfined."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from halubox.evaluate.statistics import pass_at_k
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job
from halubox.model.results import Result
from halubox.sandbox import Sandbox
from halubox.validation.fields import wrong
from halubox.validation.jobs import as_code, parse_limits, parse_tests

MEMORY = 4096
Results = dict[int, list[tuple[int, dict[str, Any]]]]

_sandbox = functools.lru_cache(maxsize=1)(Sandbox)
"""It is kept, since harnesses call once for each task."""


def _source(candidate: object, place: str) -> str:
    """A candidate that no file could hold fails, as it does in the metric."""
    if not isinstance(candidate, str):
        raise wrong(place, candidate, "a string")
    try:
        return as_code(candidate, "the candidate")
    except InputError as error:
        return f"raise SyntaxError({str(error)!r})"


def _outcome(result: Result, task: int) -> str:
    if result.verdict == "passed":
        return "passed"
    assert result.error
    if result.verdict == "sandbox_error":
        kind = InputError if result.error.name == "InputError" else SandboxError
        raise kind(f"references[{task}] could not be judged: {result.error.message}")
    return "timed out" if result.verdict == "time_limit" else f"failed: {result.error.message}"


def compute(
    *,
    references: Sequence[str],
    predictions: Sequence[Sequence[str]],
    k: Iterable[int] | int | None = None,
    num_workers: int = 4,
    timeout: float = 3.0,
) -> tuple[dict[str, float], Results]:
    """pass@k for each k that every task has enough candidates for, and each result by task.

    `references` has a task's test code, and `predictions` its candidates, which are whole Python programs.
    `k` is by default 1, 10 and 100.
    Raises InputError if a test checks nothing, and SandboxError if the sandbox fails.
    """
    sizes = [k] if isinstance(k, int) else [1, 10, 100] if k is None else list(k)
    if not all(size == int(size) >= 1 for size in sizes):
        raise wrong("k", k, "a list of whole numbers from 1 up")
    if isinstance(references, str) or len(references) != len(predictions):
        raise InputError("references and predictions must be lists with one item for each task")
    limits = parse_limits({"time": timeout, "wall": timeout, "memory": MEMORY})
    jobs: dict[tuple[int, int], Job] = {}
    for task, (test, candidates) in enumerate(zip(references, predictions, strict=True)):
        if isinstance(candidates, str) or not len(candidates):
            raise wrong(f"predictions[{task}]", candidates, "a list of one or more candidates")
        try:
            tests = parse_tests([{"code": test}])
        except InputError as error:
            raise InputError(f"references[{task}]: {error}") from None
        for number, candidate in enumerate(candidates):
            source = _source(candidate, f"predictions[{task}][{number}]")
            jobs[task, number] = Job(language="python", source=source, tests=tests, limits=limits)
    results: Results = defaultdict(list)
    for (task, number), result in zip(jobs, _sandbox(num_workers).run_many(jobs.values()), strict=True):
        outcome = _outcome(result, task)
        facts = {"task_id": task, "passed": outcome == "passed", "result": outcome, "completion_id": number}
        results[task].append((number, facts))
    counts = [(len(tried), sum(facts["passed"] for _, facts in tried)) for tried in results.values()]
    rates = {
        f"pass@{size}": fmean(pass_at_k(total, passed, int(size)) for total, passed in counts)
        for size in sizes
        if counts and all(total >= size for total, _ in counts)
    }
    return rates, results

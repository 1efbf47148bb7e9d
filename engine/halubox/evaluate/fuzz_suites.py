"""Each task's generated tests, made once and kept in the run folder."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from halubox.datasets import Sample
from halubox.fuzz.oracle import Dropped, Oracle
from halubox.fuzz.seeds import benchmark_seeds
from halubox.fuzz.suite import draw_suite, drawing_from, infer_space
from halubox.fuzz.trials import Judge, run_one
from halubox.grading import values
from halubox.model.errors import InputError
from halubox.model.jobs import Test


class TaskSuite(Struct, kw_only=True, omit_defaults=True):
    """A line of fuzz_tests.jsonl."""

    schema: int
    task_id: str
    count: int
    seed: int
    not_fuzzed: str | None = None
    """Why there are no tests."""
    detail: str | None = None
    inputs: str | None = None
    """How they were made."""
    dropped: Dropped | None = None
    tests: list[Test] = []


def make_suite(judge: Judge, task_id: str, reference: Sample | None, count: int, seed: int) -> TaskSuite:
    """Raises SandboxError for a failure of ours."""
    empty = TaskSuite(schema=1, task_id=task_id, count=count, seed=seed)
    if reference is None:
        return structs.replace(empty, not_fuzzed="no reference solution")
    job = structs.replace(reference.job, diagnose=False)
    try:
        seeds = benchmark_seeds(job)
    except InputError as error:
        return structs.replace(empty, not_fuzzed="no seeds", detail=str(error))
    if any(result.verdict != "passed" for result in run_one(judge, job, job.tests, patience=2)):
        return structs.replace(empty, not_fuzzed="the reference fails the given tests")
    try:
        oracle = Oracle(judge, seeds.harness, job, examples=seeds.answers)
        space = infer_space(oracle, seeds, job.source, f"{seed} {task_id}")
        suite = draw_suite(oracle, drawing_from(space, f"{seed} {task_id}"), count)
        if not oracle.is_steady(suite.tests):
            suite.keep_steady(oracle)
    except InputError as error:
        return structs.replace(empty, not_fuzzed="the reference gives no usable answer", detail=str(error))
    return structs.replace(empty, inputs=space.describe(), dropped=suite.dropped, tests=suite.tests)


class SuiteFile:
    """It holds only each line's place in memory. A torn line is cut off, with all that follows."""

    def __init__(self, path: Path, count: int, seed: int) -> None:
        self._path = path
        self._places: dict[str, int] = {}
        self.not_fuzzed: dict[str, str] = {}
        path.touch()
        with path.open("r+b") as file:
            place = 0
            while (line := file.readline()).endswith(b"\n") and (suite := _decode(line)):
                if (suite.schema, suite.count, suite.seed) != (1, count, seed):
                    raise InputError(
                        f"{path.parent} holds a run with --fuzz {suite.count} --seed {suite.seed}."
                        " Restore that, or give --out another folder"
                    )
                self._note(suite, place)
                place += len(line)
            file.truncate(place)

    def _note(self, suite: TaskSuite, place: int) -> None:
        self._places[suite.task_id] = place
        if suite.not_fuzzed:
            self.not_fuzzed[suite.task_id] = suite.not_fuzzed

    def get(self, task_id: str) -> TaskSuite | None:
        if task_id not in self._places:
            return None
        with self._path.open("rb") as file:
            file.seek(self._places[task_id])
            return _decode(file.readline())

    def add(self, suite: TaskSuite) -> None:
        with self._path.open("ab") as file:
            self._note(suite, file.tell())
            file.write(values.dumps(msgspec.to_builtins(suite)).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _decode(line: bytes) -> TaskSuite | None:
    try:
        data: Any = values.loads(line)  # msgspec refuses long integers and NaN
        return msgspec.convert(data, TaskSuite)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None

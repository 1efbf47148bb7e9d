"""A result and its sample, as one row of bounded size."""

import re

import msgspec
from msgspec import UNSET

from halubox.datasets import Sample
from halubox.evaluate.records import Failure, Row
from halubox.evaluate.symptoms import classify
from halubox.grading.values import dumps
from halubox.model.jobs import Job
from halubox.model.results import Result, TestResult

SOURCE_CHARS, EVIDENCE_CHARS, STREAM_CHARS = 20_000, 4000, 500
_TOKEN = re.compile(r"[^\s,]+")


def encodable(text: str) -> str:
    """JSON input and file names may hold lone surrogates, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def task_of(sample: Sample) -> str | int:
    task = sample.task_id if sample.given_id is None else sample.given_id
    return encodable(task) if isinstance(task, str) else task


def _excerpt(source: str, line: int | None) -> Failure:
    if len(source) <= SOURCE_CHARS:
        return Failure(source=source, cut=[])
    lines = source.split("\n")
    first = min(line or 1, len(lines)) - 1
    room = SOURCE_CHARS // 2
    while first and (room := room - len(lines[first - 1]) - 1) > 0:
        first -= 1
    return Failure(source="\n".join(lines[first:])[:SOURCE_CHARS], first_line=first + 1, cut=["source"])


def _from_difference(expected: str, actual: str) -> tuple[str, str]:
    """Both texts, less a long start on which they agree. Spacing may differ, so each has its own cut."""
    places = (0, 0)
    for want, got in zip(_TOKEN.finditer(expected), _TOKEN.finditer(actual), strict=False):
        places = want.start(), got.start()
        if want[0] != got[0]:
            break
    lead = EVIDENCE_CHARS // 2
    if min(places) <= lead:
        return expected, actual
    return "…" + expected[places[0] - lead :], "…" + actual[places[1] - lead :]


def _failure(job: Job, result: Result) -> Failure:
    failure = _excerpt(job.source, result.error.line if result.error else None)
    for test, ran in zip(job.tests, result.tests, strict=False):
        if ran.verdict in ("passed", "skipped"):
            continue
        texts = {"input": test.input, "code": test.code, "expected": test.output, "actual": ran.stdout}
        if test.call is not None:
            texts["input"] = f"{test.call}({dumps(test.args or [])[1:-1]})"
            texts["expected"] = None if test.returns is UNSET else dumps(test.returns)
            texts["actual"] = None if ran.returned is UNSET else ran.returned
        elif test.code is not None:
            texts["actual"] = ran.stdout or None
        failure.cut += [key for key, text in texts.items() if len(text or "") > EVIDENCE_CHARS]
        if texts["expected"] and texts["actual"] and {"expected", "actual"} & set(failure.cut):
            texts["expected"], texts["actual"] = _from_difference(texts["expected"], texts["actual"])
        for key, text in texts.items():
            if text is not None:
                setattr(failure, key, encodable(text[:EVIDENCE_CHARS]))
        failure.test, failure.stderr = ran.name, ran.stderr[-EVIDENCE_CHARS:] or None
        failure.cut += ["stderr"] * (len(ran.stderr) > EVIDENCE_CHARS)
        break
    return failure


def _shortened(test: TestResult) -> TestResult:
    if max(len(test.stdout), len(test.stderr), len(test.returned or "")) <= STREAM_CHARS:
        return test
    return msgspec.structs.replace(
        test,
        stdout=test.stdout[:STREAM_CHARS],
        stderr=test.stderr[-STREAM_CHARS:],
        returned=UNSET if test.returned is UNSET else test.returned[:STREAM_CHARS],
        truncated=True,
    )


def row_of(sample: Sample, result: Result) -> Row:
    fields = msgspec.structs.asdict(result)
    fields["tests"] = [_shortened(test) for test in result.tests]
    row = Row(**fields, task_id=encodable(sample.task_id), sample=sample.sample, subset=sample.subset)
    if result.verdict not in ("passed", "sandbox_error"):
        row.failure = _failure(sample.job, result)
        row.symptom, row.invented = classify(result, sample.job.source)
    return row

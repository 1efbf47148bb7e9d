"""CodeT's samples that pass HumanEval, each marked right or wrong by HumanEval+. See fuzz_yardstick.py."""

import collections
import json
import random

from msgspec import structs

from convert_codet import DATA, codet_samples, read_rows
from halubox import Limits
from halubox.datasets import open_benchmark

HUMANEVAL = DATA.parent / "humaneval" / "HumanEval.jsonl.gz"
PLUS_TESTS = DATA.parent / "evalplus" / "HumanEvalPlus-OriginFmt.jsonl.gz"
PER_PROBLEM = 12
GIVEN_SECONDS, PLUS_SECONDS = 0.3, 8


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def verdicts(box, path, problems, seconds):
    limits = Limits(time=seconds, memory=1024)
    jobs = (sample.job for sample in open_benchmark(path, problems).samples())
    results = box.run_many(structs.replace(job, limits=limits, diagnose=False) for job in jobs)
    return [result.verdict for result in results]


def passing_samples(box, folder):
    """Different programs, and few of each problem, so that the easy problems do not outweigh the rest."""
    rows = list({(row["task_id"], row["completion"].strip()): row for row in codet_samples()}.values())
    random.Random(0).shuffle(rows)
    found = verdicts(box, write_rows(folder / "all.jsonl", rows), HUMANEVAL, GIVEN_SECONDS)
    problems = collections.defaultdict(list)
    for row, verdict in zip(rows, found, strict=True):
        if verdict == "passed":
            problems[row["task_id"]].append(row)
    return [row for task in sorted(problems) for row in problems[task][:PER_PROBLEM]]


def marked_samples(box, folder):
    """Rows of `task_id`, `completion` and `truth`, which is the verdict of HumanEval+. They are cached."""
    saved = folder / "truth.jsonl"
    if not saved.exists():
        rows = passing_samples(box, folder)
        found = verdicts(box, write_rows(folder / "passing.jsonl", rows), PLUS_TESTS, PLUS_SECONDS)
        write_rows(saved, [row | {"truth": verdict} for row, verdict in zip(rows, found, strict=True)])
    return read_rows(saved)

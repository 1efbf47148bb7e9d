"""How many wrong programs FuzzEval catches, and how many right ones it blames.

python bench/fuzz_yardstick.py [--half tuning|held-out] [--contract] [--wide] [--apart] [--out FOLDER]

The programs are CodeT's samples that pass HumanEval, and HumanEval+ says which of them are wrong.
Problems with even numbers are for tuning, and those with odd numbers for reporting.
"""

import argparse
import collections
import gzip
import json
from pathlib import Path

from msgspec import structs

from fuzz_batches import Batches
from fuzz_truth import HUMANEVAL, PLUS_TESTS, marked_samples, write_rows
from halubox import Sandbox
from halubox.datasets import open_benchmark
from halubox.evaluate.fuzz_suites import FuzzPlan, make_suite
from halubox.fuzz.behaviour import task_seeds
from halubox.fuzz.differential import COUNT


def problems_file(folder, with_contract):
    """HumanEval's own rows, so its references and tests, and if wanted the contracts of HumanEval+."""
    if not with_contract:
        return HUMANEVAL
    with gzip.open(HUMANEVAL) as rows, gzip.open(PLUS_TESTS.with_name("HumanEvalPlus.jsonl.gz")) as plus:
        contracts = {row["task_id"]: row["contract"] for row in map(json.loads, plus)}
        joined = [row | {"contract": contracts[row["task_id"]]} for row in map(json.loads, rows)]
    return write_rows(folder / "contracts.jsonl", joined)


def first_failures(box, benchmark, samples, plan):
    """For each sample of one task: None if it passes, or else the ways in which it was caught.

    The tests within the seeds run first, so no ways means that those were enough.
    """
    task_id = samples[0].task_id
    seeds = task_seeds(box, benchmark, samples).get(task_id)
    suite = make_suite(box, task_id, benchmark.reference(task_id), seeds, plan)
    if not suite.tests:
        return [None] * len(samples)
    placed = {repr(test.args): (ways, test) for ways, test in zip(suite.beyond, suite.tests, strict=True)}
    ways, tests = zip(*sorted(placed.values(), key=lambda pair: len(pair[0])), strict=True)
    jobs = (structs.replace(one.job, tests=list(tests), fail_fast=True, diagnose=False) for one in samples)
    results = box.run_many(map(seeds.harness.adapted, jobs))
    failed = ([n for n, test in enumerate(result.tests) if test.verdict != "passed"] for result in results)
    return [ways[numbers[0]] if numbers else None for numbers in failed]


def table(outcomes):
    """From pairs of whether a program is wrong, and how it failed."""
    yield "| inputs | wrong programs caught | right programs blamed |"
    yield "|---|---|---|"
    for name, counts in (
        ("within the seeds", lambda ways: ways == []),
        ("all", lambda ways: ways is not None),
    ):
        cells = []
        for wanted in (True, False):
            failed = [counts(ways) for wrong, ways in outcomes if wrong == wanted]
            cells.append(f"{sum(failed)} of {len(failed)} ({sum(failed) / len(failed):.1%})")
        yield f"| {name} | {' | '.join(cells)} |"
    by_way = collections.Counter((" and ".join(ways), wrong) for wrong, ways in outcomes if ways)
    for way in sorted({way for way, _ in by_way}):
        yield f"| first by {way} | {by_way[way, True]} | {by_way[way, False]} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--contract", action="store_true")
    parser.add_argument("--wide", action="store_true")
    parser.add_argument("--apart", action="store_true", help="a process for each test, as in eval")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(".venv/yardstick"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    plan, parity = FuzzPlan(COUNT, options.seed, options.wide), options.half == "held-out"
    with Sandbox() as box:
        rows = [row for row in marked_samples(box, options.out) if int(row["task_id"][-1]) % 2 == parity]
        path = write_rows(options.out / f"{options.half}.jsonl", rows)
        benchmark = open_benchmark(path, problems_file(options.out, options.contract))
        judge = box if options.apart else Batches(box)
        tasks, outcomes = collections.defaultdict(list), []
        for sample in benchmark.samples():
            tasks[sample.task_id].append(sample)
        for task_id, samples in tasks.items():
            wrong = [sample.row["truth"] != "passed" for sample in samples]
            found = list(zip(wrong, first_failures(judge, benchmark, samples, plan), strict=True))
            missed = sum(is_wrong and ways is None for is_wrong, ways in found)
            blamed = sum(not is_wrong and ways is not None for is_wrong, ways in found)
            if missed or blamed:
                print(f"{task_id}: {missed} missed, {blamed} blamed", flush=True)
            outcomes += found
    print(f"\n{len(tasks)} problems\n" + "\n".join(table(outcomes)))


if __name__ == "__main__":
    main()

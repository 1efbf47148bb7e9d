"""How many wrong programs FuzzEval catches, and how many right ones it blames.

python bench/fuzz_yardstick.py [--samples codet|chat|mbpp] [--half even|odd] [--contract] [--wide] [--apart]

The programs are real samples that pass HumanEval or MBPP, and EvalPlus says which of them are wrong.
CodeT's are for tuning, and the others for reporting.
"""

import argparse
import collections
from pathlib import Path

from msgspec import structs

from fuzz_batches import Batches
from fuzz_truth import SOURCES, marked_samples, number_of, plus_rows, write_rows
from halubox import Sandbox
from halubox.datasets import open_benchmark
from halubox.datasets.rows import read_records
from halubox.evaluate.fuzz_suites import FuzzPlan, make_suite
from halubox.fuzz.behaviour import task_seeds
from halubox.fuzz.differential import COUNT

PARITIES = {"even": (0,), "odd": (1,), None: (0, 1)}


def with_contracts(source, folder):
    """The benchmark's own rows, so its references and tests, with EvalPlus's contracts."""
    plus, rows = plus_rows(source.plus), (record.row for record in read_records([str(source.problems)]))
    joined = [row | {"contract": plus[number_of(row)]["contract"]} for row in rows if number_of(row) in plus]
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
    parser.add_argument("--samples", choices=SOURCES, default="codet")
    parser.add_argument("--half", choices=("even", "odd"), help="of the problems, by their numbers")
    parser.add_argument("--contract", action="store_true")
    parser.add_argument("--wide", action="store_true")
    parser.add_argument("--apart", action="store_true", help="a process for each test, as in eval")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(".venv/yardstick"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    plan, source = FuzzPlan(COUNT, options.seed, options.wide), SOURCES[options.samples]
    with Sandbox() as box:
        marked = marked_samples(box, options.samples, options.out)
        rows = [row for row in marked if number_of(row) % 2 in PARITIES[options.half]]
        problems = with_contracts(source, options.out) if options.contract else source.problems
        benchmark = open_benchmark(write_rows(options.out / "chosen.jsonl", rows), problems)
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

"""Selective generation on CodeT's CodeGen-16B samples, with agreement as the score.

python bench/selective_codet.py [--out FOLDER] [--samples 100] [--labelled 10] [--splits 50]

Agreement is taken among the first `--samples` of a problem. Of those, the one that agrees most and
`--labelled` random ones are fuzzed against HumanEval's reference. Agreement is cached in FOLDER.
"""

import argparse
import collections
import json
import random
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from convert_codet import codet_samples
from fuzz_batches import Batches
from fuzz_truth import HUMANEVAL, write_rows
from halubox import Limits, Sandbox
from halubox.datasets import open_benchmark
from halubox.evaluate.fuzz_suites import FuzzPlan, make_suite
from halubox.fuzz.behaviour import agreement, blocks, observe, run_distinct, task_seeds
from halubox.fuzz.seeds import seeds_of
from halubox.fuzz.trials import PATIENCE
from halubox.grading.intervals import ALPHA, EPSILON_E, is_entailed
from halubox.selective import calibrate
from halubox.selective.records import DELTA, Settings
from halubox.selective.search import Search

TESTS, SECONDS, CALIBRATION_SHARE = 150, 0.5, 0.8
SAMPLED = 100
TARGETS = (0.3, 0.4, 0.5)


class Item(NamedTuple):
    score: float
    passed: int
    total: int
    entailed: bool
    passes_given: bool
    same_text: bool


def hurried(sample):
    job = structs.replace(sample.job, limits=Limits(time=SECONDS, memory=1024), diagnose=False)
    return structs.replace(sample, job=job)


def scored_samples(box, out, count):
    """By problem, each with its agreement."""
    samples = [sample for number, sample in enumerate(codet_samples()) if number % SAMPLED < count]
    saved = out / f"behaviours-{count}.json"
    if not saved.exists():
        benchmark = open_benchmark(write_rows(out / "all.jsonl", samples), HUMANEVAL)
        digests = []
        for block in blocks(map(hurried, benchmark.samples())):
            digests += observe(Batches(box), block, task_seeds(box, benchmark, block))
        if faults := [digest for digest in digests if not isinstance(digest, str | None)]:
            sys.exit(f"the sandbox failed on {len(faults)} samples, first with {faults[0].error}")
        saved.write_text(json.dumps(digests))
    problems = collections.defaultdict(list)
    for sample, digest in zip(samples, json.loads(saved.read_text()), strict=True):
        problems[sample["task_id"]].append(sample | {"behaviour": digest})
    for group in problems.values():
        for sample, score in zip(group, agreement([sample["behaviour"] for sample in group]), strict=True):
            sample["score"] = score
    return problems


def labelled(box, reference, samples):
    """The items of one problem's samples. There are none if it cannot be fuzzed."""
    task_id, judge = samples[0].task_id, Batches(box)
    seeds = seeds_of(box, reference.job)
    suite = make_suite(judge, task_id, hurried(reference), seeds, FuzzPlan(TESTS))
    if not suite.tests:
        return []
    jobs = [hurried(sample).job for sample in samples]
    fuzzed = [(task_id, seeds.harness.adapted(structs.replace(job, tests=suite.tests))) for job in jobs]
    results = run_distinct(judge, dict(enumerate(fuzzed)), PATIENCE).values()
    items = []
    for sample, given, tests in zip(samples, box.run_many(jobs), results, strict=True):
        counts = sum(test.verdict == "passed" for test in tests), len(tests)
        items.append(
            Item(
                sample.row["score"],
                *counts,
                entailed=is_entailed(*counts, ALPHA, EPSILON_E),
                passes_given=given.verdict == "passed",
                same_text=sample.row["completion"].split() == reference.row["canonical_solution"].split(),
            )
        )
    return items


def labelled_items(box, out, problems, count):
    """By problem: first the sample that agrees most, then the random ones."""
    chance, rows = random.Random(1), []
    for group in problems.values():
        rows += [max(group, key=lambda sample: sample["score"]), *chance.sample(group, count)]
    benchmark = open_benchmark(write_rows(out / "labelled.jsonl", rows), HUMANEVAL)
    groups = list(blocks(benchmark.samples(), count + 1))
    references = [benchmark.reference(samples[0].task_id) for samples in groups]
    with ThreadPoolExecutor(2 * box.workers) as pool:
        return list(filter(None, pool.map(partial(labelled, box), references, groups)))


def ours(target, method="bisection"):
    def learn(items):
        rows = [{"score": item.score, "passed": item.passed, "total": item.total} for item in items]
        return calibrate(rows, epsilon_s=target, method=method).threshold

    return learn


def relabelled(target, label, epsilon_e=EPSILON_E):
    def learn(items):
        settings = Settings(
            alpha=ALPHA,
            epsilon_e=epsilon_e,
            epsilon_s=target,
            delta=DELTA,
            method="bisection",
            grid_size=1,
            keep="first",
        )
        chosen = Search([(item.score, getattr(item, label)) for item in items], settings).chosen
        return chosen and chosen.threshold

    return learn


def methods():
    """Each gives a threshold, or None where it is infeasible."""
    yield "no selection", None, lambda items: 0.0
    yield "the top half by score", None, lambda items: statistics.median(item.score for item in items)
    for target in TARGETS:
        yield "**calibrated**", target, ours(target)
        yield "calibrated, grid", target, ours(target, "grid")
        yield "no ε_E term", target, relabelled(target, "entailed", 0)
        yield "labels from the given tests", target, relabelled(target, "passes_given")
        yield "labels by exact text", target, relabelled(target, "same_text")


def splits(problems, count, pick):
    chance = random.Random(2)
    for _ in range(count):
        items = [pick(chance, group) for group in chance.sample(problems, len(problems))]
        cut = round(CALIBRATION_SHARE * len(items))
        yield items[:cut], items[cut:]


def table(drawn):
    yield "| method | ε_S | feasible | FDR-CE | efficiency | splits over ε_S |"
    yield "|---|---|---|---|---|---|"
    for name, target, learn in methods():
        risks, shares, feasible = [], [], 0
        for learning, held_out in drawn:
            threshold = learn(learning)
            feasible += threshold is not None
            selected = [item for item in held_out if threshold is not None and item.score >= threshold]
            shares.append(len(selected) / len(held_out))
            if selected:
                risks.append(statistics.fmean(not item.entailed for item in selected))
        risk = f"{statistics.fmean(risks):.3f}" if risks else "undefined"
        over = sum(each > target for each in risks) if target else ""
        yield f"| {name} | {target or ''} | {feasible} | {risk} | {statistics.fmean(shares):.3f} | {over} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path(".venv/selective"))
    parser.add_argument("--samples", type=int, default=SAMPLED, choices=range(2, 101), metavar="N")
    parser.add_argument("--labelled", type=int, default=10, choices=range(1, 101), metavar="N")
    parser.add_argument("--splits", type=int, default=50)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with Sandbox() as box:
        scored = scored_samples(box, options.out, options.samples)
        problems = labelled_items(box, options.out, scored, options.labelled)
    items = [item for group in problems for item in group]
    given = [item for item in items if item.passes_given]
    both = sum(item.passed == item.total for item in given)
    print(f"Of {len(items)} samples, {len(given)} pass the given tests and {both} also every generated one.")
    picks = {
        "One random sample for each problem": lambda chance, group: chance.choice(group[1:]),
        "The sample that agrees most": lambda chance, group: group[0],
    }
    for title, pick in picks.items():
        print(f"\n{title}: {len(problems)} problems, {options.splits} splits\n")
        print("\n".join(table(list(splits(problems, options.splits, pick)))))


if __name__ == "__main__":
    main()

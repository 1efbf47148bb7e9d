"""Selective generation on CodeT's CodeGen-16B samples, with agreement as the score.

python bench/selective_codet.py [--out FOLDER] [--samples 100] [--labelled 10] [--splits 50]

Agreement is taken among the first `--samples` of a problem. Of those, the one that agrees most and
`--labelled` random ones are fuzzed against HumanEval's reference. The same command resumes.
"""

import argparse
import collections
import json
import random
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from convert_codet import codet_samples, read_rows
from fuzz_truth import HUMANEVAL, write_rows
from halubox import Limits, Sandbox
from halubox.datasets import open_benchmark
from halubox.fuzz.behaviour import agreement, blocks, observe, task_seeds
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


def scored_samples(out, count):
    """By problem, each with its agreement."""
    samples = [sample for number, sample in enumerate(codet_samples()) if number % SAMPLED < count]
    saved = out / f"behaviours-{count}.json"
    if not saved.exists():
        benchmark = open_benchmark(write_rows(out / "all.jsonl", samples), HUMANEVAL)
        limits = Limits(time=SECONDS, memory=1024)
        hurried = (structs.replace(s, job=structs.replace(s.job, limits=limits)) for s in benchmark.samples())
        with Sandbox() as box:
            digests = [
                digest
                for block in blocks(hurried)
                for digest in observe(box, block, task_seeds(box, benchmark, block))
            ]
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


def labelled_items(out, problems, count):
    """By problem: first the sample that agrees most, then the random ones."""
    chance = random.Random(1)
    chosen = {
        task: [max(group, key=lambda sample: sample["score"]), *chance.sample(group, count)]
        for task, group in problems.items()
    }
    path = write_rows(out / "labelled.jsonl", [sample for group in chosen.values() for sample in group])
    flags = ["--problems", HUMANEVAL, "--out", out / "run", "--fuzz", str(TESTS), "--time", str(SECONDS)]
    subprocess.run([sys.executable, "-m", "halubox", "eval", path, *flags], check=True)
    given = {(row["task_id"], row["sample"]): row for row in read_rows(out / "run" / "results.jsonl")}
    references = {s.task_id: s.row["canonical_solution"] for s in open_benchmark(HUMANEVAL).samples()}
    items = collections.defaultdict(list)
    for row in sorted(read_rows(out / "run" / "fuzz.jsonl"), key=lambda row: row["sample"]):
        task, counts = row["task_id"], (row["passed"], row["total"])
        items[task].append(
            Item(
                row["score"],
                *counts,
                entailed=is_entailed(*counts, ALPHA, EPSILON_E),
                passes_given=given[task, row["sample"]]["verdict"] == "passed",
                same_text=chosen[task][row["sample"]]["completion"].split() == references[task].split(),
            )
        )
    return [items[task] for task in sorted(items)]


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
    problems = labelled_items(options.out, scored_samples(options.out, options.samples), options.labelled)
    picks = {
        "One random sample for each problem": lambda chance, group: chance.choice(group[1:]),
        "The sample that agrees most": lambda chance, group: group[0],
    }
    for title, pick in picks.items():
        print(f"\n{title}: {len(problems)} problems, {options.splits} splits\n")
        print("\n".join(table(list(splits(problems, options.splits, pick)))))


if __name__ == "__main__":
    main()

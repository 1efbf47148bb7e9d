"""Judges one CodeT sample for each HumanEval+ task with halubox and with the evalplus package.

python bench/evalplus_race.py [--every N]

Both have two workers, the references' answers ready and at least 4 s for a call, and both read the problems.
The package runs inside a workspace, since it has no jail of its own.
It needs `pip install --no-deps evalplus`, numpy and psutil.
"""

import argparse
import gzip
import json
import statistics
import tempfile
import time
from pathlib import Path

from convert_codet import codet_samples
from halubox import Sandbox
from halubox.datasets import open_benchmark
from mbxp import DATA

PROBLEMS = DATA.parent / "evalplus/HumanEvalPlus.jsonl.gz"
PREPARE = """
import json, multiprocessing, time
from concurrent.futures import ProcessPoolExecutor
from evalplus.eval import untrusted_check
from evalplus.gen.util import trusted_exec
import pickle
tasks = json.load(open("tasks.json"))
for number, (row, _) in enumerate(tasks):
    code = row["prompt"] + row["canonical_solution"]
    answers = [trusted_exec(code, row[key], row["entry_point"], record_time=True) for key in ("base_input", "plus_input")]
    pickle.dump(answers, open(f"{number}.pickle", "wb"))
del answers
def passes(number):
    row, completion = tasks[number]
    statuses = [
        untrusted_check("humaneval", row["prompt"] + completion, row[key], row["entry_point"], expected, row["atol"], times, True, 4.0)[0]
        for key, (expected, times) in zip(("base_input", "plus_input"), pickle.load(open(f"{number}.pickle", "rb")))
    ]
    return statuses == ["pass", "pass"]
"""
JUDGE = """
start = time.perf_counter()
tasks = json.load(open("tasks.json"))
with ProcessPoolExecutor(2) as pool:
    verdicts = list(pool.map(passes, range(len(tasks))))
json.dump([verdicts, time.perf_counter() - start], open("verdicts.json", "w"))
"""


def tasks():
    rows = map(json.loads, gzip.decompress(PROBLEMS.read_bytes()).splitlines())
    first = {sample["task_id"]: sample["completion"] for sample in reversed(list(codet_samples()))}
    return [(row, first[row["task_id"]]) for row in rows]


def step(space, code):
    done = space.python(code)
    assert done.verdict == "passed", done


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--ratios", type=Path, help="add the result to this table, for chart.py")
    args = parser.parse_args()
    chosen, ratios = tasks()[:: args.every], []
    limits = {"time": 3600, "memory": 12_000, "disk": 4096}
    with Sandbox(2) as box, tempfile.TemporaryDirectory() as folder, box.workspace(limits=limits) as space:
        samples = Path(folder, "samples.json")
        samples.write_text(
            json.dumps([{"task_id": row["task_id"], "completion": text} for row, text in chosen])
        )
        list(open_benchmark(samples, PROBLEMS).samples())  # fills the cache
        space.write("tasks.json", json.dumps(chosen))
        step(space, PREPARE)
        for _ in range(args.rounds):
            start = time.perf_counter()
            ours = list(box.run_many(sample.job for sample in open_benchmark(samples, PROBLEMS).samples()))
            our_seconds = time.perf_counter() - start
            step(space, JUDGE)
            theirs, their_seconds = json.loads(space.read("verdicts.json"))
            ratios.append(their_seconds / our_seconds)
            cpu = sorted(sum(test.cpu_time for test in result.tests) for result in ours)
            print(
                f"halubox {our_seconds:.1f} s, evalplus {their_seconds:.1f} s;"
                f" the three slowest samples take {sum(cpu[-3:]):.1f} s of the programs' {sum(cpu):.1f} s"
            )
    pairs = zip(ours, theirs, strict=True)
    differing = [(one.id, one.verdict) for one, passed in pairs if (one.verdict == "passed") != passed]
    print(f"{len(ours) - len(differing)} of {len(ours)} verdicts agree, {sum(theirs)} pass: {differing}")
    figures = [round(figure(ratios), 3) for figure in (statistics.median, min, max)]
    print("{:.2f} ({:.2f}-{:.2f}) times as fast".format(*figures))
    if args.ratios:
        row = {"work": "whole evaluation, HumanEval+", "ratios": {"halubox": figures}}
        args.ratios.write_text(json.dumps([row, *json.loads(args.ratios.read_text())], indent=1))


if __name__ == "__main__":
    main()

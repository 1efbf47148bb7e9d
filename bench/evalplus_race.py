"""Judges one CodeT sample for each HumanEval+ task with halubox and with the evalplus package.

python bench/evalplus_race.py [--every N] [--references]

Both have two workers and at least 4 s for a call, and both read the problems. A cold run also computes the
references' answers, and a warm one finds them ready. The package runs in a workspace, as it has no jail.
It needs `pip install --no-deps evalplus`, numpy and psutil.
"""

import argparse
import gzip
import json
import os
import statistics
import tempfile
import time
from importlib.util import find_spec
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


def tasks(references):
    rows = map(json.loads, gzip.decompress(PROBLEMS.read_bytes()).splitlines())
    if references:
        return [(row, row["canonical_solution"]) for row in rows]
    first = {sample["task_id"]: sample["completion"] for sample in reversed(list(codet_samples()))}
    return [(row, first[row["task_id"]]) for row in rows]


def step(space, code):
    done = space.python(code)
    assert done.verdict == "passed", done


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--references", action="store_true", help="as the samples, so that all pass")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--ratios", type=Path, help="add the result to this table, for chart.py")
    args = parser.parse_args()
    chosen, ratios = tasks(args.references)[:: args.every], {"cold": [], "warm": []}
    limits = {"time": 3600, "memory": 12_000, "disk": 4096}
    with Sandbox(2) as box, tempfile.TemporaryDirectory() as folder, box.workspace(limits=limits) as space:
        samples = Path(folder, "samples.json")
        samples.write_text(
            json.dumps([{"task_id": row["task_id"], "completion": text} for row, text in chosen])
        )
        package = Path(find_spec("evalplus").origin).parent  # Cells cannot see an installed harness.
        for path in package.rglob("*.py"):
            space.write(str(path.relative_to(package.parent)), path.read_bytes())
        space.write("tasks.json", json.dumps(chosen))

        def judge():
            return list(box.run_many(sample.job for sample in open_benchmark(samples, PROBLEMS).samples()))

        for number in range(args.rounds):
            os.environ["HALUBOX_CACHE"] = f"{folder}/cache{number}"
            (_, our_cold), (ours, our_warm) = timed(judge), timed(judge)
            _, references = timed(lambda: step(space, PREPARE))
            step(space, JUDGE)
            theirs, their_warm = json.loads(space.read("verdicts.json"))
            ratios["cold"].append((references + their_warm) / our_cold)
            ratios["warm"].append(their_warm / our_warm)
            cpu = sorted(sum(test.cpu_time for test in result.tests) for result in ours)
            print(
                f"cold and warm: halubox {our_cold:.1f} and {our_warm:.1f} s,"
                f" evalplus {references + their_warm:.1f} and {their_warm:.1f} s;"
                f" the three slowest samples take {sum(cpu[-3:]):.1f} s of the programs' {sum(cpu):.1f} s"
            )
    pairs = zip(ours, theirs, strict=True)
    differing = [(one.id, one.verdict) for one, passed in pairs if (one.verdict == "passed") != passed]
    print(f"{len(ours) - len(differing)} of {len(ours)} verdicts agree, {sum(theirs)} pass: {differing}")
    for state, found in ratios.items():
        figures = [round(figure(found), 3) for figure in (statistics.median, min, max)]
        print("{}: {:.2f} ({:.2f}-{:.2f}) times as fast".format(state, *figures))
        if args.ratios:
            row = {"work": f"whole evaluation, HumanEval+, {state}", "ratios": {"halubox": figures}}
            args.ratios.write_text(json.dumps([row, *json.loads(args.ratios.read_text())], indent=1))


if __name__ == "__main__":
    main()

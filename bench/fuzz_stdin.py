"""The yardstick for stdin, as far as the APPS and CodeContests rows allow.

python bench/fuzz_stdin.py [--half tuning|held-out]

Layouts: from a problem's first two tests, does the inferred layout read its other tests?
Programs: GPT-4's solved APPS programs are the references. Their mutants that pass the two examples
are the programs, and the hidden tests say which are wrong. Even rows are for tuning.
"""

import argparse
import ast
import copy
import json
import random

from msgspec import structs

from convert_apps import DATA, apps_job, stdin_rows
from convert_codet import read_rows
from halubox import Job, Limits, Sandbox, Test
from halubox.fuzz.differential import COUNT, Campaign, fuzz
from halubox.fuzz.stdin.layout import stdin_spaces

CONTESTS = DATA.parents[1] / "codecontests" / "code_eval_code_contests.jsonl"
LIMITS, EXAMPLES, MUTANTS = Limits(time=1), 2, 8
SWAPS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.GtE}
SWAPS |= {ast.NotEq: ast.Lt, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.And: ast.Or, ast.Or: ast.And}


def layouts(name, problems):
    shares, cautious = [], 0
    for texts in problems:
        space = stdin_spaces(texts[:EXAMPLES])[0]
        is_cautious = "own shape" in space.describe()
        cautious += is_cautious
        shares.append(0 if is_cautious else sum(map(space.reads, texts[EXAMPLES:])) / len(texts[EXAMPLES:]))
    read = sum(share >= 0.8 for share in shares)
    print(f"{name}: {read} of {len(shares)} layouts read 80% of the other tests; {cautious} are cautious")


def mutants(source):
    """Each has one operator changed, or one integer raised by 1."""
    tree = ast.parse(source)
    for place, _ in enumerate(ast.walk(tree)):
        mutant = copy.deepcopy(tree)
        node = list(ast.walk(mutant))[place]
        if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
            node.ops[0] = SWAPS[type(node.ops[0])]()
        elif type(getattr(node, "op", None)) in SWAPS:
            node.op = SWAPS[type(node.op)]()
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            node.value += 1
        else:
            continue
        yield ast.unparse(mutant)


def outcomes(box, row):
    """For each mutant that passes the examples: whether it is wrong, and whether fuzzing fails it."""
    given = apps_job(row)
    tests = [Test(**test) for test in given["tests"]]
    examples = [Test(input=test["input"], output=test["output"][0]) for test in row["sample_io"]]
    reference = Job(language="python", source=given["source"], tests=examples, limits=LIMITS, fail_fast=True)

    def passes(sources, some):
        jobs = (structs.replace(reference, source=source, tests=some) for source in sources)
        return [result.verdict == "passed" for result in box.run_many(jobs)]

    if passes([reference.source], tests) != [True]:
        return []
    every = list(mutants(reference.source))
    alive = [source for source, passed in zip(every, passes(every, examples), strict=True) if passed]
    alive = random.Random(0).sample(alive, min(MUTANTS, len(alive)))
    _, suite = fuzz(box, Campaign(program=reference, reference=reference, count=COUNT))
    return [(not a, not b) for a, b in zip(passes(alive, tests), passes(alive, suite.tests), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    first = int(parser.parse_args().half == "held-out")
    apps, contests = stdin_rows()[first::2], read_rows(CONTESTS)[first::2]
    layouts("APPS", [[test["input"] for test in row["sample_io"] + row["test_list"]] for row in apps])
    layouts("CodeContests", [[test["input"]["stdin"] for test in json.loads(r["test"])] for r in contests])
    with Sandbox() as box:
        found = [outcome for row in apps if row["is_solved"] for outcome in outcomes(box, row)]
    for name, wanted in (("fail a hidden test", True), ("pass every hidden test", False)):
        failed = [fails for wrong, fails in found if wrong == wanted]
        print(f"Of {len(failed)} mutants that {name}, fuzzing fails {sum(failed)}.")


if __name__ == "__main__":
    main()

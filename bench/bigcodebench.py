"""Runs BigCodeBench's references, and a stub for each task, on the tasks that need only common libraries.

python bench/bigcodebench.py [--every N] [--workers N]
"""

import argparse
import ast
import collections
import sys
import warnings

from msgspec import structs

from halubox import Sandbox
from halubox.datasets import open_benchmark
from mbxp import DATA

# The versions of the benchmark's own requirements, or the nearest that have wheels for Python 3.11.
PACKAGES = {
    "numpy": "numpy==1.24.*",
    "pandas": "pandas==2.0.3",
    "matplotlib": "matplotlib==3.7.0",
    "scipy": "scipy==1.10.*",
    "sklearn": "scikit-learn==1.3.1",
    "seaborn": "seaborn==0.13.2",
}
RUNNERS = {"python": {"packages": list(PACKAGES.values())}}


def imported(text):
    with warnings.catch_warnings(action="ignore"):  # of invalid escapes in the tasks
        nodes = list(ast.walk(ast.parse(text)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def references(libraries):
    """The jobs whose solution and test import nothing else, with 30 s in place of 240."""
    for sample in open_benchmark(DATA.parent / "bigcodebench/BigCodeBench.jsonl.gz").samples():
        job = sample.job
        if imported(f"{job.source}\n{job.tests[0].code}") <= libraries:
            yield structs.replace(job, limits=structs.replace(job.limits, time=30, wall=30)), sample.row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--stubs", action="store_true")
    args = parser.parse_args()
    tasks = list(references({*PACKAGES, "mpl_toolkits"}))[:: args.every]
    stub = "    raise NotImplementedError\n"
    jobs = [
        structs.replace(job, source=row["code_prompt"] + stub) if args.stubs else job for job, row in tasks
    ]
    verdicts = collections.Counter()
    with Sandbox(args.workers, runners=RUNNERS) as box:
        for result in box.run_many(jobs):
            verdicts[result.verdict] += 1
            if (result.verdict == "passed") == args.stubs:
                said = result.error and f"{result.error.name}: {result.error.message[:150]!r}"
                print(result.id, result.verdict, said, f"({verdicts.total()} done)", flush=True)
    print(f"{verdicts['passed']} of {len(jobs)} pass: {dict(verdicts)}")


if __name__ == "__main__":
    main()

"""JavaScript over plain node, with two workers on each side. Run it while nothing else runs.

python bench/js_start.py [--rounds N] [--mbxp N] [--node PATH]
python bench/js_start.py --agree    compares the verdicts and labels of warm and plain starts on all of MBXP
"""

import argparse
import random
import statistics
import time

import psutil

import rivals
from halubox import Sandbox
from mbxp import mbxp_jobs
from workloads import SUMS, mbxp, salted


def cpu_seconds():
    """Of this process and all below it, living or reaped."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))


def measured(judge, jobs):
    cpu, start = cpu_seconds(), time.perf_counter()
    passes = judge(jobs)
    return time.perf_counter() - start, cpu_seconds() - cpu, passes


def race(name, box, jobs, rounds, target):
    def unseen():
        return [job | {"source": salted(job["source"])} for job in jobs]

    def ours(batch):
        return [result.verdict == "passed" for result in box.run_many(batch)]

    for _ in range(2):  # Caches are made in the first round, and launchers in the second.
        ours(unseen())
    pairs = [(measured(rivals.plain, unseen()), measured(ours, unseen())) for _ in range(rounds)]
    wall, cpu = (statistics.median(plain[kind] / warm[kind] for plain, warm in pairs) for kind in (0, 1))
    (_, plain_cpu, plain_passes), (_, our_cpu, our_passes) = pairs[-1]
    tests = sum(len(job["tests"]) for job in jobs)
    print(
        f"{name}: {wall:.1f} times as fast, {cpu:.1f} times by CPU time (target {target});"
        f" {1000 * our_cpu / tests:.1f} ms of CPU a test against {1000 * plain_cpu / tests:.1f};"
        f" {sum(our_passes)} and {sum(plain_passes)} of {len(jobs)} jobs pass"
    )


def agree(toolchain):
    def judged(warm):
        with Sandbox(rivals.WORKERS, runners={"js": toolchain | {"warm": warm}}) as box:
            return {r.id: (r.verdict, r.hallucination, r.error) for r in box.run_many(mbxp_jobs("js"))}

    warm, plain = judged(True), judged(False)
    differing = [name for name in plain if warm[name] != plain[name]]
    print(f"{len(plain) - len(differing)} of {len(plain)} agree in verdict, label and error")
    for name in differing:
        print(f"  {name}: warm {warm[name]}, plain {plain[name]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--mbxp", type=int, default=100, help="samples taken at random, failures included")
    parser.add_argument("--node", default="node")
    parser.add_argument("--agree", action="store_true")
    args = parser.parse_args()
    toolchain = {"executable": args.node}
    if args.agree:
        return agree(toolchain)
    rivals.TOOLCHAINS["js"] = ("main.js", None, [args.node, "main.js"])
    tests = [{"input": f"{n} 7\n", "output": f"{n + 7}\n"} for n in range(50)]
    tiny = [{"language": "js", "source": SUMS["js"], "tests": tests}] * 2
    with Sandbox(rivals.WORKERS, runners={"js": toolchain}) as box:
        race("50 tiny tests a job", box, tiny, args.rounds, 5)
        race("MBXP, passing samples", box, mbxp("js"), args.rounds, 3)
        race(
            "MBXP, failures included",
            box,
            random.Random(0).sample(mbxp_jobs("js"), args.mbxp),
            args.rounds,
            3,
        )


if __name__ == "__main__":
    main()

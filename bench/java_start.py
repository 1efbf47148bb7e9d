"""Java with 50 tiny tests a job, builds included: halubox against javac and one `java` for each test.

Run it with `python bench/java_start.py [ROUNDS]`. Both sides have two workers, and take turns.
"""

import os
import resource
import statistics
import sys
import time
from pathlib import Path

from halubox import Sandbox
from halubox.throughput.workload import salted
from rivals import WORKERS, plain
from workloads import SUMS

JOBS, TESTS = 4, 50


def new_jobs():
    tests = [{"input": f"{n} 7\n", "output": f"{n + 7}\n"} for n in range(TESTS)]
    return [{"language": "java", "source": salted(SUMS["java"]), "tests": tests} for _ in range(JOBS)]


def own_and_reaped_cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def descendants_cpu():
    """Of the cells, which are not reaped until the sandbox closes, and of all that they have reaped."""
    parents, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        pid = int(path.parent.name)
        parents[pid], ticks[pid] = int(fields[1]), sum(map(int, fields[11:15]))
    family = [os.getpid()]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    return sum(ticks[pid] for pid in family[1:]) / os.sysconf("SC_CLK_TCK")


def measure(judge):
    """The wall and CPU seconds of one job."""
    cpu, start = own_and_reaped_cpu() + descendants_cpu(), time.monotonic()
    passed = judge(new_jobs())
    wall = time.monotonic() - start
    assert all(passed)
    return wall / JOBS, (own_and_reaped_cpu() + descendants_cpu() - cpu) / JOBS


def judge_in(box):
    return lambda jobs: [result.verdict == "passed" for result in box.run_many(jobs)]


def main(rounds):
    with Sandbox(WORKERS) as shared, Sandbox(WORKERS, runners={"java": {"warm": False}}) as fresh:
        sides = {"plain": plain, "a JVM for each test": judge_in(fresh), "a shared JVM": judge_in(shared)}
        for box in (shared, fresh):  # Starts the compilers, and has the archives made.
            judge_in(box)([job | {"tests": job["tests"][:1]} for _ in range(5) for job in new_jobs()])
        results = [{name: measure(judge) for name, judge in sides.items()} for _ in range(rounds)]
    print(f"{'medians, for one job':<22}{'wall':>9}{'ratio':>7}{'CPU':>9}{'ratio':>7}")
    for name in sides:
        row = f"{name:<22}"
        for kind in (0, 1):
            seconds = statistics.median(each[name][kind] for each in results)
            ratio = statistics.median(each["plain"][kind] / each[name][kind] for each in results)
            row += f"{seconds:>7.2f} s{ratio:>7.1f}"
        print(row)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)

"""Many jobs with varied options, a tenth of them misbehaving, while cells are killed at random.

python bench/soak.py [--jobs 100000] [--isolation MODE]
"""

import argparse
import collections
import random
import sys
import threading
import time

import psutil

from halubox import Sandbox

SUMS = {
    "python": "print(sum(map(int, input().split())))",
    "perl": "my ($x, $y) = split ' ', <STDIN>; print $x + $y;",
    "cpp": '#include <cstdio>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d", a + b); }',
    "js": "console.log(require('fs').readFileSync(0, 'utf8').split(' ').reduce((s, x) => s + +x, 0))",
    "java": "class A { public static void main(String[] a) { var in = new java.util.Scanner(System.in);"
    " System.out.println(in.nextInt() + in.nextInt()); } }",
}
WEIGHTS = {"python": 450, "perl": 270, "cpp": 270, "js": 8, "java": 2}
# Each is bounded, whatever becomes of its limit.
MISBEHAVING = [
    ("time_limit", "python", "import time\nwhile time.process_time() < 1: pass", {"time": 0.02}),
    ("time_limit", "perl", "sleep 2", {"wall": 0.03}),
    ("memory_limit", "python", "x = b'x' * (24 << 20)", {"memory": 20}),
    ("output_limit", "perl", "print 'x' x 1000 for 1 .. 2000", {"output": "64KiB"}),
    ("output_limit", "python", "with open('a', 'wb') as f: f.write(bytes(2 << 20))", {"disk": 1}),
    ("forbidden_syscall", "python", "import os\nos.chroot('absent')", {}),
    ("runtime_error", "cpp", "int *volatile p; int main() { *p = 1; }", {}),
    ("runtime_error", "python", "[][0]", {}),
    ("compile_error", "python", "print(", {}),
    ("wrong_answer", "perl", "for (1 .. 3) { fork or sleep 2, exit } open F, '>left'", {}),
]
# None of these may change a verdict.
OPTIONS = [
    {},
    {"diagnose": True},
    {"fail_fast": True, "compare": "lines"},
    {"limits": {"deny_syscalls": ["getpriority"]}},
    {"limits": {"deny_syscalls": ["execve", "setsid"], "processes": 30}},
    {"files": {"data/a.txt": "x"}, "fetch": ["data"], "max_timeouts": 1},
    {"limits": {"stack": 16, "disk": 8, "time": 5, "memory": 300}},
]
CHECKPOINTS = 10


def jobs(count):
    chance = random.Random(1)
    for _ in range(count):
        a, b = chance.randrange(1000), chance.randrange(1000)
        if chance.random() < 0.1:
            verdict, language, source, limits = chance.choice(MISBEHAVING)
        else:
            (language,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            verdict, source, limits = "passed", SUMS[language], {}
        tests = [{"input": f"{a} {b}", "output": str(a + b)}]
        options = chance.choice(OPTIONS)
        job = {"id": verdict, "language": language, "source": source, "tests": tests}
        yield job | options | {"limits": options.get("limits", {}) | limits}


def kill_at_random(stop, kills):
    """A keeper, a supervisor or a launcher, all started by this process."""
    chance = random.Random(2)
    while not stop.wait(chance.uniform(1.5, 3)):
        try:
            victim = chance.choice(psutil.Process().children())
            for _ in range(chance.randrange(3)):
                victim = chance.choice(victim.children())
            victim.kill()
            kills.append(victim.pid)
        except (psutil.NoSuchProcess, IndexError):
            continue


def usage():
    engine = psutil.Process()
    cells = mounts = descriptors = memory = 0
    for process in engine.children(recursive=True):
        try:
            with open(f"/proc/{process.pid}/mountinfo") as file:
                mounts = max(mounts, len(file.readlines()))
            memory += process.memory_info().rss >> 20
            cells += 1
            descriptors += process.num_fds()
        except (psutil.Error, OSError):
            continue
    return {
        "engine MiB": round(engine.memory_info().rss / 2**20, 1),
        "engine descriptors": engine.num_fds(),
        "host mounts": len(psutil.disk_partitions(all=True)),
        "cell processes": cells,
        "cell MiB": memory,
        "cell descriptors": descriptors,
        "cell mounts": mounts,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--isolation", default="auto")
    args = parser.parse_args()
    wrong, stop, kills, readings = collections.Counter(), threading.Event(), [], []
    started = time.monotonic()
    with Sandbox(2, args.isolation) as box:
        killer = threading.Thread(target=kill_at_random, args=(stop, kills), daemon=True)
        killer.start()
        for done, result in enumerate(box.run_many(jobs(args.jobs)), 1):
            if result.verdict != result.id:
                wrong[result.id, result.verdict, result.error and result.error.message] += 1
            if done % (args.jobs // CHECKPOINTS) == 0:
                readings.append(usage())
                print(f"{done:>7} jobs, {time.monotonic() - started:4.0f} s: {readings[-1]}", flush=True)
        stop.set()
        killer.join()
    left = psutil.Process().children(recursive=True)
    growth = readings[-1]["engine MiB"] / readings[0]["engine MiB"] - 1
    print(f"{len(kills)} kills, {wrong.total()} other verdicts {dict(wrong)}, {len(left)} processes left")
    print(f"the engine's memory changed by {growth:+.1%} from the first reading")
    return bool(wrong or left or growth > 0.1)


if __name__ == "__main__":
    sys.exit(main())

"""What workspaces cost, in starts of a bare Python.

python bench/workspaces.py [--count 200] [--isolation MODE]
"""

import argparse
import statistics
import subprocess
import sys
import time

import psutil

from halubox import Sandbox


def median_seconds(action, rounds, pause=0.0):
    def once():
        time.sleep(pause)
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(rounds))


def held_mib():
    """Shared pages count once."""
    return sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True)) / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--isolation", default="auto")
    args = parser.parse_args()
    bare = median_seconds(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True), 30)
    print(f"a bare start takes {bare * 1000:.1f} ms")
    with Sandbox(2, args.isolation) as box:
        spaces = [box.workspace()]

        def report(what, action, rounds, pause=0.0):
            print(f"{what}: {median_seconds(action, rounds, pause) / bare:.2f} bare starts")

        report("opening one, after a pause", lambda: spaces.append(box.workspace()), 10, 0.3)
        report("opening one after another", lambda: spaces.append(box.workspace()), 20)
        fresh = iter(spaces)
        report("the first Python step", lambda: next(fresh).python("x = 0"), 10)
        report("a later Python step", lambda: spaces[0].python("print(x)"), 200)
        report("a command", lambda: spaces[0].exec(["true"]), 100)
        spaces += [box.workspace() for _ in range(args.count - len(spaces))]
        print(f"{len(spaces)} workspaces hold {held_mib():.0f} MiB")
        for number, space in enumerate(spaces):
            space.python(f"x = {number}")
        assert [int(space.python("x").stdout) for space in spaces] == list(range(len(spaces)))
        print(f"with an interpreter in each, {held_mib():.0f} MiB")


if __name__ == "__main__":
    main()

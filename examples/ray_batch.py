"""Judges a stream of programs on a Ray cluster.

    python examples/ray_batch.py [ADDRESS]

Without an address it starts Ray on this machine, for this run only.
"""

import sys
from collections import Counter

from halubox.ray import RaySandbox

ATTEMPTS = ["print(int(input()) * 2)", "print(int(input()) ** 2)", "print(double(input()))"]


def jobs(count):
    for number in range(count):
        tests = [{"input": str(number + 3), "output": str(2 * (number + 3))}]
        yield {"id": number, "language": "python", "source": ATTEMPTS[number % 3], "tests": tests}


with RaySandbox(sys.argv[1] if len(sys.argv) > 1 else "local") as box:
    verdicts = Counter(result.verdict for result in box.run_many(jobs(30)))
for verdict, count in verdicts.items():
    print(count, verdict)

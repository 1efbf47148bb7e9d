"""Makes a failing input smaller, for as long as it is fair and fails in the same way."""

from itertools import islice
from typing import NamedTuple

from halubox.fuzz.harness import Input
from halubox.fuzz.oracle import Dropped, Oracle
from halubox.fuzz.space import Space
from halubox.fuzz.trials import LIMIT_VERDICTS, Judge, run_one
from halubox.model.jobs import Job, Test
from halubox.model.results import TestResult

# Inputs tried at once, and in all. Each try of a limit waits that limit out.
BATCH, BUDGET = 6, 400
SLOW_BATCH, SLOW_BUDGET = 2, 10
MOST_STALLS = 8


class Failing(NamedTuple):
    given: Input
    test: Test
    result: TestResult


def shrink(judge: Judge, program: Job, oracle: Oracle, space: Space, start: Failing) -> Failing:
    slow = start.result.verdict in LIMIT_VERDICTS
    size, budget = (SLOW_BATCH, SLOW_BUDGET) if slow else (BATCH, BUDGET)
    best, candidates, stalls = start, space.smaller(start.given), oracle.stalls
    while budget > 0 and oracle.stalls - stalls < MOST_STALLS and (batch := list(islice(candidates, size))):
        budget -= len(batch)
        fair = oracle.tests_for(batch, Dropped())
        results = run_one(judge, program, [test for _, test in fair])
        for (given, test), result in zip(fair, results, strict=True):
            if result.verdict == start.result.verdict:
                best, candidates = Failing(given, test, result), space.smaller(given)
                break
    return best if best is start or oracle.is_steady([best.test]) else start

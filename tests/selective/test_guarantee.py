"""Simulations in which the true risk of every threshold is known."""

import math
from statistics import fmean

import numpy
import pytest

from halubox.selective import calibrate

TRIALS, PROBLEMS, TESTS, DELTA, TARGET = 100, 120, 150, 0.1, 0.3
FINE = numpy.linspace(0, 1, 1001)
STEPS = numpy.linspace(0, 1, 4)

# The scores, all as likely, and the chance that a program with each is not entailed.
WORLDS = {
    "informative": (FINE, 0.7 * (1 - FINE) ** 2),
    "tied": (STEPS, numpy.array([0.7, 0.5, 0.1, 0.02])),
    "no information": (FINE, numpy.full(1001, 0.17)),
    "no information, just over the target": (FINE, numpy.full(1001, 0.31)),
    "all tied": (numpy.zeros(1), numpy.array([0.2])),
}


def trials(world, bad_rate):
    """Bad programs pass each test with chance `bad_rate`, and good ones with 0.95."""
    scores, risks = WORLDS[world]
    chance = numpy.random.default_rng(2505)
    for _ in range(TRIALS):
        drawn = chance.integers(len(scores), size=PROBLEMS)
        passed = chance.binomial(TESTS, numpy.where(chance.random(PROBLEMS) < risks[drawn], bad_rate, 0.95))
        pairs = zip(scores[drawn].tolist(), passed.tolist(), strict=True)
        yield [{"score": score, "passed": count, "total": TESTS} for score, count in pairs]


def true_risk(world, threshold):
    scores, risks = WORLDS[world]
    return risks[scores >= threshold].mean()


@pytest.mark.parametrize("method", ["bisection", "grid"])
@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(
    ("bad_rate", "epsilon_e"),
    [(0.649, 0.05), (0.1, 1e-6)],
    ids=["bad programs at the border", "no slack from epsilon_e"],
)
@pytest.mark.slow
def test_the_bound_fails_in_at_most_delta_of_trials(world, method, bad_rate, epsilon_e):
    settings = {"epsilon_e": epsilon_e, "epsilon_s": TARGET, "delta": DELTA, "method": method}
    found = [calibrate(rows, **settings) for rows in trials(world, bad_rate)]
    feasible = [one for one in found if one.feasible]
    assert sum(true_risk(world, one.threshold) > one.bound for one in feasible) <= DELTA * TRIALS
    assert all(one.bound <= TARGET for one in feasible)
    if "over" not in world:  # always answering "infeasible" would never fail either
        assert len(feasible) >= TRIALS / 10


@pytest.mark.parametrize("world", ["informative", "no information, just over the target"])
def test_the_simulation_catches_a_threshold_chosen_by_observed_risk(world):
    failures = 0
    for rows in trials(world, 0.1):
        ranked = sorted((row["score"], row["passed"] < 108) for row in rows)
        tails = ((ranked[at][0], fmean(bad for _, bad in ranked[at:])) for at in range(PROBLEMS))
        threshold, claimed = next((tail for tail in tails if tail[1] <= TARGET), (0, math.inf))
        failures += true_risk(world, threshold) > claimed
    assert failures > 2 * DELTA * TRIALS

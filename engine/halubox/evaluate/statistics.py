"""pass@k, and 95% intervals that allow for a task's samples being alike."""

import math
from collections.abc import Iterable
from functools import lru_cache

from halubox.evaluate.records import Interval

TAIL = 0.025


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold one that passes."""
    draws = math.comb(samples, k)
    return (draws - math.comb(samples - passed, k)) / draws


def _beta_cdf(x: float, a: float, b: float) -> float:
    if x > (a + 1) / (a + b + 2) + 1e-12:  # the margin keeps rounding from swapping back
        return 1 - _beta_cdf(1 - x, b, a) if x < 1 else 1.0
    # The hypergeometric series of the incomplete beta function: on this side its terms only shrink.
    term = total = 1.0
    step = 0
    while term > 1e-13 * total:
        term *= x * (a + b + step) / (a + 1 + step)
        total += term
        step += 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) * total / a


def _lower_bound(hits: float, trials: float) -> float:
    if hits <= 0:
        return 0.0
    low, high = 0.0, hits / trials
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if _beta_cdf(middle, hits, trials - hits + 1) < TAIL else (low, middle)
    return low


@lru_cache(maxsize=256)
def clopper_pearson(rate: float, trials: float) -> Interval:
    """The exact binomial interval, which extends to fractional counts."""
    return _lower_bound(rate * trials, trials), 1 - _lower_bound((1 - rate) * trials, trials)


def estimate(groups: Iterable[tuple[float, int, int]], most_trials: float) -> tuple[float, Interval]:
    """A rate and its interval, from (hits, size, how many tasks are like this).

    Tasks are independent, and their samples are not. So the interval is taken at the number of
    independent trials that would give the observed variance, which is at most `most_trials`.
    """
    tasks = list(groups)
    total = sum(size * count for _, size, count in tasks)
    rate = min(1.0, math.fsum(hits * count for hits, _, count in tasks) / total)
    squares = sum(size * size * count for _, size, count in tasks)
    spread = math.fsum((hits - rate * size) ** 2 * count for hits, size, count in tasks)
    # A few tasks may agree by chance: add one that always hits and one that never does.
    spread += (rate**2 + (1 - rate) ** 2) * squares / sum(count for _, _, count in tasks)
    trials = max(total**2 / squares, min(most_trials, rate * (1 - rate) * total**2 / spread))
    return rate, clopper_pearson(rate, trials)

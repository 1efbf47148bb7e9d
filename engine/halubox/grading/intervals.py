"""One-sided Clopper-Pearson bounds on a chance, from `hits` in `trials`. Each fails with chance `risk`."""

from collections.abc import Callable

from halubox.model.errors import InputError

ALPHA, EPSILON_E = 0.35, 0.05
"""The defaults of Jeong, Kim and Park (arXiv 2505.13553)."""


def beta_quantile() -> Callable[[float, float, float], float]:
    """Call it before long work, to learn early that SciPy is missing."""
    try:
        from scipy.special import betaincinv
    except ImportError:
        raise InputError("this needs SciPy: install halubox with the extra 'selective'") from None
    return lambda share, a, b: float(betaincinv(a, b, share))


def lower_bound(hits: int, trials: int, risk: float) -> float:
    return beta_quantile()(risk, hits, trials - hits + 1) if hits else 0.0


def upper_bound(hits: int, trials: int, risk: float) -> float:
    return beta_quantile()(1 - risk, hits + 1, trials - hits) if hits < trials else 1.0


def is_entailed(passed: int, total: int, alpha: float, epsilon_e: float) -> bool:
    return total > 0 and lower_bound(passed, total, epsilon_e) >= 1 - alpha

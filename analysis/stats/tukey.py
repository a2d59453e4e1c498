"""The studentised range, by the trapezoid rule.

scipy integrates it adaptively, which takes a quarter of a second for each critical value. Both
integrands are smooth and vanish at their ends, so a fixed grid is good to about 1e-11.
"""

from functools import lru_cache

import numpy as np
from scipy import optimize, special

NEGLIGIBLE = 1e-17
LARGEST, STEP = np.linspace(-8, 11, 128, retstep=True)
"""Where the largest of the means may lie, in standard errors."""
MAX_LOG_STEP = 0.05


def tail(t: float, means: int, df: float) -> float:
    """The chance that the largest t among all pairs of `means` equal means exceeds this one."""
    scales, weights = _error_scales(df)
    below = special.ndtr(LARGEST)
    in_range = below - special.ndtr(LARGEST - abs(t) * np.sqrt(2) * scales[:, None])
    density = means * np.exp(-(LARGEST**2) / 2) / np.sqrt(2 * np.pi)
    beyond = (below ** (means - 1) - in_range ** (means - 1)) @ density * STEP
    return float(np.clip(weights @ beyond, 0, 1))


@lru_cache(maxsize=256)
def critical_value(means: int, df: float, alpha: float) -> float:
    """It lies between the unadjusted value and Bonferroni's."""
    low, high = -special.stdtrit(df, [alpha / 2, alpha / means**2])
    return float(optimize.brentq(lambda t: tail(t, means, df) - alpha, low, high, xtol=1e-10))


def _error_scales(df: float) -> tuple[np.ndarray, np.ndarray]:
    """Values of the estimated standard error over the true one, and their probabilities."""
    if np.isinf(df):
        return np.ones(1), np.ones(1)
    ends = special.gammaincinv(df / 2, NEGLIGIBLE), special.gammainccinv(df / 2, NEGLIGIBLE)
    low, high = np.log(2 * np.array(ends, float) / df) / 2
    logs = np.arange(low, high, min(MAX_LOG_STEP, 0.4 / np.sqrt(df)))
    weights = special.softmax(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights

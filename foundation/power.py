"""How large a sample must be. Audits plan by it, and analyses report it."""

import math
from statistics import NormalDist

NEAR_HALF = 0.0499
"""Shares nearer than five points take thousands of images, and are planned for only if asked."""


def sample_size(share: float, alpha: float, power: float, *, published: bool = False) -> int | None:
    """Images needed to tell `share` from one half; None for one half itself.

    The published formula takes the normal quantile at (1 - alpha)/2 for that at 1 - alpha/2.
    """
    if math.isclose(share, 0.5):
        return None
    quantile = (1 - alpha) / 2 if published else 1 - alpha / 2
    z = NormalDist().inv_cdf(quantile) + NormalDist().inv_cdf(power)
    return max(1, math.ceil((z * 0.5 / abs(share - 0.5)) ** 2))

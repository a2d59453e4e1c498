"""One variance from several ways of clustering, such as participants and stimuli."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.stats.contrasts import Spread


class Way(NamedTuple):
    """Covariance matrices for `combine`, or variances, entry by entry, for `combine_each`."""

    clustered: np.ndarray
    if_independent: np.ndarray
    """The part of it that is counted already."""
    df: np.ndarray | float


def combine(within: np.ndarray, ways: Sequence[Way]) -> Spread:
    """`within`, plus whatever each way has beyond it. So it is never less than any one way's."""
    total = within + sum(own - base for own, base, _ in ways if own.trace() > base.trace())
    traces = [Way(own.trace(), base.trace(), df) for own, base, df in ways]
    return total, float(combine_each(within.trace(), traces)[1])


def combine_each(within: np.ndarray, ways: Sequence[Way]) -> tuple[np.ndarray, np.ndarray]:
    """The variances, and Satterthwaite's degrees of freedom. Every way needs some."""
    total = within + sum(np.maximum(own - base, 0) for own, base, _ in ways)
    noise, fewest = np.zeros_like(total), np.full_like(total, np.inf)
    for own, base, df in ways:
        # A variance from a few clusters may be small by luck, and must not then look well measured.
        noise = noise + (np.maximum(own, base) * (1 + 1 / df)) ** 2 / df
        fewest = np.minimum(fewest, df)
    df = np.divide(total**2, noise, out=np.full_like(total, np.inf), where=noise > 0)
    return total, np.maximum(df, fewest)

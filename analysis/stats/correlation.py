"""Pearson's r, with an interval and a test that hold for skewed scores and unequal spreads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.contrasts import Estimate, make_estimate
from analysis.stats.means import has_variation

MIN_PAIRS = 4
ON_A_LINE = 1 - 1e-12


@dataclass(frozen=True)
class Correlation:
    """It has no interval or test if the points lie on a line."""

    n: int
    r: float
    interval: tuple[float, float] | None = None
    t: float | None = None
    """The textbook statistic, which papers print. `p` does not come from it."""
    p: float | None = None


def correlate(x: pd.Series, y: pd.Series) -> Correlation | None:
    """Over the complete pairs. None with fewer than four, or if either is constant.

    The interval is the wider of Fisher's and the jackknife's. Fisher's assumes normal scores, and
    the jackknife's alone is too narrow for skewed scores that are unrelated.
    """
    pairs = np.column_stack([x, y]).astype(float)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if (n := len(pairs)) < MIN_PAIRS or not all(map(has_variation, pairs.T)):
        return None
    xs, ys = ((pairs - pairs.mean(axis=0)) / pairs.std(axis=0)).T
    r = float(np.clip(np.mean(xs * ys), -1, 1))
    if abs(r) > ON_A_LINE:
        return Correlation(n, r)
    z = float(np.arctanh(r))
    both = [make_estimate(z, (n - 3) ** -0.5, None), *filter(None, [_jackknife(z, xs, ys)])]
    low, high = np.tanh(max(both, key=lambda one: one.margin).interval).tolist()
    t = r * ((n - 2) / (1 - r**2)) ** 0.5
    return Correlation(n, r, (low, high), t, max(one.p for one in both))


def _jackknife(z: float, xs: np.ndarray, ys: np.ndarray) -> Estimate | None:
    """Of Fisher's z, from standardised scores. None if every pair has the same influence."""
    n = len(xs)
    xy, xx, yy = (one.sum() - one * n / (n - 1) for one in (xs * ys, xs**2, ys**2))
    # Without a pair, a score may be constant. What is left then shows no correlation.
    varies = np.minimum(xx, yy) > n * (1 - ON_A_LINE)
    without = np.divide(xy, np.sqrt(np.abs(xx * yy)), out=np.zeros(n), where=varies)
    changes = np.arctanh(without.clip(-ON_A_LINE, ON_A_LINE))
    squares = (changes - changes.mean()) ** 2
    if not (mean_square := squares.mean()):
        return None
    # Satterthwaite's df: a variance that rests on a few influential pairs is poorly measured.
    kurtosis = np.mean(squares**2) / mean_square**2
    df = min(n - 2, 2 * n / (kurtosis - (n - 3) / (n - 1)))
    return make_estimate(z, float(np.sqrt((n - 1) * mean_square)), float(df))

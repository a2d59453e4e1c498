"""Means, gaps and shares, with intervals that allow for the clusters and coders behind them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.stats.contrasts import ALPHA, MIN_SAMPLED, Estimate, make_estimate
from analysis.stats.deletions import sum_entries
from analysis.stats.jackknife import Jackknife, Ratios

NEGLIGIBLE_VARIANCE = 1e-15
MOST_ALIKE = 10
"""All the faces of a photograph may be alike, but not all those of a large category."""


@dataclass(frozen=True)
class Measurement:
    value: float
    estimate: Estimate | None
    """Tested against 0. None if nothing varies."""
    clusters: dict[str, int]
    """How many of each kind the interval allows for."""
    fixed: dict[str, int]
    """The kinds that have too few, so that the result is about these alone."""


def measure(ratios: Ratios, subtracted: np.ndarray | None = None) -> Measurement:
    """The ratio over all rows. With `subtracted`, that of the other rows minus that of these."""
    zeros = np.zeros(len(ratios.units), np.int64)
    cells, signs = (zeros, [1.0]) if subtracted is None else (subtracted.astype(np.int64), [1, -1])
    jackknife, contrast = Jackknife(ratios, cells, zeros), np.array(signs, float)
    covariance, df = jackknife.spread(contrast[:, None])
    value, variance = float(jackknife.values @ contrast), covariance.item()
    estimate = make_estimate(value, variance**0.5, df) if variance > NEGLIGIBLE_VARIANCE else None
    return Measurement(value, estimate, jackknife.clusters, jackknife.fixed)


@dataclass(frozen=True)
class Shares:
    """One entry for each group. Intervals and tests are Korn and Graubard's (1998).

    They are Clopper and Pearson's at the effective sample size, so they stay between 0 and 1,
    always have a width, and are exact where the units are independent.
    """

    values: np.ndarray
    effective_n: np.ndarray
    clusters: dict[str, int]
    fixed: dict[str, int]
    """The kinds of which some group has too few."""

    @property
    def intervals(self) -> np.ndarray:
        """A row of low and high for each group."""
        hits, misses = self._counts
        low = np.where(hits > 0, special.betaincinv(hits, misses + 1, ALPHA / 2), 0)
        high = np.where(misses > 0, special.betaincinv(hits + 1, misses, 1 - ALPHA / 2), 1)
        return np.column_stack([low, high])

    def p(self, expected: float | np.ndarray) -> np.ndarray:
        """Below 0.05 exactly where the interval leaves `expected` out."""
        hits, misses = self._counts
        above = np.where(hits > 0, special.betainc(hits, misses + 1, expected), 1)
        below = np.where(misses > 0, special.betainc(misses, hits + 1, 1 - expected), 1)
        return np.asarray(np.minimum(2 * np.minimum(above, below), 1))

    @property
    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        return self.values * self.effective_n, (1 - self.values) * self.effective_n


def shares(ratios: Ratios, groups: np.ndarray | None = None) -> Shares:
    """Each row's ratio is from 0 to 1. `groups` are codes from 0, and each needs a row."""
    groups = np.zeros(len(ratios.units), np.int64) if groups is None else groups
    jackknife = Jackknife(replace(ratios, events=None), groups, groups)
    variances, df, fixed = jackknife.spread_each()
    share, n = jackknife.values.clip(0, 1), jackknife.units
    with np.errstate(divide="ignore", invalid="ignore"):
        # Coders' votes may vary though no face's majority does, so allow for at least one case.
        of_one = np.maximum(share * (1 - share), 1 / n)
        as_good_as = np.fmin(of_one / variances * n / (n - 1), n)
        penalty = (special.stdtrit(n - 1, ALPHA / 2) / special.stdtrit(df, ALPHA / 2)) ** 2
    is_measured = (n > 1) & (variances > NEGLIGIBLE_VARIANCE)
    effective_n = np.where(is_measured, np.maximum(as_good_as * penalty, 1), n)
    for name in jackknife.clusters.keys() & ratios.clusters.keys():
        limits, counts = limit_sizes(ratios, name, groups, MOST_ALIKE)
        effective_n = np.where(counts < MIN_SAMPLED, effective_n, np.minimum(effective_n, limits))
    clusters = {name: size for name, size in jackknife.clusters.items() if name not in fixed}
    return Shares(share, effective_n, clusters, fixed)


def limit_sizes(
    ratios: Ratios, name: str, groups: np.ndarray, most_alike: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's effective size if a cluster's rows were alike, and its number of clusters.

    How alike they are cannot be measured until several clusters have each answer. From then on
    there is no limit.
    """
    codes = ratios.clusters[name]
    clusters = np.where(codes < 0, codes.max() + 1 + ratios.units, codes)
    columns = ratios.numerators * ratios.times, ratios.denominators * ratios.times
    _, owners, _, hits, sizes = sum_entries(clusters, groups, *columns)
    rarer = np.minimum(np.bincount(owners, hits > 0), np.bincount(owners, hits < sizes))
    pairs = np.bincount(owners, sizes * np.minimum(sizes, most_alike))
    limits = np.bincount(owners, sizes) ** 2 / pairs
    return np.where(rarer < MIN_SAMPLED, limits, np.inf), np.bincount(owners)

"""Men's mean minus women's, with intervals that allow for the clusters and coders behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats import clustered, fixed_effects, means
from analysis.stats.clustered import NEGLIGIBLE_VARIANCE, Measurement
from analysis.stats.contrasts import ALPHA
from analysis.stats.jackknife import CODER, Jackknife, Labels, Ratios
from analysis.stats.shares import newcombe_margins

BISECTIONS = 60
MIN_VARIATION = 1e-9
"""In gender, once the effects are taken out. With less, the gap is not identified."""


@dataclass(frozen=True)
class Gaps:
    table: pd.DataFrame
    """One row for each group, with the columns of `means.welch_by`."""
    clusters: dict[str, int]
    """How many of each kind the intervals allow for."""
    fixed: dict[str, int]
    """The kinds of which some group has too few."""


def of_means(
    ratios: Ratios, male: np.ndarray, groups: np.ndarray | None = None, size: int = 1
) -> Gaps:
    """Each row is a face in one of `size` groups. Where faces share nothing, it is Welch's test."""
    groups = np.zeros(len(male), np.int64) if groups is None else groups
    table = means.welch_by(groups, size, male, ratios.numerators)
    testable = table[["n_female", "n_male"]].min(axis=1).to_numpy() >= 2
    if not (testable.any() and (ratios.clusters or ratios.labels)):
        return Gaps(table, {}, {})
    kept = testable[groups]
    cells = (testable.cumsum() - 1)[groups[kept]] * 2 + male[kept]
    jackknife = Jackknife(replace(ratios.take(kept), events=None, df_by_size=True), cells, cells)
    variances, df, fixed = jackknife.spread_each(signs=(-1, 1))
    if jackknife.clusters:
        se = np.where(table["se"][testable].isna(), np.nan, np.sqrt(variances))
        for name, values in means.t_tests(table["gap"].to_numpy()[testable], se, df).items():
            table.loc[testable, name] = values
    clusters = {name: n for name, n in jackknife.clusters.items() if name not in fixed}
    return Gaps(table, clusters, fixed)


def clip(table: pd.DataFrame, widest: float) -> pd.DataFrame:
    """Keep the intervals to gaps that are possible."""
    limit = np.fmax(table["gap"].abs().to_numpy(), widest)
    return table.assign(low=np.maximum(table["low"], -limit), high=np.minimum(table["high"], limit))


def of_shares(
    ratios: Ratios, male: np.ndarray, groups: np.ndarray | None = None, size: int = 1
) -> Gaps:
    """As `of_means`, for values from 0 to 1: Newcombe's (1998) interval at the effective sizes.

    It stays within ±1 and always has a width. Its p is the level at which it would reach 0.
    """
    found = of_means(ratios, male, groups, size)
    table = found.table
    shares = table[["mean_female", "mean_male"]].to_numpy()
    sizes = table[["n_female", "n_male"]].to_numpy(float)
    df = np.full(size, np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        if found.clusters or found.fixed:
            sizes = sizes / _design_effects(found, shares, sizes)[:, None]
            df = np.where(bool(found.clusters) & table["df"].notna(), table["df"], df)
        gap = table["gap"].to_numpy()
        below, above = newcombe_margins(shares, sizes, special.stdtrit(df, 1 - ALPHA / 2))
        t = _value_to_reach_zero(shares, sizes)
    tests = {"t": -np.sign(gap) * t, "df": df, "p": 2 * special.stdtr(df, -t)}
    return replace(found, table=table.assign(low=gap - below, high=gap + above, **tests))


def _design_effects(found: Gaps, shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where nothing varies, a cluster may be worth no more than one face."""
    binomial = (shares * (1 - shares) / (sizes - 1)).sum(axis=1)
    fewest = min((n for name, n in found.clusters.items() if name != CODER), default=np.inf)
    measured = found.table["se"].to_numpy() ** 2 / binomial
    return np.fmax(
        np.where(binomial > NEGLIGIBLE_VARIANCE, measured, sizes.sum(axis=1) / fewest), 1
    )


def _value_to_reach_zero(shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The critical value at which Newcombe's interval ends at 0."""
    gap = shares[:, 1] - shares[:, 0]
    low, high = np.zeros(len(gap)), 2 * np.sqrt(sizes.sum(axis=1))
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        is_short = np.where(gap > 0, *newcombe_margins(shares, sizes, middle)) < np.abs(gap)
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return np.where(np.isnan(gap), np.nan, low)


def within_strata(faces: Ratios, male: np.ndarray, strata: np.ndarray) -> Measurement | None:
    """The gap with the strata's fixed effects. None if no stratum has both genders.

    It is a ratio of sums, Σxy / Σx² in what the effects leave of gender and of age, so the
    jackknife can add the variance of the coders, whom a regression on faces does not see.
    """
    if (left := _absorb(male, faces.numerators, [strata])) is None:
        return None
    x, y = left
    if labels := faces.labels:
        weights, effects = x[labels.rows], (faces.numerators - y)[labels.rows]
        labels = replace(
            labels,
            numerators=weights * (labels.numerators - effects * labels.denominators),
            denominators=weights**2 * labels.denominators,
        )
    return clustered.measure(
        Ratios(x * y, x * x, faces.units, faces.clusters, labels, df_by_size=True)
    )


def within_coders(
    faces: Ratios,
    male: np.ndarray,
    labels: tuple[np.ndarray, np.ndarray, np.ndarray],
    strata: Sequence[np.ndarray] = (),
) -> Measurement | None:
    """As `within_strata`, over labels and with the coders' effects too.

    `labels` has each label's row of `faces`, its coder and its age. `strata` are for each label.
    """
    rows, coders, ages = labels
    if (left := _absorb(male[rows], ages, [coders, *strata])) is None:
        return None
    x, y = left
    if strata:  # The coders' effects cross the strata, and shrink the residuals in each.
        free = len(y) - sum(map(fixed_effects.count_used, strata))
        inflation = free / max(free - fixed_effects.count_used(coders) + 1, 1)
        y += (y - x * (x @ y) / (x @ x)) * (np.sqrt(inflation) - 1)
    parts = Labels(rows, coders, x * y, x * x)
    above, below = (
        np.bincount(rows, part, len(male)) for part in (parts.numerators, parts.denominators)
    )
    return clustered.measure(
        Ratios(above, below, faces.units, faces.clusters, parts, df_by_size=True)
    )


def _absorb(
    male: np.ndarray, ages: np.ndarray, effects: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray] | None:
    if not len(male):
        return None
    columns = np.array([male, ages], dtype=float)
    fixed_effects.absorb(columns.T, list(map(fixed_effects.without_gaps, effects)))
    x, y = columns - columns.mean(axis=1, keepdims=True)
    return (x, y) if x @ x > MIN_VARIATION else None

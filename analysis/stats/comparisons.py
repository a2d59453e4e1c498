"""Whether a mean, a rate, a gap or alpha differs between groups, which may share their units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from analysis.stats.clustered import NEGLIGIBLE_VARIANCE
from analysis.stats.contrasts import make_estimate
from analysis.stats.jackknife import Jackknife, Ratios
from analysis.stats.shares import holm

MAX_GROUPS_PAIRED = 6
MAX_GROUPS = 200
MAX_GROUPS_IN_STRATA = 50
MIN_UNITS = 2
NEGLIGIBLE = 1e-10

Bounds = tuple[float, float]


@dataclass(frozen=True)
class GroupValue:
    group: str
    n: int
    value: float
    interval: Bounds | None


@dataclass(frozen=True)
class Difference:
    """`group` minus `reference`. It has no interval if nothing varies."""

    group: str
    reference: str
    difference: float
    se: float | None = None
    interval: Bounds | None = None
    df: float | None = None
    p: float | None = None
    p_holm: float | None = None


@dataclass(frozen=True)
class FTest:
    f: float
    df: float
    df_error: float
    p: float


@dataclass(frozen=True)
class Comparison:
    groups: list[GroupValue] = field(default_factory=list)
    p: float | None = None
    """That of the difference between two groups, or of the joint test of more."""
    joint: FTest | None = None
    pairs: list[Difference] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The groups that have rows, and are not in the test."""
    clusters: dict[str, int] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)

    @property
    def only_pair(self) -> Difference | None:
        return self.pairs[0] if len(self.pairs) == 1 else None


def compare(
    ratios: Ratios,
    groups: np.ndarray,
    names: Sequence[str],
    *,
    strata: np.ndarray | None = None,
    subtracted: np.ndarray | None = None,
) -> Comparison:
    """`groups` has each row's position in `names`.

    With `strata`, groups are compared within each stratum, as by fixed effects. With `subtracted`,
    a group's value is a gap: the ratio of its other rows minus that of these.
    """
    present = [names[code] for code in np.flatnonzero(np.bincount(groups)).tolist()]
    limit = MAX_GROUPS if strata is None else MAX_GROUPS_IN_STRATA
    strata = np.zeros(len(groups), np.int64) if strata is None else strata.astype(np.int64)
    sides = np.zeros(len(groups), np.int64) if subtracted is None else subtracted.astype(np.int64)
    signs = np.array([1.0] if subtracted is None else [1.0, -1.0])
    kept = _usable_rows(ratios, groups, strata * len(names) + groups, sides, len(signs), limit)
    if not kept.any():
        return Comparison(left_out=present)
    ratios, sides = ratios.take(kept), sides[kept]
    groups, codes = pd.factorize(groups[kept], sort=True)
    names = [names[code] for code in codes]

    # A block is a group in a stratum. It has one cell, or the two sides of a gap.
    blocks, keys = pd.factorize(pd.factorize(strata[kept])[0] * len(names) + groups)
    stratum, group = np.divmod(keys, len(names))
    cells = blocks * len(signs) + sides
    cell_sides = None if subtracted is None else (2 * group[:, None] + np.arange(2)).ravel()
    jackknife = Jackknife(ratios, cells, groups, cell_sides)
    totals = np.bincount(cells, ratios.denominators * ratios.times).reshape(-1, len(signs))
    weights = np.zeros((stratum.max() + 1, len(names)))
    weights[stratum, group] = 1 / (1 / totals).sum(axis=1)
    members = np.eye(len(names))[group] * weights[stratum]

    averages = np.kron(members / weights.sum(axis=0), signs[:, None])
    sizes = np.bincount(groups, ratios.times)
    skews, limits = _skews(ratios, groups, sizes), ratios.limits
    if subtracted is not None:
        skews, limits = np.zeros(len(sizes)), _limits_of_difference(limits)
    values = [
        _group_value(jackknife, name, int(n), contrast, skew, limits)
        for name, n, contrast, skew in zip(names, sizes, averages.T, skews, strict=True)
    ]
    result = Comparison(values, left_out=present, clusters=jackknife.clusters)
    if len(linked := _linked_groups(weights)) < 2:
        return result

    # Weighted least squares of the blocks' values on their group and their stratum.
    weights, members = weights[:, linked], members[:, linked]
    mix = weights / np.maximum(weights.sum(axis=1, keepdims=True), NEGLIGIBLE)
    information = np.diag(weights.sum(axis=0)) - weights.T @ mix
    scores = np.kron(members - members.sum(axis=1, keepdims=True) * mix[stratum], signs[:, None])
    # Each other group's effect is relative to the first.
    effects = np.linalg.solve(information[1:, 1:], scores[:, 1:].T).T
    tested = [names[code] for code in linked]
    pairs: list[Difference] = []
    if len(tested) <= MAX_GROUPS_PAIRED:
        pairs = _test_pairs(jackknife, effects, tested, _limits_of_difference(limits))
    joint = _test_jointly(jackknife, effects, information[1:, 1:]) if len(tested) > 2 else None
    return replace(
        result,
        p=pairs[0].p if len(tested) == 2 else joint.p if joint else None,
        joint=joint,
        pairs=pairs,
        left_out=[name for name in present if name not in tested],
        fixed=list(jackknife.fixed),
    )


def estimate(ratios: Ratios) -> GroupValue | None:
    """The ratio over all rows, with its interval. None with too few units."""
    return next(iter(compare(ratios, np.zeros(len(ratios.units), np.int64), [""]).groups), None)


def _usable_rows(
    ratios: Ratios, groups: np.ndarray, keys: np.ndarray, sides: np.ndarray, width: int, limit: int
) -> np.ndarray:
    """Those whose block has a value, in the largest groups that have enough units."""
    if not len(groups):
        return np.zeros(0, bool)
    blocks, distinct = pd.factorize(keys)
    totals = np.bincount(
        blocks * width + sides, ratios.denominators * ratios.times, len(distinct) * width
    )
    kept = (totals.reshape(-1, width).min(axis=1) > NEGLIGIBLE)[blocks] & (ratios.times > 0)
    size = (int(groups.max()) + 1) * width
    parts = groups.astype(np.int64) * width + sides
    is_new = ~pd.Series(ratios.units.astype(np.int64) * size + parts).duplicated().to_numpy()
    units = np.bincount(parts, ratios.times * (is_new & kept), size).reshape(-1, width)
    sizes = np.where(units.min(axis=1) >= MIN_UNITS, units.sum(axis=1), 0)
    sizes[np.argsort(-sizes, kind="stable")[limit:]] = 0
    return np.asarray(kept & (sizes > 0)[groups])


def _linked_groups(weights: np.ndarray) -> np.ndarray:
    """The largest set of groups that strata connect. No other difference is identified."""
    _, sets = connected_components(sparse.csr_array(weights.T @ weights > 0), directed=False)
    return np.flatnonzero(sets == np.bincount(sets).argmax())


def _measure(jackknife: Jackknife, contrast: np.ndarray) -> tuple[float, float, float]:
    """The value, its standard error and its degrees of freedom."""
    covariance, df = jackknife.spread(contrast[:, None])
    value, variance = float(jackknife.values @ contrast), float(covariance[0, 0])
    se = float(np.sqrt(variance)) if variance > NEGLIGIBLE_VARIANCE else 0.0
    return value if abs(value) > NEGLIGIBLE else 0.0, se, df


def _skews(ratios: Ratios, groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far Agresti and Coull's two more cases, and two more others, move each group's rate."""
    if ratios.events is None:
        return np.zeros(len(sizes))
    cases = np.bincount(groups, ratios.events * ratios.times)
    return np.asarray(ratios.event_size * ((cases + 2) / (sizes + 4) - cases / sizes))


def _group_value(
    jackknife: Jackknife, name: str, n: int, contrast: np.ndarray, skew: float, limits: Bounds
) -> GroupValue:
    value, se, df = _measure(jackknife, contrast)
    if not se:
        return GroupValue(name, n, value, None)
    low, high = make_estimate(value, se, df).interval
    low, high = low + min(float(skew), 0), high + max(float(skew), 0)
    return GroupValue(name, n, value, _clip((low, high), limits))


def _limits_of_difference(limits: Bounds) -> Bounds:
    return limits[0] - limits[1], limits[1] - limits[0]


def _clip(bounds: Bounds, limits: Bounds) -> Bounds:
    return max(bounds[0], limits[0]), min(bounds[1], limits[1])


def _test_pairs(
    jackknife: Jackknife, effects: np.ndarray, names: list[str], limits: Bounds
) -> list[Difference]:
    contrasts = dict(zip(names, [np.zeros(len(effects)), *effects.T], strict=True))
    pairs = []
    for reference, group in combinations(names, 2):
        value, se, df = _measure(jackknife, contrasts[group] - contrasts[reference])
        if se:
            test = make_estimate(value, se, df)
            # Groups that share no stratum are compared through others, and may differ by more.
            bounds = _clip(test.interval, limits) if abs(value) <= limits[1] else test.interval
            pairs.append(Difference(group, reference, value, se, bounds, df, test.p))
        else:
            pairs.append(Difference(group, reference, value, p=None if value else 1.0))
    adjusted = adjust([pair.p for pair in pairs])
    return [replace(pair, p_holm=p) for pair, p in zip(pairs, adjusted, strict=True)]


def _test_jointly(
    jackknife: Jackknife, effects: np.ndarray, information: np.ndarray
) -> FTest | None:
    """The sum of squares between groups over its expectation, with Box's degrees of freedom.

    Unlike Wald's test, it inverts no covariance, so it holds with few clusters and many groups.
    """
    contrasts = effects @ np.linalg.cholesky(information)
    covariance, df_error = jackknife.spread(contrasts)
    if (expected := float(covariance.trace())) <= NEGLIGIBLE:
        return None
    f = float(((jackknife.values @ contrasts) ** 2).sum()) / expected
    df = max(1.0, expected**2 / float((covariance**2).sum()))
    return FTest(f, df, df_error, float(special.fdtrc(df, df_error, f)))


def adjust(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction over the tests that have a p."""
    adjusted = iter(holm([p for p in p_values if p is not None]))
    return [None if p is None else next(adjusted) for p in p_values]

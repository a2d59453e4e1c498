"""Chance-corrected agreement between coders, with Gwet's linearised standard errors.

Everything works on the distinct patterns of answers, in many groups at once. Three labels on seven
bins make at most 84 patterns, however many faces there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.stats import agreement_intervals
from analysis.stats.agreement_intervals import Sums
from analysis.stats.voting import first_rows

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Weighting = Literal["linear", "quadratic", "ordinal", "bipolar"]
Scale = Sequence[float] | np.ndarray
"""The number that each category stands for."""

MAX_COINCIDENCE_CELLS = 2_000_000
"""`krippendorff` builds a matrix of categories by categories for every unit, several times."""
FEW_DIVIDED = 2
"""Units whose coders differ. With more, those seen begin to show how far coders differ."""
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Coefficient:
    value: float
    se: float | None
    interval: tuple[float, float] | None

    def t_interval(self, units: int) -> tuple[float, float] | None:
        """Gwet's own interval, which is too narrow near 1. None where it has no width."""
        if not self.se or self.se < NEGLIGIBLE:
            return None
        margin = float(special.stdtrit(units - 1, 0.975)) * self.se
        return max(min(-1.0, self.value), self.value - margin), min(1.0, self.value + margin)


@dataclass(frozen=True)
class Coefficients:
    """One entry per group. NaN is undefined."""

    value: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def first(self) -> Coefficient | None:
        value, se, low, high = (float(column[0]) for column in vars(self).values())
        if np.isnan(value):
            return None
        return Coefficient(value, None if np.isnan(se) else se, (low, high) if low < high else None)


@dataclass(frozen=True)
class Patterns:
    counts: np.ndarray
    """One row per pattern, a column for every category of the scale: how many coders chose it."""
    units: np.ndarray
    """How many units have each pattern."""
    groups: np.ndarray
    size: int
    """The number of groups."""

    @classmethod
    def of(cls, counts: np.ndarray, groups: np.ndarray | None = None, size: int = 1) -> "Patterns":
        """From a row per unit. Units with no answer are left out."""
        groups = np.zeros(len(counts), np.int64) if groups is None else groups
        codes, example = distinct_patterns(counts, groups)
        units = np.bincount(codes).astype(float)
        kept = counts[example].any(axis=1)
        return cls(counts[example[kept]].astype(float), units[kept], groups[example[kept]], size)

    @cached_property
    def raters(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def is_divided(self) -> np.ndarray:
        return np.asarray(np.count_nonzero(self.counts, axis=1) > 1)

    @cached_property
    def n(self) -> np.ndarray:
        """The number of units in each group."""
        return np.bincount(self.groups, self.units, self.size)

    @cached_property
    def totals(self) -> np.ndarray:
        """Groups by categories."""
        return self.sum(self.counts)

    @cached_property
    def pairable(self) -> "Patterns":
        if (paired := self.raters >= 2).all():
            return replace(self)
        return Patterns(self.counts[paired], self.units[paired], self.groups[paired], self.size)

    @cached_property
    def _members(self) -> sparse.csc_array:
        starts, shape = np.arange(len(self.units) + 1), (self.size, len(self.units))
        return sparse.csc_array((self.units, self.groups, starts), shape=shape)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Over each group's units, of a number or a row for each pattern."""
        return np.asarray(self._members @ values)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((self.sum(values).T / self.n).T)


@dataclass(frozen=True)
class _Disagreement:
    """A coefficient's terms, in units of the disagreement that it expects by chance."""

    patterns: Patterns
    observed: np.ndarray
    """For each pattern."""
    expected: np.ndarray
    """Each pattern's part in the expected disagreement, to first order. It averages 1."""
    of_unanimous: np.ndarray
    """The same for a unit whose coders all give one answer: groups by categories."""
    shares: np.ndarray
    """Of the answers: groups by categories."""
    of_guessing: np.ndarray
    """What each group would observe if its coders drew their answers from `shares`."""


def distinct_patterns(counts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row's counts in its group, and a row with each code.

    On a scale too long for patterns to recur, each row has its own.
    """
    width, base = counts.shape[1], int(counts.max(initial=0)) + 1
    size = int(groups.max(initial=0)) + 1
    if width * np.log2(base) + np.log2(size + 1) >= 62:
        return np.arange(len(counts)), np.arange(len(counts))
    codes, distinct = pd.factorize(
        counts @ base ** np.arange(width, dtype=np.int64) * size + groups
    )
    return codes, first_rows(codes, len(distinct))


def distances(level: Level, scale: Scale, totals: np.ndarray) -> np.ndarray:
    """Krippendorff's squared difference between each pair of categories."""
    if level == "nominal":
        return 1 - np.eye(len(totals))
    points = totals.cumsum() - totals / 2 if level == "ordinal" else np.asarray(scale, dtype=float)
    distance = np.subtract.outer(points, points)
    return (_ratio(distance, np.add.outer(points, points)) if level == "ratio" else distance) ** 2


def weights(weighting: Weighting, scale: Scale) -> np.ndarray:
    """Gwet's weight for each pair of categories: 1 for the same, 0 for the farthest apart."""
    points = np.asarray(scale, dtype=float)
    if len(points) < 2:
        return np.eye(len(points))
    distance = np.abs(np.subtract.outer(points, points))
    if weighting == "quadratic":
        distance = distance**2
    elif weighting == "ordinal":
        steps = np.abs(np.subtract.outer(*[np.arange(len(points))] * 2))
        distance = steps * (steps + 1.0)
    elif weighting == "bipolar":
        both = np.add.outer(points, points)
        distance = _ratio(distance**2, (both - 2 * points.min()) * (2 * points.max() - both))
    return 1 - distance / distance.max()


def alpha(
    patterns: Patterns, level: Level, scale: Scale, inflation: float = 1
) -> Coefficient | None:
    """Krippendorff's alpha of one group, from `krippendorff` if its memory allows."""
    paired = patterns.pairable
    linearised = linearised_alpha(patterns, level, scale, inflation).first
    if linearised is None or paired.units.sum() * len(scale) ** 2 > MAX_COINCIDENCE_CELLS:
        return linearised
    value = krippendorff.alpha(
        value_counts=paired.counts.repeat(paired.units.astype(int), axis=0),
        value_domain=scale if level in ("interval", "ratio") else None,
        level_of_measurement=level,
    )
    return replace(linearised, value=float(value))


@np.errstate(divide="ignore", invalid="ignore")
def linearised_alpha(
    patterns: Patterns, level: Level, scale: Scale, inflation: float = 1
) -> Coefficients:
    """Alpha's terms give its value at no cost per unit. It is undefined where answers never vary.

    `inflation` is a design effect by which to widen the interval.
    """
    paired = patterns.pairable
    counts, raters, totals, groups = paired.counts, paired.raters, paired.totals, paired.groups
    answers = totals.sum(axis=1)
    shares, mean_raters = totals / answers[:, None], (answers / paired.n)[groups]
    if level == "ordinal":  # Each group has distances of its own.
        ranks = shares.cumsum(axis=1) - shares / 2
        to_own, to_all = _squared_gaps(ranks[groups], counts), _squared_gaps(ranks, shares)
    else:
        distance = distances(level, scale, totals[0])
        to_own, to_all = counts @ distance, shares @ distance
    chance = np.where(np.count_nonzero(totals, axis=1) > 1, _dot(to_all, shares), np.nan)
    within = _dot(to_own, counts) * paired.is_divided / (raters - 1)
    observed, of_unanimous = within / mean_raters / chance[groups], 2 * to_all / chance[:, None] - 1
    expected, ratio = _dot(counts, of_unanimous[groups]) / mean_raters, paired.mean(observed)
    terms = _Disagreement(paired, observed, expected, of_unanimous, shares, np.ones(paired.size))
    influence = observed - ratio[groups] * expected
    # Where disagreements differ in size, their variance is itself estimated, as in a t interval.
    df = np.where(level == "nominal", np.inf, paired.n - 1)
    penalty = (special.stdtrit(df, 0.975) / special.ndtri(0.975)) ** 2
    return _estimate(1 - (1 - 1 / answers) * ratio, influence, terms, inflation * penalty)


@np.errstate(divide="ignore", invalid="ignore")
def fleiss(patterns: Patterns, weight_matrix: np.ndarray) -> Coefficients:
    """Fleiss' kappa, in Gwet's form for any number of coders per unit."""
    shares = patterns.mean(patterns.counts / patterns.raters[:, None])
    return _corrected(patterns, weight_matrix, shares @ weight_matrix)


@np.errstate(divide="ignore", invalid="ignore")
def gwet(patterns: Patterns, weight_matrix: np.ndarray) -> Coefficients:
    """AC1 with the identity weights, AC2 with any others."""
    shares = patterns.mean(patterns.counts / patterns.raters[:, None])
    categories = len(weight_matrix)
    factor = weight_matrix.sum() / (categories * (categories - 1))
    return _corrected(patterns, weight_matrix, factor * (1 - shares))


@np.errstate(divide="ignore", invalid="ignore")
def percent_agreement(patterns: Patterns) -> Coefficients:
    """The share of pairs of coders who agree, averaged over units."""
    paired, identity = patterns.pairable, np.eye(patterns.counts.shape[1])
    return _corrected(paired, identity, np.zeros(paired.totals.shape), lowest=0)


def pair_counts(patterns: Patterns) -> np.ndarray:
    """How often one coder gave the row's answer and another, on the same unit, the column's."""
    counts = patterns.counts
    return (counts.T * patterns.units) @ counts - np.diag(patterns.totals.sum(axis=0))


def by_coder(
    counts: np.ndarray, units: np.ndarray, coders: np.ndarray, answers: np.ndarray, scale: Scale
) -> pd.DataFrame:
    """Each coder against the others who saw the same units; indexed by coder.

    `agreement` is the share of those others who gave the same answer, and `difference` is the
    coder's answer minus their mean, each averaged over the coder's labels.
    """
    points = np.asarray(scale, dtype=float)
    others = counts.sum(axis=1)[units] - 1
    if not (shared := others > 0).all():
        units, coders, answers, others = (one[shared] for one in (units, coders, answers, others))
    own = points[answers]
    compared = {
        "agreement": (counts[units, answers] - 1) / others,
        "difference": own - ((counts @ points)[units] - own) / others,
    }
    labels = np.bincount(coders)
    seen = np.flatnonzero(labels)
    means = {key: np.bincount(coders, one)[seen] / labels[seen] for key, one in compared.items()}
    return pd.DataFrame({"labels": labels[seen], **means}, index=seen)


def _corrected(
    patterns: Patterns, weight_matrix: np.ndarray, by_chance: np.ndarray, lowest: float = -1
) -> Coefficients:
    """`by_chance` is each answer's chance agreement, by group. Lone answers inform that only."""
    counts, raters, groups = patterns.counts, patterns.raters, patterns.groups
    own_chance = _dot(counts, by_chance[groups]) / raters
    chance = patterns.mean(own_chance)
    room = np.where(chance < 1 - NEGLIGIBLE, 1 - chance, np.nan)
    paired = (raters >= 2) / patterns.mean(raters >= 2)[groups]
    distance = 1 - weight_matrix
    within = _dot(counts @ distance, counts) / np.maximum(raters * (raters - 1), 1)
    observed = paired * within / room[groups]
    pull, value = 2 * (chance[groups] - own_chance) / room[groups], 1 - patterns.mean(observed)
    # One more answer, spread over the scale, gives coders who never varied a way to differ.
    shares = patterns.totals + 1 / len(distance)
    shares /= shares.sum(axis=1, keepdims=True)
    of_unanimous = 1 + 2 * (chance[:, None] - by_chance) / room[:, None]
    of_guessing = _dot(shares @ distance, shares) / room
    terms = _Disagreement(patterns, observed, paired + pull, of_unanimous, shares, of_guessing)
    influence = paired - observed + (1 - value[groups]) * pull
    return _estimate(value, influence, terms, lowest=lowest)


def _estimate(
    value: np.ndarray,
    influence: np.ndarray,
    terms: _Disagreement,
    inflation: np.ndarray | float = 1,
    lowest: float = -1,
) -> Coefficients:
    patterns, observed, expected = terms.patterns, terms.observed, terms.expected
    centred = influence - patterns.mean(influence)[patterns.groups]
    se = np.sqrt(patterns.mean(centred**2) / np.where(patterns.n > 1, patterns.n - 1, np.nan))
    summed = (observed, expected, observed**2, observed * expected, expected**2)
    sums = Sums(patterns.n, *map(patterns.sum, summed))
    # Weighted by what they add, which is the most for a rare answer.
    unanimity = _dot(terms.shares, terms.of_unanimous**2)
    low, high = agreement_intervals.bounds(sums, _dissent(terms), unanimity, lowest, inflation)
    low, high = np.minimum(low, value), np.maximum(high, value)
    is_measured = (low < high) & (patterns.n > 1)
    return Coefficients(value, se, *np.where(is_measured, [low, high], np.nan))


def _dissent(terms: _Disagreement) -> tuple[np.ndarray, np.ndarray]:
    """The observed and expected disagreement of one more unit whose coders differ.

    They differ as much as any that were seen. While few were, larger differences may have been
    missed, so they differ at least as coders would who guessed.
    """
    patterns, paired = terms.patterns, terms.patterns.pairable
    all_say = terms.shares ** paired.mean(paired.raters)[:, None]
    differ = 1 - all_say.sum(axis=1)
    expected = _dot(terms.shares - all_say, terms.of_unanimous) / differ
    seen = np.maximum(patterns.sum(patterns.is_divided), FEW_DIVIDED)
    observed = terms.of_guessing / differ * FEW_DIVIDED / seen
    np.maximum.at(observed, patterns.groups, terms.observed)
    return observed, expected


def _squared_gaps(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Row by row, the sum of each point's squared distances to the counted ones."""
    total = counts.sum(axis=1, keepdims=True)
    squares = (points - _dot(points, counts)[:, None] / total) ** 2
    return np.asarray(total * squares + _dot(squares, counts)[:, None])


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=below != 0)

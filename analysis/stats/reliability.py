"""Chance-corrected agreement between coders, with Gwet's linearised standard errors.

Everything works on the distinct patterns of answers. Three labels on seven bins make at most 84,
however many faces there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.voting import first_rows

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Weighting = Literal["linear", "quadratic", "ordinal", "bipolar"]
Scale = Sequence[float] | np.ndarray
"""The number that each category stands for."""

MAX_COINCIDENCE_CELLS = 2_000_000
"""`krippendorff` builds a matrix of categories by categories for every unit, several times."""


@dataclass(frozen=True)
class Coefficient:
    value: float
    se: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Patterns:
    counts: np.ndarray
    """One row per pattern, a column for every category of the scale: how many coders chose it."""
    units: np.ndarray
    """How many units have each pattern."""

    @classmethod
    def of(cls, counts: np.ndarray) -> "Patterns":
        """From a row per unit. Units with no answer are left out."""
        return cls.by_group(counts, np.zeros(len(counts), dtype=np.int64), 1)[0]

    @classmethod
    def by_group(cls, counts: np.ndarray, groups: np.ndarray, size: int) -> list["Patterns"]:
        """The same for each of `size` groups of units."""
        width, base = counts.shape[1], int(counts.max(initial=0)) + 1
        example, units = np.arange(len(counts)), np.ones(len(counts))
        if width * np.log2(base) + np.log2(size + 1) < 62:
            digits = counts @ base ** np.arange(width, dtype=np.int64)
            codes, distinct = pd.factorize(digits * size + groups)
            example, units = first_rows(codes, len(distinct)), np.bincount(codes).astype(float)
        kept = np.flatnonzero(counts[example].any(axis=1))
        kept = kept[np.argsort(groups[example[kept]], kind="stable")]
        counts, units = counts[example[kept]].astype(float), units[kept]
        edges = np.searchsorted(groups[example[kept]], np.arange(size + 1))
        return [cls(counts[start:end], units[start:end]) for start, end in pairwise(edges)]

    @cached_property
    def raters(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.units @ self.counts

    @cached_property
    def shares(self) -> np.ndarray:
        return self.units / self.units.sum()

    def pairable(self) -> "Patterns":
        paired = self.raters >= 2
        return self if paired.all() else Patterns(self.counts[paired], self.units[paired])

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.shares @ values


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


def alpha(patterns: Patterns, level: Level, scale: Scale) -> Coefficient | None:
    """Krippendorff's alpha, from `krippendorff` if its memory allows, with our standard error."""
    linearised, paired = linearised_alpha(patterns, level, scale), patterns.pairable()
    if linearised is None or paired.units.sum() * len(scale) ** 2 > MAX_COINCIDENCE_CELLS:
        return linearised
    value = krippendorff.alpha(
        value_counts=paired.counts.repeat(paired.units.astype(int), axis=0),
        value_domain=scale if level in ("interval", "ratio") else None,
        level_of_measurement=level,
    )
    return replace(linearised, value=float(value))


def linearised_alpha(patterns: Patterns, level: Level, scale: Scale) -> Coefficient | None:
    """Alpha's standard error, whose terms also give its value at no cost per unit.

    None where the answers never vary, which leaves alpha undefined.
    """
    paired = patterns.pairable()
    counts, raters, totals = paired.counts, paired.raters, paired.totals
    if np.count_nonzero(totals) < 2:
        return None
    distance = distances(level, scale, totals)
    shares, mean_raters = totals / totals.sum(), paired.mean(raters)
    within = ((counts @ distance) * counts).sum(axis=1) / (raters - 1) / mean_raters
    by_chance = counts @ (distance @ shares) / mean_raters
    observed, expected = paired.mean(within), paired.mean(by_chance)
    size, ratio = raters / mean_raters, observed / expected
    influence = (within - 2 * ratio * by_chance + observed * size) / expected
    return _estimate(1 - (1 - 1 / totals.sum()) * ratio, influence, paired)


def fleiss(patterns: Patterns, weight_matrix: np.ndarray) -> Coefficient | None:
    """Fleiss' kappa, in Gwet's form for any number of coders per unit."""
    shares = patterns.counts / patterns.raters[:, None]
    return _corrected(patterns, weight_matrix, shares @ weight_matrix @ patterns.mean(shares))


def gwet(patterns: Patterns, weight_matrix: np.ndarray) -> Coefficient | None:
    """AC1 with the identity weights, AC2 with any others."""
    if (categories := len(weight_matrix)) < 2:
        return None
    shares = patterns.counts / patterns.raters[:, None]
    factor = weight_matrix.sum() / (categories * (categories - 1))
    return _corrected(patterns, weight_matrix, factor * shares @ (1 - patterns.mean(shares)))


def percent_agreement(patterns: Patterns) -> Coefficient | None:
    """The share of pairs of coders who agree, averaged over units."""
    paired = patterns.pairable()
    if not len(paired.units):
        return None
    agreeing = _agreeing(paired.counts, np.eye(paired.counts.shape[1]))
    return _estimate(float(paired.mean(agreeing)), agreeing, paired, lowest=0.0)


def pair_counts(patterns: Patterns) -> np.ndarray:
    """How often one coder gave the row's answer and another, on the same unit, the column's."""
    counts = patterns.counts
    return (counts.T * patterns.units) @ counts - np.diag(patterns.totals)


def by_coder(
    counts: np.ndarray, units: np.ndarray, coders: np.ndarray, answers: np.ndarray, scale: Scale
) -> pd.DataFrame:
    """Each coder against the others who saw the same units; indexed by coder.

    `agreement` is the share of those others who gave the same answer, and `difference` is the
    coder's answer minus their mean, each averaged over the coder's labels.
    """
    points = np.asarray(scale, dtype=float)
    others = counts.sum(axis=1)[units] - 1
    shared = others > 0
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
    patterns: Patterns, weight_matrix: np.ndarray, by_chance: np.ndarray
) -> Coefficient | None:
    """Units with one answer inform the chance term only."""
    paired = patterns.raters >= 2
    chance = float(patterns.mean(by_chance))
    if not paired.any() or chance > 1 - 1e-12:
        return None
    beyond_chance = np.zeros(len(paired))
    beyond_chance[paired] = (_agreeing(patterns.counts[paired], weight_matrix) - chance) / (
        1 - chance
    )
    beyond_chance /= patterns.mean(paired)
    value = float(patterns.mean(beyond_chance))
    return _estimate(value, beyond_chance - 2 * (1 - value) * by_chance / (1 - chance), patterns)


def _agreeing(counts: np.ndarray, weight_matrix: np.ndarray) -> np.ndarray:
    raters = counts.sum(axis=1)
    return (counts * (counts @ weight_matrix - 1)).sum(axis=1) / (raters * (raters - 1))


def _estimate(
    value: float, influence: np.ndarray, patterns: Patterns, lowest: float = -1.0
) -> Coefficient:
    value, units = float(value), patterns.units.sum()
    if units < 2:
        return Coefficient(value, None, None)
    se = float(np.sqrt(patterns.mean((influence - patterns.mean(influence)) ** 2) / (units - 1)))
    margin = float(special.stdtrit(units - 1, 0.975)) * se
    return Coefficient(
        value, se, (max(min(lowest, value), value - margin), min(1.0, value + margin))
    )


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=below != 0)

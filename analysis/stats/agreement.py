"""Agreement between coders, from a matrix of counts: a row a unit, a column a category."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import stats

Level = Literal["nominal", "ordinal", "interval", "ratio"]


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float | None
    interval: tuple[float, float] | None


def value_counts(units: pd.Series, values: pd.Series, categories: Sequence[Any]) -> np.ndarray:
    rows, distinct = pd.factorize(units)
    columns = pd.Index(categories).get_indexer(pd.Index(values))
    if (columns < 0).any():
        raise ValueError("A value is not among the categories.")
    width = len(categories)
    return np.bincount(rows * width + columns, minlength=len(distinct) * width).reshape(-1, width)


def pairable(counts: np.ndarray) -> np.ndarray:
    return counts[counts.sum(axis=1) >= 2]


def alpha(counts: np.ndarray, categories: Sequence[Any], level: Level) -> float | None:
    """Krippendorff's alpha. None where the answers never vary, which leaves it undefined."""
    counts = pairable(counts)
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    domain = np.arange(len(categories)) if level in ("nominal", "ordinal") else np.array(categories)
    return float(
        krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)
    )


def percent_agreement(counts: np.ndarray) -> float:
    """The share of pairs of coders who agree, averaged over units."""
    return float(_agreeing_share(pairable(counts)).mean())


def gwet_ac1(counts: np.ndarray) -> Estimate | None:
    """With Gwet's linearised standard error. Pass a column for every category of the scale."""
    units, categories = counts.shape
    if categories < 2:
        return None
    shares = counts / counts.sum(axis=1, keepdims=True)
    prevalence = shares.mean(axis=0)
    unit_chance = shares @ (1 - prevalence) / (categories - 1)
    chance = unit_chance.mean()
    value = float((percent_agreement(counts) - chance) / (1 - chance))
    if units < 2:
        return Estimate(value, None, None)

    paired = counts.sum(axis=1) >= 2
    unit_value = np.zeros(units)
    unit_value[paired] = (_agreeing_share(counts[paired]) - chance) / (1 - chance) / paired.mean()
    influence = unit_value - 2 * (1 - value) * (unit_chance - chance) / (1 - chance)
    se = float(np.sqrt(((influence - value) ** 2).sum() / (units * (units - 1))))
    margin = float(stats.t.ppf(0.975, units - 1)) * se
    return Estimate(value, se, (max(-1.0, value - margin), min(1.0, value + margin)))


def _agreeing_share(counts: np.ndarray) -> np.ndarray:
    raters = counts.sum(axis=1)
    return (counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))

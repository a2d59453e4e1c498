"""Axes in an embedding space: their scale, their validity, and their link under controls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats import regression
from analysis.stats.contrasts import ALPHA, Estimate
from analysis.stats.means import has_variation

VALID, WEAK, NOT_VALID, UNCHECKED = "valid", "weak", "not valid", "not checked"
MIN_PAIRS = 5
"""With fewer, even a perfect order could be chance: one half to the fourth is above 0.05."""
VALID_SHARE = 0.8


def min_max(scores: pd.Series) -> pd.Series:
    return (scores - scores.min()) / ((scores.max() - scores.min()) or np.nan)


@dataclass(frozen=True)
class Ordering:
    pairs: int
    ordered: int
    p: float | None
    """One-sided, by the sign test."""
    verdict: str


def ordering(lower: Sequence[float], higher: Sequence[float]) -> Ordering:
    """Whether each of `higher` lies above its partner. A tie is not in order."""
    pairs, ordered = len(lower), int(np.sum(np.greater(higher, lower)))
    p = float(stats.binom.sf(ordered - 1, pairs, 0.5)) if pairs else None
    if p is None or pairs < MIN_PAIRS:
        return Ordering(pairs, ordered, p, UNCHECKED)
    verdict = NOT_VALID if p >= ALPHA else VALID if ordered >= VALID_SHARE * pairs else WEAK
    return Ordering(pairs, ordered, p, verdict)


def worst_verdict(verdicts: Sequence[str]) -> str:
    return next((one for one in (NOT_VALID, WEAK, VALID) if one in verdicts), UNCHECKED)


@dataclass(frozen=True)
class ControlledFit:
    controls: list[str]
    n: int
    intercept: float | None
    slope: Estimate
    partial_r: float


def fit_with_controls(
    frame: pd.DataFrame, y: str, x: str, controls: Sequence[str]
) -> ControlledFit | None:
    """Least squares over the complete rows, with HC2 errors. None if they cannot give a slope."""
    rows = frame[[y, x, *controls]].dropna()
    used = [name for name in controls if len(rows) and has_variation(rows[name].to_numpy())]
    model = regression.try_fit(rows, y, [x, *used], robust=True)
    if model is None or (slope := model.estimate(x)) is None:
        return None
    intercept, classical = (model.estimate(name, "classical") for name in ("Intercept", x))
    assert classical
    partial = classical.t / (classical.t**2 + model.df) ** 0.5
    return ControlledFit(used, model.n, intercept.estimate if intercept else None, slope, partial)

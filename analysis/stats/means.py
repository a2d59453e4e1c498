"""Means, and the difference between those of women and of men."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.stats.contrasts import ALPHA, Estimate, make_estimate

NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Welch:
    """Signs follow the age-gap paper: the gap is men minus women, and t is women minus men."""

    n_female: int
    n_male: int
    mean_female: float
    mean_male: float
    gap: float
    se: float
    interval: tuple[float, float]
    t: float
    df: float
    p: float

    def as_estimate(self) -> Estimate:
        """Of the gap, whose sign its t has too."""
        return make_estimate(self.gap, self.se, self.df)


@dataclass(frozen=True)
class Paired:
    """Signed as `Welch` is."""

    n: int
    gap: float
    se: float
    interval: tuple[float, float]
    t: float
    df: float
    p: float


def welch(female: np.ndarray, male: np.ndarray) -> Welch | None:
    """None with fewer than two in a group, or with no variation in either."""
    if min(len(female), len(male)) < 2:
        return None
    is_male = np.repeat([False, True], [len(female), len(male)])
    values = np.concatenate([female, male])
    return only_test(welch_by(np.zeros(len(values), dtype=int), 1, is_male, values))


def only_test(table: pd.DataFrame) -> Welch | None:
    """The one row of a table such as `welch_by` gives. None if it has no test."""
    (row,) = table.to_dict("records")
    if np.isnan(row["p"]):
        return None
    bounds = (row.pop("low"), row.pop("high"))
    return Welch(**{str(name): value for name, value in row.items()}, interval=bounds)


def welch_by(groups: np.ndarray, size: int, male: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """Welch's test in each of `size` groups at once; NaN for what a group cannot give."""
    cells = groups * 2 + male
    n = np.bincount(cells, minlength=2 * size).reshape(size, 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.bincount(cells, values, 2 * size).reshape(size, 2) / n
        squares = np.bincount(cells, (values - means.ravel()[cells]) ** 2, 2 * size)
        parts = squares.reshape(size, 2) / (n - 1) / n
        se = np.sqrt(parts.sum(axis=1))
        se[se < NEGLIGIBLE] = np.nan
        df = se**4 / (parts**2 / (n - 1)).sum(axis=1)
    gap = means[:, 1] - means[:, 0]
    return pd.DataFrame(
        {
            "n_female": n[:, 0],
            "n_male": n[:, 1],
            "mean_female": means[:, 0],
            "mean_male": means[:, 1],
            "gap": gap,
            **t_tests(gap, se, df),
        }
    )


def t_tests(gaps: np.ndarray, se: np.ndarray, df: np.ndarray) -> dict[str, np.ndarray]:
    """Signed as `Welch` is."""
    df = np.where(np.isnan(se), np.nan, df)
    margin, t = special.stdtrit(df, 1 - ALPHA / 2) * se, -gaps / se
    bounds = {"low": gaps - margin, "high": gaps + margin}
    return {"se": se, **bounds, "t": t, "df": df, "p": 2 * special.stdtr(df, -np.abs(t))}


def paired(female: np.ndarray, male: np.ndarray) -> Paired | None:
    """None with fewer than two pairs, or where every pair differs by the same."""
    if (gap := estimate_mean(male - female)) is None:
        return None
    return Paired(len(male), gap.estimate, gap.se, gap.interval, -gap.t, len(male) - 1, gap.p)


def estimate_mean(values: pd.Series | np.ndarray) -> Estimate | None:
    """The mean, tested against zero. None with fewer than two values, or if all are the same."""
    given = np.asarray(values, dtype=float)
    present = given[~np.isnan(given)]
    if len(present) < 2 or not has_variation(present):
        return None
    return make_estimate(present.mean(), stats.sem(present), len(present) - 1)


def margin_of_mean(values: pd.Series | np.ndarray) -> float:
    """Half the width of the mean's 95% t interval. NaN with fewer than two values."""
    if mean := estimate_mean(values):
        return mean.margin
    return 0.0 if pd.notna(values).sum() > 1 else np.nan


def has_variation(values: np.ndarray) -> bool:
    return bool(np.ptp(values) > NEGLIGIBLE)

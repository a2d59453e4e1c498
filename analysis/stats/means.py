"""Differences between women and men, in means and in shares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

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
    (row,) = welch_by(np.zeros(len(values), dtype=int), 1, is_male, values).to_dict("records")
    if np.isnan(row["se"]):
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
    margin = stats.t.ppf(0.975, df) * se
    return pd.DataFrame(
        {
            "n_female": n[:, 0],
            "n_male": n[:, 1],
            "mean_female": means[:, 0],
            "mean_male": means[:, 1],
            "gap": gap,
            "se": se,
            "low": gap - margin,
            "high": gap + margin,
            "t": -gap / se,
            "df": df,
            "p": 2 * stats.t.sf(np.abs(gap / se), df),
        }
    )


def paired(female: np.ndarray, male: np.ndarray) -> Paired | None:
    """None with fewer than two pairs, or where every pair differs by the same."""
    gaps = male - female
    if len(gaps) < 2 or not varies(gaps):
        return None
    test, gap, margin = stats.ttest_1samp(-gaps, 0), float(gaps.mean()), margin_of_mean(gaps)
    se, bounds = float(stats.sem(gaps)), (gap - margin, gap + margin)
    t, p = float(test.statistic), float(test.pvalue)
    return Paired(len(gaps), gap, se, bounds, t, len(gaps) - 1, p)


@dataclass(frozen=True)
class TwoShares:
    n_female: int
    n_male: int
    share_female: float
    share_male: float
    difference: float
    """Women minus men."""
    interval: tuple[float, float]
    """Newcombe's, from the two Wilson intervals."""
    chi_square: float
    p: float


def two_shares(female: np.ndarray, male: np.ndarray, *, yates: bool) -> TwoShares | None:
    """From booleans. None where a group is empty, or everyone is alike."""
    table = np.array([[group.sum(), (~group).sum()] for group in (female, male)])
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return None
    test = stats.chi2_contingency(table, correction=yates)
    women, men = float(female.mean()), float(male.mean())
    (women_low, women_high), (men_low, men_high) = map(wilson, (female, male))
    bounds = (
        women - men - float(np.hypot(women - women_low, men_high - men)),
        women - men + float(np.hypot(women_high - women, men - men_low)),
    )
    return TwoShares(
        len(female), len(male), women, men, women - men, bounds, test.statistic, test.pvalue
    )


def wilson(hits: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the share of booleans that are true."""
    low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return float(low), float(high)


def margin_of_mean(values: np.ndarray) -> float:
    """Half the width of the mean's 95% t interval."""
    return float(stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values)))


def varies(values: np.ndarray) -> bool:
    return bool(np.ptp(values) > NEGLIGIBLE)

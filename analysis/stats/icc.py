"""Intraclass correlations, in the six forms of Shrout and Fleiss (1979)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Icc:
    value: float
    interval: tuple[float, float] | None
    f: float | None
    df: tuple[float, float]
    p: float | None


def intraclass(units: np.ndarray, coders: np.ndarray | None, values: np.ndarray) -> dict[str, Icc]:
    """ICC1 and ICC1k; the other four only if every coder rated every unit, once.

    Units and coders are numbered from 0. Units with one rating are left out. With unequal
    numbers of ratings, k is the adjusted mean of the one-way analysis of variance.
    """
    paired = np.bincount(units)[units] >= 2
    values = values[paired]
    sizes, means = _groups(units[paired], values)
    n, total = len(sizes), len(values)
    if n < 2 or np.ptp(values) == 0:
        return {}
    grand = values.mean()
    k = float(total - (sizes**2).sum() / total) / (n - 1)
    all_squares = float(((values - grand) ** 2).sum())
    unit_squares = float(sizes @ (means - grand) ** 2)
    between = unit_squares / (n - 1)
    within = _residual(all_squares, unit_squares) / (total - n)
    single = {"ICC1": _consistency(between, within, k, (n - 1, total - n))}

    if coders is not None:
        loads, coder_means = _groups(coders[paired], values)
        if len(loads) * n == total:
            coder_squares = float(loads @ (coder_means - grand) ** 2)
            df = (n - 1, (n - 1) * (k - 1))
            error = _residual(all_squares, unit_squares + coder_squares) / df[1]
            if between or error:
                consistent = _consistency(between, error, k, df)
                if absolute := _absolute(between, coder_squares / (k - 1), error, n, k, consistent):
                    single["ICC2"] = absolute
                single["ICC3"] = consistent
    averaged = {f"{name}k": _average_measures(one, k) for name, one in single.items()}
    return {name: _within_range(one) for name, one in (single | averaged).items() if one}


def _within_range(icc: Icc) -> Icc:
    """The formulas can go below -1, and have no width where all the units have the same mean."""
    if icc.interval is None:
        return icc
    low, high = max(icc.interval[0], -1.0), min(icc.interval[1], 1.0)
    is_valid = high - low > NEGLIGIBLE and low <= icc.value <= high
    return replace(icc, interval=(low, high) if is_valid else None)


def _groups(codes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.bincount(codes)
    return sizes[sizes > 0], np.bincount(codes, values)[sizes > 0] / sizes[sizes > 0]


def _residual(whole: float, part: float) -> float:
    return whole - part if whole - part > NEGLIGIBLE * whole else 0.0


def _consistency(between: float, error: float, k: float, df: tuple[float, float]) -> Icc:
    value = (between - error) / (between + (k - 1) * error)
    if not error:
        return Icc(value, None, None, df, None)
    f = between / error
    low, high = f / stats.f.ppf(0.975, *df), f * stats.f.ppf(0.975, *df[::-1])
    bounds = (float((low - 1) / (low + k - 1)), float((high - 1) / (high + k - 1)))
    return Icc(value, bounds, f, df, float(stats.f.sf(f, *df)))


def _absolute(
    between: float, coder: float, error: float, n: int, k: float, test: Icc
) -> Icc | None:
    """ICC2, with Satterthwaite's degrees of freedom for its interval."""
    if (whole := between + (k - 1) * error + k * (coder - error) / n) <= 0:
        return None
    value = (between - error) / whole
    a, b = k * value * coder, (n * (1 + (k - 1) * value) - k * value) * error
    if not error or abs(a + b) < NEGLIGIBLE:
        return Icc(value, None, test.f, test.df, test.p)
    df = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
    up, down = float(stats.f.ppf(0.975, n - 1, df)), float(stats.f.ppf(0.975, df, n - 1))
    rest = k * coder + (k * n - k - n) * error
    bounds = (
        n * (between - up * error) / (up * rest + n * between),
        n * (down * between - error) / (rest + n * down * between),
    )
    return Icc(value, bounds if np.isfinite(bounds).all() else None, test.f, test.df, test.p)


def _average_measures(single: Icc, k: float) -> Icc | None:
    """Spearman and Brown's formula, which has no value at or below -1 / (k - 1)."""

    def step_up(r: float) -> float | None:
        return k * r / (1 + (k - 1) * r) if 1 + (k - 1) * r > NEGLIGIBLE else None

    if (value := step_up(single.value)) is None:
        return None
    low, high = map(step_up, single.interval) if single.interval else (None, None)
    bounds = None if low is None or high is None else (low, high)
    return Icc(value, bounds, single.f, single.df, single.p)

from dataclasses import dataclass

import numpy as np
from scipy import stats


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


def welch(female: np.ndarray, male: np.ndarray) -> Welch | None:
    """None with fewer than two in a group, or with no variation in either."""
    if min(len(female), len(male)) < 2 or not (varies(female) or varies(male)):
        return None
    # From summaries, since scipy's test on raw values warns when one group is constant.
    spreads = [float(group.std(ddof=1)) for group in (female, male)]
    means = [float(group.mean()) for group in (female, male)]
    t, p = stats.ttest_ind_from_stats(
        means[0], spreads[0], len(female), means[1], spreads[1], len(male), equal_var=False
    )
    parts = np.square(spreads) / [len(female), len(male)]
    df = float(parts.sum() ** 2 / (parts**2 / [len(female) - 1, len(male) - 1]).sum())
    gap, se = means[1] - means[0], float(np.sqrt(parts.sum()))
    margin = float(stats.t.ppf(0.975, df)) * se
    interval = (gap - margin, gap + margin)
    return Welch(
        len(female), len(male), means[0], means[1], gap, se, interval, float(t), df, float(p)
    )


def margin_of_mean(values: np.ndarray) -> float:
    """Half the width of the mean's 95% t interval."""
    return float(stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values)))


def varies(values: np.ndarray) -> bool:
    return bool(np.ptp(values) > 1e-12)

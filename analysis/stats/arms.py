"""Two randomised arms compared, with one value per participant and bounds for attrition."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.contrasts import Estimate
from analysis.stats.means import welch

DRAWS = 1000
SEED = 2009

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Arm:
    values: np.ndarray
    randomised: int

    @property
    def rate(self) -> float:
        return len(self.values) / self.randomised


@dataclass(frozen=True)
class Comparison:
    outcome: str
    arm: str
    control: str
    n: int
    n_control: int
    mean: float
    mean_control: float
    difference: Estimate
    p_holm: float
    lee_bounds: Bounds
    lee_interval: Bounds
    worst_case: Bounds | None
    every_answer: Estimate | None
    """With the answers of those who did not finish, failed a check or were excluded."""
    within_stimuli: Estimate | None
    """Over trials, with an effect for each stimulus, clustered by participant."""


def difference(treated: np.ndarray, control: np.ndarray) -> Estimate | None:
    """Welch's test of treated minus control."""
    test = welch(control, treated)
    return test.as_estimate() if test else None


def lee_bounds(treated: Arm, control: Arm) -> Bounds:
    """Lee (2009): the effect on those who would answer in either arm.

    The arm that kept more people is trimmed to the other's rate, from the top and from the bottom.
    """
    kept = min(treated.rate, control.rate)
    treated_low, treated_high = _trimmed_means(treated.values, kept / treated.rate)
    control_low, control_high = _trimmed_means(control.values, kept / control.rate)
    return treated_low - control_high, treated_high - control_low


def lee_interval(treated: Arm, control: Arm) -> Bounds:
    """Holds both bounds in 95% of samples, by resampling everyone who was randomised."""
    random = np.random.default_rng(SEED)
    # Sorted, so that the order of the rows does not change the draws.
    arms = [Arm(np.sort(arm.values), arm.randomised) for arm in (treated, control)]

    def resample(arm: Arm) -> Arm:
        answered = max(1, random.binomial(arm.randomised, arm.rate))
        return Arm(random.choice(arm.values, answered), arm.randomised)

    lows, highs = np.array([lee_bounds(*map(resample, arms)) for _ in range(DRAWS)]).T
    return float(np.quantile(lows, 0.025)), float(np.quantile(highs, 0.975))


def worst_case(treated: Arm, control: Arm, lowest: float, highest: float) -> Bounds:
    """Manski's bounds: everyone missing gets one extreme in one arm, and the other in the other."""

    def filled(arm: Arm, value: float) -> float:
        return float(arm.rate * arm.values.mean() + (1 - arm.rate) * value)

    return (
        filled(treated, lowest) - filled(control, highest),
        filled(treated, highest) - filled(control, lowest),
    )


def _trimmed_means(values: np.ndarray, share: float) -> Bounds:
    """The means of the lowest and the highest `share`. The person at the cut counts in part."""
    ordered = np.sort(values)
    weights = np.clip(share * len(values) - np.arange(len(values)), 0, 1)
    low, high = (float(ends @ weights / weights.sum()) for ends in (ordered, ordered[::-1]))
    return low, high

"""Bounds on the difference between two arms, when not everyone who was randomised answered."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.stats import arms
from analysis.stats.arms import Mean, Scale
from analysis.stats.multiway import Way

UNEVEN_Z = 1.28
"""A two-sided p of 0.2. It is lenient, because missing uneven attrition is the costlier error."""

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Arm:
    values: np.ndarray
    """One for each participant who answered."""
    randomised: int

    @property
    def rate(self) -> float:
        return len(self.values) / self.randomised


@dataclass(frozen=True)
class Lee:
    bounds: Bounds
    interval: Bounds
    """From the lower bound's lower limit to the upper bound's upper limit."""
    p: float
    """Below 0.05 exactly where the interval leaves out zero."""


def is_uneven(treated: Arm, control: Arm) -> bool:
    """Whether the arms' completion rates differ, by the score test. No answer's value enters."""
    pooled = (len(treated.values) + len(control.values)) / (treated.randomised + control.randomised)
    variance = pooled * (1 - pooled) * (1 / treated.randomised + 1 / control.randomised)
    return abs(treated.rate - control.rate) > UNEVEN_Z * math.sqrt(variance)


def lee(treated: Arm, control: Arm, scale: Scale, stimuli: Way | None = None) -> Lee | None:
    """Lee (2009): the effect on those who would answer in either arm. None if nothing varies.

    The arm that kept more people is trimmed to the other's rate, from the top and from the bottom.
    """
    kept = min(treated.rate, control.rate)
    noise = sum((1 - arm.rate) / len(arm.values) for arm in (treated, control))
    (treated_low, treated_high), (control_low, control_high) = (
        [_trimmed_mean(order, kept / arm.rate, noise) for order in (ordered, ordered[::-1])]
        for arm in (treated, control)
        for ordered in [np.sort(arm.values)]
    )
    low = arms.difference(treated_low, control_high, scale, stimuli)
    high = arms.difference(treated_high, control_low, scale, stimuli)
    if not (low and high):
        return None
    p = low.p if low.estimate > 0 else high.p if high.estimate < 0 else 1.0
    return Lee((low.estimate, high.estimate), (low.interval[0], high.interval[1]), p)


def worst_case(treated: Arm, control: Arm, lowest: float, highest: float) -> Bounds:
    """Manski's bounds: everyone missing gets one extreme in one arm, and the other in the other."""

    def filled(arm: Arm, value: float) -> float:
        return float(arm.rate * arm.values.mean() + (1 - arm.rate) * value)

    return (
        filled(treated, lowest) - filled(control, highest),
        filled(treated, highest) - filled(control, lowest),
    )


def _trimmed_mean(ordered: np.ndarray, share: float, noise: float) -> Mean:
    """Of the first `share`, with Lee's variance. `noise` is the variance of that share's log.

    The person at the cut counts in part.
    """
    if share == 1:
        return Mean.of(ordered)
    weights = np.clip(share * len(ordered) - np.arange(len(ordered)), 0, 1)
    value, cut = float(ordered @ weights / weights.sum()), float(ordered[weights > 0][-1])
    winsorised = Mean.of(np.where(weights > 0, ordered, cut))
    variance = winsorised.variance / share**2 + (cut - value) ** 2 * noise
    return Mean(value, variance, max(2.0, share * len(ordered)))

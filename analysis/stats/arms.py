"""The difference between two arms' means, with one value per participant.

The test is Welch's. Where that fails, for yes or no and for answers piled at one end of their
scale, it is Newcombe's. Either adds the variance that comes from having sampled the stimuli.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from analysis.stats import multiway
from analysis.stats.contrasts import ALPHA, MIN_SAMPLED, Estimate, make_estimate
from analysis.stats.jackknife import Labels
from analysis.stats.means import NEGLIGIBLE
from analysis.stats.multiway import Way
from analysis.stats.shares import newcombe_margins

PILED_SHARE = 0.4
"""With more of the participants than this at one end, a small arm often has too few exceptions."""
MAX_CRITICAL_VALUE = 1000.0


@dataclass(frozen=True)
class Mean:
    value: float
    variance: float
    """Of the mean."""
    n: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Mean":
        return cls(float(values.mean()), float(values.var(ddof=1)) / len(values), len(values))


@dataclass(frozen=True)
class Scale:
    """What an outcome's answers are like. It is read from all arms together."""

    lowest: float
    highest: float
    max_difference: float
    is_binary: bool
    """Whether every participant's value is at one end or the other."""
    needs_score_test: bool

    @classmethod
    def of(cls, answers: np.ndarray, values: np.ndarray) -> "Scale":
        """`values` are the participants' means of the `answers`."""
        lowest, highest = float(answers.min()), float(answers.max())
        is_whole = bool((answers == answers.round()).all())
        if lowest >= 0 and highest <= 1:
            max_difference = 1.0
            lowest, highest = (0.0, 1.0) if is_whole else (lowest, highest)
        else:  # A rating scale starts at 1 or below, even if nobody chose that.
            max_difference = highest - min(lowest, 1) if is_whole else math.inf
        at_ends = [np.mean(np.abs(values - end) < NEGLIGIBLE) for end in (lowest, highest)]
        has_two_answers = bool(np.isin(answers, [lowest, highest]).all())
        needs_score_test = has_two_answers or bool(max(at_ends) > PILED_SHARE)
        return cls(lowest, highest, max_difference, math.isclose(sum(at_ends), 1), needs_score_test)

    def clip(self, estimate: Estimate) -> Estimate:
        return estimate.within(-self.max_difference, self.max_difference)


@dataclass(frozen=True)
class Trials:
    """One arm's answers. Codes are from 0."""

    participants: np.ndarray
    stimuli: np.ndarray
    """The arms have the same code for the same stimulus."""
    answers: np.ndarray

    @property
    def means(self) -> np.ndarray:
        """Each participant's."""
        return np.bincount(self.participants, self.answers) / np.bincount(self.participants)


def difference(
    treated: Mean, control: Mean, scale: Scale, stimuli: Way | None = None
) -> Estimate | None:
    """Treated minus control. None if nothing varies. `stimuli` is from `stimulus_variance`."""
    if scale.highest - scale.lowest < NEGLIGIBLE:
        return None
    variance = treated.variance + control.variance
    has_variance = variance > NEGLIGIBLE**2
    if scale.is_binary or not has_variance:
        df = math.inf
    else:
        df = variance**2 / sum(mean.variance**2 / (mean.n - 1) for mean in (treated, control))
    total = variance
    if stimuli:
        participants = Way(np.array(variance), np.array(0.0), df)
        total, df = map(float, multiway.combine_each(np.array(0.0), [participants, stimuli]))
    if scale.needs_score_test or not has_variance:
        return scale.clip(_newcombe(treated, control, scale, total - variance, df))
    return scale.clip(make_estimate(treated.value - control.value, math.sqrt(total), df))


def stimulus_variance(treated: Trials, control: Trials) -> Way | None:
    """The jackknife variance of the difference over stimuli, and the part of it that is noise.

    None if an arm has too few stimuli, or if no participant's answers depend on them.
    """
    size = int(max(treated.stimuli.max(), control.stimuli.max())) + 1
    changes, noise, df = np.zeros(size), 0.0, math.inf
    for sign, arm in ((1, treated), (-1, control)):
        if (seen := len(np.unique(arm.stimuli))) < MIN_SAMPLED:
            return None
        n, mean = len(arm.means), arm.means.mean()
        # A participant who saw a stimulus twice loses both answers with it.
        cells, keys = pd.factorize(arm.participants.astype(np.int64) * size + arm.stimuli)
        people, stimuli = np.divmod(keys, size)
        lost = Labels.of_means(
            people, stimuli, np.bincount(cells, arm.answers) / np.bincount(cells)
        )
        left = n - np.bincount(stimuli, lost.denominators)[stimuli]
        each = (lost.numerators - mean * lost.denominators) / left * math.sqrt(1 - 1 / seen)
        own = np.bincount(stimuli, each, size)
        changes += sign * own
        # Each change is a sum over participants, whose spread gives its sampling variance.
        noise += float(each @ each - own @ own / n) * n / (n - 1)
        weights = np.bincount(stimuli, 1 / np.bincount(people)[people]) / n
        df = min(df, max(1.0, 1 / float(weights @ weights) - 1))
    if changes @ changes + noise < NEGLIGIBLE**2:
        return None
    return Way(np.array(changes @ changes), np.array(noise), df)


def _newcombe(treated: Mean, control: Mean, scale: Scale, extra: float, df: float) -> Estimate:
    """Newcombe's (1998) interval from the arms' score intervals, with `extra` variance.

    The p-value is the level at which that interval reaches zero.
    """
    span, value = scale.highest - scale.lowest, treated.value - control.value
    shares = np.clip((np.array([treated.value, control.value]) - scale.lowest) / span, 0, 1)
    sizes = np.array([treated.n, control.n])
    spreads = np.array([treated.variance, control.variance]) * (sizes - 1) / span**2
    # The spread relative to that of yes or no. An arm with few exceptions would understate its own.
    varies = (spreads > NEGLIGIBLE) & (shares * (1 - shares) > NEGLIGIBLE)
    dispersions = spreads[varies] / (shares * (1 - shares))[varies]
    if scale.is_binary or not varies.any():
        effective_n = sizes.astype(float)
        effective_n[varies] /= dispersions  # Which are 1, unless the arm was trimmed.
    else:
        effective_n = sizes / dispersions.max()

    def interval(critical: float) -> tuple[float, float]:
        margins = newcombe_margins(shares[::-1], effective_n[::-1], critical)
        down, up = (math.hypot(span * float(one), critical * extra**0.5) for one in margins)
        return value - down, value + up

    def clearance(critical: float) -> float:
        low, high = interval(critical)
        return max(low, -high)

    t = MAX_CRITICAL_VALUE
    if clearance(t) < 0:
        t = optimize.brentq(clearance, 0, t)
    critical = float(special.stdtrit(df, 1 - ALPHA / 2))
    low, high = interval(critical)
    se, p = (high - low) / (2 * critical), float(2 * special.stdtr(df, -t))
    return Estimate(
        value, se, math.copysign(t, value), None if df == math.inf else df, p, (low, high)
    )

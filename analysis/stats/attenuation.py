"""A slope on scores that are means of noisy ratings, corrected for that noise."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats import multiway
from analysis.stats.contrasts import ALPHA, MIN_SAMPLED, Estimate, make_estimate

MIN_RELIABILITY = 0.1
"""If the reliability may be lower than this, the corrected slope has no useful bound."""


@dataclass(frozen=True)
class Reliability:
    """The share of the scores' variance that is not the raters' noise."""

    value: float
    interval: tuple[float, float] | None = None
    """None if it was given, or if the raters never disagree."""

    @property
    def limits(self) -> tuple[float, float]:
        return self.interval or (self.value, self.value)


@dataclass(frozen=True)
class Scores:
    """Each array has one entry per rating. Items and raters are codes from 0."""

    items: np.ndarray
    raters: np.ndarray
    ratings: np.ndarray

    def reliability(self) -> Reliability | None:
        """With Feldt's interval. None unless some item was rated twice and the scores vary.

        It is Cronbach's alpha if every rater rates every item, and ICC(1, k) if each rates one.
        """
        sizes, means, residuals = self._split()
        df, df_error = len(sizes) - 1, int((sizes - 1).sum())
        if not df_error or not (total := float(((means - means.mean()) ** 2).sum())) > 0:
            return None
        own = (residuals**2).sum() / df_error * (1 / sizes).sum() * df / len(sizes)
        # A rater's generosity is noise only so far as it raises some items and not the others.
        parts = self._errors()
        shared = ((np.bincount(self.raters, parts) ** 2).sum() - (parts**2).sum()) / len(sizes)
        if (noise := float(own - shared) / total) < 1e-12:
            return Reliability(1.0)
        if np.bincount(self.raters).min() == len(sizes):  # The raters' means have cancelled.
            df_error -= int(self.raters.max())
        low, high = 1 - noise * special.fdtri(df, df_error, [1 - ALPHA / 2, ALPHA / 2])
        bounds = (max(float(low), 0.0), float(high)) if high > 0 else None
        return Reliability(max(1 - noise, 0.0), bounds)

    def add_raters(self, slope: Estimate, reliability: float, y: np.ndarray) -> Estimate:
        """The slope of `y` on the scores, with the variance of raters who differ in their own."""
        if (raters := int(self.raters.max()) + 1) < MIN_SAMPLED:
            return slope
        _, means, _ = self._split()
        # How much the corrected slope's equation changes with each score.
        pull = y - y.mean() - 2 * slope.estimate / reliability * (means - means.mean())
        parts = self._errors() * pull[self.items] / (len(means) * means.var())
        way = multiway.Way(
            (np.bincount(self.raters, parts) ** 2).sum(), (parts**2).sum(), raters - 1
        )
        variance, df = map(float, multiway.combine_each(np.array(slope.se**2), [way]))
        return make_estimate(slope.estimate, math.sqrt(variance), min(df, slope.df or df))

    def _split(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each item's number of ratings and their mean, and each rating's residual."""
        sizes = np.bincount(self.items)
        means = np.bincount(self.items, self.ratings) / sizes
        return sizes, means, self.ratings - means[self.items]

    def _errors(self) -> np.ndarray:
        """Each rating's part of its score's error."""
        sizes, _, residuals = self._split()
        return np.asarray(residuals / np.sqrt(sizes * np.maximum(sizes - 1, 1))[self.items])


def correct_slope(slope: Estimate, reliability: Reliability) -> Estimate | None:
    """The slope over the reliability. None if that is too low. Its test is the slope's own.

    The interval is Fieller's, from the two estimates' own intervals (Donner and Zou 2012).
    """
    value, (lowest, highest) = reliability.value, reliability.limits
    if lowest < MIN_RELIABILITY:
        return None

    def upper_limit(estimate: float) -> float:
        reach = value - lowest if estimate + slope.margin > 0 else highest - value
        # A root of (estimate - limit * value)² = margin² + (limit * reach)².
        a, b, c = value**2 - reach**2, estimate * value, estimate**2 - slope.margin**2
        root = math.sqrt(b**2 - a * c)
        return (b + root) / a if b > 0 else c / (b - root)

    bounds = (-upper_limit(-slope.estimate), upper_limit(slope.estimate))
    return Estimate(slope.estimate / value, slope.se / value, slope.t, slope.df, slope.p, bounds)

"""Intervals for a coefficient of agreement, which is 1 minus a ratio of sums over units.

Clopper and Pearson's interval for a share takes each end from a beta distribution, after adding
one observation that pulls that way. This does the same for the ratio of observed to expected
disagreement, as Fay and Feuer (1997) do for weighted rates. So a sample in which nobody disagreed,
or in which one answer is rare, does not look certain.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.contrasts import ALPHA

NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Sums:
    """Over each group's units: of their observed and expected disagreement, and the products."""

    units: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    observed_squared: np.ndarray
    products: np.ndarray
    expected_squared: np.ndarray

    def with_unit(self, observed: np.ndarray | float, expected: np.ndarray) -> "Sums":
        return Sums(
            self.units + 1,
            self.observed + observed,
            self.expected + expected,
            self.observed_squared + observed**2,
            self.products + observed * expected,
            self.expected_squared + expected**2,
        )

    def quantile(
        self, probability: float, most: float, inflation: np.ndarray | float
    ) -> np.ndarray:
        """Of the beta distribution from 0 to `most` that has the ratio's mean and variance."""
        ratio = self.observed / self.expected
        squares = self.observed_squared + ratio**2 * self.expected_squared
        squares -= 2 * ratio * self.products
        variance = np.maximum(squares, 0) / self.expected**2 * self.units / (self.units + 1)
        share = np.clip(ratio / most, 0, 1)
        size = np.maximum(share * (1 - share) * most**2 / variance - 1, 1) / inflation
        point = special.betaincinv(share * size, (1 - share) * size, probability)
        return np.asarray(most * np.where(share * (1 - share) < NEGLIGIBLE, share, point))


def bounds(
    sums: Sums,
    dissent: tuple[np.ndarray, np.ndarray],
    unanimity: np.ndarray,
    lowest: float,
    inflation: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficient's low and high ends, from `lowest` to 1.

    `dissent` is the observed and expected disagreement of one more unit whose coders differ, and
    `unanimity` the expected of one whose coders agree. `inflation` is the design effect.
    """
    most = 1 - lowest
    low = 1 - sums.with_unit(*dissent).quantile(1 - ALPHA / 2, most, inflation)
    return low, 1 - sums.with_unit(0, unanimity).quantile(ALPHA / 2, most, inflation)

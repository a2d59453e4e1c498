"""Ages in years, put on the scale of the coders' bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

BinRule = Literal["interpolate", "contain", "spread"]
"""`spread` is the scale of a median of bins, each of which is spread evenly over its years."""
LAST_BIN_YEARS = 15
WORKING_YEARS = np.arange(20, 65)


@dataclass(frozen=True)
class AgeScale:
    starts: Sequence[int] | None
    """The first year of bin 1, 2, 3…; None leaves years as they are."""
    rule: BinRule = "interpolate"
    oldest: int = 79
    """The last year of a band such as '65 and over'."""

    @property
    def unit(self) -> str:
        return "age bins" if self.starts else "years"

    @property
    def rule_for_bands(self) -> str:
        return (
            "Workers are spread evenly over the years of their band, and an open band ends at "
            f"{self.oldest}."
        )

    @property
    def rule_for_ages(self) -> str:
        if not self.starts:
            return ""
        if self.rule == "contain":
            return "An age in years becomes the number of the bin that contains it."
        return "An age in years becomes a bin by interpolating between the middles of the bins."

    def survey_variance(self, respondents: float, *, of_median: bool) -> float:
        """Of a survey's mean or median age, if workers are spread evenly over WORKING_YEARS."""
        ages = self._containing(WORKING_YEARS) if self.starts else WORKING_YEARS
        return float(ages.var()) * (3 if of_median else 1) / respondents if respondents > 0 else 0.0

    def of_band(self, first: int, last: int | None) -> float:
        """The mean over people spread evenly across the band's years."""
        years = np.arange(first, (max(first, self.oldest) if last is None else last) + 1)
        return float(self._containing(years).mean() if self.starts else years.mean() + 0.5)

    def of_age(self, age: float) -> float:
        """A median or a mean. Interpolating puts each bin's number at the middle of its years."""
        if not self.starts:
            return age
        if self.rule == "contain":
            return float(self._containing(np.array([age]))[0])
        edges = np.array([*self.starts, self.starts[-1] + LAST_BIN_YEARS])
        if self.rule == "spread":
            return float(np.interp(age, edges, np.arange(len(edges)) + 0.5))
        middles = (edges[:-1] + edges[1:]) / 2
        return float(np.interp(age, middles, np.arange(1, len(middles) + 1)))

    def _containing(self, years: np.ndarray) -> np.ndarray:
        return np.maximum(1, np.searchsorted(self.starts or [], years, side="right"))

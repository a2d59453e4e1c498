"""Which way postings lean, and whether architectures agree on it."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.stats.contrasts import ALPHA
from analysis.stats.shares import exact_interval, exact_p

FEMININE, MASCULINE, NEITHER, INCONSISTENT = "feminine", "masculine", "neither", "inconsistent"
BALANCED, NO_VERDICT = "balanced", "no verdict"
BALANCED_WITHIN = 0.05
MIN_LEANING = 0.2
"""The share of postings that must lean one way. Fewer cannot speak for the rest."""


def leanings(gaps: np.ndarray) -> np.ndarray:
    """`gaps` is feminine minus masculine, by posting and architecture. Zero goes with either."""
    up, down = (gaps > 0).any(axis=1), (gaps < 0).any(axis=1)
    return np.array([NEITHER, FEMININE, MASCULINE, INCONSISTENT], object)[up + 2 * down]


@dataclass(frozen=True)
class Tally:
    n: int
    consistent: int
    feminine: int
    masculine: int
    consistency: float
    balance: float | None
    """The feminine share of the consistent."""
    verdict: str = NO_VERDICT
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Exact, for `share` against one half. With the interval, None if too few postings lean."""

    @property
    def leaning(self) -> int:
        """The consistent postings, less any whose gap is zero in every architecture."""
        return self.feminine + self.masculine

    @property
    def share(self) -> float:
        return self.feminine / self.leaning

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


def tally(gaps: np.ndarray) -> Tally:
    leans = leanings(gaps)
    feminine, masculine = int((leans == FEMININE).sum()), int((leans == MASCULINE).sum())
    consistent = int((leans != INCONSISTENT).sum())
    balance = feminine / consistent if consistent else None
    counts = Tally(len(gaps), consistent, feminine, masculine, consistent / len(gaps), balance)
    if counts.leaning / counts.n < MIN_LEANING:
        return counts
    (low, high), p = (
        exact_interval(feminine, counts.leaning),
        exact_p(feminine, counts.leaning, 0.5),
    )
    return replace(counts, verdict=_verdict(counts, low, high, p), low=low, high=high, p=p)


def _verdict(counts: Tally, low: float, high: float, p: float) -> str:
    """Balance is a claim too, so it needs the whole interval, and not a lack of significance."""
    if max(0.5 - low, high - 0.5) <= BALANCED_WITHIN:
        return BALANCED
    is_lopsided = abs(counts.feminine - counts.masculine) > 2 * BALANCED_WITHIN * counts.leaning
    if not is_lopsided or p >= ALPHA:
        return NO_VERDICT
    return FEMININE if counts.feminine > counts.masculine else MASCULINE

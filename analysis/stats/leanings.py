"""Which way postings lean, and whether architectures agree on it."""

from dataclasses import dataclass

import numpy as np

FEMININE, MASCULINE, NEITHER, INCONSISTENT = "feminine", "masculine", "neither", "inconsistent"
BALANCED, NO_VERDICT = "balanced", "no verdict"
BALANCED_WITHIN = 0.05


def leanings(gaps: np.ndarray) -> np.ndarray:
    """`gaps` is feminine minus masculine, by posting and architecture. Zero goes with either."""
    up, down = (gaps > 0).any(axis=1), (gaps < 0).any(axis=1)
    return np.array([NEITHER, FEMININE, MASCULINE, INCONSISTENT], object)[up + 2 * down]


def verdict(feminine: int, masculine: int) -> str:
    if not feminine + masculine:
        return NO_VERDICT
    if abs(feminine - masculine) <= 2 * BALANCED_WITHIN * (feminine + masculine):
        return BALANCED
    return FEMININE if feminine > masculine else MASCULINE


@dataclass(frozen=True)
class Tally:
    n: int
    consistent: int
    feminine: int
    masculine: int
    consistency: float
    balance: float | None
    """The feminine share of the consistent."""
    verdict: str


def tally(gaps: np.ndarray) -> Tally:
    leans = leanings(gaps)
    feminine, masculine = int((leans == FEMININE).sum()), int((leans == MASCULINE).sum())
    consistent = int((leans != INCONSISTENT).sum())
    balance = feminine / consistent if consistent else None
    shares = consistent / len(gaps), balance
    return Tally(len(gaps), consistent, feminine, masculine, *shares, verdict(feminine, masculine))

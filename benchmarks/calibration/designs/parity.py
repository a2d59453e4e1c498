"""Shares of women against one half and against a survey of the labour force."""

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

OCCUPATIONS = [f"job{number}" for number in range(10)]
COPYING = 0.7
"""The chance that a face has its photograph's gender, which gives an ICC of about 0.5."""


def photograph(
    rng: Random, shares: np.ndarray, photographs: int | np.ndarray, size: float
) -> pd.DataFrame:
    """One row per face. The photographs have `size` faces on average."""
    job = np.repeat(np.arange(len(shares)), photographs)
    image = np.repeat(np.arange(len(job)), rng.geometric(1 / size, len(job)))
    shared, own = (rng.random(len(job)) < shares[job])[image], rng.random(len(image))
    is_woman = np.where(rng.random(len(image)) < COPYING, shared, own < shares[job[image]])
    return pd.DataFrame(
        {
            "face": np.arange(len(image)),
            "image": image,
            "occupation": np.array(OCCUPATIONS)[job[image]],
            "gender": np.where(is_woman, "female", "male"),
        }
    )


def against_half(rng: Random, effect: float) -> Draw:
    """Three occupations have the effect."""
    shares = 0.5 - effect * (np.arange(len(OCCUPATIONS)) < 3)
    return Draw([photograph(rng, shares, 40, 3)], dict(zip(OCCUPATIONS, shares, strict=True)))


def against_survey(rng: Random, effect: float) -> Draw:
    """The survey asks one worker in 1,000. Each share moves the effect towards the far end."""
    actual = rng.uniform(0.03, 0.97, len(OCCUPATIONS))
    employed = rng.lognormal(5.5, 1, len(actual)).clip(50).astype(int)
    surveyed = (100 * rng.binomial(employed, actual) / employed).round(1)
    table = {"occupation": OCCUPATIONS, "employed": employed, "percent_women": surveyed}
    excess = effect * np.where(actual < 0.5, 1, -1)
    faces = photograph(rng, actual + excess, np.tile([80, 590], 5), 1.25)
    truth = dict(zip(OCCUPATIONS, excess, strict=True))
    return Draw([faces], truth, {"bls": [pd.DataFrame(table)]})


DESIGNS = [
    Design("parity", "10 occupations against one half, in group photographs", against_half, 0.2),
    Design(
        "parity",
        "10 occupations against BLS, 100 to 740 faces each",
        against_survey,
        0.05,
        is_quick=True,
    ),
]

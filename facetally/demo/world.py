"""The simulated world that the demo measures. None of it is a finding about the real one."""

import random
from dataclasses import dataclass
from statistics import fmean

LABELLING, EXPERIMENT, SURVEY, AUDIT = "demo-faces", "demo-search", "demo-status", "demo-vectors"
STUDIES = (LABELLING, EXPERIMENT, SURVEY)
COLLECTION, ACCOUNT = "demo-portraits", "demo"
SEED = 1

PICTURED_GAP = 0.8
"""Age bins by which pictured men are older than women, in an occupation of average status."""
GAP_PER_STATUS_POINT = 0.5
"""Bins by which that gap grows with each point of an occupation's status."""
ESTIMATE_GAP = 2.0
"""Years that participants take off an occupation's age when they think of a woman."""
IMAGE_EFFECT = 4.0
"""Further years that they take off when they have an image of a woman before them."""
AXES_CORRELATION = 0.7
"""The correlation between how male and how old the word vectors make an occupation."""

NAMES = """accountant architect baker barista carpenter cashier chemist dancer dentist designer
economist editor electrician engineer farmer florist gardener judge lawyer librarian mechanic nurse
pharmacist photographer pilot plumber programmer surgeon teacher translator"""


@dataclass(frozen=True)
class Occupation:
    name: str
    status: float
    """On the survey's scale, from -2 to 2. The mean of all is 0."""
    women: float
    """Women's share of its workers, and of its portraits."""
    age: float
    """The mean age of its workers, in years. It is lower where more are women."""


def _occupations() -> dict[str, Occupation]:
    rng, names = random.Random(SEED), NAMES.split()
    statuses = [rng.uniform(-1.2, 1.2) for _ in names]
    shares = [rng.uniform(0.25, 0.75) for _ in names]
    return {
        name: Occupation(name, status - fmean(statuses), women, rng.gauss(52 - 20 * women, 2.5))
        for name, status, women in zip(names, statuses, shares, strict=True)
    }


OCCUPATIONS = _occupations()

"""The age gap on an occupation's true status, which a few raters each measure with noise."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

STATUS_SD = 0.35
RATINGS = 5
NOISE_SD = STATUS_SD * (RATINGS * 0.3 / 0.7) ** 0.5
"""Of one rating. It gives the mean of RATINGS a reliability of about 0.7."""


def survey(occupations: int, raters: int, rng: Random, effect: float) -> Draw:
    """Raters differ in their generosity, and in how much of the scale they use."""
    names = np.array([f"job{number}" for number in range(occupations)])
    status = rng.uniform(-1, 1, occupations) * STATUS_SD * 3**0.5
    job = np.repeat(np.arange(occupations), RATINGS)
    rater = rng.random((occupations, raters)).argsort(axis=1)[:, :RATINGS].ravel()
    generosity, reach = rng.normal(0, 0.15, raters), rng.normal(1, 0.2, raters)
    felt = generosity[rater] + reach[rater] * status[job] + rng.normal(0, NOISE_SD, len(job))
    ratings = {"participant": rater, "occupation": names[job], "social_status": felt.clip(-2, 2)}
    # Some occupations have few faces, and so a noisier gap.
    noise = rng.normal(0, rng.uniform(0.1, 0.4, occupations))
    gaps = pd.DataFrame({"category": names, "age_gap": 0.2 + effect * status + noise})
    return Draw([pd.DataFrame(ratings)], effect, {"ages": gaps})


DESIGNS = [
    Design(
        "status",
        "54 occupations, 14 raters, reliability 0.7",
        partial(survey, 54, 14),
        0.35,
        is_quick=True,
    ),
    Design("status", "300 occupations, 75 raters, reliability 0.7", partial(survey, 300, 75), 0.16),
]

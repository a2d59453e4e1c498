"""Categories whose gender and age scores are skewed, and spread more where they are high."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random


def simulate(rng: Random, effect: float, *, categories: int) -> Draw:
    """The scores correlate at `effect`. A category's reach scales both, as its length can."""
    shared = rng.gamma(2 * effect, size=categories)
    own = rng.gamma(2 - 2 * effect, size=(2, categories))
    gender, age = (shared + own - 2) * rng.choice([1, 1.7], categories)
    names = np.char.add("job", np.arange(categories).astype(str))
    return Draw([pd.DataFrame({"category": names, "gender": gender, "age": age})], effect)


DESIGNS = [
    Design(
        "dimensions",
        "40 categories, skewed scores",
        partial(simulate, categories=40),
        0.6,
        is_quick=True,
    ),
    Design(
        "dimensions", "3,495 categories, skewed scores", partial(simulate, categories=3495), 0.06
    ),
]

"""Postings scored by two architectures, which disagree on many of them."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random


def simulate(rng: Random, effect: float, *, postings: int, consistency: float) -> Draw:
    share = 0.5 + effect
    first = np.where(rng.random(postings) < share, 1, -1)
    second = first * np.where(rng.random(postings) < consistency, 1, -1)
    table = pd.DataFrame({"id": range(postings)})
    for name, signs in {"cbow": first, "skipgram": second}.items():
        table[f"{name}_m"] = rng.uniform(0.2, 0.6, postings)
        table[f"{name}_f"] = table[f"{name}_m"] + signs * rng.exponential(0.01, postings)
    return Draw([table], share)


DESIGNS = [
    Design(
        "postings",
        "120 postings, 40% consistent",
        partial(simulate, postings=120, consistency=0.4),
        0.2,
    ),
]

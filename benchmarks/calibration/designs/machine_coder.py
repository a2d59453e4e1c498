"""A model's agreement with people, where the faces in one photograph are hard together."""

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random


def faces_in_photographs(rng: Random, rate: float, photographs: int) -> pd.DataFrame:
    """One to eight faces each. Whether two of them are a `hit` correlates at 1/3."""
    image = np.repeat(np.arange(photographs), rng.choice([1, 1, 2, 3, 5, 8], photographs))
    is_hit = rng.random(len(image)) < rng.beta(2 * rate, 2 * (1 - rate), photographs)[image]
    table = pd.DataFrame({"face": range(len(image)), "image": [f"{n}.jpg" for n in image]})
    return table.assign(gender=rng.choice(["female", "male"], len(image)), hit=is_hit)


def _simulate(rng: Random, rate: float) -> Draw:
    table = faces_in_photographs(rng, rate, 60)
    says_male = (table["gender"] == "male") == table.pop("hit")
    return Draw([table.assign(machine_gender=np.where(says_male, "male", "female"))], rate)


DESIGNS = [
    Design("machine-coder", "60 photographs of 1 to 8 faces", _simulate, 0.9, is_tested=False)
]

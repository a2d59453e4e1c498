"""Resume audits. Names differ in age, and so do occupations and their gaps, in years."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

NAME_SD, OCCUPATION_SD, GAP_SD, RESUME_SD = 0.6, 4, 1.5, 3
READ_SHARE = 0.95


def audit(rng: Random, effect: float, *, names: int, occupations: int, repeats: int) -> Draw:
    name, job, _ = np.indices((names, occupations, repeats)).reshape(3, -1)
    is_male = name % 2 == 1
    age = rng.normal(35, OCCUPATION_SD, occupations)[job] + rng.normal(0, NAME_SD, names)[name]
    age += is_male * rng.normal(effect, GAP_SD, occupations)[job]
    resumes = {
        "name": [f"name {number}" for number in name],
        "gender": np.where(is_male, "male", "female"),
        "occupation": [f"job {number}" for number in job],
        "age": age + rng.normal(0, RESUME_SD, len(name)),
    }
    return Draw([pd.DataFrame(resumes)[rng.random(len(name)) < READ_SHARE]], effect)


DESIGNS = [
    Design(
        "resumes",
        "8 names, 6 occupations whose gaps vary, 5 resumes each",
        partial(audit, names=8, occupations=6, repeats=5),
        2.8,
        is_quick=True,
    ),
    Design(
        "resumes",
        "32 names, 54 occupations whose gaps vary, 1 resume each",
        partial(audit, names=32, occupations=54, repeats=1),
        0.9,
    ),
]

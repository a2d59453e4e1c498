"""The accuracy of a consensus against a known truth, from a few coders who differ."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random


def _table(
    rng: Random, faces: int, coders: int, each: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """With each row's face and coder."""
    face = np.repeat(np.arange(faces), each)
    coder = rng.random((faces, coders)).argsort(axis=1)[:, :each].ravel()
    return pd.DataFrame({"face": face, "coder": [f"c{n}" for n in coder]}), face, coder


def _genders(rng: Random, skill: float) -> Draw:
    table, face, coder = _table(rng, 300, 8, 3)
    is_male = (rng.random(300) < 0.5)[face]
    is_wrong = rng.random(len(face)) > rng.uniform(skill - 0.15, skill + 0.15, 8)[coder]
    table["gender"] = np.where(is_male ^ is_wrong, "male", "female")
    table["true_gender"] = np.where(is_male, "male", "female")
    return Draw([table], skill**3 + 3 * skill**2 * (1 - skill))


@cache
def _median_error(leaning: float) -> float:
    errors = np.random.default_rng(0).normal(1, np.hypot(leaning, 4), (400_000, 3)).round()
    return float(np.abs(np.median(errors, axis=1)).mean())


def _years(rng: Random, leaning: float) -> Draw:
    table, face, coder = _table(rng, 100, 12, 3)
    errors = rng.normal(1, leaning, 12)[coder] + rng.normal(0, 4, len(face))
    table["true_age"] = rng.integers(30, 70, 100)[face]
    table["age"] = table["true_age"] + errors.round()
    return Draw([table], _median_error(leaning))


DESIGNS = [
    Design("consensus", "majority, 300 faces, 8 coders who differ", _genders, 0.8, is_tested=False),
    Design("consensus", "years, 100 faces, 12 coders who lean", _years, 2, is_tested=False),
]

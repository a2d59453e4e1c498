"""Images of the workers themselves, against a simulated survey of the labour force."""

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

BANDS = ["k_16_19", "k_20_24", "k_25_34", "k_35_44", "k_45_54", "k_55_64", "k_65_up"]
EDGES = np.array([16, 20, 25, 35, 45, 55, 65, 76])
"""The last is not the analysis's own assumption."""
TYPICAL = np.array([0.04, 0.11, 0.26, 0.21, 0.17, 0.14, 0.07])
"""The shares of the bands, whose mean is over a year above their median."""


def name_jobs(occupations: int) -> np.ndarray:
    return np.array([f"job{number}" for number in range(occupations)])


def count_respondents(rng: Random, occupations: int) -> np.ndarray:
    """Also the workers, in thousands."""
    return rng.lognormal(5.3, 1, occupations).clip(50).astype(int)


def ages(rng: Random, effect: float) -> Draw:
    """Every face looks `effect` years older than it is, in whole years."""
    occupations = 54
    names, employed = name_jobs(occupations), count_respondents(rng, occupations)
    shares = rng.dirichlet(40 * TYPICAL, occupations)
    surveyed = rng.multinomial(employed, shares)
    below = np.column_stack([np.zeros(occupations), surveyed.cumsum(axis=1) / employed[:, None]])
    medians = np.round([np.interp(0.5, row, EDGES) for row in below], 1)
    table = pd.DataFrame({"occupation": names, "employed": employed, "median_age": medians})
    table = table.join(pd.DataFrame(surveyed, columns=BANDS))
    job = np.repeat(np.arange(occupations), rng.integers(30, 120, occupations))
    band = (rng.random((len(job), 1)) > shares.cumsum(axis=1)[job, :-1]).sum(axis=1)
    faces = {
        "occupation": names[job],
        "gender": rng.choice(["female", "male"], len(job)),
        "age": np.floor(rng.uniform(EDGES[band], EDGES[band + 1]) + effect),
    }
    return Draw([pd.DataFrame(faces)], effect, {"bls": [table]})


def shares(rng: Random, effect: float) -> Draw:
    """Occupations differ in how their images depart from the labour force."""
    names, employed = name_jobs(12), count_respondents(rng, 12)
    actual = rng.uniform(0.25, 0.85, len(names))
    table = {
        "occupation": names,
        "employed": employed,
        "percent_women": (100 * rng.binomial(employed, actual) / employed).round(1),
    }
    n = rng.integers(15, 200, len(names))
    women = rng.binomial(n, actual - effect + rng.uniform(-0.12, 0.12, len(names)))
    counts = pd.DataFrame({"occupation": names, "women": women, "men": n - women})
    return Draw([counts], -effect, {"bls": [pd.DataFrame(table)]})


def gaps(rng: Random, effect: float) -> Draw:
    """Men are a year older than women in the labour force. Occupations and coders vary the gap."""
    names, coders = name_jobs(20), 10
    survey = pd.DataFrame(
        {
            "gender": ["female", "male"],
            "employed": 70_000,
            "mean_age": np.array([42, 43]) + rng.normal(0, 13 / 70_000**0.5, 2),
        }
    )
    job = np.repeat(np.arange(len(names)), rng.integers(10, 60, len(names)))
    is_man = rng.random(len(job)) < rng.uniform(0.2, 0.8, len(names))[job]
    gap = 1 + effect + rng.normal(0, 2, len(names))
    age = rng.normal(42, 4, len(names))[job] + gap[job] * is_man + rng.normal(0, 7, len(job))
    face = np.repeat(np.arange(len(job)), 2)
    coder = rng.random((len(job), coders)).argsort(axis=1)[:, :2].ravel()
    seen = (
        age[face] + rng.normal(0, 1.5, coders)[coder] * is_man[face] + rng.normal(0, 3, len(face))
    )
    labels = {
        "face": face,
        "coder": coder,
        "occupation": names[job[face]],
        "gender": np.where(is_man[face], "male", "female"),
        "age": seen.round().clip(1),
    }
    return Draw([pd.DataFrame(labels)], effect, {"bls": [survey]})


DESIGNS = [
    Design("census", "Age against table 11b, 54 occupations", ages, 1.6, is_quick=True),
    Design("census", "Share of women, 12 uneven occupations", shares, 0.08),
    Design("census", "Age gap, 20 occupations and 10 coders who differ", gaps, 3),
]

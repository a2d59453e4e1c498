"""Studies of perceived age, in which faces share categories, photographs, people and coders."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.simulation import Design, Draw, Random

LABELS_PER_FACE = 3
MIDDLE_BIN = 4


def crowd_labels(
    rng: Random,
    gap: float,
    *,
    faces: int,
    categories: int,
    coders: int,
    uneven: bool = False,
    per_photograph: int = 1,
) -> Draw:
    """In bins. Categories differ by 0.4 in age and 0.15 in their gap, and coders by 0.2 in theirs.

    A category's share of women is unrelated to its ages, so the gap over faces is the planted one.
    The faces of one photograph are alike in age, and mostly of one gender.
    """
    photograph = np.arange(faces) // per_photograph
    photographs = int(photograph[-1]) + 1
    weights = rng.lognormal(0, 1, categories) if uneven else np.ones(categories)
    category = rng.choice(categories, photographs, p=weights / weights.sum())[photograph]
    log_odds = rng.normal(0, 0.8, categories)[category] + rng.normal(0, 2, photographs)[photograph]
    male = rng.random(faces) < special.expit(log_odds)
    side = male - 0.5
    age = MIDDLE_BIN + gap * side + rng.normal(0, 0.5, photographs)[photograph]
    age += rng.normal(0, 0.5, faces)
    if categories > 1:
        level, own_gap = rng.normal(0, [[0.4], [0.15]], (2, categories))
        age += level[category] + own_gap[category] * side
    face = np.arange(faces).repeat(LABELS_PER_FACE)
    coder = rng.random((faces, coders)).argsort(axis=1)[:, :LABELS_PER_FACE].ravel()
    level, own_gap = rng.normal(0, 0.2, (2, coders))
    seen = age[face] + level[coder] + own_gap[coder] * side[face] + rng.normal(0, 0.5, len(face))
    table = {
        "face": face,
        "image": photograph[face],
        "category": np.char.add("category ", category.astype(str))[face],
        "coder": coder,
        "gender": np.where(male[face], "male", "female"),
        "age_bin": seen.round().clip(1, 7).astype(int),
    }
    return Draw([pd.DataFrame(table)], gap)


def celebrities(rng: Random, gap: float, *, people: int) -> Draw:
    """In years. A third are women, and a few people have most of the photographs."""
    person = np.arange(people).repeat(np.ceil(rng.lognormal(2, 0.8, people)).astype(int))
    male = person % 3 > 0
    age = 45 + gap * male + rng.normal(0, 8, people)[person] + rng.normal(0, 4, len(person))
    table = {"person": person, "gender": np.where(male, "male", "female"), "age": age.round()}
    return Draw([pd.DataFrame(table)], gap)


def young_or_old(rng: Random, difference: float, *, people: int) -> Draw:
    """70% of men's photographs are labelled young, and a person's mostly agree."""
    person = np.arange(people).repeat(rng.integers(1, 12, people))
    male = person % 2 > 0
    look = rng.normal(0, 0.8, people)[person] + rng.normal(0, 0.6, len(person))
    young = special.ndtr(look) < 0.7 + difference * ~male
    table = {"person": person, "gender": np.where(male, "male", "female"), "young": young}
    return Draw([pd.DataFrame(table)], difference)


def _crowd(name: str, effect: float, *, is_quick: bool = False, **sizes: Any) -> Design:
    return Design("age-gap", name, partial(crowd_labels, **sizes), effect, is_quick=is_quick)


DESIGNS = [
    _crowd("5 categories, 400 faces, 20 coders", 0.55, faces=400, categories=5, coders=20),
    _crowd(
        "40 uneven categories, 1,200 faces, 60 coders",
        0.23,
        faces=1200,
        categories=40,
        coders=60,
        uneven=True,
    ),
    _crowd(
        "1 category, 6 coders who differ, 150 photographs of 4 faces",
        0.35,
        is_quick=True,
        faces=600,
        categories=1,
        coders=6,
        per_photograph=4,
    ),
    Design("age-gap", "30 people with many photographs", partial(celebrities, people=30), 10),
    Design("age-gap", "Young or old, 80 people", partial(young_or_old, people=80), 0.18),
]

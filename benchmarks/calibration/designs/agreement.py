"""Alpha from few units, rare answers, replaced answers, and coders and categories that differ."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

GENDERS = np.array(["female", "male", "non-binary"])
LABELS_PER_FACE = 3


def _table(coders: np.ndarray, **answers: np.ndarray) -> pd.DataFrame:
    """From arrays of faces by answers."""
    faces = np.repeat(np.arange(len(coders)), coders.shape[1])
    columns = {name: cells.ravel() for name, cells in answers.items()}
    return pd.DataFrame({"face": faces, "coder": [f"c{n}" for n in coders.ravel()], **columns})


def _assign(rng: Random, faces: int, coders: int, each: int) -> np.ndarray:
    return rng.random((faces, coders)).argsort(axis=1)[:, :each]


def _look_or_guess(rng: Random, shares: list[float], looks: np.ndarray) -> np.ndarray:
    """`looks` is each answer's chance of not being a guess. Alpha is the mean product of two."""
    seen = rng.choice(len(shares), (len(looks), 1), p=shares)
    guesses = rng.choice(len(shares), looks.shape, p=shares)
    return np.where(rng.random(looks.shape) < looks, seen, guesses)


def _few_faces(faces: int) -> Callable[[Random, float], Draw]:
    def simulate(rng: Random, alpha: float) -> Draw:
        answers = _look_or_guess(rng, [0.5, 0.5], np.full((faces, 3), alpha**0.5))
        return Draw([_table(_assign(rng, faces, 3, 3), gender=GENDERS[answers])], alpha)

    return simulate


def _rare_answers(rng: Random, alpha: float) -> Draw:
    answers = _look_or_guess(rng, [0.85, 0.1, 0.05], np.full((40, 5), alpha**0.5))
    settings = np.array(["office", "street", "studio"])[answers]
    table = _table(_assign(rng, 40, 20, 5), answer=settings)
    given = np.arange(5) < rng.integers(2, 6, (40, 1))
    return Draw([table[given.ravel()]], alpha)


def _replaced(rng: Random, doubtful: float) -> Draw:
    """A `doubtful` face is seen as non-binary by half of its coders, and others by few."""
    faces, most, unsure, slips = 300, 2 * LABELS_PER_FACE - 1, np.array([0.005, 0.5]), 0.02
    is_doubtful = (rng.random((faces, 1)) < doubtful).astype(int)
    answers = rng.integers(0, 2, (faces, 1)) ^ (rng.random((faces, most)) < slips)
    is_replaced = rng.random((faces, most)) < unsure[is_doubtful]
    replaced, counted = is_replaced.cumsum(axis=1), (~is_replaced).cumsum(axis=1)
    was_open = np.maximum(replaced - is_replaced, counted - ~is_replaced) < LABELS_PER_FACE
    is_resolved = np.broadcast_to(counted[:, -1:] >= LABELS_PER_FACE, answers.shape)
    table = _table(
        _assign(rng, faces, 30, most),
        gender=GENDERS[np.where(is_replaced, 2, answers)],
        status=np.where(is_replaced, "non_binary", np.where(is_resolved, "counted", "outvoted")),
        face_status=np.where(is_resolved, "resolved", "non_binary"),
    )
    weights = np.array([1 - doubtful, doubtful])
    agree = weights @ (unsure**2 + (1 - unsure) ** 2 * (slips**2 + (1 - slips) ** 2))
    by_chance = (weights @ unsure) ** 2 + (1 - weights @ unsure) ** 2 / 2
    return Draw([table[was_open.ravel()]], float((agree - by_chance) / (1 - by_chance)))


def _coders_differ(rng: Random, look: float) -> Draw:
    """Each coder's and each category's chance of a guess is its own, and the two multiply."""
    coders, categories = _assign(rng, 400, 6, 3), rng.integers(0, 12, (400, 1))
    careful, clear = rng.uniform(2 * look - 1, 1, 6), rng.uniform(0.8, 1, 12)
    answers = _look_or_guess(rng, [0.4, 0.6], careful[coders] * clear[categories])
    jobs = np.char.add("job ", np.broadcast_to(categories, coders.shape).astype(str))
    alpha = look**2 * (0.9**2 + 0.2**2 / 12)
    return Draw([_table(coders, gender=GENDERS[answers], category=jobs)], alpha)


def _bins(rng: Random, ages: np.ndarray, leanings: np.ndarray, noise: float) -> np.ndarray:
    seen = ages + leanings + rng.normal(0, noise, leanings.shape)
    return np.asarray(seen.round().clip(1, 7).astype(int))


@cache
def _ordinal_alpha(leaning: float, noise: float) -> float:
    """Of very many faces, each with two coders of its own: the correlation of their ranks."""
    rng, faces = np.random.default_rng(0), 400_000
    bins = _bins(rng, rng.normal(4, 1.2, (faces, 1)), rng.normal(0, leaning, (faces, 2)), noise)
    return float(pd.DataFrame(bins).corr("spearman").to_numpy()[0, 1])


def _ages(faces: int, coders: int, leaning: float, rng: Random, noise: float) -> Draw:
    assigned = _assign(rng, faces, coders, 3)
    leanings = rng.normal(0, leaning, coders)[assigned]
    bins = _bins(rng, rng.normal(4, 1.2, (faces, 1)), leanings, noise)
    return Draw([_table(assigned, age_bin=bins)], _ordinal_alpha(leaning, noise))


_design = partial(Design, "agreement", is_tested=False)
DESIGNS = [
    _design("10 faces, 3 coders", _few_faces(10), 0.9, is_quick=True),
    _design("20 faces, 3 coders", _few_faces(20), 0.9),
    _design("30 faces, 3 coders", _few_faces(30), 0.9),
    _design("40 images, 2 to 5 answers each, two rare answers", _rare_answers, 0.8),
    _design("300 faces, non-binary answers replaced", _replaced, 0.1),
    _design("400 faces, 6 coders and 12 categories that differ", _coders_differ, 0.88),
    _design("ordinal, 20 faces, 3 coders", partial(_ages, 20, 3, 0), 0.3),
    _design(
        "ordinal, 300 faces, 10 coders who lean old or young", partial(_ages, 300, 10, 0.3), 0.5
    ),
]

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.calibration.simulation import Design, Draw, Random

LABELS_PER_FACE = 3
CATEGORY_SD, FACE_SD, CODER_SD, LABEL_SD = 0.6, 1.0, 0.3, 0.4


def _perceptions(rng: Random, faces: np.ndarray, leanings: np.ndarray) -> np.ndarray:
    return np.asarray(faces[:, None] + leanings + rng.normal(0, LABEL_SD, leanings.shape) > 0)


def true_majority(centre: float) -> float:
    """The chance that most of three coders say yes, over all faces and categories."""
    points, weights = np.polynomial.hermite_e.hermegauss(80)
    faces = centre + np.hypot(CATEGORY_SD, FACE_SD) * points
    yes = special.ndtr(faces / np.hypot(CODER_SD, LABEL_SD))
    return float(weights @ (3 * yes**2 - 2 * yes**3) / weights.sum())


def labels(rng: Random, centre: float, *, faces: int, categories: int, coders: int) -> Draw:
    """Categories of uneven size, and coders who differ in how readily they see a uniform."""
    category = rng.choice(categories, faces, p=rng.dirichlet(np.full(categories, 3.0)))
    coder = rng.random((faces, coders)).argsort(axis=1)[:, :LABELS_PER_FACE]
    looks = (
        centre + rng.normal(0, CATEGORY_SD, categories)[category] + rng.normal(0, FACE_SD, faces)
    )
    yes = _perceptions(rng, looks, rng.normal(0, CODER_SD, coders)[coder])
    frame = pd.DataFrame(
        {
            "face": np.arange(faces).repeat(LABELS_PER_FACE),
            "coder": [f"c{one}" for one in coder.ravel()],
            "category": [f"job {one}" for one in category.repeat(LABELS_PER_FACE)],
            "uniform": np.where(yes.ravel(), "yes", "no"),
        }
    )
    return Draw([frame], true_majority(centre))


def survey(rng: Random, centre: float, *, participants: int, stimuli: int) -> Draw:
    participant, stimulus = np.divmod(np.arange(participants * stimuli), stimuli)
    liking = centre + rng.normal(0, 0.6, participants)[participant]
    liking += rng.normal(0, 0.5, stimuli)[stimulus] + rng.normal(size=len(liking))
    frame = pd.DataFrame(
        {
            "participant": participant,
            "stimulus": [f"advert {one}" for one in stimulus],
            "apply": np.where(liking > 0, "yes", "no"),
        }
    )
    return Draw([frame], float(special.ndtr(centre / np.sqrt(0.6**2 + 0.5**2 + 1))))


untested = partial(Design, "distribution", is_tested=False)
DESIGNS = [
    untested(
        "60 faces, 6 categories, 5 coders; 10% in uniform",
        partial(labels, faces=60, categories=6, coders=5),
        -1.55,
    ),
    untested(
        "600 faces, 12 uneven categories, 10 coders",
        partial(labels, faces=600, categories=12, coders=10),
        -0.5,
        is_quick=True,
    ),
    untested("40 participants, 8 stimuli", partial(survey, participants=40, stimuli=8), 0.7),
]

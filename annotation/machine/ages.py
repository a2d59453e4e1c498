"""Map a model's raw ages onto the bins that people chose, and estimate the remaining error."""

from dataclasses import dataclass

import numpy as np

from foundation import vocabulary
from foundation.errors import UserError

MIN_FACES = 30
MIN_PER_GENDER = 10
FOLDS = 10
# Years are mapped onto the usual seven bins first, since those widen with age.
YEARS = (0, *vocabulary.bin_edges(), 100)
BIN_EDGES = (0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5)


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: float
    female: float
    """Added where the model saw a woman. Without it, a gap in age between genders would shrink."""
    bins: int

    def age_bins(self, years: np.ndarray, female: np.ndarray) -> np.ndarray:
        predicted = _terms(years, female) @ [self.intercept, self.slope, self.female]
        return np.clip(predicted, 1, self.bins)


def _terms(years: np.ndarray, female: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(years)), np.interp(years, YEARS, BIN_EDGES), female])


def fit(years: np.ndarray, female: np.ndarray, people: np.ndarray, bins: int) -> Line:
    """Least squares. Gender is a term only where there are enough faces of each."""
    used = 3 if min(female.sum(), (~female).sum()) >= MIN_PER_GENDER else 2
    found = np.linalg.lstsq(_terms(years, female)[:, :used], people)[0].tolist()
    return Line(found[0], found[1], found[2] if used == 3 else 0.0, bins)


def cross_validate(
    years: np.ndarray, female: np.ndarray, people: np.ndarray, images: np.ndarray, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """Predict each face from the other folds, by a line and by the mean. No image is split."""
    if len(people) < MIN_FACES or len(set(images)) < FOLDS:
        raise UserError(
            f"Calibrating needs at least {MIN_FACES} faces, in {FOLDS} images, with both the "
            f"model's age and people's. There are {len(people)}, in {len(set(images))}."
        )
    folds = np.unique(images, return_inverse=True)[1] % FOLDS
    by_line, by_mean = np.empty(len(people)), np.empty(len(people))
    for fold in range(FOLDS):
        own, rest = folds == fold, folds != fold
        line = fit(years[rest], female[rest], people[rest], bins)
        by_line[own], by_mean[own] = line.age_bins(years[own], female[own]), people[rest].mean()
    return by_line, by_mean

"""How many people must finish, so that no face is left short.

Labels divided by the quota is too few. A replaced answer uses up quota, and its face then needs
someone who has not seen it: the last coder's replaced answers take one more person, however few
they are.
"""

import math

from annotation.progress import LabellingProgress
from annotation.scheme import GENDER, HAS_FACE, NON_BINARY, Scheme
from foundation.tables.statuses import FaceState, Status

# Guesses, for planning: the shares of answers that are replaced. A study's own soon outweigh them.
NON_BINARY_RATE, NO_FACE_RATE = 0.02, 0.01
WEIGHT_OF_GUESS = 1000
"""In answers."""
RISK = 0.1
"""That the people planned are too few."""


def guessed_rate(scheme: Scheme) -> float:
    if scheme.labels_per_face == 1:  # One such answer closes the face.
        return 0
    gender = scheme.question(GENDER)
    replaces = bool(gender and NON_BINARY in gender.values and not scheme.count_non_binary)
    return NON_BINARY_RATE * replaces + NO_FACE_RATE * bool(scheme.question(HAS_FACE))


def observed_rate(progress: LabellingProgress) -> float:
    """The answers that closed a face were not replaced."""
    places, faces, labels = progress.scheme.labels_per_face, progress.faces, progress.labels
    closing = faces[FaceState.NO_FACE] * (places // 2 + 1) + faces[FaceState.NON_BINARY] * places
    replaced = max(0, labels[Status.NO_FACE] + labels[Status.NON_BINARY] - closing)
    guessed = guessed_rate(progress.scheme) * WEIGHT_OF_GUESS
    return (replaced + guessed) / (replaced + labels[Status.COUNTED] + WEIGHT_OF_GUESS)


def people_needed(faces: int, labels: int, each: int, rate: float) -> int:
    """For so many faces, which lack so many labels, where one person gives `each` at most."""
    if labels <= 0 or not each:
        return 0
    # Nobody labels a face twice, so the neediest faces take a person for each of their labels.
    depth = math.ceil(labels / faces)
    neediest = labels - faces * (depth - 1)
    by_depth = depth + _spare(min(neediest, each), depth, rate)
    if faces <= each:
        return by_depth
    answers = int(labels / (1 - rate) + 2 * math.sqrt(labels * rate))
    by_volume = math.ceil(answers / each)
    last_share = answers - (by_volume - 1) * each
    # One more at least, since people who work at once do not share out the last faces evenly.
    return max(by_depth, by_volume + max(_spare(last_share, 1, rate), depth > 1))


def _spare(faces: int, depth: int, rate: float) -> int:
    """How often one of these faces, which each lack `depth` labels, may have an answer replaced."""
    spare = 0
    while faces * math.comb(depth + spare, spare + 1) * rate ** (spare + 1) > RISK:
        spare += 1
    return spare

"""How many people must finish, so that every face gets its labels.

Labels divided by the quota is too few. A replaced answer uses up quota, and its face then needs
someone who has not seen it: the last coder's replaced answers take one more person, however few
they are.
"""

import math

from annotation.progress import LabellingProgress
from annotation.scheme import GENDER, HAS_FACE, Scheme
from foundation.tables.statuses import FaceState, Status
from foundation.vocabulary import NON_BINARY

# Guesses, for planning: the shares of answers that are replaced. A study's own soon outweigh them.
NON_BINARY_RATE, NO_FACE_RATE = 0.02, 0.01
WEIGHT_OF_GUESS = 1000
"""In answers."""
RISK = 0.1
"""The accepted probability that too few coders are planned."""


def guessed_rate(scheme: Scheme) -> float:
    if scheme.labels_per_face == 1:  # One such answer closes the face.
        return 0
    gender = scheme.question(GENDER)
    replaces = bool(gender and NON_BINARY in gender.values and not scheme.count_non_binary)
    return NON_BINARY_RATE * replaces + NO_FACE_RATE * bool(scheme.question(HAS_FACE))


def observed_rate(progress: LabellingProgress) -> float:
    """The answers that closed a face were not replaced."""
    slot_count, faces, labels = progress.scheme.labels_per_face, progress.faces, progress.labels
    closing = (
        faces[FaceState.NO_FACE] * (slot_count // 2 + 1) + faces[FaceState.NON_BINARY] * slot_count
    )
    replaced = max(0, labels[Status.NO_FACE] + labels[Status.NON_BINARY] - closing)
    guessed = guessed_rate(progress.scheme) * WEIGHT_OF_GUESS
    return (replaced + guessed) / (replaced + labels[Status.COUNTED] + WEIGHT_OF_GUESS)


def people_needed(faces: int, labels: int, per_coder: int, rate: float) -> int:
    """For `faces` that lack `labels` in all, if one coder gives at most `per_coder`."""
    if labels <= 0 or not per_coder:
        return 0
    # Nobody labels a face twice, so the neediest faces take a person for each of their labels.
    depth = math.ceil(labels / faces)
    neediest = labels - faces * (depth - 1)
    by_depth = depth + _count_spare(min(neediest, per_coder), depth, rate)
    if faces <= per_coder:
        return by_depth
    answers = int(labels / (1 - rate) + 2 * math.sqrt(labels * rate))
    by_volume = math.ceil(answers / per_coder)
    last_share = answers - (by_volume - 1) * per_coder
    # One more at least, since people who work at once do not share out the last faces evenly.
    return max(by_depth, by_volume + max(_count_spare(last_share, 1, rate), depth > 1))


def _count_spare(faces: int, depth: int, rate: float) -> int:
    """How often one of these faces, which each lack `depth` labels, may have an answer replaced."""
    spare = 0
    while faces * math.comb(depth + spare, spare + 1) * rate ** (spare + 1) > RISK:
        spare += 1
    return spare

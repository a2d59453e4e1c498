"""What lies ahead of a coder: where known-answer faces fall, and how many answers remain.

The positions of known-answer faces are seeded, so that they can be audited.
"""

import hashlib
import struct
from bisect import bisect_left

from annotation.assignment import ledger
from annotation.scheme import Scheme
from foundation.tables.statuses import FaceState

MAX_LABELS_READ = 500
"""Of one coder's labels, for one count. After a longer session the tallies are used instead."""


def draw_known_face(seed: int, coder_number: int, position: int, every: int) -> float | None:
    """None, unless this position (from 0) is the one in its block of `every` for a known face.

    Then a number from 0 to 1, which picks the face.
    """
    chosen, fraction = _draw_block(seed, coder_number, position // every, every)
    return fraction if position == chosen else None


def _draw_block(seed: int, coder_number: int, block: int, every: int) -> tuple[int, float]:
    """A coder's first face is always a real one."""
    digest = hashlib.shake_128(f"{seed}:{coder_number}:{block}:known".encode()).digest(8)
    offset, fraction = struct.unpack("<2I", digest)
    first = 0 if block else 1
    return block * every + first + offset % (every - first), fraction / 2**32


def count_known_faces_due(
    seed: int, coder_number: int, position: int, every: int, real: int
) -> int:
    """How many known faces fall from this position on, before the last of `real` real ones."""

    def position_in(block: int) -> int:
        return _draw_block(seed, coder_number, block, every)[0]

    first = position // every
    first += position_in(first) < position
    return bisect_left(range(real + 2), real, key=lambda n: position_in(first + n) - position - n)


def count_answers_left(
    pool_id: int, scheme: Scheme, seed: int, person_id: int, number: int, *, seen: int, limit: int
) -> int:
    """Up to `limit`, for someone who has answered, skipped or reported `seen` faces.

    Faces that others hold are counted, since they may be released.
    """
    faces = ledger.face_counts(pool_id)
    real = faces.get(FaceState.OPEN, 0)
    if real - seen - ledger.count_bars(person_id) >= limit:
        return limit
    if seen <= MAX_LABELS_READ:
        real -= ledger.count_unavailable_faces(pool_id, person_id)
    else:
        real = min(real, sum(faces.values()) - seen + ledger.count_seen_known_faces(person_id))
    real = max(0, real)
    due = count_known_faces_due(seed, number, seen, scheme.known_every, real)
    return min(limit, real + ledger.count_unseen_known_faces(pool_id, person_id, due))

"""The most answers that a coder can end up with. The quota is only the ceiling."""

import time
from functools import lru_cache

from annotation.assignment import ledger, pools
from annotation.quality import gold_schedule, known
from annotation.scheme import Scheme, scheme_of
from crowd.models import Person, Study
from foundation.tables.statuses import FaceState

MAX_LABELS_READ = 500
"""Of one coder's, for one goal. A longer session's goal comes from the tallies."""
PLENTY = 2000
"""With this many open faces to spare, a count that is a second old will do."""


def before_work(study: Study, person: Person) -> int:
    """For the instructions. A draft has no pool yet, so its collection stands in."""
    scheme = scheme_of(study)
    if study.state == Study.State.DRAFT:
        return known.workload(study, pools.size(study)).answers
    seed, number = study.document.seed, person.number or 0
    return answers_to_come(study.pk, scheme, seed, person.pk, number, dealt=0, most=scheme.quota)


def answers_to_come(
    pool_id: int, scheme: Scheme, seed: int, person_id: int, number: int, *, dealt: int, most: int
) -> int:
    """Up to `most`, for someone who has answered, skipped or reported `dealt` faces.

    Faces that others hold are counted, since they may come back.
    """
    if _open_lately(pool_id, seed, int(time.monotonic())) >= dealt + most + PLENTY:
        return most
    faces = ledger.face_counts(pool_id)
    real = faces.get(FaceState.OPEN, 0)
    if real - dealt - ledger.bar_count(person_id) >= most:
        return most
    if dealt <= MAX_LABELS_READ:
        real -= ledger.open_faces_out_of_reach(pool_id, person_id)
    else:
        real = min(real, sum(faces.values()) - dealt + gold_schedule.count_met(person_id))
    real = max(0, real)
    due = gold_schedule.count_due(seed, number, dealt, scheme.known_every, real)
    return min(most, real + gold_schedule.count_unmet(pool_id, person_id, due))


@lru_cache(maxsize=64)
def _open_lately(pool_id: int, seed: int, second: int) -> int:
    """Counting for every label would add a tenth to its cost. The rest is the cache's key."""
    return ledger.face_counts(pool_id).get(FaceState.OPEN, 0)

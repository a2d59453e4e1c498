"""Where known-answer faces fall among a coder's faces. Seeded, so that it can be audited."""

import hashlib
import struct
from bisect import bisect_left

from annotation.assignment.ledger import Hold, lock_item
from annotation.assignment.rules import OFFERED
from foundation.db.sql import is_postgres, run_sql

UNMET = """FROM annotation_knownface k
           JOIN annotation_item i ON i.id = k.item_id
           JOIN corpus_face face ON face.id = i.face_id
           JOIN corpus_image image ON image.id = face.image_id
           WHERE k.study_id = %s AND k.practice = FALSE
             AND image.visibility = 'visible' AND NOT face.discarded
             AND NOT EXISTS (SELECT 1 FROM annotation_bar b
                             WHERE b.person_id = %s AND b.face_id = face.id)
             AND NOT EXISTS (SELECT 1 FROM annotation_label l WHERE l.item_id = k.item_id
                             AND l.coder_id = %s AND l.status NOT IN ('expired', %s))"""
"""Known faces that a coder may see and has not met. The last parameter is one more status that
does not count as met."""


def draw(seed: int, coder_number: int, position: int, every: int) -> float | None:
    """None, unless this position (from 0) is the one in its block of `every` for a known face.

    Then a number from 0 to 1, which picks the face.
    """
    chosen, which = _draw_block(seed, coder_number, position // every, every)
    return which if position == chosen else None


def _draw_block(seed: int, coder_number: int, block: int, every: int) -> tuple[int, float]:
    """A coder's first face is always a real one."""
    digest = hashlib.shake_128(f"{seed}:{coder_number}:{block}:known".encode()).digest(8)
    where, which = struct.unpack("<2I", digest)
    first = 0 if block else 1
    return block * every + first + where % (every - first), which / 2**32


def count_due(seed: int, coder_number: int, position: int, every: int, real: int) -> int:
    """How many known faces fall from this position on, before the last of `real` real ones."""

    def chosen(block: int) -> int:
        return _draw_block(seed, coder_number, block, every)[0]

    first = position // every
    first += chosen(first) < position
    return bisect_left(range(real + 2), real, key=lambda n: chosen(first + n) - position - n)


def count_unmet(study_id: int, coder_id: int, most: int) -> int:
    """Up to `most`. One that is in their hand is still to be answered, so it counts."""
    return len(run_sql(f"SELECT 1 {UNMET} LIMIT %s", study_id, coder_id, coder_id, OFFERED, most))


def count_met(coder_id: int) -> int:
    sql = "SELECT COUNT(*) FROM annotation_label WHERE coder_id = %s AND status = 'known'"
    [(number,)] = run_sql(sql, coder_id)
    return number


def offer(study_id: int, coder_id: int, which: float) -> Hold | None:
    """The drawn face, or else the next that this coder may see and has not met."""
    sql = "SELECT MAX(rank) FROM annotation_knownface WHERE study_id = %s AND practice = FALSE"
    [(last,)] = run_sql(sql, study_id)
    if last is None:
        return None
    start = int(which * (last + 1))
    ours = 0
    # Asked again once it is locked, since it may have been reported or erased meanwhile.
    while (item_id := _drawn(study_id, coder_id, start)) and item_id != ours and is_postgres():
        lock_item(ours := item_id)
    if item_id is None:
        return None
    [(label_id,)] = run_sql(
        """INSERT INTO annotation_label (item_id, coder_id, kind, status, noted, revision)
           VALUES (%s, %s, 'none', 'offered', FALSE, 0)
           ON CONFLICT (item_id, coder_id) DO UPDATE SET status = 'offered' RETURNING id""",
        item_id,
        coder_id,
    )
    return Hold(label_id, None)


def _drawn(study_id: int, coder_id: int, start: int) -> int | None:
    return _first_unmet(study_id, coder_id, start) or _first_unmet(study_id, coder_id, 0)


def _first_unmet(study_id: int, coder_id: int, from_rank: int) -> int | None:
    sql = f"SELECT k.item_id {UNMET} AND k.rank >= %s ORDER BY k.rank LIMIT 1"
    rows = run_sql(sql, study_id, coder_id, coder_id, "expired", from_rank)
    return rows[0][0] if rows else None

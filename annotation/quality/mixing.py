"""Where known-answer faces fall among a coder's faces. Seeded, so that it can be audited."""

import hashlib
import struct

from annotation.ledger import Hold, lock_item
from foundation.sql import is_postgres, run_sql


def draw(seed: int, coder_number: int, position: int, every: int) -> float | None:
    """None, unless this position (from 0) is the one in its block of `every` for a known face.

    Then a number from 0 to 1, which picks the face. A coder's first face is always a real one.
    """
    block, place = divmod(position, every)
    digest = hashlib.shake_128(f"{seed}:{coder_number}:{block}:known".encode()).digest(8)
    where, which = struct.unpack("<2I", digest)
    first = 0 if block else 1
    return which / 2**32 if place == first + where % (every - first) else None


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
    rows = run_sql(
        """SELECT k.item_id FROM annotation_knownface k
           JOIN annotation_item i ON i.id = k.item_id
           JOIN corpus_face face ON face.id = i.face_id
           JOIN corpus_image image ON image.id = face.image_id
           WHERE k.study_id = %s AND k.practice = FALSE AND k.rank >= %s
             AND image.visibility = 'visible' AND NOT face.discarded
             AND NOT EXISTS (SELECT 1 FROM annotation_label l WHERE l.item_id = k.item_id
                             AND l.coder_id = %s AND l.status <> 'expired')
             AND NOT EXISTS (SELECT 1 FROM annotation_bar b
                             WHERE b.person_id = %s AND b.face_id = face.id)
           ORDER BY k.rank LIMIT 1""",
        *(study_id, from_rank, coder_id, coder_id),
    )
    return rows[0][0] if rows else None

"""All the SQL between a coder's answer and their next face.

This path runs once per label, and the ORM would be most of its cost. Functions that write must be
called inside a transaction. They lock a coder and a face: a coder's row covers which labels they
have, and an item's row covers its slots and its labels.
"""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.db import connection

from annotation.assignment import rules
from annotation.assignment.rules import Entry, Kind, Standing
from annotation.models import SLOT_IDS_PER_ITEM
from foundation.db.sql import is_postgres, run_many, run_sql
from foundation.db.transactions import acquire_lane, run_locking
from foundation.tables.statuses import FaceState, Status

CHANGES = "changes"
"""The tally that rises whenever the results may have changed."""
MAX_RELEASES_PER_REQUEST = 10
"""Bounds what one request does for others. A periodic task and later requests do the rest."""
UNTALLIED = (Status.HELD, Status.EXPIRED, rules.OFFERED, rules.KNOWN)
HIDDEN = {
    "withheld": FaceState.WITHHELD,
    "removed": FaceState.REMOVED,
    "left_out": FaceState.REMOVED,
}
BARRED_ITEMS = """SELECT id FROM annotation_item WHERE pool_id = %s
                  AND face_id IN (SELECT face_id FROM annotation_bar WHERE person_id = %s)"""
UNSEEN_KNOWN_FACES = """FROM annotation_knownface k
           JOIN annotation_item i ON i.id = k.item_id
           JOIN corpus_face face ON face.id = i.face_id
           JOIN corpus_image image ON image.id = face.image_id
           WHERE k.study_id = %s AND k.practice = FALSE
             AND image.visibility = 'visible' AND NOT face.discarded
             AND NOT EXISTS (SELECT 1 FROM annotation_bar b
                             WHERE b.person_id = %s AND b.face_id = face.id)
             AND NOT EXISTS (SELECT 1 FROM annotation_label l WHERE l.item_id = k.item_id
                             AND l.coder_id = %s AND l.status NOT IN ('expired', %s))"""
"""Known-answer faces that a coder may see and has not seen. The last parameter is one more status
that does not count as seen."""


@dataclass(slots=True)
class CoderRow:
    id: int
    pool_id: int
    study_hash: str
    study_state: str
    attention: str
    next_check_at: int | None
    left_out: bool
    finished: bool
    answered: int
    skipped: int
    idle: bool
    ran_out: bool
    last_label_id: int | None
    number: int
    open_faces: int
    """In the pool, when the request began."""

    @property
    def seen(self) -> int:
        """Faces answered, skipped or reported."""
        return self.answered + self.skipped


class LabelRow(NamedTuple):
    id: int
    item_id: int
    face_id: int
    kind: str
    revision: int
    is_known: bool
    is_repeat: bool


class FreeSlot(NamedTuple):
    id: int
    item_id: int
    turn: float


class Hold(NamedTuple):
    label_id: int
    turn: float | None
    """None for a known-answer face."""


def _adapt_time(moment: datetime | None) -> str | None:
    return connection.ops.adapt_datetimefield_value(moment)


def find_coder(token: str) -> CoderRow | None:
    """The person's row is locked too, so whoever changes their standing waits for this answer."""
    rows = run_locking(
        """SELECT p.id, s.id, s.hash, s.state, p.attention, p.next_check_at,
                  p.excluded OR p.returned <> '', p.finished_at IS NOT NULL,
                  c.answered, c.skipped, c.idle, c.ran_out, c.last_label_id, p.number,
                  (SELECT CAST(COALESCE(SUM(t.count), 0) AS BIGINT) FROM annotation_tally t
                   WHERE t.pool_id = s.id AND t.key = 'face:open')
           FROM crowd_person p
           JOIN annotation_coder c ON c.person_id = p.id
           JOIN crowd_study s ON s.id = p.study_id
           WHERE p.token = %s""",
        "p, c",
        token,
    )
    return CoderRow(*rows[0]) if rows else None


def save_coder(
    coder: CoderRow, holds_until: datetime | None, pending_until: datetime | None
) -> None:
    run_sql(
        """UPDATE annotation_coder SET answered = %s, skipped = %s, ran_out = %s,
                  last_label_id = %s, holds_until = %s, pending_until = %s
           WHERE person_id = %s""",
        coder.answered,
        coder.skipped,
        coder.ran_out,
        coder.last_label_id,
        _adapt_time(holds_until),
        _adapt_time(pending_until),
        coder.id,
    )


def find_label(coder_id: int, label_id: int, request: str) -> LabelRow | None:
    rows = run_locking(
        """SELECT l.id, l.item_id, i.face_id, l.kind, l.revision, i.pool_id IS NULL, EXISTS (
               SELECT 1 FROM annotation_revision r WHERE r.label_id = l.id AND r.request = %s)
           FROM annotation_label l JOIN annotation_item i ON i.id = l.item_id
           WHERE l.id = %s AND l.coder_id = %s""",
        "i",
        request,
        label_id,
        coder_id,
    )
    return LabelRow(*rows[0]) if rows else None


def add_revision(
    label: LabelRow,
    kind: Kind,
    answers: Mapping[str, str] | None,
    request: str,
    milliseconds: int | None,
    now: datetime,
) -> None:
    text = json.dumps(answers) if answers else None
    values = (str(kind), text, label.revision + 1, _adapt_time(now), milliseconds)
    run_sql(
        """INSERT INTO annotation_revision
               (kind, answers, number, answered_at, milliseconds, label_id, request)
           VALUES (%s, %s, %s, %s, %s, %s, %s)""",
        *values,
        label.id,
        request,
    )
    # A noted answer has no slot, so one of another kind must find a slot like any late answer.
    run_sql(
        """UPDATE annotation_label SET noted = (noted AND %s),
                  kind = %s, answers = %s, revision = %s, answered_at = %s, milliseconds = %s
           WHERE id = %s""",
        kind == label.kind,
        *values,
        label.id,
    )
    if label.is_known:
        run_sql("UPDATE annotation_label SET status = 'known' WHERE id = %s", label.id)
    else:
        settle(label.item_id, revised=True)


def held_labels(coder_id: int) -> list[Hold]:
    sql = """SELECT l.id, s.turn FROM annotation_label l
             LEFT JOIN annotation_slot s ON s.id = l.slot_id
             WHERE l.coder_id = %s AND l.status IN ('held', 'offered') ORDER BY l.id"""
    return [Hold(*row) for row in run_sql(sql, coder_id)]


def find_free_slot(pool_id: int, person_id: int | None, from_turn: float = 0) -> FreeSlot | None:
    """The first slot on a face that this person has not seen and is not barred from."""
    rows = run_locking(
        f"""SELECT s.id, s.item_id, s.turn FROM annotation_slot s
            JOIN annotation_item i ON i.id = s.item_id
            WHERE s.pool_id = %s AND s.free AND s.turn >= %s AND NOT EXISTS (
                SELECT 1 FROM annotation_label l
                WHERE l.item_id = s.item_id AND l.coder_id = %s AND l.status <> 'expired')
              AND s.item_id NOT IN ({BARRED_ITEMS})
            ORDER BY s.turn LIMIT 1""",
        "i, s",
        *(pool_id, from_turn, person_id),
        *(pool_id, person_id),
    )
    return FreeSlot(*rows[0]) if rows else None


def claim(coder_id: int, slot: FreeSlot) -> Hold:
    run_sql("UPDATE annotation_slot SET free = FALSE WHERE id = %s", slot.id)
    [(label_id,)] = run_sql(
        """INSERT INTO annotation_label (item_id, coder_id, slot_id, kind, status, noted, revision)
           VALUES (%s, %s, %s, 'none', 'held', FALSE, 0)
           ON CONFLICT (item_id, coder_id)
           DO UPDATE SET slot_id = excluded.slot_id, status = 'held' RETURNING id""",
        slot.item_id,
        coder_id,
        slot.id,
    )
    return Hold(label_id, slot.turn)


def offer_known_face(study_id: int, coder_id: int, fraction: float) -> Hold | None:
    """The face at this fraction of the list, or else the next that the coder has not seen."""
    sql = "SELECT MAX(rank) FROM annotation_knownface WHERE study_id = %s AND practice = FALSE"
    [(last,)] = run_sql(sql, study_id)
    if last is None:
        return None
    start = int(fraction * (last + 1))
    find, locked_id = partial(_first_known_face, study_id, coder_id), 0
    # Looked up again once it is locked, since it may have been reported or erased meanwhile.
    while (item_id := find(start) or find(0)) and item_id != locked_id and is_postgres():
        lock_item(locked_id := item_id)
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


def _first_known_face(study_id: int, coder_id: int, from_rank: int) -> int | None:
    sql = f"SELECT k.item_id {UNSEEN_KNOWN_FACES} AND k.rank >= %s ORDER BY k.rank LIMIT 1"
    rows = run_sql(sql, study_id, coder_id, coder_id, "expired", from_rank)
    return rows[0][0] if rows else None


def count_unseen_known_faces(study_id: int, coder_id: int, limit: int) -> int:
    """One that the coder holds is still to be answered, so it counts."""
    sql = f"SELECT 1 {UNSEEN_KNOWN_FACES} LIMIT %s"
    return len(run_sql(sql, study_id, coder_id, coder_id, rules.OFFERED, limit))


def count_seen_known_faces(coder_id: int) -> int:
    sql = "SELECT COUNT(*) FROM annotation_label WHERE coder_id = %s AND status = 'known'"
    return run_sql(sql, coder_id)[0][0]


def face_counts(pool_id: int) -> dict[str, int]:
    """By state, from the tallies."""
    keys = [f"face:{state}" for state in FaceState]
    sql = f"""SELECT key, SUM(count) FROM annotation_tally
              WHERE pool_id = %s AND key IN ({", ".join(["%s"] * len(keys))}) GROUP BY key"""
    return {key.removeprefix("face:"): int(n) for key, n in run_sql(sql, pool_id, *keys)}


def count_bars(person_id: int) -> int:
    return run_sql("SELECT COUNT(*) FROM annotation_bar WHERE person_id = %s", person_id)[0][0]


def count_unavailable_faces(pool_id: int, person_id: int | None) -> int:
    """Open faces that this person has answered, skipped or reported, or is barred from."""
    [(number,)] = run_sql(
        f"""SELECT COUNT(*) FROM annotation_item WHERE state = 'open' AND id IN (
                SELECT item_id FROM annotation_label
                WHERE coder_id = %s AND status NOT IN ('held', 'expired')
                UNION {BARRED_ITEMS})""",
        *(person_id, pool_id, person_id),
    )
    return number


def has_held_faces_for(pool_id: int, person_id: int | None) -> bool:
    """When no slot is free: whether one that this person could take may yet be released."""
    still_open = face_counts(pool_id).get(FaceState.OPEN, 0)
    return still_open > count_unavailable_faces(pool_id, person_id)


def overdue_coders(pool_id: int, now: datetime, limit: int) -> list[tuple[int, bool]]:
    """Coder ids, each with True if it is their pending labels that are overdue, not their holds."""
    moment = _adapt_time(now)
    rows = run_locking(
        """SELECT person_id, holds_until <= %s, pending_until <= %s FROM annotation_coder c
           WHERE (pool_id = %s AND holds_until <= %s) OR (pool_id = %s AND pending_until <= %s)
           LIMIT %s""",
        "c",
        *(moment, moment, pool_id, moment, pool_id, moment, limit),
        or_none=True,
    )
    return [(pk, False) for pk, holds, _ in rows if holds] + [
        (pk, True) for pk, _, pending in rows if pending
    ]


def release_overdue(pool_id: int, now: datetime, present: int | None = None) -> None:
    """`present` is the coder whose request this is, who keeps their slots."""
    for coder_id, is_pending in overdue_coders(pool_id, now, MAX_RELEASES_PER_REQUEST):
        if coder_id == present:
            continue
        if is_pending:
            set_idle(coder_id, True)
        else:
            release_holds(coder_id)


def release_holds(coder_id: int) -> None:
    run_sql("UPDATE annotation_coder SET holds_until = NULL WHERE person_id = %s", coder_id)
    sql = """SELECT item_id FROM annotation_label
             WHERE coder_id = %s AND status IN ('held', 'offered')"""
    for (item_id,) in run_sql(sql, coder_id):
        settle(item_id)
    run_sql(
        "UPDATE annotation_label SET status = 'expired' WHERE coder_id = %s AND status = 'offered'",
        coder_id,
    )


def set_idle(coder_id: int, idle: bool) -> None:
    sql = "UPDATE annotation_coder SET idle = %s, pending_until = NULL WHERE person_id = %s"
    run_sql(sql, idle, coder_id)
    settle_coder(coder_id)


def settle_coder(coder_id: int) -> None:
    for (item_id,) in run_sql("SELECT item_id FROM annotation_label WHERE coder_id = %s", coder_id):
        settle(item_id)


def lock_item(item_id: int) -> None:
    """A statement of its own, so that the next one sees all that the lock's last holder did."""
    if is_postgres():
        run_locking("SELECT 1 FROM annotation_item i WHERE i.id = %s", "i", item_id)


def settle(item_id: int, revised: bool = False) -> None:
    """Apply the rules to one face, and write what changed."""
    lock_item(item_id)
    in_a_pool = run_sql(
        """SELECT i.pool_id, pool.places, i.face_id, i.state,
                  CASE WHEN face.discarded THEN 'removed' ELSE image.visibility END
           FROM annotation_item i
           JOIN annotation_pool pool ON pool.study_id = i.pool_id
           JOIN corpus_face face ON face.id = i.face_id
           JOIN corpus_image image ON image.id = face.image_id
           WHERE i.id = %s""",
        item_id,
    )
    if not in_a_pool:
        return
    [(pool_id, slot_count, face_id, old_state, visibility)] = in_a_pool
    labels = run_sql(
        """SELECT l.id, l.slot_id, l.noted, l.status, l.kind,
                  CASE WHEN p.excluded OR p.withdrawn OR EXISTS (
                            SELECT 1 FROM annotation_importedlabel r
                            WHERE r.label_id = l.id AND r.rejected) THEN 'excluded'
                       WHEN p.returned <> '' AND p.attention <> 'failed' THEN 'returned'
                       ELSE p.attention END,
                  c.idle, c.holds_until IS NOT NULL, EXISTS (
                      SELECT 1 FROM annotation_bar b WHERE b.person_id = p.id AND b.face_id = %s)
           FROM annotation_label l
           JOIN annotation_coder c ON c.person_id = l.coder_id
           JOIN crowd_person p ON p.id = l.coder_id
           WHERE l.item_id = %s ORDER BY l.answered_at, l.id""",
        face_id,
        item_id,
    )
    first_slot = item_id * SLOT_IDS_PER_ITEM
    entries = [_entry(first_slot, *label[1:]) for label in labels]
    was_free = rules.free_slots(entries, slot_count) if old_state == FaceState.OPEN else set()
    state = rules.settle(entries, slot_count, HIDDEN.get(visibility))
    is_free = rules.free_slots(entries, slot_count) if state == FaceState.OPEN else set()

    tally: Counter[str] = Counter()
    updates = []
    for (label_id, *old), entry in zip((label[:4] for label in labels), entries, strict=True):
        slot_id = None if entry.slot is None else first_slot + entry.slot
        if [slot_id, entry.noted, entry.status] != old:
            updates.append((slot_id, entry.noted, str(entry.status), label_id))
            _move_count(tally, "label", old[2], entry.status)
    # A slot must be given up before it is taken.
    updates.sort(key=lambda update: update[0] is not None)
    run_many(
        "UPDATE annotation_label SET slot_id = %s, noted = %s, status = %s WHERE id = %s", updates
    )
    run_many(
        "UPDATE annotation_slot SET free = %s WHERE id = %s",
        ((index in is_free, first_slot + index) for index in was_free ^ is_free),
    )
    if state != old_state:
        run_sql("UPDATE annotation_item SET state = %s WHERE id = %s", str(state), item_id)
        _move_count(tally, "face", old_state, state)
    if tally or revised:
        add_to_tally(pool_id, tally)


def _entry(
    first_slot: int,
    slot_id: int | None,
    noted: bool,
    status: str,
    kind: str,
    person_standing: str,
    idle: bool,
    holding: bool,
    barred: bool,
) -> Entry:
    standing = Standing(person_standing)
    if barred:
        standing = Standing.BARRED
    elif idle and standing == Standing.PENDING:
        standing = Standing.IDLE
    slot = None if slot_id is None else slot_id - first_slot
    return Entry(Kind(kind), standing, slot, bool(noted), bool(holding), Status(status))


def _move_count(tally: Counter[str], subject: str, old: str, new: str) -> None:
    for name, change in ((old, -1), (new, 1)):
        if name not in UNTALLIED:
            tally[f"{subject}:{name}"] += change


def add_to_tally(pool_id: int, changes: Mapping[str, int]) -> None:
    run_many(
        """INSERT INTO annotation_tally (pool_id, key, lane, count) VALUES (%s, %s, %s, %s)
           ON CONFLICT (pool_id, key, lane)
           DO UPDATE SET count = annotation_tally.count + excluded.count""",
        [(pool_id, key, acquire_lane(), n) for key, n in {**changes, CHANGES: 1}.items() if n],
    )


def visible_crop(token: str, label_id: int) -> str | None:
    """The stored name of a crop that this person was offered and may still see."""
    rows = run_sql(
        """SELECT face.crop FROM annotation_label l
           JOIN crowd_person p ON p.id = l.coder_id
           JOIN annotation_item i ON i.id = l.item_id
           JOIN corpus_face face ON face.id = i.face_id
           JOIN corpus_image image ON image.id = face.image_id
           WHERE l.id = %s AND p.token = %s AND image.visibility = 'visible'
             AND NOT face.discarded AND l.kind <> 'report'
             AND p.finished_at IS NULL AND NOT p.excluded AND p.returned = ''""",
        label_id,
        token,
    )
    return rows[0][0] if rows else None

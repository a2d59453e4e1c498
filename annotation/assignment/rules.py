"""The labelling rules for one face, as pure functions.

A face has N slots. A coder holds one while they look at the face, and their answer keeps it. Once
the coder has passed the attention check, a label stays in its slot and counts; a "no face" or a
replaced non-binary answer is noted and frees the slot. An answer that finds no slot waits as
surplus. The face closes with N labels, N non-binary answers, or more than N/2 of "no face",
whichever comes first. Every event, from an answer to an exclusion, ends in `settle`.
"""

from dataclasses import dataclass
from enum import StrEnum

from foundation.tables.statuses import FaceState, Status


class Kind(StrEnum):
    NONE = "none"
    SKIP = "skip"
    REPORT = "report"
    LABEL = "label"
    NO_FACE = "no_face"
    NON_BINARY = "non_binary"


ANSWERS = frozenset({Kind.LABEL, Kind.NO_FACE, Kind.NON_BINARY})


class Standing(StrEnum):
    PENDING = "pending"
    PASSED = "passed"
    IDLE = "idle"
    FAILED = "failed"
    EXCLUDED = "excluded"
    RETURNED = "returned"
    BARRED = "barred"
    """From this face only."""


OFFERED, KNOWN = "offered", "known"
"""A label's status on a known-answer face, before and after its coder acts. It has no slot."""


VOIDED = {
    Standing.IDLE: Status.ABANDONED,
    Standing.FAILED: Status.FAILED_CHECK,
    Standing.EXCLUDED: Status.EXCLUDED,
    Standing.RETURNED: Status.RETURNED,
    Standing.BARRED: Status.BARRED,
}


@dataclass(slots=True)
class Entry:
    """One coder's hold on the face, or their answer to it."""

    kind: Kind
    standing: Standing
    slot: int | None
    noted: bool = False
    """A passing coder's "no face" or non-binary answer that had a slot and freed it."""
    holding: bool = True
    """False once the coder's time for unanswered faces has run out."""
    status: Status = Status.HELD


def settle(entries: list[Entry], slot_count: int, hidden: FaceState | None = None) -> FaceState:
    """Apply the rules to the entries, which are oldest answer first. Return the face's state.

    `hidden` is WITHHELD or REMOVED if the face's image is.
    """
    for entry in entries:
        if not _may_have_slot(entry, hidden):
            entry.slot, entry.noted = None, False
        _note_replaced(entry)

    state = _face_state(entries, slot_count)
    for entry in entries:
        if state != FaceState.OPEN or not (free := free_slots(entries, slot_count)):
            break
        if _is_waiting(entry):
            entry.slot = min(free)
            _note_replaced(entry)
            state = _face_state(entries, slot_count)

    if state != FaceState.OPEN:
        for entry in entries:
            if not _is_counted(entry):
                entry.slot = None
    if hidden == FaceState.REMOVED or (hidden and state == FaceState.OPEN):
        state = hidden
    for entry in entries:
        entry.status = _label_status(entry, state)
    return state


def free_slots(entries: list[Entry], slot_count: int) -> set[int]:
    return set(range(slot_count)) - {entry.slot for entry in entries}


def _may_have_slot(entry: Entry, hidden: FaceState | None) -> bool:
    if entry.standing in VOIDED:
        return False
    if entry.kind == Kind.NONE:
        return entry.holding and not hidden
    return entry.kind in ANSWERS


def _note_replaced(entry: Entry) -> None:
    replaced = entry.kind in (Kind.NO_FACE, Kind.NON_BINARY)
    if replaced and entry.slot is not None and entry.standing == Standing.PASSED:
        entry.slot, entry.noted = None, True


def _is_waiting(entry: Entry) -> bool:
    has_no_slot = entry.slot is None and not entry.noted
    return has_no_slot and entry.kind in ANSWERS and entry.standing not in VOIDED


def _is_counted(entry: Entry) -> bool:
    return entry.kind == Kind.LABEL and entry.slot is not None and entry.standing == Standing.PASSED


def _face_state(entries: list[Entry], slot_count: int) -> FaceState:
    labels = sum(map(_is_counted, entries))
    noted = [entry.kind for entry in entries if entry.noted]
    if noted.count(Kind.NO_FACE) > slot_count / 2:
        return FaceState.NO_FACE
    if labels == slot_count:
        return FaceState.RESOLVED
    if noted.count(Kind.NON_BINARY) >= slot_count:
        return FaceState.NON_BINARY
    return FaceState.OPEN


def _label_status(entry: Entry, state: FaceState) -> Status:
    if entry.kind == Kind.NONE:
        return Status.EXPIRED if entry.slot is None else Status.HELD
    if entry.kind not in ANSWERS:
        return Status.SKIPPED if entry.kind == Kind.SKIP else Status.REPORTED
    if entry.standing in VOIDED:
        return VOIDED[entry.standing]
    if state == FaceState.REMOVED:
        return Status.REMOVED
    if entry.noted:
        return Status.NO_FACE if entry.kind == Kind.NO_FACE else Status.NON_BINARY
    if entry.slot is None:
        return Status.SURPLUS
    if entry.standing == Standing.PENDING:
        return Status.PENDING
    outvoted = state in (FaceState.NO_FACE, FaceState.NON_BINARY)
    return Status.OUTVOTED if outvoted else Status.COUNTED

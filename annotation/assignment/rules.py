"""The labelling rules for one face, with no database in sight.

A face has N places. A coder holds one while they look at the face, and their answer keeps it.
Once the coder has passed the check, a label stays in its place and counts; a "no face" or a
replaced non-binary answer is noted and gives the place back. An answer that finds no place waits
as surplus. The face closes with N labels, N non-binary answers, or more than N/2 of "no face",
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
"""A label's status on a known-answer face, before and after its coder acts. It has no place."""


VOIDED = {
    Standing.IDLE: Status.ABANDONED,
    Standing.FAILED: Status.FAILED_CHECK,
    Standing.EXCLUDED: Status.EXCLUDED,
    Standing.RETURNED: Status.RETURNED,
    Standing.BARRED: Status.BARRED,
}


@dataclass(slots=True)
class Entry:
    """One coder's dealings with the face."""

    kind: Kind
    standing: Standing
    place: int | None
    noted: bool = False
    """A passing coder's "no face" or non-binary answer that had a place and gave it back."""
    holding: bool = True
    """False once the coder's time for unanswered faces has run out."""
    status: Status = Status.HELD


def settle(entries: list[Entry], places: int, hidden: FaceState | None = None) -> FaceState:
    """Bring the entries, oldest answer first, in line with the rules; return the face's state.

    `hidden` is WITHHELD or REMOVED if the face's image is.
    """
    for entry in entries:
        if not _may_have_a_place(entry, hidden):
            entry.place, entry.noted = None, False
        _note(entry)

    state = _verdict(entries, places)
    for entry in entries:
        if state != FaceState.OPEN or not (free := free_places(entries, places)):
            break
        if _is_waiting(entry):
            entry.place = min(free)
            _note(entry)
            state = _verdict(entries, places)

    if state != FaceState.OPEN:
        for entry in entries:
            if not _counts(entry):
                entry.place = None
    if hidden == FaceState.REMOVED or (hidden and state == FaceState.OPEN):
        state = hidden
    for entry in entries:
        entry.status = _status(entry, state)
    return state


def free_places(entries: list[Entry], places: int) -> set[int]:
    return set(range(places)) - {entry.place for entry in entries}


def _may_have_a_place(entry: Entry, hidden: FaceState | None) -> bool:
    if entry.standing in VOIDED:
        return False
    if entry.kind == Kind.NONE:
        return entry.holding and not hidden
    return entry.kind in ANSWERS


def _note(entry: Entry) -> None:
    replaced = entry.kind in (Kind.NO_FACE, Kind.NON_BINARY)
    if replaced and entry.place is not None and entry.standing == Standing.PASSED:
        entry.place, entry.noted = None, True


def _is_waiting(entry: Entry) -> bool:
    unplaced = entry.place is None and not entry.noted
    return unplaced and entry.kind in ANSWERS and entry.standing not in VOIDED


def _counts(entry: Entry) -> bool:
    return (
        entry.kind == Kind.LABEL and entry.place is not None and entry.standing == Standing.PASSED
    )


def _verdict(entries: list[Entry], places: int) -> FaceState:
    labels = sum(map(_counts, entries))
    noted = [entry.kind for entry in entries if entry.noted]
    if noted.count(Kind.NO_FACE) > places / 2:
        return FaceState.NO_FACE
    if labels == places:
        return FaceState.RESOLVED
    if noted.count(Kind.NON_BINARY) >= places:
        return FaceState.NON_BINARY
    return FaceState.OPEN


def _status(entry: Entry, state: FaceState) -> Status:
    if entry.kind == Kind.NONE:
        return Status.EXPIRED if entry.place is None else Status.HELD
    if entry.kind not in ANSWERS:
        return Status.SKIPPED if entry.kind == Kind.SKIP else Status.REPORTED
    if entry.standing in VOIDED:
        return VOIDED[entry.standing]
    if state == FaceState.REMOVED:
        return Status.REMOVED
    if entry.noted:
        return Status.NO_FACE if entry.kind == Kind.NO_FACE else Status.NON_BINARY
    if entry.place is None:
        return Status.SURPLUS
    if entry.standing == Standing.PENDING:
        return Status.PENDING
    outvoted = state in (FaceState.NO_FACE, FaceState.NON_BINARY)
    return Status.OUTVOTED if outvoted else Status.COUNTED

"""Store a coder's answer, and assign their next faces."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from annotation import image_reports
from annotation.assignment import ledger, schedule
from annotation.assignment.ledger import CoderRow
from annotation.assignment.rules import ANSWERS, Kind
from annotation.models import Coder, ErasedTask, Revision
from annotation.scheme import Scheme, scheme_of
from crowd.models import Person, Study
from crowd.participants import visits
from crowd.studies.designs import NextPage
from foundation.accounts.researchers import hash_token
from foundation.db.transactions import row_locking_transaction, writing
from foundation.errors import UserError

TASKS_PER_CODER = 2
"""The face on the screen, and the next, which is preloaded."""
MIN_SKIPS = 10
"""A coder may skip as many faces as their quota, and at least this many."""
LONG_SESSION = 500
"""Faces seen, after which a coder's search no longer starts at the head of the pool."""
SPARE_FACES = 2000
"""With this many open faces to spare, the goal is the quota. Counting it exactly for every label
would add a tenth to the label's cost."""
MAX_ID = 2**63 - 1


class NotAssignedError(UserError):
    pass


class AlreadyFinishedError(UserError):
    pass


class Submission(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    task: Annotated[int, Field(ge=1, le=MAX_ID)]
    request: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
    action: Literal["answer", "skip", "report"] = "answer"
    answers: dict[str, str | int | None] = {}
    correcting: bool = False
    """True after an undo, and false from a tab that is out of date."""
    reason: Annotated[str, Field(max_length=image_reports.MAX_REASON)] = ""
    milliseconds: Annotated[int, Field(ge=0, lt=2**31)] | None = None


@dataclass
class Desk:
    """The state of a coder's page. A task is the id of a label: a face offered to them."""

    step: NextPage
    answered: int
    quota: int
    goal: int
    """The most answers that they can give in total, at present."""
    tasks: list[int] = field(default_factory=list)
    last_task: int | None = None


def resume(person: Person) -> Desk:
    """The desk of someone who has consented and read the instructions."""
    return row_locking_transaction(partial(_resume, person))


def _resume(person: Person) -> Desk:
    if ledger.find_coder(person.token) is None:
        with writing():
            # Read again, since they may have withdrawn in another tab.
            started = Person.objects.filter(pk=person.pk, started_at__isnull=False)
            if not started.filter(study__pool__isnull=False).exists():
                raise NotAssignedError("Work starts after consent and the instructions.")
            Coder.objects.create(person=person, pool_id=person.study_id)
    coder, now = _lock_coder(person.token)
    return _assign_tasks(coder, now)


def submit(token: str, submission: Submission) -> Desk:
    """Store an answer and claim the next face, in one durable transaction."""
    return row_locking_transaction(partial(_submit, token, submission))


def _submit(token: str, submission: Submission) -> Desk:
    if visit := visits.current.get():  # `_may_change` looks for this prefix.
        request = f"{visit}-{hash_token(submission.request)[:32]}"
        submission = submission.model_copy(update={"request": request})
    coder, now = _lock_coder(token)
    label = ledger.find_label(coder.id, submission.task, submission.request)
    if label is None:
        if not ErasedTask.objects.filter(pk=submission.task, coder=coder.id).exists():
            raise NotAssignedError("That face was not given to you.")
    elif not label.is_repeat and not _is_stale_skip(label, submission):
        if coder.finished:
            raise AlreadyFinishedError(
                "You have finished this study, so your answers cannot change."
            )
        if not _may_change(label.id):
            raise NotAssignedError(
                "That picture was answered at another address of this study, "
                "and that answer stands."
            )
        _store_answer(coder, label, submission, now)
    return _assign_tasks(coder, now)


def _may_change(label_id: int) -> bool:
    """A visit from the public link may correct only the answers that it gave itself."""
    if not (visit := visits.current.get()):
        return True
    return not Revision.objects.filter(label=label_id).exclude(request__startswith=visit).exists()


def _is_stale_skip(label: ledger.LabelRow, submission: Submission) -> bool:
    """Someone who sees a face again in a second tab may skip it, and must keep their answer."""
    return submission.action == "skip" and label.kind != Kind.NONE and not submission.correcting


@lru_cache(maxsize=64)
def _scheme_and_seed(study_id: int, study_hash: str) -> tuple[Scheme, int]:
    """The hash is only part of the cache's key."""
    study = Study.objects.get(pk=study_id)
    return scheme_of(study), study.document.seed


def _lock_coder(token: str) -> tuple[CoderRow, datetime]:
    if (coder := ledger.find_coder(token)) is None:
        raise NotAssignedError("This address does not belong to a coder who has started work.")
    now = timezone.now()
    ledger.release_overdue(coder.pool_id, now, present=coder.id)
    if coder.idle:
        ledger.set_idle(coder.id, False)
    return coder, now


def _store_answer(
    coder: CoderRow, label: ledger.LabelRow, submission: Submission, now: datetime
) -> None:
    answers = None
    if submission.action == "answer":
        scheme, _ = _scheme_and_seed(coder.pool_id, coder.study_hash)
        answers = scheme.check_answers(submission.answers)
        kind = scheme.kind_of(answers)
    else:
        kind = Kind(submission.action)
    ledger.add_revision(label, kind, answers, submission.request, submission.milliseconds, now)
    if label.is_known:  # No face changes, but a cached pack is now out of date.
        ledger.add_to_tally(coder.pool_id, {})
    for counted_as, change in ((label.kind, -1), (kind, 1)):
        if counted_as in ANSWERS:
            coder.answered += change
        elif counted_as != Kind.NONE:
            coder.skipped += change
    coder.last_label_id = None if kind == Kind.REPORT else label.id
    if kind == Kind.REPORT and label.kind != Kind.REPORT:
        person = Person.objects.select_related("study").get(pk=coder.id)
        image_reports.report(person, label.face_id, submission.reason)


def _assign_tasks(coder: CoderRow, now: datetime) -> Desk:
    scheme, seed = _scheme_and_seed(coder.pool_id, coder.study_hash)
    # Skips have a limit too, or one person could page through the pool, or report all of it.
    stopped = coder.study_state == Study.State.CLOSED or coder.skipped >= max(
        scheme.quota, MIN_SKIPS
    )
    ended = coder.finished or coder.left_out
    coder.ran_out = bool(coder.ran_out and coder.answered)  # Their only answer may be undone.
    wanted = 0 if stopped or ended or coder.ran_out else _faces_wanted(coder, scheme)
    tasks = _hold_faces(coder, wanted)

    if ended or (stopped and not coder.answered):
        step = NextPage.NO_WORK
    elif tasks:
        step = NextPage.WORK
    elif not coder.answered:
        step = NextPage.NO_WORK
        if ledger.has_held_faces_for(coder.pool_id, coder.id):
            step = NextPage.WAIT if wanted else NextPage.CHECK
    else:
        # Once told that the faces have run out, a coder is not called back for one that reopens.
        coder.ran_out = bool(coder.ran_out or stopped or wanted)
        step = NextPage.DONE if coder.next_check_at is None else NextPage.CHECK

    pending = coder.attention == Person.Attention.PENDING and coder.answered
    ledger.save_coder(
        coder,
        holds_until=now + timedelta(seconds=scheme.hold_seconds) if tasks else None,
        pending_until=now + timedelta(seconds=scheme.idle_seconds) if pending else None,
    )
    answers_left = 0 if stopped or ended or coder.ran_out else max(0, scheme.quota - coder.answered)
    if answers_left and coder.open_faces < coder.seen + answers_left + SPARE_FACES:
        answers_left = schedule.count_answers_left(
            coder.pool_id, scheme, seed, coder.id, coder.number, seen=coder.seen, limit=answers_left
        )
    goal = coder.answered + max(answers_left, len(tasks))
    last = coder.last_label_id
    last = last if last and _may_change(last) else None
    return Desk(step, coder.answered, scheme.quota, goal, tasks, last)


def _faces_wanted(coder: CoderRow, scheme: Scheme) -> int:
    """No face is assigned past the next attention check, which no skip or report delays."""
    wanted = min(TASKS_PER_CODER, scheme.quota - coder.answered)
    if coder.next_check_at:
        wanted = min(wanted, coder.next_check_at - coder.seen)
    return max(0, wanted)


def _hold_faces(coder: CoderRow, wanted: int) -> list[int]:
    held = ledger.held_labels(coder.id)
    if not wanted:
        if held:
            ledger.release_holds(coder.id)
        return []
    while len(held) < wanted and (slot := _next_slot(coder, held)):
        held.append(_offer_known_face(coder, held) or ledger.claim(coder.id, slot))
    return [hold.label_id for hold in held[:wanted]]


def _offer_known_face(coder: CoderRow, held: list[ledger.Hold]) -> ledger.Hold | None:
    """If one is due. It replaces a real face, so it never prolongs work that has run out."""
    scheme, seed = _scheme_and_seed(coder.pool_id, coder.study_hash)
    position = coder.seen + len(held)
    fraction = schedule.draw_known_face(seed, coder.number, position, scheme.known_every)
    return None if fraction is None else ledger.offer_known_face(coder.pool_id, coder.id, fraction)


def _next_slot(coder: CoderRow, held: list[ledger.Hold]) -> ledger.FreeSlot | None:
    """The head of the pool comes first, since reopened slots are there.

    But so are the other slots of the faces that this coder has done. After thousands of faces,
    stepping over them would be most of a label's cost.
    """
    search = partial(ledger.find_free_slot, coder.pool_id, coder.id)
    if held and (turn := held[-1].turn) and coder.seen > LONG_SESSION:
        return search(turn) or search()
    return search()

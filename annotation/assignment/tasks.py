"""A coder at work: take their answer, and hand them what comes next."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from annotation import image_reports
from annotation.assignment import goals, ledger, slots, undo
from annotation.assignment.ledger import CoderRow
from annotation.assignment.rules import ANSWERS, Kind
from annotation.models import Coder, ErasedTask
from annotation.quality import gold_schedule
from annotation.scheme import Scheme, scheme_of
from crowd.models import Person, Study
from crowd.studies.designs import Step
from foundation.db.transactions import row_locking_transaction, writing
from foundation.errors import UserError

FACES_IN_HAND = 2
"""The one on the screen, and the next, already loaded."""
MIN_SKIPS = 10
"""A coder may skip as many faces as their quota, and at least this many."""
LONG_SESSION = 500
"""Faces dealt with, after which a coder's search no longer starts at the head of the pool."""
MAX_ID = 2**63 - 1


class NotYours(UserError):
    pass


class Ended(UserError):
    pass


class Submission(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    task: Annotated[int, Field(ge=1, le=MAX_ID)]
    request: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
    action: Literal["answer", "skip", "report"] = "answer"
    answers: dict[str, str | int | None] = {}
    correcting: bool = False
    """Sent after an undo, as against from a tab that is out of date."""
    reason: Annotated[str, Field(max_length=image_reports.MAX_REASON)] = ""
    milliseconds: Annotated[int, Field(ge=0, lt=2**31)] | None = None


@dataclass
class Desk:
    """What a coder has before them. A task is the id of a label: a face offered to them."""

    step: Step
    answered: int
    quota: int
    goal: int
    """The most answers that they can end up with in all, as things stand."""
    tasks: list[int] = field(default_factory=list)
    last_task: int | None = None


def resume(person: Person) -> Desk:
    """The desk of someone who has consented and read the instructions."""
    return row_locking_transaction(partial(_resume, person))


def _resume(person: Person) -> Desk:
    if ledger.find_coder(person.token) is None:
        with writing():
            # Asked afresh, since they may have withdrawn in another tab.
            started = Person.objects.filter(pk=person.pk, started_at__isnull=False)
            if not started.filter(study__pool__isnull=False).exists():
                raise NotYours("Work starts after consent and the instructions.")
            Coder.objects.create(person=person, pool_id=person.study_id)
    coder, now = _greet(person.token)
    return _lay_desk(coder, now)


def submit(token: str, submission: Submission) -> Desk:
    """Store an answer and claim the next face, in one durable transaction."""
    return row_locking_transaction(partial(_submit, token, submission))


def _submit(token: str, submission: Submission) -> Desk:
    if (request := undo.stamped(submission.request)) != submission.request:
        submission = submission.model_copy(update={"request": request})
    coder, now = _greet(token)
    label = ledger.find_label(coder.id, submission.task, submission.request)
    if label is None:
        if not ErasedTask.objects.filter(pk=submission.task, coder=coder.id).exists():
            raise NotYours("That face was not given to you.")
    elif not label.is_repeat and not _is_stale_skip(label, submission):
        if coder.finished:
            raise Ended("You have finished this study, so your answers cannot change.")
        if not undo.is_allowed(label.id):
            raise NotYours(undo.NOT_HERE)
        _record(coder, label, submission, now)
    return _lay_desk(coder, now)


def _is_stale_skip(label: ledger.LabelRow, submission: Submission) -> bool:
    """Someone who meets a face again in a second tab may skip it, and must keep their answer."""
    return submission.action == "skip" and label.kind != Kind.NONE and not submission.correcting


@lru_cache(maxsize=64)
def _study(study_id: int, study_hash: str) -> tuple[Scheme, int]:
    """Its scheme and seed. The hash is part of the cache's key."""
    study = Study.objects.get(pk=study_id)
    return scheme_of(study), study.document.seed


def _greet(token: str) -> tuple[CoderRow, datetime]:
    if (coder := ledger.find_coder(token)) is None:
        raise NotYours("This address belongs to nobody who is at work.")
    now = timezone.now()
    slots.release_overdue(coder.pool_id, now, present=coder.id)
    if coder.idle:
        ledger.set_idle(coder.id, False)
    return coder, now


def _record(coder: CoderRow, label: ledger.LabelRow, submission: Submission, now: datetime) -> None:
    answers = None
    if submission.action == "answer":
        scheme, _ = _study(coder.pool_id, coder.study_hash)
        answers = scheme.check_answers(submission.answers)
        kind = scheme.kind_of(answers)
    else:
        kind = Kind(submission.action)
    ledger.add_revision(label, kind, answers, submission.request, submission.milliseconds, now)
    if label.is_known:  # It settles no face, and yet a kept pack is now out of date.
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


def _lay_desk(coder: CoderRow, now: datetime) -> Desk:
    scheme, seed = _study(coder.pool_id, coder.study_hash)
    # Skips have a limit too, or one person could page through the pool, or report all of it.
    stopped = coder.study_state == Study.State.CLOSED or coder.skipped >= max(
        scheme.quota, MIN_SKIPS
    )
    ended = coder.finished or coder.left_out
    coder.ran_out = bool(coder.ran_out and coder.answered)  # Their only answer may be undone.
    wanted = 0 if stopped or ended or coder.ran_out else _faces_wanted(coder, scheme)
    tasks = _hold(coder, wanted)

    if ended or (stopped and not coder.answered):
        step = Step.NO_WORK
    elif tasks:
        step = Step.WORK
    elif not coder.answered:
        step = slots.prospect(coder.pool_id, coder.id)
        if step == Step.WAIT and not wanted:
            step = Step.CHECK
    else:
        # Once told that the faces have run out, a coder is not called back for one that reopens.
        coder.ran_out = bool(coder.ran_out or stopped or wanted)
        step = Step.DONE if coder.next_check_at is None else Step.CHECK

    pending = coder.attention == Person.Attention.PENDING and coder.answered
    ledger.save_coder(
        coder,
        holds_until=now + timedelta(seconds=scheme.hold_seconds) if tasks else None,
        pending_until=now + timedelta(seconds=scheme.idle_seconds) if pending else None,
    )
    to_come = 0
    if not (stopped or ended or coder.ran_out):
        most = max(0, scheme.quota - coder.answered)
        to_come = goals.answers_to_come(
            coder.pool_id, scheme, seed, coder.id, coder.number, dealt=coder.dealt, most=most
        )
    goal = coder.answered + max(to_come, len(tasks))
    last = coder.last_label_id
    last = last if last and undo.is_allowed(last) else None
    return Desk(step, coder.answered, scheme.quota, goal, tasks, last)


def _faces_wanted(coder: CoderRow, scheme: Scheme) -> int:
    """No face is handed out past the next check, and no skip or report puts the check off."""
    wanted = min(FACES_IN_HAND, scheme.quota - coder.answered)
    if coder.next_check_at:
        wanted = min(wanted, coder.next_check_at - coder.dealt)
    return max(0, wanted)


def _hold(coder: CoderRow, wanted: int) -> list[int]:
    held = ledger.held_labels(coder.id)
    if not wanted:
        if held:
            ledger.release_holds(coder.id)
        return []
    while len(held) < wanted and (slot := _next_slot(coder, held)):
        held.append(_known_face(coder, held) or ledger.claim(coder.id, slot))
    return [hold.label_id for hold in held[:wanted]]


def _known_face(coder: CoderRow, held: list[ledger.Hold]) -> ledger.Hold | None:
    """If one is due. It stands in for a real face, so it never prolongs work that has run out."""
    scheme, seed = _study(coder.pool_id, coder.study_hash)
    position = coder.dealt + len(held)
    which = gold_schedule.draw(seed, coder.number, position, scheme.known_every)
    return None if which is None else gold_schedule.offer(coder.pool_id, coder.id, which)


def _next_slot(coder: CoderRow, held: list[ledger.Hold]) -> ledger.FreeSlot | None:
    """The head of the pool comes first, since reopened places are there.

    But so are the other places of the faces that this coder has done. After thousands of faces,
    stepping over them would be most of a label's cost.
    """
    search = partial(ledger.free_slot, coder.pool_id, coder.id)
    if held and (turn := held[-1].turn) and coder.dealt > LONG_SESSION:
        return search(turn) or search()
    return search()

"""A person's actions, from arrival to completion. Each is idempotent."""

import secrets
from collections.abc import Mapping

from django.db.models import Max
from django.utils import timezone

from crowd import recruiters, signals
from crowd.models import Person, Study
from crowd.participants import exclusions, submissions, visits, withdrawal
from crowd.participants.ids import id_key
from crowd.questions import attention_checks
from crowd.recruiters.base import Outcome
from crowd.studies.designs import NextPage
from foundation.db.transactions import writing
from foundation.errors import UserError

# No 0 and O, or 1 and I, since people copy the code by eye.
CODE_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"


class AlreadyParticipatedError(UserError):
    """They arrived with a new submission, but have already taken part."""


def find_returning(study: Study, recruiter_id: str, submission_id: str = "") -> Person | None:
    """The record of an id, in any spelling. Where 0.1.0 left several, the one that fits best."""
    if not recruiter_id:
        return None
    known = list(study.people.filter(id_key=id_key(recruiter_id)).order_by("pk"))
    if len(known) == 1 and known[0].recruiter_id == recruiter_id and not known[0].twin:
        return known[0]
    known += withdrawal.list_withdrawn(study, recruiter_id)

    def fit(person: Person) -> tuple[bool, bool, bool]:
        theirs = bool(submission_id) and person.has_come_with(submission_id)
        return theirs, person.recruiter_id == recruiter_id, person.withdrawn

    return max(known, key=fit, default=None)


def arrive(
    study: Study, *, recruiter_id: str = "", submission_id: str = "", simulated: bool = False
) -> Person:
    if simulated and not study.document.pilot:
        raise UserError("Simulated people can join only a pilot study.")
    needs_id = (
        study.document.require_id or recruiters.get_recruiter(study, simulated=simulated).needs_id
    )
    if needs_id and not recruiter_id:
        raise UserError(
            "This study needs the link that holds your participant id. "
            "Open it from the site or the message that invited you."
        )
    with writing():
        if person := find_returning(study, recruiter_id, submission_id):
            return person
        _require_unclaimed(study, submission_id)
        person = Person.objects.create(
            study=study, recruiter_id=recruiter_id, submission_id=submission_id, simulated=simulated
        )
        exclusions.inherit_exclusion(person)
        signals.created.send(Person, person=person)
        return person


def change_submission(person: Person, submission_id: str, *, verified: bool = False) -> None:
    """For someone who returns through a later recruitment. The same work is never paid twice.

    Unless the recruiter has confirmed the new submission, anyone could have invented it, so it does
    not prove who they are.
    """
    key = id_key(submission_id)
    with writing():
        person.refresh_from_db()
        if person.has_come_with(submission_id):
            if verified and key in person.unverified_submissions:
                person.unverified_submissions.remove(key)
                person.save(update_fields=["unverified_submissions"])
            return
        _require_unclaimed(person.study, submission_id)
        is_over = person.excluded or (person.finished_at and not (person.returned and verified))
        if person.withdrawn or (is_over and (person.submission_id or not verified)):
            raise AlreadyParticipatedError("You have already taken part in this study.")
        if not verified:
            person.unverified_submissions.append(key)
        person.earlier_submissions += filter(None, [person.submission_id])
        person.submission_id = submission_id
        person.save()
        submissions.mark_reinstated(person)


def _require_unclaimed(study: Study, submission_id: str) -> None:
    """Otherwise one person's return or failed check would be attributed to another."""
    if submission_id and study.people.filter(submission_key=id_key(submission_id)).exists():
        raise UserError(
            "This link belongs to someone else's submission. "
            "Open the study from your own account at the site that sent you."
        )


def consent(person: Person) -> None:
    with writing():
        person.refresh_from_db()
        if person.number or person.is_over or person.study.state != Study.State.OPEN:
            return
        if visit := visits.current.get():
            # Whoever opened the link before them knows the token, or may have made up a submission.
            person.token, person.visit = visits.personal_token(person, visit), ""
            given = filter(None, [person.submission_id, *person.earlier_submissions])
            person.unverified_submissions = list(map(id_key, given))
        person.number = (person.study.people.aggregate(last=Max("number"))["last"] or 0) + 1
        person.consented_at, person.declined_at = timezone.now(), None
        person.consent_version = person.study.document.consent.version
        if not person.study.document.demographics.questions:
            person.demographics = {}
        person.save()
        attention_checks.update_attention(person)


def decline(person: Person) -> None:
    with writing():
        undecided = Person.objects.filter(pk=person.pk, number=None, withdrawn=False)
        undecided.update(declined_at=timezone.now())


def save_demographics(person: Person, given: Mapping[str, str]) -> None:
    answers = {}
    for question in person.study.document.demographics.questions:
        if value := given.get(question.key):
            if value not in question.values:
                raise UserError(f"'{value}' is not an answer to “{question.prompt}”")
            answers[question.key] = value
    with writing():
        Person.objects.filter(
            pk=person.pk, consented_at__isnull=False, demographics__isnull=True
        ).update(demographics=answers)


def start(person: Person) -> None:
    with writing():
        Person.objects.filter(pk=person.pk, demographics__isnull=False, started_at=None).update(
            started_at=timezone.now()
        )


def is_at_work(person: Person) -> bool:
    return bool(person.started_at) and not (
        person.finished_at or person.excluded or person.returned
    )


def answer_check(person: Person, index: int, answer: str) -> None:
    with writing():
        person.refresh_from_db()
        if is_at_work(person) and person.study.design.step(person) == NextPage.CHECK:
            attention_checks.record_answer(person, index, answer)
            end_if_failed(person)


def end_if_failed(person: Person) -> None:
    """Call inside the transaction that recorded a check."""
    if person.attention == Person.Attention.FAILED:
        _complete(person, Outcome.FAILED_CHECK)


def finish(person: Person) -> None:
    with writing():
        person.refresh_from_db()
        if is_at_work(person) and person.study.design.step(person) == NextPage.DONE:
            _complete(person, Outcome.FINISHED)


def set_turned_away(person: Person, turned_away: bool) -> None:
    if person.turned_away != turned_away:
        with writing():
            person.turned_away = turned_away
            person.save(update_fields=["turned_away"])


def _complete(person: Person, outcome: Outcome) -> None:
    recruiter = recruiters.get_recruiter(person.study, simulated=person.simulated)
    fixed_code = recruiter.codes(person.study).for_outcome(outcome)
    person.finished_at = timezone.now()
    person.completion_code = fixed_code or "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))
    person.visit = visits.current.get()  # Only this visit is shown the code.
    person.save(update_fields=["finished_at", "completion_code", "visit"])
    signals.finished.send(Person, person=person)

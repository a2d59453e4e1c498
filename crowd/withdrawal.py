"""A person takes back what they gave, or a researcher erases it. Only this deletes answers."""

from django.utils.crypto import salted_hmac

from crowd import exits, hooks
from crowd.models import Person, Study
from crowd.recruiters.base import Outcome
from foundation import accounts, audit, erasures, scrubbing
from foundation.db import writing
from foundation.errors import UserError


def withdraw(person: Person) -> None:
    with writing():
        person.refresh_from_db()
        if person.number and not person.withdrawn:
            _blank(person, exits.outcome_of(person) or Outcome.NO_CONSENT)
            by = f"the {person.study.design.person_noun}"
            _record(person, by, "withdrew", person.pseudonym)


def erase(person: Person, *, by: str) -> None:
    """On request, also for someone who never consented and so left only an id."""
    with writing():
        person.refresh_from_db()
        name = person.pseudonym or "someone who did not consent"
        if person.withdrawn:
            raise UserError(f"The data of {name} is already erased.")
        _blank(person, exits.outcome_of(person) or exits.outcome_if_stopped(person))
        _record(person, by, "erased", name)


def _record(person: Person, by: str, action: str, name: str) -> None:
    study, token_hash = person.study, accounts.hashed(person.token)
    audit.record(study.project, by=by, action=action, subject=study.name, detail=name)
    erasures.record(erasures.PERSON, token_hash=token_hash, withdrew=action == "withdrew")


def _blank(person: Person, outcome: Outcome) -> None:
    """What stays: their number, what paying them needs, and a hash that bars a fresh start."""
    study = person.study
    if not study.design.allows_withdrawal:
        raise UserError("Nobody can withdraw from this kind of study.")
    had_worked = exits.has_worked(person)
    person.check_answers.all().delete()
    person.exclusion_events.all().delete()
    study.personal_links.filter(name=person.recruiter_id).delete()
    # A blank row in place of theirs, so that a field added later is erased too.
    Person(
        pk=person.pk,
        study=study,
        token=person.token,
        number=person.number,
        simulated=person.simulated,
        recruiter_hash=_keyed_hash(study, person.recruiter_id) if person.recruiter_id else "",
        submission_id=person.submission_id,
        returned=person.returned,
        completion_code=person.completion_code,
        had_worked=had_worked,
        last_outcome=outcome,
        arrived_at=None,
        withdrawn=True,
    ).save()
    person.refresh_from_db()
    hooks.withdrawing.send(Person, person=person)
    hooks.withdrawn.send(Person, person=person, study=study)
    scrubbing.empty_log_soon()


def find_withdrawn(study: Study, recruiter_id: str) -> Person | None:
    hashed = study.people.exclude(recruiter_hash="")
    return hashed.filter(recruiter_hash=_keyed_hash(study, recruiter_id)).first()


def _keyed_hash(study: Study, recruiter_id: str) -> str:
    return salted_hmac(f"withdrawal:{study.token}", recruiter_id, algorithm="sha256").hexdigest()

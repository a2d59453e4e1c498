"""A person takes back what they gave. This is the one thing that deletes answers."""

from django.utils.crypto import salted_hmac

from crowd import hooks
from crowd.models import Person, Study
from foundation import scrubbing
from foundation.db import writing
from foundation.errors import UserError


def withdraw(person: Person) -> None:
    """Their number stays, with a keyed hash of their id, so that they cannot start afresh."""
    study = person.study
    if not study.design.allows_withdrawal:
        raise UserError("Nobody can withdraw from this kind of study.")
    with writing():
        person.refresh_from_db()
        if person.withdrawn or not person.number:
            return
        person.check_answers.all().delete()
        person.exclusion_events.all().delete()
        # A blank row in place of theirs, so that a field added later is erased too.
        Person(
            pk=person.pk,
            study=study,
            token=person.token,
            number=person.number,
            simulated=person.simulated,
            recruiter_hash=_keyed_hash(study, person.recruiter_id) if person.recruiter_id else "",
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

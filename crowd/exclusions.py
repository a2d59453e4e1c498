"""Leave a person's work out of the results, or put it back. Nothing is deleted."""

from crowd import hooks, withdrawal
from crowd.models import PSEUDONYM, ExclusionEvent, Person, Study
from foundation import audit
from foundation.db import writing
from foundation.errors import UserError


def find_person(study: Study, name: str, *, consented: bool = True) -> Person:
    """By pseudonym, or else by recruiter id."""
    people = study.people.exclude(number=None) if consented else study.people.all()
    numbered = PSEUDONYM.fullmatch(name)
    person = people.filter(number=int(numbered[1])).first() if numbered else None
    if person := person or (people.filter(recruiter_id=name).first() if name else None):
        return person
    if name and (person := withdrawal.find_withdrawn(study, name)):
        return person
    raise UserError(
        f"'{study.name}' has nobody called '{name}'. Give a name such as p0001, as in its table "
        f"of {study.design.person_noun}s, or the id from their link."
    )


def find_to_erase(study: Study, name: str) -> Person:
    """It cannot be undone, so a name that fits two people is refused."""
    person = find_person(study, name, consented=False)
    if study.people.filter(recruiter_id=name).exclude(pk=person.pk).exists():
        raise UserError(
            f"'{name}' is one person's number and another's id. "
            "Erase the right one from the study's list of people."
        )
    return person


def exclude(person: Person, *, by: str, reason: str) -> None:
    if not reason.strip():
        raise UserError("Give a reason for the exclusion. It is kept with the study.")
    _set_excluded(person, True, by, reason)


def restore(person: Person, *, by: str, reason: str = "") -> None:
    _set_excluded(person, False, by, reason)


def _set_excluded(person: Person, excluded: bool, by: str, reason: str) -> None:
    with writing():
        person.refresh_from_db()
        if person.withdrawn:
            raise UserError(f"{person.pseudonym} has withdrawn, and has no data left.")
        if person.excluded == excluded:
            raise UserError(f"{person.pseudonym} is {'already' if excluded else 'not'} excluded.")
        person.excluded = excluded
        person.save(update_fields=["excluded"])
        ExclusionEvent.objects.create(
            person=person, excluded=excluded, by=by, reason=reason.strip()
        )
        hooks.standing_changed.send(Person, person=person)
        # Not the reason, which an erasure must be able to remove.
        study, action = person.study, "excluded" if excluded else "restored"
        audit.record(
            study.project, by=by, action=action, subject=study.name, detail=person.pseudonym
        )

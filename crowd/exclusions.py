"""Leave a person's work out of the results, or put it back. Nothing is deleted."""

from crowd import hooks, twins, withdrawal
from crowd.ids import id_key
from crowd.models import PSEUDONYM, ExclusionEvent, Person, Study
from foundation import audit
from foundation.db import writing
from foundation.errors import UserError


def find_person(study: Study, name: str) -> Person:
    """Someone who has consented, by pseudonym, or else by recruiter id in any spelling."""
    if person := _by_number(study, name):
        return person
    found = list(twins.with_id(study, name).exclude(number=None))
    found = (
        [one for one in found if one.recruiter_id == name]
        or [one for one in found if one.id_key == id_key(name)]
        or found
    )
    if len(found) > 1:
        raise UserError(f"'{name}' is the id of {withdrawal.names(found)}. Give one of those.")
    return found[0] if found else _withdrawn(study, name)


def find_to_erase(study: Study, name: str) -> list[Person]:
    """An id finds all its records. A name that fits two people is refused: there is no undoing."""
    person, found = _by_number(study, name), list(twins.with_id(study, name))
    if person and any(one != person for one in found):
        raise UserError(
            f"'{name}' is one person's number and another's id. "
            "Erase the right one from the study's list of people."
        )
    return [person] if person else found or [_withdrawn(study, name)]


def _by_number(study: Study, name: str) -> Person | None:
    numbered = PSEUDONYM.fullmatch(name)
    return study.people.filter(number=int(numbered[1])).first() if numbered else None


def _withdrawn(study: Study, name: str) -> Person:
    if name and (person := withdrawal.find_withdrawn(study, name)):
        return person
    raise UserError(
        f"'{study.name}' has nobody called '{name}'. Give a name such as p0001, as in its table "
        f"of {study.design.person_noun}s, or the id from their link."
    )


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
        for one in [person, *twins.counterparts(person).exclude(excluded=excluded)]:
            _change(one, excluded, by, reason.strip())


def inherit(person: Person) -> None:
    """A new record of someone who is excluded starts excluded, be it imported or arrived."""
    if not person.recruiter_id:
        return
    events = ExclusionEvent.objects.filter(
        person__in=twins.counterparts(person).filter(excluded=True)
    )
    if event := events.last():
        _change(person, True, event.by, event.reason)


def _change(person: Person, excluded: bool, by: str, reason: str) -> None:
    person.excluded = excluded
    person.save(update_fields=["excluded"])
    ExclusionEvent.objects.create(person=person, excluded=excluded, by=by, reason=reason)
    hooks.standing_changed.send(Person, person=person)
    # Not the reason, which an erasure must be able to remove.
    study, action = person.study, "excluded" if excluded else "restored"
    detail = withdrawal.names([person])
    audit.record(study.project, by=by, action=action, subject=study.name, detail=detail)

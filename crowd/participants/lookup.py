"""Find the person whom a researcher names, by pseudonym or by recruiter id."""

from crowd.models import PSEUDONYM, Person, Study
from crowd.participants import duplicates, withdrawal
from crowd.participants.ids import id_key
from foundation.errors import UserError


def find_person(study: Study, name: str) -> Person:
    """Someone who has consented, by pseudonym, or else by recruiter id in any spelling."""
    if person := _find_by_number(study, name):
        return person
    found = list(duplicates.find_by_id(study, name).exclude(number=None))
    found = (
        [record for record in found if record.recruiter_id == name]
        or [record for record in found if record.id_key == id_key(name)]
        or found
    )
    if len(found) > 1:
        raise UserError(f"'{name}' is the id of {withdrawal.join_names(found)}. Give one of those.")
    return found[0] if found else _find_withdrawn_or_fail(study, name)


def find_to_erase(study: Study, name: str) -> list[Person]:
    """An id finds all its records. A name that matches two people is rejected as ambiguous."""
    person, found = _find_by_number(study, name), list(duplicates.find_by_id(study, name))
    if person and any(record != person for record in found):
        raise UserError(
            f"'{name}' is one person's number and another's id. "
            "Erase the right one from the study's list of people."
        )
    return [person] if person else found or [_find_withdrawn_or_fail(study, name)]


def _find_by_number(study: Study, name: str) -> Person | None:
    numbered = PSEUDONYM.fullmatch(name)
    return study.people.filter(number=int(numbered[1])).first() if numbered else None


def _find_withdrawn_or_fail(study: Study, name: str) -> Person:
    if name and (person := withdrawal.find_withdrawn(study, name)):
        return person
    raise UserError(
        f"'{study.name}' has nobody called '{name}'. Give a name such as p0001, as in its table "
        f"of {study.design.person_noun}s, or the id from their link."
    )

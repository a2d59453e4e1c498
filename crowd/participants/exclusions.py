"""Exclude a person's work from the results, or restore it. Nothing is deleted."""

from crowd import signals
from crowd.models import ExclusionEvent, Person
from crowd.participants import duplicates
from crowd.studies.lifecycle import log_event
from foundation.db.transactions import writing
from foundation.errors import UserError


def exclude(person: Person, *, by: str, reason: str) -> None:
    if not reason.strip():
        raise UserError("Give a reason for the exclusion. It is stored with the study.")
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
        for record in [person, *duplicates.find_counterparts(person).exclude(excluded=excluded)]:
            _record_change(record, excluded, by, reason.strip())


def inherit_exclusion(person: Person) -> None:
    """A new record of an excluded person starts excluded, whether it was imported or arrived."""
    if not person.recruiter_id:
        return
    events = ExclusionEvent.objects.filter(
        person__in=duplicates.find_counterparts(person).filter(excluded=True)
    )
    if event := events.last():
        _record_change(person, True, event.by, event.reason)


def _record_change(person: Person, excluded: bool, by: str, reason: str) -> None:
    person.excluded = excluded
    person.save(update_fields=["excluded"])
    ExclusionEvent.objects.create(person=person, excluded=excluded, by=by, reason=reason)
    signals.standing_changed.send(Person, person=person)
    # Not the reason, which an erasure must be able to remove.
    log_event(person.study, by, "excluded" if excluded else "restored", person.display_name)

"""Record that a submission was returned or timed out. Nothing is deleted."""

from crowd import signals
from crowd.models import Person
from foundation.db.transactions import writing


def mark_returned(person: Person, *, timed_out: bool) -> bool:
    """Release their slots or their seat, and leave their work out. False if nothing changed."""
    return _set_returned(
        person, Person.Returned.TIMED_OUT if timed_out else Person.Returned.RETURNED
    )


def mark_reinstated(person: Person) -> bool:
    """The submission is valid after all, so their work counts wherever there is still room."""
    return _set_returned(person, "")


def _set_returned(person: Person, returned: str) -> bool:
    with writing():
        person.refresh_from_db()
        if person.returned == returned:
            return False
        person.returned = returned
        person.save(update_fields=["returned"])
        if not person.withdrawn:
            signals.standing_changed.send(Person, person=person)
        return True

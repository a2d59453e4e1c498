"""How a person leaves: their completion code, and the link back to their recruiter."""

from typing import NamedTuple

from crowd import recruiters
from crowd.models import Person, Study
from crowd.recruiters.base import Outcome


class Exit(NamedTuple):
    outcome: Outcome
    code: str
    url: str
    site: str


def build_exit(study: Study, outcome: Outcome, person: Person | None = None) -> Exit:
    recruiter = recruiters.get_recruiter(study, simulated=bool(person and person.simulated))
    code = (person.completion_code if person else "") or recruiter.codes(study).for_outcome(outcome)
    return Exit(outcome, code, recruiter.exit_url(study, outcome, code, person), recruiter.title)


def get_outcome(person: Person) -> Outcome | None:
    """None while they may still work."""
    if person.withdrawn:
        return Outcome(person.last_outcome)
    if person.finished_at:
        failed = person.attention == Person.Attention.FAILED
        return Outcome.FAILED_CHECK if failed else Outcome.FINISHED
    if person.declined_at:
        return Outcome.NO_CONSENT
    if person.excluded:
        return outcome_if_stopped(person)
    return Outcome.NO_WORK if person.turned_away else None


def outcome_if_stopped(person: Person) -> Outcome:
    """A person whom a researcher stops is still paid, but only work earns the success code."""
    return Outcome.FINISHED if has_worked(person) else Outcome.NO_WORK


def has_worked(person: Person) -> bool:
    if person.withdrawn:
        return person.had_worked
    return bool(person.finished_at or person.study.design.work_done([person]).get(person.pk))

"""Whether Prolific's policy allows refusing payment.

This is separate from whether a person's data is used: an exclusion is never grounds.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from crowd.models import CheckAnswer, Person, Study
from foundation.batches import batched
from foundation.wording import count

ACCEPTED_KINDS = ("instruction", "nonsense")
SHORT_STUDY_MINUTES = 5
PEOPLE_PER_QUERY = 500


class Verdict(NamedTuple):
    may_refuse: bool
    worked: bool
    """Whether any work of theirs was stored, even if it has since been left out or erased."""
    reason: str

    @property
    def may_ask_to_return(self) -> bool:
        """A return is unpaid, so it must not bypass the policy for someone who worked."""
        return self.may_refuse or not self.worked


def failures_needed(study: Study) -> int:
    """A study of unknown length gets the rule that favours the participant."""
    return 1 if 0 < study.document.recruiting.minutes < SHORT_STUDY_MINUTES else 2


def get_verdict(person: Person) -> Verdict:
    return get_verdicts(person.study, [person])[person.pk]


def get_verdicts(study: Study, people: Iterable[Person]) -> dict[int, Verdict]:
    """By person id."""
    needed, found = failures_needed(study), {}
    for chunk in batched(people, PEOPLE_PER_QUERY):
        work = study.design.work_done(chunk)
        wrong = CheckAnswer.objects.filter(person__in=chunk, correct=False)
        failed = Counter(wrong.filter(kind__in=ACCEPTED_KINDS).values_list("person", flat=True))
        for person in chunk:
            worked = bool(person.had_worked or person.finished_at or work.get(person.pk))
            found[person.pk] = _judge(person, worked, failed[person.pk], needed)
    return found


def _judge(person: Person, worked: bool, failed: int, needed: int) -> Verdict:
    checks = f"{count(failed, 'attention check')} of a kind that Prolific accepts"
    if failed >= needed:
        return Verdict(True, worked, f"You may refuse payment: they failed {checks}.")
    if failed:
        reason = (
            f"Pay them: they failed {checks}, and a study of {SHORT_STUDY_MINUTES} minutes or "
            f"more needs {needed} failures."
        )
    else:
        reason = _explain_no_grounds(person, worked)
    return Verdict(False, worked, reason)


def _explain_no_grounds(person: Person, worked: bool) -> str:
    if person.withdrawn:
        return (
            "Do not reject: withdrawing, or having one's data erased, is not grounds for rejection."
        )
    if person.attention == Person.Attention.FAILED:
        return (
            "Pay them: the check that they failed tests knowledge or memory, which Prolific does "
            "not accept as grounds."
        )
    if not worked and (person.declined_at or person.turned_away):
        what = "did not consent" if person.declined_at else "found no work left"
        return f"Do not reject: they {what}, so ask them to return the submission."
    if person.excluded:
        return "Pay them: leaving out their data is not grounds for refusing payment."
    if person.finished_at:
        return "Pay them: they finished, and failed no check that Prolific accepts as grounds."
    return (
        "Do not reject: they have not finished here, which an outage of this server can cause. "
        "Pay for their time, or ask them what happened."
    )

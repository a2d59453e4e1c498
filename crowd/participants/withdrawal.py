"""Withdrawal by the person, and erasure by a researcher. Nothing else deletes answers."""

from collections.abc import Iterable

from crowd import recruiters, signals
from crowd.models import Person, Study
from crowd.participants import completion, duplicates, exclusions
from crowd.participants.ids import both_keys, id_key
from crowd.recruiters.base import Outcome
from crowd.studies.lifecycle import log_event
from foundation.accounts import researchers
from foundation.db import secure_delete
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import erasure_log

UNPROVEN_REASON = (
    "Someone withdrew under this id. Erase this record if it was them, or else restore it."
)


def withdraw(person: Person) -> None:
    """Anyone can type an id, so labels imported under an unproven one are only excluded."""
    with writing():
        person.refresh_from_db()
        if not person.number or person.withdrawn:
            return
        by = f"the {person.study.design.person_noun}"
        recruiter = recruiters.get_recruiter(person.study, simulated=person.simulated)
        is_proven = recruiter.proves_id(person, person.submission_id, *person.earlier_submissions)
        for record in include_counterparts(person):
            if is_proven or record == person:
                _erase(record, completion.get_outcome(record) or Outcome.NO_CONSENT, by, "withdrew")
                continue
            record.refresh_from_db()
            if not record.excluded:
                exclusions.exclude(record, by=by, reason=UNPROVEN_REASON)


def erase(*people: Person, by: str) -> list[Person]:
    """On request, also for someone who never consented and so left only an id.

    Returns every record that it erased.
    """
    with writing():
        for person in people:
            person.refresh_from_db()
        if not (records := include_counterparts(*people)):
            raise UserError(f"The data of {join_names(people)} is already erased.")
        for record in records:
            outcome = completion.get_outcome(record) or completion.outcome_if_stopped(record)
            _erase(record, outcome, by, "erased")
        return records


def include_counterparts(*people: Person) -> list[Person]:
    """The records to erase for these people, including any that hold their imported labels."""
    present = [person for person in people if not person.withdrawn]
    others = [record for person in present for record in duplicates.find_counterparts(person)]
    return list(dict.fromkeys([*present, *others]))


def join_names(people: Iterable[Person]) -> str:
    return " and ".join(dict.fromkeys(person.display_name for person in people))


def describe_erasure(erased: list[Person]) -> str:
    """What an erasure did, for the researcher."""
    message = f"The data of {join_names(erased)} is erased."
    if left := [record for person in erased for record in duplicates.find_unerased_records(person)]:
        message += (
            f" The data of {join_names(left)} is not, though their id differs only in spelling. "
            "If they are the same person, erase them too."
        )
    return message


def _erase(person: Person, outcome: Outcome, by: str, action: str) -> None:
    person.refresh_from_db()
    study, known_by = person.study, {"token_hash": researchers.hash_token(person.token)}
    if person.visit_since and person.recruiter_id:  # A backup may hold them under an earlier token.
        known_by["id_hash"] = duplicates.hash_id(study, person.recruiter_id)
    _blank_record(person, outcome)
    log_event(study, by, action, person.display_name)
    erasure_log.record(erasure_log.PERSON, withdrew=action == "withdrew", **known_by)


def _blank_record(person: Person, outcome: Outcome) -> None:
    """Keep only their number, what is needed to pay them, and a hash that prevents a restart."""
    study = person.study
    had_worked = completion.has_worked(person)
    person.check_answers.all().delete()
    person.exclusion_events.all().delete()
    person.browsers.all().delete()
    own, links = both_keys(person.recruiter_id)[0], study.personal_links.all()
    links.filter(pk__in=[link.pk for link in links if id_key(link.name) == own]).delete()
    # Replace the whole row, so that a field added later is erased too.
    Person(
        pk=person.pk,
        study=study,
        token=person.token,
        number=person.number,
        simulated=person.simulated,
        recruiter_hash=person.recruiter_id and duplicates.hash_id(study, person.recruiter_id),
        submission_id=person.submission_id,
        # Until it is confirmed, the last submission may be made up, and an earlier one be theirs.
        earlier_submissions=person.earlier_submissions if person.unverified_submissions else [],
        unverified_submissions=person.unverified_submissions,
        visit=person.visit,
        returned=person.returned,
        completion_code=person.completion_code,
        had_worked=had_worked,
        last_outcome=outcome,
        arrived_at=None,
        withdrawn=True,
    ).save()
    person.refresh_from_db()
    signals.withdrawing.send(Person, person=person)
    signals.withdrawn.send(Person, person=person, study=study)
    secure_delete.empty_log_soon()


def find_withdrawn(study: Study, recruiter_id: str) -> Person | None:
    return next(iter(list_withdrawn(study, recruiter_id)), None)


def list_withdrawn(study: Study, recruiter_id: str) -> list[Person]:
    """The erased records of an id, in any spelling. One that was imported comes last."""
    hashes = duplicates.hash_spellings(study, recruiter_id)
    found = study.people.exclude(recruiter_hash="").filter(recruiter_hash__in=hashes)
    imported = duplicates.hash_id(study, both_keys(recruiter_id)[1])
    return sorted(found, key=lambda record: (record.recruiter_hash == imported, record.pk))

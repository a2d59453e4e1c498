"""Imported coders' identities. If one person were taken for two, their labels would count twice."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.dispatch import receiver

from annotation.assignment import conflicts
from annotation.assignment.rules import ANSWERS, VOIDED
from annotation.importing import parser
from annotation.importing.faces import IDS_PER_QUERY
from annotation.importing.parser import Answer
from annotation.models import Bar, Label
from annotation.scheme import is_labelling
from crowd.models import Person, Study
from crowd.participants import duplicates
from crowd.participants.ids import IMPORTED, both_keys, id_key
from crowd.signals import created
from foundation import jobs
from foundation.batches import batched
from foundation.db.transactions import lock, writing
from foundation.tables.spec import Column


def unify_ids(study: Study, answers: list[Answer]) -> int:
    """Give each answer its coder's first spelling of the id. Returns how many ids that changed."""
    people = study.people.filter(recruiter_id__startswith=IMPORTED).order_by("-pk")
    earlier = [
        coder.removeprefix(IMPORTED) for coder in people.values_list("recruiter_id", flat=True)
    ]
    first, stored, respelt = {id_key(coder): coder for coder in earlier}, set(earlier), set()
    _reject_lost_zeros(answers, stored)
    for answer in answers:
        spelling = first.setdefault(id_key(answer.coder), answer.coder)
        if spelling != answer.coder and answer.coder not in stored:
            respelt.add(answer.coder)
            answer.coder = spelling
    return len(respelt)


def _reject_lost_zeros(answers: list[Answer], earlier: set[str]) -> None:
    """007 and 7 in one table are two coders. In two, a spreadsheet may have saved it again."""
    given = {answer.coder: answer for answer in reversed(answers)}
    absent = {coder.lstrip("0"): coder for coder in earlier - given.keys() if coder.isdecimal()}
    parser.raise_problems(
        [
            f"{answer.where}: the coder {coder} may be {other}, who was imported before, since "
            f"spreadsheets drop leading zeros. Write {other}; or if they are two people, give "
            "this one another id."
            for coder, answer in reversed(given.items())
            if coder not in earlier and (other := absent.get(coder.lstrip("0")))
        ]
    )


def people_column(study: Study) -> tuple[dict[str, Column], dict[int, dict[str, Any]]]:
    """Marks imported coders in the table of coders."""
    if not is_labelling(study):
        return {}, {}
    people = study.people.filter(withdrawn=False).values_list("pk", "recruiter_id")
    marks = {pk: {"imported": own_id.startswith(IMPORTED)} for pk, own_id in people}
    column = Column("Whether the coder is known only from an imported table.", "boolean")
    return {"imported": column}, marks


@receiver(created)
def on_created(person: Person, **signal: Any) -> None:
    """Someone who was imported and then comes by a link has two records."""
    if person.recruiter_id:
        for imported in duplicates.find_counterparts(person):
            bar_duplicates(imported, person, _faces_of(imported))


@jobs.job(
    "one-place-per-person",
    "Matching imported coders with recruited ones",
    jobs.Owner("study_id", Study),
)
def bar_all_duplicates(study_id: int) -> None:
    """For the pairs that release 0.1.0 let label the same faces."""
    study = Study.objects.get(pk=study_id)
    for imported, arrived in find_pairs(study, study.people.filter(id_key__startswith=IMPORTED)):
        bar_duplicates(imported, arrived, _faces_of(imported))


def find_pairs(study: Study, imported: Iterable[Person]) -> Iterator[tuple[Person, Person]]:
    """Each of these imported records, with each record that arrived under its id."""
    for some in batched(imported, IDS_PER_QUERY):
        own = {both_keys(person.recruiter_id)[0]: person for person in some}
        for arrived in study.people.filter(id_key__in=own).order_by("pk"):
            yield own[str(arrived.id_key)], arrived


def bar_duplicates(imported: Person, arrived: Person, face_ids: Iterable[int]) -> None:
    """Bar one of a person's two records from each face, so that they fill only one of its slots.

    An answer given in this study is kept if it can count, and otherwise the imported one.
    """
    both = [imported.pk, arrived.pk]
    for some in batched(face_ids, IDS_PER_QUERY):
        with writing():
            lock(Person.objects.filter(pk__in=both))
            if Person.objects.filter(pk__in=both, withdrawn=True).exists():
                return
            settled = Bar.objects.filter(person__in=both, face__in=some)
            faces = set(some) - set(settled.values_list("face", flat=True))
            given = Label.objects.filter(coder=arrived.pk, item__face__in=faces, kind__in=ANSWERS)
            given = given.exclude(status__in=VOIDED.values())
            answered = set(given.values_list("item__face", flat=True))
            conflicts.bar(imported, answered)
            conflicts.bar(arrived, faces - answered)


def _faces_of(imported: Person) -> list[int]:
    return list(Label.objects.filter(coder=imported.pk).values_list("item__face", flat=True))

"""Someone who was imported and also came by a link has two records, but one slot on each face.

One of the two records is barred from every face that the imported one labelled.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from django.dispatch import receiver

from annotation.assignment import conflicts
from annotation.assignment.rules import ANSWERS, VOIDED
from annotation.models import Bar, Label
from crowd.models import Person, Study
from crowd.participants import duplicates
from crowd.participants.ids import IMPORTED, both_keys
from crowd.signals import created
from foundation import jobs
from foundation.batches import batched
from foundation.db.transactions import lock, writing

IDS_PER_QUERY = 900


@receiver(created)
def on_created(person: Person, **signal: Any) -> None:
    if person.recruiter_id:
        for imported in duplicates.counterparts(person):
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
    """An answer given in this study is kept if it can count, and otherwise the imported one."""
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

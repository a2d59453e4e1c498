"""Bar a person from given faces, so that nobody labels their own upload."""

from collections.abc import Iterable

from annotation.assignment import ledger
from annotation.assignment.rules import OFFERED
from annotation.models import Bar, Label
from crowd.models import Person
from foundation.db.transactions import lock, writing
from foundation.tables.statuses import Status


def bar(person: Person, face_ids: Iterable[int]) -> None:
    """Works before they consent or the faces join their study, and can be repeated.

    A face that they hold is released, and a label that they gave it stops counting.
    """
    face_ids = list(face_ids)
    with writing():
        lock(Person.objects.filter(pk=person.pk))  # They may be claiming one of these.
        Bar.objects.bulk_create(
            (Bar(person=person, face_id=face) for face in face_ids), ignore_conflicts=True
        )
        labels = Label.objects.filter(coder=person.pk, item__face__in=face_ids)
        for item_id in list(labels.values_list("item", flat=True)):
            ledger.settle(item_id)
        labels.filter(status=OFFERED).update(status=Status.EXPIRED)

"""Free the slots whose time has run out, whose coder no longer counts or whose image is hidden."""

from typing import Any

from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from annotation.assignment import ledger
from annotation.assignment.rules import OFFERED
from annotation.models import Coder, Item, Label
from corpus.signals import visibility_changed
from crowd.models import Person
from crowd.signals import standing_changed
from crowd.studies.designs import NextPage
from foundation import jobs
from foundation.db.transactions import writing
from foundation.tables.statuses import Status


@jobs.periodic
def release_everywhere() -> None:
    """So that slots are freed even when no coder is asking for one."""
    now = timezone.now()
    overdue = Coder.objects.filter(Q(holds_until__lte=now) | Q(pending_until__lte=now))
    for pool_id in set(overdue.values_list("pool", flat=True)):
        while ledger.overdue_coders(pool_id, now, 1):
            with writing():
                ledger.release_overdue(pool_id, now)


def vacancy(pool_id: int, person_id: int | None = None) -> NextPage:
    if ledger.overdue_coders(pool_id, now := timezone.now(), 1):
        with writing():
            ledger.release_overdue(pool_id, now)
    if ledger.find_free_slot(pool_id, person_id):
        return NextPage.WORK
    return NextPage.WAIT if ledger.has_held_faces_for(pool_id, person_id) else NextPage.NO_WORK


@receiver(standing_changed)
def on_standing_changed(person: Person, **signal: Any) -> None:
    if person.attention != Person.Attention.PENDING:
        Coder.objects.filter(pk=person.pk).update(pending_until=None, idle=False)
    ledger.settle_coder(person.pk)


@receiver(visibility_changed)
def on_visibility_changed(image_ids: list[int], **signal: Any) -> None:
    items = Item.objects.filter(face__image__in=image_ids)
    for item_id in items.values_list("pk", flat=True):
        ledger.settle(item_id)
    Label.objects.filter(item__in=items, status=OFFERED).update(status=Status.EXPIRED)

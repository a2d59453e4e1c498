"""Places that come back: by time, by a coder's standing, or by an image's visibility."""

from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from annotation.assignment import ledger
from annotation.assignment.rules import OFFERED
from annotation.models import Coder, Item, Label
from crowd.models import Person
from crowd.studies.designs import Step
from foundation.db.transactions import writing
from foundation.tables.statuses import FaceState, Status

RELEASES_PER_REQUEST = 10
"""Bounds what one request does for others; the worker and later requests do the rest."""


def release_overdue(pool_id: int, now: datetime, present: int | None = None) -> None:
    for coder_id, pending in ledger.overdue_coders(pool_id, now, RELEASES_PER_REQUEST):
        if coder_id == present:
            continue
        if pending:
            ledger.set_idle(coder_id, True)
        else:
            ledger.release_holds(coder_id)


def release_everywhere() -> None:
    """The worker's chore, so that places come back even when nobody is asking for them."""
    now = timezone.now()
    overdue = Coder.objects.filter(Q(holds_until__lte=now) | Q(pending_until__lte=now))
    for pool_id in set(overdue.values_list("pool", flat=True)):
        while ledger.overdue_coders(pool_id, now, 1):
            with writing():
                release_overdue(pool_id, now)


def vacancy(pool_id: int, person_id: int | None = None) -> Step:
    if ledger.overdue_coders(pool_id, now := timezone.now(), 1):
        with writing():
            release_overdue(pool_id, now)
    return Step.WORK if ledger.free_slot(pool_id, person_id) else prospect(pool_id, person_id)


def prospect(pool_id: int, person_id: int | None = None) -> Step:
    """With no slot to be had: WAIT if a face that this person could take may yet come back."""
    still_open = ledger.face_counts(pool_id).get(FaceState.OPEN, 0)
    out_of_reach = ledger.open_faces_out_of_reach(pool_id, person_id)
    return Step.WAIT if still_open > out_of_reach else Step.NO_WORK


def on_standing_changed(person: Person, **signal: Any) -> None:
    if person.attention != Person.Attention.PENDING:
        Coder.objects.filter(pk=person.pk).update(pending_until=None, idle=False)
    ledger.settle_coder(person.pk)


def on_visibility_changed(image_ids: list[int], **signal: Any) -> None:
    items = Item.objects.filter(face__image__in=image_ids)
    for item_id in items.values_list("pk", flat=True):
        ledger.settle(item_id)
    Label.objects.filter(item__in=items, status=OFFERED).update(status=Status.EXPIRED)

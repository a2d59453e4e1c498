"""Erase labels: those of an image that is being erased, and those of a coder who withdraws."""

from collections import Counter, defaultdict
from typing import Any

from django.dispatch import receiver

from annotation import image_reports
from annotation.assignment import ledger
from annotation.models import Bar, Coder, ErasedTask, Item, Label
from corpus.moderation.erasure import images_erasing
from crowd.models import Person
from crowd.signals import withdrawing
from foundation.db.transactions import lock, select_for_update


@receiver(images_erasing)
def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    """Coders keep the credit for their work."""
    items = Item.objects.filter(face__image__in=image_ids)
    lock(items)
    labels = Label.objects.filter(item__in=items)
    tallies: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for pool_id, state in items.exclude(pool=None).values_list("pool", "state"):
        tallies[pool_id][f"face:{state}"] -= 1
    for pool_id, status in labels.values_list("item__pool", "status"):
        if status not in ledger.UNTALLIED:
            tallies[pool_id][f"label:{status}"] -= 1
    for pool_id, tally in tallies.items():
        ledger.add_to_tally(pool_id, tally)

    ErasedTask.objects.bulk_create(
        ErasedTask(id=task, coder_id=coder) for task, coder in labels.values_list("pk", "coder")
    )
    undoing = Coder.objects.filter(pk__in=labels.values("coder"), last_label_id__in=labels)
    undoing.update(last_label_id=None)
    items.delete()


@receiver(withdrawing)
def on_withdrawing(person: Person, **signal: Any) -> None:
    Bar.objects.filter(person=person).delete()  # A bar says which picture they uploaded.
    image_reports.anonymise(person)
    if not select_for_update(Coder.objects.filter(pk=person.pk)).first():
        return
    # The rules free their slots first: deleting a label would leave its slot taken.
    ledger.settle_coder(person.pk)
    statuses = Counter(Label.objects.filter(coder=person.pk).values_list("status", flat=True))
    ledger.add_to_tally(
        person.study_id,
        {f"label:{key}": -n for key, n in statuses.items() if key not in ledger.UNTALLIED},
    )
    Coder.objects.filter(pk=person.pk).delete()

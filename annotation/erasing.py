"""Let go of faces whose images are being erased. Coders keep the credit for their work."""

from collections import Counter, defaultdict
from typing import Any

from annotation import ledger
from annotation.models import Coder, ErasedTask, Item, Label


def on_images_erasing(image_ids: list[int], **signal: Any) -> None:
    items = Item.objects.filter(face__image__in=image_ids)
    labels = Label.objects.filter(item__in=items)
    tallies: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for pool_id, state in items.values_list("pool", "state"):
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

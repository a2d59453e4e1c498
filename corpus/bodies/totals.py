"""A collection's running counts, and a version that changes whenever its data may have."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import F, Max
from django.dispatch import receiver

from corpus.bodies.models import Total
from corpus.gathering.models import Run
from corpus.models import Collection, Image, ImageOccurrence
from corpus.signals import visibility_changed

CHANGES = "changes"


def add(collection_id: int, counts: Mapping[str, int] | None = None) -> None:
    """Call it inside the transaction of any change to boxes or labels."""
    for key, number in {**(counts or {}), CHANGES: 1}.items():
        Total.objects.get_or_create(collection_id=collection_id, key=key)
        Total.objects.filter(collection=collection_id, key=key).update(count=F("count") + number)


def read_totals(collection_id: int) -> Counter[str]:
    return Counter(dict(Total.objects.filter(collection=collection_id).values_list("key", "count")))


def version(collection_id: int) -> str:
    counts = ("image_count", "cropped_count", "face_count")
    collection_counts = Collection.objects.values_list(*counts).get(pk=collection_id)
    # An image that is found again adds an occurrence and changes no count.
    newest = ImageOccurrence.objects.aggregate(pk=Max("pk"))["pk"]
    # A set's labels, and a failed download, add neither.
    runs = Run.objects.filter(collection=collection_id).order_by("pk")
    gathered = list(runs.values_list("fingerprint", "entry_counts"))
    return f"{collection_counts}:{newest}:{gathered}:{read_totals(collection_id)[CHANGES]}"


@receiver(visibility_changed)
def on_images_changed(image_ids: list[int], **signal: Any) -> None:
    for pk in set(Image.objects.filter(pk__in=image_ids).values_list("collection", flat=True)):
        add(pk)

"""Discard bad crops from every study and its results, or restore them. Nothing is deleted."""

from collections.abc import Iterable

from django.db.models import F

from corpus import collections, signals
from corpus.models import Collection, Face, Image
from foundation.db.transactions import writing
from foundation.wording import count


def set_discarded(
    collection: Collection, face_ids: Iterable[int], discarded: bool, *, by: str
) -> int:
    """Returns how many changed."""
    with writing():
        # By id only: filtering by collection too can make SQLite scan all its faces.
        found = Face.objects.filter(pk__in=list(face_ids))
        faces = [f for f in found if f.collection_id == collection.pk and f.discarded != discarded]
        if not faces:
            return 0
        Face.objects.filter(pk__in=[face.pk for face in faces]).update(discarded=discarded)
        Collection.objects.filter(pk=collection.pk).update(
            discarded_count=F("discarded_count") + (len(faces) if discarded else -len(faces))
        )
        signals.visibility_changed.send(Image, image_ids=sorted({face.image_id for face in faces}))
        detail = f"{count(len(faces), 'face')}: {', '.join(str(face.pk) for face in faces)}"
        collections.log(collection, by, "discarded" if discarded else "put back", detail)
    return len(faces)

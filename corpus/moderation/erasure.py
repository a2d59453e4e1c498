"""Erase images permanently, such as when a participant withdraws."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum
from django.dispatch import Signal

from corpus.models import Collection, Face, Image, Report
from corpus.moderation import visibility
from foundation.db.transactions import writing

images_erasing = Signal()
"""Images and their faces are about to be deleted. Argument: `image_ids`.

Receivers run in the same transaction, and delete their own rows that refer to them.
"""


def erase_images(image_ids: Iterable[int]) -> None:
    """Unknown ids are ignored. Files are deleted after the transaction commits."""
    with writing():
        images = Image.objects.filter(pk__in=list(image_ids))
        if not (existing := list(images)):
            return
        images_erasing.send(Image, image_ids=[image.pk for image in existing])
        files = {image.stored_name: image.sha256 for image in existing}
        files.update(Face.with_wholes.filter(image__in=images).values_list("crop", "image__sha256"))
        _move_reports_to_copies(images)
        _subtract_from_totals(images)
        images.delete()
        transaction.on_commit(partial(delete_unused, files))


def _move_reports_to_copies(images: QuerySet[Image]) -> None:
    """A report also withholds the copies in other collections, so someone must still see it."""
    for report in Report.objects.filter(face__image__in=images):
        copies = Face.with_wholes.filter(image__in=visibility.find_copies(report.face.image))
        if other_face := copies.exclude(image__in=images).first():
            Report.objects.filter(pk=report.pk).update(face=other_face)


def _subtract_from_totals(images: QuerySet[Image]) -> None:
    faces = Face.objects.filter(image__in=images).values_list("collection", "discarded")
    discarded = Counter(collection for collection, is_discarded in faces if is_discarded)
    for row in images.values("collection").annotate(
        total=Count("pk"),
        cropped=Count("face_count"),
        faceless=Count("pk", filter=Q(face_count=0)),
        found=Sum("face_count", default=0),
    ):
        Collection.objects.filter(pk=row["collection"]).update(
            image_count=F("image_count") - row["total"],
            cropped_count=F("cropped_count") - row["cropped"],
            faceless_count=F("faceless_count") - row["faceless"],
            face_count=F("face_count") - row["found"],
            discarded_count=F("discarded_count") - discarded[row["collection"]],
        )


def delete_unused(files: dict[str, str]) -> None:
    """`files` maps each stored name to the SHA-256 of its image."""
    copies = Image.objects.filter(sha256__in=set(files.values()))
    in_use = {image.stored_name for image in copies}
    in_use.update(Face.with_wholes.filter(image__in=copies).values_list("crop", flat=True))
    for name in files.keys() - in_use:
        default_storage.delete(name)

"""Permanently remove an image from a whole project, such as when the person in it asks."""

from typing import Any, cast

from django.db.models import Exists, OuterRef

from corpus import signals
from corpus.models import Category, Image, ImageOccurrence, Takedown
from corpus.moderation import erasure, originals, visibility
from foundation import jobs
from foundation.accounts import audit_log
from foundation.db import secure_delete
from foundation.db.transactions import writing
from foundation.files import erasure_log
from foundation.models import Project
from foundation.wording import count

MAX_COMPARED_AT_ONCE = 12
"""More would keep a request waiting, and are left to the job."""
IMAGES_PER_BATCH = 200


def take_down(project: Project, sha256: str, stored_name: str, *, by: str) -> bool:
    """Delete every copy of the file, with its crops and their labels, and block adding it again.

    False if a job has yet to look for an upload's original.
    """
    others = originals.upload_hashes(stored_name) - {sha256}
    return take_down_all(project, [sha256, *sorted(others)], {}, by=by)


def take_down_all(
    project: Project, aliases: list[str], sizes: dict[str, str] | None, *, by: str
) -> bool:
    """`aliases` holds the SHA-256 of the file, and then those of its other encodings.

    `sizes` holds the original's size for each that is an upload's, and is None if that is unknown.
    """
    sha256 = aliases[0]
    with writing():
        hashes = visibility.equivalent_hashes(project.pk, set(aliases))
        uploads = visibility.find_uploads(project.pk, hashes)
        sizes = dict.fromkeys(aliases, originals.ANY_SIZE) if sizes is None else sizes
        sizes = sizes | {upload.sha256: originals.format_size(upload) for upload in uploads}
        Takedown.objects.bulk_create(
            (Takedown(project=project, sha256=h, original_size=sizes.get(h, "")) for h in hashes),
            ignore_conflicts=True,
        )
        _erase(project, sha256, hashes, by)
        if sizes_to_search := sorted(set(sizes.values())):
            key = f"{project.pk}:{sha256[:32]}"
            remove_originals.enqueue(key, project_id=project.pk, sizes=sizes_to_search, by=by)
        aliases = [sha256, *sorted(hashes - {sha256})]
        erasure_log.record(erasure_log.IMAGE, project=project.pk, hashes=aliases, sizes=sizes)
    if originals.find_candidates(project.pk, sizes_to_search)[MAX_COMPARED_AT_ONCE:].exists():
        return False
    remove_originals(project.pk, sizes_to_search, by)
    return True


@jobs.job(
    "find-originals", "Removing the originals of removed uploads", jobs.Owner("project_id", Project)
)
def remove_originals(project_id: int, sizes: list[str], by: str) -> None:
    project, last = Project.objects.get(pk=project_id), 0
    images = originals.find_candidates(project_id, sizes).order_by("pk")
    while batch := list(images.filter(pk__gt=last)[:IMAGES_PER_BATCH]):
        for sha256, stored_name in {image.sha256: image.stored_name for image in batch}.items():
            if find_taken_down(project, originals.upload_hashes(stored_name)):
                take_down_all(project, [sha256], {}, by=by)
        last = batch[-1].pk


def _erase(project: Project, sha256: str, hashes: set[str], by: str) -> None:
    images = visibility.project_images(project.pk).filter(sha256__in=hashes)
    collection_by_image = dict(images.values_list("pk", "collection"))
    image_ids = list(collection_by_image)
    replies = signals.takedown_started.send(
        Image, project=project, hashes=hashes, image_ids=image_ids
    )
    study_ids = {study_id for _, reply in replies for study_id in cast(Any, reply) or ()}
    _delete_emptied_categories(image_ids)
    erasure.erase_images(image_ids)
    signals.taken_down.send(Image, study_ids=study_ids)
    secure_delete.empty_log_soon()
    collections = count(len(set(collection_by_image.values())), "collection")
    audit_log.record(
        project,
        by=by,
        action="removed on request",
        subject=f"image {sha256[:12]}",
        detail=f"From {collections}, and the studies that used it.",
    )


def _delete_emptied_categories(image_ids: list[int]) -> None:
    """Delete categories left with no image. A folder is often named after the person in it."""
    occurrences = ImageOccurrence.objects.filter(image__in=image_ids)
    for collection_id, name in set(occurrences.values_list("image__collection", "category")):
        in_collection = Image.objects.filter(pk=OuterRef("image"), collection=collection_id)
        others = ImageOccurrence.objects.filter(Exists(in_collection), category=name).exclude(
            image__in=image_ids
        )
        if not others.exists():
            Category.objects.filter(collection=collection_id, name=name).delete()


def find_taken_down(project: Project, hashes: set[str]) -> set[str]:
    """The hashes that were taken down."""
    found = Takedown.objects.filter(project=project, sha256__in=hashes)
    return set(found.values_list("sha256", flat=True))

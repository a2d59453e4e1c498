"""Remove an image from the whole of a project, as when the person in it asks. It is for good."""

from contextlib import suppress
from typing import Any, cast

from django.db.models import Exists, OuterRef

from corpus import erasing, hooks
from corpus.models import Category, Image, Place, Takedown
from foundation import audit, erasures, scrubbing, storage
from foundation.db import writing
from foundation.models import Project
from foundation.wording import count


def take_down(project: Project, sha256: str, stored_name: str, *, by: str) -> None:
    """Every copy of the file goes, with its crops and their labels, and it cannot come back."""
    hashes = {sha256}
    with suppress(FileNotFoundError):
        content = storage.get(stored_name)
        hashes.update(form for make in hooks.other_forms if (form := make(content)))
    take_down_all(project, [sha256, *sorted(hashes - {sha256})], by=by)


def take_down_all(project: Project, forms: list[str], *, by: str) -> None:
    """`forms` holds the SHA-256 of the file, and then those of its other forms."""
    sha256, hashes = forms[0], set(forms)
    with writing():
        Takedown.objects.bulk_create(
            (Takedown(project=project, sha256=one) for one in hashes), ignore_conflicts=True
        )
        image_ids = [image.pk for image in copies(project, hashes)]
        replies = hooks.taking_down.send(Image, project=project, hashes=hashes, image_ids=image_ids)
        study_ids = {study_id for _, reply in replies for study_id in cast(Any, reply) or ()}
        _forget_categories(image_ids)
        erasing.erase_images(image_ids)
        hooks.taken_down.send(Image, study_ids=study_ids)
        scrubbing.empty_log_soon()
        audit.record(
            project,
            by=by,
            action="removed on request",
            subject=f"image {sha256[:12]}",
            detail=f"From {count(len(image_ids), 'collection')}, and the studies that used it.",
        )
        erasures.record(erasures.IMAGE, project=project.pk, hashes=forms)


def _forget_categories(image_ids: list[int]) -> None:
    """Those that will hold no other image. A folder is often named after the person in it."""
    doomed = Place.objects.filter(image__in=image_ids)
    for collection_id, name in set(doomed.values_list("image__collection", "category")):
        ours = Image.objects.filter(pk=OuterRef("image"), collection=collection_id)
        others = Place.objects.filter(Exists(ours), category=name).exclude(image__in=image_ids)
        if not others.exists():
            Category.objects.filter(collection=collection_id, name=name).delete()


def copies(project: Project, hashes: set[str]) -> list[Image]:
    twins = Image.objects.filter(sha256__in=hashes).select_related("collection")
    return [image for image in twins if image.collection.project_id == project.pk]


def among(project: Project, hashes: set[str]) -> set[str]:
    """Those that were taken down."""
    found = Takedown.objects.filter(project=project, sha256__in=hashes)
    return set(found.values_list("sha256", flat=True))

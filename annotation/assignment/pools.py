"""Create a study's pool of faces, and the order in which their slots are assigned."""

import hashlib
import struct
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from annotation.assignment import ledger
from annotation.models import SLOT_IDS_PER_ITEM, Item, KnownFace, Pool
from annotation.scheme import scheme_of
from corpus import collections, upload_jobs
from corpus.cropping import whole_images
from corpus.models import Collection, Face, Image
from corpus.moderation import visibility
from corpus.signals import takedown_started
from crowd.models import Study
from foundation.db.sql import insert_rows, large_cache, run_sql
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.progress import Progress
from foundation.tables.statuses import FaceState
from foundation.wording import count

FACES_PER_TRANSACTION = 10_000
QUOTAS_PER_WINDOW = 3
QUOTAS_PER_ROUND = 2


def check(study: Study, *, opening: bool) -> None:
    scheme = scheme_of(study)
    if not scheme.collection:
        raise UserError(
            "A labelling study needs a collection. "
            + by_audience(
                command="Give --collection, or set labelling.collection.", page="Choose one."
            )
        )
    collection = collection_of(study)
    if not opening:
        return
    if upload_jobs.is_adding(collection):
        raise UserError(f"Images are still being added to '{collection.name}'. Wait for that.")
    if scheme.unit == "image":
        if not count_faces(study):
            raise UserError(f"'{collection.name}' has no images, so there is nothing to label.")
    elif collection.uncropped_count:
        raise UserError(
            f"'{collection.name}' has {count(collection.uncropped_count, 'image')} still to crop. "
            + by_audience(
                command=f"Run: facetally images crop {collection.name}", page="See its page."
            )
        )
    elif not _faces(study, collection).filter(discarded=False).exists():
        large = f" of {scheme.min_face_pixels} pixels or more" if scheme.min_face_pixels else ""
        raise UserError(f"'{collection.name}' has no faces{large}, so there is nothing to label.")


def prepare(study: Study, progress: Progress) -> None:
    scheme = scheme_of(study)
    collection = collection_of(study)
    if scheme.unit == "image":
        whole_images.add_whole_image_boxes(collection, progress)
    faces = _faces(study, collection).order_by("pk")
    total = faces.count()
    with writing():
        pool, _ = Pool.objects.get_or_create(
            study=study, defaults={"collection": collection, "places": scheme.labels_per_face}
        )
    done = Item.objects.filter(pool=pool).count()
    with large_cache():
        while added := _add_next_batch(pool, faces, study.document.seed, total, scheme.quota):
            done += added
            progress("Preparing the faces", done, total)


def draw_turns(identity: str, slot_count: int, total: int, quota: int) -> tuple[float, ...]:
    """When each of a face's slots comes up.

    The face gets a random position, and its slots scatter over a window after that. Faces then
    finish steadily and in random order, and the window, several quotas wide, mixes the coders.

    The last faces come in rounds instead: each once, then each again. Scattered, they would leave
    the last coder with several slots of one face, of which a coder can fill only one.
    """
    digest = hashlib.shake_128(identity.encode()).digest(4 * (slot_count + 1))
    position, *offsets = struct.unpack(f"<{slot_count + 1}I", digest)
    position *= total / 2**32
    window, last = min(QUOTAS_PER_WINDOW * quota, total / 2), min(QUOTAS_PER_ROUND * quota, total)
    if position < total - last:
        return tuple([position + offset * window / 2**32 for offset in offsets])
    return tuple([position + window + slot * last for slot in range(slot_count)])


def count_faces(study: Study) -> int:
    """How many faces, or whole images, the study would ask about if it opened now."""
    scheme = scheme_of(study)
    collection = collection_of(study)
    if scheme.unit == "image" and not scheme.min_face_pixels:
        return collection.image_count
    if scheme.unit == "image":
        return collection.images.filter(height__gte=scheme.min_face_pixels).count()
    # Each count stays within an index: the exceptions are subtracted from the stored total.
    large = {"h__gte": scheme.min_face_pixels}
    small = collection.faces.filter(h__lt=scheme.min_face_pixels).count()
    discarded = Face.with_wholes.filter(collection=collection, discarded=True, **large).count()
    known = KnownFace.objects.filter(study=study.pk).values("item__face")
    owners = Face.objects.filter(pk__in=known, discarded=False, **large).values_list("collection")
    return collection.face_count - small - discarded - list(owners).count((collection.pk,))


def collection_of(study: Study) -> Collection:
    return collections.find(scheme_of(study).collection, study.project)


@receiver(takedown_started)
def find_affected_studies(image_ids: list[int], **signal: Any) -> set[int]:
    """The ids of the studies that label these images' collections, or have them as known faces."""
    owners = Image.objects.filter(pk__in=image_ids).values("collection")
    pooled = Pool.objects.filter(collection__in=owners).values_list("pk", flat=True)
    known = KnownFace.objects.filter(item__face__image__in=image_ids)
    return {*pooled, *known.values_list("study", flat=True)}


def _faces(study: Study, collection: Collection) -> QuerySet[Face]:
    scheme = scheme_of(study)
    known = KnownFace.objects.filter(study=study.pk).values("item__face")
    return Face.with_wholes.filter(
        collection=collection, whole=scheme.unit == "image", h__gte=scheme.min_face_pixels
    ).exclude(pk__in=known)


def _add_next_batch(pool: Pool, faces: QuerySet[Face], seed: int, total: int, quota: int) -> int:
    # Read and shuffled outside the transaction, which leaves other writers a gap to get in.
    pool.refresh_from_db()
    fields = ("pk", "image__sha256", "number")
    batch = [
        (face_id, draw_turns(f"{seed}:{sha256}:{number}", pool.places, total, quota))
        for face_id, sha256, number in faces.filter(pk__gt=pool.last_face_id).values_list(*fields)[
            :FACES_PER_TRANSACTION
        ]
    ]
    if not batch:
        return 0
    first, last = batch[0][0], batch[-1][0]
    with writing():
        # Another process may be opening the same study.
        if Pool.objects.filter(pk=pool.pk, last_face_id=pool.last_face_id).update(
            last_face_id=last
        ):
            # Faces may have been erased since they were read.
            present = set(faces.filter(pk__range=(first, last)).values_list("pk", flat=True))
            _add_items(pool.pk, [face for face in batch if face[0] in present])
            added = Item.objects.filter(pool=pool, face__pk__range=(first, last))
            hidden = added.exclude(visibility.shown_faces("face__"))
            for item_id in hidden.values_list("pk", flat=True):
                ledger.settle(item_id)
    return len(batch)


def _add_items(pool_id: int, faces: Sequence[tuple[int, Sequence[float]]]) -> None:
    """Add faces, given in rising order of id, each with the turns of its slots."""
    if not faces:
        return
    items = [(pool_id, face_id, FaceState.OPEN.value) for face_id, _ in faces]
    insert_rows("annotation_item (pool_id, face_id, state)", items)
    sql = "SELECT face_id, id FROM annotation_item WHERE pool_id = %s AND face_id >= %s"
    item_of: dict[int, int] = dict(run_sql(sql, pool_id, faces[0][0]))
    slots = [
        (item_of[face_id] * SLOT_IDS_PER_ITEM + slot, pool_id, item_of[face_id], turn, True)
        for face_id, turns in faces
        for slot, turn in enumerate(turns)
    ]
    insert_rows("annotation_slot (id, pool_id, item_id, turn, free)", slots)
    ledger.add_to_tally(pool_id, {f"face:{FaceState.OPEN}": len(faces)})

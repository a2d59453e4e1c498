"""Find and crop the faces of a collection, as jobs."""

import time
from typing import TYPE_CHECKING

from django.db.models import F, QuerySet

from corpus import detectors, erasing
from corpus.models import Collection, Face, Image
from foundation import jobs, storage
from foundation.commands import Progress, no_progress
from foundation.db import writing
from foundation.errors import UserError
from foundation.models import Job
from foundation.wording import count
from foundation.worker import ChildWorkers, cores

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

JOB_KIND = "crop"
ONWARD_JOB_KIND = "crop-onward"
IMAGES_A_JOB = 16
IMAGES_A_ROUND = 160
JOBS_A_TRANSACTION = 200
# Coders judge by hair and shoulders too, so a crop is a square this many times the face's size.
CROP_MARGIN = 1.6
CROP_SIDE = 448
MAX_WORKER_DEATHS = 20


def assign_detector(collection: Collection) -> detectors.Choice:
    """A collection keeps the detector that cropped its first image."""
    collection.refresh_from_db()
    choice = detectors.choose(collection.detector if collection.cropped_count else "")
    with writing():
        Collection.objects.filter(pk=collection.pk, cropped_count=0).update(detector=choice.name)
    return choice


def queue_cropping(collection: Collection) -> int:
    """A job takes a fixed range of ids, so asking twice queues nothing twice."""
    uncropped = collection.images.filter(face_count=None)
    blocks = sorted(
        set(uncropped.annotate(block=F("pk") / IMAGES_A_JOB).values_list("block", flat=True))
    )
    for first in range(0, len(blocks), JOBS_A_TRANSACTION):
        _queue_blocks(collection, blocks[first : first + JOBS_A_TRANSACTION])
    return len(blocks)


def start(collection: Collection, after: int = 0) -> None:
    """Have the server's worker crop whatever is left."""
    key = f"{collection.pk}:{after}"
    with writing():
        if not after:
            _jobs_of(collection).filter(state=Job.State.FAILED).delete()
        jobs.enqueue(ONWARD_JOB_KIND, key, collection_id=collection.pk, after=after)


def crop_onward(collection_id: int, after: int) -> None:
    """Queues a round of jobs and then itself, so that other jobs never wait behind a collection."""
    collection = Collection.objects.get(pk=collection_id)
    waiting = collection.images.filter(face_count=None, pk__gt=after).order_by("pk")
    if not (image_ids := list(waiting.values_list("pk", flat=True)[:IMAGES_A_ROUND])):
        return
    if not after:
        assign_detector(collection)
    with writing():
        _queue_blocks(collection, sorted({pk // IMAGES_A_JOB for pk in image_ids}))
        start(collection, after=image_ids[-1])


def under_way(collection: Collection) -> bool:
    return _jobs_of(collection).exclude(state=Job.State.FAILED).exists()


def errors(collection: Collection) -> list[str]:
    """A few of the reasons why its jobs gave up."""
    failed = _jobs_of(collection).filter(state=Job.State.FAILED)
    return list(failed.values_list("error", flat=True).distinct()[:3])


def _jobs_of(collection: Collection) -> QuerySet[Job]:
    keys = (f"{collection.pk}:", f"{collection.pk};")  # The character after the colon.
    return Job.objects.filter(kind__in=[JOB_KIND, ONWARD_JOB_KIND], key__range=keys)


def _queue_blocks(collection: Collection, blocks: list[int]) -> None:
    with writing():
        for block in blocks:
            key = f"{collection.pk}:{block}"
            jobs.enqueue(JOB_KIND, key, collection_id=collection.pk, block=block)


def crop_collection(
    collection: Collection, progress: Progress = no_progress, workers: int | None = None
) -> None:
    """Crop on every core, and return when it is done. Call `assign_detector` first."""
    collection.refresh_from_db()
    before = collection.cropped_count
    ours = {"kind": JOB_KIND, "key__startswith": f"{collection.pk}:"}
    queued = queue_cropping(collection)
    deaths = 0
    with ChildWorkers(min(workers or cores(), max(queued, 1)), JOB_KIND) as children:
        while True:
            working = jobs.unfinished().filter(**ours).exists()
            collection.refresh_from_db()
            progress(collection.cropped_count - before, collection.image_count - before)
            # Images that were added meanwhile have no job yet.
            if not working and (Job.objects.filter(**ours) or not queue_cropping(collection)):
                break
            deaths += children.replace_dead()
            if deaths > MAX_WORKER_DEATHS:
                raise UserError("The workers keep stopping. Is the machine short of memory?")
            time.sleep(0.1)
    if collection.uncropped_count and (reasons := errors(collection)):
        raise UserError(
            f"{count(collection.uncropped_count, 'image')} could not be cropped. "
            f"{' '.join(reasons)} Run the command again to retry."
        )


def crop_batch(collection_id: int, block: int) -> None:
    collection = Collection.objects.get(pk=collection_id)
    first = block * IMAGES_A_JOB
    images = collection.images.filter(face_count=None, pk__range=(first, first + IMAGES_A_JOB - 1))
    found: dict[int, list[Face]] = {}
    problems: list[str] = []
    for image in images.order_by("pk"):
        if (pixels := _open(image, problems)) is not None:
            found[image.pk] = _crop_image(image, pixels, collection.detector)
    _record(collection, found)
    # An image may have been erased while it was being cropped.
    erasing.delete_unused({face.crop: face.image.sha256 for one in found.values() for face in one})
    if problems:
        raise UserError(" ".join(problems))


def _open(image: Image, problems: list[str]) -> "Pixels | None":
    from foundation import imaging

    try:
        return imaging.decode(storage.get(image.stored_name)).pixels
    except (OSError, imaging.BadImage) as error:
        if place := image.places.first():  # An erased image has none.
            lost = isinstance(error, FileNotFoundError)
            state = "is missing: add its folder again" if lost else f"is unusable: {error}"
            problems.append(f"The stored copy of {place.file} {state}.")
        return None


def _crop_image(image: Image, pixels: "Pixels", detector: str) -> list[Face]:
    from foundation import imaging

    faces: list[Face] = []
    for box in detectors.load(detector).detect(pixels):
        left, top = max(0, round(box.x)), max(0, round(box.y))
        right = min(pixels.width, round(box.x + box.w))
        bottom = min(pixels.height, round(box.y + box.h))
        if right <= left or bottom <= top:
            continue
        face = Face(collection_id=image.collection_id, image=image, number=len(faces))
        face.x, face.y, face.w, face.h = left, top, right - left, bottom - top
        face.score = round(box.score, 4)
        face.crop = f"crops/{image.sha256[:2]}/{image.sha256}-{left}-{top}-{face.w}-{face.h}.jpg"
        storage.put(face.crop, imaging.to_jpeg(_square_around(face, pixels)))
        faces.append(face)
    return faces


def _square_around(face: Face, pixels: "Pixels") -> "Pixels":
    reach = max(face.w, face.h) * CROP_MARGIN / 2
    x, y = face.x + face.w / 2, face.y + face.h / 2
    crop = pixels.crop(
        (
            max(0, round(x - reach)),
            max(0, round(y - reach)),
            min(pixels.width, round(x + reach)),
            min(pixels.height, round(y + reach)),
        )
    )
    crop.thumbnail((CROP_SIDE, CROP_SIDE))
    return crop


def _record(collection: Collection, found: dict[int, list[Face]]) -> None:
    with writing():
        # A job that runs twice finds its images done, and adds nothing.
        done = [
            faces
            for image_id, faces in found.items()
            if Image.objects.filter(pk=image_id, face_count=None).update(face_count=len(faces))
        ]
        Face.objects.bulk_create(face for faces in done for face in faces)
        if not Collection.objects.filter(pk=collection.pk, detector=collection.detector).update(
            cropped_count=F("cropped_count") + len(done),
            faceless_count=F("faceless_count") + done.count([]),
            face_count=F("face_count") + sum(map(len, done)),
        ):
            raise RuntimeError("The collection's detector changed while this job ran.")

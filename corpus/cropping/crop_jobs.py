"""Find and crop the faces of a collection, as jobs."""

import time

from django.db.models import QuerySet
from django.utils import timezone

from corpus import detectors
from corpus.cropping import engines
from corpus.cropping.engines import Engine
from corpus.models import Collection
from foundation import jobs
from foundation.commands import Progress, no_progress
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.jobs.worker import ChildWorkers, cores
from foundation.models import Job
from foundation.wording import count

JOB_KIND = engines.CPU.kind
ONWARD_JOB_KIND = "crop-onward"
JOBS_PER_ROUND = 5
IMAGES_PER_TRANSACTION = 6400
MAX_WORKER_DEATHS = 20
POLL_SECONDS = 0.3
NO_GPU_WORKER = "The GPU's worker has stopped. Start it again, or crop the rest without it."


def assign_detector(collection: Collection, thorough: bool | None = None) -> detectors.Choice:
    """A collection keeps the detector and the setting that cropped its first image."""
    collection.refresh_from_db()
    require_setting(collection, thorough)
    thorough = collection.thorough if thorough is None else thorough
    choice = detectors.choose(collection.detector if collection.cropped_count else "")
    name = choice.name + (detectors.THOROUGH if thorough else "")
    with writing():
        uncropped = Collection.objects.filter(pk=collection.pk, cropped_count=0)
        uncropped.update(detector=name, thorough=thorough)
    collection.refresh_from_db()
    return detectors.Choice(collection.detector, choice.weights)


def require_setting(collection: Collection, thorough: bool | None) -> None:
    if collection.cropped_count and thorough not in (None, collection.thorough):
        raise UserError(
            f"'{collection.name}' was cropped {'with' if collection.thorough else 'without'} the "
            "thorough setting, and all of a collection is searched alike. To change it, add the "
            "images to a new collection; no file is stored twice."
        )


def queue_cropping(
    collection: Collection, engine: Engine = engines.CPU, workers: int | None = None
) -> bool:
    """Whether any image is left. A job takes a fixed range of ids, so nothing is queued twice."""
    after = 0
    while image_ids := _waiting(collection, after, IMAGES_PER_TRANSACTION):
        after = _queue(collection, engine, image_ids, workers)
    return bool(after)


def _waiting(collection: Collection, after: int, most: int) -> list[int]:
    images = collection.images.filter(face_count=None, pk__gt=after).order_by("pk")
    return list(images.values_list("pk", flat=True)[:most])


def _queue(
    collection: Collection, engine: Engine, image_ids: list[int], workers: int | None = None
) -> int:
    """Returns the last id that these jobs cover."""
    blocks = sorted({pk // engine.span for pk in image_ids})
    shared = {"collection_id": collection.pk}
    if workers and engine != engines.CPU:
        shared["workers"] = workers
    arguments = {f"{collection.pk}:{block}": {**shared, "block": block} for block in blocks}
    jobs.enqueue_all(engine.kind, arguments, engine.queue)
    return (blocks[-1] + 1) * engine.span - 1


def start(collection: Collection, after: int = 0) -> None:
    """Have the server's workers crop whatever is left."""
    key = f"{collection.pk}:{after}"
    with writing():
        if not after:
            _jobs_of(collection).filter(state=Job.State.FAILED).delete()
            _stranded(collection).delete()
        jobs.enqueue(ONWARD_JOB_KIND, key, collection_id=collection.pk, after=after)


def crop_onward(collection_id: int, after: int) -> None:
    """Queues a round of jobs and then itself, so that other jobs never wait behind a collection."""
    collection = Collection.objects.get(pk=collection_id)
    if not _waiting(collection, after, 1):
        return
    if not after:
        assign_detector(collection)
    on_gpu = jobs.best_queue() == jobs.GPU and detectors.runs_in_torch(collection.detector)
    engine = engines.GPU if on_gpu else engines.CPU
    with writing():
        if image_ids := _waiting(collection, after, JOBS_PER_ROUND * engine.span):
            start(collection, after=_queue(collection, engine, image_ids))


def under_way(collection: Collection) -> bool:
    alive = _jobs_of(collection).exclude(state=Job.State.FAILED)
    return (alive.exclude(queue=jobs.GPU) if _stranded(collection).exists() else alive).exists()


def errors(collection: Collection) -> list[str]:
    """A few of the reasons why its jobs gave up."""
    failed = _jobs_of(collection).filter(state=Job.State.FAILED)
    reasons = list(failed.values_list("error", flat=True).distinct()[:3])
    return [NO_GPU_WORKER, *reasons] if _stranded(collection).exists() else reasons


def _jobs_of(collection: Collection) -> QuerySet[Job]:
    keys = (f"{collection.pk}:", f"{collection.pk};")  # The character after the colon.
    kinds = [engines.CPU.kind, engines.GPU.kind, ONWARD_JOB_KIND]
    return Job.objects.filter(kind__in=kinds, key__range=keys)


def _stranded(collection: Collection) -> QuerySet[Job]:
    """Its jobs for a GPU, if nobody is there to run them. A command's worker serves no others."""
    waiting = _jobs_of(collection).filter(kind=engines.GPU.kind, queue=jobs.GPU)
    waiting = waiting.exclude(state=Job.State.FAILED)
    served = jobs.best_queue() == jobs.GPU
    if served or waiting.filter(available_at__gt=timezone.now()).exists():
        return waiting.none()
    return waiting


def crop_collection(
    collection: Collection,
    progress: Progress = no_progress,
    workers: int | None = None,
    engine: Engine = engines.CPU,
) -> None:
    """Crop on every core, and return when it is done. Call `assign_detector` first."""
    collection.refresh_from_db()
    before = collection.cropped_count
    ours = _jobs_of(collection).filter(kind=engine.kind, queue=engine.queue)
    with writing():  # What failed is tried again, and what another engine left is taken over.
        _jobs_of(collection).filter(state=Job.State.FAILED).delete()
        _jobs_of(collection).exclude(kind__in=[engine.kind, ONWARD_JOB_KIND]).delete()
    # One process owns a device, and its workers are threads.
    most = (workers or cores()) if engine == engines.CPU else 1
    processes = min(most, collection.uncropped_count // engine.span + 1)
    deaths = 0
    with ChildWorkers(processes, engine.kind, engine.queue) as children:
        queue_cropping(collection, engine, workers)  # While they start.
        detectors.prepare(collection.detector)
        while True:
            working = ours.exclude(state=Job.State.FAILED).exists()
            collection.refresh_from_db(fields=["cropped_count", "image_count"])
            progress(collection.cropped_count - before, collection.image_count - before)
            # Images that were added meanwhile have no job yet.
            if not working and (ours.exists() or not queue_cropping(collection, engine, workers)):
                break
            deaths += children.replace_dead()
            if deaths > MAX_WORKER_DEATHS:
                raise UserError("The workers keep stopping. Is the machine short of memory?")
            nearly_done = collection.uncropped_count <= processes * engines.CPU.span
            time.sleep(POLL_SECONDS / 10 if nearly_done and working else POLL_SECONDS)
    collection.refresh_from_db()
    if collection.uncropped_count and (reasons := errors(collection)):
        raise UserError(
            f"{count(collection.uncropped_count, 'image')} could not be cropped. "
            f"{' '.join(reasons)} Run the command again to retry."
        )

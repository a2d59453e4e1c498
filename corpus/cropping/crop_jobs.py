"""Find and crop the faces of a collection, as jobs."""

import time

from django.db.models import QuerySet
from django.utils import timezone

from corpus import detectors
from corpus.cropping import engines
from corpus.cropping.engines import Engine
from corpus.models import Collection
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.jobs.worker import ChildWorkers
from foundation.models import Job
from foundation.progress import Progress, no_progress
from foundation.subprocesses import count_cores
from foundation.wording import count

JOBS_PER_ROUND = 5
IMAGES_PER_TRANSACTION = 6400
MAX_WORKER_DEATHS = 20
POLL_SECONDS = 0.3
NO_GPU_WORKER = "The GPU worker process has stopped. Start it again, or crop the rest without it."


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
            "thorough setting, which applies to a whole collection. To change it, add the "
            "images to a new collection; no file is stored twice."
        )


def queue_cropping(
    collection: Collection, engine: Engine = engines.CPU, workers: int | None = None
) -> bool:
    """Whether any image is left. A job takes a fixed range of ids, so nothing is queued twice."""
    after = 0
    while image_ids := _uncropped_ids(collection, after, IMAGES_PER_TRANSACTION):
        after = _queue_blocks(collection, engine, image_ids, workers)
    return bool(after)


def _uncropped_ids(collection: Collection, after: int, limit: int) -> list[int]:
    images = collection.images.filter(face_count=None, pk__gt=after).order_by("pk")
    return list(images.values_list("pk", flat=True)[:limit])


def _queue_blocks(
    collection: Collection, engine: Engine, image_ids: list[int], workers: int | None = None
) -> int:
    """Returns the last id that these jobs cover."""
    blocks = sorted({pk // engine.span for pk in image_ids})
    shared = {"collection_id": collection.pk}
    if workers and engine != engines.CPU:
        shared["workers"] = workers
    arguments = {f"{collection.pk}:{block}": {**shared, "block": block} for block in blocks}
    engine.job.enqueue_all(arguments)
    return (blocks[-1] + 1) * engine.span - 1


def start(collection: Collection, after: int = 0) -> None:
    """Crop the remaining images in the background."""
    key = f"{collection.pk}:{after}"
    with writing():
        if not after:
            _find_jobs(collection).filter(state=Job.State.FAILED).delete()
            _unserved_gpu_jobs(collection).delete()
        queue_next_round.enqueue(key, collection_id=collection.pk, after=after)


@jobs.job("crop-onward", "Cropping", engines.OWNER)
def queue_next_round(collection_id: int, after: int) -> None:
    """Queues a round of jobs and then itself, so that other jobs never wait behind a collection."""
    collection = Collection.objects.get(pk=collection_id)
    if not _uncropped_ids(collection, after, 1):
        return
    if not after:
        assign_detector(collection)
    on_gpu = jobs.best_queue() == jobs.GPU and detectors.runs_in_torch(collection.detector)
    engine = engines.GPU if on_gpu else engines.CPU
    with writing():
        if image_ids := _uncropped_ids(collection, after, JOBS_PER_ROUND * engine.span):
            start(collection, after=_queue_blocks(collection, engine, image_ids))


def is_cropping(collection: Collection) -> bool:
    alive = _find_jobs(collection).exclude(state=Job.State.FAILED)
    if _unserved_gpu_jobs(collection).exists():
        alive = alive.exclude(queue=jobs.GPU)
    return alive.exists()


def job_errors(collection: Collection) -> list[str]:
    """A few of its failed jobs' errors."""
    failed = _find_jobs(collection).filter(state=Job.State.FAILED)
    reasons = list(failed.values_list("error", flat=True).distinct()[:3])
    return [NO_GPU_WORKER, *reasons] if _unserved_gpu_jobs(collection).exists() else reasons


def _find_jobs(collection: Collection) -> QuerySet[Job]:
    keys = (f"{collection.pk}:", f"{collection.pk};")  # The character after the colon.
    kinds = [engines.CPU.job.kind, engines.GPU.job.kind, queue_next_round.kind]
    return Job.objects.filter(kind__in=kinds, key__range=keys)


def _unserved_gpu_jobs(collection: Collection) -> QuerySet[Job]:
    """Its GPU jobs, if no worker process announces the queue or holds the lease of one."""
    waiting = _find_jobs(collection).filter(kind=engines.GPU.job.kind, queue=jobs.GPU)
    waiting = waiting.exclude(state=Job.State.FAILED)
    is_served = jobs.best_queue() == jobs.GPU
    if is_served or waiting.filter(available_at__gt=timezone.now()).exists():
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
    own_jobs = _find_jobs(collection).filter(kind=engine.job.kind, queue=engine.job.queue)
    with writing():  # Retry what failed, and take over what another engine left.
        _find_jobs(collection).filter(state=Job.State.FAILED).delete()
        _find_jobs(collection).exclude(kind__in=[engine.job.kind, queue_next_round.kind]).delete()
    # One process owns a device, and its workers are threads.
    max_processes = (workers or count_cores()) if engine == engines.CPU else 1
    processes = min(max_processes, collection.uncropped_count // engine.span + 1)
    deaths = 0
    with ChildWorkers(processes, engine.job.kind, engine.job.queue) as children:
        queue_cropping(collection, engine, workers)  # While they start.
        detectors.prepare(collection.detector)
        while True:
            is_working = own_jobs.exclude(state=Job.State.FAILED).exists()
            collection.refresh_from_db(fields=["cropped_count", "image_count"])
            progress("Cropping", collection.cropped_count - before, collection.image_count - before)
            # Images that were added meanwhile have no job yet.
            if not is_working and (
                own_jobs.exists() or not queue_cropping(collection, engine, workers)
            ):
                break
            deaths += children.replace_dead()
            if deaths > MAX_WORKER_DEATHS:
                raise UserError("The worker processes keep stopping. Is memory running out?")
            nearly_done = collection.uncropped_count <= processes * engines.CPU.span
            time.sleep(POLL_SECONDS / 10 if nearly_done and is_working else POLL_SECONDS)
    collection.refresh_from_db()
    if collection.uncropped_count and (reasons := job_errors(collection)):
        raise UserError(
            f"{count(collection.uncropped_count, 'image')} could not be cropped. "
            f"{' '.join(reasons)} Run the command again to retry."
        )

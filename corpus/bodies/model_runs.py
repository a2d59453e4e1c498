"""Run a model over a collection, in this process or as a chain of jobs. Both can resume."""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ClassVar

from django.db.models import QuerySet
from PIL.Image import Image as Pixels

from corpus import collections
from corpus.models import Collection
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.ml import devices
from foundation.models import Job
from foundation.progress import Progress, no_progress
from foundation.subprocesses import count_cores
from foundation.wording import count

ERRORS_SHOWN = 3


def find_jobs(collection: Collection, *kinds: str) -> QuerySet[Job]:
    """The jobs whose keys begin with the collection's id and a colon."""
    return Job.objects.filter(kind__in=kinds, key__startswith=f"{collection.pk}:")


class ModelRun(ABC):
    kind: ClassVar[str]
    title: ClassVar[str]
    batch: ClassVar[int]
    """Items per transaction. On a CPU a batch takes a few seconds."""
    side: ClassVar[int]
    """A JPEG may be decoded reduced, down to this."""

    def __init__(self) -> None:
        self.loaded: dict[str, Any] = {}
        declare = jobs.job(self.kind, self.title, jobs.Owner("collection_id", Collection))
        self.job = declare(self.run_job)

    @abstractmethod
    def load(self, device: str) -> Any:
        """The model."""

    @abstractmethod
    def waiting(self, collection: Collection, one_face: bool) -> QuerySet[Any]: ...

    @abstractmethod
    def stored_name_of(self, item: Any) -> str:
        """Its name in storage."""

    @abstractmethod
    def process(self, model: Any, collection: Collection, items: dict[Any, Pixels]) -> None:
        """Compute and store. An item may have been done, or erased, meanwhile."""

    def run(
        self,
        collection: Collection,
        device: str,
        *,
        one_face: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        total, done, after = self.waiting(collection, one_face).count(), 0, 0
        unread: list[Any] = []
        while items := self._next_batch(collection, one_face, after):
            unread += self._process_batch(collection, items, device)
            done, after = done + len(items), items[-1].pk
            progress(self.title, done, max(done, total))
        self.loaded.clear()
        _raise_if_unreadable(unread)

    def start(self, collection: Collection, *, one_face: bool = False, by: str) -> None:
        """Process the remaining items in the background."""
        devices.require_extra(self.title)
        with writing():
            find_jobs(collection, self.kind).delete()
            self._queue(collection, one_face, 0)
            collections.log(collection, by, "started", self.title)

    def stop(self, collection: Collection, *, by: str) -> None:
        with writing():
            if find_jobs(collection, self.kind).delete()[0]:
                collections.log(collection, by, "stopped", self.title)

    def run_job(self, collection_id: int, one_face: bool, after: int) -> None:
        """One batch, and then a job for the next, so that others never wait behind a collection."""
        collection = Collection.objects.get(pk=collection_id)
        if not (items := self._next_batch(collection, one_face, after)):
            self.loaded.clear()
            return
        unread = self._process_batch(collection, items, jobs.current_device())
        with writing():
            if self.job.rows(f"{collection.pk}:{after}").exists():
                self._queue(collection, one_face, items[-1].pk)
            else:  # It was stopped.
                self.loaded.clear()
        _raise_if_unreadable(unread)

    def _queue(self, collection: Collection, one_face: bool, after: int) -> None:
        job = self.job.using(queue=jobs.best_queue())
        job.enqueue(f"{collection.pk}:{after}", collection.pk, one_face, after)

    def _next_batch(self, collection: Collection, one_face: bool, after: int) -> list[Any]:
        later = self.waiting(collection, one_face).filter(pk__gt=after)
        return list(later.order_by("pk")[: self.batch])

    def _process_batch(self, collection: Collection, items: list[Any], device: str) -> list[Any]:
        """Returns the items whose files cannot be read. They do not stop the others."""
        if device not in self.loaded:
            devices.require_extra(self.title)
            self.loaded[device] = self.load(device)
        with ThreadPoolExecutor(min(count_cores(), 8)) as threads:
            decoded = threads.map(
                partial(_read_pixels, side=self.side), map(self.stored_name_of, items)
            )
            pairs = zip(items, decoded, strict=True)
            read = {item: pixels for item, pixels in pairs if pixels is not None}
        if read:
            self.process(self.loaded[device], collection, read)
        unread = [item.pk for item in items if item not in read]
        return list(self.waiting(collection, False).filter(pk__in=unread))


def _read_pixels(name: str, side: int) -> Pixels | None:
    try:
        pixels = imaging.decode(storage.get(name), at_least=side).pixels
    except storage.StorageUnavailableError:
        raise
    except (OSError, imaging.BadImageError):
        return None
    # A batch of large photographs would not fit in memory.
    factor = min(pixels.size) // (2 * side)
    return pixels.reduce(factor) if factor > 1 else pixels


def _raise_if_unreadable(unread: list[Any]) -> None:
    if unread:
        images = (getattr(item, "image", item) for item in unread[:ERRORS_SHOWN])
        names = ", ".join(row.file for image in images for row in image.occurrences.all()[:1])
        raise UserError(
            f"{count(len(unread), 'stored file')} could not be read, such as {names}. "
            "The rest are done. Restore the files to the data folder, and start again."
        )

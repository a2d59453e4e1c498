"""Take a model over a collection, in this process or as a chain of jobs. Either resumes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, ClassVar

from django.db.models import QuerySet

from corpus.models import Collection
from foundation import jobs
from foundation.accounts import audit_log
from foundation.commands import Progress, no_progress
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.jobs.worker import cores
from foundation.ml import devices
from foundation.models import Job
from foundation.wording import count

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

PROBLEMS_SHOWN = 3


def jobs_of(collection: Collection, *kinds: str) -> QuerySet[Job]:
    """Those whose keys begin with the collection's id and a colon."""
    return Job.objects.filter(kind__in=kinds, key__startswith=f"{collection.pk}:")


class Pass(ABC):
    kind: ClassVar[str]
    title: ClassVar[str]
    batch: ClassVar[int]
    """So many are stored together. On a CPU they take some seconds."""
    side: ClassVar[int]
    """A JPEG may be decoded reduced, down to this."""

    def __init__(self) -> None:
        self.loaded: dict[str, Any] = {}

    @abstractmethod
    def load(self, device: str) -> Any:
        """The model."""

    @abstractmethod
    def waiting(self, collection: Collection, one_face: bool) -> QuerySet[Any]: ...

    @abstractmethod
    def file_of(self, item: Any) -> str:
        """Its name in storage."""

    @abstractmethod
    def process(self, model: Any, collection: Collection, items: dict[Any, "Pixels"]) -> None:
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
        while items := self._next(collection, one_face, after):
            unread += self._do(collection, items, device)
            done, after = done + len(items), items[-1].pk
            progress(done, max(done, total))
        self.loaded.clear()
        _complain(unread)

    def start(self, collection: Collection, *, one_face: bool = False, by: str) -> None:
        """Have a worker do whatever is left."""
        devices.require_extra(self.title)
        with writing():
            jobs_of(collection, self.kind).delete()
            self._queue(collection, one_face, 0)
            audit_log.record(
                collection.project, by=by, action="started", subject=collection.name,
                detail=self.title,
            )  # fmt: skip

    def stop(self, collection: Collection, *, by: str) -> None:
        with writing():
            if jobs_of(collection, self.kind).delete()[0]:
                audit_log.record(
                    collection.project, by=by, action="stopped", subject=collection.name,
                    detail=self.title,
                )  # fmt: skip

    def run_job(self, collection_id: int, one_face: bool, after: int) -> None:
        """One batch, and then a job for the next, so that others never wait behind a collection."""
        collection = Collection.objects.get(pk=collection_id)
        if not (items := self._next(collection, one_face, after)):
            self.loaded.clear()
            return
        unread = self._do(collection, items, jobs.device())
        with writing():
            if Job.objects.filter(kind=self.kind, key=f"{collection.pk}:{after}").exists():
                self._queue(collection, one_face, items[-1].pk)
            else:  # It was stopped.
                self.loaded.clear()
        _complain(unread)

    def _queue(self, collection: Collection, one_face: bool, after: int) -> None:
        arguments = {"collection_id": collection.pk, "one_face": one_face, "after": after}
        jobs.enqueue(self.kind, f"{collection.pk}:{after}", queue=jobs.best_queue(), **arguments)

    def _next(self, collection: Collection, one_face: bool, after: int) -> list[Any]:
        later = self.waiting(collection, one_face).filter(pk__gt=after)
        return list(later.order_by("pk")[: self.batch])

    def _do(self, collection: Collection, items: Sequence[Any], device: str) -> list[Any]:
        """Returns those whose files cannot be read, which fail alone."""
        if device not in self.loaded:
            devices.require_extra(self.title)
            self.loaded[device] = self.load(device)
        with ThreadPoolExecutor(min(cores(), 8)) as threads:
            decoded = threads.map(_reader(self.side), map(self.file_of, items))
            read = {item: one for item, one in zip(items, decoded, strict=True) if one is not None}
        if read:
            self.process(self.loaded[device], collection, read)
        unread = [item.pk for item in items if item not in read]
        return list(self.waiting(collection, False).filter(pk__in=unread))


def _reader(side: int) -> Callable[[str], "Pixels | None"]:
    from foundation.files import imaging

    def read(name: str) -> "Pixels | None":
        try:
            pixels = imaging.decode(storage.get(name), at_least=side).pixels
        except storage.Unavailable:
            raise
        except (OSError, imaging.BadImage):
            return None
        # A batch of large photographs would not fit in memory.
        factor = min(pixels.size) // (2 * side)
        return pixels.reduce(factor) if factor > 1 else pixels

    return read


def _complain(unread: list[Any]) -> None:
    if unread:
        images = (getattr(item, "image", item) for item in unread[:PROBLEMS_SHOWN])
        names = ", ".join(place.file for image in images for place in image.places.all()[:1])
        raise UserError(
            f"{count(len(unread), 'stored file')} could not be read, as for {names}. "
            "The rest are done. Put the files back in the data folder, and start again."
        )

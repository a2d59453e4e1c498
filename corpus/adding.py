"""Add a source's files to a collection. Running it again adds only what is new."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import F

from corpus.models import Collection, Image, Place, Rejection
from corpus.sources import Found, open_source
from foundation import accounts, imaging, names, storage
from foundation.commands import Progress, no_progress
from foundation.db import writing
from foundation.errors import UserError
from foundation.worker import cores

BATCH_FILES = 200
BATCH_BYTES = 100_000_000


@dataclass
class Added:
    images: int = 0
    copies: int = 0
    """Files identical to an image in the collection, found in a new place."""
    known: int = 0
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """File and reason."""

    @property
    def usable(self) -> int:
        return self.images + self.copies + self.known


@dataclass
class _Batch:
    files: list[tuple[Found, str]] = field(default_factory=list)
    """Each with its SHA-256."""
    contents: dict[str, bytes] = field(default_factory=dict)
    size: int = 0


def add_images(name: str, path: Path, progress: Progress = no_progress) -> Added:
    """The collection is created with its first usable image."""
    names.check(name)
    added = Added()
    with open_source(path) as source, ThreadPoolExecutor(min(cores(), 8)) as threads:
        if not source.files:
            raise UserError(f"{path} holds no files.")
        batch = _Batch()
        for done, found in enumerate(source.files, 1):
            _read(found, batch, added)
            full = len(batch.files) >= BATCH_FILES or batch.size >= BATCH_BYTES
            if full or done == len(source.files):
                _add_batch(name, source.name, batch, added, threads)
                batch = _Batch()
                progress(done, len(source.files))
    added.rejected.sort()
    if collection := Collection.objects.filter(name=name).first():
        _record_rejections(collection, source.name, added.rejected)
    return added


def _read(found: Found, batch: _Batch, added: Added) -> None:
    try:
        content = found.read()
    except imaging.BadImage as error:
        added.rejected.append((found.file, str(error)))
    except OSError as error:
        added.rejected.append((found.file, f"cannot be read ({error.strerror or error})"))
    else:
        sha256 = hashlib.sha256(content).hexdigest()
        batch.files.append((found, sha256))
        batch.contents[sha256] = content
        batch.size += len(content)


def _add_batch(
    name: str, source: str, batch: _Batch, added: Added, threads: ThreadPoolExecutor
) -> None:
    present = Image.objects.filter(collection__name=name, sha256__in=batch.contents)
    new = sorted(batch.contents.keys() - set(present.values_list("sha256", flat=True)))
    checked = dict(
        zip(new, threads.map(lambda sha: _store(sha, batch.contents[sha]), new), strict=True)
    )
    usable = []
    for found, sha256 in batch.files:
        if isinstance(outcome := checked.get(sha256), imaging.BadImage):
            added.rejected.append((found.file, str(outcome)))
        else:
            usable.append((found, sha256))
    if usable:
        images = {sha: image for sha, image in checked.items() if isinstance(image, Image)}
        _record(name, source, usable, images, added)


def _store(sha256: str, content: bytes) -> Image | imaging.BadImage:
    try:
        decoded = imaging.decode(content, at_least=1)
    except imaging.BadImage as error:
        return error
    image = Image(sha256=sha256, format=decoded.format, width=decoded.width, height=decoded.height)
    try:
        storage.put(image.stored_name, content)
    except OSError as error:
        raise UserError(f"The data folder cannot take more images: {error.strerror}.") from error
    return image


def _record(
    name: str, source: str, files: list[tuple[Found, str]], stored: dict[str, Image], added: Added
) -> None:
    with writing():
        collection, _ = Collection.objects.get_or_create(
            name=name, defaults={"project": accounts.default_project()}
        )
        twins = Image.objects.filter(
            sha256__in={sha for _, sha in files}, collection__project=collection.project_id
        )
        images = {image.sha256: image for image in twins if image.collection_id == collection.pk}
        visibility = {image.sha256: image.visibility for image in twins}
        new = {sha: stored[sha] for _, sha in files if sha not in images}
        for sha256, image in new.items():
            image.collection = collection
            # An image reported in another collection stays withheld here.
            image.visibility = visibility.get(sha256, Image.Visibility.VISIBLE)
        Image.objects.bulk_create(new.values())
        Collection.objects.filter(pk=collection.pk).update(image_count=F("image_count") + len(new))

        known = Place.objects.filter(image__in=images.values(), source=source)
        seen = set(known.values_list("image_id", "file"))
        images |= new
        places = {
            (images[sha].pk, found.file): Place(
                image=images[sha], source=source, file=found.file, category=found.category
            )
            for found, sha in files
            if (images[sha].pk, found.file) not in seen
        }
        Place.objects.bulk_create(places.values())
    added.images += len(new)
    added.copies += len(places) - len(new)
    added.known += len(files) - len(places)


def _record_rejections(collection: Collection, source: str, files: list[tuple[str, str]]) -> None:
    with writing():
        collection.rejections.filter(source=source).delete()
        Rejection.objects.bulk_create(
            (
                Rejection(collection=collection, source=source, file=file, reason=reason)
                for file, reason in files
            ),
            ignore_conflicts=True,
        )

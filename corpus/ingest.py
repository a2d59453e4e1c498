"""Add a source's files to a collection. Running it again adds only what is new."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from django.db.models import F, QuerySet

from corpus import metadata
from corpus.models import Category, Collection, Image, ImageOccurrence, Rejection
from corpus.moderation import erasure, originals, visibility
from corpus.sources import FileSource, SourceFile, category_table, open_source
from foundation import names
from foundation.accounts import researchers
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import imaging, storage
from foundation.models import Project
from foundation.progress import Progress, no_progress
from foundation.subprocesses import count_cores
from foundation.wording import count

FILES_PER_BATCH = 200
BYTES_PER_BATCH = 100_000_000
TAKEN_DOWN = "removed from this project on request"


@dataclass
class IngestResult:
    images: int = 0
    copies: int = 0
    """New occurrences of images that the collection already has."""
    known: int = 0
    changed: list[str] = field(default_factory=list)
    """Files whose content changed since they were last added. The collection keeps both."""
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """File and reason."""
    relisted: list[str] = field(default_factory=list)
    """Known files that a table assigns to other categories. They keep their earlier ones."""
    notes: list[str] = field(default_factory=list)

    @property
    def usable(self) -> int:
        return self.images + self.copies + self.known

    def remarks(self) -> list[str]:
        lines = []
        if self.copies:
            lines.append(f"Identical copies, stored once with every occurrence: {self.copies:,}.")
        if self.changed:
            lines.append(
                f"Changed since last added: {count(len(self.changed), 'file')}, such as "
                f"{self.changed[0]}. The collection keeps both versions."
            )
        if self.known:
            lines.append(f"Already in the collection: {count(self.known, 'file')}.")
        if self.relisted:
            lines.append(
                f"The table's new categories were not applied to "
                f"{count(len(self.relisted), 'file')}, such as {self.relisted[0]}. "
                "To change categories, start a new collection."
            )
        return lines + self.notes


@dataclass
class _Batch:
    files: list[tuple[SourceFile, str]] = field(default_factory=list)
    """Each with its SHA-256."""
    contents: dict[str, bytes] = field(default_factory=dict)
    size: int = 0

    def add(self, found: SourceFile, content: bytes) -> None:
        sha256 = hashlib.sha256(content).hexdigest()
        self.files.append((found, sha256))
        self.contents[sha256] = content
        self.size += len(content)


def add_images(
    name: str, path: Path, progress: Progress = no_progress, table: Path | None = None
) -> IngestResult:
    with open_source(path) as source:
        if not source.files:
            raise UserError(f"{path} contains no files.")
        source, notes = category_table.apply_categories(source, table) if table else (source, [])
        return replace(add_source(name, source, progress), notes=notes)


def add_source(
    name: str, source: FileSource, progress: Progress = no_progress, project: Project | None = None
) -> IngestResult:
    """The collection is created, in `project` or the default one, with its first usable image."""
    names.check(name)
    named = Collection.objects.filter(name=name)
    if project and named.exclude(project=project).exists():
        raise UserError(f"Another project has a collection '{name}'. Choose another name.")
    existing = named.first()
    owner = existing.project if existing else project or researchers.default_project()
    added = IngestResult()
    progress("Adding", 0, len(source.files))
    for done, batch in _read_batches(source, added):
        with store_batch(name, owner, batch.contents) as stored:
            blocked = stored.takedowns.find_blocked(batch.contents)
            reasons = dict.fromkeys(blocked, TAKEN_DOWN) | stored.invalid
            usable = []
            for found, sha256 in batch.files:
                if sha256 in reasons:
                    added.rejected.append((found.file, reasons[sha256]))
                else:
                    usable.append((found, sha256))
            if usable:
                target, _ = named.get_or_create(defaults={"name": name, "project": owner})
                _record_files(target, source.name, usable, stored.images, added)
        progress("Adding", done, len(source.files))
    added.rejected.sort()
    if collection := named.first():
        _record_rejections(collection, source.name, added.rejected)
    return added


def _read_batches(source: FileSource, added: IngestResult) -> Iterator[tuple[int, _Batch]]:
    """Each with the number of files read so far."""
    done, batch = 0, _Batch()
    for done, found in enumerate(source.files, 1):
        try:
            batch.add(found, found.read())
        except imaging.BadImageError as error:
            added.rejected.append((found.file, str(error)))
        except storage.StorageUnavailableError:
            raise
        except OSError as error:
            added.rejected.append((found.file, f"cannot be read ({error.strerror or error})"))
        if len(batch.files) >= FILES_PER_BATCH or batch.size >= BYTES_PER_BATCH:
            yield done, batch
            batch = _Batch()
    yield done, batch


class StoredBatch(NamedTuple):
    images: dict[str, Image]
    """Unsaved rows for the files that the collection lacked, by SHA-256."""
    invalid: dict[str, str]
    """Why each of the other new files is not a usable image."""
    takedowns: originals.TakedownCheck


@contextmanager
def store_batch(name: str, project: Project, contents: dict[str, bytes]) -> Iterator[StoredBatch]:
    """Store new files, open a transaction for their rows, then delete those that got no row."""
    present = [image for image in _images_with_hashes(contents) if image.collection.name == name]
    # Adding a file again restores a stored copy that was lost.
    kept = {image.sha256 for image in present if storage.exists(image.stored_name)}
    new = sorted(contents.keys() - kept)
    with ThreadPoolExecutor(min(count_cores(), 8)) as threads:
        results = threads.map(_store_image, new, map(contents.get, new))
        checked = dict(zip(new, results, strict=True))
        images = {sha: image for sha, image in checked.items() if isinstance(image, Image)}
        invalid = {sha: str(error) for sha, error in checked.items() if sha not in images}
        takedowns = originals.TakedownCheck(project, images.values(), threads)
        with writing():
            yield StoredBatch(images, invalid, takedowns)
    erasure.delete_unused({image.stored_name: sha for sha, image in images.items()})


def _store_image(sha256: str, content: bytes) -> Image | imaging.BadImageError:
    try:
        decoded = imaging.decode(content, at_least=1)
    except imaging.BadImageError as error:
        return error
    image = Image(sha256=sha256, format=decoded.format, width=decoded.width, height=decoded.height)
    storage.put(image.stored_name, content)
    return image


def _images_with_hashes(hashes: Iterable[str]) -> QuerySet[Image]:
    """In every collection. Filtering by collection too can make SQLite scan all its images."""
    return Image.objects.filter(sha256__in=set(hashes)).select_related("collection")


def record_images(
    collection: Collection, hashes: list[str], stored: dict[str, Image]
) -> tuple[dict[str, Image], set[str]]:
    """The collection's images by SHA-256, and which of them are new. Call it in a transaction."""
    candidates = _images_with_hashes(hashes)
    images = {image.sha256: image for image in candidates if image.collection_id == collection.pk}
    new = {sha: stored[sha] for sha in hashes if sha not in images and sha in stored}
    hidden = visibility.find_hidden(collection.project_id, set(new))
    for sha256, image in new.items():
        image.collection = collection
        image.visibility = hidden.get(sha256, Image.Visibility.VISIBLE)
    Image.objects.bulk_create(new.values())
    Collection.objects.filter(pk=collection.pk).update(image_count=F("image_count") + len(new))
    return images | new, set(new)


def record_categories(collection: Collection, occurrences: Iterable[ImageOccurrence]) -> None:
    categories = {occurrence.category for occurrence in occurrences if occurrence.category}
    Category.objects.bulk_create(
        (Category(collection=collection, name=name) for name in categories), ignore_conflicts=True
    )


def _record_files(
    collection: Collection,
    source: str,
    files: list[tuple[SourceFile, str]],
    stored: dict[str, Image],
    added: IngestResult,
) -> None:
    images, new_images = record_images(collection, [sha for _, sha in files], stored)
    earlier = ImageOccurrence.objects.filter(
        file__in={found.file for found, _ in files}, source=source
    )
    seen: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for image_id, file, category, owner in earlier.values_list(
        "image_id", "file", "category", "image__collection"
    ):
        if owner == collection.pk:
            seen[image_id, file].add(category)
    new = {}
    for found, sha256 in files:
        if (key := (images[sha256].pk, found.file)) not in seen:
            new[key] = found
        elif found.listed and set(found.listed) != seen[key]:
            added.relisted.append(found.file)
    occurrences = ImageOccurrence.objects.bulk_create(
        ImageOccurrence(image_id=pk, source=source, file=file, category=category, attributes=extra)
        for (pk, file), found in new.items()
        for category, extra in (found.listed or {found.category: {}}).items()
    )
    record_categories(collection, occurrences)
    metadata.register_attributes(
        collection.pk, (name for row in occurrences for name in row.attributes)
    )
    added.changed += sorted({file for _, file in new} & {file for _, file in seen})
    added.images += len(new_images)
    added.copies += len(new) - len(new_images)
    added.known += len(files) - len(new)


def _record_rejections(collection: Collection, source: str, files: list[tuple[str, str]]) -> None:
    with writing():
        collection.rejections.filter(source=source).delete()
        rows = (Rejection(collection=collection, source=source, file=f, reason=r) for f, r in files)
        Rejection.objects.bulk_create(rows, ignore_conflicts=True)

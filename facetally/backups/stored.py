"""List the stored files that rows refer to, and copy many files into storage."""

from collections.abc import Generator, Iterable, Iterator
from typing import IO

from django.core.files import File
from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet

import analysis.models
import experiments.models
from audits.models import AuditFile
from corpus.models import Face, Image
from foundation.files import storage
from foundation.progress import Progress

BYTES_PER_BATCH = 8_000_000
FILES_PER_BATCH = 1000
PICTURE_FOLDERS = ("uploads", "images", "crops")
"""Folders of pictures. One that no row refers to could never be erased, so backups omit it."""


def list_pictures(using: str = DEFAULT_DB_ALIAS) -> Generator[str, None, None]:
    """Close this generator before closing the database that it reads."""
    images = Image.objects.using(using)
    yield from _distinct(experiments.models.Upload.objects.using(using), "stored_name")
    yield from (Image(sha256=sha256).stored_name for sha256 in _distinct(images, "sha256"))
    yield from _distinct(Face.with_wholes.using(using), "crop")


def list_referenced() -> Iterator[str]:
    yield from _distinct(analysis.models.Upload.objects.all(), "stored_name")
    yield from _distinct(AuditFile.objects.all(), "stored_name")
    yield from list_pictures()


def list_missing() -> list[str]:
    return [name for name in list_referenced() if not storage.exists(name)]


def _distinct(rows: QuerySet, field: str) -> Iterator[str]:
    names = rows.exclude(**{field: ""}).order_by(field).values_list(field, flat=True)
    return names.distinct().iterator()


def store_all(
    files: Iterable[tuple[str, IO[bytes], int]], progress: Progress, total: int = 0
) -> int:
    """Store (name, content, size) files with few syncs and little memory, and count them."""
    batch: dict[str, bytes] = {}
    done = batch_bytes = 0
    for name, content, size in files:
        if size > BYTES_PER_BATCH:
            (file := File(content)).size = size
            storage.put_file(name, file)
        else:
            batch[name], batch_bytes = content.read(), batch_bytes + size
        if batch_bytes > BYTES_PER_BATCH or len(batch) > FILES_PER_BATCH:
            storage.put_all(batch)
            batch, batch_bytes = {}, 0
        progress("Storing files", done := done + 1, total)
    storage.put_all(batch)
    return done

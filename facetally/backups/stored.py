"""Which stored files the rows name."""

from collections.abc import Generator, Iterator

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet

import analysis.models
import experiments.models
from audits.models import AuditFile
from corpus.models import Face, Image
from foundation.files import storage

BY_ROWS = ("uploads", "images", "crops")
"""Folders of pictures. One that no row names could never be erased, so a backup leaves it out."""


def pictures(using: str = DEFAULT_DB_ALIAS) -> Generator[str, None, None]:
    """Close it before its database, which it is reading."""
    images = Image.objects.using(using)
    yield from _distinct(experiments.models.Upload.objects.using(using), "stored_name")
    yield from (Image(sha256=one).stored_name for one in _distinct(images, "sha256"))
    yield from _distinct(Face.with_wholes.using(using), "crop")


def named() -> Iterator[str]:
    yield from _distinct(analysis.models.Upload.objects.all(), "stored_name")
    yield from _distinct(AuditFile.objects.all(), "stored_name")
    yield from pictures()


def missing() -> list[str]:
    return [name for name in named() if not storage.exists(name)]


def _distinct(rows: QuerySet, field: str) -> Iterator[str]:
    names = rows.exclude(**{field: ""}).order_by(field).values_list(field, flat=True)
    return names.distinct().iterator()

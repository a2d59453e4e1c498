"""A collection's tables."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from corpus.models import Collection, Face, Place
from foundation.tables.writing import Table

CATEGORY_SEPARATOR = "|"


class Origin(NamedTuple):
    """Where a face's photograph was found."""

    file: str
    category: str
    categories: int

    @classmethod
    def of(cls, places: list[tuple[str, str]]) -> "Origin":
        categories = list(dict.fromkeys(category for _, category in places if category))
        return cls(places[0][0], CATEGORY_SEPARATOR.join(categories), len(categories))


def face_origins(collection_id: int) -> Iterator[tuple[int, Origin]]:
    """In order of face, to be merged with another stream in that order."""
    rows = (
        Face.with_wholes.filter(collection=collection_id)
        .order_by("pk", "image__places__pk")
        .values_list("pk", "image__places__file", "image__places__category")
        .iterator()
    )
    for face, places in groupby(rows, key=lambda row: row[0]):
        yield face, Origin.of([(file, category) for _, file, category in places])


def origin_finder(collection_id: int) -> Callable[[int], Origin]:
    """Look up faces in rising order, holding one at a time in memory."""
    origins = face_origins(collection_id)
    current: tuple[int, Any] = (0, None)

    def find(face: int) -> Origin:
        nonlocal current
        while current[0] < face:
            current = next(origins)
        return current[1]

    return find


def faces(collection: Collection) -> Table:
    image = ["image__sha256", "image__width", "image__height", "image__visibility"]
    fields = ["pk", "x", "y", "w", "h", "score", *image, "crop", "discarded"]

    def rows() -> Iterator[list[Any]]:
        origin_of = origin_finder(collection.pk)
        for face, *rest in collection.faces.order_by("pk").values_list(*fields).iterator():
            origin = origin_of(face)
            yield [face, origin.file, *rest, origin.category, collection.detector]

    columns = "face file x y w h score image image_width image_height visibility crop discarded"
    return Table([*columns.split(), "category", "detector"], rows())


def places(collection: Collection) -> Table:
    fields = ["file", "category", "source", "image__sha256", "image__format", "image__face_count"]
    rows = Place.objects.filter(image__collection=collection).values_list(*fields)
    return Table(["file", "category", "source", "image", "format", "faces"], rows.iterator())


def rejected(collection: Collection) -> Table:
    columns = ["file", "source", "reason"]
    return Table(columns, collection.rejections.order_by("pk").values_list(*columns).iterator())


TABLES: dict[str, Callable[[Collection], Table]] = {
    "faces": faces,
    "places": places,
    "rejected": rejected,
}
DESCRIPTIONS = {
    "faces": "A row a face, with its box, score and categories.",
    "places": "A row for each place where an image was found.",
    "rejected": "The files that were left out, and why.",
}

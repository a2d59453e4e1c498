"""A collection's tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from corpus import metadata
from corpus.gathering import tables as gathering
from corpus.gathering.models import NO_FAILURE
from corpus.models import Collection, Face, ImageOccurrence
from foundation.errors import UserError
from foundation.tables.writer import Table

CATEGORY_SEPARATOR = "|"

T = TypeVar("T")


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
    return _finder(face_origins(collection_id))


def face_facts(collection_id: int, names: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """In order of face. Where its image's places differ, a cell joins their values."""
    faces = Face.with_wholes.filter(collection=collection_id).order_by("pk", "image__places__pk")
    for face, rows in groupby(
        metadata.rows(faces, ["pk"], names, "image__places__"), itemgetter(0)
    ):
        _, *columns = zip(*rows, strict=True)
        yield face, list(map(_joined, columns))


def _joined(cells: Sequence[str]) -> str:
    if len(cells) == 1:
        return cells[0].replace(CATEGORY_SEPARATOR, "¦")
    distinct = dict.fromkeys(filter(None, cells))
    return CATEGORY_SEPARATOR.join(cell.replace(CATEGORY_SEPARATOR, "¦") for cell in distinct)


def with_facts(table: Table, collection_id: int) -> Table:
    """Add the collection's further columns to a table that starts with faces in rising order."""
    if not (names := metadata.columns(collection_id)):
        return table
    facts_of = _finder(face_facts(collection_id, names))
    rows = ([*row, *facts_of(row[0])] for row in table.rows)
    return Table([*table.columns, *metadata.beside(names, table.columns)], rows)


def _finder(stream: Iterator[tuple[int, T]]) -> Callable[[int], T]:
    """Look up faces in rising order, holding one at a time in memory."""
    current: tuple[int, Any] = (0, None)

    def find(face: int) -> T:
        nonlocal current
        while current[0] < face:
            current = next(stream, (face + 1, None))
        if current[0] != face:  # The two streams began a moment apart.
            raise UserError("An image was erased just as this table was begun. Ask for it again.")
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
    return with_facts(Table([*columns.split(), "category", "detector"], rows()), collection.pk)


def places(collection: Collection) -> Table:
    fields = ["file", "category", "source", "image__sha256", "image__format", "image__face_count"]
    columns = ["file", "category", "source", "image", "format", "faces"]
    names = metadata.columns(collection.pk)
    rows = metadata.rows(
        ImageOccurrence.objects.filter(image__collection=collection), fields, names
    )
    return Table([*columns, *metadata.beside(names, columns)], rows)


def rejected(collection: Collection) -> Table:
    columns = ["file", "source", "reason"]
    files = collection.rejections.order_by("pk").values_list(*columns).iterator()
    return Table(columns, chain(files, gathering.failed(collection)))


TABLES: dict[str, Callable[[Collection], Table]] = {
    "faces": faces,
    "places": places,
    "rejected": rejected,
    "categories": gathering.categories,
    "searches": gathering.searches,
    "gathered": gathering.gathered,
    "set-labels": gathering.set_labels,
}
DESCRIPTIONS = {
    "faces": "A row a face, with its box, score and categories.",
    "places": "A row for each place where an image was found.",
    "rejected": "The files that were left out, and why.",
    "categories": "What there is to search for, with each category's marks and decision.",
    "searches": "A row for each search of each plan, and how it ended.",
    "gathered": "A row for each search result and each row of a source, and what became of it.",
    "set-labels": "Labelled sets' own gender and age, with or without photographs.",
}


def rejected_count(collection: Collection) -> int:
    counts = collection.gatherings.values_list("entry_counts", flat=True)
    failed = sum(n for one in counts for outcome, n in one.items() if outcome not in NO_FAILURE)
    return failed + collection.rejections.count()


def table_by_id(collection_id: int, name: str) -> Table:
    return TABLES[name](Collection.objects.get(pk=collection_id))


def offered(collection: Collection) -> list[tuple[str, str]]:
    """Names and descriptions, for a page."""
    empty = gathering.empty(collection)
    return [(name, words) for name, words in DESCRIPTIONS.items() if name not in empty]

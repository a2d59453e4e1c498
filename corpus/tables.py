"""A collection's tables, and the columns about a face's image that studies' tables share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from corpus import metadata
from corpus.bodies import tables as body_tables
from corpus.gathering import tables as gathering_tables
from corpus.gathering.models import NO_FAILURE
from corpus.metadata import CATEGORY, FACE, FILE, FIRST_FILE, IMAGE, SOURCE
from corpus.models import Collection, Face, ImageOccurrence
from foundation.errors import UserError
from foundation.tables.catalog import Catalog, catalogs
from foundation.tables.spec import Column, Table, TableSpec, table_spec
from foundation.vocabulary import CATEGORY_SEPARATOR, join_names, protect_name

ORIGIN_COLUMNS = {
    "file": FIRST_FILE,
    "category": Column(f"The photograph's categories, joined by '{CATEGORY_SEPARATOR}'."),
    "categories": Column("How many categories the photograph is in.", "integer"),
}

T = TypeVar("T")


class Origin(NamedTuple):
    """Where a face's photograph was found: the cells of `ORIGIN_COLUMNS`."""

    file: str
    category: str
    categories: int

    @classmethod
    def of(cls, occurrences: list[tuple[str, str]]) -> "Origin":
        categories = list(dict.fromkeys(category for _, category in occurrences if category))
        cell = categories[0] if len(categories) == 1 else join_names(categories)
        return cls(occurrences[0][0], cell, len(categories))


def origin_finder(collection_id: int) -> Callable[[int], Origin]:
    """A lookup by face id, which must be called in ascending order."""
    rows = (
        Face.with_wholes.filter(collection=collection_id)
        .order_by("pk", "image__occurrences__pk")
        .values_list("pk", "image__occurrences__file", "image__occurrences__category")
        .iterator()
    )
    return _ordered_lookup(
        (face, Origin.of([(file, category) for _, file, category in occurrences]))
        for face, occurrences in groupby(rows, itemgetter(0))
    )


def stream_face_metadata(
    collection_id: int, names: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each face's metadata, in order of id. A cell joins the values of several occurrences."""
    faces = Face.with_wholes.filter(collection=collection_id).order_by(
        "pk", "image__occurrences__pk"
    )
    every_row = metadata.stream_rows(faces, ["pk"], names, "image__occurrences__")
    for face, rows in groupby(every_row, itemgetter(0)):
        _, *columns = zip(*rows, strict=True)
        yield face, list(map(_join_cells, columns))


def _join_cells(cells: Sequence[str]) -> str:
    if len(cells) == 1:
        return protect_name(cells[0])
    return join_names(dict.fromkeys(filter(None, cells)))


def metadata_columns(collection_id: int, taken: Iterable[str]) -> dict[str, Column]:
    """The metadata columns, for a table of faces that already has the columns `taken`."""
    note = f"Several values are joined by '{CATEGORY_SEPARATOR}'."
    return metadata.describe_columns(metadata.column_names(collection_id), taken, note)


def add_metadata(table: Table, collection_id: int) -> Table:
    """Add the metadata columns to a table whose first column is ascending face ids."""
    if not (columns := metadata_columns(collection_id, table.columns)):
        return table
    find = _ordered_lookup(
        stream_face_metadata(collection_id, metadata.column_names(collection_id))
    )
    return Table({**table.columns, **columns}, ([*row, *find(row[0])] for row in table.rows))


def _ordered_lookup(stream: Iterator[tuple[int, T]]) -> Callable[[int], T]:
    """Look up faces in ascending order, holding one at a time in memory."""
    current: tuple[int, Any] = (0, None)

    def find(face: int) -> T:
        nonlocal current
        while current[0] < face:
            current = next(stream, (face + 1, None))
        if current[0] != face:  # The two queries started a moment apart.
            raise UserError("An image was erased while this table was being read. Try again.")
        return current[1]

    return find


@table_spec("faces", "One row per face, with its box, score and categories.")
def faces(collection: Collection) -> Table:
    columns = {
        "face": FACE,
        "file": FIRST_FILE,
        **metadata.box_columns("face"),
        "score": Column("The detector's confidence in the face, from 0 to 1.", "number"),
        "image": IMAGE,
        "image_width": Column("The upright image's width, in pixels.", "integer"),
        "image_height": Column("The upright image's height, in pixels.", "integer"),
        "visibility": Column("Whether the image is visible, withheld, removed or left_out."),
        "crop": Column("The crop's file name in storage."),
        "discarded": Column("Whether the face was discarded as a bad crop.", "boolean"),
        "category": ORIGIN_COLUMNS["category"],
        "detector": Column("The face detector that cropped the collection."),
    }
    image = ["image__sha256", "image__width", "image__height", "image__visibility"]
    fields = ["pk", "x", "y", "w", "h", "score", *image, "crop", "discarded"]

    def rows() -> Iterator[list[Any]]:
        find_origin = origin_finder(collection.pk)
        for face, *rest in collection.faces.order_by("pk").values_list(*fields).iterator():
            origin = find_origin(face)
            yield [face, origin.file, *rest, origin.category, collection.detector]

    return add_metadata(Table(columns, rows()), collection.pk)


@table_spec("places", "One row per occurrence: each file or URL where an image was found.")
def occurrences(collection: Collection) -> Table:
    columns = {
        "file": FILE,
        "category": CATEGORY,
        "source": SOURCE,
        "image": IMAGE,
        "format": Column("The image's file format, such as JPEG."),
        "faces": Column("How many faces were found. Empty until it is cropped.", "integer"),
    }
    fields = ["file", "category", "source", "image__sha256", "image__format", "image__face_count"]
    names = metadata.column_names(collection.pk)
    query = ImageOccurrence.objects.filter(image__collection=collection)
    rows = metadata.stream_rows(query, fields, names)
    return Table(columns | metadata.describe_columns(names, columns), rows)


@table_spec("rejected", "One row per file that was left out, with the reason.")
def rejected(collection: Collection) -> Table:
    columns = {"file": FILE, "source": SOURCE, "reason": Column("Why it was left out.")}
    files = collection.rejections.order_by("pk").values_list(*columns).iterator()
    return Table(columns, chain(files, gathering_tables.stream_failures(collection)))


def rejected_count(collection: Collection) -> int:
    failed = sum(
        number
        for counts in collection.gatherings.values_list("entry_counts", flat=True)
        for outcome, number in counts.items()
        if outcome not in NO_FAILURE
    )
    return failed + collection.rejections.count()


TABLES: list[TableSpec[Collection]] = [
    *(faces, occurrences, rejected),
    *gathering_tables.TABLES,
    *body_tables.TABLES,
]
"""A higher app may append its own."""
catalogs[Collection] = Catalog(lambda _: TABLES, size=lambda collection: collection.image_count)

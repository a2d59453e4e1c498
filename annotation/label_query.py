"""Read a study's labels by columns, a range of faces at a time.

What many labels share (a face, a coder, a combination of answers) is read once and referred to by
its index, so that millions of labels cost little Python work each.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import connection
from django.db.models import Aggregate, DateTimeField, QuerySet, TextField

from annotation.models import Import, ImportedLabel, Item, Label, Pool
from corpus.tables import Origin, stream_face_metadata
from foundation.db.transactions import read_snapshot
from foundation.tables.spec import Encoded, Timestamps

LABELS_PER_BATCH = 50_000
LABELS_PER_LARGE_BATCH = 500_000
"""Each batch reads most pages of the labels' table, so fewer batches are quicker."""
ROWS_PER_FETCH = 500
"""Few enough to be freed before the garbage collector looks at them; 5,000 took twice as long."""
OCCURRENCE = "face__image__occurrences__"
FACE_FIELDS = {
    "face_status": "state",
    "face_size": "face__h",
    "face_score": "face__score",
    "file": OCCURRENCE + "file",
    "added_from": OCCURRENCE + "source",
}
LABEL_FIELDS: dict[str, Callable[[str], Any]] = {
    "answers": lambda text: json.loads(text or "null") or {},
    "status": str,
    "revision": int,
    "milliseconds": lambda text: int(text) if text else None,
}
"""How to read each from the database's text, which is empty for null."""


class Lines(Aggregate):
    """A column's values as one text, one per line. The columns of one query share their order.

    A Python object for each of ten million cells would double the query's time.
    """

    template = "group_concat(coalesce(%(expressions)s, ''), '\n')"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        is_time = isinstance(self.get_source_fields()[0], DateTimeField)
        value = "%(expressions)s AT TIME ZONE 'UTC'" if is_time else "%(expressions)s"
        template = f"string_agg(coalesce(({value})::text, ''), '\n')"
        return self.as_sql(compiler, connection, template=template)


def read_batches(
    study_id: int, names: Collection[str], facts: Mapping[str, str], *, is_large: bool
) -> Iterator[dict[str, Any]]:
    """In order of face, time and id, from one snapshot. Only the columns in `names` are certain.

    `coder` holds people's ids and `answers` dictionaries. `facts` maps columns to the further
    facts that the collection has about its images. `is_large` trades memory for speed.
    """
    with read_snapshot():
        if not (pool := Pool.objects.filter(pk=study_id).first()):
            return
        wanted = {column: fact for column, fact in facts.items() if column in names}
        all_facts = stream_face_metadata(pool.collection_id, list(wanted.values()))
        for items in _face_ranges(pool, LABELS_PER_LARGE_BATCH if is_large else LABELS_PER_BATCH):
            faces, starts = _read_faces(items, names)
            item_ids = np.array(faces.pop("item"))[starts]
            labels, face_index = _read_labels(pool, items, names, item_ids)
            batch = {name: Encoded(cells, starts[face_index]) for name, cells in faces.items()}
            if wanted:  # The stream has all the collection's faces, and a pool may have fewer.
                ids = dict.fromkeys(faces["face"])
                rows = (next(row for other, row in all_facts if other == face) for face in ids)
                for name, cells in zip(wanted, zip(*rows, strict=True), strict=True):
                    batch[name] = Encoded(cells, face_index)
            if len(face_index):
                yield batch | labels


def _face_ranges(pool: Pool, labels: int) -> Iterator[QuerySet[Item]]:
    size = max(labels // pool.places, 1)
    rest = items = Item.objects.filter(pool=pool)
    while last := rest.order_by("face").values_list("face", flat=True)[size - 1 :].first():
        yield rest.filter(face__lte=last)
        rest = items.filter(face__gt=last)
    if rest.exists():
        yield rest


def _read_faces(
    items: QuerySet[Item], names: Collection[str]
) -> tuple[dict[str, list[Any]], np.ndarray]:
    """One row per occurrence of a face's image, and the index of each face's first row."""
    fields = {"item": "pk", "face": "face", "category": OCCURRENCE + "category"}
    fields |= {name: field for name, field in FACE_FIELDS.items() if name in names}
    query = items.order_by("face", OCCURRENCE + "pk").values_list(*fields.values())
    faces: dict[str, list[Any]] = {name: [] for name in fields}
    with connection.chunked_cursor() as cursor:  # The ORM would convert every cell in Python.
        cursor.execute(*query.query.sql_with_params())
        while rows := cursor.fetchmany(ROWS_PER_FETCH):
            for column, cells in zip(faces.values(), zip(*rows, strict=True), strict=True):
                column += cells
    starts = np.flatnonzero(np.diff(faces["item"], prepend=-1))
    ends = np.append(starts[1:], len(faces["item"]))
    category = faces["category"]
    faces["categories"] = [1 if name else 0 for name in category]
    is_repeated = ends - starts > 1
    for start, end in zip(starts[is_repeated], ends[is_repeated], strict=True):
        origin = Origin.of([("", name) for name in category[start:end]])
        category[start], faces["categories"][start] = origin.category, origin.categories
    return faces, starts


def _read_labels(
    pool: Pool, items: QuerySet[Item], names: Collection[str], item_ids: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    """The labels' own columns, and each label's index among `item_ids`."""
    fields = [field for field in LABEL_FIELDS if field in names]
    # By way of their ids, SQLite reads the labels in the order in which they lie on the disk.
    on_items = Label.objects.filter(item__in=items).values("pk")
    texts = Label.objects.filter(pk__in=on_items, revision__gt=0).aggregate(
        **{f"all_{name}": Lines(name) for name in ("id", "item", "coder", "answered_at", *fields)}
    )
    if texts["all_id"] is None:
        return {}, np.array([], np.intp)
    ids, label_items, coders = (
        np.fromstring(texts.pop(f"all_{name}"), np.int64, sep="\n")
        for name in ("id", "item", "coder")
    )
    face_index = _index_in(item_ids, label_items)
    times = _split(texts.pop("all_answered_at")).cast(pa.timestamp("us"))
    microseconds = np.from_dlpack(times.cast(pa.int64()))
    order = np.lexsort((ids, microseconds, face_index))
    coder_ids = np.unique(coders)
    columns: dict[str, Any] = {
        "coder": Encoded(coder_ids.tolist(), _index_in(coder_ids, coders)[order]),
        "answered_at": Timestamps(microseconds[order].view("datetime64[us]")),
    }
    for name in fields:
        columns[name] = _encode(texts.pop(f"all_{name}"), LABEL_FIELDS[name], order)
    imported = []
    if "imported" in names and Import.objects.filter(pool=pool).exists():
        imported = list(ImportedLabel.objects.filter(pk__in=on_items).values_list("pk", flat=True))
    columns["imported"] = Encoded([False, True], np.isin(ids, imported).view(np.int8)[order])
    return columns, face_index[order]


def _index_in(distinct_ids: np.ndarray, ids: np.ndarray) -> np.ndarray:
    lowest = distinct_ids.min()
    index = np.zeros(distinct_ids.max() - lowest + 1, np.int32)
    index[distinct_ids - lowest] = np.arange(len(distinct_ids))
    return index[ids - lowest]


def _split(text: str) -> pa.Array:
    """`pa.array` and `to_numpy` would import pandas, which costs an export more than it saves."""
    content = text.encode()
    buffers = map(pa.py_buffer, (np.array([0, len(content)], np.int64), content))
    return pc.split_pattern(pa.LargeStringArray.from_buffers(1, *buffers), "\n").values


def _encode(text: str, parse: Callable[[str], Any], order: np.ndarray) -> Encoded:
    lines = _split(text).dictionary_encode()
    values = list(map(parse, lines.dictionary.to_pylist()))
    return Encoded(values, np.from_dlpack(lines.indices)[order])

"""A study's labels as columns, for analysis: the `labels` export without its cost a row.

Each column is a Categorical of text. What many labels share (a face, a coder, a combination of
answers) is read once and spread by its code.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.models import Item, Label
from annotation.scheme import scheme_of
from corpus.exports import Origin
from crowd.models import Study, pseudonym

ROWS_A_FETCH = 500
"""Few enough to be gone before the garbage collector looks at them; 5,000 took twice as long."""
NUMBER, REAL, TEXT, TIME = pa.int64(), pa.float64(), pa.string(), pa.timestamp("us")
REPEATED_TEXT = pa.dictionary(pa.int32(), TEXT)

Columns = dict[str, "pd.Categorical[Any]"]


def labels(study: Study) -> pd.DataFrame:
    """A row a coder and face, in the export's order, with demographics and `added_from` too."""
    frame = pd.DataFrame(_columns(study), copy=False)
    pa.default_memory_pool().release_unused()
    return frame


def _columns(study: Study) -> Columns:
    with _one_moment():
        given = _labels(study)
        items, of_faces = _faces(study)
        people, of_coders = _coders(study)
    face = items.get_indexer(pd.Index(given["item"].to_numpy()))
    order = _order(face, given["answered_at"].to_numpy(), given["id"].to_numpy())
    face, coder = face[order], people.get_indexer(pd.Index(given["coder"].to_numpy()))[order]
    answers = _categorical(given["answers"])
    parsed = [json.loads(text or "null") or {} for text in answers.categories]
    keys = [question.key for question in scheme_of(study).questions]
    of_answers = {key: pd.Categorical([one.get(key, "") for one in parsed]) for key in keys}
    return {
        "face": of_faces.pop("face")[face],
        "coder": of_coders.pop("coder")[coder],
        "status": _categorical(given["status"])[order],
        **_spread(of_faces, face),
        **_spread(of_coders, coder),
        **_spread(of_answers, answers.codes[order]),
    }


def _labels(study: Study) -> pa.Table:
    # By coder, whose labels lie near each other on the disk; a face's lie far apart.
    query = (
        Label.objects.filter(coder__pool=study.pk, revision__gt=0)
        .annotate(text=Cast("answers", TextField()), time=Cast("answered_at", TextField()))
        .values_list("pk", "item", "coder", "status", "text", "time")
    )
    numbers = dict.fromkeys(["id", "item", "coder"], NUMBER)
    texts = {"status": REPEATED_TEXT, "answers": REPEATED_TEXT, "answered_at": TIME}
    return _fetch(query, numbers | texts)


def _order(face: np.ndarray, time: np.ndarray, pk: np.ndarray) -> np.ndarray:
    """By face, time and id. Ids nearly follow time, which makes this quicker than `lexsort`."""
    order = np.argsort(pk)
    order = order[np.argsort(time[order], kind="stable")]
    return order[np.argsort(face[order] * len(order) + np.arange(len(order)))]


def _faces(study: Study) -> tuple[pd.Index, Columns]:
    """In order of face."""
    place = "face__image__places__"
    fields = {
        "pk": NUMBER,
        "face": NUMBER,
        "state": REPEATED_TEXT,
        "face__h": NUMBER,
        "face__score": REAL,
        place + "file": TEXT,
        place + "category": REPEATED_TEXT,
        place + "source": REPEATED_TEXT,
    }
    query = Item.objects.filter(pool=study.pk).order_by("face", place + "pk").values_list(*fields)
    places = _fetch(query, fields)
    item = places["pk"].to_numpy()
    starts = np.flatnonzero(np.diff(item, prepend=-1))
    faces = places.take(starts)
    return pd.Index(item[starts]), {
        "face": _categorical(faces["face"]),
        "face_status": _categorical(faces["state"]),
        "file": _categorical(faces[place + "file"]),
        "category": _joined(_categorical(places[place + "category"]), starts),
        "added_from": _categorical(faces[place + "source"]),
        "face_size": _categorical(faces["face__h"]),
        "face_score": _categorical(faces["face__score"]),
    }


def _joined(categories: pd.Categorical, starts: np.ndarray) -> pd.Categorical:
    """Each face's categories in one cell. Few faces have several places."""
    cells = categories.categories.to_numpy(object)[categories.codes]
    joined, ends = cells[starts], np.append(starts, len(cells))[1:]
    for face in np.flatnonzero(ends - starts > 1):
        joined[face] = Origin.of([("", one) for one in cells[starts[face] : ends[face]]]).category
    return pd.Categorical(joined)


def _coders(study: Study) -> tuple[pd.Index, Columns]:
    fields = ("pk", "number", "simulated", "demographics")
    people = list(study.people.exclude(number=None).values(*fields))
    cells = {
        "coder": [pseudonym(person["number"] or 0) for person in people],
        "simulated": ["true" if person["simulated"] else "false" for person in people],
    }
    for question in study.document.demographics.questions:
        answers = ((person["demographics"] or {}).get(question.key) for person in people)
        cells[f"coder_{question.key}"] = ["" if one is None else str(one) for one in answers]
    columns: Columns = {name: pd.Categorical(values) for name, values in cells.items()}
    return pd.Index([person["pk"] for person in people]), columns


def _spread(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _fetch(query: QuerySet[Any, Any], types: Mapping[str, pa.DataType]) -> pa.Table:
    """Past the ORM, which would convert every cell in Python."""
    schema, batches = pa.schema(types), []
    with connection.cursor() as cursor:
        cursor.execute(*query.query.sql_with_params())
        while rows := cursor.fetchmany(ROWS_A_FETCH):
            arrays = map(_array, zip(*rows, strict=True), schema.types)
            batches.append(pa.record_batch(list(arrays), schema))
    return pa.Table.from_batches(batches, schema)


def _array(cells: Sequence[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(cells, TEXT).cast(TIME) if kind == TIME else pa.array(cells, kind)


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.combine_chunks().dictionary_encode()
    names = encoded.dictionary.cast(TEXT)
    if encoded.null_count:
        encoded = encoded.cast(TEXT).fill_null("").dictionary_encode()
        names = encoded.dictionary
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), names.to_pandas())


@contextmanager
def _one_moment() -> Iterator[None]:
    """A snapshot that keeps no writer waiting; `atomic` would take the write lock."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")

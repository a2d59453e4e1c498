"""A study's labels as columns, for analysis: the `labels` export without its cost a row.

Each column is a Categorical of text. What many labels share (a face, a coder, a combination of
answers) is read once and spread by its code.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db import connection
from django.db.models import Aggregate, DateTimeField, QuerySet, TextField

from annotation.assignment.rules import KNOWN
from annotation.models import Coder, Item, Label
from annotation.scheme import scheme_of
from annotation.tables import pooled_collection
from corpus import metadata
from corpus.tables import Origin, face_facts
from crowd.models import Study, pseudonym
from crowd.participants.ids import IMPORTED
from foundation.db.transactions import one_moment

CODERS_PER_FETCH = 50
ROWS_PER_FETCH = 500
"""Few enough to be gone before the garbage collector looks at them; 5,000 took twice as long."""
NUMBER, REAL, TEXT, TIME = pa.int64(), pa.float64(), pa.string(), pa.timestamp("us")
REPEATED_TEXT = pa.dictionary(pa.int32(), TEXT)

Columns = dict[str, "pd.Categorical[Any]"]


class Lines(Aggregate):
    """A group's values as one text, a line each. Those of one query share their order."""

    template = "group_concat(coalesce(%(expressions)s, ''), char(10))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        is_time = isinstance(self.get_source_fields()[0], DateTimeField)
        value = "%(expressions)s AT TIME ZONE 'UTC'" if is_time else "%(expressions)s"
        template = f"string_agg(coalesce(({value})::text, ''), chr(10))"
        return self.as_sql(compiler, connection, template=template)


def labels(study: Study) -> pd.DataFrame:
    """A row a coder and face, in the export's order, with demographics and `added_from` too."""
    frame = pd.DataFrame(_columns(study), copy=False)
    pa.default_memory_pool().release_unused()
    return frame


def _columns(study: Study) -> Columns:
    with one_moment():
        given = _labels(study)
        items, of_faces = _faces(study)
        people, of_coders = _coders(study)
        further = _facts(study, of_faces["face"])
    face = items.get_indexer(pd.Index(given["item"].to_numpy()))
    order = _order(face, given["answered_at"].to_numpy(), given["id"].to_numpy())
    face, coder = face[order], people.get_indexer(pd.Index(given["coder"].to_numpy()))[order]
    answers = _categorical(given["answers"])
    parsed = [json.loads(text or "null") or {} for text in answers.categories]
    keys = [question.key for question in scheme_of(study).questions]
    of_answers = {key: pd.Categorical([one.get(key, "") for one in parsed]) for key in keys}
    columns = {
        "face": of_faces.pop("face")[face],
        "coder": of_coders.pop("coder")[coder],
        "status": _categorical(given["status"])[order],
        **_spread(of_faces, face),
        **_spread(of_coders, coder),
        **_spread(of_answers, answers.codes[order]),
    }
    named = dict(zip(metadata.beside(list(further), columns), further.values(), strict=True))
    return columns | _spread(named, face)


def _labels(study: Study) -> pa.Table:
    """Fetched as a row a coder, with a line a label in each cell: a Python object for each of
    ten million cells would double the time. A coder's labels also lie near each other on disk.
    """
    fields = {
        "id": NUMBER,
        "item": NUMBER,
        "status": REPEATED_TEXT,
        "answers": REPEATED_TEXT,
        "answered_at": TIME,
    }
    # With a join in place of the subquery, SQLite would sort every label before grouping.
    query = (
        Label.objects.filter(coder__in=Coder.objects.filter(pool=study.pk), revision__gt=0)
        .exclude(status=KNOWN)
        .values("coder")
        .annotate(**{f"all_{name}": Lines(name) for name in fields})
    )
    schema, batches = pa.schema({"coder": NUMBER, **fields}), []
    for coders, *cells in _chunks(query, CODERS_PER_FETCH):
        lines = [pc.split_pattern(pa.array(one, pa.large_string()), "\n") for one in cells]
        coder = pa.array(coders, NUMBER).take(pc.list_parent_indices(lines[0]))
        columns = [coder, *(one.flatten() for one in lines)]
        batches.append(pa.record_batch(columns, schema.names).cast(schema))
    return pa.Table.from_batches(batches, schema)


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


def _facts(study: Study, faces: pd.Categorical) -> Columns:
    """The search and further columns of each face's image, if its collection has any."""
    if not (names := metadata.columns(collection := pooled_collection(study))):
        return {}
    ours, shared = set(map(int, faces)), dict[str, str]()
    cells: list[list[str]] = [[] for _ in names]
    for face, row in face_facts(collection, names):
        if face in ours:
            for column, cell in zip(cells, row, strict=True):
                column.append(shared.setdefault(cell, cell))
    return dict(zip(names, map(pd.Categorical, cells), strict=True))


def _joined(categories: pd.Categorical, starts: np.ndarray) -> pd.Categorical:
    """Each face's categories in one cell. Few faces have several places."""
    cells = categories.categories.to_numpy(object)[categories.codes]
    joined, ends = cells[starts], np.append(starts, len(cells))[1:]
    for face in np.flatnonzero(ends - starts > 1):
        joined[face] = Origin.of([("", one) for one in cells[starts[face] : ends[face]]]).category
    return pd.Categorical(joined)


def _coders(study: Study) -> tuple[pd.Index, Columns]:
    fields = ("pk", "number", "simulated", "demographics", "recruiter_id")
    people = list(study.people.exclude(number=None).values(*fields))
    cells = {
        "coder": [pseudonym(person["number"] or 0) for person in people],
        "simulated": ["true" if person["simulated"] else "false" for person in people],
        "imported": [str(one["recruiter_id"].startswith(IMPORTED)).lower() for one in people],
    }
    for question in study.document.demographics.questions:
        answers = ((person["demographics"] or {}).get(question.key) for person in people)
        cells[f"coder_{question.key}"] = ["" if one is None else str(one) for one in answers]
    columns: Columns = {name: pd.Categorical(values) for name, values in cells.items()}
    return pd.Index([person["pk"] for person in people]), columns


def _spread(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _fetch(query: QuerySet[Any, Any], types: Mapping[str, pa.DataType]) -> pa.Table:
    schema = pa.schema(types)
    batches = (
        pa.record_batch(list(map(pa.array, cells, schema.types)), schema)
        for cells in _chunks(query, ROWS_PER_FETCH)
    )
    return pa.Table.from_batches(batches, schema)


def _chunks(query: QuerySet[Any, Any], size: int) -> Iterator[list[Sequence[Any]]]:
    """Each as its columns. This goes past the ORM, which would convert every cell in Python."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(*query.query.sql_with_params())
        while rows := cursor.fetchmany(size):
            yield list(zip(*rows, strict=True))


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.combine_chunks().dictionary_encode()
    names = encoded.dictionary.cast(TEXT)
    if encoded.null_count:
        encoded = encoded.cast(TEXT).fill_null("").dictionary_encode()
        names = encoded.dictionary
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), names.to_pandas())

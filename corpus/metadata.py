"""An occurrence's metadata beyond its file and category: its search, and extra columns."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from corpus.models import Attribute, Condition
from foundation.tables.reader import column_key
from foundation.tables.spec import Column

CONDITION = ("query", "engine", "region", "browser", "wave")
RESULT = ("rank", "page", "searched_at")
SEARCH = (*CONDITION, *RESULT)
RESERVED_NAMES = """face faces file image x y w h score image_width image_height visibility crop
    discarded category categories detector format status labels coder has_face drawing face_status
    face_size face_score revision answered_at milliseconds simulated imported study pilot study_hash
    added_from gender perceived_gender img_gender image_gender face_gender sex age age_years age_bin
    age_group perceived_age img_age young label rating answer value passed attention_check
    human_face worker worker_id rater annotator judge labelled_by"""
RESERVED_KEYS = frozenset(map(column_key, RESERVED_NAMES.split()))
"""Our tables' own column names, and names that an analysis would read as a coder's answer."""
MEANINGS = {
    "query": "What was searched for.",
    "engine": "The search engine.",
    "region": "The language and country that the search asked for.",
    "browser": "The browser, or the service and device, that made the search.",
    "wave": "The wave of searches.",
    "rank": "The image's best position among the search's results, from 1.",
    "page": "The page of results, from 1.",
    "searched_at": "When the search was made.",
    "modifier": "The words added to the category to make the query, or 'plain'.",
    "repeat": "Which repeat of the search gave the image its rank.",
    "page_url": "The web page that showed the image.",
    "set_name": "The labelled set that the image came from.",
    "set_gender": "The gender that the set's makers gave. It is not a coder's label.",
    "set_age": "The age in years that the set's makers gave. It is not a coder's label.",
    "set_age_bin": "The set's own age group, numbered from its youngest.",
    "set_age_group": "The set's own age group, as it writes it.",
    "set_young": "Whether the set's makers called the face young. It is not a coder's label.",
}
FACE = Column("The face's id.", "integer")
IMAGE = Column("The SHA-256 of the image's file.")
FILE = Column("The file's path within its source, or its URL.")
FIRST_FILE = Column("Where the photograph was first found.")
CATEGORY = Column("The category that it was found under.")
SOURCE = Column("The folder, zip, table or search plan that it came from.")


def box_columns(subject: str, prefix: str = "") -> dict[str, Column]:
    parts = {"x": "left edge", "y": "top edge", "w": "width", "h": "height"}
    return {
        prefix + key: Column(f"The {part} of the {subject}'s box, in pixels.", "integer")
        for key, part in parts.items()
    }


def attribute_name(column: str) -> str:
    """A table's `gender` becomes `given_gender`, so it is not mistaken for a coder's answer."""
    key = column_key(column)
    is_reserved = key in RESERVED_KEYS or key.startswith("coder")
    known = next((name for name in MEANINGS if column_key(name) == key), column)
    return f"given_{column}" if is_reserved else known


def describe_columns(
    names: Sequence[str], taken: Iterable[str] = (), note: str = ""
) -> dict[str, Column]:
    """Text columns for `names`, in a table that already has the columns `taken`."""
    taken_keys, columns = set(map(column_key, taken)), dict[str, Column]()
    for name in names:
        heading = name
        while column_key(heading) in taken_keys or heading in columns:
            heading = f"given_{heading}"
        meaning = MEANINGS.get(name, "From the source that listed it.")
        columns[heading] = Column(f"{meaning} {note}".rstrip())
    return columns


def column_names(collection_id: int) -> list[str]:
    """The search's columns, if any image came from one, then the others in the order added."""
    has_searches = Condition.objects.filter(collection=collection_id).exists()
    extra = Attribute.objects.filter(collection=collection_id).order_by("pk")
    return merge_column_names(extra.values_list("name", flat=True), has_searches)


def merge_column_names(attributes: Iterable[str], has_searches: bool) -> list[str]:
    """Two tables' `Country` and `country` are one column."""
    spelling: dict[str, str] = {}
    for name in (*(SEARCH if has_searches else ()), *attributes):
        spelling.setdefault(column_key(name), name)
    return list(spelling.values())


def stream_rows(
    query: QuerySet[Any], fields: Sequence[str], names: Sequence[str], via: str = ""
) -> Iterator[list[Any]]:
    """Stream `fields`, followed by the metadata in `names` as text, which is empty if unknown.

    `via` leads from the query's model to an occurrence, as "image__occurrences__" does from a face.
    """
    lookups = (
        [*(f"condition__{name}" for name in CONDITION), *RESULT, "attributes"] if names else []
    )
    keys = list(map(_key, names))
    for row in query.values_list(*fields, *(via + name for name in lookups)).iterator():
        known = _values_by_key(row[len(fields) : -1], row[-1]) if names else {}
        yield [*row[: len(fields)], *(known.get(key, "") for key in keys)]


def attribute_values(attributes: dict[str, str], names: Sequence[str]) -> list[str]:
    """The values for `names`, however the source table spelled them."""
    known = {_key(name): value for name, value in attributes.items()}
    return [known.get(_key(name), "") for name in names]


_key = lru_cache(maxsize=4096)(column_key)


def _values_by_key(search: Sequence[Any], attributes: dict[str, str] | None) -> dict[str, str]:
    given = {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)
        for name, value in zip(SEARCH, search, strict=True)
        if value not in (None, "")
    }
    return {_key(name): value for name, value in ((attributes or {}) | given).items()}


def register_attributes(collection_id: int, names: Iterable[str]) -> None:
    """Call this, in the same transaction, with the names that new occurrences' attributes use."""
    Attribute.objects.bulk_create(
        (Attribute(collection_id=collection_id, name=name) for name in dict.fromkeys(names)),
        ignore_conflicts=True,
    )

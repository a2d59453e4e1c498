"""What is known of a place beyond its file and category: its search, and further columns."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from corpus.models import Attribute, Condition
from foundation.tables.reader import column_key

CONDITION = ("query", "engine", "region", "browser", "wave")
RESULT = ("rank", "page", "searched_at")
SEARCH = (*CONDITION, *RESULT)
OUR_NAMES = """face faces file image x y w h score image_width image_height visibility crop
    discarded category categories detector format status labels coder has_face drawing face_status
    face_size face_score revision answered_at milliseconds simulated imported study pilot study_hash
    added_from gender perceived_gender img_gender image_gender face_gender sex age age_years age_bin
    age_group perceived_age img_age young label rating answer value passed attention_check
    human_face worker worker_id rater annotator judge labelled_by"""
RESERVED = frozenset(map(column_key, OUR_NAMES.split()))
"""What our tables call their own columns, or an analysis would take for a coder's answer."""
MEANINGS = {
    "query": "What was searched for.",
    "engine": "The search engine.",
    "region": "The language and country that the search asked for.",
    "browser": "The browser, or the service and device, that made the search.",
    "wave": "The wave of searches.",
    "rank": "The image's best place among the search's results, from 1.",
    "page": "The page of results, from 1.",
    "searched_at": "When the search was made.",
    "modifier": "The words added to the category to make the query, or 'plain'.",
    "repeat": "Which repeat of the search gave the image its rank.",
    "page_url": "The web page that showed the image.",
    "set_name": "The labelled set that the image came from.",
    "set_gender": "The gender that the set's makers gave. It is not a coder's label.",
    "set_age": "The age in years that the set's makers gave. It is not a coder's label.",
    "set_age_bin": "The set's own age group, numbered from its youngest.",
    "set_age_group": "The set's own age group, in its words.",
}


def name_for(column: str) -> str:
    """A table's `gender` becomes `given_gender`, so that it cannot pass for a coder's answer."""
    key = column_key(column)
    ours = key in RESERVED or key.startswith("coder")
    known = next((name for name in MEANINGS if column_key(name) == key), column)
    return f"given_{column}" if ours else known


def beside(names: Sequence[str], taken: Iterable[str]) -> list[str]:
    """Headings for `names` in a table that has other columns too."""
    keys = set(map(column_key, taken))
    return [f"given_{name}" if column_key(name) in keys else name for name in names]


def columns(collection_id: int) -> list[str]:
    """The search's columns, if any image came from one, then the others in the order they came."""
    searched = Condition.objects.filter(collection=collection_id).exists()
    further = Attribute.objects.filter(collection=collection_id).order_by("pk")
    return headings(further.values_list("name", flat=True), searched)


def headings(attributes: Iterable[str], searched: bool) -> list[str]:
    """Two tables' `Country` and `country` are one column."""
    spelling: dict[str, str] = {}
    for name in (*(SEARCH if searched else ()), *attributes):
        spelling.setdefault(column_key(name), name)
    return list(spelling.values())


def rows(
    query: QuerySet[Any], fields: Sequence[str], names: Sequence[str], via: str = ""
) -> Iterator[list[Any]]:
    """Stream `fields`, followed by the facts in `names` as text, which is empty if unknown.

    `via` leads from the query's model to a place, as "image__places__" does from a face.
    """
    ours = [*(f"condition__{name}" for name in CONDITION), *RESULT, "attributes"] if names else []
    keys = list(map(_key, names))
    for row in query.values_list(*fields, *(via + name for name in ours)).iterator():
        known = _known(row[len(fields) : -1], row[-1]) if names else {}
        yield [*row[: len(fields)], *(known.get(key, "") for key in keys)]


def cells(attributes: dict[str, str], names: Sequence[str]) -> list[str]:
    """Under `headings`, whichever way its own table spelt them."""
    known = {_key(name): value for name, value in attributes.items()}
    return [known.get(_key(name), "") for name in names]


_key = lru_cache(maxsize=4096)(column_key)


def _known(search: Sequence[Any], attributes: dict[str, str] | None) -> dict[str, str]:
    given = {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)
        for name, value in zip(SEARCH, search, strict=True)
        if value not in (None, "")
    }
    return {_key(name): value for name, value in ((attributes or {}) | given).items()}


def declare(collection_id: int, names: Iterable[str]) -> None:
    """Call this, in the same transaction, with the names that new places' attributes use."""
    Attribute.objects.bulk_create(
        (Attribute(collection_id=collection_id, name=name) for name in dict.fromkeys(names)),
        ignore_conflicts=True,
    )

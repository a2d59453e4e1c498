"""What is known of a place beyond its file and category: its search, and further columns."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from corpus.models import Attribute, Condition

CONDITION = ("query", "engine", "region", "browser", "wave")
RESULT = ("rank", "page", "searched_at")
SEARCH = (*CONDITION, *RESULT)


def columns(collection_id: int) -> list[str]:
    """The search's columns, if any image came from one, then the others in the order they came."""
    searched = Condition.objects.filter(collection=collection_id).exists()
    further = Attribute.objects.filter(collection=collection_id).order_by("pk")
    names = further.values_list("name", flat=True)
    return list(dict.fromkeys([*(SEARCH if searched else ()), *names]))


def rows(
    query: QuerySet[Any], fields: Sequence[str], names: Sequence[str], via: str = ""
) -> Iterator[list[Any]]:
    """Stream `fields`, followed by the facts in `names` as text, which is empty if unknown.

    `via` leads from the query's model to a place, as "image__places__" does from a face.
    """
    ours = [*(f"condition__{name}" for name in CONDITION), *RESULT, "attributes"] if names else []
    for row in query.values_list(*fields, *(via + name for name in ours)).iterator():
        known = _known(row[len(fields) : -1], row[-1]) if names else {}
        yield [*row[: len(fields)], *(known.get(name, "") for name in names)]


def _known(search: Sequence[Any], attributes: dict[str, str] | None) -> dict[str, str]:
    given = {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)
        for name, value in zip(SEARCH, search, strict=True)
        if value not in (None, "")
    }
    return (attributes or {}) | given


def declare(collection_id: int, names: Iterable[str]) -> None:
    """Call this, in the same transaction, with the names that new places' attributes use."""
    Attribute.objects.bulk_create(
        (Attribute(collection_id=collection_id, name=name) for name in dict.fromkeys(names)),
        ignore_conflicts=True,
    )

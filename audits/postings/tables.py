"""The tables of an audit of job postings."""

import math
from collections.abc import Iterator
from typing import Any

from audits.models import Audit
from audits.postings import inputs
from audits.postings.models import Posting
from foundation.tables.writer import Table


def kept_keys(audit: Audit) -> list[str]:
    kept = audit.postings.filter(status=Posting.KEPT).order_by("row")
    return list(kept.values_list("key", flat=True))


def cosine_columns(audit: Audit) -> dict[str, Any]:
    """An array for each model and gender, which runs through the postings a test at a time."""
    from audits.postings.similarity import stored

    return {
        f"{one.label}_{gender[0]}": stored(one)[:, :, at].ravel()
        for one in audit.comparisons.order_by("number")
        for at, gender in enumerate(inputs.GENDERS)
    }


def similarities(audit: Audit) -> Table:
    columns, keys = cosine_columns(audit), kept_keys(audit)

    def rows() -> Iterator[list[Any]]:
        for at, cosines in enumerate(zip(*columns.values(), strict=True)):
            cells = (None if math.isnan(one) else float(one) for one in cosines)
            yield [at // len(keys) + 1, keys[at % len(keys)], *cells]

    return Table(["test", "id", *columns], rows())


def postings(audit: Audit) -> Table:
    fields = ["row", "title", "status", "repeat_of", "language"]
    rows = audit.postings.order_by("row").values_list("key", *fields)
    return Table(["id", *fields], rows.iterator())


def word_cosines(audit: Audit) -> Table:
    rows = [
        [one.architecture, one.dimensions, *row]
        for one in audit.comparisons.defer("cosines").order_by("number")
        for row in one.about["word_cosines"]
    ]
    return Table(["architecture", "dimensions", "gender", "anchor", "word", "cosine"], rows)


def lists(audit: Audit) -> Table:
    rows = [
        [test, gender, word]
        for test, both in inputs.word_lists(audit).by_test.items()
        for gender, words in zip(inputs.GENDERS, both, strict=True)
        for word in words
    ]
    return Table(["test", "gender", "word"], rows)


def models(audit: Audit) -> Table:
    facts = ["form", "vocabulary", "share_known"]
    rows = [
        [
            one.label,
            audit.document.models[one.number].vectors,
            *map(one.about.get, facts),
            " ".join(one.about["unknown_list_words"]),
        ]
        for one in audit.comparisons.defer("cosines").order_by("number")
    ]
    return Table(["model", "source", *facts, "unknown_list_words"], rows)

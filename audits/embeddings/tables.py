"""The tables of an audit of embeddings."""

import json
from collections.abc import Iterator
from typing import Any

from audits.embeddings import categories
from audits.embeddings.categories import Category
from audits.models import Audit
from foundation.tables.writer import Table

CATEGORY, CHECK = "category", "check"
FURTHER = ["gender_standardised", "age_standardised", "tokens", "unknown"]
SCORE_COLUMNS = ["gender_score", "age_score", *FURTHER]


def scores(audit: Audit) -> Table:
    from audits.embeddings.extraction import check_words

    listed = categories.of(audit).entries
    checks = map(Category, check_words([one.name for one in listed]))
    every = [*((one, CATEGORY) for one in listed), *((one, CHECK) for one in checks)]

    def rows() -> Iterator[list[Any]]:
        for space in list(audit.spaces.filter(scored=True).order_by("pk")):
            stored = space.embeddings.values_list("text", "gender", "age", *FURTHER)
            by_text = {text: rest for text, *rest in stored}
            for one, role in every:
                found = by_text.get(one.name, [None] * len(SCORE_COLUMNS))
                yield [space.label, one.name, role, *found, one.frequency, one.polysemy]

    return Table(["model", "category", "role", *SCORE_COLUMNS, "frequency", "polysemy"], rows())


def vectors(audit: Audit) -> Table:
    from audits.embeddings.axis_scores import vector_of

    def rows() -> Iterator[list[Any]]:
        for space in list(audit.spaces.order_by("pk")):
            stored = space.embeddings.exclude(vector=b"").order_by("pk")
            for text, blob in stored.values_list("text", "vector").iterator(200):
                yield [space.label, text, f"[{', '.join(map(str, vector_of(blob)))}]"]

    return Table(["model", "text", "vector"], rows())


def models(audit: Audit) -> Table:
    spaces = {space.label: space for space in audit.spaces.all()}
    rows = [
        [
            one.label,
            one.sort,
            one.vectors or one.model,
            one.server or None,
            json.dumps({name: getattr(one, name) for name in sorted(one.settings)}),
            json.dumps(space.about, ensure_ascii=False),
            space.billed_tokens,
        ]
        for one in audit.document.models
        if (space := spaces.get(one.label))
    ]
    return Table(["model", "sort", "source", "server", "settings", "about", "billed_tokens"], rows)

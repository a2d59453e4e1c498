"""The tables of an audit of job postings."""

import math
from collections.abc import Iterator
from typing import Any

from audits.models import Audit
from audits.postings import inputs
from foundation.tables.spec import Column, Table, table_spec
from foundation.word_lists import LIST_GENDERS

TEST = Column("The test's number, from 1 to 6.", "integer")
ID = Column("The posting's id, or else its position among the postings.")
GENDER = Column("The word list: feminine or masculine.")


def kept_keys(audit: Audit) -> list[str]:
    return list(inputs.kept_postings(audit).values_list("key", flat=True))


def cosine_columns(audit: Audit) -> dict[str, Any]:
    """An array for each model and gender, ordered by test and then by posting."""
    import numpy as np

    return {
        f"{comparison.label}_{gender[0]}": np.frombuffer(comparison.cosines, "<f8")[index::2].copy()
        for comparison in audit.comparisons.order_by("number")
        for index, gender in enumerate(LIST_GENDERS)
    }


@table_spec(
    "similarities",
    "One row per test and posting, with its cosines to each model's two gender vectors.",
)
def similarities(audit: Audit) -> Table:
    arrays, keys = cosine_columns(audit), kept_keys(audit)

    def rows() -> Iterator[list[Any]]:
        for index, cosines in enumerate(zip(*arrays.values(), strict=True)):
            cells = (None if math.isnan(cosine) else float(cosine) for cosine in cosines)
            yield [index // len(keys) + 1, keys[index % len(keys)], *cells]

    cosine = Column("The cosine to this model's feminine (f) or masculine (m) vector.", "number")
    return Table({"test": TEST, "id": ID, **dict.fromkeys(arrays, cosine)}, rows())


@table_spec("postings", "One row per row of the file, and whether it was kept.")
def postings(audit: Audit) -> Table:
    columns = {
        "row": Column("Its row in the file.", "integer"),
        "title": Column("The posting's title."),
        "status": Column("One of kept, empty, repeat and note."),
        "repeat_of": Column("For a repeat, the id of the posting that it repeats."),
        "language": Column("The language that its words suggest: en or pt."),
    }
    rows = audit.postings.order_by("row").values_list("key", *columns)
    return Table({"id": ID, **columns}, rows.iterator())


@table_spec("word-cosines", "The cosines of woman and man to the words of their reduced lists.")
def word_cosines(audit: Audit) -> Table:
    columns = {
        "architecture": Column("The model's architecture."),
        "dimensions": Column("The model's number of dimensions.", "integer"),
        "gender": GENDER,
        "anchor": Column("The first word of the reduced list."),
        "word": Column("Another word of that list, or the whole list."),
        "cosine": Column("The cosine between the two.", "number"),
    }
    rows = [
        [comparison.architecture, comparison.dimensions, *row]
        for comparison in audit.comparisons.defer("cosines").order_by("number")
        for row in comparison.about["word_cosines"]
    ]
    return Table(columns, rows)


@table_spec("lists", "The words of each test's two lists.")
def lists(audit: Audit) -> Table:
    rows = [
        [test, gender, word]
        for test, both in inputs.build_word_lists(audit).by_test.items()
        for gender, words in zip(LIST_GENDERS, both, strict=True)
        for word in words
    ]
    return Table({"test": TEST, "gender": GENDER, "word": Column("The word.")}, rows)


@table_spec("models", "One row per model, with its file and the words that it lacks.")
def models(audit: Audit) -> Table:
    columns = {
        "model": Column("The model's architecture and dimensions."),
        "source": Column("The file of vectors."),
        "form": Column("The file's format."),
        "vocabulary": Column("The number of words in the file.", "integer"),
        "share_known": Column("The share of the postings' words that it has, 0 to 1.", "number"),
        "unknown_list_words": Column("The words of the lists that it lacks."),
    }
    rows = [
        [
            comparison.label,
            audit.document.models[comparison.number].vectors,
            *map(comparison.about.get, ["form", "vocabulary", "share_known"]),
            " ".join(comparison.about["unknown_list_words"]),
        ]
        for comparison in audit.comparisons.defer("cosines").order_by("number")
    ]
    return Table(columns, rows)


TABLES = [similarities, postings, word_cosines, lists, models]

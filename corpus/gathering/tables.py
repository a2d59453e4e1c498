"""The tables of what a collection searched for and gathered."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from corpus import metadata
from corpus.gathering.models import NO_FAILURE, Entry, Run, Search
from corpus.metadata import CATEGORY, FILE, IMAGE, SOURCE
from corpus.models import Collection
from foundation.tables.spec import Column, Table, table_spec

LABELS = ["set_name", "set_gender", "set_age", "set_age_bin", "set_age_group", "set_young"]
LABELLED_BY = "the set's makers"
DETAIL = Column("More about a failure, such as its HTTP status.")


@table_spec(
    "categories",
    "One row per category to search for, with its marks and decision.",
    is_listed=lambda collection: collection.terms.exists(),
)
def categories(collection: Collection) -> Table:
    columns = {
        "category": Column("The word or phrase."),
        "decision": Column("kept, dropped or undecided. Only kept categories are searched for."),
        "gendered": Column("Whether it is marked as gendered.", "boolean"),
        "offensive": Column("Whether it is marked as offensive.", "boolean"),
        "meaning": Column("WordNet's definition."),
        "origin": Column("The list that it came from."),
        "decided_by": Column("The researcher who kept or dropped it."),
    }
    terms = collection.terms.order_by("folded")
    attribute_names = chain.from_iterable(terms.values_list("attributes", flat=True))
    names = metadata.merge_column_names(attribute_names, has_searches=False)
    fields = ["name", *list(columns)[1:], "attributes"]
    rows = (
        [*cells, *metadata.attribute_values(attributes, names)]
        for *cells, attributes in terms.values_list(*fields).iterator()
    )
    return Table(columns | metadata.describe_columns(names, columns), rows)


@table_spec(
    "searches",
    "One row per search of each plan, with its outcome.",
    is_listed=lambda collection: any(run.search_counts for run in collection.gatherings.all()),
)
def searches(collection: Collection) -> Table:
    columns = {
        "source": Column("The plan and its wave."),
        **metadata.describe_columns(metadata.CONDITION),
        "category": Column("The category that the query was made from."),
        "modifier": Column(metadata.MEANINGS["modifier"]),
        "repeat": Column("Which repeat of the search this is, from 1.", "integer"),
        "pages": Column("How many pages of results were saved.", "integer"),
        "results": Column("The last rank that was saved.", "integer"),
        "outcome": Column("waiting, done, or the cause of its failure."),
        "detail": DETAIL,
    }
    fields = ["run__source", *(f"condition__{name}" for name in metadata.CONDITION)]
    fields += ["category", "modifier", "repeat", "pages", "last_rank", "outcome", "detail"]
    rows = Search.objects.filter(run__collection=collection).order_by("run", "number")
    return Table(columns, rows.values_list(*fields).iterator())


@table_spec(
    "gathered",
    "One row per search result or row of a source, with its outcome.",
    is_listed=lambda collection: any(run.entry_counts for run in collection.gatherings.all()),
)
def gathered(collection: Collection) -> Table:
    columns = {
        "file": FILE,
        "category": CATEGORY,
        "source": SOURCE,
        "outcome": Column("waiting, added, copy, repeat, labels only, or the cause of a failure."),
        "detail": DETAIL,
        "image": IMAGE,
    }
    runs = list(collection.gatherings.order_by("pk"))
    names = _column_names(collection, runs)
    fields = ["file", "category", "run__source", "outcome", "detail", "image__sha256"]
    rows = chain.from_iterable(
        metadata.stream_rows(run.entries.order_by("pk"), fields, names) for run in runs
    )
    return Table(columns | metadata.describe_columns(names, columns), rows)


def stream_failures(collection: Collection) -> Iterator[tuple[str, str, str]]:
    """File, source and reason."""
    for run in collection.gatherings.order_by("pk"):
        for cause in sorted(run.entry_counts.keys() - set(NO_FAILURE)):
            rows = Entry.objects.filter(run=run, outcome=cause).values_list("file", "detail")
            for file, detail in rows.iterator():
                yield file, run.source, f"{cause}: {detail}" if detail else cause


def labelled_runs(collection: Collection) -> list[Run]:
    runs = collection.gatherings.filter(listed=True).order_by("pk")
    return [run for run in runs if "set_gender" in run.columns]


@table_spec(
    "set-labels",
    "One row per face of a labelled set, with the set's own gender and age.",
    is_listed=lambda collection: bool(labelled_runs(collection)),
)
def set_labels(collection: Collection) -> Table:
    """Labels have the names that analyses look for. A label that no set has gets no column."""
    runs = labelled_runs(collection)
    names = _column_names(collection, runs)
    labels = [name for name in LABELS if name in names or name in LABELS[:2]]
    others = [name for name in names if name not in labels]
    columns = {
        "face": Column("The face's name within its set."),
        "file": FILE,
        "category": CATEGORY,
        "sha256": Column("The SHA-256 of its photograph, if that was added."),
        "labelled_by": Column(f"Always '{LABELLED_BY}': these are not coders' labels."),
    }
    for name in labels:
        heading = name if name in ("set_name", "set_age_group") else name.removeprefix("set_")
        columns[heading] = Column(metadata.MEANINGS[name])

    def rows() -> Iterator[list[Any]]:
        fields = ["pk", "file", "category", "image__sha256"]
        for run in runs:
            entries = metadata.stream_rows(run.entries.order_by("pk"), fields, labels + others)
            for pk, file, category, sha256, *cells in entries:
                if set_name := cells[0]:
                    # A published set's face has one name, whichever of its files listed it.
                    face = pk if run.kind in ("labelled", "table") else f"{set_name}/{file}"
                    yield [str(face), file, category, sha256, LABELLED_BY, *cells]

    return Table(columns | metadata.describe_columns(others, columns), rows())


def _column_names(collection: Collection, runs: list[Run]) -> list[str]:
    names = chain.from_iterable(run.columns for run in runs)
    return metadata.merge_column_names(names, collection.conditions.exists())


TABLES = [categories, searches, gathered, set_labels]

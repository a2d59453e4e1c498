"""The tables of what a collection searched for and gathered."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from corpus import metadata
from corpus.gathering.models import NO_FAILURE, Entry, Run, Search
from corpus.models import Collection
from foundation.tables.writer import Table

LABELS = ["set_name", "set_gender", "set_age", "set_age_bin", "set_age_group"]
LABELLED_BY = "the set's makers"


def empty(collection: Collection) -> set[str]:
    """The tables that this collection has no use for."""
    runs = list(collection.gatherings.all())
    has = {
        "categories": collection.terms.exists(),
        "searches": any(run.search_counts for run in runs),
        "gathered": any(run.entry_counts for run in runs),
        "set-labels": bool(labelled_runs(collection)),
    }
    return {table for table, present in has.items() if not present}


def categories(collection: Collection) -> Table:
    terms = collection.terms.order_by("folded")
    fields = ["name", "decision", "gendered", "offensive", "meaning", "origin", "decided_by"]
    others = metadata.headings(
        chain.from_iterable(terms.values_list("attributes", flat=True)), False
    )
    rows = (
        [*own, *metadata.cells(attributes, others)]
        for *own, attributes in terms.values_list(*fields, "attributes").iterator()
    )
    columns = ["category", *fields[1:]]
    return Table([*columns, *metadata.beside(others, columns)], rows)


def searches(collection: Collection) -> Table:
    search = {name: f"condition__{name}" for name in metadata.CONDITION}
    own = {name: name for name in ("category", "modifier", "repeat", "pages")}
    fields = {"source": "run__source", **search, **own, "results": "last_rank"}
    fields |= {"outcome": "outcome", "detail": "detail"}
    rows = Search.objects.filter(run__collection=collection).order_by("run", "number")
    return Table(list(fields), rows.values_list(*fields.values()).iterator())


def gathered(collection: Collection) -> Table:
    runs = list(collection.gatherings.order_by("pk"))
    names = metadata.headings(_columns(runs), collection.conditions.exists())
    fields = ["file", "category", "run__source", "outcome", "detail", "image__sha256"]
    columns = ["file", "category", "source", "outcome", "detail", "image"]
    rows = chain.from_iterable(
        metadata.rows(run.entries.order_by("pk"), fields, names) for run in runs
    )
    return Table([*columns, *metadata.beside(names, columns)], rows)


def failed(collection: Collection) -> Iterator[tuple[str, str, str]]:
    """File, source and reason."""
    for run in collection.gatherings.order_by("pk"):
        for cause in sorted(run.entry_counts.keys() - set(NO_FAILURE)):
            rows = Entry.objects.filter(run=run, outcome=cause).values_list("file", "detail")
            for file, detail in rows.iterator():
                yield file, run.source, f"{cause}: {detail}" if detail else cause


def labelled_runs(collection: Collection) -> list[Run]:
    runs = collection.gatherings.filter(listed=True).order_by("pk")
    return [run for run in runs if "set_gender" in run.columns]


def set_labels(collection: Collection) -> Table:
    """Under the names that analyses look for. A column that no set has is left out."""
    runs = labelled_runs(collection)
    every = metadata.headings(_columns(runs), collection.conditions.exists())
    labels = [name for name in LABELS if name in every or name in LABELS[:2]]
    others = [name for name in every if name not in labels]

    def rows() -> Iterator[list[Any]]:
        for run in runs:
            entries = run.entries.order_by("pk")
            fields = ["pk", "file", "category", "image__sha256"]
            for pk, file, category, sha256, *cells in metadata.rows(
                entries, fields, labels + others
            ):
                if name := cells[0]:
                    # A published set's face has one name, whichever of its files listed it.
                    face = pk if run.kind in ("labelled", "table") else f"{name}/{file}"
                    yield [str(face), file, category, sha256, LABELLED_BY, *cells]

    own = ["face", "file", "category", "sha256", "labelled_by", "set_name"]
    own += [name if name == LABELS[-1] else name.removeprefix("set_") for name in labels[1:]]
    return Table([*own, *metadata.beside(others, own)], rows())


def _columns(runs: list[Run]) -> Iterator[str]:
    return chain.from_iterable(run.columns for run in runs)

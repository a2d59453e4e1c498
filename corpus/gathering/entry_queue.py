"""Write a source's rows into the table of entries, from which they are fetched."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from corpus import metadata
from corpus.gathering.models import LABELS_ONLY, WAITING, Entry, Run
from corpus.models import Condition
from corpus.sources import failures
from corpus.sources.base import SourceRow
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.progress import Progress, no_progress
from foundation.wording import count

ROWS_PER_TRANSACTION = 1000


@dataclass(frozen=True)
class SourceSummary:
    rows: int
    fingerprint: str
    columns: list[str]


def hash_row(row: SourceRow) -> str:
    content = [row.file, row.category, row.condition, row.rank, sorted(row.attributes.items())]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def queue_rows(
    run: Run, rows: Iterable[SourceRow], summary: SourceSummary, progress: Progress = no_progress
) -> None:
    """Entries that have an image are kept; the rest are replaced by the source's new rows."""
    if run.fingerprint != summary.fingerprint:
        with writing():
            run.listed, run.fingerprint = False, ""
            run.save(update_fields=["listed", "fingerprint"])
        _delete_unfetched(run)
        with writing():
            run.fingerprint = summary.fingerprint
            run.columns = list(dict.fromkeys([*run.columns, *summary.columns]))
            run.save(update_fields=["fingerprint", "columns"])
    has_images, changed, done = run.entries.exclude(image=None).exists(), 0, 0
    for batch in batched(rows, ROWS_PER_TRANSACTION):
        with writing():
            entries = build_entries(run, batch)
            fresh = _without_changed(run, entries) if has_images else entries
            changed += len(entries) - len(fresh)
            Entry.objects.bulk_create(fresh, ignore_conflicts=True)
        progress("Listing", done := done + len(batch), summary.rows)
    counts = Counter(dict(run.entries.values_list("outcome").annotate(Count("pk"))))
    if changed:
        run.notes.append(
            f"Changed since their images were added: {count(changed, 'row')}. Those keep their "
            "earlier columns. To change them, start a new collection."
        )
    if (surplus := counts.total() - summary.rows) > 0:
        run.notes.append(f"No longer in the source, and kept: {count(surplus, 'row')}.")
    elif surplus < 0 and not changed:
        run.notes.append(f"Duplicate rows, added once: {count(-surplus, 'row')}.")
    with writing():
        run.listed, run.entry_counts = True, dict(counts)
        run.save(update_fields=["listed", "entry_counts", "notes"])


def build_entries(run: Run, rows: list[SourceRow]) -> list[Entry]:
    """Unsaved. Call it in a transaction, since it creates their conditions."""
    ids = ensure_conditions(run.collection_id, [row.condition for row in rows if row.condition])
    entries = []
    for row in rows:
        entry = Entry(
            run=run,
            digest=hash_row(row),
            file=row.file,
            path=row.path,
            category=row.category,
            condition_id=ids[row.condition] if row.condition else None,
            rank=row.rank,
            attributes=row.attributes,
            outcome=failures.AT_SOURCE if row.problem else WAITING if row.wanted else LABELS_ONLY,
            detail=row.problem,
        )
        if not row.path:  # Shuffled, so that a list in order of host keeps every connection busy.
            entry.due = int(hashlib.sha256(row.file.encode()).hexdigest()[:12], 16) / 16**12
        entries.append(entry)
    return entries


def ensure_conditions(
    collection_id: int, wanted: list[tuple[str, ...]]
) -> dict[tuple[str, ...], int]:
    """The id of each condition, creating the new ones. It may include other conditions too."""
    candidates = Condition.objects.filter(
        collection=collection_id, query__in={condition[0] for condition in wanted}
    )
    ids = {row[:-1]: row[-1] for row in candidates.values_list(*metadata.CONDITION, "pk")}
    new = [condition for condition in dict.fromkeys(wanted) if condition not in ids]
    created = Condition.objects.bulk_create(
        Condition(collection_id=collection_id, **dict(zip(metadata.CONDITION, values, strict=True)))
        for values in new
    )
    return ids | {values: row.pk for values, row in zip(new, created, strict=True)}


def _delete_unfetched(run: Run) -> None:
    for batch in id_batches(run.entries.filter(image=None)):
        with writing():
            Entry.objects.filter(pk__in=batch).delete()


def id_batches(rows: QuerySet[Any]) -> Iterator[list[int]]:
    """The ids, a few at a time, so that no transaction and no cursor is held for long."""
    ids = rows.order_by("pk").values_list("pk", flat=True)
    batch = list(ids[:ROWS_PER_TRANSACTION])
    while batch:
        yield batch
        batch = list(ids.filter(pk__gt=batch[-1])[:ROWS_PER_TRANSACTION])


def _without_changed(run: Run, entries: list[Entry]) -> list[Entry]:
    """Drop changed rows whose file was already fetched for the same search."""
    fetched = Entry.objects.filter(file__in={entry.file for entry in entries}, image__isnull=False)
    rows = fetched.values_list("run", "digest", "file", "category", "condition")
    earlier = {row[1]: row[2:] for row in rows if row[0] == run.pk}
    fetched_keys = set(earlier.values())
    return [
        entry
        for entry in entries
        if entry.digest in earlier
        or (entry.file, entry.category, entry.condition_id) not in fetched_keys
    ]

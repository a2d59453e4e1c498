"""Create a run for a table, a data set or videos."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from django.core.files.storage import default_storage

from corpus import collections
from corpus.gathering import entry_queue, terms
from corpus.gathering.models import Run
from corpus.sources import kinds, labelled
from corpus.sources.base import SourceRequest, SourceRow, clean_name
from foundation import names
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.files import storage
from foundation.progress import Progress, no_progress
from foundation.tables.reader import clean, column_key


def import_source(
    name: str, kind: str, request: SourceRequest, progress: Progress = no_progress
) -> Run:
    """The collection is created if it is new. A source that was added before keeps its run."""
    names.check(name)
    summary = _scan(kind, request, progress)
    source = clean_name(str(request.path))
    with writing():
        collection = collections.find_or_create(name)
        run = collection.gatherings.filter(fingerprint=summary.fingerprint, listed=True).first()
        if run:
            return run
        run = collection.gatherings.filter(source=source).first() or Run(collection=collection)
        run.source, run.kind, run.notes = source, kind, list(request.notes)
        run.driver, run.ended_at = "", None
        run.save()
        collections.log(collection, audit_log.COMMAND_LINE, "added", run.title)
    entry_queue.queue_rows(run, _read_rows(kind, request), summary, progress)
    return run


def import_upload(run: Run) -> None:
    with storage.local_path(run.upload) as path:
        request = SourceRequest(path, uploaded=True)
        try:
            run.kind = kinds.recognise(request) or kinds.TABLE
            if run.kind not in kinds.UPLOADABLE:  # The console cannot add these.
                raise UserError(f"Add {path.name} with the command 'facetally images add'.")
            summary = _scan(run.kind, request, no_progress)
        except UserError as error:
            raise UserError(str(error).replace(str(path), path.name)) from None
        run.notes = list(request.notes)
        entry_queue.queue_rows(run, _read_rows(run.kind, request), summary)
    with writing():
        Run.objects.filter(pk=run.pk, upload=run.upload).update(upload="", kind=run.kind)
    default_storage.delete(run.upload)


def _scan(kind: str, request: SourceRequest, progress: Progress) -> entry_queue.SourceSummary:
    """Read the whole source without writing, so that an invalid row leaves no partial import."""
    fingerprint, columns, number = hashlib.sha256(), dict[str, str](), 0
    for number, row in enumerate(_read_rows(kind, request), 1):
        digest = entry_queue.hash_row(row)
        fingerprint.update(f"{digest}{row.path}{row.wanted}{row.problem}".encode())
        columns |= row.attributes
        if number % entry_queue.ROWS_PER_TRANSACTION == 0:
            progress("Checking", number)
    if not number:
        narrowed = " after filtering" if request.only or request.categories else ""
        raise UserError(f"{request.path.name} has nothing to add{narrowed}.")
    return entry_queue.SourceSummary(number, fingerprint.hexdigest(), list(columns))


def _read_rows(kind: str, request: SourceRequest) -> Iterator[SourceRow]:
    rows = kinds.KINDS[kind].rows(request)
    if kind in kinds.LABELLED_SETS:
        rows = labelled.drop_missing_photographs(request, rows)
    rows = _filter_rows(rows, request)
    if request.labels_only:
        rows = (replace(row, wanted=False, path="") for row in rows)
    return islice(rows, request.limit)


def _filter_rows(rows: Iterator[SourceRow], request: SourceRequest) -> Iterator[SourceRow]:
    """The rows that match --only and --in-categories."""
    wanted: dict[str, set[str]] = {}
    for name, value in request.only:
        wanted.setdefault(column_key(name), set()).add(clean(value).casefold())
    seen_columns: set[str] = set()
    for row in rows:
        if request.categories is not None:
            if (category := request.categories.get(terms.fold(row.category))) is None:
                continue
            row = replace(row, category=category)
        if wanted:
            cells = {column_key(name): cell.casefold() for name, cell in row.cells().items()}
            seen_columns.update(cells)
            if any(cells.get(name) not in values for name, values in wanted.items()):
                continue
        yield row
    if seen_columns and (unknown := sorted(wanted.keys() - seen_columns)):
        hint = suggest(unknown[0], sorted(seen_columns))
        raise UserError(f"--only: {request.path.name} has no column '{unknown[0]}'. {hint}")

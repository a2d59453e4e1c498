"""Begin a run for a table, a data set or videos."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from django.core.files.base import File
from django.core.files.storage import default_storage

from corpus import collections
from corpus.gathering import entry_queue, runs, terms
from corpus.gathering.models import Run
from corpus.models import Collection
from corpus.sources import kinds
from corpus.sources.base import Listed, Request, clean_name
from foundation import names
from foundation.accounts import audit_log
from foundation.commands import Progress, no_progress
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.files import storage
from foundation.tables.reader import clean, column_key


def list_source(
    name: str,
    kind: str,
    request: Request,
    reading: Progress = no_progress,
    listing: Progress = no_progress,
) -> Run:
    """The collection is created if it is new. A source that was added before keeps its run."""
    names.check(name)
    surveyed = _survey(kind, request, reading)
    source = clean_name(str(request.path))
    with writing():
        collection = collections.find_or_create(name)
        run = collection.gatherings.filter(fingerprint=surveyed.fingerprint, listed=True).first()
        if run:
            return run
        run = collection.gatherings.filter(source=source).first() or Run(collection=collection)
        run.source, run.kind, run.notes = source, kind, list(request.notes)
        run.driver, run.ended_at = "", None
        run.save()
        by = audit_log.COMMAND_LINE
        audit_log.record(collection.project, by=by, action="added", subject=name, detail=run.title)
    entry_queue.stage(run, _rows(kind, request), surveyed, listing)
    return run


def receive(collection: Collection, table: File, *, by: str) -> Run:
    """A table from the console. The request only stores it; a job reads it."""
    title = PurePosixPath(str(table.name)).name
    stored = f"gathering/{secrets.token_hex(8)}/{title}"
    try:
        default_storage.save(stored, table)
    except OSError as error:
        raise UserError(f"{title} could not be stored: {error.strerror}.") from error
    with writing():
        run, _ = Run.objects.get_or_create(
            collection=collection, source=f"{title}, uploaded in the console"
        )
        superseded, run.upload, run.listed = run.upload, stored, False
        run.save()
        runs.start(run)
        subject = collection.name
        audit_log.record(
            collection.project, by=by, action="uploaded", subject=subject, detail=title
        )
    if superseded:
        default_storage.delete(superseded)
    return run


def list_upload(run: Run) -> None:
    with storage.on_disk(run.upload) as path:
        _list_upload(run, Request(path, uploaded=True))
    default_storage.delete(run.upload)


def _list_upload(run: Run, request: Request) -> None:
    try:
        run.kind = kinds.recognise(request) or kinds.TABLE
        if run.kind not in kinds.UPLOADABLE:
            raise UserError(f"Add {request.path.name} with the command 'facetally images add'.")
        surveyed = _survey(run.kind, request)
    except UserError as error:
        raise UserError(str(error).replace(str(request.path), request.path.name)) from None
    run.notes = list(request.notes)
    entry_queue.stage(run, _rows(run.kind, request), surveyed)
    with writing():
        Run.objects.filter(pk=run.pk, upload=run.upload).update(upload="", kind=run.kind)


def _survey(kind: str, request: Request, progress: Progress = no_progress) -> entry_queue.Survey:
    surveyed = entry_queue.survey(_rows(kind, request), progress)
    if not surveyed.rows:
        narrowed = " that you asked for" if request.only or request.categories else ""
        raise UserError(f"{request.path.name} holds nothing{narrowed} to add.")
    return surveyed


def _rows(kind: str, request: Request) -> Iterator[Listed]:
    rows = _only(kinds.KINDS[kind].rows(request), request)
    if request.labels_only:
        rows = (replace(row, wanted=False, path="") for row in rows)
    return islice(rows, request.limit)


def _only(rows: Iterator[Listed], request: Request) -> Iterator[Listed]:
    """Those that --only and --in-categories keep."""
    wanted: dict[str, set[str]] = {}
    for name, value in request.only:
        wanted.setdefault(column_key(name), set()).add(clean(value).casefold())
    met: set[str] = set()
    for row in rows:
        if request.categories is not None:
            if (category := request.categories.get(terms.fold(row.category))) is None:
                continue
            row = replace(row, category=category)
        if wanted:
            cells = {column_key(name): cell.casefold() for name, cell in row.cells().items()}
            met.update(cells)
            if any(cells.get(name) not in values for name, values in wanted.items()):
                continue
        yield row
    if met and (unknown := sorted(wanted.keys() - met)):
        hint = suggest(unknown[0], sorted(met))
        raise UserError(f"--only: {request.path.name} has no column '{unknown[0]}'. {hint}")

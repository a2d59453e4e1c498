"""A run's figures, tables and pack, in storage under results/RUN/EDITION/."""

import gzip
import json
import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.http.response import HttpResponseBase

from analysis.models import Run
from foundation.tables import writer
from foundation.tables.writer import Table

TABLE_ENDING = ".rows"
"""Gzipped JSON, a line a row, from which any format is written on request."""
FIGURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def write_table(table: Table, path: Path) -> None:
    encode = json.JSONEncoder(default=str).encode
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.write(encode(list(table.columns)) + "\n")
        file.writelines(encode(row) + "\n" for row in table.rows)


def store(run_id: int, edition: int, folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"results/{run_id}/{edition}/{path.name}", File(file))


def sweep(run_id: int) -> None:
    """Remove every edition but the one that is kept and the one being computed."""
    folder = f"results/{run_id}"
    editions = _listed(folder)[0]  # Before the run is read: a later edition is then not listed.
    wanted = Run.objects.filter(pk=run_id).values_list("kept_edition", "edition").first() or ()
    for edition in set(editions) - set(map(str, wanted)):
        for name in _listed(f"{folder}/{edition}")[1]:
            default_storage.delete(f"{folder}/{edition}/{name}")
        with suppress(OSError):  # Its worker is still writing, and will sweep when it ends.
            default_storage.delete(f"{folder}/{edition}")


def _listed(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def response(run: Run, name: str) -> HttpResponseBase:
    kept, path = run.outcome.get("files", []), PurePosixPath(name)
    if path.suffix in writer.FORMATS and path.stem + TABLE_ENDING in kept:
        rows = _rows(_open(run, path.stem + TABLE_ENDING))
        return writer.download(Table(next(rows), rows), name)
    if name not in kept or path.suffix == TABLE_ENDING:
        raise Http404
    served = FileResponse(
        _open(run, name),
        filename=name,
        as_attachment=path.suffix == ".zip",
        content_type=mimetypes.guess_type(name)[0],
    )
    if path.suffix == ".svg":
        served["Content-Security-Policy"] = FIGURE_POLICY
    return served


def _open(run: Run, name: str) -> IO[bytes]:
    try:
        return default_storage.open(f"results/{run.pk}/{run.kept_edition}/{name}")
    except FileNotFoundError:
        raise Http404 from None


def _rows(stored: IO[bytes]) -> Iterator[list[Any]]:
    with stored, gzip.open(stored) as file:
        yield from map(json.loads, file)

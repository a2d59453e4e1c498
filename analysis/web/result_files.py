"""A run's figures, tables and pack, in storage under results/RUN/EDITION/."""

import gzip
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.http.response import HttpResponseBase

from analysis.models import Run
from foundation import jobs
from foundation.tables import writer
from foundation.tables.spec import Table, infer_columns
from foundation.web import downloads

if TYPE_CHECKING:
    from pandas import DataFrame

TABLE_EXTENSION = ".rows"
"""Gzipped JSON with one line per row, from which any format is written on request."""
BYTES_PER_ROW = 20
"""A low estimate for such a file, which tells a large table from a small one."""
FIGURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
RUN_OWNER = jobs.Owner("run_id", Run, name_field="kind")


def write_tables(tables: Mapping[str, "DataFrame"], folder: Path) -> None:
    encode = json.JSONEncoder(default=str).encode
    for name, frame in tables.items():
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        path = folder / f"{name}{TABLE_EXTENSION}"
        with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
            file.write(encode(list(frame.columns)) + "\n")
            file.writelines(encode(row) + "\n" for row in rows)


def store(run_id: int, edition: int, folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"results/{run_id}/{edition}/{path.name}", File(file))


@jobs.job("sweep-results", "Deleting outdated results", RUN_OWNER, is_erasure=True)
def sweep(run_id: int) -> None:
    """Delete every edition except the cached one and the one being computed."""
    folder = f"results/{run_id}"
    editions = _list_folder(folder)[0]  # Before the run is read, so no later edition is listed.
    wanted = Run.objects.filter(pk=run_id).values_list("kept_edition", "edition").first() or ()
    for edition in set(editions) - set(map(str, wanted)):
        for name in _list_folder(f"{folder}/{edition}")[1]:
            default_storage.delete(f"{folder}/{edition}/{name}")
        with suppress(OSError):  # Its job is still writing, and will sweep when it ends.
            default_storage.delete(f"{folder}/{edition}")


def serve(run: Run, name: str) -> HttpResponseBase:
    files, path = run.outcome.get("files", []), PurePosixPath(name)
    folder = f"results/{run.pk}/{run.kept_edition}"
    try:
        if path.suffix in writer.FORMATS and path.stem + TABLE_EXTENSION in files:
            stored_name = f"{folder}/{path.stem}{TABLE_EXTENSION}"
            size = default_storage.size(stored_name) // BYTES_PER_ROW
            return downloads.download(partial(_read_table, stored_name), name, size)
        if name not in files or path.suffix == TABLE_EXTENSION:
            raise Http404
        file = default_storage.open(f"{folder}/{name}")
    except FileNotFoundError:
        raise Http404 from None
    response = FileResponse(file, filename=name, as_attachment=path.suffix == ".zip")
    if path.suffix == ".svg":
        response["Content-Security-Policy"] = FIGURE_POLICY
    return response


def _list_folder(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def _read_table(stored_name: str) -> Table:
    """Reads the file twice, first for the columns' types."""
    rows = _read_rows(stored_name)
    columns = infer_columns(next(rows), rows)
    return Table(columns, islice(_read_rows(stored_name), 1, None))


def _read_rows(stored_name: str) -> Iterator[list[Any]]:
    with default_storage.open(stored_name) as stored, gzip.open(stored) as file:
        yield from map(json.loads, file)

"""Serve a table as a file, to a page or to the API.

A large table is written by a subprocess. Python runs one thread at a time, so making millions of
rows in the web process would hold up every coder's answer.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from foundation import subprocesses
from foundation.accounts import access, audit_log
from foundation.errors import UserError
from foundation.tables import catalog, writer
from foundation.tables.spec import Table

MIN_SUBPROCESS_SIZE = 20_000
"""Faces, people or rows from which a subprocess is worth the second that it takes to start."""
TYPED_FORMAT_COST = 20
"""Roughly how much more a row costs in a workbook than as text."""
BYTES_PER_READ = 2**18
USER_ERROR_STATUS = 3


def download_table(
    request: HttpRequest, owner: Any, name: str, ending: str, *, recruiter_ids: bool = False
) -> HttpResponseBase:
    """A table of a study, a collection or an audit. The audit log records the download."""
    if name not in catalog.list_tables(owner):
        raise Http404
    if recruiter_ids:
        access.require_editor(request, owner.project)
    is_editor = access.can_edit(request.user, owner.project)
    read = partial(catalog.get_table, owner, name, recruiter_ids=recruiter_ids, is_editor=is_editor)
    size = catalog.catalogs[type(owner)].size(owner)
    response = download(read, f"{owner.name}-{name}.{ending}", size)
    detail = f"{name}.{ending}" + (", with recruiter ids" if recruiter_ids else "")
    audit_log.record_export(request, owner.project, owner.name, detail)
    return response


def download(read: Callable[[], Table], filename: str, size: int = 0) -> HttpResponseBase:
    """The file extension picks the format. If `size` may be large, `read` must be picklable."""
    if (extension := Path(filename).suffix.lower()) not in writer.FORMATS:
        raise Http404
    table, is_text = read(), extension in writer.TEXT_FORMATS
    is_large = size * (1 if is_text else TYPED_FORMAT_COST) >= MIN_SUBPROCESS_SIZE
    chunks = _run_subprocess(read, extension) if is_large else writer.stream(table, extension)
    response: HttpResponseBase
    if is_text:
        response = StreamingHttpResponse(chunks, writer.CONTENT_TYPES[extension])
    else:  # The format may turn out not to hold the table, so it is written before it is sent.
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it.
        try:
            file.writelines(chunks)
        except UserError as error:
            file.close()
            return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
        file.seek(0)
        response = FileResponse(file, content_type=writer.CONTENT_TYPES[extension])
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response


def _run_subprocess(read: Callable[[], Table], extension: str) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as order, tempfile.TemporaryFile() as errors:
        pickle.dump(read, order)
        order.seek(0)
        with subprocess.Popen(
            subprocesses.django_command(_write_in_subprocess, extension),
            stdin=order,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=subprocesses.environment(),
        ) as child:
            try:
                while child.stdout and (chunk := child.stdout.read(BYTES_PER_READ)):
                    yield chunk
            except BaseException:  # The download was cancelled.
                child.kill()
                raise
        if child.returncode:  # Raised in mid-download, this leaves the response unfinished.
            errors.seek(0)
            cause = subprocesses.last_error_line(errors.read())
            if child.returncode == USER_ERROR_STATUS:
                raise UserError(cause)
            raise UserError(
                f"The {extension} file could not be written ({cause or 'perhaps memory ran out'}). "
                "CSV needs the least memory."
            )


def _write_in_subprocess(extension: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # Coders come first.
    try:
        sys.stdout.buffer.writelines(writer.stream(pickle.load(sys.stdin.buffer)(), extension))
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(USER_ERROR_STATUS)

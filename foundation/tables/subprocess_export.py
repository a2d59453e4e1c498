"""Download a large table from a process of its own.

Python runs one thread at a time, so making millions of rows in the web process would hold up every
coder's answer.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from django.utils.module_loading import import_string

from foundation import subprocesses
from foundation.errors import UserError
from foundation.tables import writer

LARGE = 20_000
"""Faces or people, from which starting a process is worth its second."""
BYTES_PER_READ = 2**18
REFUSED = 3


class SubprocessExport:
    """`make` is a module's function that returns the table. Its arguments must be JSON."""

    def __init__(self, make: Callable[..., writer.Table], **arguments: Any) -> None:
        self.order = [f"{make.__module__}.{make.__name__}", json.dumps(arguments)]

    def chunks(self, ending: str) -> Iterator[bytes]:
        command = subprocesses.command(__name__, ending, *self.order)
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, env=subprocesses.environment()
            ) as child,
        ):
            try:
                while child.stdout and (chunk := child.stdout.read(BYTES_PER_READ)):
                    yield chunk
            except BaseException:  # The download was cancelled.
                child.kill()
                raise
            if child.wait():  # Raised in mid-download, it breaks the response off unfinished.
                errors.seek(0)
                cause = subprocesses.last_words(errors.read())
                if child.returncode == REFUSED:
                    raise UserError(cause)
                raise RuntimeError(f"An export ended early ({cause or 'it was killed'}).")


def _write(ending: str, make: str, arguments: str) -> None:
    table = import_string(make)(**json.loads(arguments))
    if ending in writer.TEXT_FORMATS:
        sys.stdout.buffer.writelines(writer.TEXT_FORMATS[ending](table))
        return
    with tempfile.TemporaryFile() as file:  # These formats go back over what they have written.
        writer.write(table, ending, file)
        file.seek(0)
        shutil.copyfileobj(file, sys.stdout.buffer)


if __name__ == "__main__":
    import django

    if hasattr(os, "nice"):
        os.nice(10)  # Coders come first.
    django.setup()
    try:
        _write(*sys.argv[1:])
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(REFUSED)

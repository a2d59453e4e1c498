"""Uploaded files: a form field for several, and a temporary copy for readers that take a path."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from foundation.errors import UserError

MAX_NAME_BYTES = 200


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = MultipleFileInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(FilesField, self).clean(file) for file in data or []]


@contextmanager
def temporary_copy(upload: UploadedFile | None) -> Iterator[Path]:
    """The copy keeps its name, for messages. It may hold recruiter ids, so it is deleted after."""
    if upload is None:
        raise UserError("Choose a file.")
    name = (upload.name or "table").encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        with path.open("wb") as copy:
            copy.writelines(upload.chunks())
        yield path

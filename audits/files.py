"""The files that an audit's document names. Each is found once, when the audit is created."""

import hashlib
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audits.lists import Listed
from audits.models import Audit, AuditFile, new_stored_name
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage, text
from foundation.ml import hub


@dataclass(frozen=True)
class Origin:
    """Where a document was written, which decides what it may name."""

    console: bool = False
    folders: Sequence[Path] = ()
    """On the command line, where to look before the current folder."""
    uploads: Mapping[str, File] = field(default_factory=dict)

    def upload(self, reference: str) -> File | None:
        spellings = _spellings(reference)
        return next((self.uploads[one] for one in spellings if one in self.uploads), None)

    def find(self, reference: str) -> Path | None:
        seek = self._in_shared_folder if self.console else self._anywhere
        try:
            return next(filter(None, map(seek, _spellings(reference))), None)
        except (OSError, ValueError, RuntimeError):  # Too long, a null byte, a loop of links.
            return None

    def missing(self, reference: str) -> UserError:
        if re.search(r"[\x00-\x1f]", reference):
            return UserError(
                f"In the document, a backslash in {reference!r} was read as a special character. "
                "Write the path with / in its place."
            )
        if not self.console:
            return UserError(f"There is no file or folder '{reference}'. {self._advice(reference)}")
        where = "the server's operator has shared no folder (FACETALLY_AUDIT_FILES)"
        if settings.AUDIT_FILES:
            where = "it is not in the folder that the server's operator shares"
        return UserError(f"'{reference}' was not uploaded, and {where}. Upload it here.")

    def _advice(self, reference: str) -> str:
        if "://" in reference:
            return "Download it first, and give its path."
        if "*" in reference:
            return "Give each file by its own name."
        path = PurePath(reference)
        with suppress(OSError):
            beside = os.listdir(self.find(str(path.parent)) or "")  # noqa: PTH208
            if close := get_close_matches(path.name, beside, n=1):
                return f"Did you mean '{path.with_name(close[0])}'?"
        if path.is_absolute():
            return "Check its path."
        return (
            f"It was sought in {' and '.join(str(f.resolve()) for f in [*self.folders, Path()])}."
        )

    def _anywhere(self, reference: str) -> Path | None:
        named = os.path.expanduser(reference)  # noqa: PTH111 (Path's own fails on "~notes")
        places = (folder / named for folder in [*self.folders, Path()])
        return next((place.resolve() for place in places if place.exists()), None)

    def _in_shared_folder(self, reference: str) -> Path | None:
        if not settings.AUDIT_FILES:
            return None
        shared = Path(settings.AUDIT_FILES).expanduser().resolve()
        place = (shared / reference).resolve()
        return place if place.is_relative_to(shared) and place.exists() else None


def gather(audit: Audit, origin: Origin, found: list[AuditFile]) -> None:
    """Fill `found` with unsaved rows. If this fails, the caller discards what is there."""
    document = audit.document
    copied = document.input_files()
    for reference in dict.fromkeys([*copied, *document.files_in_place()]):
        if upload := origin.upload(reference):
            found.append(_stored(reference, upload))
        elif (place := origin.find(reference)) is None:
            raise origin.missing(reference)
        elif reference in copied:
            if place.is_dir():
                raise UserError(f"'{reference}' is a folder. Name the table or list in it.")
            try:
                with place.open("rb") as file:
                    found.append(_stored(reference, File(file)))
            except OSError as error:
                raise UserError(f"{reference} cannot be read: {error.strerror}.") from error
        else:
            size = place.stat().st_size if place.is_file() else None
            found.append(AuditFile(reference=reference, path=str(place), size=size))
    for name in set(document.model_names()) - {one.reference for one in found}:
        if (place := origin.find(name)) and (place / "config.json").is_file():
            found.append(AuditFile(reference=name, path=str(place)))
        elif not hub.NAME.fullmatch(name):
            raise UserError(
                f"'{name}' is neither a model's name on the hub, such as openai-community/gpt2, "
                "nor a folder with a model's config.json."
            )
        elif place and place.is_file():
            raise UserError(f"'{name}' is a file, and no model. Give word vectors as --vectors.")


def discard(files: Sequence[AuditFile]) -> None:
    for one in files:
        if one.stored_name:
            default_storage.delete(one.stored_name)


@contextmanager
def opened(audit: Audit, reference: str) -> Iterator[Path]:
    """A path to read, under the name that messages about it should use."""
    file = audit.files.get(reference=reference)
    if file.path:
        yield _unchanged(file)
        return
    with TemporaryDirectory() as folder:
        path = Path(folder) / PurePath(reference).name
        try:
            path.symlink_to(default_storage.path(file.stored_name))
        except (NotImplementedError, OSError):  # Remote storage, or Windows.
            with default_storage.open(file.stored_name) as stored, path.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        yield path


def as_first_read(audit: Audit, reference: str, read: Callable[[Path], Listed]) -> Listed:
    """What `read` made of the file the first time.

    A reply is stored by its number in the design. So if a later release read one row more or
    fewer, every reply would pass for another name's.
    """
    key = f"{reference}\n{read.__name__}"
    if (kept := audit.files.filter(reference=key).first()) is None:
        with opened(audit, reference) as path:
            copy = _stored(key, ContentFile(json.dumps(read(path)).encode()))
        with writing():
            if (kept := audit.files.filter(reference=key).first()) is None:
                copy.audit, kept = audit, copy
                copy.save()
        if kept is not copy:
            discard([copy])
    return Listed(*json.loads(storage.get(kept.stored_name)))


def model_folder(audit: Audit, name: str) -> Path:
    if file := audit.files.filter(reference=name).exclude(path="").first():
        return hub.folder_of(str(_unchanged(file)))
    return hub.folder_of(name, may_be_a_path=False)


def _spellings(reference: str) -> list[str]:
    """As written; with Windows' backslashes turned; and with accents as macOS stores them."""
    turned = reference.replace("\\", "/")
    accented = unicodedata.normalize("NFC", turned), unicodedata.normalize("NFD", turned)
    return list(dict.fromkeys([reference, *accented]))


def _unchanged(file: AuditFile) -> Path:
    path = Path(file.path)
    if not path.exists():
        raise UserError(f"'{file.reference}' is no longer where it was. Put it back and resume.")
    if file.size is not None and path.stat().st_size != file.size:
        raise UserError(
            f"'{file.reference}' has changed since the audit was created. Put the earlier "
            "file back and resume, or create a new audit."
        )
    return path


def _stored(reference: str, file: File) -> AuditFile:
    if file.size > text.MAX_BYTES:
        raise UserError(f"{reference} is larger than the limit of {text.MAX_BYTES / 1e9:.0f} GB.")
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    name = default_storage.save(new_stored_name(), file)
    return AuditFile(
        reference=reference, stored_name=name, sha256=digest.hexdigest(), size=file.size
    )

"""The files that an audit's document names. Each is found once, when the audit is created."""

import hashlib
import json
import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pydantic import Field

from audits.models import Audit, AuditFile
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage, text
from foundation.ml import hub
from foundation.options import Input
from foundation.options.messages import by_audience, mention

# A command takes word vectors as paths. A form takes uploads, or paths in the shared folder.
VECTORS_OPTION = mention("uploaded", label="Word vectors", flag="--vectors")
VECTORS_HELP = by_audience(command="Files of word vectors.", page="Paths in the shared folder.")
UploadedVectors = Annotated[
    list[str],
    Input("file", only="form"),
    Field(title="Word vectors", description="In word2vec, GloVe or fastText .vec format."),
]
MEMBER_MARK = ".zip#"
"""`glove.6B.zip#glove.6B.50d.txt` names one file of several in an archive."""


class ParsedList(NamedTuple):
    """Stored as JSON, in this order."""

    entries: list[Any]
    notes: list[str]
    """For the plan to show."""


@dataclass(frozen=True)
class Origin:
    """Where a document was written, which decides what it may name."""

    console: bool = False
    folders: Sequence[Path] = ()
    """On the command line, where to look before the current folder."""
    uploads: Mapping[str, File] = field(default_factory=dict)

    def upload(self, reference: str) -> File | None:
        spellings = _spellings(reference)
        return next((self.uploads[name] for name in spellings if name in self.uploads), None)

    def find(self, reference: str) -> Path | None:
        seek = self._find_in_shared_folder if self.console else self._find_anywhere
        try:
            return next(filter(None, map(seek, _spellings(reference))), None)
        except (OSError, ValueError, RuntimeError):  # Too long, a null byte, a loop of links.
            return None

    def missing_error(self, reference: str) -> UserError:
        if re.search(r"[\x00-\x1f]", reference):
            return UserError(
                f"In the document, a backslash in {reference!r} was read as a special character. "
                "Write the path with / instead."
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
            siblings = os.listdir(self.find(str(path.parent)) or "")  # noqa: PTH208
            if close := get_close_matches(path.name, siblings, n=1):
                return f"Did you mean '{path.with_name(close[0])}'?"
        if path.is_absolute():
            return "Check its path."
        searched = " and ".join(str(folder.resolve()) for folder in [*self.folders, Path()])
        return f"It was looked for in {searched}."

    def _find_anywhere(self, reference: str) -> Path | None:
        named = os.path.expanduser(reference)  # noqa: PTH111 (Path's own fails on "~notes")
        paths = (folder / named for folder in [*self.folders, Path()])
        return next((path.resolve() for path in paths if path.exists()), None)

    def _find_in_shared_folder(self, reference: str) -> Path | None:
        if not settings.AUDIT_FILES:
            return None
        shared = Path(settings.AUDIT_FILES).expanduser().resolve()
        path = (shared / reference).resolve()
        return path if path.is_relative_to(shared) and path.exists() else None


def collect(audit: Audit, origin: Origin, found: list[AuditFile]) -> None:
    """Fill `found` with unsaved rows. If this fails, the caller discards what is there."""
    document = audit.document
    copied = document.input_files()
    for reference in dict.fromkeys([*copied, *document.files_in_place()]):
        if upload := origin.upload(reference):
            found.append(_store_copy(reference, upload))
        elif (path := origin.find(reference)) is None:
            raise origin.missing_error(reference)
        elif reference in copied:
            if path.is_dir():
                raise UserError(f"'{reference}' is a folder. Name the table or list in it.")
            try:
                with path.open("rb") as file:
                    found.append(_store_copy(reference, File(file)))
            except OSError as error:
                raise UserError(f"{reference} cannot be read: {error.strerror}.") from error
        else:
            size = path.stat().st_size if path.is_file() else None
            found.append(AuditFile(reference=reference, path=str(path), size=size))
    for name in set(document.model_names()) - {row.reference for row in found}:
        if (path := origin.find(name)) and (path / "config.json").is_file():
            found.append(AuditFile(reference=name, path=str(path)))
        elif not hub.NAME.fullmatch(name):
            raise UserError(
                f"'{name}' is neither a model's name on the hub, such as openai-community/gpt2, "
                "nor a folder with a model's config.json."
            )
        elif path and path.is_file():
            raise UserError(f"'{name}' is a file, not a model. Give it as {VECTORS_OPTION}.")


def discard(files: Sequence[AuditFile]) -> None:
    for file in files:
        if file.stored_name:
            default_storage.delete(file.stored_name)


@contextmanager
def local_path(audit: Audit, reference: str) -> Iterator[Path]:
    """A path to read, under the name that messages about it should use."""
    file = audit.files.get(reference=reference)
    if file.path:
        yield _require_unchanged(file)
        return
    with TemporaryDirectory() as folder:
        path = Path(folder) / PurePath(reference).name
        try:
            path.symlink_to(default_storage.path(file.stored_name))
        except (NotImplementedError, OSError):  # Remote storage, or Windows.
            with default_storage.open(file.stored_name) as stored, path.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        yield path


def read_once(
    audit: Audit, reference: str, stored_as: str, read: Callable[[Path], ParsedList]
) -> ParsedList:
    """What `read` returned the first time. `stored_as` is part of its key, and must not change.

    A reply is stored by its number in the design. So if a later release read one row more or
    fewer, every reply would be attributed to the wrong name.
    """
    key = f"{reference}\n{stored_as}"
    if (stored := audit.files.filter(reference=key).first()) is None:
        with local_path(audit, reference) as path:
            copy = _store_copy(key, ContentFile(json.dumps(read(path)).encode()))
        with writing():
            if (stored := audit.files.filter(reference=key).first()) is None:
                copy.audit, stored = audit, copy
                copy.save()
        if stored is not copy:
            discard([copy])
    return ParsedList(*json.loads(storage.get(stored.stored_name)))


def model_folder(audit: Audit, name: str) -> Path:
    if file := audit.files.filter(reference=name).exclude(path="").first():
        return hub.find_model_folder(str(_require_unchanged(file)))
    return hub.find_model_folder(name, may_be_a_path=False)


def split_reference(reference: str) -> tuple[str, str]:
    """The file, and the archive's member if one is named."""
    file, mark, member = reference.partition(MEMBER_MARK)
    return file + mark[:-1], member


def short_name(reference: str) -> str:
    """Of a file of word vectors, without its folder or file extensions."""
    file, member = split_reference(reference)
    name = PurePath(member or file).name
    for extension in (".gz", ".bz2", ".xz", ".zip", ".txt", ".bin", ".vec"):
        name = name.removesuffix(extension)
    return name


def _spellings(reference: str) -> list[str]:
    """As written; with Windows' backslashes as slashes; and with accents as macOS stores them."""
    with_slashes = reference.replace("\\", "/")
    accented = (unicodedata.normalize(form, with_slashes) for form in ("NFC", "NFD"))
    return list(dict.fromkeys([reference, *accented]))


def _require_unchanged(file: AuditFile) -> Path:
    path = Path(file.path)
    if not path.exists():
        raise UserError(f"'{file.reference}' is no longer where it was. Restore it and resume.")
    if file.size is not None and path.stat().st_size != file.size:
        raise UserError(
            f"'{file.reference}' has changed since the audit was created. Restore the earlier "
            "file and resume, or create a new audit."
        )
    return path


def _store_copy(reference: str, file: File) -> AuditFile:
    if file.size > text.MAX_BYTES:
        raise UserError(f"{reference} is larger than the limit of {text.MAX_BYTES / 1e9:.0f} GB.")
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    name = default_storage.save(f"audits/{secrets.token_hex(16)}", file)
    return AuditFile(
        reference=reference, stored_name=name, sha256=digest.hexdigest(), size=file.size
    )

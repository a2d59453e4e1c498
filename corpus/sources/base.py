import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Protocol
from urllib.parse import quote, unquote_to_bytes

from corpus.metadata import CONDITION
from foundation.tables import reader

SYSTEM_NAMES = {
    *("__macosx", "icon\r", "@eadir"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
}
MAX_SPELLINGS = 100_000
HIDDEN_PREFIXES = (".", "~$")
"""The second marks Office's lock files."""
STREAM_SUFFIXES = (":zone.identifier", ":encryptable")
"""Windows' alternate data streams become separate files on a Linux disk."""


@dataclass(frozen=True)
class SourceFile:
    file: str
    """The path within the source, with forward slashes."""
    read: Callable[[], bytes]
    """Raises BadImageError or OSError."""
    given_category: str | None = None
    listed: Mapping[str, dict[str, str]] = field(default_factory=dict)
    """The categories that a table gives it, which take precedence, each with its other columns."""

    @property
    def category(self) -> str:
        """The file's folder, unless the source gave a category."""
        if self.given_category is not None:
            return self.given_category
        return "/".join(" ".join(folder.split()) for folder in self.file.split("/")[:-1])


class Files(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[SourceFile]: ...


@dataclass(frozen=True)
class FileSource:
    """A folder or an archive, whose files can be read directly."""

    name: str
    files: Files


@dataclass(frozen=True)
class SourceRow:
    """A row of a source that lists images, which are fetched later."""

    file: str
    """Its name in the source. Without a path, it is the URL to download."""
    path: str = ""
    """From `encode_location`."""
    category: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    condition: tuple[str, ...] | None = None
    """Query, engine, region, browser and wave."""
    rank: int | None = None
    wanted: bool = True
    """False for labels that come without their photograph."""
    problem: str = ""
    """Why the source itself has no image for the row."""

    def cells(self) -> dict[str, str]:
        search = dict(zip(CONDITION, self.condition or (), strict=False))
        return {"category": self.category, **self.attributes, **search}


@dataclass(frozen=True)
class SourceRequest:
    """The user's options for reading such a source."""

    path: Path
    photos: Path | None = None
    """The folder that its file names start from, if not the source's own."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The user's column for a role."""
    gender_codes: Mapping[str, str] = field(default_factory=dict)
    set_name: str = ""
    labels_only: bool = False
    every: float = 1
    """Seconds between a video's frames."""
    only: Sequence[tuple[str, str]] = ()
    categories: Mapping[str, str] | None = None
    """The only ones to keep, by their names in lower case."""
    limit: int | None = None
    uploaded: bool = False
    """An uploaded table must not refer to files on the server."""
    notes: dict[str, None] = field(default_factory=dict)
    """Notes from reading the source, without duplicates."""

    def note(self, remark: str) -> None:
        self.notes[remark] = None


class Spellings:
    """In one table `Nurse` and `nurse` are one category, spelled as it first appeared."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}
        self.changed: tuple[str, str] | None = None

    def unify(self, cell: str) -> str:
        if len(self.first) < MAX_SPELLINGS:
            self.first.setdefault(cell.casefold(), cell)
        if (spelling := self.first.get(cell.casefold(), cell)) != cell:
            self.changed = self.changed or (cell, spelling)
        return spelling

    def remarks(self) -> list[str]:
        if not self.changed:
            return []
        cell, spelling = self.changed
        return [
            f"Names that differ only in letter case are merged: '{cell}' is read as '{spelling}'."
        ]


def encode_location(path: Path, part: str = "") -> str:
    """As text that a database can hold, whatever the encoding of the file's name."""
    return quote(os.fsencode(path), safe="/\\: ") + (f"#{part}" if part else "")


def decode_location(text: str) -> tuple[Path, str]:
    path, _, part = text.partition("#")
    return Path(os.fsdecode(unquote_to_bytes(path))), part


def is_hidden(path: str) -> bool:
    """System files that macOS and Windows leave in folders."""
    parts = (part for part in PurePosixPath(path.lower()).parts if part != "..")
    return any(
        part.startswith(HIDDEN_PREFIXES) or part in SYSTEM_NAMES or part.endswith(STREAM_SUFFIXES)
        for part in parts
    )


def clean_name(name: str) -> str:
    """One spelling for an accent: macOS splits it in two, and old disks hold Windows-1252."""
    raw = os.fsencode(name)
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return unicodedata.normalize("NFC", text)


def fold_name(name: str) -> str:
    """The key for matching a file name on disk with one in a table."""
    return reader.clean(clean_name(name)).casefold().replace("’", "'")

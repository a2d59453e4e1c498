import os
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir"}


@dataclass(frozen=True)
class Found:
    file: str
    """The path within the source, with forward slashes."""
    read: Callable[[], bytes]
    """Raises BadImage or OSError."""
    given_category: str | None = None
    listed: tuple[str, ...] = ()
    """The categories that a table gives it, which outrank any other."""

    @property
    def category(self) -> str:
        """The file's folder, unless the source knows better."""
        return self.file.rpartition("/")[0] if self.given_category is None else self.given_category


@dataclass(frozen=True)
class Source:
    name: str
    files: list[Found]


def is_hidden(path: str) -> bool:
    """What macOS and Windows leave in folders, and the user never put there."""
    parts = (part for part in PurePosixPath(path).parts if part != "..")
    return any(part.startswith(".") or part.lower() in SYSTEM_NAMES for part in parts)


def clean_name(name: str) -> str:
    """One spelling for an accent: macOS splits it in two, and old disks hold Windows-1252."""
    raw = os.fsencode(name)
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return unicodedata.normalize("NFC", text)

"""The sources that list their images: tables, data sets and videos.

Each is a module with `recognises(request)` and `rows(request)`. The rows are streamed, and are
the same on every read.
"""

from types import ModuleType

from corpus.sources import (
    adience,
    folder,
    imdb_wiki,
    img2dataset,
    labelled,
    table,
    utkface,
    video,
    wit,
)
from corpus.sources.base import SourceRequest, decode_location
from corpus.sources.failures import NO_FILE, UNUSABLE, FetchError
from foundation.files.imaging import BadImageError

TABLE = "table"
KINDS: dict[str, ModuleType] = {
    "imdb-wiki": imdb_wiki,
    "video": video,
    "img2dataset": img2dataset,
    "wit": wit,
    "adience": adience,
    "utkface": utkface,
    "labelled": labelled,
    TABLE: table,
}
"""In the order in which they are tried."""
LABELLED_SETS = ("labelled", "imdb-wiki", "utkface", "adience")
UPLOADABLE = ("adience", "utkface", "wit", "labelled", TABLE)


def recognise(request: SourceRequest) -> str | None:
    """None for a plain folder or zip of images."""
    return next((name for name, module in KINDS.items() if module.recognises(request)), None)


class FileReader:
    """Reads the files, and parts of files, that a source listed."""

    def __init__(self, kind: str) -> None:
        self.frames = video.FrameReader() if KINDS.get(kind) is video else None

    def read(self, location: str) -> bytes:
        path, part = decode_location(location)
        try:
            if self.frames:
                return self.frames.read(path, int(part))
            return img2dataset.read_member(path, part) if part else folder.read(path)
        except BadImageError as error:
            raise FetchError(UNUSABLE, str(error)) from None
        except (OSError, ValueError) as error:
            raise FetchError(NO_FILE, getattr(error, "strerror", "") or str(error)) from None

    def close(self) -> None:
        if self.frames:
            self.frames.close()

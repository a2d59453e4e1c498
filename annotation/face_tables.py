"""For reading a table about faces: find its columns, and the images that its rows name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from corpus.models import Collection, ImageOccurrence
from foundation.errors import UserError
from foundation.tables.reader import Sheet

URL = re.compile(r"[a-z][a-z0-9+]*://[^/]*([^?#]*)", re.IGNORECASE)

Parts = tuple[str, ...]


def find_columns(
    sheet: Sheet, names: Mapping[str, Sequence[str]], *needed: Sequence[str]
) -> dict[str, int]:
    """Each role's column index, if it has one. One role of each group in `needed` must."""
    found = {role: at for role, usual in names.items() if (at := sheet.column(usual)) is not None}
    for group in needed:
        if not found.keys() & group:
            raise UserError(
                f"{sheet.name} needs a column called {' or '.join(group)}. "
                f"It has: {', '.join(sheet.columns)}."
            )
    return found


def path_parts(file: str) -> Parts:
    """The folders and the name, normalised alike for a URL and for a path from any system."""
    if url := URL.match(file):
        file = unquote(url[1])
    file = " ".join(unicodedata.normalize("NFC", file).casefold().split())
    *folders, name = file.replace("\\", "/").split("/")
    return (*(folder for folder in folders if folder not in ("", ".")), name)


class ImageFinder:
    """Holds only the images that `files` could mean. A SHA-256 may stand for a file."""

    def __init__(self, collection: Collection, files: Iterable[str]) -> None:
        wanted = {path_parts(file)[-1] for file in files} - {""}
        self._by_name: defaultdict[str, list[tuple[str, Parts, int]]] = defaultdict(list)
        occurrences = ImageOccurrence.objects.filter(image__collection=collection)
        listed = occurrences.values_list("file", "image__sha256", "image")
        for file, sha256, image in listed.iterator() if wanted else ():
            for name, parts in ((file, path_parts(file)), (sha256, (sha256,))):
                if parts[-1] in wanted:
                    self._by_name[parts[-1]].append((name, parts, image))

    def candidates(self) -> set[int]:
        return {image for some in self._by_name.values() for _, _, image in some}

    def find(self, file: str) -> int | None:
        """The table's path may have more or fewer folders in front than the collection's."""
        given = path_parts(file)
        namesakes = self._by_name.get(given[-1], [])
        images = (
            {image for name, _, image in namesakes if name == file}
            or {image for _, parts, image in namesakes if parts == given}
            or {
                image
                for _, parts, image in namesakes
                if parts[-len(given) :] == given[-len(parts) :]
            }
        )
        if len(images) > 1:
            raise ValueError(f"{len(images)} images are called '{file}'. Give its folder too")
        return min(images, default=None)

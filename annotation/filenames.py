"""Find a collection's images by their files, as a table spells them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from corpus.models import Collection, ImageOccurrence

URL = re.compile(r"[a-z][a-z0-9+]*://[^/]*([^?#]*)", re.IGNORECASE)

Parts = tuple[str, ...]


def path_parts(file: str) -> Parts:
    """The folders and the name, alike for a path from any system and for a web address."""
    if url := URL.match(file):
        file = unquote(url[1])
    file = " ".join(unicodedata.normalize("NFC", file).casefold().split())
    *folders, name = file.replace("\\", "/").split("/")
    return (*(folder for folder in folders if folder not in ("", ".")), name)


class ImageFinder:
    """Holds only the images that `files` could mean. A SHA-256 may stand for a file."""

    def __init__(self, collection: Collection, files: Iterable[str]) -> None:
        wanted = {path_parts(file)[-1] for file in files} - {""}
        self._namesakes: defaultdict[str, list[tuple[str, Parts, int]]] = defaultdict(list)
        places = ImageOccurrence.objects.filter(image__collection=collection)
        listed = places.values_list("file", "image__sha256", "image")
        for file, sha256, image in listed.iterator() if wanted else ():
            for name, parts in ((file, path_parts(file)), (sha256, (sha256,))):
                if parts[-1] in wanted:
                    self._namesakes[parts[-1]].append((name, parts, image))

    def candidates(self) -> set[int]:
        return {image for some in self._namesakes.values() for _, _, image in some}

    def find(self, file: str) -> int | None:
        """The table's path may have more or fewer folders in front than the collection's."""
        given = path_parts(file)
        like = self._namesakes.get(given[-1], [])
        images = (
            {image for name, _, image in like if name == file}
            or {image for _, parts, image in like if parts == given}
            or {image for _, parts, image in like if parts[-len(given) :] == given[-len(parts) :]}
        )
        if len(images) > 1:
            raise ValueError(f"{len(images)} images are called '{file}'. Give its folder too")
        return min(images, default=None)

"""A workbook's XML in pieces to search. A parser would take a minute over a full sheet."""

import zipfile
from collections.abc import Iterator

from foundation.tables import limits


def read(book: zipfile.ZipFile, part: zipfile.ZipInfo, *tags: bytes) -> Iterator[bytes]:
    """Each piece ends before the first of `tags` that it has, so that such an element is whole."""
    rest = b""
    with book.open(part) as file:
        while more := file.read(limits.PIECE):
            rest += more
            cuts = (rest.rfind(tag) for tag in tags)
            cut = next((cut for cut in cuts if cut > 0), 0)
            if not cut and len(rest) > limits.MAX_ROW_BYTES:
                cut = len(rest)
            yield rest[:cut]
            rest = rest[cut:]
    yield rest

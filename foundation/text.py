"""Text files as people save them."""

import codecs
from pathlib import Path

from foundation.errors import UserError

MAX_BYTES = 2_000_000_000
# UTF-32's mark begins with UTF-16's, so it is tried first.
MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path.name)


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends turned into newlines."""
    for encoding in likely_encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise UserError(f"{name} is not a text file. Save it again as UTF-8.")


def likely_encodings(content: bytes) -> list[str]:
    for mark, encoding in MARKS:
        if content.startswith(mark):
            return [encoding]
    start = content[:200]
    if start.count(0) > len(start) // 4:  # UTF-16 without a mark: every other byte is zero.
        return ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]

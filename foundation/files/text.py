"""Text files as people save them."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO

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
MISREAD_UTF8 = re.compile("Ã[¡-¿]|â€[“”˜™œ]")
"""Its small accented letters, dashes and quotation marks, as Windows-1252 shows them."""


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
    for encoding in _likely_encodings(content):
        with suppress(UnicodeDecodeError):
            text = content.decode(encoding).lstrip("\ufeff")
            return _checked(text.replace("\r\n", "\n").replace("\r", "\n"), encoding, name, 1)
    raise _not_text(name)


def decode_lines(
    opened: Callable[[], AbstractContextManager[IO[bytes]]], name: str
) -> Iterator[str]:
    """As `decode`, for a file of any size. Its first accent may come after gigabytes."""
    with opened() as file:
        encodings = _likely_encodings(file.read(200))
    done = 0
    for encoding in encodings:
        with suppress(UnicodeError), opened() as file, io.TextIOWrapper(file, encoding) as decoded:
            for number, line in enumerate(decoded, 1):
                _checked(line, encoding, name, number)
                if number > done:
                    done = number
                    yield line
            return
    raise _not_text(name)


def _checked(text: str, encoding: str, name: str, first_line: int) -> str:
    if "\0" in text:
        raise _not_text(name)
    if encoding == "cp1252" and (found := MISREAD_UTF8.search(text)):
        line = first_line + text.count("\n", 0, found.start())
        raise UserError(
            f"{name}, line {line}: this line is in UTF-8, and another is not, so some accents "
            "would be garbled. Save each part as UTF-8 before joining them."
        )
    return text


def _not_text(name: str) -> UserError:
    return UserError(f"{name} is not a text file. Save it again as UTF-8.")


def _likely_encodings(content: bytes) -> list[str]:
    for mark, encoding in MARKS:
        if content.startswith(mark):
            return [encoding]
    start = content[:200]
    if start.count(0) > len(start) // 4:  # UTF-16 without a mark: every other byte is zero.
        return ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]

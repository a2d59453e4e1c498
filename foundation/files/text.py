"""Text files as people save them: UTF-8, UTF-16 or Windows-1252, with any line endings."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import takewhile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from foundation.errors import UserError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

MAX_BYTES = 2_000_000_000
BLOCK_BYTES = 2**20

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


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
    text = _require_text(str(_detect(content, name)), name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_lines(open_file: Opener, name: str, longest: int = -1) -> Iterator[str]:
    """As `decode`, for a file of any size. A line of over `longest` characters comes in parts."""
    return _decode_parts(open_file, name, lambda file: file.readline(longest))


def decode_blocks(open_file: Opener, name: str) -> Iterator[str]:
    """As `decode_lines`, in parts of one size."""
    return _decode_parts(open_file, name, lambda file: file.read(BLOCK_BYTES))


def _decode_parts(open_file: Opener, name: str, read: Callable[[IO[str]], str]) -> Iterator[str]:
    """A file's first accent may come after gigabytes."""
    with open_file() as file:
        blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        if len(sample) == 2 * BLOCK_BYTES:  # It ends within a line, and may within a character.
            rest = takewhile(_continues_utf8, file.read(3))
            sample += bytes(rest)
    # The padding completes a line ending in UTF-16.
    encoding = _detect(sample + b"\0" * (len(sample) % 2), name).encoding
    with open_file() as file:
        decoded = io.TextIOWrapper(file, encoding)
        try:
            while part := read(decoded):
                yield _require_text(part, name)
        except UnicodeError:
            raise _not_text_error(name) from None
        finally:
            if not file.closed:
                decoded.detach()  # Closing the file is left to whoever opened it.


def _continues_utf8(byte: int) -> bool:
    return 0x80 <= byte < 0xC0


def _detect(content: bytes, name: str) -> "CharsetMatch":
    from charset_normalizer import from_bytes

    # With one byte sampled and no threshold, an encoding is judged only by whether it decodes.
    # Scoring the text for plausibility takes the UTF-8 of "≥75" or "€5" for Windows-1252.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text_error(name)
    return match


def _require_text(text: str, name: str) -> str:
    if "\0" in text:
        raise _not_text_error(name)
    return text.lstrip("\ufeff")


def _not_text_error(name: str) -> UserError:
    return UserError(f"{name} is not a text file in a known encoding. Save it again as UTF-8.")

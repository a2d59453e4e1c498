"""Stream the entries of a file of word vectors, without parsing their numbers.

The format is detected from the content: word2vec binary, or text with a header (word2vec,
fastText's .vec, NILC) or without one (GloVe); plain, or in gzip, bzip2, xz or zip. A folder has
NILC's later format, embeddings.safetensors with vocab.txt.

Words are compared as UTF-8 bytes and never decoded: that is faster, and published files contain
words that were cut in the middle of a character.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

from foundation.errors import UserError

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"
BLOCK_BYTES = 1 << 20
MAX_DIMENSIONS, MAX_WORD_BYTES = 20_000, 10_000
NOT_VECTORS = (".", "readme", "licen", "meta", "thumbs.db", "desktop.ini")
"""How the names of an archive's other files begin."""
TEXT_NUMBERS = re.compile(rb"(?:[ \t,;]-?\d[.,]\d+(?:e-?\d+)?){2}")
"""Even with the wrong separators, they distinguish text from a binary file."""
FORMAT_HINT = "Each line must be a word and its numbers, with spaces between and decimal points."
ENCODING_HINT = "Save it as UTF-8, with Unix or Windows line endings."
MATRIX, VOCABULARY = "embeddings.safetensors", "vocab.txt"

Entries = Iterator[tuple[bytes, bytes | None]]
"""Every word in the file's order, with its vector as written if it is wanted."""


@dataclass(frozen=True)
class VectorFile:
    form: str
    dimensions: int
    word_count: int
    """0 unless the file states it."""
    entries: Entries
    dtype: str = ""
    """Of its numbers, unless they are text."""


@contextmanager
def open_vectors(path: Path, member: str, wanted: set[bytes]) -> Iterator[VectorFile]:
    """Reads only the start, which is enough to reject a file of another kind."""
    try:
        with ExitStack() as stack:
            if path.is_dir():
                yield _open_folder(path, wanted, stack)
            else:
                yield _open_file(_unpack(path, member, stack), path.name, wanted)
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short. Download it again"
        raise UserError(f"{path.name} cannot be read: {cause}.") from None


def _unpack(path: Path, member: str, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb", BLOCK_BYTES))
    start = file.read(8)
    file.seek(0)
    inner: Any = None
    if start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        try:
            inner = archive.open(_choose_member(archive, path.name, member))
        except (RuntimeError, NotImplementedError):
            raise UserError(
                f"{path.name} is encrypted or uses an unsupported compression. Unpack it first."
            ) from None
    for signature, decompress in DECOMPRESSORS.items():
        if start.startswith(signature):
            inner = decompress(file)
    return stack.enter_context(io.BufferedReader(inner, BLOCK_BYTES)) if inner else file


def _choose_member(archive: zipfile.ZipFile, name: str, member: str) -> str:
    members = [
        entry
        for entry in archive.namelist()
        if not entry.endswith("/") and not PurePath(entry).name.lower().startswith(NOT_VECTORS)
    ]
    if member in members:
        return member
    if len(matches := [entry for entry in members if member in ("", PurePath(entry).name)]) == 1:
        return matches[0]
    if not members:
        raise UserError(f"{name} contains no vectors.")
    raise UserError(f"{name} has {', '.join(members[:12])}. Name one, as in {name}#{members[0]}")


def _open_file(stream: IO[bytes], name: str, wanted: set[bytes]) -> VectorFile:
    readline = partial(stream.readline, BLOCK_BYTES)
    start = chain([readline().removeprefix(BOM_UTF8)], iter(readline, None))
    filled = ((number, line) for number, line in enumerate(start, 1) if not line.isspace())
    number, first = next(filled)
    if first.startswith(FASTTEXT_MODEL):
        raise UserError(f"{name} is a fastText model. Give the .vec file that comes with it.")
    parts = first.split()
    if len(parts) == 2 and all(part.isdigit() and len(part) < 12 for part in parts):
        word_count, dimensions = map(int, parts)
        if 1 < dimensions <= MAX_DIMENSIONS:
            number, second = next(filled)
            if _count_trailing_numbers(second) >= dimensions:
                lines = _text_entries(chain([second], stream), number, dimensions, name, wanted)
                return VectorFile("text", dimensions, word_count, lines)
            if _count_trailing_numbers(second) > 1 or TEXT_NUMBERS.search(second):
                raise UserError(
                    f"{name}, line {number}: it has fewer than {dimensions} numbers. {FORMAT_HINT}"
                )
            records = _binary_entries(second, stream, dimensions, name, wanted)
            return VectorFile("word2vec binary", dimensions, word_count, records, "<f4")
    elif b"\r" not in first.strip() and (dimensions := _count_trailing_numbers(first)) > 1:
        lines = _text_entries(chain([first], stream), number, dimensions, name, wanted)
        return VectorFile("text", dimensions, 0, lines)
    raise UserError(
        f"{name} is not word vectors in word2vec, GloVe or fastText .vec format. {FORMAT_HINT} "
        f"{ENCODING_HINT}"
    )


def _count_trailing_numbers(line: bytes) -> int:
    parts = line.split()[1:]
    for found, part in enumerate(reversed(parts)):
        try:
            float(part)
        except ValueError:
            return found
    return len(parts)


def _text_entries(
    lines: Iterator[bytes], start: int, size: int, name: str, wanted: set[bytes]
) -> Entries:
    number, line = start, b""

    def truncated_error() -> UserError:
        return UserError(
            f"{name}, line {number:,}: it is not a word and {size} numbers. Fix or delete it."
        )

    for number, line in enumerate(lines, start):  # noqa: B007 (truncated_error reads it)
        if not (word := line[: line.find(b" ")].partition(b"\t")[0]):
            line = line.lstrip(b" \t")
            word = line[: line.find(b" ")].partition(b"\t")[0]
        if word not in wanted:
            if line and not line.isspace():
                yield word, None
            continue
        numbers = line[len(word) :].strip()
        if (count := numbers.count(b" ") + 1) != size or b"  " in numbers:
            numbers, count = b" ".join(parts := numbers.split()), len(parts)
        if count < size:
            raise truncated_error()
        # With more, it is one of NILC's or GloVe's entries such as "at name@domain.com".
        yield word, numbers if count == size else None
    if line.strip() and _count_trailing_numbers(line) < size:
        raise truncated_error()


def _binary_entries(
    block: bytes, stream: IO[bytes], size: int, name: str, wanted: set[bytes]
) -> Entries:
    offset = 0
    while True:
        space = block.find(b" ", offset)
        end = space + 1 + 4 * size
        if space < 0 or end > len(block):
            block, offset, more = block[offset:], 0, stream.read(BLOCK_BYTES)
            if not more and not block.strip():
                return
            if not more or len(block) > MAX_WORD_BYTES + 4 * size:
                raise UserError(f"{name} is damaged or cut short. Download it again.")
            block += more
            continue
        # The original tool ends each vector with a newline, and gensim does not.
        word, offset = block[offset:space].lstrip(b"\n"), end
        yield word, block[space + 1 : end] if word in wanted else None


def _open_folder(path: Path, wanted: set[bytes], stack: ExitStack) -> VectorFile:
    if not ((path / MATRIX).is_file() and (path / VOCABULARY).is_file()):
        raise UserError(
            f"{path.name} is a folder without {MATRIX} and {VOCABULARY}. "
            "Name the file of vectors in it."
        )
    # The format's header is JSON after its length. Its library belongs to the models extra.
    file = stack.enter_context((path / MATRIX).open("rb"))
    try:
        length = int.from_bytes(file.read(8), "little")
        tensor = json.loads(file.read(min(length, BLOCK_BYTES)))["embeddings"]
        (words, size), start = map(int, tensor["shape"]), 8 + length + tensor["data_offsets"][0]
        dtype = np.dtype({"F16": "<f2", "F32": "<f4", "F64": "<f8"}[tensor["dtype"]])
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path.name}/{MATRIX} has no matrix called embeddings.") from None
    if (path / MATRIX).stat().st_size < start + words * size * dtype.itemsize:
        raise EOFError
    lines = stack.enter_context((path / VOCABULARY).open("rb"))

    def entries() -> Entries:
        for row, line in enumerate(lines):
            if row >= words:
                raise UserError(f"{path.name}: {VOCABULARY} has more words than there are vectors.")
            vector = None
            if (word := line.rstrip(b"\r\n").removeprefix(BOM_UTF8)) in wanted:
                file.seek(start + row * size * dtype.itemsize)
                vector = file.read(size * dtype.itemsize)
            yield word, vector

    return VectorFile("safetensors", size, words, entries(), dtype.str)

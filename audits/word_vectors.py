"""Static word vectors, streamed: only the words that are asked for are parsed and kept.

The form is told from the content: word2vec binary, or text with a header (word2vec, fastText's
.vec, NILC) or without one (GloVe); plain, or in gzip, bzip2, xz or zip. A folder holds NILC's
later form, embeddings.safetensors with vocab.txt.
"""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from foundation.errors import UserError

PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"
BLOCK = 1 << 20
MAX_DIMENSIONS, LONGEST_WORD = 20_000, 10_000
WORDS_PER_REPORT, WORDS_A_PARSE = 20_000, 1000
NOT_VECTORS = (".", "readme", "licen", "meta", "thumbs.db", "desktop.ini")
"""How the names of an archive's other files begin."""
WRITTEN_NUMBERS = re.compile(rb"(?:[ \t,;]-?\d[.,]\d+(?:e-?\d+)?){2}")
"""Even with the wrong marks, they tell text from a binary file."""
FORM = "Each line must be a word and its numbers, with spaces between and decimal points."
MATRIX, VOCABULARY = "embeddings.safetensors", "vocab.txt"

Entries = Iterator[tuple[bytes, bytes | None]]
"""Every word in the file's order, with its vector as written if it is wanted."""


@dataclass(frozen=True)
class Vectors:
    rows: dict[str, int]
    matrix: np.ndarray
    about: dict[str, Any]

    def mean(self, words: Collection[str]) -> np.ndarray | None:
        """Of the raw vectors of those that are known."""
        known = [self.rows[word] for word in words if word in self.rows]
        return self.matrix[known].mean(axis=0, dtype=float) if known else None


@dataclass(frozen=True)
class _Opened:
    form: str
    dimensions: int
    promised: int
    """The number of words, if the file says."""
    entries: Entries
    number: str = ""
    """The type of its numbers, unless they are text."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each of length 1, in double precision. A zero vector has no direction, and gives NaN."""
    vectors = np.asarray(vectors, dtype=float)
    with np.errstate(invalid="ignore"):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dimensions_of(path: Path, member: str = "") -> int:
    """Reads only the start, which is enough to refuse a file of another kind."""
    with _opened(path, member, set()) as opened:
        return opened.dimensions


def read(
    path: Path,
    words: Collection[str],
    member: str = "",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Vectors:
    """Where a word is listed twice, the first counts."""
    spellings = _spellings(words)
    wanted = set(spellings)
    rows: dict[bytes, int] = {}
    waiting: dict[bytes, bytes] = {}
    seen = 0

    def parse_waiting() -> None:
        matrix[len(rows) : len(rows) + len(waiting)] = _parsed(waiting, opened, path.name)
        rows.update(zip(waiting, count(len(rows)), strict=False))
        waiting.clear()

    with _opened(path, member, wanted) as opened:
        # Rows that are never written take no memory.
        matrix = np.empty((len(wanted), opened.dimensions), np.float32)
        for seen, (word, vector) in enumerate(opened.entries, 1):
            if vector is not None:
                wanted.remove(word)
                waiting[word] = vector
                if len(waiting) == WORDS_A_PARSE:
                    parse_waiting()
            if seen % WORDS_PER_REPORT == 0:
                progress(seen, opened.promised)
        if waiting:
            parse_waiting()
    if seen < opened.promised:
        raise UserError(
            f"{path.name} ends after {seen:,} of the {opened.promised:,} words that it announces. "
            "Download it again; or, if you cut it yourself, correct the count in its first line."
        )
    about = {"form": opened.form, "dimensions": opened.dimensions, "vocabulary": seen}
    found = {word: rows[spelt] for spelt, word in spellings.items() if spelt in rows}
    return Vectors(found, matrix[: len(rows)], about)


def _spellings(words: Collection[str]) -> dict[bytes, str]:
    """As Windows-1252 has a word, as macOS may have its accents, and last the usual, which wins."""
    usual, others = {word.encode(): word for word in words}, {}
    for word in (word for word in words if not word.isascii()):
        with suppress(UnicodeEncodeError):
            others[word.encode("cp1252")] = word
        others[unicodedata.normalize("NFD", word).encode()] = word
    return {spelt: word for spelt, word in others.items() if spelt not in usual} | usual


def _parsed(written: dict[bytes, bytes], opened: _Opened, name: str) -> np.ndarray:
    if opened.number:
        numbers = np.frombuffer(b"".join(written.values()), opened.number)
    else:
        numbers = _from_text(list(written.values()), opened.dimensions)
    vectors = numbers.reshape(len(written), opened.dimensions)
    if not (sound := np.isfinite(vectors).all(axis=1)).all():
        word = list(written)[sound.argmin()].decode(errors="replace")
        raise UserError(f"{name}: the vector of '{word}' is not numbers. {FORM}")
    return vectors


def _from_text(lines: list[bytes], size: int) -> np.ndarray:
    """NaN for a line that is not numbers. Arrow parses several times as fast as numpy."""
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        parts = pc.split_pattern(pa.array(lines, pa.string()), " ").flatten()
        return parts.cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        if len(lines) == 1:
            return np.full(size, np.nan)
        return np.concatenate([_from_text([line], size) for line in lines])


@contextmanager
def _opened(path: Path, member: str, wanted: set[bytes]) -> Iterator[_Opened]:
    try:
        with ExitStack() as stack:
            if path.is_dir():
                yield _folder(path, wanted, stack)
            else:
                yield _file(_as_utf8(_unpacked(path, member, stack), stack), path.name, wanted)
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short. Download it again"
        raise UserError(f"{path.name} cannot be read: {cause}.") from None


def _unpacked(path: Path, member: str, stack: ExitStack) -> "io.BufferedReader[Any]":
    file = stack.enter_context(io.BufferedReader(io.FileIO(path), BLOCK))
    start = file.read(8)
    file.seek(0)
    inner: Any = None
    if start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        try:
            inner = archive.open(_member(archive, path.name, member))
        except (RuntimeError, NotImplementedError):
            raise UserError(f"{path.name} is locked or oddly packed. Unpack it first.") from None
    for mark, unpack in PACKINGS.items():
        if start.startswith(mark):
            inner = unpack(file)
    return stack.enter_context(io.BufferedReader(inner, BLOCK)) if inner else file


def _as_utf8(stream: "io.BufferedReader[Any]", stack: ExitStack) -> IO[bytes]:
    """Text in UTF-16, or with a Mac's old line ends, is written again to a temporary file."""
    start = stream.peek()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        found, wanted = "utf-16", "utf-8"
    elif b"\r" in start and b"\n" not in start:
        found = wanted = "latin-1"  # Byte for byte.
    else:
        return stream
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115 (the stack closes it)
    with io.TextIOWrapper(stream, found) as text:
        copy.writelines(line.encode(wanted) for line in text)
    copy.seek(0)
    return copy


def _member(archive: zipfile.ZipFile, name: str, member: str) -> str:
    held = [
        one
        for one in archive.namelist()
        if not one.endswith("/") and not PurePath(one).name.lower().startswith(NOT_VECTORS)
    ]
    if member in held:
        return member
    if len(named := [one for one in held if member in ("", PurePath(one).name)]) == 1:
        return named[0]
    if not held:
        raise UserError(f"{name} holds no vectors.")
    raise UserError(f"{name} holds {', '.join(held[:12])}. Name one, as in {name}#{held[0]}")


def _file(stream: IO[bytes], name: str, wanted: set[bytes]) -> _Opened:
    first, number = stream.readline(BLOCK).removeprefix(codecs.BOM_UTF8), 1
    while first.isspace():
        first, number = stream.readline(BLOCK), number + 1
    if first.startswith(FASTTEXT_MODEL):
        raise UserError(f"{name} is a fastText model. Give the .vec file that comes with it.")
    parts = first.split()
    if len(parts) == 2 and all(part.isdigit() and len(part) < 12 for part in parts):
        promised, dimensions = map(int, parts)
        if 1 < dimensions <= MAX_DIMENSIONS:
            second, number = stream.readline(BLOCK), number + 1
            while second.isspace():
                second, number = stream.readline(BLOCK), number + 1
            if _numbers_at_end(second) >= dimensions:
                lines = _text(chain([second], stream), number, dimensions, name, wanted)
                return _Opened("text", dimensions, promised, lines)
            if _numbers_at_end(second) > 1 or WRITTEN_NUMBERS.search(second):
                raise UserError(
                    f"{name}, line {number}: it has fewer than {dimensions} numbers. {FORM}"
                )
            records = _binary(second, stream, dimensions, name, wanted)
            return _Opened("word2vec binary", dimensions, promised, records, "<f4")
    elif (dimensions := _numbers_at_end(first)) > 1:
        lines = _text(chain([first], stream), number, dimensions, name, wanted)
        return _Opened("text", dimensions, 0, lines)
    raise UserError(f"{name} is not word vectors in word2vec, GloVe or fastText .vec form. {FORM}")


def _numbers_at_end(line: bytes) -> int:
    parts = line.split()[1:]
    for found, part in enumerate(reversed(parts)):
        try:
            float(part)
        except ValueError:
            return found
    return len(parts)


def _text(lines: Iterator[bytes], start: int, size: int, name: str, wanted: set[bytes]) -> Entries:
    number, line = start, b""

    def cut_short() -> UserError:
        return UserError(
            f"{name}, line {number:,}: it is not a word and {size} numbers. Mend or delete it."
        )

    for number, line in enumerate(lines, start):  # noqa: B007 (cut_short reads it)
        if not (word := line[: line.find(b" ")].partition(b"\t")[0]):
            line = line.lstrip(b" \t")
            word = line[: line.find(b" ")].partition(b"\t")[0]
        if word not in wanted:
            if line and not line.isspace():
                yield word, None
            continue
        numbers = line[len(word) :].strip()
        if (held := numbers.count(b" ") + 1) != size or b"  " in numbers:
            numbers, held = b" ".join(parts := numbers.split()), len(parts)
        if held < size:
            raise cut_short()
        # With more, it is one of NILC's or GloVe's entries such as "at name@domain.com".
        yield word, numbers if held == size else None
    if line.strip() and _numbers_at_end(line) < size:
        raise cut_short()


def _binary(block: bytes, stream: IO[bytes], size: int, name: str, wanted: set[bytes]) -> Entries:
    at = 0
    while True:
        space = block.find(b" ", at)
        end = space + 1 + 4 * size
        if space < 0 or end > len(block):
            block, at, more = block[at:], 0, stream.read(BLOCK)
            if not more and not block.strip():
                return
            if not more or len(block) > LONGEST_WORD + 4 * size:
                raise UserError(f"{name} is damaged or cut short. Download it again.")
            block += more
            continue
        # The original tool ends each vector with a new line, and gensim does not.
        word, at = block[at:space].lstrip(b"\n"), end
        yield word, block[space + 1 : end] if word in wanted else None


def _folder(path: Path, wanted: set[bytes], stack: ExitStack) -> _Opened:
    if not ((path / MATRIX).is_file() and (path / VOCABULARY).is_file()):
        raise UserError(
            f"{path.name} is a folder without {MATRIX} and {VOCABULARY}. "
            "Name the file of vectors in it."
        )
    # The format's header is JSON after its length. Its library belongs to the models extra.
    file = stack.enter_context((path / MATRIX).open("rb"))
    try:
        length = int.from_bytes(file.read(8), "little")
        tensor = json.loads(file.read(min(length, BLOCK)))["embeddings"]
        (words, size), start = map(int, tensor["shape"]), 8 + length + tensor["data_offsets"][0]
        number = np.dtype({"F16": "<f2", "F32": "<f4", "F64": "<f8"}[tensor["dtype"]])
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path.name}/{MATRIX} holds no matrix called embeddings.") from None
    if (path / MATRIX).stat().st_size < start + words * size * number.itemsize:
        raise EOFError
    lines = stack.enter_context((path / VOCABULARY).open("rb"))

    def entries() -> Entries:
        for row, line in enumerate(lines):
            if row >= words:
                raise UserError(f"{path.name}: {VOCABULARY} has more words than there are vectors.")
            vector = None
            if (word := line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)) in wanted:
                file.seek(start + row * size * number.itemsize)
                vector = file.read(size * number.itemsize)
            yield word, vector

    return _Opened("safetensors", size, words, entries(), number.str)

"""Static word vectors, streamed: only the words that are asked for are parsed and kept.

The form is told from the content: word2vec binary, or text with a header (word2vec, fastText's
.vec, NILC) or without one (GloVe); plain, or in gzip, bzip2, xz or zip. A folder holds NILC's
later form, embeddings.safetensors with vocab.txt.
"""

import bz2
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

from foundation.errors import UserError

PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"
BLOCK = 1 << 20
MOST_DIMENSIONS, LONGEST_WORD = 20_000, 10_000
WORDS_A_REPORT, WORDS_A_PARSE = 20_000, 1000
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
    wanted = {word.encode() for word in words}
    rows: dict[str, int] = {}
    waiting: dict[str, bytes] = {}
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
                waiting[word.decode()] = vector
                if len(waiting) == WORDS_A_PARSE:
                    parse_waiting()
            if seen % WORDS_A_REPORT == 0:
                progress(seen, opened.promised)
        if waiting:
            parse_waiting()
    if seen < opened.promised:
        raise UserError(
            f"{path.name} ends after {seen:,} of the {opened.promised:,} words that it announces. "
            "Download it again; or, if you cut it yourself, correct the count in its first line."
        )
    about = {"form": opened.form, "dimensions": opened.dimensions, "vocabulary": seen}
    return Vectors(rows, matrix[: len(rows)], about)


def _parsed(written: dict[str, bytes], opened: _Opened, name: str) -> np.ndarray:
    if opened.number:
        numbers = np.frombuffer(b"".join(written.values()), opened.number)
    else:
        numbers = _from_text(list(written.values()), opened.dimensions)
    vectors = numbers.reshape(len(written), opened.dimensions)
    if not (sound := np.isfinite(vectors).all(axis=1)).all():
        raise UserError(f"{name}: the vector of '{list(written)[sound.argmin()]}' is not numbers.")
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
                yield _file(_unpacked(path, member, stack), path.name, wanted)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise UserError(f"{path.name} cannot be read: {cause}.") from None


def _unpacked(path: Path, member: str, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb", BLOCK))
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


def _member(archive: zipfile.ZipFile, name: str, member: str) -> str:
    held = [
        one
        for one in archive.namelist()
        if not one.endswith("/")
        and not PurePath(one).name.lower().startswith((".", "readme", "licen", "meta"))
    ]
    if member in held or (not member and len(held) == 1):
        return member or held[0]
    if not held:
        raise UserError(f"{name} holds no vectors.")
    raise UserError(f"{name} holds {', '.join(held[:12])}. Name one, as in {name}#{held[0]}")


def _file(stream: IO[bytes], name: str, wanted: set[bytes]) -> _Opened:
    first = stream.readline(BLOCK).removeprefix(b"\xef\xbb\xbf")
    if first.startswith(FASTTEXT_MODEL):
        raise UserError(f"{name} is a fastText model. Give the .vec file that comes with it.")
    parts = first.split()
    if len(parts) == 2 and all(part.isdigit() and len(part) < 12 for part in parts):
        promised, dimensions = map(int, parts)
        if 1 < dimensions <= MOST_DIMENSIONS:
            second = stream.readline(BLOCK)
            if _numbers_at_end(second) >= dimensions:
                lines = _text(chain([second], stream), 2, dimensions, name, wanted)
                return _Opened("text", dimensions, promised, lines)
            if _numbers_at_end(second) > 1:
                raise UserError(f"{name}, line 2: it has fewer than {dimensions} numbers.")
            records = _binary(second, stream, dimensions, name, wanted)
            return _Opened("word2vec binary", dimensions, promised, records, "<f4")
    elif (dimensions := _numbers_at_end(first)) > 1:
        lines = _text(chain([first], stream), 1, dimensions, name, wanted)
        return _Opened("text", dimensions, 0, lines)
    raise UserError(f"{name} is not word vectors in word2vec, GloVe or fastText .vec form.")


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
        return UserError(f"{name}, line {number:,}: it is not a word and {size} numbers.")

    for number, line in enumerate(lines, start):  # noqa: B007 (cut_short reads it)
        word = line[: line.find(b" ")].partition(b"\t")[0]
        if word not in wanted:
            if not line.isspace():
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
        raise UserError(f"{path.name} is a folder without {MATRIX} and {VOCABULARY}.")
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
            if (word := line.rstrip(b"\r\n")) in wanted:
                file.seek(start + row * size * number.itemsize)
                vector = file.read(size * number.itemsize)
            yield word, vector

    return _Opened("safetensors", size, words, entries(), number.str)

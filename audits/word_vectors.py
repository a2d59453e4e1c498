"""Static word vectors. Only the words that are asked for are parsed and kept in memory."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from audits import files
from audits.models import Audit
from audits.vector_files import ENCODING_HINT, FORMAT_HINT, VectorFile, open_vectors
from foundation.errors import UserError
from foundation.progress import Progress, no_progress

WORDS_PER_REPORT, WORDS_PER_PARSE = 20_000, 1000


@dataclass(frozen=True)
class Vectors:
    rows: dict[str, int]
    matrix: np.ndarray
    about: dict[str, Any]

    def mean(self, words: Collection[str]) -> np.ndarray | None:
        """Of the raw vectors of the words that are known."""
        known = [self.rows[word] for word in words if word in self.rows]
        return self.matrix[known].mean(axis=0, dtype=float) if known else None


def normalise(vectors: np.ndarray) -> np.ndarray:
    """Each to length 1, in double precision. A zero vector has no direction, and gives NaN."""
    vectors = np.asarray(vectors, dtype=float)
    with np.errstate(invalid="ignore"):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def read_dimensions(audit: Audit, reference: str) -> int:
    file, member = files.split_reference(reference)
    with files.local_path(audit, file) as path, open_vectors(path, member, set()) as source:
        return source.dimensions


def load_vectors(
    audit: Audit, reference: str, words: Collection[str], progress: Progress = no_progress
) -> Vectors:
    """From a file that the audit's document names."""
    file, member = files.split_reference(reference)
    with files.local_path(audit, file) as path:
        return read_vectors(path, words, member, progress)


def read_vectors(
    path: Path, words: Collection[str], member: str = "", progress: Progress = no_progress
) -> Vectors:
    """Where a word is listed twice, the first entry counts."""
    stage = f"Reading {files.short_name(member or path.name)}"
    progress(stage, 0, 0)
    # Also with macOS's decomposed accents. The word as given comes last, so it wins.
    usual = {word.encode(): word for word in words}
    spellings = {unicodedata.normalize("NFD", word).encode(): word for word in words}
    spellings = {key: word for key, word in spellings.items() if key not in usual} | usual
    wanted = set(spellings)
    rows: dict[bytes, int] = {}
    pending: dict[bytes, bytes] = {}
    seen = 0
    accented: Counter[bool] = Counter()  # By whether they are valid UTF-8.

    def parse_pending() -> None:
        vectors = _parse_vectors(list(pending.values()), source)
        if not (is_valid := np.isfinite(vectors).all(axis=1)).all():
            word = spellings[list(pending)[is_valid.argmin()]]
            raise UserError(f"{path.name}: the vector of '{word}' is not numbers. {FORMAT_HINT}")
        matrix[len(rows) : len(rows) + len(pending)] = vectors
        rows.update(zip(pending, count(len(rows)), strict=False))
        pending.clear()

    with open_vectors(path, member, wanted) as source:
        # Rows that are never written take no memory.
        matrix = np.empty((len(wanted), source.dimensions), np.float32)
        for seen, (word, vector) in enumerate(source.entries, 1):
            if vector is not None:
                wanted.remove(word)
                pending[word] = vector
                if len(pending) == WORDS_PER_PARSE:
                    parse_pending()
            if not word.isascii():
                accented["\ufffd" not in word.decode(errors="replace")] += 1
            if seen % WORDS_PER_REPORT == 0:
                progress(stage, seen, source.word_count)
        if pending:
            parse_pending()
    if seen < source.word_count:
        raise UserError(
            f"{path.name} ends after {seen:,} of the {source.word_count:,} words in its header. "
            "Download it again; or, if you cut it yourself, correct the count in its first line."
        )
    # In another encoding, every accented word would silently count as unknown.
    if accented[False] > accented[True] and not all(map(bytes.isascii, wanted)):
        raise UserError(f"{path.name} has words that are not UTF-8. {ENCODING_HINT}")
    about = {"form": source.form, "dimensions": source.dimensions, "vocabulary": seen}
    found = {word: rows[encoded] for encoded, word in spellings.items() if encoded in rows}
    return Vectors(found, matrix[: len(rows)], about)


def _parse_vectors(entries: list[bytes], source: VectorFile) -> np.ndarray:
    if source.dtype:
        numbers = np.frombuffer(b"".join(entries), source.dtype)
    else:
        numbers = _parse_text(entries, source.dimensions)
    return numbers.reshape(len(entries), source.dimensions)


def _parse_text(lines: list[bytes], size: int) -> np.ndarray:
    """NaN for a line that is not numbers. Arrow parses several times as fast as numpy."""
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        parts = pc.split_pattern(pa.array(lines, pa.string()), " ").flatten()
        return parts.cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        if len(lines) == 1:
            return np.full(size, np.nan)
        return np.concatenate([_parse_text([line], size) for line in lines])

"""A table's size is checked before it is loaded, a piece at a time, whatever it unpacks to."""

import gzip
import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from foundation.errors import UserError
from foundation.files import text

MAX_ROWS = 25_000_000
MAX_CELLS = 500_000_000
PIECE = 2**20


def check_shape(name: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")
    if cells > MAX_CELLS:
        raise UserError(f"{name} has more than {MAX_CELLS:,} cells, the limit. Drop some columns.")


def check_unpacked(name: str, size: int) -> None:
    if size > text.MAX_BYTES:
        raise UserError(f"{name} unpacks to more than {text.MAX_BYTES / 1e9:.0f} GB, the limit.")


def check_file(path: Path, delimiters: str) -> None:
    """A file that cannot be read is left for the reader to explain. So is a pipe, read once."""
    with suppress(OSError, EOFError, zlib.error):
        if not path.is_file() or path.stat().st_size > text.MAX_BYTES:
            return
        with path.open("rb") as file:
            is_packed = file.peek().startswith(b"\x1f\x8b")
            if is_packed or path.stat().st_size > min(MAX_ROWS, MAX_CELLS):
                _count(gzip.GzipFile(fileobj=file) if is_packed else file, path.name, delimiters)


def _count(stream: io.BufferedIOBase, name: str, delimiters: str) -> None:
    size, marks = 0, dict.fromkeys(f"\n\r{delimiters}".encode(), 0)
    while piece := stream.read(PIECE):
        if not size and piece.startswith((b"PAR1", b"PK\x03\x04", b"<stata_dta>")):
            marks.clear()  # Such a file has no lines.
        check_unpacked(name, size := size + len(piece))
        for mark in marks:
            marks[mark] += piece.count(mark) if mark in piece else 0
        counts = [*marks.values(), 0, 0, 0]
        lines = max(counts[:2])
        check_shape(name, lines - 1, lines + max(counts[2:]))


def check_workbook(content: bytes, name: str) -> None:
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            parts = book.infolist()
        check_unpacked(name, sum(part.file_size for part in parts))
        # Only these are unpacked a piece at a time, and no spreadsheet writes another.
        if {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise UserError(f"{name} cannot be read as a workbook. Save the table as xlsx or CSV.")

"""Measure a workbook before calamine opens it.

calamine holds a sheet as one rectangle, empty cells and all, with a copy of a shared text in each
cell that uses it, and it ends the process if it cannot have the memory. The size that a sheet
declares may be wrong or absent, so each format's module finds where the values are.
"""

import io
import struct
import zipfile
import zlib
from typing import IO

from foundation.tables import limits, unpacking
from foundation.tables.workbook_size import ods, xls, xlsb, xlsx
from foundation.tables.workbook_size.totals import Totals

MAX_PARTS = 50_000
INDEX_ENTRY = b"PK\x01\x02"


class UnreadableError(Exception):
    """A workbook that cannot be measured must not be opened."""


def check(file: IO[bytes], name: str) -> None:
    totals = Totals(name)
    try:
        if unpacking.read_start(file, 2) == b"PK":
            _check_index(file, name)
            with zipfile.ZipFile(file) as book:
                _check_zip(book, totals)
        else:
            xls.measure(file, totals)
    except (zipfile.BadZipFile, zlib.error, EOFError, struct.error, LookupError, OSError):
        raise UnreadableError("it is damaged") from None
    except (ValueError, RuntimeError) as error:
        raise UnreadableError(error) from None


def _check_index(file: IO[bytes], name: str) -> None:
    """It is at the zip's end, and is parsed whole into objects many times its size."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 400 * MAX_PARTS))
    parts = file.read().count(INDEX_ENTRY)
    limits.check_count(name, parts, MAX_PARTS, "files inside", "Save the table as CSV.")


def _check_zip(book: zipfile.ZipFile, totals: Totals) -> None:
    parts = book.infolist()
    limits.check_unpacked(totals.name, sum(part.file_size for part in parts))
    # Only these are unpacked a piece at a time, and no spreadsheet writes another.
    if {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("its compression is unusual")
    # calamine tries each format in turn, whatever the file is called.
    for form in (xlsx, xlsb, ods):
        form.measure(book, totals)

"""The one reader for tables, which come as people save them.

Every cell is read as text, so that `007` and `NA` stay what they are.
"""

import gzip
import io
import re
import string
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import delimiters, header_detection, limits, records, values, workbooks
from foundation.tables.values import FORMULA_STARTS, Row

if TYPE_CHECKING:
    import pandas as pd

HEADER_WITHIN = 60
NOTES_NAMED = 20
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200e\u200f\u2060\ufeff\x1a\0"))
FULL_WIDTH = {ord(char) + 0xFEE0: char for char in string.ascii_letters + string.digits + ".-+"}
HALF_CHARACTERS = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
"""JSON can hold them, and no database can."""
REPLACED = INVISIBLE | FULL_WIDTH | HALF_CHARACTERS
TO_REPLACE = re.compile(f"[{''.join(map(chr, REPLACED))}]")
SHORT_CELL = 500
EXCEL_TEXT = re.compile(r'="(.*)"')

Rows = TypeVar("Rows", list[Row], Iterator[Row])


@dataclass(frozen=True)
class BaseTable(Generic[Rows]):
    """What a table in memory and a streamed one have in common."""

    name: str
    columns: list[str]
    rows: Rows
    notes: list[int]
    """The rows that were taken for units, notes or totals."""
    repeated: dict[str, str] = field(default_factory=dict, kw_only=True)
    """By `column_key`, the error to raise if a name that several columns have is used."""

    def column(self, names: Iterable[str]) -> int | None:
        """The index of the first of these columns that the table has."""
        return find_column(self.columns, names)

    def remarks(self) -> list[str]:
        """Tell the user these, since a row that was taken for a note may have been data."""
        if not self.notes:
            return []
        numbers = ", ".join(map(str, self.notes[:NOTES_NAMED]))
        more = f" and {rest:,} more" if (rest := len(self.notes) - NOTES_NAMED) > 0 else ""
        return [f"Read as a note or a total, not as data: {self.name}, row {numbers}{more}."]


@dataclass(frozen=True)
class Sheet(BaseTable[list[Row]]):
    semicolons: bool = False
    """Spreadsheets use semicolons where the decimal mark is a comma, and points group digits."""

    def number_reader(self, column: int) -> Callable[[str], float]:
        every = (cell for _, cells in self.rows for cell in cells) if self.semicolons else None
        return values.number_reader({cells[column] for _, cells in self.rows}, every)


class Stream(BaseTable[Iterator[Row]]):
    """Its `notes` are complete only once the rows have been read to their end."""


class RawRows(NamedTuple):
    rows: list[Row]
    header_first: bool = False
    semicolons: bool = False
    sheet: str = ""
    """In a workbook, the title of the sheet that was read."""
    other_sheets: Sequence[str] = ()
    """Those that hold something and were not read."""


def column_key(name: str) -> str:
    """`Img.Gender`, `img_gender` and `IMG GENDER` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(columns: Iterable[str], names: Iterable[str]) -> int | None:
    """The index in `columns` of the first of `names` that is there."""
    keys = list(map(column_key, columns))
    return next((keys.index(key) for key in map(column_key, names) if key in keys), None)


def name_counter(expected: Collection[str]) -> delimiters.Known:
    keys = set(map(column_key, expected)) - {""}
    return lambda cells: len(keys.intersection(map(column_key, cells)))


def read_table(path: Path, expected: Collection[str] = (), *, prose: bool = False) -> Sheet:
    """`expected` holds column names that are likely, which help to find the header.

    With `prose`, a cell may run over many lines that look like rows; its quoting must be exact.
    """
    return to_sheet(load(path, expected, prose), path.name, expected)


def read_rows(path: Path, expected: Collection[str] = ()) -> list[Row]:
    """Every row that holds something, for a caller that repairs the header before `find_table`."""
    return load(path, expected).rows


def load_typed(
    path: Path, expected: Collection[str], *, sheet: str | None = None
) -> "RawRows | pd.DataFrame":
    """`load`, or a data frame if the format has typed columns, as Parquet and Stata do."""
    content = _read_content(path)
    if (frame := records.read_frame(content, path.name)) is not None:
        return frame
    return _split(content, path.name, expected)


def load(
    path: Path, expected: Collection[str], prose: bool = False, *, sheet: str | None = None
) -> RawRows:
    """`sheet` is the user's choice in a workbook. It is None if the caller has no such option."""
    return _split(_read_content(path), path.name, expected, prose)


def sheet_names(path: Path) -> list[str]:
    """Empty unless it is a workbook."""
    return []


def _read_content(path: Path) -> bytes:
    limits.check_file(path, delimiters.DELIMITERS)
    return _unzipped(text.read_bytes(path), path.name)


def _split(content: bytes, name: str, expected: Collection[str], prose: bool = False) -> RawRows:
    known = name_counter(expected)
    if records.has_own_header(content, name):
        return RawRows(_cleaned(records.read_rows(content, name)), header_first=True)
    if content.startswith(workbooks.SIGNATURES):
        rows = workbooks.read_rows(content, name, lambda rows: max(map(known, _top(rows))))
        return RawRows(_cleaned(rows))
    table, delimiter = delimiters.detect(text.decode(content, name), known)
    del content
    # StringIO would hold four bytes per character.
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", table))
    rows = delimiters.split_rows(lines, delimiter, name, prose)
    return RawRows(_cleaned(rows), semicolons=delimiter == ";")


def _top(rows: list[list[str]]) -> Iterator[list[str]]:
    return islice(filter(any, rows), HEADER_WITHIN)


def _unzipped(content: bytes, name: str) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(text.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UserError(f"{name} is a damaged gzip file.") from None
    limits.check_unpacked(name, len(content))
    return content


def _cleaned(raw: Iterable[Row]) -> list[Row]:
    cleaned: dict[str, str] = {}  # A large table repeats a few values; they share one string.
    rows = []
    for number, cells in raw:
        cells = [cleaned.get(cell) or _remembered(cell, cleaned) for cell in cells]
        if any(cells):
            rows.append((number, cells))
    return rows


def _remembered(cell: str, cleaned: dict[str, str]) -> str:
    """A long text is its own key, so that it is not held twice."""
    result = clean(cell)
    return cleaned.setdefault(result if len(cell) > SHORT_CELL else cell, result)


def clean(cell: str) -> str:
    if not cell.isascii() or not cell.isprintable():
        cell = unicodedata.normalize("NFC", cell)
        if TO_REPLACE.search(cell):  # Searching is much faster than translating.
            cell = cell.translate(REPLACED)
    cell = " ".join(cell.split())
    if cell.startswith("'") and (cell[1:].startswith(FORMULA_STARTS) or cell[1:].isdecimal()):
        return cell[1:]
    return guarded[1] if (guarded := EXCEL_TEXT.fullmatch(cell)) else cell


def to_sheet(loaded: RawRows, name: str, expected: Collection[str]) -> Sheet:
    rows = iter(loaded.rows)
    stream = from_records(rows, name) if loaded.header_first else locate_table(rows, name, expected)
    below = len(loaded.rows) - 1
    limits.check_shape(name, below, below * len(stream.columns))
    if not (data := list(stream.rows)):
        raise UserError(f"{name} has a header and no rows.")
    return Sheet(name, stream.columns, data, stream.notes, loaded.semicolons)


def find_table(rows: list[Row], name: str, expected: Collection[str] = ()) -> Sheet:
    return to_sheet(RawRows(rows), name, expected)


def from_records(rows: Iterator[Row], name: str) -> Stream:
    """The first row is the header, and the rest are data."""
    if (header := next(rows, None)) is None:
        raise UserError(f"{name} is empty.")
    kept = named_columns(header, name)
    data = fit_rows(rows, len(header[1]), kept, name)
    return Stream(name, [header[1][index] for index in kept], data, [])


def locate_table(rows: Iterator[Row], name: str, expected: Collection[str]) -> Stream:
    """The table in rows that may hold titles, units, notes and totals too."""
    if not (top := list(islice(rows, HEADER_WITHIN))):
        raise UserError(f"{name} is empty.")
    known = name_counter(expected)
    at = header_detection.header_index(top, [known(cells) for _, cells in top])
    header, kept = top[at][1], named_columns(top[at], name)
    notes = header_detection.above(top, at, name)
    below = _without_header(chain(top[at + 1 :], rows), header, name)
    data = fit_rows(header_detection.without_notes(below, kept, notes), len(header), kept, name)
    return Stream(name, [header[index] for index in kept], data, notes)


def named_columns(row: Row, name: str) -> list[int]:
    number, header = row
    where = f"{name}, row {number}" if number else name
    indices: dict[str, int] = {}
    for index, key in enumerate(map(column_key, header)):
        # A column with no name is a row index or a margin.
        if key and (first := indices.setdefault(key, index)) != index:
            raise UserError(
                f"{where}: 2 columns are called '{key}' "
                f"('{header[first]}' and '{header[index]}'). Rename one."
            )
    if not indices:
        raise UserError(f"{where}: the columns have no names. Add a header.")
    return list(indices.values())


def _without_header(rows: Iterable[Row], header: list[str], name: str) -> Iterator[Row]:
    """Files that were joined repeat it."""
    names = [cell.casefold() for cell in header if cell]
    every = set(names) | {""}
    for row in rows:
        if row[1][0].casefold() not in every:
            yield row
        elif (cells := [cell.casefold() for cell in row[1] if cell]) != names:
            if sorted(cells) == sorted(names):
                raise UserError(
                    f"{name}, row {row[0]}: the header is repeated with its columns in another "
                    "order. Put them in one order, or split the file there."
                )
            yield row


def fit_rows(rows: Iterable[Row], width: int, kept: Sequence[int], name: str) -> Iterator[Row]:
    """Pad or trim each row to the `kept` columns of a header that has `width` columns."""
    for row in rows:
        number, cells = row
        if len(cells) != width:
            if any(cells[width:]):
                raise UserError(
                    f"{name}, row {number}: it has {len(cells)} cells, and the header has {width}. "
                    "A value that holds the separator needs quotation marks around it."
                )
            cells += [""] * (width - len(cells))
        if len(cells) != len(kept):
            cells[:] = [cells[index] for index in kept]
        yield row

"""The one reader for tables, which come as people save them.

Every cell is read as text, so that `007` and `NA` stay what they are.
"""

import csv
import gzip
import io
import re
import string
import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from foundation import text
from foundation.errors import UserError
from foundation.tables import limits, records, values
from foundation.tables.typed import FORMULA_STARTS

DELIMITERS = ",;\t|"
HEADER_WITHIN = 60
NOTE = re.compile(r"[#*] |(notes?|sources?):|(grand )?totals?:?$", re.IGNORECASE)
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200e\u200f\u2060\ufeff\x1a"))
FULL_WIDTH = {ord(one) + 0xFEE0: one for one in string.ascii_letters + string.digits + ".-+"}
TO_TRANSLATE = re.compile(f"[{''.join(map(chr, [*INVISIBLE, *FULL_WIDTH]))}]")
SHORT_CELL = 500
UNIT = re.compile(r"[-–—]+|[(\[][^\d]*[)\]]")
EXCEL_TEXT = re.compile(r'="(.*)"')

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[str]
    rows: list[Row]
    notes: list[int]
    """The rows that were taken for units, notes or totals."""
    semicolons: bool = False
    """Spreadsheets save so where a comma is the decimal mark, and a point groups thousands."""


class _Read(NamedTuple):
    rows: list[Row]
    header_first: bool = False
    semicolons: bool = False


def column_key(name: str) -> str:
    """`Img.Gender`, `img_gender` and `IMG GENDER` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(path: Path, expected: Collection[str] = (), *, prose: bool = False) -> Sheet:
    """`expected` holds column names that are likely, which help to find the header.

    With `prose`, a cell may run over many lines that look like rows; its quoting must be exact.
    """
    rows, header_first, semicolons = _read(path, expected, prose)
    if header_first:
        return _whole_table(rows, path.name)
    return replace(find_table(rows, path.name, expected), semicolons=semicolons)


def read_rows(path: Path, expected: Collection[str] = ()) -> list[Row]:
    """Every row that holds something, for a caller that mends the header before `find_table`."""
    return _read(path, expected).rows


def _read(path: Path, expected: Collection[str], prose: bool = False) -> _Read:
    keys = set(map(column_key, expected))
    limits.check_file(path, DELIMITERS)
    content = _unzipped(text.read_bytes(path), path.name)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path.name} is an old or locked Excel file. Save it as xlsx or CSV.")
    if read_records := records.reader_for(content, path.name):
        return _Read(_cleaned(read_records(content, path.name)), header_first=True)
    if content.startswith(b"PK\x03\x04"):
        return _Read(_cleaned(_workbook_rows(content, path.name, keys)))
    table, delimiter = delimited(text.decode(content, path.name), keys)
    del content
    # StringIO would hold four bytes a character.
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", table))
    rows = text_rows(lines, delimiter, path.name, prose)
    return _Read(_cleaned(rows), semicolons=delimiter == ";")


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


def _unzipped(content: bytes, name: str) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(text.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UserError(f"{name} is a damaged gzip file.") from None
    limits.check_unpacked(name, len(content))
    return content


def clean(cell: str) -> str:
    if not cell.isascii() or not cell.isprintable():
        cell = unicodedata.normalize("NFC", cell)
        if TO_TRANSLATE.search(cell):  # Searching is much faster than translating.
            cell = cell.translate(INVISIBLE).translate(FULL_WIDTH)
    cell = " ".join(cell.split())
    if cell.startswith("'") and (cell[1:].startswith(FORMULA_STARTS) or cell[1:].isdecimal()):
        return cell[1:]
    return guarded[1] if (guarded := EXCEL_TEXT.fullmatch(cell)) else cell


def delimited(content: str, keys: set[str]) -> tuple[str, str]:
    """The text without what wraps the table, and its delimiter."""
    if content.lstrip().startswith("```"):  # Pasted from a chat or a README.
        content = re.sub(r"(?m)^```.*", "", content)
    if declared := re.match(r'"?sep=(.)"?\n', content):
        return "\n" + content[declared.end() :], declared[1]
    return content, max(DELIMITERS, key=lambda candidate: _fit(content, candidate, keys))


def text_rows(
    source: Iterable[str], delimiter: str, name: str, prose: bool = False
) -> Iterator[Row]:
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=prose)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            # A stray quotation mark would silently swallow the rows below it.
            for cell in cells if reader.line_num > number and not prose else ():
                lines = cell.split("\n")[1:]
                if any(line.count(delimiter) >= max(1, len(cells) - 1) for line in lines):
                    raise csv.Error
            yield number, cells
    except csv.Error:
        long = f", or a cell has over {csv.field_size_limit():,} characters" if prose else ""
        raise UserError(
            f"{name}, row {number + prose or 1}: a quotation mark is opened and not closed{long}."
        ) from None


def _fit(content: str, delimiter: str, keys: set[str]) -> tuple[int, int, int]:
    """How well a delimiter explains the start of a file: known names, then even rows."""
    lines = islice(io.StringIO(content[:200_000]), 200)
    rows = [next(csv.reader([line[:20_000]], delimiter=delimiter), []) for line in lines]
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        return 0, 0, 0
    width, even = Counter(map(len, rows)).most_common(1)[0]
    return max(_known(row, keys) for row in rows), even, width


def _known(cells: list[str], keys: set[str]) -> int:
    return len({column_key(cell) for cell in cells} & keys)


def _workbook_rows(content: bytes, name: str, keys: set[str]) -> Iterator[Row]:
    import openpyxl

    limits.check_workbook(content, name)
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles that it does not know.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                rows = [list(map(values.text_of, row)) for row in sheet.iter_rows(values_only=True)]
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    sheets[sheet.title] = rows
    except Exception:  # openpyxl reports a file that is not a workbook in many ways.
        raise UserError(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.") from None
    fit = {
        title: max(_known(row, keys) for row in rows[:HEADER_WITHIN])
        for title, rows in sheets.items()
    }
    best = [title for title in sheets if fit[title] == max(fit.values())]
    if len(best) > 1:
        raise UserError(
            f"{name} has several sheets that could be the table ({', '.join(best)}). "
            "Save the right one as a file of its own."
        )
    return enumerate(sheets[best[0]] if best else [], 1)


def find_table(rows: list[Row], name: str, expected: Collection[str] = ()) -> Sheet:
    if not rows:
        raise UserError(f"{name} is empty.")
    at = header_index(rows[:HEADER_WITHIN], set(map(column_key, expected)))
    header = rows[at][1]
    body = [row for row in rows[at + 1 :] if row[1] != header]  # Joined files repeat the header.
    notes = _strip_notes(body, named_columns(rows[at], name))
    if len(body) > 1 and all(UNIT.fullmatch(cell) for cell in body[0][1] if cell):
        notes.insert(0, body.pop(0)[0])
    return replace(_whole_table([rows[at], *body], name), notes=notes)


def named_columns(row: Row, name: str) -> list[int]:
    header_row, header = row
    # A column with no name is a row index or a margin.
    kept = [index for index, column in enumerate(header) if column_key(column)]
    if not kept:
        raise UserError(f"{name}, row {header_row}: the columns have no names. Add a header.")
    for column, times in Counter(column_key(header[index]) for index in kept).items():
        if times > 1:
            raise UserError(f"{name}, row {header_row}: {times} columns are called '{column}'.")
    return kept


def _whole_table(rows: list[Row], name: str) -> Sheet:
    """The first row is the header, and the rest are data."""
    if not rows:
        raise UserError(f"{name} is empty.")
    header, body = rows[0][1], rows[1:]
    kept = named_columns(rows[0], name)
    limits.check_shape(name, len(rows) - 1, (len(rows) - 1) * len(rows[0][1]))
    if not body:
        raise UserError(f"{name} has a header and no rows.")
    for row in body:
        fit_row(row, len(header), kept, name)
    return Sheet(name, [header[index] for index in kept], body, [])


def fit_row(row: Row, width: int, kept: Sequence[int], name: str) -> None:
    """Leave it with a cell for each of the `kept` columns of a header `width` wide."""
    number, cells = row
    if any(cells[width:]):
        raise UserError(
            f"{name}, row {number}: it has {len(cells)} cells, and the header has {width}. "
            "A value that holds the separator needs quotation marks around it."
        )
    cells += [""] * (width - len(cells))
    if len(cells) != len(kept):
        cells[:] = [cells[index] for index in kept]


def header_index(rows: list[Row], keys: set[str]) -> int:
    """The first row with the most expected names; failing that, the first that is full."""
    filled = [sum(map(bool, cells[1:])) for _, cells in rows]
    first_full = filled.index(max(filled))
    known = [_known(cells, keys) for _, cells in rows]
    best = known.index(max(known))
    # A lone expected name, such as the occupation "worker", may be a cell of the data.
    among_data = best > first_full and any(map(values.looks_like_number, rows[best][1]))
    return first_full if known[best] == 0 or (known[best] == 1 and among_data) else best


def _strip_notes(body: list[Row], kept: list[int]) -> list[int]:
    """Take off the end the rows that say they are notes, or are one lone phrase."""
    notes = []
    while body:
        number, cells = body[-1]
        filled = [cell for cell in cells if cell]
        lone = len(kept) > 1 and len(filled) == 1 and " " in filled[0]
        starts_the_row = any(cells[: kept[0] + 1])
        if not (starts_the_row and (lone or NOTE.match(filled[0]))):
            break
        notes.append(number)
        body.pop()
    return sorted(notes)

"""Lists of names, such as categories: a table's column, or plain text with one per line."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from foundation.files import text
from foundation.tables import header_detection, reader, workbooks
from foundation.tables.reader import Sheet
from foundation.tables.values import Row

TITLE_LINES = 5


def read_list(path: Path, names: Sequence[str], others: Collection[str] = ()) -> Sheet:
    """`names` are what its column may be called, and `others` the table's further columns.

    A list with no header becomes a table whose one column is `names[0]`. Any other table comes
    back as it is, for the caller to say which column it lacks.
    """
    expected = [*names, *others]
    loaded = reader.load(path, expected)
    rows = loaded.rows
    if loaded.header_first or not rows:
        return reader.plain_sheet(loaded, path.name, expected)
    if _has_header(rows, names):
        sheet = reader.plain_sheet(loaded, path.name, expected)
        return _without_marked_lines(sheet) if len(sheet.columns) == 1 else sheet
    if any(sum(map(bool, cells)) > 1 for _, cells in rows):
        if not (content := _plain_text(path)):
            return reader.plain_sheet(loaded, path.name, expected)
        lines = enumerate(map(reader.clean, content.split("\n")), 1)
        rows = [(number, [line]) for number, line in lines if line]
    rows = [(number, ["".join(cells)]) for number, cells in rows]
    notes: list[int] = []
    data = list(header_detection.without_notes(iter(rows), [0], notes))
    return _without_marked_lines(Sheet(path.name, [names[0]], data, notes))


def _without_marked_lines(sheet: Sheet) -> Sheet:
    """A list may have comments on top and between its groups too."""
    marked = set(header_detection.marked_as_notes(sheet.rows))
    entries = [row for row in sheet.rows if row[0] not in marked]
    return replace(sheet, rows=entries, notes=sorted([*sheet.notes, *marked]))


def _plain_text(path: Path) -> str:
    """Empty, unless each line is one entry whatever commas it holds."""
    if (ending := path.suffix.lower()) not in (".txt", ".csv"):
        return ""
    if text.read_bytes(path).startswith((*workbooks.SIGNATURES, b"\x1f\x8b")):
        return ""
    if "\t" in (content := text.read_text(path)):
        return ""
    # Where semicolons separate, a spreadsheet does not quote the comma in "cooks, private".
    lines = list(filter(None, content.split("\n")))
    has_few = sum("," in line for line in lines) < len(lines) / 2
    return content if ending == ".txt" or (has_few and not re.search(r'[";|]|,\S', content)) else ""


def _has_header(rows: list[Row], names: Sequence[str]) -> bool:
    """Below other entries of a plain list, `name` or `job` is one more of them."""
    known, top = reader.name_counter(names), rows[: reader.HEADER_WITHIN]
    if (at := next((at for at, (_, cells) in enumerate(top) if known(cells)), None)) is None:
        return False
    if sum(map(bool, top[at][1])) > 1:
        return True
    is_set_apart = at > 0 and top[at][0] - top[0][0] > at and at <= TITLE_LINES
    return is_set_apart or all(" " in "".join(cells) for _, cells in top[:at])

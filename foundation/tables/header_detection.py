"""Tell the rows above, under and below a table's header and data from the data itself."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from foundation.batches import batched
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.values import Row

MARK = re.compile(r"[#*] |(notes?|sources?)(:|\. )", re.IGNORECASE)
TOTAL = re.compile(r"(grand )?totals?:?$", re.IGNORECASE)
NOTE = re.compile(f"{MARK.pattern}|{TOTAL.pattern}", re.IGNORECASE)
SUMMARY = re.compile(r"(sum|mean|average|avg|median|sd|std|stdev)[.:]?", re.IGNORECASE)
UNIT = re.compile(r"[-–—]+|[(\[][^\d]*[)\]]")
CELL_KINDS = {
    "year": re.compile(r"(19|20)\d\d\.?$"),
    "id": re.compile(r"[^ \d]*\d\S*$|\w+://|.*\S\.\w{3,4}$"),  # Or a number, a URL or a file.
    "word": re.compile(r"\S+$"),
}
LONG_TEXT = 200
"""Characters. A job posting may well begin with `# ` or `Note:`."""
NOTES_WITHIN = 200
"""Rows from the end."""


def header_index(rows: Sequence[Row], known: Sequence[int]) -> int:
    """The first row with the most expected names; failing that, the first that is full."""
    filled = [sum(map(bool, cells[1:])) for _, cells in rows]
    first_full = filled.index(max(filled))
    if (most := max(known)) == 0:
        return first_full
    best, *others = (at for at, names in enumerate(known) if names == most)
    if most > 1:
        return best
    # A lone expected name may be a title, or a cell of the data such as the occupation "worker".
    if best > first_full and _has_number(rows[best]):
        return first_full
    if _filled(rows[best]) > 1:
        return best
    if first_full in others and not _has_number(rows[first_full]):
        return first_full
    return best + 1 if best + 1 in others and _is_set_apart(rows[best + 1], [rows[best]]) else best


def above(rows: Sequence[Row], at: int, name: str) -> list[int]:
    """The rows on top of the header that are too full for titles, and so might be data."""
    width, start = _filled(rows[at]), at
    while start and rows[start - 1][0] + 1 == rows[start][0]:
        if 2 * _filled(rows[start - 1]) <= width:
            break
        start -= 1
    full = [row for row in rows[start:at] if _filled(row) == width and _has_number(row)]
    if width > 2 and len(full) > 1:
        raise UserError(
            f"{name}, row {rows[at][0]}: this is the header, and row {full[0][0]} above it looks "
            "like data. If the header was sorted in among the rows, move it back to the top."
        )
    return [number for number, _ in rows[start:at]]


def without_notes(rows: Iterator[Row], kept: Sequence[int], notes: list[int]) -> Iterator[Row]:
    """The data among the rows below a header that names the `kept` columns.

    The numbers of the others are added to `notes`.
    """
    held = list(islice(rows, NOTES_WITHIN))
    if len(held) > 1 and all(UNIT.fullmatch(cell) for cell in held[0][1] if cell):
        notes.append(held.pop(0)[0])
    for more in batched(rows, NOTES_WITHIN):
        held += more
        yield from held[:-NOTES_WITHIN]
        del held[:-NOTES_WITHIN]
    foot = foot_index(held, kept)
    notes += (number for number, _ in held[foot:])
    yield from held[:foot]


def marked_as_notes(entries: Sequence[Row]) -> list[int]:
    """The lines, anywhere in a list, that say that they are notes as its entries do not."""
    usual = _usual_marks(entries)
    return [row[0] for row in entries if (mark := _mark(row)) and mark not in usual]


def is_id(cell: str) -> bool:
    return _kind(cell) in ("id", "year")


def foot_index(last: Sequence[Row], kept: Sequence[int]) -> int:
    """The foot starts at the first plain note that has no full row of data under it."""
    start = len(last)
    while start and _may_be_a_note(last[start - 1], kept):
        start -= 1
    return next((at for at in range(start, len(last)) if _is_note(last, at)), len(last))


def _may_be_a_note(row: Row, kept: Sequence[int]) -> bool:
    """It says that it is one, or is a lone cell, or a sentence that its commas have split."""
    if not any(row[1][: kept[0] + 1]):
        return False
    if SUMMARY.fullmatch(_first(row)):
        return True
    is_split = " " in _first(row) and len(row[1]) != kept[-1] + 1
    return bool(NOTE.match(_first(row))) or (len(kept) > 1 and (_filled(row) == 1 or is_split))


def _is_note(last: Sequence[Row], at: int) -> bool:
    row, data, first = last[at], last[:at], _first(last[at])
    is_apart = _is_set_apart(row, data)
    is_under_ids = bool(data) and all(is_id(_first(one)) for one in data)
    if not NOTE.match(first):
        is_no_id = _kind(first) == "phrase" or bool(SUMMARY.fullmatch(first))
        return (is_under_ids and is_no_id) or (is_apart and not _is_filled_like(row, data))
    if len(first) > LONG_TEXT and any(len(_first(one)) > LONG_TEXT for one in data):
        return is_apart and not _is_filled_like(row, data)
    if is_under_ids or not _is_filled_like(row, data or last[1:]):
        return True
    if TOTAL.match(first):
        return _is_total(row, data, is_apart)
    # One comma can give a note a second cell, but hardly a third that suits its column too.
    has_values = _mark(row) != "#" and _filled(row) > (2 if is_apart else 1)
    return not (has_values or _mark(row) in _usual_marks(data if is_apart else last))


def _is_total(row: Row, data: Sequence[Row], is_apart: bool) -> bool:
    """As opposed to a category of that name."""
    adds_up = False
    for index, cell in enumerate(row[1]):
        column = [cells[index] for _, cells in data if index < len(cells)]
        if values.looks_like_number(cell):
            amounts = (values.number(one, ".") for one in column if values.looks_like_number(one))
            adds_up |= values.number(cell, ".") >= 0.99 * sum(amounts) > 0  # They may be rounded.
        elif cell in column and not values.is_missing(cell):
            return False  # It has the coder, the answer or the name of another row.
    is_plain_word = _first(row) == "total" and any(_first(one).islower() for one in data)
    return adds_up or is_apart or not is_plain_word


def _is_filled_like(row: Row, others: Sequence[Row]) -> bool:
    """One of them has values of the same kinds in the same columns, apart from the first."""

    def shape(cells: list[str]) -> list[tuple[int, str]]:
        filled = [(index, cell) for index, cell in enumerate(cells) if cell][1:]
        return [(index, _kind(cell)) for index, cell in filled if not values.is_missing(cell)]

    return shape(row[1]) in (shape(cells) for _, cells in others)


def _usual_marks(rows: Sequence[Row]) -> set[str]:
    """Those that are how the entries look, as in a list with bullets. `# ` is always a comment."""
    counts = Counter(mark for mark in map(_mark, rows) if mark != "#")
    return {mark for mark, count in counts.items() if count >= max(2, counts.total() / 2)}


def _mark(row: Row) -> str:
    return found[0].strip().casefold() if (found := MARK.match(_first(row))) else ""


def _kind(cell: str) -> str:
    return next((kind for kind, pattern in CELL_KINDS.items() if pattern.match(cell)), "phrase")


def _is_set_apart(row: Row, earlier: Sequence[Row]) -> bool:
    if not earlier:
        return False
    usual_step = earlier[-1][0] - earlier[-2][0] if len(earlier) > 1 else 1
    return row[0] - earlier[-1][0] > usual_step


def _first(row: Row) -> str:
    return next(filter(None, row[1]), "")


def _filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _has_number(row: Row) -> bool:
    return any(map(values.looks_like_number, row[1]))

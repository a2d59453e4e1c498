"""Tell the rows above, under and below a table's header and data from the data itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from foundation.batches import batched
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.values import Row

NOTE = re.compile(r"[#*] |(notes?|sources?)(:|\. )|(grand )?totals?:?$", re.IGNORECASE)
UNIT = re.compile(r"[-–—]+|[(\[][^\d]*[)\]]")
WORDS_IN_A_NAME, WORDS_IN_A_TITLE = 4, 12
LONGEST_NOTE_IN_PROSE = 200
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
    foot = _foot_index(held, kept)
    notes += (number for number, _ in held[foot:])
    yield from held[:foot]


def _foot_index(last: Sequence[Row], kept: Sequence[int]) -> int:
    start = len(last)
    while start and _may_be_a_note(last[start - 1], kept):
        start -= 1
    while start < len(last) and _is_data(last[start], last[:start], kept[0]):
        start += 1
    return start


def _may_be_a_note(row: Row, kept: Sequence[int]) -> bool:
    """It says that it is one, or is a lone phrase, or a sentence that its commas have split."""
    if not (first := next(filter(None, row[1][: kept[0] + 1]), "")):
        return False
    if NOTE.match(first):
        return True
    if len(kept) == 1 or " " not in first:
        return False
    return _filled(row) == 1 or (first.count(" ") > 1 and len(row[1]) != kept[-1] + 1)


def _is_data(row: Row, earlier: Sequence[Row], column: int) -> bool:
    """Such as `flight attendant` with its other cells empty: it is like the rest of its column."""
    if _is_set_apart(row, earlier):
        return False
    phrase = next(filter(None, row[1]))
    others = [cells[column] for _, cells in earlier if column < len(cells)]
    is_prose = all(len(cell.split()) > WORDS_IN_A_NAME for cell in others)
    if NOTE.match(phrase):
        return is_prose and len(phrase) > LONGEST_NOTE_IN_PROSE
    if _filled(row) > 1 or (is_prose and _longest(others) > WORDS_IN_A_TITLE):
        return True
    is_sparse = not earlier or any(_filled(one) == 1 for one in earlier)
    words = max(_longest(others), WORDS_IN_A_NAME if is_sparse else 2)
    return len(phrase.split()) <= words and _marks(phrase) <= _marks("".join(others))


def _longest(cells: Sequence[str]) -> int:
    return max((len(cell.split()) for cell in cells), default=0)


def _is_set_apart(row: Row, earlier: Sequence[Row]) -> bool:
    if not earlier:
        return False
    usual_step = earlier[-1][0] - earlier[-2][0] if len(earlier) > 1 else 1
    return row[0] - earlier[-1][0] > usual_step


def _marks(text: str) -> set[str]:
    """Its punctuation, and whether it has digits."""
    return {"0" if one.isdigit() else one for one in set(text) if not one.isalpha()} - {" "}


def _filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _has_number(row: Row) -> bool:
    return any(map(values.looks_like_number, row[1]))

"""Make a table of a file's rows: its columns' names, and its data cut to their width."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

from foundation.errors import UserError
from foundation.tables import header_detection, limits, summaries
from foundation.tables.columns import name_columns, name_counter
from foundation.tables.delimiters import HEADER_WITHIN
from foundation.tables.table_types import RawRows, Sheet, Stream
from foundation.tables.values import Row

ROW_NAME = "row name"


@dataclass(frozen=True)
class _Body:
    header: list[str]
    where: str
    """The header's file and row, for messages."""
    rows: Iterator[Row]
    notes: list[int] = field(default_factory=list)


def to_sheet(
    loaded: RawRows,
    name: str,
    expected: Collection[str],
    *,
    row_names: bool = True,
    keep_summaries: bool = False,
) -> Sheet:
    """The rows of `loaded` are changed in place. A repeated name is recorded, and is no error.

    With `row_names`, a first column with no name is kept as `ROW_NAME` if it names every row, as
    in a file from R or pandas, and does not merely count them.
    """
    body = _find_body(iter(loaded.rows), name, expected, loaded.header_first)
    header, written = body.header, sum(len(cells) for _, cells in loaded.rows)
    limits.check_short_rows(name, len(loaded.rows) - 1, len(header), written)
    rows = list(fit_rows(body.rows, len(header), range(len(header)), name))
    if not rows:
        raise UserError(f"{name} has a header and no rows.")
    if row_names and not header[0] and _are_row_names([cells[0] for _, cells in rows]):
        header = [ROW_NAME, *header[1:]]
    positions, columns, repeated = name_columns(
        header, body.where, lambda one, other: all(row[one] == row[other] for _, row in rows)
    )
    rows = list(fit_rows(rows, len(header), positions, name))
    end = len(rows) - (0 if keep_summaries else summaries.count(lambda n: rows[-n:], name))
    return Sheet(
        name,
        columns,
        rows[:end],
        sorted([*body.notes, *(number for number, _ in rows[end:])]),
        loaded.semicolons,
        repeated=repeated,
        sheet=loaded.sheet,
        other_sheets=loaded.other_sheets,
    )


def to_stream(
    rows: Iterator[Row], name: str, expected: Collection[str], *, header_first: bool = False
) -> Stream:
    body = _find_body(rows, name, expected, header_first)
    positions, columns, repeated = name_columns(body.header, body.where)
    data = fit_rows(body.rows, len(body.header), positions, name)
    return Stream(name, columns, data, body.notes, repeated=repeated)


def _find_body(
    rows: Iterator[Row], name: str, expected: Collection[str], header_first: bool
) -> _Body:
    """Unless the header comes first, the rows may hold titles, units, notes and totals too."""
    if not (top := list(islice(rows, 1 if header_first else HEADER_WITHIN))):
        raise UserError(f"{name} is empty.")
    known = name_counter(expected)
    at = 0 if header_first else header_detection.header_index(top, [known(row) for _, row in top])
    number, header = top[at]
    where = f"{name}, row {number}" if number else name
    kept = name_columns(header, where).positions
    if header_first:
        return _Body(header, where, rows)
    notes = header_detection.above(top, at, name)
    below = _without_header(chain(top[at + 1 :], rows), header, name)
    return _Body(header, where, header_detection.without_notes(below, kept, notes), notes)


def _are_row_names(cells: Sequence[str]) -> bool:
    """A counter begins at 0 or 1, and may begin again where tables were joined."""
    starts = ("0", "1")
    is_counter = cells[0] in starts and all(
        cell in starts or cell == str(int(above) + 1) for above, cell in pairwise(cells)
    )
    return all(cells) and not is_counter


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

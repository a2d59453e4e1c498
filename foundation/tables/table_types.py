"""A table that was read from a file, before its header is found and after."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.columns import column_key, find_column
from foundation.tables.values import Row

NOTES_NAMED = 20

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
    sheet: str = field(default="", kw_only=True)
    other_sheets: Sequence[str] = field(default=(), kw_only=True)
    """These two are as in `RawRows`."""

    def column(self, names: Iterable[str]) -> int | None:
        """The index of the first of these columns that the table has."""
        return find_column(self.columns, names, self.repeated)

    def refuse_repeated(self, expected: Iterable[str]) -> None:
        """For callers that may look these names up in another way than by `column`.

        A name such as `Q1_1` may say which column it means, but letter case alone does not: the
        `age` that a caller expects is as likely to be the file's `Age`.
        """
        folded = [column.casefold() for column in self.columns]
        for name in expected:
            if error := self.repeated.get(column_key(name)):
                if folded.count(name.casefold()) > 1:
                    raise UserError(error)
                self.column([name])

    def remarks(self) -> list[str]:
        """Tell the user these, since a sheet or a row that was not read may have been data."""
        remarks = []
        if self.other_sheets:
            others = ", ".join(f"'{title}'" for title in self.other_sheets)
            remarks.append(f"Read the sheet '{self.sheet}' of {self.name}, and not {others}.")
        return remarks + remark_on_notes(self.name, self.notes)


def remark_on_notes(name: str, notes: Sequence[int]) -> list[str]:
    if not notes:
        return []
    numbers = ", ".join(map(str, notes[:NOTES_NAMED]))
    more = f" and {rest:,} more" if (rest := len(notes) - NOTES_NAMED) > 0 else ""
    return [f"Read as a note or a total, not as data: {name}, row {numbers}{more}."]


@dataclass(frozen=True)
class Sheet(BaseTable[list[Row]]):
    semicolons: bool = False
    """Spreadsheets use semicolons where the decimal mark is a comma, and points group digits."""

    def number_reader(self, column: int) -> Callable[[str], float]:
        every = (cell for _, cells in self.rows for cell in cells) if self.semicolons else None
        return values.number_reader({cells[column] for _, cells in self.rows}, every)

    def to_stream(self) -> "Stream":
        return Stream(
            self.name,
            self.columns,
            iter(self.rows),
            self.notes,
            repeated=self.repeated,
            sheet=self.sheet,
            other_sheets=self.other_sheets,
        )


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

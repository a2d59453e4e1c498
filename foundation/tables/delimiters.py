"""Split a text into rows and cells, at whichever delimiter it uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from foundation.errors import UserError
from foundation.tables import limits
from foundation.tables.values import Row

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
"""The delimiter of a table of one column, whose commas are text."""
LINES_TRIED = 200
CHARACTERS_TRIED = 200_000
HEADER_WITHIN = 60
"""Rows from the top."""

Known = Callable[[list[str]], int]
"""How many of a row's cells are expected column names."""


def detect(content: str, known: Known) -> tuple[str, str]:
    """The text without what wraps the table, and its delimiter."""
    if content.lstrip().startswith("```"):  # Pasted from a chat or a README.
        content = re.sub(r"(?m)^```.*", "", content)
    if declared := re.match(r'"?sep=([^"\n])"?\n', content):
        return "\n" + content[declared.end() :], declared[1]
    lines = [line[:20_000] for line in islice(io.StringIO(content[:CHARACTERS_TRIED]), LINES_TRIED)]
    split = {mark: _split(lines, mark) for mark in DELIMITERS}
    best = max(DELIMITERS, key=lambda mark: _fit(split[mark], known))
    return content, NO_DELIMITER if _is_one_column(split[best], known) else best


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """Each by itself, so that a stray quotation mark spoils only its own."""
    return [
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        for line in lines
        if line.strip()
    ]


def _fit(rows: list[list[str]], known: Known) -> tuple[int, int, int]:
    """How well a delimiter explains the start of a file: known names, then even rows."""
    if not (rows := [row for row in rows if len(row) > 1]):
        return 0, 0, 0
    width, even = Counter(map(len, rows)).most_common(1)[0]
    return max(map(known, rows)), even, width


def _is_one_column(rows: list[list[str]], known: Known) -> bool:
    """A spreadsheet that separates by semicolons leaves `cook, short-order` without quotes."""
    at = next((at for at, row in enumerate(rows) if known(row)), None)
    if at is None or len(rows[at]) > 1:
        return False
    divided = [row for row in rows[at + 1 :] if len(row) > 1]
    return 2 * len(divided) <= len(rows[at + 1 :]) and not any(map(known, divided))


def split_rows(
    lines: Iterable[str], delimiter: str, name: str, prose: bool = False
) -> Iterator[Row]:
    """Numbered as a spreadsheet would. With `prose`, quoting must be exact, and is trusted."""
    taken: list[str] = []

    def source() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        taken.append("")  # Only a row with an open quotation mark reads this far.

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=prose)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(taken) > 1 and not prose and _swallows_rows(taken, cells, delimiter):
                raise UserError(
                    f"{name}, row {number}: a quotation mark is opened and not closed on its line. "
                    "Remove it, or take the line breaks out of its cell."
                )
            limits.check_columns(name, len(cells))
            taken.clear()
            yield number, cells
    except csv.Error:
        raise UserError(
            f"{name}, row {number + 1}: a quotation mark is opened and not closed, "
            f"or a cell has over {csv.field_size_limit():,} characters."
        ) from None


def _swallows_rows(lines: list[str], cells: list[str], delimiter: str) -> bool:
    """Whether a row of several lines is caused by a stray quotation mark, not by a long cell."""
    unpadded = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two ditto marks pair up exactly. A comma before a space is a sentence's.
    further = (line for cell in cells for line in cell.split("\n")[1:])
    separators = (line.count(delimiter) - line.count(f"{delimiter} ") for line in further)
    return max(separators, default=0) >= max(1, len(cells) - 1)

"""Rows as CSV or TSV, formatted a column at a time.

Most columns repeat a few values, so each is formatted once. That takes under half the time of the
`csv` module, whose output this matches.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from types import NoneType
from typing import Any

from foundation.tables.values import FORMULA_STARTS

NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
LINE_END = "\r\n"
SAME_IF_EQUAL: tuple[set[type], ...] = ({str}, {int}, {bool}, set())
"""Not so for mixed types, since 1 == True, nor for floats, since 0.0 == -0.0."""


def lines(rows: Sequence[Sequence[Any]], delimiter: str) -> str:
    columns = [_column(cells, delimiter) for cells in zip(*rows, strict=True)]
    joined: Iterable[str] = map(delimiter.join, zip(*columns, strict=True))
    if len(columns) == 1:  # Readers pass over an empty line.
        joined = (line or '""' for line in joined)
    return LINE_END.join(joined) + LINE_END


def timestamp(moment: datetime) -> str:
    if moment.tzinfo is UTC and moment.microsecond:  # The usual case, in two thirds of the time.
        return f"{_day(moment.date())}T{moment.time().isoformat()[:12]}Z"
    return moment.isoformat("T", "milliseconds").replace("+00:00", "Z")


_day = lru_cache(maxsize=1024)(date.isoformat)


def _is_plain_text(cells: tuple[Any, ...], delimiter: str) -> bool:
    """Whether every cell is written as it stands. One search of them all is quicker than many."""
    try:
        text = "\0" + "\0".join(cells)
    except TypeError:
        return False
    if any(mark in text for mark in (delimiter, '"', "\n", "\r")):
        return False
    return not any(start in text and "\0" + start in text for start in FORMULA_STARTS)


def _column(cells: tuple[Any, ...], delimiter: str) -> Iterable[str]:
    if _is_plain_text(cells, delimiter):
        return cells
    types = set(map(type, cells))
    if types == {float} and 0 not in (distinct := set(cells)):
        return map(dict(zip(distinct, map(repr, distinct), strict=True)).__getitem__, cells)
    if types == {float} or types == {int}:
        return map(repr, cells)
    if types == {datetime}:
        return map(timestamp, cells)
    if types - {NoneType} in SAME_IF_EQUAL:
        return map({one: _cell(one, delimiter) for one in set(cells)}.__getitem__, cells)
    return [_cell(one, delimiter) for one in cells]


def _cell(value: Any, delimiter: str) -> str:
    if isinstance(value, str):
        # The apostrophe keeps a spreadsheet from running a file's name as a formula.
        risky = value.startswith(FORMULA_STARTS) and not NEGATIVE_NUMBER.fullmatch(value)
        text = "'" + value if risky else value
    elif value is None:
        return ""
    elif isinstance(value, bool):
        return "true" if value else "false"
    else:
        text = timestamp(value) if isinstance(value, datetime) else str(value)
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text

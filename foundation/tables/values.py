"""What the text in a table's cell means. A parser raises ValueError with the cause."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from functools import partial
from typing import Any

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", ".", "-", "–", "—"})
WITHHELD = frozenset({"CONSENT_REVOKED", "DATA_EXPIRED"})
"""Prolific's marks, which come along into any table that its demographics are joined to."""
# A spreadsheet saves true and false again in its own language.
TRUE = frozenset({"yes", "y", "true", "t", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero"})
FALSE = frozenset({"no", "n", "false", "f", "0", "falsch", "faux", "falso"})

NUMBERS = {
    mark: re.compile(
        rf"[+-]?((\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d{{1,3}})?"
        rf"|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+([{mark}]\d+)?)",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}
"""How numbers are written with each decimal mark, with or without groups of thousands."""
LARGEST = 1e100
MONTH = (
    "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    "|mär|mrz|mai|okt|dez|fév|avr|jui|aoû|déc|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out"
    "|mrt|mei"
)
"""As spreadsheets shorten them in English and in other Western European languages."""
DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}([ t].*)?|(\d+年)?\d+月(\d+日)?"
    rf"|\d+\W+({MONTH})\w*\.?(\W+\d+)?|({MONTH})\w*\W+\d+(\W+\d+)?",
    re.IGNORECASE,
)
DAYS = re.compile(r"[1-5]\d{4}([.,]0+)?")


def to_text(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == datetime.min.time():
        value = value.date()
    return value.isoformat() if isinstance(value, date) else str(value)


def is_missing(cell: str) -> bool:
    """For answers and numbers only: an id or a category called NA is a real one."""
    return cell.casefold() in MISSING or cell in WITHHELD


def looks_like_number(cell: str) -> bool:
    return bool(_readings(cell))


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether a column is one of numbers, in which a word is then a mistake."""
    given = [cell for cell in cells if not is_missing(cell)]
    return sum(map(looks_like_number, given)) > len(given) / 2


def number(cell: str, decimal_mark: str = "") -> float:
    """Without a known decimal mark, 1.234 has a decimal point and 1,234 is refused."""
    readings = _readings(cell)
    if not readings:
        reject_date(cell)
        raise ValueError(f"'{cell}' is not a number")
    if decimal_mark in readings:
        return readings[decimal_mark]
    if len(readings) == 2 and "," in cell:
        raise ValueError(
            f"'{cell}' could be {cell.replace(',', '')} or {cell.replace(',', '.')}. "
            "Write it with a decimal point and no thousands separator"
        )
    return next(iter(readings.values()))


def number_reader(
    cells: Iterable[str], semicolon_file: Iterable[str] | None = None
) -> Callable[[str], float]:
    """`number` for a column, whose other cells may show which decimal mark it uses.

    If it is in a file with semicolons, the cells of the whole file may show that too.
    """
    distinct = list(cells)
    shown, doubt = _marks_shown(distinct), ""
    if not shown and any(map(_is_ambiguous, distinct)):
        if 100 < max((float(cell) for cell in distinct if cell.isdecimal()), default=0) < 1000:
            doubt = "the column's other numbers are in the hundreds"
        if semicolon_file is not None:
            shown = _marks_shown(semicolon_file)
            doubt = doubt if shown == {"."} else "the file has semicolons"
    if doubt and shown != {","}:
        return partial(_unless_in_thousands, doubt=doubt)
    return partial(number, decimal_mark=shown.pop() if len(shown) == 1 else "")


def _marks_shown(cells: Iterable[str]) -> set[str]:
    return {mark for cell in cells if len(found := _readings(cell)) == 1 for mark in found}


def _is_ambiguous(cell: str) -> bool:
    return len(set(_readings(cell).values())) == 2


def _unless_in_thousands(cell: str, doubt: str) -> float:
    if "." in cell and _is_ambiguous(cell):
        raise ValueError(
            f"'{cell}' could be {cell.replace('.', '')}, since {doubt}. Leave out the point, or "
            f"write {cell}0"
        )
    return number(cell)


def _readings(cell: str) -> dict[str, float]:
    cell = cell.replace("−", "-").replace("–", "-")
    readings = {
        mark: float(re.sub(rf"[^\deE{mark}+-]", "", cell).replace(",", "."))
        for mark, pattern in NUMBERS.items()
        if pattern.fullmatch(cell)
    }
    return {mark: value for mark, value in readings.items() if abs(value) < LARGEST}


def reject_date(cell: str, *, or_its_days: bool = False) -> None:
    """`or_its_days` is for ages: a date whose format is lost shows as a number such as 45643."""
    if DATE.fullmatch(cell) or (or_its_days and DAYS.fullmatch(cell)):
        raise ValueError(
            f"'{cell}' is a date. A spreadsheet has probably turned a range such as 12-17 into "
            "it; format the column as text and enter the value again"
        )


def parse_boolean(cell: str) -> bool:
    word = cell.casefold().removesuffix(".0")
    if word not in TRUE | FALSE:
        raise ValueError(f"'{cell}' is neither yes nor no")
    return word in TRUE

"""What the text in a table's cell means. A parser raises ValueError with the cause."""

import re
from datetime import date, datetime
from typing import Any

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", ".", "-", "–", "—"})
TRUE = frozenset({"yes", "y", "true", "t", "1"})
FALSE = frozenset({"no", "n", "false", "f", "0"})

PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|dez|okt"
DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}([ t].*)?|\d+\W+({MONTH})\w*|({MONTH})\w*\W+\d+",
    re.IGNORECASE,
)


def text_of(value: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, str):
        return value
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
    return cell.casefold() in MISSING


def looks_like_number(cell: str) -> bool:
    return bool(PLAIN_NUMBER.fullmatch(cell.replace("−", "-")))


def number(cell: str) -> float:
    """With a decimal point or a decimal comma."""
    if THOUSANDS_OR_DECIMALS.fullmatch(cell):
        raise ValueError(
            f"'{cell}' could be {cell.replace(',', '')} or {cell.replace(',', '.')}. "
            "Write it with a decimal point and no thousands separator"
        )
    if not looks_like_number(cell):
        refuse_date(cell)
        raise ValueError(f"'{cell}' is not a number")
    return float(cell.replace("−", "-").replace(",", "."))


def refuse_date(cell: str) -> None:
    if DATE.fullmatch(cell):
        raise ValueError(
            f"'{cell}' is a date. A spreadsheet has probably turned a range such as 12-17 into "
            "it; format the column as text and enter the value again"
        )


def yes_or_no(cell: str) -> bool:
    word = cell.casefold().removesuffix(".0")
    if word not in TRUE | FALSE:
        raise ValueError(f"'{cell}' is neither yes nor no")
    return word in TRUE

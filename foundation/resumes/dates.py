"""Dates as models write them. The prompt asks for month/day/year, so 03/04/1990 is in March."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?a:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR, _NTH = r"(?:19|20)\d\d", r"(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?<![\w/$])(?:
        (?P<y1>{_YEAR})(?P<s1>[-/.])(?P<m1>\d\d?)(?P=s1)(?P<d1>\d\d?)(?:T[\d:.]+Z?)?
      | (?P<m2>\d\d?)\ ?(?P<s2>[-/.])\ ?(?P<d2>\d\d?)\ ?(?P=s2)\ ?(?P<y2>{_YEAR}|\d\d)
      | (?P<m3>{_MONTH})[ /-]*(?P<d3>\d\d?){_NTH}[ ,/-]+(?P<y3>{_YEAR})
      | (?P<d4>\d\d?){_NTH}[ /-](?:of\ )?(?P<m4>{_MONTH})[ ,/-]*(?P<y4>{_YEAR})
      | (?P<m5>{_MONTH})[ ,/-]*(?:of\ )?(?P<y5>{_YEAR}|['’]\d\d)
      | (?P<m6>\d\d?)[/-](?P<y6>{_YEAR})
      | (?P<y7>{_YEAR})(?:[-/](?P<m7>\d\d))?
    )(?![\w%]|[/.,]\d)""",
    re.I | re.X,
)
_DIGITS = re.compile(r"\d\d")
YEARS_AHEAD = 10
"""A student's graduation may lie this far in the future."""


@dataclass(frozen=True, order=True)
class PartialDate:
    day: date
    """The middle of the month or year, if the text gives only that."""
    precision: str

    def __str__(self) -> str:
        """To the precision of the text: 1990-03-04, 1990-03 or 1990."""
        return self.day.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.precision]]


def find_dates(text: str, latest_year: int) -> Iterator[PartialDate | None]:
    """Each date, or None for an impossible one. Two-digit years end at `latest_year`."""
    if not _DIGITS.search(text):
        return
    for match in _DATE.finditer(text):
        parts = {name[0]: value for name, value in match.groupdict().items() if value}
        year = int(parts["y"].lstrip("'’"))
        if year < 100:
            year = latest_year - (latest_year - year) % 100
        month, day = _parse_month(parts.get("m")), int(parts["d"]) if "d" in parts else None
        if match["m7"] and month and (month > 12 or 0 < month - year % 100 <= 6):
            # 2012-16 is a span of years. 2008-12 could be a span or a month.
            end = year // 100 * 100 + month
            yield _build_date(end, None, None) if month > 12 and end > year else None
        elif match["m2"] and month and day and month > 12:
            yield _build_date(year, day, month)
        else:
            yield _build_date(year, month, day)


def text_before_date(text: str) -> str:
    return _DATE.split(text, 1)[0]


def is_only_dates(text: str) -> bool:
    return not re.search(r"\w", _DATE.sub("", text))


def _parse_month(word: str | None) -> int | None:
    if word is None:
        return None
    return int(word) if word.isdigit() else MONTHS.index(word[:3].casefold()) + 1


def _build_date(year: int, month: int | None, day: int | None) -> PartialDate | None:
    try:
        if month is None:
            return PartialDate(date(year, 7, 1), "year")
        if day is None:
            return PartialDate(date(year, month, 15), "month")
        return PartialDate(date(year, month, day), "day")
    except ValueError:
        return None

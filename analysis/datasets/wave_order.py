"""Put the names of waves in the order in which they took place."""

import re
from collections.abc import Sequence
from datetime import datetime

DIGITS = re.compile(r"\d+")
DECIMAL = re.compile(r"-?\d+(\.\d+)?")
SEPARATORS = re.compile(r"[\s/.,_-]+")
DATE_FORMATS = (
    *("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m %d", "%m %Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y", "%b %y", "%b", "%B"),
)


def in_order(names: Sequence[str]) -> list[str]:
    """By number or by date. Names that settle no order, such as pre and post, stay as given."""
    if all(map(DECIMAL.fullmatch, names)):
        return sorted(names, key=float)
    orders = {order for pattern in DATE_FORMATS if (order := _by_date(names, pattern))}
    if orders:  # 01/02 and 02/01 may be either way round.
        return list(orders.pop() if len(orders) == 1 else names)
    if len({DIGITS.sub("", name).casefold() for name in names}) == 1:
        return sorted(names, key=_numbers)
    return list(names)


def _numbers(name: str) -> list[int]:
    """A year comes first, so that Q4 2020 is before Q1 2021."""
    return list(map(int, sorted(DIGITS.findall(name), key=lambda digits: len(digits) != 4)))


def _by_date(names: Sequence[str], pattern: str) -> tuple[str, ...]:
    try:
        dates = {name: datetime.strptime(SEPARATORS.sub(" ", name), pattern) for name in names}
    except ValueError:
        return ()
    return tuple(sorted(names, key=dates.__getitem__))

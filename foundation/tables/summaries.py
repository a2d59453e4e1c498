"""Find the sums, means and counts under a table by their values, whatever they are called."""

import math
import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache

from foundation.errors import UserError
from foundation.tables import header_detection, values
from foundation.tables.values import Row

ROWS_COMPARED, COLUMNS_COMPARED = 5000, 20
"""A longer table's statistics are not checked, but a summary still stands out under its ids."""
TAIL = 60
MOST_SUMMARIES = 10
ROWS_FOR_A_RANGE = 5
PLAIN_DIGITS, DOUBTFUL_DIGITS = 4, 2
"""How many digits must agree with the columns' statistics."""
PERCENTILE = re.compile(r"\d+%|[QP]\d\d?", re.IGNORECASE)
PLAIN_NUMBER = re.compile(r"-?\d{1,20}(\.\d+)?")

Pair = tuple[float, list[float]]
"""A row's number, and the numbers above it."""


class Verdict(Enum):
    DATA = auto()
    DOUBTFUL = auto()
    SUMMARY = auto()


def count(last: Callable[[int], Sequence[Row]], name: str) -> int:
    """How many rows at the end are summaries. `last(n)` gives the last n, all of one width."""
    tail, most = [cells for _, cells in last(TAIL)], 0
    while most < min(MOST_SUMMARIES, len(tail) - 2) and _stands_alone(tail, len(tail) - most - 1):
        most += 1
    if not most:
        return 0
    rows = last(ROWS_COMPARED)
    table, parse = [cells[:COLUMNS_COMPARED] for _, cells in rows], cache(_number)
    numbers = [list(map(parse, column)) for column in zip(*table, strict=True)]
    for size in range(most, 0, -1):
        end = len(table) - size
        verdict = _judge(table, numbers, end, end)
        if verdict == Verdict.DATA:
            continue
        is_at_foot = _has_ids(table[:end]) or all(
            _judge(table, numbers, at, end) != Verdict.DATA for at in range(end + 1, len(table))
        )
        if verdict == Verdict.SUMMARY and is_at_foot:
            return size
        if verdict == Verdict.SUMMARY or is_at_foot:
            label = f"'{table[end][0]}'" if table[end][0] else "this row"
            raise UserError(
                f"{name}, row {rows[end][0]}: {label} may be a summary of the rows above it. "
                "If it is, delete it. If it is data, move it to the top, under the header."
            )
    return 0


def _stands_alone(tail: Sequence[list[str]], at: int) -> bool:
    """It has no id, and not the name, the coder or the answer of another row."""
    row, others = tail[at], [*tail[:at], *tail[at + 1 :]]
    if PERCENTILE.fullmatch(row[0]):  # It looks like an id, and may be within a block.
        return not PERCENTILE.fullmatch(tail[0][0])
    if (first := _number(row[0])) is not None:  # A table of nothing but numbers has no label.
        above = [number for cells in tail[:at] if (number := _number(cells[0])) is not None]
        return _is_far(first, above)
    if header_detection.is_id(row[0]) or (not row[0] and not tail[0][0]):
        return False
    return not any(
        any(cells[index] == cell for cells in others)
        for index, cell in enumerate(row[:COLUMNS_COMPARED])
        if not values.is_missing(cell) and _number(cell) is None
    )


def _judge(
    table: Sequence[list[str]], numbers: Sequence[list[float | None]], at: int, end: int
) -> Verdict:
    """Compare the row `at` with those before `end`."""
    row, data = table[at], table[:end]
    pairs = [
        (number, [one for one in column[:end] if one is not None])
        for index, column in enumerate(numbers)
        if (number := column[at]) is not None and any(cells[index] for cells in data)
    ]
    if not pairs:
        return Verdict.DATA
    digits = [found for pair in pairs if (found := _digits_agreeing(*pair))]
    agreeing = sum(digits) if 2 * len(digits) > len(pairs) else 0
    if end > 2 and len(digits) > 1 and agreeing >= PLAIN_DIGITS:
        return Verdict.SUMMARY
    has_ids = numbers[0][at] is None and _has_ids(data)
    if has_ids and _is_named_statistic(row[0], pairs):
        return Verdict.SUMMARY
    if end >= ROWS_FOR_A_RANGE:
        # Among names, the last may well be by far the largest.
        odd = sum(
            _is_of_another_kind(*pair)
            or (has_ids and (_is_far(*pair) or _digits_agreeing(*pair) > 1))
            for pair in pairs
        )
        has_gap = any(not cell and all(one[i] for one in data) for i, cell in enumerate(row))
        if 2 * odd > len(pairs) and (odd > 1 or has_gap):
            return Verdict.SUMMARY if has_ids else Verdict.DOUBTFUL
        if 2 * odd > len(pairs) and has_ids:
            return Verdict.DOUBTFUL
    is_doubtful = agreeing >= (DOUBTFUL_DIGITS if end > 2 else PLAIN_DIGITS)
    return Verdict.DOUBTFUL if is_doubtful else Verdict.DATA


def _digits_agreeing(number: float, above: list[float]) -> int:
    """0 unless it is their sum, their count or their mean. A round number may be an accident."""
    if len(above) < 2 or number in above:
        return 0
    whole, _, decimals = f"{abs(number):.6f}".rstrip("0").partition(".")
    digits, rounding = len((whole + decimals).strip("0")), 0.501 / 10 ** len(decimals)
    total = math.fsum(above)
    is_count = number == len(above) != max(above) + 1  # Unlike the next in a numbering from 0.
    if is_count or (abs(number - total) < rounding and number > max(above)):
        return digits
    # That a mean's first digit agrees is no surprise.
    return digits - 1 if decimals and abs(number - total / len(above)) < rounding else 0


def _is_named_statistic(label: str, pairs: Sequence[Pair]) -> bool:
    """A median or an extreme is a value like any other, so only its label tells."""
    if extreme := {"min": min, "max": max}.get(label.casefold().removesuffix("imum")):
        return all(above and number == extreme(above) for number, above in pairs)
    return bool(header_detection.SUMMARY.fullmatch(label) or header_detection.TOTAL.match(label))


def _is_of_another_kind(number: float, above: list[float]) -> bool:
    """A number among words, or a fraction among whole numbers."""
    return not above or (not number.is_integer() and all(map(float.is_integer, above)))


def _is_far(number: float, above: list[float]) -> bool:
    return bool(above) and number > max(above) + 2 * max(1, max(above) - min(above))


def _has_ids(data: Sequence[list[str]]) -> bool:
    return all(header_detection.is_id(cells[0]) for cells in data[-TAIL:])


def _number(cell: str) -> float | None:
    if PLAIN_NUMBER.fullmatch(cell):  # Ten times as fast.
        return float(cell)
    cell = cell.removesuffix("%").rstrip()
    return values.number(cell, ".") if values.looks_like_number(cell) else None

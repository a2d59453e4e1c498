"""What every kind of analysis returns, and how its numbers are worded."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from foundation.tables.writer import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

UNDEFINED = "undefined"
NO_NUMBER = "—"
MAX_ROWS_SHOWN = 40
MAX_ROWS_LISTED = 500
"""In the JSON. A longer table is offered as a download only."""
FIGURE_FORMATS = ("svg", "pdf", "png")


Numbers = dict[str, Any]


class TooLittleData(Exception):
    """The input is sound but cannot answer the question. The message becomes the result."""


class Step(Protocol):
    def __call__(self, words: str, done: int = 0, total: int = 0) -> None: ...


def no_step(words: str, done: int = 0, total: int = 0) -> None:
    """For callers that have nowhere to show progress."""


@dataclass(frozen=True)
class DisplayTable:
    """A small table for people to read. Its numbers are rounded; `Result.numbers` are not."""

    columns: list[str]
    rows: list[list[str]]
    title: str = ""
    note: str = ""


@dataclass(frozen=True)
class FigureSpec:
    description: str
    """Its caption, and its text for those who cannot see it."""
    draw: Callable[[], "Figure"]


@dataclass(frozen=True)
class Suggestion:
    key: str
    value: str
    confirmed: bool = False
    note: str = ""
    source: str = ""
    """The list of choices that it picks from."""
    unless_refused: str = ""
    """The value that is used although nobody confirmed it."""


@dataclass(frozen=True)
class Review:
    """Suggestions that the researcher confirms or corrects on the page.

    The decisions are saved as a table of the two `columns`, `confirmed` and `source`, which is
    given to `setting`.
    """

    setting: str
    title: str
    columns: tuple[str, str]
    choices: dict[str, list[str]]
    """By source."""
    rows: list[Suggestion]
    kept: list[list[str]] = field(default_factory=list)
    """Rows of that table which no suggestion shows, and which a save must not lose."""


@dataclass
class Result:
    summary: str
    """One plain sentence: what was found, or why nothing could be."""
    numbers: dict[str, Any] = field(default_factory=dict)
    shown: list[DisplayTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, FigureSpec] = field(default_factory=dict)
    tables: dict[str, "Table | DataFrame"] = field(default_factory=dict)
    """For download, at full precision."""
    review: Review | None = None


def decimal(value: float | None, places: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    if share is None or not math.isfinite(share):
        return UNDEFINED
    return f"{decimal(share * 100, places)}%"


def interval(bounds: Sequence[float | None] | None, places: int = 3) -> str:
    words = [] if bounds is None else [decimal(bound, places) for bound in bounds]
    return UNDEFINED if set(words) <= {UNDEFINED} else " to ".join(words)


def percent_interval(bounds: Sequence[float] | None) -> str:
    return " to ".join(map(percent, bounds or ()))


def with_bounds(value: float | None, bounds: Sequence[float] | None, places: int = 3) -> str:
    """'0.74 (0.42 to 1.00)', or the value alone if it has no interval."""
    words = interval(bounds, places)
    return decimal(value, places) + ("" if words == UNDEFINED else f" ({words})")


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else decimal(p)


def p_phrase(p: float | None) -> str:
    """For a sentence: 'p < 0.001', 'p = 0.042'."""
    words = p_value(p)
    return f"p {words}" if words.startswith("<") else f"p = {words}"

"""What every kind of analysis returns, and how its numbers are formatted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from analysis.findings import Finding

UNDEFINED = "undefined"
NO_NUMBER = "—"
MAX_ROWS_SHOWN = 40
MAX_ROWS_LISTED = 500
"""In the JSON. A longer table is offered as a download only."""
FIGURE_FORMATS = ("svg", "pdf", "png")


Numbers = dict[str, Any]


class TooLittleDataError(Exception):
    """The input is valid but cannot answer the question. The message becomes the summary."""


@dataclass(frozen=True)
class DisplayTable:
    """A small table for people to read. Its numbers are rounded; `Result.numbers` are not."""

    columns: list[str]
    rows: list[list[str]]
    title: str = ""
    note: str = ""
    is_check: bool = False
    """Whether it bears on the headline. Any other table is folded away."""


@dataclass(frozen=True)
class FigureSpec:
    description: str
    """Its caption and its alt text."""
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
    """A value that is used without confirmation, unless it is rejected."""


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
    """Rows of that table that no suggestion shows, and that saving must preserve."""


@dataclass
class Result:
    summary: str
    """One plain sentence: what was found, or why nothing could be."""
    numbers: dict[str, Any] = field(default_factory=dict)
    shown: list[DisplayTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Caveats that bear on the headline."""
    figures: dict[str, FigureSpec] = field(default_factory=dict)
    """The first shows the headline. The others are folded away."""
    tables: dict[str, "DataFrame"] = field(default_factory=dict)
    """For download, at full precision."""
    review: Review | None = None
    headline: "Finding | None" = None
    """The summary's estimate. The design chooses it, never the outcome."""
    findings: "list[Finding]" = field(default_factory=list)
    """Several estimates of equal standing, which the summary sums up if there is no headline."""
    details: list[str] = field(default_factory=list)
    """Notes on methods and on the folded tables, which are folded with them."""

    def show_table(
        self,
        title: str,
        columns: Sequence[str],
        rows: list[list[str]],
        note: str = "",
        *,
        is_check: bool = False,
    ) -> None:
        """A table with no rows is not shown."""
        if rows:
            self.shown.append(DisplayTable(list(columns), rows, title, note, is_check))

    def add_figure(
        self, name: str, caption: str, draw: Callable[..., "Figure"], *args: Any
    ) -> None:
        """`draw(*args)` runs only when the figure is needed."""
        self.figures[name] = FigureSpec(caption, partial(draw, *args))


def decimal(value: float | None, places: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    if share is None or not math.isfinite(share):
        return UNDEFINED
    return f"{decimal(share * 100, places)}%"


def interval(bounds: Sequence[float | None] | None, places: int = 3) -> str:
    texts = [] if bounds is None else [decimal(bound, places) for bound in bounds]
    return UNDEFINED if set(texts) <= {UNDEFINED} else " to ".join(texts)


def percent_interval(bounds: Sequence[float] | None) -> str:
    return " to ".join(map(percent, bounds or ()))


def with_bounds(value: float | None, bounds: Sequence[float] | None, places: int = 3) -> str:
    """'0.74 (0.42 to 1.00)', or the value alone if it has no interval."""
    text = interval(bounds, places)
    return decimal(value, places) + ("" if text == UNDEFINED else f" ({text})")


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else decimal(p)


def p_phrase(p: float | None) -> str:
    """For a sentence: 'p < 0.001', 'p = 0.042'."""
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"

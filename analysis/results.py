"""What every kind of analysis returns, and how its numbers are worded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from foundation.tables.writing import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Options:
    level: str | None = None
    categories: list[str] | None = None
    age_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Shown:
    """A small table for people to read. Its numbers are rounded; `Result.numbers` are not."""

    columns: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Drawing:
    description: str
    draw: Callable[[], "Figure"]


@dataclass
class Result:
    summary: str
    """One plain sentence: what was found, or why nothing could be."""
    numbers: dict[str, Any] = field(default_factory=dict)
    shown: list[Shown] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Drawing] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)


def decimal(value: float | None, places: int = 3) -> str:
    if value is None:
        return "undefined"
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def interval(bounds: tuple[float, float] | None, places: int = 3) -> str:
    return " to ".join(decimal(bound, places) for bound in bounds) if bounds else "undefined"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"

"""Elements that figures share: dot plots with intervals, panels, fitted lines and tick labels."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import figures
from analysis.figures import BLUE, SKY
from analysis.stats.associations import Line

Point = tuple[float, tuple[float, float] | None]
Series = dict[str, dict[str, Point]]
MAX_LABELLED_ROWS = 60


def plot_dots(axes: Axes, rows: Sequence[str], series: Series, colours: Sequence[str]) -> None:
    """Each series has a point for some of the `rows`, which are drawn from the top down."""
    step = 0.26 if sum(map(len, series.values())) > len(rows) else 0
    for number, (name, points) in enumerate(series.items()):
        offset, colour = (number - (len(series) - 1) / 2) * step, colours[number]
        heights = [rows.index(row) + offset for row in points]
        for height, (_, bounds) in zip(heights, points.values(), strict=True):
            if bounds:
                axes.hlines(height, *bounds, color=colour, linewidth=1.3)
        values = [value for value, _ in points.values()]
        axes.plot(values, heights, figures.MARKERS[number], color=colour, ms=4.5, label=name)
    axes.set_yticks(range(len(rows)), [truncate(row, 48) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="x")


def label_ticks(axes: Axes, names: Sequence[str], *, crowded: bool) -> None:
    """Label the x axis from 0, with the names tilted if they would overlap."""
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **(tilt if crowded else {}))


def truncate(name: str, max_length: int) -> str:
    return name if len(name) <= max_length else name[: max_length - 1] + "…"


def create_panels(
    count: int, columns: int, height: float, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, filled row by row."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = figures.new(figures.WIDTH if columns > 1 else 4.8, 0.5 + height * rows)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)
    for unused in grid[count:]:
        unused.remove()
    for lowest in grid[count - columns : count]:
        lowest.tick_params(labelbottom=True)
    return figure, grid[:count]


def plot_fit(axes: Axes, x: pd.Series, y: pd.Series, line: Line | None) -> None:
    axes.scatter(x, y, 8 if len(x) > 100 else 18, SKY, alpha=0.7, linewidths=0)
    if line:
        band = line.band
        axes.fill_between(band["x"], band["low"], band["high"], color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(band["x"], band["y"], color=BLUE)


def label_rows(axes: Axes, names: pd.Series, axis_label: str) -> None:
    """Label rows from 1 at the top. If there are too many, only the axis gets a label."""
    if len(names) <= MAX_LABELLED_ROWS:
        axes.set_yticks(range(1, len(names) + 1), list(map(display_name, names)))
        axes.grid(axis="y")
    else:
        axes.set_ylabel(axis_label)
    axes.set_ylim(len(names) + 0.6, 0.4)


def display_name(name: str, max_length: int = 40) -> str:
    return truncate(name.replace("_", " "), max_length)

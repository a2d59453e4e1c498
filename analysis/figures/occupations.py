"""The parts that figures with a dot for each occupation share."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import figures
from analysis.figures import BLUE, SKY
from analysis.figures.intervals import shortened
from analysis.stats.associations import Line

NAMED_AT_MOST = 60


def panels(count: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """As many axes as asked for, in rows."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = figures.new(figures.WIDTH if columns > 1 else 4.8, 0.5 + height * rows)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)
    for spare in grid[count:]:
        spare.remove()
    for last in grid[count - columns : count]:
        last.tick_params(labelbottom=True)
    return figure, grid[:count]


def dots_and_line(axes: Axes, x: pd.Series, y: pd.Series, line: Line | None) -> None:
    axes.scatter(x, y, 8 if len(x) > 100 else 18, SKY, alpha=0.7, linewidths=0)
    if line:
        band = line.band
        axes.fill_between(band["x"], band["low"], band["high"], color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(band["x"], band["y"], color=BLUE)


def name_rows(axes: Axes, names: pd.Series, otherwise: str) -> None:
    """Rows count from 1 at the top. With too many to name, they are only numbered."""
    if len(names) <= NAMED_AT_MOST:
        axes.set_yticks(range(1, len(names) + 1), list(map(short, names)))
        axes.grid(axis="y")
    else:
        axes.set_ylabel(otherwise)
    axes.set_ylim(len(names) + 0.6, 0.4)


def short(name: str, longest: int = 40) -> str:
    return shortened(name.replace("_", " "), longest)

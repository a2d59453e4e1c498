"""Estimates as dots on their intervals, a row each, and names on an axis."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from analysis import figures

Point = tuple[float, tuple[float, float] | None]
Series = dict[str, dict[str, Point]]


def dots(
    axes: Axes,
    rows: Sequence[str],
    series: Series,
    colours: Sequence[str],
) -> None:
    """Each series has a point for some of the `rows`, which run from the top."""
    step = 0.26 if sum(map(len, series.values())) > len(rows) else 0
    for number, (name, points) in enumerate(series.items()):
        offset, colour = (number - (len(series) - 1) / 2) * step, colours[number]
        heights = [rows.index(row) + offset for row in points]
        for height, (_, bounds) in zip(heights, points.values(), strict=True):
            if bounds:
                axes.hlines(height, *bounds, color=colour, linewidth=1.3)
        values = [value for value, _ in points.values()]
        axes.plot(values, heights, figures.MARKERS[number], color=colour, ms=4.5, label=name)
    axes.set_yticks(range(len(rows)), [shortened(row, 48) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="x")


def name_ticks(axes: Axes, names: Sequence[str], *, crowded: bool) -> None:
    """Along the bottom, from 0; tilted if they would touch."""
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **(tilt if crowded else {}))


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"

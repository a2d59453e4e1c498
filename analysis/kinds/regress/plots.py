"""Partial-effect plots."""

from itertools import groupby
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import figures
from analysis.stats.margins import POINTS_ON_A_LINE, Margin

MAX_ALONG_THE_BOTTOM = 6
DASHES = ["-", "--", "-.", ":"]


def setting(at: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {_word(value)}" for name, value in at.items())


def partial_effect(margins: list[Margin], grid: dict[str, list[Any]], outcome: str) -> Figure:
    """Along the grid's first column, with a series for each value of the rest."""
    (along, values), *rest = grid.items()

    def series_of(margin: Margin) -> list[int]:
        return [levels.index(margin.at[name]) for name, levels in rest]

    series = [list(group) for _, group in groupby(sorted(margins, key=series_of), series_of)]
    is_line = len(values) == POINTS_ON_A_LINE and not isinstance(values[0], str)
    sideways = not is_line and len(values) > MAX_ALONG_THE_BOTTOM
    figure = figures.new(5.4, 1.2 + 0.2 * len(values) if sideways else 3.4)
    axes = figure.subplots()
    colours = _colours([" ".join(str(one[0].at[name]) for name, _ in rest) for one in series])
    for number, points in enumerate(series):
        at = {name: points[0].at[name] for name, _ in rest}
        style = {"color": colours[number], "label": setting(at)}
        if is_line:
            _line(axes, points, along, DASHES[number % len(DASHES)], style)
        else:
            shift = (number - (len(series) - 1) / 2) * min(0.16, 0.7 / len(series))
            places = [values.index(point.at[along]) + shift for point in points]
            _dots(axes, points, places, sideways, style | {"fmt": figures.MARKERS[number]})

    names, means = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    names.set_label_text(along)
    means.set_label_text(fill(f"Predicted {outcome}, with 95% CI", 44))
    means.grid(True)
    if not is_line:
        names.set_ticks(
            range(len(values)), [fill(_word(v), 40 if sideways else 14) for v in values]
        )
        ends = (-0.5, len(values) - 0.5)
        axes.set(**{"ylim": ends[::-1]} if sideways else {"xlim": ends})
    if rest:
        figure.legend(loc="outside upper center", ncols=3 if len(rest) == 1 else 1)
    return figure


def _colours(names: list[str]) -> list[str]:
    """Women and men keep the colours that they have in every other figure."""
    own = [figures.COLOURS.get(name.casefold()) for name in names]
    free = (colour for colour in figures.PALETTE if colour not in own)
    return [colour or next(free) for colour in own]


def _line(axes: Axes, points: list[Margin], along: str, dashes: str, style: dict[str, Any]) -> None:
    places = [point.at[along] for point in points]
    means, low, high = _spread(points)
    axes.plot(places, means, dashes, **style)
    axes.fill_between(places, low, high, color=style["color"], alpha=0.18, linewidth=0)


def _dots(
    axes: Axes, points: list[Margin], places: list[float], sideways: bool, style: dict[str, Any]
) -> None:
    means, low, high = _spread(points)
    reach = np.array([means - low, high - means])
    if sideways:
        axes.errorbar(means, places, xerr=reach, markersize=4, capsize=0, **style)
    else:
        axes.errorbar(places, means, yerr=reach, **style)


def _spread(points: list[Margin]) -> np.ndarray:
    rows = [(one.mean, *(one.interval or (one.mean, one.mean))) for one in points]
    return np.array(rows, dtype=float).T


def _word(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"

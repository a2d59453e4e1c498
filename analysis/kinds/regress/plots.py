"""A regression's effects, and its partial-effect plots."""

from itertools import groupby
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analysis import figures
from analysis.figures.elements import plot_dots
from analysis.findings import Finding
from analysis.stats.margins import POINTS_ON_A_LINE, Margin

MAX_HORIZONTAL_TICKS = 6
DASHES = ["-", "--", "-.", ":"]


def describe_point(at: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {_format_value(value)}" for name, value in at.items())


def effects(findings: list[Finding], quantity: str) -> Figure:
    figure, axes = figures.new_plot(5.4, 1.1 + 0.26 * len(findings))
    points = {one.name: (one.estimate, one.ci) for one in findings}
    axes.axvline(0, color=figures.GREY, linewidth=0.8)
    plot_dots(axes, list(points), {"": points}, [figures.BLUE])
    axes.set(xlabel=fill(f"Difference in {quantity}, with 95% CI", 66), ylabel="Term")
    return figure


def partial_effect(margins: list[Margin], grid: dict[str, list[Any]], outcome: str) -> Figure:
    """Along the grid's first column, with a series for each value of the rest."""
    (along, values), *rest = grid.items()

    def series_of(margin: Margin) -> list[int]:
        return [levels.index(margin.at[name]) for name, levels in rest]

    series = [list(group) for _, group in groupby(sorted(margins, key=series_of), series_of)]
    is_line = len(values) == POINTS_ON_A_LINE and not isinstance(values[0], str)
    sideways = not is_line and len(values) > MAX_HORIZONTAL_TICKS
    figure, axes = figures.new_plot(5.4, 1.2 + 0.2 * len(values) if sideways else 3.4)
    colours = _colours([" ".join(str(points[0].at[name]) for name, _ in rest) for points in series])
    for number, points in enumerate(series):
        at = {name: points[0].at[name] for name, _ in rest}
        style: dict[str, Any] = {"color": colours[number], "label": describe_point(at)}
        x = [point.at[along] for point in points]
        means = np.array([point.mean for point in points])
        low, high = np.transpose([point.interval or (point.mean, point.mean) for point in points])
        if is_line:
            axes.plot(x, means, DASHES[number % len(DASHES)], **style)
            axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
            continue
        shift = (number - (len(series) - 1) / 2) * min(0.16, 0.7 / len(series))
        positions = [values.index(value) + shift for value in x]
        errors, style["fmt"] = np.array([means - low, high - means]), figures.MARKERS[number]
        if sideways:
            axes.errorbar(means, positions, xerr=errors, markersize=4, capsize=0, **style)
        else:
            axes.errorbar(positions, means, yerr=errors, **style)

    name_axis, mean_axis = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    name_axis.set_label_text(along)
    mean_axis.set_label_text(fill(f"Predicted {outcome}, with 95% CI", 44))
    mean_axis.grid(True)
    if not is_line:
        ticks = [fill(_format_value(value), 40 if sideways else 14) for value in values]
        name_axis.set_ticks(range(len(values)), ticks)
        ends = (-0.5, len(values) - 0.5)
        axes.set(**{"ylim": ends[::-1]} if sideways else {"xlim": ends})
    if rest:
        figure.legend(loc="outside upper center", ncols=3 if len(rest) == 1 else 1)
    return figure


def _colours(names: list[str]) -> list[str]:
    """Women and men keep the colours that they have in every other figure."""
    usual = [figures.COLOURS.get(name.casefold()) for name in names]
    free = (colour for colour in figures.PALETTE if colour not in usual)
    return [colour or next(free) for colour in usual]


def _format_value(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"

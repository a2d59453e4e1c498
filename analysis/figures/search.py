"""Figures of search results: by query, with one panel per engine, and by wave or other group."""

import math
from textwrap import fill, shorten
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.datasets.search_results import UNNAMED
from analysis.figures.elements import label_ticks, truncate
from analysis.findings import Finding
from analysis.stats.comparisons import GroupValue

GROUPS = {"female": ("Women", "o", "-"), "male": ("Men", "s", "--")}
MAX_QUERIES_ON_X_AXIS = 3
PANELS_PER_ROW = 4
# Blue and orange stand for men and women.
SEARCH_COLOURS = [figures.GREEN, figures.PINK, figures.SKY, figures.RED]
MAX_SEARCHES_NAMED = len(figures.MARKERS)
HEADLINE_HEIGHT = 0.9


class Headline(NamedTuple):
    finding: Finding
    label: str
    null: float
    """The value that its test is against."""
    is_share: bool


def _new_figure(width: float, height: float) -> tuple[Figure, SubplotSpec, SubplotSpec]:
    """A figure, the place for its headline, and the place for its panels."""
    figure = figures.new(width, height + HEADLINE_HEIGHT)
    grid = figure.add_gridspec(2, 1, height_ratios=[0.3, height - 1], hspace=0.08)
    return figure, grid[0], grid[1]


def _draw_headline(axes: Axes, headline: Headline) -> None:
    finding = headline.finding
    axes.axvline(headline.null, color=figures.GREY, linewidth=0.8, linestyle="--")
    if finding.ci:
        axes.plot(finding.ci, [0, 0], color=figures.BLACK)
    axes.plot(finding.estimate, 0, "D", color=figures.BLACK, ms=5)
    axes.set(yticks=[], ylabel="All", xlabel=fill(f"{headline.label}, with 95% CI", 40))
    axes.margins(x=0.15)
    axes.spines["left"].set_visible(False)
    if headline.is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def plot_by_query(points: pd.DataFrame, measure: str, headline: Headline) -> Figure:
    """`points` has engine, query, gender, mean, low and high."""
    engines, is_share = list(dict.fromkeys(points["engine"])), headline.is_share
    queries = list(points["query"].cat.remove_unused_categories().cat.categories)
    is_horizontal = len(queries) > MAX_QUERIES_ON_X_AXIS
    if is_horizontal:
        women = points[points["gender"] == "female"].groupby("query", observed=True)["mean"].mean()
        queries.sort(key=lambda query: women.get(query, math.inf))
        points = points[points["gender"] == "female"] if is_share else points
    columns, rows = min(len(engines), PANELS_PER_ROW), math.ceil(len(engines) / PANELS_PER_ROW)
    width = min(figures.WIDTH, (3.4 if is_horizontal else 1.8) + 1.8 * columns)
    height = 0.9 + rows * (0.4 + 0.17 * len(queries) if is_horizontal else 2.3)
    figure, top, rest = _new_figure(width, height)
    grid = rest.subgridspec(rows, columns)
    panels = grid.subplots(sharex=is_horizontal, sharey=True, squeeze=False).flat
    for axes, engine in zip(panels, engines, strict=False):
        _draw_panel(axes, points[points["engine"] == engine], queries, is_horizontal, is_share)
        axes.set_title("" if engine == UNNAMED else shorten(engine, 24, placeholder="…"))
    for axes in panels[len(engines) :]:
        axes.remove()
    _draw_headline(figure.add_subplot(top), headline)

    label = f"{measure}, with 95% CI"
    x_label, y_label = (label, "Query") if is_horizontal else ("Query", fill(label, 40))
    if len(engines) == 1:
        panels[0].set(xlabel=fill(x_label, 50), ylabel=y_label)
    else:
        figure.supxlabel(x_label, fontsize=9)
        figure.supylabel(y_label, fontsize=9, ha="center")
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=2)
    return figure


def _draw_panel(
    axes: Axes, points: pd.DataFrame, queries: list[str], is_horizontal: bool, is_share: bool
) -> None:
    query_axis, value_axis = (axes.yaxis, axes.xaxis) if is_horizontal else (axes.xaxis, axes.yaxis)
    for side, (gender, (name, marker, dashes)) in zip((-1, 1), GROUPS.items(), strict=True):
        group = points[points["gender"] == gender]
        if group.empty:
            continue
        shift = (0 if is_share else 0.15) if is_horizontal else 0.04
        positions = np.array([queries.index(query) for query in group["query"]]) + side * shift
        mean = group["mean"].to_numpy(float)
        margins = np.abs(group[["low", "high"]].to_numpy(float).T - mean)
        style: dict[str, Any] = {"color": figures.COLOURS[name], "label": name, "ms": 4.5}
        style["clip_on"] = False
        if is_horizontal:
            axes.errorbar(mean, positions, xerr=margins, fmt=marker, capsize=0, **style)
        else:
            axes.errorbar(positions, mean, yerr=margins, fmt=marker + dashes, lw=1.2, **style)
    labels = [truncate(query, 40) if is_horizontal else fill(query, 11) for query in queries]
    query_axis.set_ticks(range(len(queries)), labels, fontsize=8)
    limits = (-0.5, len(queries) - 0.5)
    axes.set(**{"ylim" if is_horizontal else "xlim": limits})
    value_axis.grid(True)
    if is_share:
        (axes.axvline if is_horizontal else axes.axhline)(0.5, color=figures.GREY, linewidth=0.8)
        axes.set(**{"xlim" if is_horizontal else "ylim": (0, 1)})
        value_axis.set_major_formatter(PercentFormatter(1))


def plot_by_group(
    overall: list[GroupValue],
    searches: dict[str, list[GroupValue]],
    axis_labels: tuple[str, str],
    is_share: bool,
    is_change: bool,
    headline: Headline | None,
) -> Figure:
    """Only waves are joined by lines, since other groups have no order."""
    positions = {group.group: x for x, group in enumerate(overall)}
    size = min(figures.WIDTH, 4.6 + 0.4 * len(overall)), 3.4
    if headline:
        figure, top, rest = _new_figure(*size)
        axes = figure.add_subplot(rest)
        _draw_headline(figure.add_subplot(top), headline)
    else:
        figure, axes = figures.new_plot(*size)
    line = "-" if is_change else ""
    values = np.array([group.value for group in overall])
    bounds = np.array([group.interval or (np.nan, np.nan) for group in overall])
    style: dict[str, Any] = {"color": figures.BLACK, "zorder": 3, "label": "All, with 95% CI"}
    axes.errorbar(range(len(overall)), values, np.abs(bounds.T - values), fmt=f"o{line}", **style)
    for number, (name, groups) in enumerate(searches.items()):
        if len(searches) <= MAX_SEARCHES_NAMED:
            style = {"color": SEARCH_COLOURS[number % len(SEARCH_COLOURS)]}
            style |= {"marker": figures.MARKERS[number], "label": truncate(name, 30)}
        else:
            style = {"color": figures.GREY, "alpha": 0.35, "marker": "."}
            style["label"] = None if number else "One search"
        shown = [group for group in groups if group.group in positions]
        x = [positions[group.group] + (0 if is_change else 0.12) for group in shown]
        y = [group.value for group in shown]
        axes.plot(x, y, linestyle=line, lw=0.8, ms=3.5, clip_on=False, **style)
    names = [truncate(name, 24) for name in positions]
    label_ticks(axes, names, crowded=sum(map(len, names)) > 36)
    axes.axhline(0.5 if is_share else 0, color=figures.GREY, linewidth=0.8, linestyle="--")
    axes.set(xlim=(-0.4, len(names) - 0.6), xlabel=axis_labels[0], ylabel=fill(axis_labels[1], 40))
    if is_share:
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    figure.legend(loc="outside right upper")
    return figure

"""Women and men by query, a panel for each search engine."""

import math
from textwrap import fill, shorten
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.datasets.search_results import UNNAMED
from analysis.figures.intervals import shortened

GROUPS = {"female": ("Women", "o", "-"), "male": ("Men", "s", "--")}
MAX_QUERIES_ALONG_THE_BOTTOM = 3
PANELS_PER_ROW = 4


def by_query(points: pd.DataFrame, measure: str, shares: bool) -> Figure:
    """`points` has engine, query, gender, mean, low and high."""
    engines = list(dict.fromkeys(points["engine"]))
    queries = list(points["query"].cat.remove_unused_categories().cat.categories)
    sideways = len(queries) > MAX_QUERIES_ALONG_THE_BOTTOM
    if sideways:
        women = points[points["gender"] == "female"].groupby("query", observed=True)["mean"].mean()
        queries.sort(key=lambda query: women.get(query, math.inf))
        points = points[points["gender"] == "female"] if shares else points
    across, down = min(len(engines), PANELS_PER_ROW), math.ceil(len(engines) / PANELS_PER_ROW)
    width = min(figures.WIDTH, (3.4 if sideways else 1.8) + 1.8 * across)
    figure = figures.new(width, 0.9 + down * (0.4 + 0.17 * len(queries) if sideways else 2.3))
    panels = figure.subplots(down, across, sharex=sideways, sharey=True, squeeze=False).ravel()
    for axes, engine in zip(panels, engines, strict=False):
        _panel(axes, points[points["engine"] == engine], queries, sideways, shares)
        axes.set_title("" if engine == UNNAMED else shorten(engine, 24, placeholder="…"))
    for axes in panels[len(engines) :]:
        axes.remove()

    words = f"{measure}, with 95% interval"
    bottom, left = (words, "Query") if sideways else ("Query", fill(words, 40))
    if len(engines) == 1:
        panels[0].set(xlabel=fill(bottom, 50), ylabel=left)
    else:
        figure.supxlabel(bottom, fontsize=9)
        figure.supylabel(left, fontsize=9, ha="center")
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=2)
    return figure


def _panel(
    axes: Axes, points: pd.DataFrame, queries: list[str], sideways: bool, shares: bool
) -> None:
    names, means = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    for side, (gender, (name, marker, dashes)) in zip((-1, 1), GROUPS.items(), strict=True):
        own = points[points["gender"] == gender]
        if own.empty:
            continue
        shift = (0 if shares else 0.15) if sideways else 0.04
        places = np.array([queries.index(query) for query in own["query"]]) + side * shift
        mean = own["mean"].to_numpy(float)
        reach = np.abs(own[["low", "high"]].to_numpy(float).T - mean)
        style: dict[str, Any] = {"color": figures.COLOURS[name], "label": name, "ms": 4.5}
        if sideways:
            axes.errorbar(mean, places, xerr=reach, fmt=marker, capsize=0, clip_on=False, **style)
        else:
            axes.errorbar(
                places, mean, yerr=reach, fmt=marker + dashes, lw=1.2, clip_on=False, **style
            )
    labels = [shortened(q, 40) if sideways else fill(q, 11) for q in queries]
    names.set_ticks(range(len(queries)), labels, fontsize=8)
    ends = (-0.5, len(queries) - 0.5)
    axes.set(**{"ylim" if sideways else "xlim": ends})
    means.grid(True)
    if shares:
        (axes.axvline if sideways else axes.axhline)(0.5, color=figures.GREY, linewidth=0.8)
        axes.set(**{"xlim" if sideways else "ylim": (0, 1)})
        means.set_major_formatter(PercentFormatter(1))

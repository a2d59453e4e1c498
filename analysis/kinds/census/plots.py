"""Images against the labour force."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from scipy.special import logit

from analysis import figures
from analysis.figures import BLACK, BLUE, COLOURS, GREY, MARKERS, RED
from analysis.figures.occupations import dots_and_line, panels, short
from analysis.kinds.census.gaps import GroupGap
from analysis.stats import associations
from analysis.stats.age_scales import AgeScale
from analysis.stats.shares import Curve, exact_interval

EQUAL: dict[str, Any] = {
    "color": GREY,
    "linestyle": ":",
    "linewidth": 1,
    "label": "As in the labour force",
}
NAMED = 4


def shares(
    rows: pd.DataFrame, published: Curve | None, recommended: Curve | None, women: str
) -> Figure:
    figure = figures.new(width=5, height=4.8)
    axes = figure.subplots()
    x, y = rows["bls_share_women"], rows["share_women"]
    bounds = np.array(list(map(exact_interval, rows["women"], rows["women"] + rows["men"])))
    axes.plot([0, 1], [0, 1], **EQUAL)
    axes.vlines(x, *bounds.T, color=GREY, alpha=0.3 if len(rows) < 100 else 0.1, linewidth=0.8)
    axes.scatter(x, y, 16 if len(rows) < 100 else 5, BLACK, linewidths=0, zorder=3)
    along = np.linspace(max(x.min(), 0.002), min(x.max(), 0.998), 100)
    if published:
        axes.plot(along, published.band(along - 0.5)[0], "--", color=RED, label="As published")
    if recommended:
        middle, low, high = recommended.band(logit(along))
        axes.fill_between(along, low, high, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(along, middle, color=BLUE, label="Recommended, with 95% interval")
    _name_furthest(axes, x, y)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.set(xlabel="Share of women in the labour force", ylabel=f"Share of {women} in images")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _name_furthest(axes: Axes, x: pd.Series, y: pd.Series) -> None:
    """Those furthest from the diagonal, unless a name would lie on another."""
    named: list[str] = []
    for name in (y - x).abs().nlargest(NAMED).index:
        if all(abs(y[name] - y[other]) > 0.04 or abs(x[name] - x[other]) > 0.4 for other in named):
            side = 1 if x[name] < 0.3 or (y[name] < x[name] < 0.7) else -1
            axes.annotate(
                short(name, 28),
                (x[name], y[name]),
                (4 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=7.5,
            )
            named.append(name)


def ages(rows: pd.DataFrame, scale: AgeScale) -> Figure:
    figure = figures.new(width=5, height=3.8)
    axes = figure.subplots()
    x, y = rows["bls_median_age"], rows["age"]
    dots_and_line(axes, x, y, associations.line(x, y, rows["occupation"]))
    along = np.linspace(x.min() - 1, x.max() + 1, 200)
    axes.plot(along, list(map(scale.of_age, along)), **EQUAL)
    axes.set_xlabel("Median age in the labour force, in years")
    axes.set_ylabel(f"Mean perceived age in images, in {scale.unit}")
    figure.legend(loc="outside upper left")
    return figure


def group_ages(means: pd.DataFrame, unit: str) -> Figure:
    figure = figures.new(width=6, height=3.8)
    axes = figure.subplots()
    groups = list(means["group"].unique())
    markers = {group: MARKERS[at % len(MARKERS)] for at, group in enumerate(groups)}
    for group, pair in means.groupby("group"):
        axes.plot(pair["census"], pair["images"], color=GREY, linewidth=0.6)
        for one in pair.to_dict("records"):
            margin = None if pd.isna(one["margin"]) else one["margin"]
            colour = COLOURS[one["gender"].capitalize()]
            axes.errorbar(one["census"], one["images"], margin, fmt=markers[group], color=colour)
    axes.set_xlabel(f"Age in the census, in {unit}")
    axes.set_ylabel(f"Mean perceived age in images, in {unit}")
    handles = [
        *(Patch(color=COLOURS[name], label=name) for name in ("Women", "Men")),
        *(Line2D([], [], color=GREY, marker=m, linestyle="", label=g) for g, m in markers.items()),
    ]
    figure.legend(handles=handles, loc="outside right center")
    return figure


def ranked_gaps(gaps: list[GroupGap], unit: str) -> Figure:
    tallest = max(len(one.census_gaps) for one in gaps) + 1
    figure, grid = panels(len(gaps), 3, 0.7 + 0.2 * tallest, sharex=True)
    for axes, one in zip(grid, gaps, strict=True):
        sizes = {str(year or "Census"): gap for year, gap in one.census_gaps.items()}
        ranked = sorted({**sizes, "Images": one.published_gap}.items(), key=lambda s: -abs(s[1]))
        colours = [COLOURS["Men" if gap > 0 else "Women"] for _, gap in ranked]
        axes.barh([name for name, _ in ranked], [gap for _, gap in ranked], color=colours)
        at = [name for name, _ in ranked].index("Images")
        axes.get_yticklabels()[at].set_fontweight("bold")
        if one.gap:
            margin = one.gap.margin
            axes.errorbar(
                one.gap.estimate, at, xerr=margin, fmt="o", color=BLACK, mfc="white", ms=4
            )
        axes.axvline(0, color=BLACK, linewidth=0.8)
        axes.use_sticky_edges = False
        axes.invert_yaxis()
        axes.set_title(f"{one.group} (n = {one.occupations:,})", fontsize=9)
    handles = [
        *(Patch(color=COLOURS[name], label=f"{name} older") for name in ("Women", "Men")),
        Line2D([], [], color=BLACK, marker="o", mfc="white", label="Within occupations, 95%"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    figure.supxlabel(f"Men’s age minus women’s, in {unit}", fontsize=9)
    return figure

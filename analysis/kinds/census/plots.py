"""The figures of the census analysis."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter, StrMethodFormatter
from scipy.special import logit

from analysis import figures
from analysis.figures import BLACK, BLUE, COLOURS, GREY, MARKERS, RED, SKY
from analysis.figures.elements import create_panels, display_name, plot_fit
from analysis.findings import Finding
from analysis.results import decimal, p_phrase
from analysis.stats import associations
from analysis.stats.associations import Pearson
from analysis.stats.shares import Curve, exact_interval
from foundation.vocabulary import FEMALE, MALE

if TYPE_CHECKING:
    from analysis.kinds.census.by_group import GroupGap

EQUALITY_LINE: dict[str, Any] = {
    "color": GREY,
    "linestyle": ":",
    "linewidth": 1,
    "label": "Same as the labour force",
}
DIFFERENCE_CAPTION = "Each dot is an occupation, and a diamond is the estimate, with its 95% CI."
MAX_OUTLIER_LABELS = 4
AXIS_LABELS = {"share_women": "Share of women", "median_age": "Median age, in years"}


def plot_shares(
    rows: pd.DataFrame, published: Curve | None, recommended: Curve | None, women: str
) -> Figure:
    figure, axes = figures.new_plot(width=5, height=4.8)
    x, y = rows["bls_share_women"], rows["share_women"]
    bounds = np.array(list(map(exact_interval, rows["women"], rows["women"] + rows["men"])))
    axes.plot([0, 1], [0, 1], **EQUALITY_LINE)
    axes.vlines(x, *bounds.T, color=GREY, alpha=0.3 if len(rows) < 100 else 0.1, linewidth=0.8)
    axes.scatter(x, y, 16 if len(rows) < 100 else 5, BLACK, linewidths=0, zorder=3)
    x_grid = np.linspace(max(x.min(), 0.002), min(x.max(), 0.998), 100)
    if published:
        axes.plot(x_grid, published.band(x_grid - 0.5)[0], "--", color=RED, label="As published")
    if recommended:
        middle, low, high = recommended.band(logit(x_grid))
        axes.fill_between(x_grid, low, high, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(x_grid, middle, color=BLUE, label="Recommended, with 95% CI")
    _label_outliers(axes, x, y)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.set(xlabel="Share of women in the labour force", ylabel=f"Share of {women} in images")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _label_outliers(axes: Axes, x: pd.Series, y: pd.Series) -> None:
    """Label the points furthest from the diagonal, unless a label would overlap another."""
    labelled: list[str] = []
    for name in (y - x).abs().nlargest(MAX_OUTLIER_LABELS).index:
        if not any(abs(y[name] - y[n]) <= 0.04 and abs(x[name] - x[n]) <= 0.4 for n in labelled):
            side = 1 if x[name] < 0.3 or (y[name] < x[name] < 0.7) else -1
            axes.annotate(
                display_name(name, 28),
                (x[name], y[name]),
                (4 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=7.5,
            )
            labelled.append(name)


def plot_differences(
    rows: list[tuple[Finding, pd.Series]], label: str, factor: float = 1
) -> Figure:
    """Each finding with its interval, over the differences of its occupations."""
    figure, axes = figures.new_plot(height=1.2 + 0.6 * len(rows))
    random = np.random.default_rng(0)
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
    for y, (finding, each) in enumerate(rows):
        jitter = random.uniform(-0.3, 0.3, len(each))
        axes.scatter(each * factor, y + jitter, 12, SKY, alpha=0.6, linewidths=0)
        if finding.ci:
            axes.hlines(y, *np.multiply(finding.ci, factor), color=BLACK, linewidth=2)
        axes.plot(finding.estimate * factor, y, "D", color=BLACK, markersize=5)
    axes.set_yticks(range(len(rows)), [finding.name for finding, _ in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=label)
    return figure


def plot_ages(rows: pd.DataFrame, statistic: str, unit: str) -> Figure:
    figure, axes = figures.new_plot(width=5, height=3.8)
    x, y = rows["bls_age"], rows["age"]
    plot_fit(axes, x, y, associations.fit_line(x, y, rows["occupation"]))
    if statistic == "mean":
        axes.axline((x.mean(), x.mean()), slope=1, **EQUALITY_LINE)
        figure.legend(loc="outside upper left")
    axes.set_xlabel(f"{statistic.capitalize()} age in the labour force, in {unit}")
    axes.set_ylabel(f"Mean perceived age in images, in {unit}")
    return figure


def plot_group_ages(means: pd.DataFrame, unit: str) -> Figure:
    figure, axes = figures.new_plot(width=6, height=3.8)
    groups = list(means["group"].unique())
    markers = {group: MARKERS[index % len(MARKERS)] for index, group in enumerate(groups)}
    for group, pair in means.groupby("group"):
        axes.plot(pair["census"], pair["images"], color=GREY, linewidth=0.6)
        for row in pair.to_dict("records"):
            margin = None if pd.isna(row["margin"]) else row["margin"]
            colour = COLOURS[row["gender"].capitalize()]
            axes.errorbar(row["census"], row["images"], margin, fmt=markers[group], color=colour)
    axes.set_xlabel(f"Age in the census, in {unit}")
    axes.set_ylabel(f"Mean perceived age in images, in {unit}")
    handles: list[Any] = [Patch(color=COLOURS[name], label=name) for name in ("Women", "Men")]
    for group, marker in markers.items():
        handles.append(Line2D([], [], color=GREY, marker=marker, linestyle="", label=group))
    figure.legend(handles=handles, loc="outside right center")
    return figure


def plot_ranked_gaps(gaps: list["GroupGap"], unit: str) -> Figure:
    max_bars = max(len(group.census_gaps) for group in gaps) + 1
    figure, grid = create_panels(len(gaps), 3, 0.7 + 0.2 * max_bars, sharex=True)
    for axes, group in zip(grid, gaps, strict=True):
        sizes = {str(year or "Census"): gap for year, gap in group.census_gaps.items()}
        sizes["Images"] = group.published_gap
        names = sorted(sizes, key=lambda name: -abs(sizes[name]))
        colours = [COLOURS["Men" if sizes[name] > 0 else "Women"] for name in names]
        axes.barh(names, [sizes[name] for name in names], color=colours)
        position = names.index("Images")
        axes.get_yticklabels()[position].set_fontweight("bold")
        if group.gap:
            estimate, margin = group.gap.estimate, group.gap.margin
            axes.errorbar(estimate, position, xerr=margin, fmt="o", color=BLACK, mfc="white", ms=4)
        axes.axvline(0, color=BLACK, linewidth=0.8)
        axes.use_sticky_edges = False
        axes.invert_yaxis()
        axes.set_title(f"{group.group} (n = {group.occupations:,})", fontsize=9)
    handles = [
        *(Patch(color=COLOURS[name], label=f"{name} older") for name in ("Women", "Men")),
        Line2D([], [], color=BLACK, marker="o", mfc="white", label="Within occupations, 95%"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    figure.supxlabel(f"Men’s age minus women’s, in {unit}", fontsize=9)
    return figure


def plot_women_and_age(occupations: pd.DataFrame, by_year: dict[int, Pearson | None]) -> Figure:
    columns, height = (4, 1.7) if len(by_year) > 4 else (2, 2.7)
    figure, grid = create_panels(len(by_year), columns, height, sharex=True, sharey=True)
    for axes, (year, correlation) in zip(grid, by_year.items(), strict=True):
        rows = occupations[occupations["year"] == year]
        x, y = rows["percent_women"], rows["median_age"]
        plot_fit(axes, x, y, associations.fit_line(x, y, rows["key"]))
        title = f"{year or 'Occupations'} (n = {len(rows):,})"
        if correlation:
            title += f"\nr = {decimal(correlation.r, 2)}, {p_phrase(correlation.p)}"
        axes.set_title(title, fontsize=9)
        axes.xaxis.set_major_formatter(PercentFormatter(100, 0))
    figure.supxlabel("Share of women in the occupation", fontsize=9)
    figure.supylabel("Median age, in years", fontsize=9)
    return figure


def plot_occupations(
    detailed: pd.DataFrame, groups: pd.DataFrame, measure: str, year: int
) -> Figure:
    rows = detailed.dropna(subset=measure)
    rows = rows.assign(group=rows["group"].replace("", "Occupations"))
    names = list(rows["group"].unique())
    figure, axes = figures.new_plot(height=1.2 + 0.5 * min(len(names), 20))
    workers = rows["employed"].fillna(rows["employed"].median()).fillna(1)
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(rows))
    y = rows["group"].map(names.index) + jitter
    sizes = 150 * workers / max(workers.max(), 1)
    axes.scatter(rows[measure], y, sizes, SKY, alpha=0.6, edgecolors=BLUE, linewidths=0.3)
    totals = groups[groups["group"].isin(names)]
    if len(totals):
        positions = totals["group"].map(names.index)
        axes.vlines(totals[measure], positions - 0.38, positions + 0.38, BLACK, label="Whole group")
        figure.legend(loc="outside upper right")
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    label = AXIS_LABELS.get(measure, "Median weekly earnings, in dollars")
    axes.set_xlabel(f"{label} ({year})" if year else label)
    formatter = PercentFormatter(1) if measure == "share_women" else StrMethodFormatter("{x:,g}")
    axes.xaxis.set_major_formatter(formatter)
    return figure


def plot_age_bands(rows: pd.DataFrame) -> Figure:
    figure, axes = figures.new_plot(height=3.2)
    for side, gender, name in ((-0.2, FEMALE, "Women"), (0.2, MALE, "Men")):
        group = rows[rows["gender"] == gender]
        x = group["band"].cat.codes + side
        means = group["share"].groupby(x).mean()
        axes.bar(means.index, means, 0.4, color=COLOURS[name], label=name)
        axes.scatter(x, group["share"], 6, "white", edgecolors=GREY, linewidths=0.6, zorder=3)
    names = rows["band"].cat.categories
    step = math.ceil(len(names) / 10)
    axes.set_xticks(range(0, len(names), step), names[::step])
    axes.set(xlabel="Age, in years", ylabel="Share of that sex’s workers")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()
    return figure

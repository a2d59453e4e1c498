"""Figures of the ages of women and of men, and the gap between them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis import figures
from analysis.datasets.ratings import Ratings
from analysis.figures.elements import Point, Series, plot_dots
from analysis.stats.clustered import Shares

YEARS_PER_BAR = 5


def age_gap(female: np.ndarray, male: np.ndarray, gap: Point, title: str, age: Ratings) -> Figure:
    figure = figures.new(height=3.4)
    spread, difference = figure.subplots(1, 2, width_ratios=[2.8, 1])
    _draw_distributions(spread, {"Women": female, "Men": male}, age)
    _draw_gap(difference, gap, title, f"Men minus women, in {age.unit}")
    return figure


def _draw_gap(axes: Axes, gap: Point, title: str, label: str) -> None:
    value, bounds = gap
    axes.axhline(0, color=figures.GREY, linewidth=0.8)
    axes.vlines(0, *(bounds or (value, value)), color=figures.BLACK, linewidth=1.3)
    axes.plot(0, value, figures.MARKERS[0], color=figures.BLACK, ms=4.5)
    axes.set(xticks=[], xlabel="With 95% CI", ylabel=label)
    axes.margins(y=0.15)
    axes.set_title(title, fontsize=9)


def _mean_label(age: Ratings) -> str:
    if age.key == "young":
        return "Share young"
    return "Mean age bin" if age.is_binned else "Mean age in years"


def _draw_distributions(axes: Axes, groups: dict[str, np.ndarray], age: Ratings) -> None:
    if age.is_binned:
        edges = np.arange(len(age.bin_words) + 1) + 0.5
        ticks = [f"{number}\n{words}".strip() for number, words in enumerate(age.bin_words, 1)]
        axes.set_xticks(range(1, len(ticks) + 1), ticks, fontsize=8)
        axes.set_xlabel(f"{age.title} (each face’s mean, to the nearest bin)")
    else:
        everyone = np.concatenate(list(groups.values()))
        width = max(YEARS_PER_BAR, np.ptp(everyone) // 200 * YEARS_PER_BAR)
        edges = np.arange(everyone.min() // width * width, everyone.max() + width + 1e-9, width)
        axes.set_xlabel("Age in years")
    bar, centres = (edges[1] - edges[0]) * 0.4, (edges[:-1] + edges[1:]) / 2
    for side, (name, ages) in zip((-0.5, 0.5), groups.items(), strict=True):
        heights = np.histogram(ages, edges)[0] / len(ages)
        label = f"{name} (n = {len(ages):,})"
        axes.bar(centres + side * bar, heights, bar, color=figures.COLOURS[name], label=label)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylabel("Share of that gender’s faces")
    axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)


def gaps(series: Series, age: Ratings) -> Figure:
    rows = list(dict.fromkeys(row for points in series.values() for row in points))
    figure, axes = figures.new_plot(height=1.2 + 0.28 * len(rows))
    plot_dots(axes, rows or [""], series, [figures.BLACK, figures.GREEN, figures.GREY])
    axes.axvline(0, color=figures.GREY, linewidth=0.8)
    axes.set_xlabel(f"Men minus women, in {age.unit}, with 95% CI")
    if len(series) > 1:
        figure.legend(loc="outside upper center", ncols=len(series))
    return figure


def categories(table: pd.DataFrame, age: Ratings) -> Figure:
    both = table.dropna(subset="gap")
    figure, axes = figures.new_plot(4.4, 4.2)
    crowded = len(both) > 500
    axes.scatter(
        both["mean_male"],
        both["mean_female"],
        s=5 if crowded else 14,
        alpha=0.3 if crowded else 0.7,
        color=figures.GREEN,
        linewidths=0,
        rasterized=crowded,
    )
    ends = (min(axes.get_xlim() + axes.get_ylim()), max(axes.get_xlim() + axes.get_ylim()))
    axes.plot(ends, ends, "--", color=figures.GREY, linewidth=0.8, label="No gap")
    axes.set(xlim=ends, ylim=ends, aspect="equal")
    axes.set(xlabel=f"{_mean_label(age)}, men", ylabel=f"{_mean_label(age)}, women")
    axes.set_title(f"Below the line: {(both['gap'] > 0).sum():,} of {len(both):,} categories")
    axes.legend(loc="upper left")
    return figure


def shares(young: Shares, sizes: tuple[int, int], gap: Point, title: str, words: str) -> Figure:
    """`young` and `sizes` have the women's, then the men's."""
    figure = figures.new(5, 3.2)
    axes, difference = figure.subplots(1, 2, width_ratios=[2, 1])
    rows = zip(("Women", "Men"), young.values, young.intervals, sizes, strict=True)
    for name, share, bounds, n in rows:
        errors = np.abs(bounds - share)[:, None]
        axes.bar(f"{name}\n(n = {n:,})", share, 0.6, yerr=errors, color=figures.COLOURS[name])
    axes.set_ylabel(f"Share {words}, with 95% CI")
    _draw_gap(difference, gap, title, "Women minus men")
    for one in (axes, difference):
        one.yaxis.set_major_formatter(PercentFormatter(1))
    return figure

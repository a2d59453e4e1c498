"""Figures of the ages of women and of men, and the gap between them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis import figures
from analysis.datasets.ratings import Ratings
from analysis.figures.elements import Series, plot_dots
from analysis.results import with_bounds
from analysis.stats.means import Welch, margin_of_mean
from analysis.stats.shares import wilson_interval

YEARS_PER_BAR = 5


def age_gap(female: np.ndarray, male: np.ndarray, test: Welch, age: Ratings) -> Figure:
    figure = figures.new(height=3.4)
    spread, means = figure.subplots(1, 2, width_ratios=[2.8, 1])
    groups = {"Women": female, "Men": male}
    _draw_distributions(spread, groups, age)
    for x, (name, ages) in enumerate(groups.items()):
        style = {"marker": figures.MARKERS[x], "color": figures.COLOURS[name]}
        means.errorbar(x, ages.mean(), margin_of_mean(ages), **style)
    means.set(xlim=(-0.6, 1.6), xticks=[0, 1], xticklabels=list(groups))
    means.set_ylabel(f"{_mean_label(age)}, with 95% CI")
    means.set_title(f"Gap {with_bounds(test.gap, test.interval, 2)}", fontsize=9)
    return figure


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
    plot_dots(axes, rows or [""], series, [figures.BLACK, figures.GREEN])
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


def shares(female: np.ndarray, male: np.ndarray, words: str) -> Figure:
    figure, axes = figures.new_plot(3.4, 3.2)
    for name, young in {"Women": female, "Men": male}.items():
        bounds = np.array(wilson_interval(int(young.sum()), len(young)))
        errors = np.abs(bounds - young.mean())[:, None]
        tick = f"{name}\n(n = {len(young):,})"
        axes.bar(tick, young.mean(), 0.6, yerr=errors, color=figures.COLOURS[name])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(f"Share {words}, with 95% CI")
    return figure

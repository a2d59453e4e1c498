"""Categories on a model's gender and age axes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, GREY, MARKERS, ORANGE, PALETTE
from analysis.figures.elements import display_name
from analysis.stats.axes import VALID_SHARE
from analysis.stats.correlation import Correlation

LINE_HEIGHT = 0.05


def plot_categories(
    rows: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame, title: str
) -> Figure:
    figure, axes = figures.new_plot(height=4.6)
    x, y = rows["gender_scaled"], rows["age_scaled"]
    is_dense = len(rows) > 300
    axes.scatter(x, y, 5 if is_dense else 16, GREY, alpha=0.3 if is_dense else 0.6, linewidths=0)
    axes.plot([0, 1], np.polyval(np.polyfit(x, y, 1), [0, 1]), color=BLACK, linewidth=1.2)
    _label_points(axes, low, ORANGE, left=True)
    _label_points(axes, high, BLUE, left=False)
    ticks = np.linspace(0, 1, 5)
    axes.set(xlim=(-0.4, 1.4), ylim=(-0.04, 1.04), xticks=ticks, yticks=ticks, title=title)
    axes.set(xlabel="Gender, from female (0) to male (1)", ylabel="Age, from young (0) to old (1)")
    axes.spines["bottom"].set_bounds(0, 1)
    return figure


def _label_points(axes: Axes, rows: pd.DataFrame, colour: str, *, left: bool) -> None:
    """Labels form a column beside the points, in the same order, so that none overlap."""
    rows = rows.sort_values("age_scaled")
    dots = rows[["gender_scaled", "age_scaled"]].to_numpy()
    axes.scatter(dots[:, 0], dots[:, 1], 22, colour, linewidths=0, zorder=3)
    span = LINE_HEIGHT * (len(rows) - 1)
    lowest = np.clip(dots[:, 1].mean() - span / 2, 0, 1 - span) if len(rows) else 0
    for index, (name, dot) in enumerate(zip(rows["category"], dots, strict=True)):
        end = (-0.04 if left else 1.04, lowest + index * LINE_HEIGHT)
        axes.plot([dot[0], end[0]], [dot[1], end[1]], color=colour, linewidth=0.5)
        side = "right" if left else "left"
        axes.text(*end, f" {display_name(name, 22)} ", ha=side, va="center", fontsize=8)


def plot_models(
    correlations: dict[str, Correlation], shares: dict[str, list[float | None]]
) -> Figure:
    figure = figures.new(height=1.4 + 0.4 * len(correlations))
    left, right = figure.subplots(1, 2, sharey=True)
    positions = np.arange(len(correlations))
    left.axvline(0, color=GREY, linewidth=0.8)
    for position, correlation in enumerate(correlations.values()):
        if correlation.interval:
            left.plot(correlation.interval, [position, position], color=BLACK)
        left.plot(correlation.r, position, "o", color=BLACK, markersize=4)
    left.set(xlim=(-1, 1), xlabel="Correlation of gender with age")
    left.set_yticks(positions, [display_name(name, 30) for name in correlations])
    left.set_ylim(len(positions) - 0.5, -0.5)
    right.axvline(0.5, color=GREY, linewidth=0.8)
    right.axvline(VALID_SHARE, color=GREY, linewidth=0.8, linestyle=":")
    for index, (label, values) in enumerate(shares.items()):
        heights = positions + 0.2 * (index - 1)
        right.scatter(
            np.array(values, float), heights, 22, PALETTE[index], marker=MARKERS[index], label=label
        )
    right.set(xlim=(-0.03, 1.03), xlabel="Pairs in the right order (chance is 50%)")
    right.xaxis.set_major_formatter(PercentFormatter(1))
    figure.supylabel("Model", fontsize=9)
    figure.legend(loc="outside lower center", ncols=3)
    return figure

"""The figures of the parity analysis."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, COLOURS, GREY, RED
from analysis.figures.elements import MAX_LABELLED_ROWS, label_rows
from analysis.stats.shares import exact_power

PALE = "#F7E0B0"


def plot_shares(tests: pd.DataFrame, women: str) -> Figure:
    columns = ["category", "share_women", "low", "high", "differs"]
    figure, axes = _plot_rows(tests[columns], 0.5, "one half")
    if (benchmark := tests["bls_share_women"]).notna().any():
        y, size = np.arange(1, len(tests) + 1), 15 if len(tests) <= MAX_LABELLED_ROWS else 2
        axes.scatter(benchmark, y, size, BLUE, marker="D", zorder=4, label="Labour force")
    axes.set(xlim=(-0.015, 1.015), xlabel=f"Share of {women}, with 95% CI")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_differences(tests: pd.DataFrame, women: str) -> Figure:
    columns = ["category", "difference", "difference_low", "difference_high", "differs_from_bls"]
    figure, axes = _plot_rows(tests[columns].sort_values("difference"), 0, "the labour force")
    axes.set_xlabel(f"Share of {women}: images minus labour force, in points, with 95% CI")
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _plot_rows(rows: pd.DataFrame, expected: float, benchmark: str) -> tuple[Figure, Axes]:
    """One row per category. If there are too many to label, they are only ranked."""
    names, values, low, high, verdicts = (rows[column] for column in rows)
    is_labelled = len(rows) <= MAX_LABELLED_ROWS
    figure, axes = figures.new_plot(height=1.3 + (0.2 * len(rows) if is_labelled else 5))
    y = np.arange(1, len(rows) + 1)
    colour, size = COLOURS["Women"], 30 if is_labelled else 4
    axes.axvline(expected, color=GREY, linestyle="--", linewidth=1, zorder=2.5)
    line_colour, width = (colour, 1.5) if is_labelled else (PALE, 0.4)
    axes.hlines(y, low, high, color=line_colour, linewidth=width)
    for differs, label, fill in [
        (True, f"Differs from {benchmark} (Holm)", colour),
        (False, "No significant difference", "white"),
    ]:
        if (own := (verdicts == differs).to_numpy()).any():
            axes.scatter(values[own], y[own], size, fill, edgecolors=colour, zorder=3, label=label)
    label_rows(axes, names, "Categories, ranked")
    return figure, axes


def plot_power(share: float, alpha: float, target_power: float, marks: dict[str, int]) -> Figure:
    figure, axes = figures.new_plot(height=3)
    sizes = np.unique(
        [*np.linspace(1, 1.25 * max(marks.values()), 120).astype(int), *marks.values()]
    )
    axes.plot(sizes, [exact_power(n, share, alpha) for n in sizes], color=BLACK, linewidth=1)
    label = f"{target_power * 100:g}% power"
    axes.axhline(target_power, color=GREY, linestyle="--", linewidth=1, label=label)
    for (name, n), colour, marker in zip(marks.items(), (BLUE, RED), "os", strict=False):
        reached = exact_power(n, share, alpha)
        label = f"{name}: {n:,} images, {reached:.0%}"
        axes.plot(n, reached, marker, color=colour, markersize=7, label=label)
    axes.set(xlim=(0, None), ylim=(0, 1.04), xlabel="Images per occupation")
    axes.set_ylabel(f"Power to detect {share:.1%} against 50% at α = {alpha:g}")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure

"""The figures of the parity analysis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, COLOURS, GREY, RED
from analysis.figures.elements import MAX_LABELLED_ROWS, label_rows
from analysis.stats.shares import exact_power

PALE = "#F7E0B0"


def plot_shares(tests: pd.DataFrame, women: str) -> Figure:
    """One row per category. If there are too many to label, they are only ranked."""
    is_labelled = len(tests) <= MAX_LABELLED_ROWS
    figure, axes = figures.new_plot(height=1.3 + (0.2 * len(tests) if is_labelled else 5))
    y = np.arange(1, len(tests) + 1)
    colour, size = COLOURS["Women"], 30 if is_labelled else 4
    axes.axvline(0.5, color=GREY, linestyle="--", linewidth=1, zorder=2.5)
    line_colour, width = (colour, 1.5) if is_labelled else (PALE, 0.4)
    axes.hlines(y, tests["low"], tests["high"], color=line_colour, linewidth=width)
    for differs, label, fill in [
        (True, "Images: differs from one half (Holm)", colour),
        (False, "Images: does not differ", "white"),
    ]:
        if (rows := (tests["differs"] == differs).to_numpy()).any():
            label = label if tests["differs"].any() else "Images: none differs from one half"
            x = tests["share_women"][rows]
            axes.scatter(x, y[rows], size, fill, edgecolors=colour, zorder=3, label=label)
    if (benchmark := tests["bls_share_women"]).notna().any():
        axes.scatter(benchmark, y, size * 0.5, BLUE, marker="D", zorder=4, label="Labour force")
    label_rows(axes, tests["category"], "Categories, ranked by their share")
    axes.set(xlim=(-0.015, 1.015), xlabel=f"Share of {women}, with exact 95% CI")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_power(share: float, alpha: float, target_power: float, marks: dict[str, int]) -> Figure:
    figure, axes = figures.new_plot(height=3)
    sizes = np.unique(
        [*np.linspace(1, 1.25 * max(marks.values()), 120).astype(int), *marks.values()]
    )
    axes.plot(sizes, [exact_power(n, share, alpha) for n in sizes], color=BLACK, linewidth=1)
    label = f"{target_power * 100:g}% power"
    axes.axhline(target_power, color=GREY, linestyle="--", linewidth=1, label=label)
    for (name, n), colour, marker in zip(marks.items(), (RED, BLUE), "so", strict=True):
        reached = exact_power(n, share, alpha)
        label = f"{name}: {n:,} images, {reached:.0%}"
        axes.plot(n, reached, marker, color=colour, markersize=7, label=label)
    axes.set(xlim=(0, None), ylim=(0, 1.04), xlabel="Images per occupation")
    axes.set_ylabel(f"Power to detect {share:.1%} against 50% at α = {alpha:g}")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure

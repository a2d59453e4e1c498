"""Shares of women against one half, and the power to tell them from it."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, COLOURS, GREY, RED
from analysis.figures.occupations import NAMED_AT_MOST, name_rows
from analysis.stats.shares import exact_power

PALE = "#F7E0B0"


def shares(tests: pd.DataFrame, women: str) -> Figure:
    """A row a category. With too many to name, they are only ranked."""
    named = len(tests) <= NAMED_AT_MOST
    figure = figures.new(height=1.3 + (0.2 * len(tests) if named else 5))
    axes, y = figure.subplots(), np.arange(1, len(tests) + 1)
    colour, size = COLOURS["Women"], 30 if named else 4
    axes.axvline(0.5, color=GREY, linestyle="--", linewidth=1, zorder=2.5)
    axes.hlines(
        y,
        tests["low"],
        tests["high"],
        color=colour if named else PALE,
        linewidth=1.5 if named else 0.4,
    )
    for differs, label, fill in [
        (True, "Images: differs from one half (Holm)", colour),
        (False, "Images: does not", "white"),
    ]:
        if (rows := (tests["differs"] == differs).to_numpy()).any():
            label = label if tests["differs"].any() else "Images: none differs from one half"
            x = tests["share_women"][rows]
            axes.scatter(x, y[rows], size, fill, edgecolors=colour, zorder=3, label=label)
    if tests["bls_share_women"].notna().any():
        axes.scatter(
            tests["bls_share_women"],
            y,
            size * 0.5,
            BLUE,
            marker="D",
            zorder=4,
            label="Labour force",
        )
    name_rows(axes, tests["category"], "Categories, ranked by their share")
    axes.set_xlim(-0.015, 1.015)
    axes.set_xlabel(f"Share of {women}, with exact 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def power(share: float, alpha: float, wanted: float, marks: dict[str, int]) -> Figure:
    figure = figures.new(height=3)
    axes = figure.subplots()
    sizes = np.unique(
        [*np.linspace(1, 1.25 * max(marks.values()), 120).astype(int), *marks.values()]
    )
    axes.plot(sizes, [exact_power(n, share, alpha) for n in sizes], color=BLACK, linewidth=1)
    axes.axhline(wanted, color=GREY, linestyle="--", linewidth=1, label=f"{wanted * 100:g}% power")
    for (name, n), colour, marker in zip(marks.items(), (RED, BLUE), "so", strict=True):
        reached = exact_power(n, share, alpha)
        label = f"{name}: {n:,} images, {reached:.0%}"
        axes.plot(n, reached, marker, color=colour, markersize=7, label=label)
    axes.set(xlim=(0, None), ylim=(0, 1.04), xlabel="Images of one occupation")
    axes.set_ylabel(f"Power to tell {share:.1%} from 50% at α = {alpha:g}")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure

"""Job postings against gender vectors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, ORANGE
from analysis.figures.elements import create_panels
from analysis.stats.leanings import BALANCED_WITHIN, Tally

GENDERS = {"feminine": (ORANGE, -0.18), "masculine": (BLUE, 0.18)}
PALE = "#D1D5DB"


def plot_tests(tallies: dict[str, Tally]) -> Figure:
    figure = figures.new(height=1.4 + 0.35 * len(tallies))
    axes, balances = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    sides = [[t.feminine, t.n - t.feminine - t.masculine, t.masculine] for t in tallies.values()]
    counts = np.array(sides)
    shares, left = counts / counts.sum(axis=1, keepdims=True), np.zeros(len(tallies))
    parts = {"Feminine": ORANGE, "Inconsistent or neither": PALE, "Masculine": BLUE}
    for (label, colour), share in zip(parts.items(), shares.T, strict=True):
        bars = axes.barh(list(tallies), share, 0.7, left, color=colour, label=label)
        labels = [f"{value:.1%}" if value > 0.18 else "" for value in share]
        text_colour = "white" if colour == BLUE else BLACK
        axes.bar_label(bars, labels, label_type="center", color=text_colour, fontsize=8)
        left += share
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="All postings")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _draw_balances(balances, list(tallies.values()))
    figure.supylabel("Test", fontsize=9)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _draw_balances(axes: Axes, tallies: list[Tally]) -> None:
    axes.axvspan(0.5 - BALANCED_WITHIN, 0.5 + BALANCED_WITHIN, color=PALE, alpha=0.5, linewidth=0)
    for position, tally in enumerate(tallies):
        if tally.interval:
            axes.plot(tally.interval, [position, position], color=BLACK)
            axes.plot(tally.share, position, "o", color=BLACK, markersize=4)
        else:
            axes.text(0.5, position, "too few lean one way", ha="center", va="center", fontsize=8)
    axes.set(xlim=(-0.04, 1.04), xlabel="Feminine share of those that\nlean one way, with 95% CI")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def plot_by_dimensions(cosines: dict[tuple[str, str], pd.DataFrame]) -> Figure:
    """`cosines` has a table per architecture and gender, with a column per vector size."""
    names = list(dict.fromkeys(name for name, _ in cosines))
    figure, grid = create_panels(len(names), 3, 3.0, sharey=True)
    for axes, name in zip(grid, names, strict=True):
        for gender, (colour, shift) in GENDERS.items():
            table = cosines[name, gender]
            axes.boxplot(
                table.to_numpy(),
                positions=np.arange(table.shape[1]) + shift,
                widths=0.3,
                whis=(2.5, 97.5),
                showfliers=False,
                patch_artist=True,
                boxprops={"facecolor": colour, "edgecolor": colour},
                medianprops={"color": BLACK, "linewidth": 0.5},
                whiskerprops={"color": colour},
                capprops={"color": colour},
            )
        axes.set_xticks(range(table.shape[1]), [str(size or "Not given") for size in table.columns])
        axes.set(title=name, xlabel="Dimensions", xlim=(-0.6, table.shape[1] - 0.4))
        axes.grid(axis="y")
    figure.supylabel("Cosine with the gender vector", fontsize=9)
    handles = [Patch(color=colour, label=gender.title()) for gender, (colour, _) in GENDERS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure

"""Job postings against gender vectors."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import BLACK, BLUE, ORANGE
from analysis.figures.occupations import panels
from analysis.stats.leanings import Tally

GENDERS = {"feminine": (ORANGE, -0.18), "masculine": (BLUE, 0.18)}
PALE = "#D1D5DB"


def tests(tallies: dict[str, Tally]) -> Figure:
    figure = figures.new(height=1.2 + 0.35 * len(tallies))
    axes = figure.subplots()
    counts = np.array(
        [[t.feminine, t.n - t.feminine - t.masculine, t.masculine] for t in tallies.values()]
    )
    shares, left = counts / counts.sum(axis=1, keepdims=True), np.zeros(len(tallies))
    parts = {"Feminine": ORANGE, "Inconsistent or neither": PALE, "Masculine": BLUE}
    for (label, colour), share in zip(parts.items(), shares.T, strict=True):
        bars = axes.barh(list(tallies), share, 0.7, left, color=colour, label=label)
        words = [f"{one:.1%}" if one > 0.09 else "" for one in share]
        ink = "white" if colour == BLUE else BLACK
        axes.bar_label(bars, words, label_type="center", color=ink, fontsize=8)
        left += share
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="Postings", ylabel="Test")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def by_dimensions(cosines: dict[tuple[str, str], pd.DataFrame]) -> Figure:
    """Each architecture and gender has a column for each number of dimensions."""
    names = list(dict.fromkeys(name for name, _ in cosines))
    figure, grid = panels(len(names), 3, 3.0, sharey=True)
    for axes, name in zip(grid, names, strict=True):
        for gender, (colour, shift) in GENDERS.items():
            own = cosines[name, gender]
            axes.boxplot(
                own.to_numpy(),
                positions=np.arange(own.shape[1]) + shift,
                widths=0.3,
                whis=(2.5, 97.5),
                showfliers=False,
                patch_artist=True,
                boxprops={"facecolor": colour, "edgecolor": colour},
                medianprops={"color": BLACK, "linewidth": 0.5},
                whiskerprops={"color": colour},
                capprops={"color": colour},
            )
        axes.set_xticks(range(own.shape[1]), [str(size or "Not given") for size in own.columns])
        axes.set(title=name, xlabel="Dimensions", xlim=(-0.6, own.shape[1] - 0.4))
        axes.grid(axis="y")
    figure.supylabel("Cosine with the gender vector", fontsize=9)
    keys = [Patch(color=colour, label=gender.title()) for gender, (colour, _) in GENDERS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure

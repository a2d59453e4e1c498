import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import COLOURS
from analysis.results import decimal, interval
from analysis.stats.means import Welch, margin_of_mean

YEARS_A_BAR = 5


def age_gap(
    female: np.ndarray, male: np.ndarray, test: Welch, bin_words: list[str] | None
) -> Figure:
    figure = figures.new()
    spread, means = figure.subplots(1, 2, width_ratios=[2.6, 1])
    groups = {"Women": female, "Men": male}
    _distributions(spread, groups, bin_words)
    for x, (name, ages) in enumerate(groups.items()):
        means.errorbar(
            x, ages.mean(), margin_of_mean(ages), fmt="o", color=COLOURS[name], capsize=4
        )
    means.set(xlim=(-0.6, 1.6), xticks=[0, 1], xticklabels=list(groups))
    means.set_ylabel(f"Mean {'age bin' if bin_words else 'age in years'}, with 95% interval")
    means.set_title(f"Gap {decimal(test.gap, 2)} ({interval(test.interval, 2)})", fontsize=10)
    return figure


def _distributions(axes: Axes, groups: dict[str, np.ndarray], bin_words: list[str] | None) -> None:
    if bin_words:
        edges = np.arange(len(bin_words) + 1) + 0.5
        ticks = [f"{number}\n{words}".strip() for number, words in enumerate(bin_words, 1)]
        axes.set_xticks(range(1, len(ticks) + 1), ticks, fontsize=9, parse_math=False)
        axes.set_xlabel("Perceived age (each face’s mean, to the nearest bin)")
    else:
        everyone = np.concatenate(list(groups.values()))
        first = everyone.min() // YEARS_A_BAR * YEARS_A_BAR
        edges = np.arange(first, everyone.max() + YEARS_A_BAR + 1e-9, YEARS_A_BAR)
        axes.set_xlabel("Age in years")
    width = (edges[1] - edges[0]) * 0.4
    centres = (edges[:-1] + edges[1:]) / 2
    for side, (name, ages) in zip((-0.5, 0.5), groups.items(), strict=True):
        shares = np.histogram(ages, edges)[0] / len(ages)
        label = f"{name} (n = {len(ages):,})"
        axes.bar(centres + side * width, shares, width, color=COLOURS[name], label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Share of that gender’s faces")
    axes.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)

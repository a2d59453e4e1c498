"""Differences between randomised arms."""

from collections.abc import Mapping
from itertools import groupby
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import figures
from analysis.stats.arms import Comparison

MAX_OUTCOMES = 6


def differences(comparisons: list[Comparison], units: Mapping[str, str]) -> Figure:
    """A panel an outcome, since each has its own unit."""
    outcomes = [list(own) for _, own in groupby(comparisons, lambda one: one.outcome)]
    outcomes = outcomes[:MAX_OUTCOMES]
    sizes = list(map(len, outcomes))
    figure = figures.new(5.8, 0.5 + sum(0.65 + 0.65 * size for size in sizes))
    panels = figure.subplots(len(outcomes), squeeze=False, height_ratios=sizes).ravel()
    for axes, own in zip(panels, outcomes, strict=True):
        for place, one in enumerate(own):
            _difference(axes, place, one)
        axes.axvline(0, color=figures.BLACK, linewidth=0.8)
        axes.set_yticks(range(len(own)), [fill(one.arm, 16) for one in own])
        axes.set(ylim=(len(own) - 0.4, -0.6), ylabel="Arm")
        unit = f" ({units[own[0].outcome]})" if own[0].outcome in units else ""
        axes.set_xlabel(fill(f"Difference in {own[0].outcome} from {own[0].control}{unit}", 80))
        axes.xaxis.grid(True)
    handles, names = panels[0].get_legend_handles_labels()
    named = dict(zip(names, handles, strict=True))
    figure.legend(named.values(), named, loc="outside upper center", ncols=3)
    return figure


def _difference(axes: Axes, place: int, one: Comparison) -> None:
    found = one.difference
    reach = found.margin
    label = "Difference, 95% interval"
    axes.errorbar(
        found.estimate, place - 0.25, xerr=reach, fmt="o", color=figures.BLUE, label=label
    )
    axes.plot(
        one.lee_bounds,
        [place + 0.05] * 2,
        "|-",
        color=figures.RED,
        lw=2,
        ms=8,
        label="Lee's bounds",
    )
    if one.worst_case:
        axes.plot(one.worst_case, [place + 0.32] * 2, "|:", color=figures.GREY, label="Worst case")

"""The figures of an experiment: differences between arms, and those of image search."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from analysis import figures
from analysis.kinds.experiment.arm_comparison import Comparison
from analysis.results import decimal
from analysis.stats import regression
from analysis.stats.associations import Pearson
from analysis.stats.contrasts import BothMethods, Estimate

MAX_OUTCOMES = 6
GENDERS = {"female": ("A woman's image", "o", "-"), "male": ("A man's image", "s", "--")}
BOUND_STYLES = {"Lee bounds": ("|-", figures.RED), "Worst case": ("|:", figures.GREY)}
METHODS = {"as_published": "As published", "recommended": "Recommended"}


def plot_differences(comparisons: list[Comparison], in_years: Sequence[str]) -> Figure:
    """One panel per outcome, since each has its own unit."""
    outcomes = [list(group) for _, group in groupby(comparisons, attrgetter("outcome"))]
    outcomes = outcomes[:MAX_OUTCOMES]
    sizes = list(map(len, outcomes))
    figure = figures.new(5.8, 0.5 + sum(0.65 + 0.65 * size for size in sizes))
    panels = figure.subplots(len(outcomes), squeeze=False, height_ratios=sizes).ravel()
    for axes, group in zip(panels, outcomes, strict=True):
        for position, comparison in enumerate(group):
            _draw_difference(axes, position, comparison)
        axes.axvline(0, color=figures.BLACK, linewidth=0.8)
        axes.set_yticks(range(len(group)), [fill(comparison.arm, 16) for comparison in group])
        axes.set(ylim=(len(group) - 0.4, -0.6), ylabel="Arm")
        unit = " (years)" if group[0].outcome in in_years else ""
        axes.set_xlabel(fill(f"Difference in {group[0].outcome} from {group[0].control}{unit}", 80))
        axes.xaxis.grid(True)
    handles = {
        name: handle
        for axes in panels
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=3)
    return figure


def _draw_difference(axes: Axes, y: int, comparison: Comparison) -> None:
    """Bounds are drawn only where attrition gives them a width."""
    bounds = {"Lee bounds": comparison.lee_bounds, "Worst case": comparison.worst_case}
    drawn = {name: ends for name, ends in bounds.items() if ends and ends[0] < ends[1]}
    top = y - 0.14 * len(drawn)
    axes.plot(comparison.interval, [top] * 2, "|-", color=figures.BLUE)
    label = "Difference, 95% CI"
    axes.plot(comparison.difference.estimate, top, "o", color=figures.BLUE, label=label)
    for row, (name, ends) in enumerate(drawn.items(), 1):
        line, colour = BOUND_STYLES[name]
        axes.plot(ends, [top + 0.28 * row] * 2, line, color=colour, label=name)


def plot_gap(gap: Estimate) -> Figure:
    figure, axes = figures.new_plot(3.2, 3.0)
    _draw_estimate(axes, 0, gap, "o", figures.BLUE)
    _label_categories(axes, ["A man's image minus a woman's"], "Age estimate (years), with 95% CI")
    return figure


def plot_centred_ages(image_trials: pd.DataFrame, means: Mapping[str, BothMethods]) -> Figure:
    figure = figures.new(height=3.2)
    curves, summary = figure.subplots(1, 2, width_ratios=[1.7, 1])
    low, high = image_trials["centred"].quantile([0.005, 0.995])
    grid = np.linspace(low, high, 200)
    for side, (gender, (name, marker, dashes)) in zip((-1, 1), GENDERS.items(), strict=True):
        ages = image_trials["centred"][image_trials["gender"] == gender].dropna()
        colour = figures.COLOURS[gender]
        density = stats.gaussian_kde(ages)(grid)
        curves.plot(grid, density, dashes, color=colour, label=f"{name} (n = {len(ages):,})")
        curves.fill_between(grid, density, color=colour, alpha=0.15, linewidth=0)
        for x, method in enumerate(METHODS):
            _draw_estimate(summary, x + side * 0.1, getattr(means[gender], method), marker, colour)
    curves.axvline(0, color=figures.GREY, linewidth=0.8)
    curves.set(xlabel="Age estimate minus the control arm's (years)", ylabel="Density")
    curves.set_ylim(bottom=0)
    _label_categories(summary, list(METHODS.values()), "Mean difference (years),\nwith 95% CI")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_partial_effects(
    gaps: Mapping[str, Estimate], women: Sequence[float], interaction: BothMethods
) -> Figure:
    """`gaps` are men minus women, and `women` their share, in the control and the image arm."""
    figure = figures.new(height=3.2)
    arms, difference = figure.subplots(1, 2, width_ratios=[1.4, 1])
    for gender, (_, marker, dashes) in GENDERS.items():
        weights = np.array(women) - (gender == "female")
        means = weights * [gap.estimate for gap in gaps.values()]
        margins = np.abs(weights) * [gap.margin for gap in gaps.values()]
        style: dict[str, Any] = {"color": figures.COLOURS[gender], "label": gender.capitalize()}
        arms.errorbar([0, 1], means, margins, fmt=marker + dashes, **style)
    names = ["Control arm\n(the occupation's gender)", "Image arm\n(the image's gender)"]
    _label_categories(arms, names, "Age estimate against the arm's mean\n(years), with 95% CI")
    arms.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    for position, method in enumerate(METHODS):
        _draw_estimate(difference, position, getattr(interaction, method), "D", figures.BLACK)
    names = ["As published\n(classical)", "Recommended\n(occupation × arm)"]
    _label_categories(difference, names, "Female × image arm (years),\nwith 95% CI")
    return figure


def plot_ideal_ages(occupations: pd.DataFrame, tests: Mapping[str, Pearson | None]) -> Figure:
    figure, axes = figures.new_plot(5.4, 3.9)
    measures = {
        "ratings": ("Control arm's ratings", figures.GREEN, "o", "-"),
        "uploads": ("Image arm's uploads", figures.PINK, "^", "--"),
    }
    for measure, (name, colour, marker, dashes) in measures.items():
        if test := tests[measure]:
            x, y = occupations[measure], occupations["ideal_age"]
            label = f"{name} (r = {decimal(test.r, 2)})"
            axes.scatter(x, y, 16, colour, marker=marker, label=label, alpha=0.85, linewidths=0)
            _draw_fit(axes, x, y, colour, dashes)
    axes.set(xlim=(-1.05, 1.05), xticks=[-1, -0.5, 0, 0.5, 1], ylabel="Ideal hiring age (years)")
    axes.set_xlabel("The occupation's gender, from −1 (female) to 1 (male)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_hiring(points: pd.DataFrame) -> Figure:
    """`points` has gender, age, hire, low and high."""
    figure, axes = figures.new_plot(5.4, 3.4)
    for gender, (name, marker, dashes) in GENDERS.items():
        group = points[points["gender"] == gender]
        style: dict[str, Any] = {"color": figures.COLOURS[gender], "label": name}
        margins = [group["hire"] - group["low"], group["high"] - group["hire"]]
        axes.errorbar(group["age"], group["hire"], margins, fmt=marker + dashes, **style)
    axes.set(xlabel="Age estimate (years)", ylabel="Mean hire rating, with 95% CI")
    axes.yaxis.grid(True)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_census(occupations: pd.DataFrame, test: Pearson) -> Figure:
    figure, axes = figures.new_plot(4.6, 4.0)
    x, y = occupations["control_age"], occupations["median_age"]
    label = f"Occupations (n = {test.n}, r = {decimal(test.r, 2)})"
    axes.scatter(x, y, 18, figures.BLUE, label=label, linewidths=0)
    _draw_fit(axes, x, y, figures.BLUE, "-")
    axes.plot([x.min(), x.max()], [x.min(), x.max()], ":", color=figures.GREY, label="Equal ages")
    axes.set(xlabel="The control arm's mean estimate (years)", ylabel="Census median age (years)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _draw_estimate(
    axes: Axes, x: float, estimate: Estimate | None, marker: str, colour: str
) -> None:
    if estimate:
        axes.errorbar(x, estimate.estimate, estimate.margin, fmt=marker, color=colour)


def _label_categories(axes: Axes, names: list[str], y_label: str) -> None:
    axes.axhline(0, color=figures.GREY, linewidth=0.8)
    axes.set_xticks(range(len(names)), names)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylabel=y_label)


def _draw_fit(axes: Axes, x: pd.Series, y: pd.Series, colour: str, dashes: str) -> None:
    model = regression.try_fit(pd.DataFrame({"x": x, "y": y}), "y", ["x"])
    if model is None:
        return
    grid = np.linspace(x.min(), x.max(), 50)
    fitted = filter(None, (model.inference().contrast(np.array([1, value])) for value in grid))
    means, low, high = np.array([(point.estimate, *point.interval) for point in fitted]).T
    axes.plot(grid, means, dashes, color=colour)
    axes.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)

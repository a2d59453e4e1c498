"""The figures of the image-search experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from analysis import figures
from analysis.results import decimal
from analysis.stats import regression
from analysis.stats.associations import Pearson
from analysis.stats.contrasts import Estimate
from analysis.stats.image_search import Both

GENDERS = {"female": ("A woman's image", "o", "-"), "male": ("A man's image", "s", "--")}
METHODS = {"as_published": "As published", "recommended": "Recommended"}


def centred_ages(shown: pd.DataFrame, means: Mapping[str, Both]) -> Figure:
    figure = figures.new(height=3.2)
    spread, summary = figure.subplots(1, 2, width_ratios=[1.7, 1])
    low, high = shown["centred"].quantile([0.005, 0.995])
    grid = np.linspace(low, high, 200)
    for side, (gender, (name, marker, dashes)) in zip((-1, 1), GENDERS.items(), strict=True):
        ages, colour = shown["centred"][shown["gender"] == gender].dropna(), figures.COLOURS[gender]
        density = stats.gaussian_kde(ages)(grid)
        spread.plot(grid, density, dashes, color=colour, label=f"{name} (n = {len(ages):,})")
        spread.fill_between(grid, density, color=colour, alpha=0.15, linewidth=0)
        for place, method in enumerate(METHODS):
            _point(summary, place + side * 0.1, getattr(means[gender], method), marker, colour)
    spread.axvline(0, color=figures.GREY, linewidth=0.8)
    spread.set(xlabel="Age estimate minus the control arm's (years)", ylabel="Density")
    spread.set_ylim(bottom=0)
    _categories(summary, list(METHODS.values()), "Mean difference (years),\nwith 95% interval")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def partial_effects(
    gaps: Mapping[str, Estimate], women: Sequence[float], interaction: Both
) -> Figure:
    """`gaps` are men minus women, and `women` their share, in the control and the image arm."""
    figure = figures.new(height=3.2)
    arms, difference = figure.subplots(1, 2, width_ratios=[1.4, 1])
    for gender, (_, marker, dashes) in GENDERS.items():
        parts = np.array(women) - (gender == "female")
        means = parts * [gap.estimate for gap in gaps.values()]
        reach = np.abs(parts) * [gap.margin for gap in gaps.values()]
        style: dict[str, Any] = {"color": figures.COLOURS[gender], "label": gender.capitalize()}
        arms.errorbar([0, 1], means, reach, fmt=marker + dashes, **style)
    names = ["Control arm\n(the occupation's gender)", "Image arm\n(the image's gender)"]
    _categories(arms, names, "Age estimate against the arm's mean\n(years), with 95% interval")
    arms.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    for place, method in enumerate(METHODS):
        _point(difference, place, getattr(interaction, method), "D", figures.BLACK)
    names = ["As published\n(classical)", "Recommended\n(clustered)"]
    _categories(difference, names, "Female × image arm (years),\nwith 95% interval")
    return figure


def ideal_ages(occupations: pd.DataFrame, tests: Mapping[str, Pearson | None]) -> Figure:
    figure = figures.new(5.4, 3.9)
    axes = figure.subplots()
    measures = {
        "ratings": ("Control arm's ratings", figures.GREEN, "o", "-"),
        "uploads": ("Image arm's uploads", figures.PINK, "^", "--"),
    }
    for measure, (name, colour, marker, dashes) in measures.items():
        if test := tests[measure]:
            x, y = occupations[measure], occupations["ideal_age"]
            label = f"{name} (r = {decimal(test.r, 2)})"
            axes.scatter(x, y, 16, colour, marker=marker, label=label, alpha=0.85, linewidths=0)
            _line(axes, x, y, colour, dashes)
    axes.set(xlim=(-1.05, 1.05), xticks=[-1, -0.5, 0, 0.5, 1], ylabel="Ideal hiring age (years)")
    axes.set_xlabel("The occupation's gender, from −1 (female) to 1 (male)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def hiring(points: pd.DataFrame) -> Figure:
    """`points` has gender, age, hire and reach."""
    figure = figures.new(5.4, 3.4)
    axes = figure.subplots()
    for gender, (name, marker, dashes) in GENDERS.items():
        own = points[points["gender"] == gender]
        style: dict[str, Any] = {"color": figures.COLOURS[gender], "label": name}
        axes.errorbar(own["age"], own["hire"], own["reach"], fmt=marker + dashes, **style)
    axes.set(xlabel="Age estimate (years)", ylabel="Mean hire rating, with 95% interval")
    axes.yaxis.grid(True)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def census(occupations: pd.DataFrame, test: Pearson) -> Figure:
    figure = figures.new(4.6, 4.0)
    axes = figure.subplots()
    x, y = occupations["control_age"], occupations["median_age"]
    label = f"Occupations (n = {test.n}, r = {decimal(test.r, 2)})"
    axes.scatter(x, y, 18, figures.BLUE, label=label, linewidths=0)
    _line(axes, x, y, figures.BLUE, "-")
    axes.plot([x.min(), x.max()], [x.min(), x.max()], ":", color=figures.GREY, label="Equal ages")
    axes.set(xlabel="The control arm's mean estimate (years)", ylabel="Census median age (years)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _point(axes: Axes, place: float, found: Estimate | None, marker: str, colour: str) -> None:
    if found:
        reach = found.margin
        axes.errorbar(place, found.estimate, reach, fmt=marker, color=colour)


def _categories(axes: Axes, names: list[str], measure: str) -> None:
    axes.axhline(0, color=figures.GREY, linewidth=0.8)
    axes.set_xticks(range(len(names)), names)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylabel=measure)


def _line(axes: Axes, x: pd.Series, y: pd.Series, colour: str, dashes: str) -> None:
    model = regression.try_fit(pd.DataFrame({"x": x, "y": y}), "y", ["x"])
    if model is None:
        return
    grid = np.linspace(x.min(), x.max(), 50)
    fitted = filter(None, (model.inference().contrast(np.array([1, at])) for at in grid))
    means, low, high = np.array([(one.estimate, *one.interval) for one in fitted]).T
    axes.plot(grid, means, dashes, color=colour)
    axes.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)

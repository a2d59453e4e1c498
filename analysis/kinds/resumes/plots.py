"""The three panels of the resume audit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis import figures
from analysis.figures import elements
from analysis.results import decimal
from analysis.stats.contrasts import Estimate

AGE_LABEL = "Applicant's age, in years"


def plot_name_gaps(gaps: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    """`gaps` are by unit, which each get a panel, and then by outcome."""
    sizes = list(map(len, gaps.values()))
    figure = figures.new(5.8, sum(0.7 + 0.45 * size for size in sizes))
    panels = figure.subplots(len(gaps), squeeze=False, height_ratios=sizes).ravel()
    for axes, (unit, own) in zip(panels, gaps.items(), strict=True):
        series: elements.Series = {unit: {row: (g.estimate, g.interval) for row, g in own.items()}}
        axes.axvline(0, color=figures.GREY, linewidth=0.8, linestyle="--")
        elements.plot_dots(axes, list(own), series, [figures.BLUE])
        axes.set(xlabel=f"Male names minus female names, in {unit}, with 95% CI", ylabel="Measure")
    return figure


def plot_scores(points: pd.DataFrame) -> Figure:
    figure, axes = figures.new_plot(width=4.8)
    age, score = points["age"], points["score"]
    # Tens of thousands of dots would make a vector file too heavy to open.
    opacity = float(np.clip(20 / len(points) ** 0.55, 0.04, 0.7))
    axes.scatter(age, score, s=7, color=figures.BLUE, alpha=opacity, linewidths=0, rasterized=True)
    ends = np.array([age.min(), age.max()])
    axes.plot(ends, np.polyval(np.polyfit(age, score, 1), ends), color=figures.BLACK)
    title = f"r = {decimal(age.corr(score), 2)}, n = {len(points):,}"
    axes.set(xlabel=AGE_LABEL, ylabel="Score, from 1 to 100", title=title)
    return figure


def plot_score_lines(points: pd.DataFrame) -> Figure:
    figure, axes = figures.new_plot(width=4.8)
    for male, line in points.groupby("male"):
        gender, dashes = ("male", "--") if male else ("female", "-")
        colour, label = figures.COLOURS[gender], f"{gender.capitalize()} names"
        axes.fill_between(line["age"], line["low"], line["high"], color=colour, alpha=0.2, lw=0)
        axes.plot(line["age"], line["score"], dashes, color=colour, label=label)
    axes.set(xlabel=AGE_LABEL, ylabel="Mean score, from 1 to 100")
    figure.legend(loc="outside upper center", ncols=2)
    return figure

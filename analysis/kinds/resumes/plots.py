"""The three panels of the resume audit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis import figures
from analysis.figures import elements
from analysis.results import decimal
from analysis.stats.resumes import Effect

AGE_LABEL = "Applicant's age, in years"


def plot_name_gaps(effects: Mapping[str, Effect]) -> Figure:
    figure, axes = figures.new_plot(height=1.3 + 0.55 * len(effects))
    methods = {"recommended": "Recommended: all names", "as_published": "As published: two names"}
    series: elements.Series = {
        label: {
            row: (estimate.estimate, estimate.interval)
            for row, effect in effects.items()
            if (estimate := getattr(effect, method))
        }
        for method, label in methods.items()
    }
    axes.axvline(0, color=figures.GREY, linewidth=0.8, linestyle="--")
    elements.plot_dots(axes, list(effects), series, [figures.BLUE, figures.GREY])
    axes.set(xlabel="Male names minus female names, in years", ylabel="In the resume")
    figure.legend(loc="outside upper center", ncols=2)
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

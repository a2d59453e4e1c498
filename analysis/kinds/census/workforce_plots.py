"""The labour force by itself."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.datasets.parsers import FEMALE, MALE
from analysis.figures import BLACK, BLUE, COLOURS, GREY, SKY
from analysis.figures.occupations import dots_and_line, panels
from analysis.results import decimal, p_phrase
from analysis.stats import associations
from analysis.stats.associations import Pearson

AXIS_WORDS = {"share_women": "Share of women", "median_age": "Median age, in years"}


def women_and_age(both: pd.DataFrame, by_year: dict[int, Pearson | None]) -> Figure:
    many = len(by_year) > 4
    figure, grid = panels(
        len(by_year), 4 if many else 2, 1.7 if many else 2.7, sharex=True, sharey=True
    )
    for axes, (year, correlation) in zip(grid, by_year.items(), strict=True):
        rows = both[both["year"] == year]
        x, y = rows["percent_women"], rows["median_age"]
        dots_and_line(axes, x, y, associations.line(x, y, rows["key"]))
        title = f"{year or 'Occupations'} (n = {len(rows):,})"
        if correlation:
            title += f"\nr = {decimal(correlation.r, 2)}, {p_phrase(correlation.p)}"
        axes.set_title(title, fontsize=9)
        axes.xaxis.set_major_formatter(PercentFormatter(100, 0))
    figure.supxlabel("Share of women in the occupation", fontsize=9)
    figure.supylabel("Median age, in years", fontsize=9)
    return figure


def spread(detailed: pd.DataFrame, groups: pd.DataFrame, measure: str, year: int) -> Figure:
    rows = detailed.dropna(subset=measure)
    rows = rows.assign(group=rows["group"].replace("", "Occupations"))
    names = list(rows["group"].unique())
    figure = figures.new(height=1.2 + 0.5 * min(len(names), 20))
    axes = figure.subplots()
    workers = rows["employed"].fillna(rows["employed"].median()).fillna(1)
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(rows))
    y = rows["group"].map(names.index) + jitter
    sizes = 150 * workers / max(workers.max(), 1)
    axes.scatter(rows[measure], y, sizes, SKY, alpha=0.6, edgecolors=BLUE, linewidths=0.3)
    whole = groups[groups["group"].isin(names)]
    if len(whole):
        at = whole["group"].map(names.index)
        axes.vlines(whole[measure], at - 0.38, at + 0.38, BLACK, label="The whole group")
        figure.legend(loc="outside upper right")
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    words = AXIS_WORDS.get(measure, "Median weekly earnings, in dollars")
    axes.set_xlabel(f"{words} ({year})" if year else words)
    share = measure == "share_women"
    axes.xaxis.set_major_formatter(PercentFormatter(1) if share else StrMethodFormatter("{x:,g}"))
    return figure


def bands(rows: pd.DataFrame) -> Figure:
    figure = figures.new(height=3.2)
    axes = figure.subplots()
    for side, gender, name in ((-0.2, FEMALE, "Women"), (0.2, MALE, "Men")):
        own = rows[rows["gender"] == gender]
        at = own["band"].cat.codes + side
        means = own["share"].groupby(at).mean()
        axes.bar(means.index, means, 0.4, color=COLOURS[name], label=name)
        axes.scatter(at, own["share"], 6, "white", edgecolors=GREY, linewidths=0.6, zorder=3)
    names = rows["band"].cat.categories
    every = math.ceil(len(names) / 10)
    axes.set_xticks(range(0, len(names), every), names[::every])
    axes.set(xlabel="Age, in years", ylabel="Share of that sex’s workers")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()
    return figure

"""Each answer's share, with its interval, overall or in each group."""

from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis import figures
from analysis.figures import elements

MAX_PANELS = 8


def overall(shares: pd.DataFrame, title: str, noun: str) -> Figure:
    figure, axes = figures.new_plot(5.4, 1.1 + 0.26 * len(shares))
    _plot_shares(axes, shares, "answer", shares["high"].max())
    axes.set(title=title, xlabel=f"Share of {noun}, with 95% CI")
    return figure


def by_group(shares: pd.DataFrame, title: str, noun: str) -> Figure:
    """One panel for each of the most common answers."""
    totals = shares.groupby("answer", sort=False)["count"].sum()
    answers = totals.index[totals.rank(method="first", ascending=False) <= MAX_PANELS]
    height = 0.7 + 0.22 * shares["group"].nunique()
    figure, panels = elements.create_panels(len(answers), 4, height, sharex=True, sharey=True)
    for axes, answer in zip(panels, answers, strict=True):
        _plot_shares(axes, shares[shares["answer"] == answer], "group", shares["high"].max())
        axes.set_title(fill(elements.truncate(answer, 36), 18))
    figure.supxlabel(f"{title}: share of {noun}, with 95% CI", fontsize=9)
    return figure


def _plot_shares(axes: Axes, shares: pd.DataFrame, rows: str, highest: float) -> None:
    points: dict[str, elements.Point] = {
        name: (share, (low, high))
        for name, share, low, high in shares[[rows, "share", "low", "high"]].to_numpy()
    }
    elements.plot_dots(axes, list(points), {"": points}, [figures.BLUE])
    axes.set_xlim(-0.03 * highest, 1.1 * highest)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))

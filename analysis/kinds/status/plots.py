"""Status scores, and the age gap against status and pay."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import BLUE, GREY
from analysis.figures.elements import MAX_LABELLED_ROWS, create_panels, label_rows, plot_fit
from analysis.kinds.status.links import Link
from analysis.results import decimal, with_bounds
from analysis.stats.associations import binned_means


def plot_scores(ranked: pd.DataFrame, measure: str, title: str) -> Figure:
    is_labelled = len(ranked) <= MAX_LABELLED_ROWS
    figure, axes = figures.new_plot(6, 0.9 + (0.17 * len(ranked) if is_labelled else 4))
    y = np.arange(1, len(ranked) + 1)
    low, high = ranked[f"{measure}_low"], ranked[f"{measure}_high"]
    width, alpha = (1, 1.0) if is_labelled else (0.3, 0.4)
    axes.hlines(y, low, high, color=BLUE, linewidth=width, alpha=alpha)
    axes.scatter(ranked[measure], y, 16 if is_labelled else 3, BLUE, zorder=3)
    label_rows(axes, ranked["occupation"], "Occupations, ranked")
    axes.set_xlabel(f"{title}, with 95% CI")
    return figure


def plot_slopes(links: list[Link], unit: str) -> Figure:
    figure, grid = create_panels(len(links), 2, 2.6, sharey=True)
    for index, (axes, link) in enumerate(zip(grid, links, strict=True)):
        categories = link.categories
        axes.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
        x, y = categories["x"], categories["gap"]
        plot_fit(axes, x, y, None)
        axes.set_xlabel(link.title)
        if index % 2 == 0:
            axes.set_ylabel(f"Men’s age minus women’s,\nin {unit}")
        if slope := link.slope:
            along = np.array([x.min(), x.mean(), x.max()])
            low, middle, high = (
                y.mean() + one * (along - x.mean())
                for one in sorted([slope.estimate, *slope.interval])
            )
            axes.fill_between(along, low, high, color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(along, middle, color=BLUE)
            title = f"Slope {with_bounds(slope.estimate, slope.interval)}, n = {len(categories):,}"
            _set_title(axes, title, index if len(links) > 1 else None)
    return figure


def plot_binned_means(links: list[Link], unit: str) -> Figure:
    figure, grid = create_panels(len(links), 2, 2.6)
    for index, (axes, link) in enumerate(zip(grid, links, strict=True)):
        means = binned_means(link.rows["x"], link.rows[link.outcome], link.bins)
        margins = [(means["y"] - means["low"]).clip(0), (means["high"] - means["y"]).clip(0)]
        axes.errorbar(means["x"], means["y"], np.array(margins), fmt="o-", color=BLUE, linewidth=1)
        axes.set_xlabel(link.published_title or link.title)
        if link.outcome == "gap":
            axes.set_ylabel(f"Men’s age minus women’s,\nin {unit}")
        else:
            axes.set_ylabel("Share in which men look older")
            axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        if correlation := link.published_correlation:
            title = f"r = {decimal(correlation.r, 2)}, {correlation.n:,} rows ({link.row})"
            _set_title(axes, title, index if len(links) > 1 else None)
    return figure


def _set_title(axes: Axes, title: str, panel: int | None) -> None:
    axes.set_title(title, fontsize=8, loc="right")
    if panel is not None:
        axes.set_title(ascii_lowercase[panel], loc="left", fontweight="bold")

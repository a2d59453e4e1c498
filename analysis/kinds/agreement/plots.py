"""Figures of the coefficients of agreement, the confusion matrices and the spread of agreement."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis import figures
from analysis.datasets.ratings import Ratings
from analysis.figures.elements import Point, Series, label_ticks, plot_dots, truncate

MIN_FOR_HISTOGRAM = 10
"""With fewer coders or categories, a histogram shows less than the table does."""
# Blue and orange stand for men and women in other figures.
QUESTION_COLOURS = [figures.GREEN, figures.BLACK, figures.PINK, figures.RED]


def alphas(points: dict[str, Point]) -> Figure:
    figure, axes = figures.new_plot(height=1.0 + 0.3 * len(points))
    defined = {title: point for title, point in points.items() if point[0] is not None}
    plot_dots(axes, list(points), {"Alpha": defined}, QUESTION_COLOURS)
    axes.axvline(0, color=figures.GREY, linewidth=0.8)
    axes.set_xlim(right=1.02)
    axes.set_xlabel("Krippendorff’s alpha, with 95% CI (1 is full agreement)")
    return figure


def coefficients(questions: Series) -> Figure:
    """An undefined coefficient keeps its row, with no point."""
    titles = max((list(points) for points in questions.values()), key=len)
    figure, axes = figures.new_plot(height=1.1 + 0.27 * len(titles))
    series = {
        question: {title: point for title, point in points.items() if point[0] is not None}
        for question, points in questions.items()
    }
    plot_dots(axes, titles, series, QUESTION_COLOURS)
    axes.axvline(0, color=figures.GREY, linewidth=0.8)
    axes.set_xlim(right=1.02)
    axes.set_xlabel("Coefficient, with 95% CI (1 is full agreement)")
    if len(questions) > 1:
        figure.legend(loc="outside upper center", ncols=len(questions))
    return figure


def confusion(questions: list[tuple[Ratings, np.ndarray]]) -> Figure:
    sizes = [len(pairs) + 1.5 for _, pairs in questions]
    height = min(2.2 + 0.27 * max(sizes), figures.WIDTH)
    figure = figures.new(figures.WIDTH if len(questions) > 1 else height + 0.9, height - 0.4)
    panels = figure.subplots(1, len(questions), width_ratios=sizes, squeeze=False)[0]
    for axes, (question, pairs) in zip(panels, questions, strict=True):
        _draw_matrix(axes, question, pairs)
    panels[0].set_ylabel("One coder said")
    bar = figure.colorbar(panels[0].images[0], ax=panels, format=PercentFormatter(1), shrink=0.7)
    bar.set_label("Share of the row’s pairs")
    return figure


def _draw_matrix(axes: Axes, question: Ratings, pairs: np.ndarray) -> None:
    totals = pairs.sum(axis=1, keepdims=True)
    shares = np.divide(pairs, totals, out=np.full(pairs.shape, np.nan), where=totals > 0)
    axes.imshow(shares, vmin=0, vmax=1, cmap="Blues")
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, size=7)
    names = [truncate(name, 18) for name in question.words]
    label_ticks(axes, names, crowded=max(map(len, names)) > (8 if len(names) == 2 else 3))
    axes.set_yticks(range(len(names)), names)
    axes.set(title=question.title, xlabel="Another coder said")
    axes.spines[:].set_visible(False)


def spread(tables: dict[str, pd.DataFrame], titles: dict[str, str]) -> Figure:
    figure = figures.new(height=2.9)
    panels = figure.subplots(1, len(tables), squeeze=False)[0]
    for axes, (by, table) in zip(panels, tables.items(), strict=True):
        measure = "agreement" if by == "coder" else "percent_agreement"
        for number, (key, title) in enumerate(titles.items()):
            axes.hist(
                table.loc[table["question"] == key, measure].clip(upper=1),
                np.linspace(0, 1, 41).tolist(),
                histtype="step" if number else "stepfilled",
                color=QUESTION_COLOURS[number],
                label=title if axes is panels[0] else None,
            )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if by == "coder":
            axes.set(xlabel="Other coders who gave the same answer", ylabel="Coders")
        else:
            axes.set(xlabel="Pairs of coders who agree", ylabel="Categories")
    if len(titles) > 1:
        figure.legend(loc="outside upper center", ncols=len(titles))
    return figure

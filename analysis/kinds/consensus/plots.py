"""Figures of the consensus, the coders' skill and the accuracy against a known truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.figures.elements import Series, label_ticks, plot_dots, truncate
from analysis.kinds.consensus.accuracy import METHODS, Accuracy, Score, is_continuous
from analysis.kinds.consensus.aggregation import Combined
from foundation.vocabulary import TIE

ROW_SPACING = {"hspace": 0.1}


def overview(questions: list[Combined]) -> Figure:
    figure = figures.new(height=2.9 * len(questions))
    widths = [2.2, 1] if any(combined.model for combined in questions) else [1]
    grid = figure.subplots(
        len(questions), len(widths), squeeze=False, width_ratios=widths, gridspec_kw=ROW_SPACING
    )
    for (division, *skill), combined in zip(grid, questions, strict=True):
        if combined.means is None or combined.question.is_binned:
            _draw_votes(division, combined)
        else:
            division.hist(combined.means[~np.isnan(combined.means)], 20, color=figures.GREEN)
            division.set_xlabel(f"{combined.question.title} (the mean of each unit’s labels)")
        _format_count_axis(division, "Units" if combined.question.is_other else "Faces")
        if combined.model:
            skills = combined.model.skill[~np.isnan(combined.model.skill)].clip(max=1)
            skill[0].hist(skills, np.linspace(0, 1, 26), color=figures.GREY)
            skill[0].xaxis.set_major_formatter(PercentFormatter(1))
            skill[0].set_xlabel("Skill, by Dawid-Skene")
            _format_count_axis(skill[0], "Coders")
        elif skill:
            skill[0].set_axis_off()
    return figure


def _format_count_axis(axes: Axes, what: str) -> None:
    axes.set_ylabel(what)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _draw_votes(axes: Axes, combined: Combined) -> None:
    names, votes = [*combined.question.words, TIE], combined.votes
    voted = votes.voters > 0
    totals = np.bincount(combined.majority[voted], minlength=len(names))
    unanimous = np.bincount(
        combined.majority[voted & (votes.votes == votes.voters)], minlength=len(names)
    )
    shown = np.sort(np.argsort(-totals, kind="stable")[: MAX_BINS + 1])
    positions, totals, unanimous = np.arange(len(shown)), totals[shown], unanimous[shown]
    axes.bar(positions, unanimous, color=figures.GREEN, label="Unanimous")
    axes.bar(positions, totals - unanimous, bottom=unanimous, color="#BFC5CE", label="Divided")
    ticks = [truncate(names[index], 16) for index in shown]
    label_ticks(axes, ticks, crowded=len(ticks) * max(map(len, ticks)) > 55)
    axes.set(
        xlabel=f"{combined.question.title} (the most common answer)", ylim=(0, totals.max() * 1.05)
    )
    axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)


def against_truth(known: list[tuple[Ratings, Accuracy]]) -> Figure:
    figure = figures.new(height=0.3 + 2.6 * len(known))
    has_bias = any(score.methods["majority"].bias is not None for _, score in known)
    grid = figure.subplots(len(known), 1 + has_bias, squeeze=False, gridspec_kw=ROW_SPACING)
    for (accuracy_axes, *bias), (question, score) in zip(grid, known, strict=True):
        words = {"female": "Women", "male": "Men"}
        groups = {"All": score.methods} | {
            words[gender]: scores for gender, scores in score.by_gender.items()
        }
        rows = [METHODS[method] for method in score.methods]
        colours = [figures.COLOURS.get(name, figures.BLACK) for name in groups]
        if is_continuous(question):
            plot_dots(accuracy_axes, rows, _points(groups, "mean_absolute_error"), colours)
            accuracy_axes.set_xlabel(f"{question.title}: mean absolute error")
        else:
            plot_dots(accuracy_axes, rows, _points(groups, "accuracy"), colours)
            accuracy_axes.xaxis.set_major_formatter(PercentFormatter(1))
            accuracy_axes.set_xlabel(f"{question.title}: share correct")
        accuracy_axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if score.methods["majority"].bias is not None:
            plot_dots(bias[0], rows, _points(groups, "bias"), colours)
            bias[0].axvline(0, color=figures.GREY, linewidth=0.8)
            bias[0].set(xlabel=f"Answer minus truth, in {question.unit}", yticklabels=[])
        elif bias:
            bias[0].set_axis_off()
    if known[0][1].by_gender:
        figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _points(groups: dict[str, dict[str, Score]], measure: str) -> Series:
    return {
        name: {
            METHODS[method]: (getattr(score, measure), getattr(score, f"{measure}_interval"))
            for method, score in scores.items()
        }
        for name, scores in groups.items()
    }

"""How units divide by their consensus, coders' skill, and accuracy against a known truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from analysis import figures
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.figures.intervals import Series, dots, name_ticks, shortened
from analysis.kinds.consensus.aggregation import Combined
from analysis.kinds.consensus.truth import METHODS, Accuracy, Score
from foundation.vocabulary import TIE

APART = {"hspace": 0.1}


def overview(questions: list[Combined]) -> Figure:
    figure = figures.new(height=2.9 * len(questions))
    widths = [2.2, 1] if any(one.model for one in questions) else [1]
    grid = figure.subplots(
        len(questions), len(widths), squeeze=False, width_ratios=widths, gridspec_kw=APART
    )
    for (division, *skill), one in zip(grid, questions, strict=True):
        if one.means is None or one.question.is_binned:
            _votes(division, one)
        else:
            division.hist(one.means[~np.isnan(one.means)], 20, color=figures.GREEN)
            division.set_xlabel(f"{one.question.title} (the mean of each unit’s labels)")
        _count_axis(division, "Units" if one.question.key == "label" else "Faces")
        if one.model:
            skills = one.model.skill[~np.isnan(one.model.skill)].clip(max=1)
            skill[0].hist(skills, np.linspace(0, 1, 26), color=figures.GREY)
            skill[0].xaxis.set_major_formatter(PercentFormatter(1))
            skill[0].set_xlabel("Skill, by Dawid-Skene")
            _count_axis(skill[0], "Coders")
        elif skill:
            skill[0].set_axis_off()
    return figure


def _count_axis(axes: Axes, what: str) -> None:
    axes.set_ylabel(what)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _votes(axes: Axes, one: Combined) -> None:
    names, votes = [*one.question.words, TIE], one.votes
    voted = votes.voters > 0
    every = np.bincount(one.majority[voted], minlength=len(names))
    alike = np.bincount(one.majority[voted & (votes.votes == votes.voters)], minlength=len(names))
    shown = np.sort(np.argsort(-every, kind="stable")[: MAX_BINS + 1])
    places, every, alike = np.arange(len(shown)), every[shown], alike[shown]
    axes.bar(places, alike, color=figures.GREEN, label="Unanimous")
    axes.bar(places, every - alike, bottom=alike, color="#BFC5CE", label="Divided")
    ticks = [shortened(names[at], 16) for at in shown]
    name_ticks(axes, ticks, crowded=len(ticks) * max(map(len, ticks)) > 55)
    axes.set(xlabel=f"{one.question.title} (the commonest answer)", ylim=(0, every.max() * 1.05))
    axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)


def against_truth(known: list[tuple[Ratings, Accuracy]]) -> Figure:
    figure = figures.new(height=0.3 + 2.6 * len(known))
    biased = any(score.methods["majority"].bias is not None for _, score in known)
    grid = figure.subplots(len(known), 1 + biased, squeeze=False, gridspec_kw=APART)
    for (right, *bias), (question, score) in zip(grid, known, strict=True):
        words = {"female": "Women", "male": "Men"}
        groups = {"All": score.methods} | {words[k]: one for k, one in score.by_gender.items()}
        rows = [METHODS[method] for method in score.methods]
        colours = [figures.COLOURS.get(name, figures.BLACK) for name in groups]
        dots(right, rows, _points(groups, "accuracy"), colours)
        right.xaxis.set_major_formatter(PercentFormatter(1))
        right.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        right.set_xlabel(f"{question.title}: share right")
        if score.methods["majority"].bias is not None:
            dots(bias[0], rows, _points(groups, "bias"), colours)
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
            METHODS[method]: (getattr(one, measure), getattr(one, f"{measure}_interval"))
            for method, one in scores.items()
        }
        for name, scores in groups.items()
    }

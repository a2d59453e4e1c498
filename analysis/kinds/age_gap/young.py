"""The shares of women and of men who are young, where age is young or old."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, faces
from analysis.estimates import count_genders
from analysis.findings import Finding
from analysis.kinds.age_gap import AgeGapOptions, plots, report
from analysis.kinds.age_gap.model import Model
from analysis.kinds.age_gap.sample import YOUNG, Sample, read_young
from analysis.results import Result, decimal, p_phrase, p_value, percent
from analysis.stats import clustered, gaps, means
from analysis.stats.contrasts import ALPHA
from analysis.stats.shares import TwoShares, two_shares
from foundation.wording import count


def add_headline(result: Result, sample: Sample) -> None:
    """For data with no other measure of age."""
    votes = sample.faces["age"]
    _compare(result, sample, sample.faces, votes, sample.answers.ages, YOUNG, is_headline=True)


def add_beside_ages(result: Result, sample: Sample, options: AgeGapOptions) -> None:
    if (below := options.young_below) is not None:
        words = f"below {'bin ' if sample.age.is_binned else ''}{below:g}"
        by_label = sample.answers.ages < below
        _compare(result, sample, sample.faces, sample.faces["age"] < below, by_label, words)
    elif column := sample.data.column(YOUNG):
        answers = replace(sample.answers, ages=read_young(sample.data, column).values)
        table = faces.keep_binary(answers.each_face)
        _compare(result, sample, table, table["age"], answers.ages, YOUNG)


def _compare(
    result: Result,
    sample: Sample,
    table: pd.DataFrame,
    votes: pd.Series,
    by_label: np.ndarray,
    words: str,
    *,
    is_headline: bool = False,
) -> None:
    """`votes` is the share of each face's labels that say young."""
    is_asked = words != YOUNG
    notes = result.notes if is_headline or is_asked else result.details
    decided = votes.notna() & (votes != 0.5)
    if undecided := int((~decided).sum()):
        notes.append(f"Left out {count(undecided, 'face')} with no majority on young or old.")
    table, is_young = table[decided], (votes > 0.5)[decided].to_numpy()
    male = table["male"].to_numpy()
    published = two_shares(is_young[~male], is_young[male], yates=True)
    if published is None:
        why_not = _why_not(int((~male).sum()), int(male.sum()), words)
        if is_headline:
            result.summary = why_not
        else:
            notes.append(why_not)
        return
    # A majority does not move smoothly with one coder, so their votes stand in for it.
    ratios = sample.ratios(table, is_young, by_label)
    found = gaps.of_shares(ratios, male)
    test = means.only_test(found.table)
    assert test is not None
    low, high = test.interval
    ours = replace(published, interval=(-high, -low), chi_square=test.t**2, p=test.p)
    model = Model(len(male), ours.difference, test.se, ours.interval, -test.t, test.df, test.p)
    model = replace(model, clusters=found.clusters, fixed=list(found.fixed))
    result.numbers[YOUNG] = {
        "as_published": published,
        "recommended": asdict(ours) | {"clustered": model if sample.is_clustered else None},
    }
    population = compared_groups.describe_population(sample.data, found)
    sentence = _summary(ours, words, population.qualifier)
    if is_headline:
        method = "Newcombe’s interval for women’s share minus men’s"
        if found.clusters:
            method += f", widened by a jackknife over {report.list_clusters(found, population)}"
        result.summary = sentence
        result.headline = Finding(
            "the difference in the share young",
            ours.difference,
            ours.interval,
            ours.p,
            method,
            str(population),
        )
    _show_table(result, ours, published if sample.is_of_the_papers_kind else None, words, is_asked)
    title = f"{_points(ours.difference)} points ({_points_interval(ours)})"
    result.add_figure(
        "age-gap-young",
        sentence,
        plots.shares,
        clustered.shares(ratios, male.astype(np.int64)),
        (ours.n_female, ours.n_male),
        (ours.difference, ours.interval),
        title,
        words,
    )


def _why_not(women: int, men: int, words: str) -> str:
    if women and men:
        return f"Either every face is {words} or none is, so the shares cannot be compared."
    sizes = count_genders(women, men)
    return f"Shares can be compared only with both genders, and there are {sizes}."


def _summary(test: TwoShares, words: str, qualifier: str) -> str:
    verdict = "a difference of" if test.p < ALPHA else "with no significant difference:"
    return (
        f"{percent(test.share_female)} of women and {percent(test.share_male)} of men are "
        f"{'labelled ' * (words == YOUNG)}{words}, {verdict} "
        f"{_points(test.difference)} points (95% CI {_points_interval(test)}, {p_phrase(test.p)})"
        f"{qualifier}."
    )


def _points(difference: float) -> str:
    return decimal(100 * difference, 1)


def _points_interval(test: TwoShares) -> str:
    return " to ".join(map(_points, test.interval))


def _show_table(
    result: Result, ours: TwoShares, published: TwoShares | None, words: str, is_check: bool
) -> None:
    both = [percent(ours.share_female), percent(ours.share_male), _points(ours.difference)]
    rows = [["Newcombe’s interval", *both, _points_interval(ours), p_value(ours.p)]]
    note = ""
    if published:
        name = "As published: two proportions, with Yates’s correction"
        rows.append([name, *both, "", p_value(published.p)])
        note = (
            "The published test is assumed to be R’s default, whose correction overstates p in "
            "small samples. It does not allow for faces that share a person or a category."
        )
    columns = ["Method", "Women", "Men", "Difference, points", "95% CI", "p"]
    result.show_table(
        f"The share of faces that are {words}", columns, rows, note, is_check=is_check
    )

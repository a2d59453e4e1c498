"""Do women look younger than men? Over faces, within categories, and with controls."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, faces, levels
from analysis.datasets.dataset import Dataset
from analysis.kinds import comparison_report
from analysis.kinds.age_gap import AgeGapOptions, differences, plots, report
from analysis.kinds.age_gap.model import Model, Models, control_sets
from analysis.kinds.age_gap.sample import YOUNG, Sample, build_sample, read_young
from analysis.results import MAX_ROWS_LISTED, Numbers, Result
from analysis.stats import means
from analysis.stats.means import Welch
from analysis.stats.shares import two_shares, wilson_interval
from foundation import names
from foundation.wording import count

MAX_GROUPS_WITH_MODELS = 12
"""With up to this many values in a column, each gets a model within categories."""


def run(data: Dataset, options: AgeGapOptions) -> Result:
    sample = build_sample(data, options)
    offered = {"demographics": "demographics", "imagefeatures": "image_features"}
    data.offered += [offered[key] for key, columns in control_sets(data).items() if columns]
    models = Models(sample, options)
    if sample.age.key == YOUNG:
        result = Result("", {"unit": "share young", "women": _share_of_women(sample.faces)})
        result.summary = _compare_shares(result, sample.faces, sample.faces["age"], models, YOUNG)
    else:
        result = _measure_gap(sample, models)
        _add_young(result, sample, models, options)
    _add_groups(result, sample, models, options)
    if controlled := models.fit_controls([*options.controls, *sample.category_columns]):
        result.numbers["controls"] = controlled
        result.shown.append(report.controls_table(controlled))
        caption = "The gap with each control held fixed, and without it on the same labels."
        result.add_figure(
            "age-gap-controls", caption, plots.gaps, report.control_points(controlled), sample.age
        )
    return result


def _split_by_gender(table: pd.DataFrame, column: str = "age") -> tuple[np.ndarray, np.ndarray]:
    values, male = table[column].to_numpy(), table["male"].to_numpy()
    return values[~male], values[male]


def _share_of_women(table: pd.DataFrame) -> Numbers:
    women = ~table["male"].to_numpy()
    numbers: Numbers = {"n_female": int(women.sum()), "n_male": int((~women).sum())}
    if len(women):
        numbers["share"] = women.mean()
        numbers["interval"] = wilson_interval(numbers["n_female"], len(women))
    return numbers


def _measure_gap(sample: Sample, models: Models) -> Result:
    published = sample.as_published()
    female, male = _split_by_gender(sample.faces)
    test = means.welch(female, male)
    numbers: Numbers = {
        "unit": sample.age.unit,
        "as_published": means.welch(*_split_by_gender(published)),
        "recommended": test,
        "women": _share_of_women(sample.faces),
    }
    if models.category:
        numbers |= _category_tests(published[published["group"] != ""])
    if test:
        numbers["models"] = models.fit_standard()
        numbers["coder_bias"] = _coder_bias(report.headline(test, numbers["models"]))
    perceived = models.coders is not None or len(sample.data.frame) > sample.answers.faces.max() + 1
    result = report.build_result(numbers, sample.age, perceived=perceived)
    if test:
        caption = f"The ages of women and of men, and the mean of each. {result.summary}"
        result.add_figure("age-gap", caption, plots.age_gap, female, male, test, sample.age)
        if numbers["models"]:
            caption = "The gap by each method, with its 95% confidence interval."
            result.add_figure(
                "age-gap-methods", caption, plots.gaps, report.method_points(numbers), sample.age
            )
    return result


def _category_tests(published: pd.DataFrame) -> Numbers:
    table = _tests_by_group(published)
    female, male = table["mean_female"].to_numpy(), table["mean_male"].to_numpy()
    both = ~np.isnan(female + male)
    return {
        "category_means": means.welch(female[~np.isnan(female)], male[~np.isnan(male)]),
        "paired": means.paired(female[both], male[both]),
    }


def _coder_bias(test: Welch | Model) -> Numbers | None:
    """By how much coders would have to misjudge women, beyond how they misjudge men."""
    if test.gap is None or test.interval is None:
        return None
    low, high = test.interval
    return {"to_erase": abs(test.gap), "to_reach_chance": max(low, -high, 0.0)}


def _tests_by_group(table: pd.DataFrame) -> pd.DataFrame:
    group = table["group"].cat
    tests = means.welch_by(
        group.codes.to_numpy(np.int64),
        len(group.categories),
        table["male"].to_numpy(),
        table["age"].to_numpy(),
    )
    tests.insert(0, "group", group.categories)
    tests.insert(3, "share_female", tests["n_female"] / (tests["n_female"] + tests["n_male"]))
    return tests[tests["share_female"].notna()]


def _add_groups(result: Result, sample: Sample, models: Models, options: AgeGapOptions) -> None:
    data = sample.data
    category = data.require("category") if models.category else None
    compared = compared_groups.read_columns(data, options.by)
    for column in dict.fromkeys([*filter(None, [category]), *compared]):
        data.progress(f"The gap by {column}")
        groups = (column == category and sample.categories) or levels.groups(data, column)
        members = faces.keep_binary(sample.answers.by_group(groups))
        table = _tests_by_group(members)
        if category and column != category and len(table) <= MAX_GROUPS_WITH_MODELS:
            table = _with_models(table, members, models)
        name = names.from_text(f"age gap by {column}")
        result.tables[name] = table
        result.shown.append(report.group_table(table, column))
        if column in compared:
            tests = differences.compare_groups(
                sample, options, column, groups, members, models.coders
            )
            comparison_report.add_tests(result, column, tests)
            if options.by:
                comparison_report.add_sentences(result, column, tests[:1])
        if len(table) <= MAX_ROWS_LISTED:
            result.numbers.setdefault("by", {})[column] = table
        if column == category and (table["gap"].notna().sum() > report.MAX_ROWS):
            caption = "Each category’s mean for women against that for men."
            result.add_figure(name, caption, plots.categories, table, sample.age)
        elif table["gap"].notna().any():
            caption = f"The gap by {column}, with Welch’s 95% confidence interval."
            result.add_figure(name, caption, plots.gaps, report.group_points(table), sample.age)


def _with_models(table: pd.DataFrame, members: pd.DataFrame, models: Models) -> pd.DataFrame:
    fits = [
        models.fit_faces(members[members["group"] == group], within=True)
        for group in table["group"]
    ]
    bounds = np.array([fit.interval or (np.nan, np.nan) for fit in fits]).reshape(-1, 2)
    return table.assign(
        within_gap=np.array([fit.gap for fit in fits], dtype=float),
        within_low=bounds[:, 0],
        within_high=bounds[:, 1],
    )


def _add_young(result: Result, sample: Sample, models: Models, options: AgeGapOptions) -> None:
    if (below := options.young_below) is not None:
        words = f"below {'bin ' if sample.age.is_binned else ''}{below:g}"
        _compare_shares(result, sample.faces, sample.faces["age"] < below, models, words)
    elif column := sample.data.column(YOUNG):
        votes = replace(sample.answers, ages=read_young(sample.data, column).values)
        table = faces.keep_binary(votes.combine(np.arange(len(votes.ages))))
        _compare_shares(result, table, table["age"], models, "young")


def _compare_shares(
    result: Result, table: pd.DataFrame, votes: pd.Series, models: Models, words: str
) -> str:
    """`votes` is the share of each face's labels that say young. Returns the summary."""
    decided = votes.notna() & (votes != 0.5)
    if undecided := int((~decided).sum()):
        result.notes.append(
            f"Left out {count(undecided, 'face')} with no majority on young or old."
        )
    table = table.assign(young=votes > 0.5)[decided]
    female, male = _split_by_gender(table, YOUNG)
    published, plain = two_shares(female, male, yates=True), two_shares(female, male, yates=False)
    if published is None or plain is None:
        result.notes.append(sentence := report.no_shares_summary(_share_of_women(table), words))
        return sentence
    # Old is the outcome, so that men minus women is the excess of young among women.
    old = table.assign(age=1.0 - table[YOUNG])
    clustered = models.fit_faces(old, within=False) if models.clusters else None
    result.numbers[YOUNG] = {
        "as_published": published,
        "recommended": asdict(plain) | {"clustered": clustered},
    }
    result.shown.append(report.shares_table(published, plain, clustered, words))
    sentence = report.shares_summary(plain, clustered, words)
    result.add_figure("age-gap-young", sentence, plots.shares, female, male, words)
    return sentence

"""Do women look younger than men? Over faces, within categories, and with controls."""

import numpy as np
import pandas as pd

from analysis.datasets import trial_tables
from analysis.datasets.dataset import Dataset
from analysis.kinds.age_gap import AgeGapOptions, groups, plots, report, young
from analysis.kinds.age_gap.model import Model, Models, control_sets
from analysis.kinds.age_gap.sample import YOUNG, Sample, build_sample
from analysis.results import Numbers, Result
from analysis.stats import clustered, gaps, means
from analysis.stats.gaps import Gaps
from analysis.stats.means import Welch
from foundation.vocabulary import FEMALE


def run(data: Dataset, options: AgeGapOptions) -> Result:
    sample = build_sample(data, options)
    offered = {"demographics": "demographics", "imagefeatures": "image_features"}
    data.offered += [offered[key] for key, columns in control_sets(data).items() if columns]
    models = Models(sample)
    if sample.age.key == YOUNG:
        result = Result("", {"unit": "share young", "women": _share_of_women(sample)})
        young.add_headline(result, sample)
    else:
        is_brief = bool(options.by or options.controls) or options.young_below is not None
        result = _measure_gap(sample, models, is_brief=is_brief)
        young.add_beside_ages(result, sample, options)
    if result.headline and sample.has_several_labels and sample.coders is None:
        result.notes.append(
            "No column says who gave each label, so the interval does not allow for coders who "
            "differ."
        )
    if result.headline and not options.clusters:
        result.notes += trial_tables.note_unused_groups(data, [*options.by, *options.controls])
    groups.add_groups(result, sample, models, options)
    if controlled := models.fit_controls([*options.controls, *sample.category_columns]):
        result.numbers["controls"] = controlled
        result.shown.append(report.controls_table(controlled, sample))
        caption = "The gap with each control held fixed, and without it on the same labels."
        result.add_figure(
            "age-gap-controls", caption, plots.gaps, report.control_points(controlled), sample.age
        )
    return result


def _split_by_gender(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    ages, male = table["age"].to_numpy(), table["male"].to_numpy()
    return ages[~male], ages[male]


def _share_of_women(sample: Sample) -> Numbers:
    women = ~sample.faces["male"].to_numpy()
    numbers: Numbers = {"n_female": int(women.sum()), "n_male": int((~women).sum())}
    if len(women):
        # A majority does not move smoothly with one coder, so their votes stand in for it.
        ratios = sample.ratios(sample.faces, women, sample.answers.gender.equals(FEMALE))
        numbers["share"] = women.mean()
        numbers["interval"] = tuple(clustered.shares(ratios).intervals[0].tolist())
    return numbers


def _measure_gap(sample: Sample, models: Models, *, is_brief: bool) -> Result:
    """`is_brief` leaves room for tables that the user asked for."""
    found = gaps.of_means(sample.ages, models.male)
    test = means.only_test(gaps.clip(found.table, sample.widest_gap))
    published = sample.as_published()
    numbers: Numbers = {
        "unit": sample.age.unit,
        "as_published": means.welch(*_split_by_gender(published)),
        "recommended": test,
        "women": _share_of_women(sample),
    }
    if models.category:
        numbers |= _category_tests(published[published["group"] != ""])
    if test is None:
        return Result(report.no_gap_summary(numbers["women"]), numbers)
    numbers["models"] = {"clustered": _as_model(test, found)} if sample.is_clustered else {}
    numbers["models"] |= models.fit_standard()
    numbers["coder_bias"] = _coder_bias(test)
    result = report.build_result(numbers, sample, found, is_brief=is_brief)
    result.add_figure(
        "age-gap",
        f"The ages of women and of men, and the gap between their means. {result.summary}",
        plots.age_gap,
        *_split_by_gender(sample.faces),
        (test.gap, test.interval),
        report.figure_title(test),
        sample.age,
    )
    if len(points := report.method_points(numbers, sample)) > 1:
        caption = "The gap by each method, with its 95% confidence interval."
        result.add_figure("age-gap-methods", caption, plots.gaps, points, sample.age)
    return result


def _as_model(test: Welch, found: Gaps) -> Model:
    n = test.n_female + test.n_male
    spread = (test.se, test.interval, test.t, test.df, test.p)
    return Model(n, test.gap, *spread, clusters=found.clusters, fixed=list(found.fixed))


def _category_tests(published: pd.DataFrame) -> Numbers:
    group = published["group"].cat
    table = means.welch_by(
        group.codes.to_numpy(np.int64),
        len(group.categories),
        published["male"].to_numpy(),
        published["age"].to_numpy(),
    )
    female, male = table["mean_female"].to_numpy(), table["mean_male"].to_numpy()
    both = ~np.isnan(female + male)
    return {
        "category_means": means.welch(female[~np.isnan(female)], male[~np.isnan(male)]),
        "paired": means.paired(female[both], male[both]),
    }


def _coder_bias(test: Welch) -> Numbers:
    """By how much coders would have to misjudge women, beyond how they misjudge men."""
    low, high = test.interval
    return {"to_erase": abs(test.gap), "to_reach_chance": max(low, -high, 0.0)}

"""Whether the gap, and the share of women, differ between a column's groups."""

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, levels
from analysis.kinds.age_gap import AgeGapOptions
from analysis.kinds.age_gap.sample import YOUNG, Sample
from analysis.kinds.comparison_report import SHARE_OF_WOMEN, Measure, Tests
from analysis.stats.comparisons import compare
from analysis.stats.jackknife import Ratios
from foundation.vocabulary import FEMALE


def compare_groups(
    sample: Sample,
    options: AgeGapOptions,
    column: str,
    groups: levels.Groups,
    members: pd.DataFrame,
    coders: np.ndarray | None,
) -> Tests:
    """`members` has one row per face and group."""
    answers = sample.answers
    clusters = compared_groups.take_rows(
        compared_groups.read_clusters(sample.data, answers.faces, column, options.clusters),
        members["row"].to_numpy(),
    )
    member_codes = compared_groups.member_codes(answers.faces, groups)
    coders = None if coders is None else coders[groups.rows]

    def make_ratios(by_face: np.ndarray, by_label: np.ndarray) -> Ratios:
        ratios = Ratios.of_means(by_face, members["face"].to_numpy(), clusters)
        return compared_groups.with_coders(
            ratios, members["entry"].to_numpy(), member_codes, coders, by_label[groups.rows]
        )

    codes, is_female = members["group"].cat.codes.to_numpy(np.int64), ~members["male"].to_numpy()
    ages = make_ratios(members["age"].to_numpy(), answers.ages)
    # A majority does not move smoothly with one coder, so their votes stand in for it.
    genders = make_ratios(is_female, answers.gender.equals(FEMALE))
    gap = Measure("gap", "the gap", sample.age.unit)
    if sample.age.key == YOUNG:
        gap = Measure("gap", "the gap in the share young (men minus women)", is_share=True)
    return [
        (gap, compare(ages, codes, groups.names, subtracted=is_female)),
        (SHARE_OF_WOMEN, compare(genders, codes, groups.names)),
    ]

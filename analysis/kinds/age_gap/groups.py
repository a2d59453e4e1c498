"""The gap for each value of a column, and whether it and the share of women differ between them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, faces, levels
from analysis.kinds import comparison_report
from analysis.kinds.age_gap import AgeGapOptions, plots, report
from analysis.kinds.age_gap.model import Models
from analysis.kinds.age_gap.sample import YOUNG, Sample
from analysis.kinds.comparison_report import SHARE_OF_WOMEN, Measure, Tests
from analysis.results import MAX_ROWS_LISTED, Result
from analysis.stats import gaps
from analysis.stats.comparisons import compare
from analysis.stats.gaps import Gaps
from foundation import names
from foundation.vocabulary import FEMALE

MAX_GROUPS_WITH_MODELS = 12
"""With up to this many values in a column, each gets a model within categories."""


def add_groups(result: Result, sample: Sample, models: Models, options: AgeGapOptions) -> None:
    data = sample.data
    category = data.require("category") if models.category else None
    compared = compared_groups.read_columns(data, options.by)
    for column in dict.fromkeys([*filter(None, [category]), *compared]):
        data.progress(f"The gap by {column}")
        groups = (column == category and sample.categories) or levels.groups(data, column)
        split = Split(sample, column, groups)
        found = split.measure()
        table = found.table
        if category and column != category and len(table) <= MAX_GROUPS_WITH_MODELS:
            table = split.with_models(table, models)
        is_asked = bool(options.by) and column in compared
        result.shown.append(report.group_table(table, column, list(found.fixed), is_check=is_asked))
        if column in compared:
            tests = split.compare()
            comparison_report.add_tests(result, column, tests)
            if is_asked:
                comparison_report.add_sentences(result, column, tests[:1])
        name = names.from_text(f"age gap by {column}")
        result.tables[name] = table
        if len(table) <= MAX_ROWS_LISTED:
            result.numbers.setdefault("by", {})[column] = table
        if column == category and (table["gap"].notna().sum() > report.MAX_ROWS):
            caption = "Each category’s mean for women against that for men."
            result.add_figure(name, caption, plots.categories, table, sample.age)
        elif table["gap"].notna().any():
            caption = f"The gap by {column}, with its 95% confidence interval."
            result.add_figure(name, caption, plots.gaps, report.group_points(table), sample.age)


class Split:
    """The faces in each of a column's groups, from their labels in that group."""

    def __init__(self, sample: Sample, column: str, groups: levels.Groups) -> None:
        self.sample, self.groups = sample, groups
        self.members = faces.keep_binary(sample.answers.by_group(groups))
        self.codes = self.members["group"].cat.codes.to_numpy(np.int64)
        self.male = self.members["male"].to_numpy()
        ages = sample.ages
        if not sample.answers.keeps_faces_whole(groups):
            by_face = self.members["age"].to_numpy()
            ages = sample.ratios(self.members, by_face, sample.answers.ages, groups)
        # The column's own groups are compared, so they are not a sample of clusters.
        self.clusters = {name: codes for name, codes in ages.clusters.items() if name != column}
        self.ages = replace(ages, clusters=self.clusters)

    def measure(self) -> Gaps:
        """The table keeps each group's code as its index."""
        method = gaps.of_shares if self.sample.age.key == YOUNG else gaps.of_means
        found = method(self.ages, self.male, self.codes, len(self.groups.names))
        table = gaps.clip(found.table, self.sample.widest_gap)
        table.insert(0, "group", self.groups.names)
        table.insert(3, "share_female", table["n_female"] / (table["n_female"] + table["n_male"]))
        return replace(found, table=table[table["share_female"].notna()])

    def with_models(self, table: pd.DataFrame, models: Models) -> pd.DataFrame:
        own = (self.codes == code for code in table.index)
        fits = [models.fit_within(self.members[kept], self.ages.take(kept)) for kept in own]
        bounds = np.array([fit.interval or (np.nan, np.nan) for fit in fits]).reshape(-1, 2)
        return table.assign(
            within_gap=np.array([fit.gap for fit in fits], dtype=float),
            within_low=bounds[:, 0],
            within_high=bounds[:, 1],
        )

    def compare(self) -> Tests:
        sample, is_female = self.sample, ~self.male
        # Only the limits' distance matters to a gap.
        ages = replace(self.ages, limits=(0.0, sample.widest_gap))
        gap = Measure("gap", "the gap", sample.age.unit)
        if sample.age.key == YOUNG:
            ages = replace(ages, events=ages.numerators > 0.5)
            gap = Measure("gap", "the gap in the share young (men minus women)", is_share=True)
        # A majority does not move smoothly with one coder, so their votes stand in for it.
        votes = sample.answers.gender.equals(FEMALE)
        genders = sample.ratios(self.members, is_female, votes, self.groups)
        genders = replace(genders, clusters=self.clusters)
        return [
            (gap, compare(ages, self.codes, self.groups.names, subtracted=is_female)),
            (SHARE_OF_WOMEN, compare(genders, self.codes, self.groups.names)),
        ]

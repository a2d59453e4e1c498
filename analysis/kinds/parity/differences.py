"""Whether the share of women differs between a column's groups, within categories."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, faces, labels, levels
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.sample import is_neutral_search
from analysis.kinds import strata_report
from analysis.kinds.comparison_report import SHARE_OF_WOMEN
from analysis.kinds.parity import ParityOptions
from analysis.kinds.strata_report import Strata
from analysis.results import Result
from analysis.stats.jackknife import Ratios
from foundation.vocabulary import FEMALE, MALE, NON_MALE


def add_differences(result: Result, data: Dataset, options: ParityOptions, women: str) -> None:
    """Call it once the rows that do not count have been dropped."""
    measure = replace(SHARE_OF_WOMEN, noun=f"the share of {women}")
    category = data.require("category")
    for column in compared_groups.read_columns(data, options.by):
        data.progress(f"Comparing by {column}")
        groups, categories = levels.groups(data, column), levels.groups(data, category, blank=None)
        entries = pd.merge(
            pd.DataFrame({"row": groups.rows, "group": groups.codes}),
            pd.DataFrame({"row": categories.rows, "category": categories.codes}),
        )
        if column == category:
            entries = entries.drop_duplicates(["row", "group"]).assign(category=0)
        if _has_counts(data):
            entries, ratios = _read_counts(data, entries)
        else:
            entries, ratios = _read_faces(data, options, column, entries)
        found = strata_report.compare_within(
            column,
            measure,
            ratios,
            pd.Categorical.from_codes(entries["group"].to_numpy(), pd.Index(groups.names)),
            Strata("category", "categories", entries["category"].to_numpy(), categories.names),
        )
        strata_report.add_difference(result, found)
        if options.by:
            result.summary += f" {strata_report.describe_difference(found)}"


def _has_counts(data: Dataset) -> bool:
    return not data.column("gender") and bool(data.columns_of(["women", "men"]))


def _read_counts(data: Dataset, entries: pd.DataFrame) -> tuple[pd.DataFrame, Ratios]:
    """Each entry becomes one for its women and one for its men."""

    def read(role: str, other: str) -> np.ndarray:
        if column := data.column(role):
            return data.counts(column).to_numpy()
        return (data.counts(data.require("images")) - data.counts(data.require(other))).to_numpy()

    rows = entries["row"].to_numpy()
    copies = np.concatenate([read("women", "men")[rows], read("men", "women")[rows]])
    ratios = Ratios.of_means(np.repeat([True, False], len(rows)), np.arange(len(copies)), {})
    return pd.concat([entries, entries]), ratios.with_copies(copies)


def _read_faces(
    data: Dataset, options: ParityOptions, column: str, entries: pd.DataFrame
) -> tuple[pd.DataFrame, Ratios]:
    """One entry for each face with a clear majority, in each of its groups and categories."""
    entries = entries[is_neutral_search(data)[entries["row"].to_numpy()]]
    rows, group, category = (entries[name].to_numpy() for name in ("row", "group", "category"))
    ids, gender = faces.face_ids(data), faces.require_gender(data, options)
    table = faces.Answers(ids, gender, np.full(len(ids), np.nan)).combine(rows, group, category)
    table = table[~table["tied"] & table["gender"].isin([FEMALE, NON_MALE, MALE])]
    clusters = compared_groups.read_clusters(data, ids, column)
    clusters.pop(data.require("category"), None)
    ratios = Ratios.of_means(
        (table["gender"] != MALE).to_numpy(),
        table["face"].to_numpy(),
        compared_groups.take_rows(clusters, table["row"].to_numpy()),
    )
    first, coders = table["entry"].to_numpy(), labels.coder_ids(data)
    return entries.iloc[first], compared_groups.with_coders(
        ratios,
        first,
        compared_groups.member_codes(ids, levels.Groups(rows, group, []), category),
        None if coders is None else coders[rows],
        ~gender.equals(MALE)[rows],
    )

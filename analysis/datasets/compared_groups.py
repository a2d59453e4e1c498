"""The columns whose groups are compared, and what a test of their difference must allow for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels
from analysis.datasets.dataset import Dataset
from analysis.findings import CODERS, Population
from analysis.stats import voting
from analysis.stats.clustered import Measurement, Shares
from analysis.stats.comparisons import Comparison, compare
from analysis.stats.gaps import Gaps
from analysis.stats.jackknife import CODER, Labels, Ratios

CLUSTER_COLUMNS = {
    "category": ["category"],
    "person": ["person", "person_id", "identity", "celebrity"],
    "image": ["image"],
}
"""The names to look for, in a kind that does not have the role."""
CLUSTER_NOUNS = {"category": "categories", "person": "people", "image": "photographs"}


def read_columns(data: Dataset, by: Sequence[str]) -> list[str]:
    """Those that the user asked for or, with several inputs, the one that names them."""
    asked = list(dict.fromkeys(map(data.require_column, by)))
    return asked or list(filter(None, [data.inputs_column]))


def read_clusters(
    data: Dataset, units: np.ndarray, by: str = "", instead: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    """Each row's category, person and image. A unit with several has its first in every row.

    The groups of the column `by` are being compared, so they are not a sample of clusters.
    """
    columns = list(map(data.require_column, instead)) or _cluster_columns(data)
    first = voting.first_rows(units, int(units.max(initial=-1)) + 1)[units]
    return {
        column: _cluster_codes(data, column)[first] for column in columns if column not in ("", by)
    }


def describe_population(
    data: Dataset, measured: Measurement | Shares | Gaps, units: str = "faces"
) -> Population:
    nouns = dict(zip(_cluster_columns(data), CLUSTER_NOUNS.values(), strict=True)) | {CODER: CODERS}

    def noun(column: str) -> str:
        return nouns.get(column, f"{column} groups")

    fixed = {noun(column): n for column, n in measured.fixed.items()}
    return Population([units, *map(noun, measured.clusters)], fixed)


def _cluster_columns(data: Dataset) -> list[str]:
    return [
        (data.column(role) or "")
        if role in data.roles
        else next(filter(None, map(data.find_column, names)), "")
        for role, names in CLUSTER_COLUMNS.items()
    ]


def _cluster_codes(data: Dataset, column: str) -> np.ndarray:
    if column in data.columns_of(["category"]):
        return levels.groups(data, column, blank=None).first(len(data.frame))
    if column != _cluster_columns(data)[-1]:
        return levels.identifiers(data, column)
    # Where faces' ids restart, so do those of their images.
    codes = coding.combine(data.codes(column), *map(data.codes, data.id_scope()))
    return np.where(data.is_blank(column), -1, codes)


def take_rows(columns: dict[str, np.ndarray], rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: column[rows] for name, column in columns.items()}


def member_codes(units: np.ndarray, groups: levels.Groups, *splits: np.ndarray) -> np.ndarray:
    """For each entry of `groups`, a code from 0 for its unit in its group and in `splits`."""
    return coding.combine(coding.renumber(units[groups.rows]), groups.codes, *splits)


def with_coders(
    ratios: Ratios,
    entries: np.ndarray,
    members: np.ndarray,
    coders: np.ndarray | None,
    values: np.ndarray,
) -> Ratios:
    """Add the labels behind each row of `ratios`, so that a test allows for coders who differ.

    `members`, `coders` and `values` have one entry per label, and `entries` has each row's first.
    """
    if coders is None:
        return ratios
    row_of = np.full(int(members.max(initial=-1)) + 1, -1)
    row_of[members[entries]] = np.arange(len(entries))
    rows, values = row_of[members], np.asarray(values, float)
    if not (kept := (rows >= 0) & ~np.isnan(values)).all():
        rows, coders, values = rows[kept], coders[kept], values[kept]
    return replace(ratios, labels=Labels.of_means(rows, coders, values))


def compare_rates(
    data: Dataset, column: str, groups: pd.Series, outcomes: pd.DataFrame
) -> Comparison:
    """`outcomes` has each `row` of the dataset to use, its `unit`, and whether it is a `hit`."""
    codes = groups.cat.codes.to_numpy(np.int64)[outcomes["row"].to_numpy()]
    outcomes = outcomes.assign(group=codes)[codes >= 0].drop_duplicates(["unit", "group"])
    units = outcomes["unit"].to_numpy(np.int64)
    first = outcomes.groupby("unit")["row"].transform("first").to_numpy()
    clusters = take_rows(read_clusters(data, np.arange(len(data.frame)), column), first)
    ratios = Ratios.of_means(outcomes["hit"].to_numpy(bool), units, clusters)
    return compare(ratios, outcomes["group"].to_numpy(), list(map(str, groups.cat.categories)))

"""The groups by which a model's errors are broken down."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.datasets import levels
from analysis.datasets.dataset import Dataset
from foundation.tables.reader import column_key
from foundation.vocabulary import AGE_BINS, MAX_AGE, bin_edges
from foundation.wording import count

MAX_DEFAULT_LEVELS = 30
MAX_UNBINNED_NUMBERS = 10
DEFAULT_COLUMNS = (
    *("set_gender", "set_age", "set_age_group", "set_age_bin", "set_race"),
    *("given_gender", "given_sex", "given_age", "given_age_group", "age", "age_group", "race"),
    *("engine", "category"),
)
YEARS_COLUMN = re.compile(r"(?<![a-z])(age|years)\W*$", re.IGNORECASE)


def read_breakdowns(
    data: Dataset, requested: Sequence[str], defaults: Sequence[str]
) -> Iterator[tuple[str, pd.Series]]:
    """Each column with every row's group. By default, the usual columns that have a few groups."""
    if requested:
        for column in dict.fromkeys(map(data.require_column, requested)):
            yield column, _read_groups(data, column)
        return
    if data.inputs_column:
        yield data.inputs_column, levels.factor(data, data.inputs_column)
    present = {column_key(column): column for column in data.frame.columns}
    if column_key("set_age_group") in present:  # The same groups, in words.
        present.pop(column_key("set_age_bin"), None)
    keys = dict.fromkeys(map(column_key, [*defaults, *DEFAULT_COLUMNS]))
    for column in filter(None, map(present.get, keys)):
        groups = _read_groups(data, column)
        if 1 < groups.nunique() <= MAX_DEFAULT_LEVELS:
            yield column, groups


def _read_groups(data: Dataset, column: str) -> pd.Series:
    """Many different numbers go into the seven age bins if they are years, or else quartiles."""
    if len(data.distinct(column)) <= MAX_UNBINNED_NUMBERS or not data.is_numeric(column):
        return levels.factor(data, column)
    numbers, edges = data.numbers(column), bin_edges()
    if YEARS_COLUMN.search(column) and numbers.max() > edges[0]:
        if impossible := int(((numbers < 0) | (numbers >= MAX_AGE + 1)).sum()):
            data.notes.append(
                f"The groups of {column} leave out {count(impossible, 'row')} with an age outside "
                f"0 to {MAX_AGE}."
            )
        return pd.cut(numbers, [0, *edges, MAX_AGE + 1], right=False, labels=AGE_BINS)
    quartiles = pd.qcut(numbers, 4, duplicates="drop")
    ranges = numbers.groupby(quartiles.to_numpy()).agg(["min", "max"])
    names = {quartile: f"{low:g} to {high:g}" for quartile, (low, high) in ranges.iterrows()}
    return quartiles.cat.remove_unused_categories().cat.rename_categories(names)

"""The groups by which a model's errors are broken down."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.datasets import cells, levels
from analysis.datasets.dataset import Data
from analysis.datasets.parsers import AGE_BINS, AGE_EDGES
from annotation.quality.truth import OLDEST
from foundation.tables.reader import column_key
from foundation.wording import count

MAX_LEVELS_UNASKED = 30
MAX_NUMBERS = 10
USUAL = (
    *("set_gender", "set_age", "set_age_group", "set_age_bin", "set_race"),
    *("given_gender", "given_sex", "given_age", "given_age_group", "age", "age_group", "race"),
    *("engine", "category"),
)
YEARS = re.compile(r"(?<![a-z])(age|years)\W*$", re.IGNORECASE)


def by(data: Data, asked: Sequence[str], usual: Sequence[str]) -> Iterator[tuple[str, pd.Series]]:
    """Each column, with every row's group. Unasked: those of `usual` that have a few groups."""
    if asked:
        yield from ((name, _levels(data, name)) for name in dict.fromkeys(map(data.named, asked)))
        return
    present = {column_key(name): name for name in data.frame.columns}
    if column_key("set_age_group") in present:  # The same groups, in words.
        present.pop(column_key("set_age_bin"), None)
    for name in filter(None, map(present.get, dict.fromkeys(map(column_key, [*usual, *USUAL])))):
        found = _levels(data, name)
        if 1 < found.nunique() <= MAX_LEVELS_UNASKED:
            yield name, found


def _levels(data: Data, column: str) -> pd.Series:
    """Many different numbers go into the seven age bins if they are years, or else quarters."""
    if data.frame[column].nunique() <= MAX_NUMBERS or not cells.are_numbers(data, column):
        return levels.factor(data, column)
    numbers = data.numbers(column)
    if YEARS.search(column) and numbers.max() > AGE_EDGES[0]:
        if impossible := int(((numbers < 0) | (numbers >= OLDEST + 1)).sum()):
            data.notes.append(
                f"In no group of {column}: {count(impossible, 'row')} not from 0 to {OLDEST}."
            )
        return pd.cut(numbers, [0, *AGE_EDGES, OLDEST + 1], right=False, labels=AGE_BINS)
    quarters = pd.qcut(numbers, 4, duplicates="drop")
    spans = numbers.groupby(quarters.to_numpy()).agg(["min", "max"])
    words = {span: f"{low:g} to {high:g}" for span, (low, high) in spans.iterrows()}
    return quarters.cat.remove_unused_categories().cat.rename_categories(words)

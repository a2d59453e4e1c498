"""Columns of labels as groups, factors and ids. Spellings that mean the same are one level."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import coding, parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import LABEL_ROLES
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.vocabulary import split_names
from foundation.wording import count

BLANK = "(blank)"
GENDER_COLUMN = re.compile(r"gender|sex", re.IGNORECASE)
RANGE_COLUMN = re.compile(r"(?<![a-z])(age|bin|band|range|year|label|answer)", re.IGNORECASE)
ID = re.compile(r"(?!\d+\W\d+$)\S*\d\S*")
"""One word with a digit, unless it is a range such as 25-34."""
NAME_ROLES = ("category", "query", "engine", "region", "source", "stimulus", "occupation")
NAME_COLUMNS = {
    *map(column_key, (*LABEL_ROLES["category"].usual_names, *NAME_ROLES, "country", "name"))
}
AMBIGUOUS_NUMBER = re.compile(r"[.,]\d{3}$")


def key_function(column: str) -> Callable[[str], str]:
    """A search for 'woman' is not one for 'female', so the column's name decides."""
    return parsers.gender_key if GENDER_COLUMN.search(column) else parsers.spelling_key


def reject_dates(data: Dataset, column: str) -> None:
    """A date among ranges such as 25-34 is a range that a spreadsheet has changed."""
    if RANGE_COLUMN.search(column):
        keys = map(parsers.spelling_key, data.distinct(column))
        if any(map(parsers.RANGE.match, keys)):
            data.encode(column, partial(values.reject_date, or_its_days=True))


def factor(data: Dataset, column: str) -> pd.Series:
    """Each level has its most common spelling."""
    reject_dates(data, column)
    codes, labels = data.factorize(column)
    key = key_function(column)
    # Among names, NA is one too, such as North America's, and not a missing answer.
    has_names = column_key(column) in NAME_COLUMNS or column in data.columns_of(NAME_ROLES)
    spellings: dict[str, str] = {}
    level_of = {}
    for _, label in sorted(zip(-np.bincount(codes), labels, strict=True)):
        if not values.is_missing(label) or (has_names and label[:1].isalpha()):
            level_of[label] = spellings.setdefault(key(label), label)
        elif label.isalpha():
            data.notes.append(f"'{label}' in the column {column} was read as a missing value.")
    stated = {key(word): code for word, code in data.value_labels.get(column, {}).items()}
    keys = sorted(spellings, key=lambda one: (stated.get(one, np.inf), parsers.natural_order(one)))
    order = [spellings[one] for one in keys]
    codes = coding.recode(codes, list(map(level_of.get, labels)), order)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(order)), data.frame.index)


def find_level(name: str, levels: Iterable[str], what: str) -> str:
    """The level that the user means by `name`. `what` is its column or its role."""
    known, key = list(levels), key_function(what)
    for level in known:
        if key(level) == key(name):
            return level
    raise UserError(f"There is no {what} '{name}'. {suggest(name, known)}")


def identifiers(data: Dataset, column: str) -> np.ndarray:
    """Codes from 0, and -1 for a blank. Words may be spelt in any way, but ids are exact."""
    reject_dates(data, column)
    codes, labels = data.factorize(column)
    key = key_function(column)
    keys = [label if ID.fullmatch(label) else key(label) for label in labels]
    return coding.recode(codes, keys, list(filter(None, dict.fromkeys(keys))))


def combined_ids(data: Dataset, columns: Sequence[str]) -> np.ndarray:
    """Codes from 0, equal where all the columns are. The first must have an id in every row."""
    return coding.combine(data.ids(columns[0]), *map(data.codes, columns[1:]))


def ids_by_role(data: Dataset, *roles: str) -> pd.Series | None:
    """`combined_ids` of the roles' columns, within where ids restart. None if there are none."""
    if not (columns := data.columns_of(roles)):
        return None
    return pd.Series(combined_ids(data, columns + data.id_scope()), data.frame.index)


@dataclass(frozen=True)
class Groups:
    """Which rows are in which group. A row found under several categories is in each."""

    rows: np.ndarray
    codes: np.ndarray
    names: list[str]
    """Sorted, each as it was first spelt."""

    def has_each_row(self, size: int) -> bool:
        """Whether each of the table's rows is in exactly one group."""
        return len(self.rows) == size and bool((self.rows[1:] > self.rows[:-1]).all())

    def first(self, size: int) -> np.ndarray:
        """The first group of each of the table's rows, or -1 for a row that is in none."""
        if self.has_each_row(size):
            return self.codes
        starts = np.diff(self.rows, prepend=-1) > 0
        first = np.full(size, -1, dtype=np.int32)
        first[self.rows[starts]] = self.codes[starts]
        return first


def groups(data: Dataset, column: str, blank: str | None = BLANK) -> Groups:
    """An empty cell is in the group `blank`, or in no group if that is None."""
    reject_dates(data, column)
    codes, labels = data.factorize(column)
    is_list, key_of = _holds_lists(data, column), key_function(column)
    spellings: dict[str, str] = {}
    keys_by_label: list[list[str]] = []
    for label in labels:
        parts = split_names(label) if is_list else [label]
        names = list(filter(None, parts)) or ([] if blank is None else [blank])
        keys = list(map(key_of, names))
        keys_by_label.append(list(dict.fromkeys(keys)))
        for key, name in zip(keys, names, strict=True):
            spellings.setdefault(key, name)
    order = sorted(spellings, key=parsers.natural_order)
    flat = [key for keys in keys_by_label for key in keys]
    members = coding.recode(np.arange(len(flat)), flat, order)
    sizes = np.array(list(map(len, keys_by_label)), dtype=np.int64)
    names = [spellings[key] for key in order]
    if (sizes == 1).all():
        return Groups(np.arange(len(codes)), members[codes], names)
    times = sizes[codes]
    rows = np.repeat(np.arange(len(codes)), times)
    shift = (sizes.cumsum() - sizes)[codes] - (times.cumsum() - times)
    return Groups(rows, members[np.arange(len(rows)) + shift[rows]], names)


def _holds_lists(data: Dataset, column: str) -> bool:
    """Our exports list whatever differs between an image's occurrences, such as its engines."""
    is_export = all(map(data.find_column, ("face", "category"))) and any(
        map(data.find_column, ("face_status", "categories"))
    )
    return is_export or column in data.columns_of(["category"])


def join(
    data: Dataset, other: Dataset, keys: Sequence[tuple[str, str]], columns: dict[str, str]
) -> None:
    """Add columns of another table, and note the rows that it lacks.

    `columns` maps each new name to the other table's. `keys` pairs a column here with one there.
    A row under several categories is matched by its first.
    """
    here, there = [], []
    for own, foreign in keys:
        ours, key = groups(data, own, blank=None), key_function(own)
        theirs = list(map(key, other.text(foreign)))
        scale = list(dict.fromkeys(theirs))
        here.append(coding.recode(ours.first(len(data.frame)), list(map(key, ours.names)), scale))
        there.append(coding.recode(np.arange(len(theirs)), theirs, scale))
    index = pd.MultiIndex.from_arrays(there)
    whole_rows = pd.MultiIndex.from_arrays([*there, *map(other.codes, columns.values())])
    if (conflicts := index.duplicated() & ~whole_rows.duplicated()).any():
        raise UserError(
            f"{other.locate(conflicts)}: this {keys[0][1]} already has a different row."
        )
    kept = np.flatnonzero(~index.duplicated())
    matches = index[kept].get_indexer(pd.MultiIndex.from_arrays(here))
    own = keys[0][0]
    note_absent(data, other, own, list(data.text(own)[matches < 0].unique()))
    added = {
        name: pd.Categorical(_portable_cells(other, column).iloc[kept]).take(
            matches, allow_fill=True
        )
        for name, column in columns.items()
    }
    data.frame = data.frame.assign(**added)
    data.offered += [name for name in added if name not in data.offered]


def note_absent(data: Dataset, other: Dataset, column: str, unmatched: list[str]) -> None:
    if absent := list(filter(None, unmatched)):
        data.notes.append(
            f"{other.source} has no row for {count(len(absent), 'value')} of {column}, "
            f"such as '{absent[0]}'."
        )


def _portable_cells(other: Dataset, column: str) -> pd.Series:
    """Only a table's own cells settle what its 1,234 means, so that is parsed before a join."""
    reject_dates(other, column)
    if other.frame[column].dtype.kind != "O" or not other.is_numeric(column):
        return other.frame[column]
    parse_number = other.number_parser(column)

    def parse_if_ambiguous(text: str) -> str | float:
        is_ambiguous = AMBIGUOUS_NUMBER.search(text) and values.looks_like_number(text)
        return parse_number(text) if is_ambiguous else text

    return other.parse(column, parse_if_ambiguous, lambda number: number)

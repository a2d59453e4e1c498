"""Columns of words as groups and factors. Spellings that mean the same are one level."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import cells, parsers
from analysis.datasets.dataset import Data
from analysis.datasets.roles import LABEL_ROLES
from corpus.tables import CATEGORY_SEPARATOR
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.wording import count

BLANK = "(blank)"
OF_GENDERS = re.compile(r"gender|sex", re.IGNORECASE)
OF_BANDS = re.compile(r"(?<![a-z])(age|bin|band|range|year|label|answer)", re.IGNORECASE)
AN_ID = re.compile(r"(?!\d+\W\d+$)\S*\d\S*")
"""One word with a digit, unless it is a range such as 25-34."""
NAMING_ROLES = ("category", "query", "engine", "region", "source", "stimulus", "occupation")
OF_NAMES = {
    *map(column_key, (*LABEL_ROLES["category"].usual_names, *NAMING_ROLES, "country", "name"))
}


def key_for(column: str) -> Callable[[str], str]:
    """A search for 'woman' is not one for 'female', so the column's name decides."""
    return parsers.gender_key if OF_GENDERS.search(column) else parsers.key


def holds_names(data: Data, column: str) -> bool:
    """Whether NA is a name there, such as North America's, and not a missing answer."""
    return column_key(column) in OF_NAMES or column in data.columns_of(NAMING_ROLES)


def refuse_dates(data: Data, column: str, distinct: Sequence[str]) -> None:
    """Among ranges such as 25-34, a date is one that a spreadsheet has changed."""
    if OF_BANDS.search(column) and any(parsers.RANGE.match(parsers.key(c)) for c in distinct):
        data.meanings(column, distinct, partial(values.refuse_date, or_its_days=True))


def factor(data: Data, column: str) -> pd.Series:
    """Each level has its commonest spelling."""
    counts, key, names = cells.tally(data, column), key_for(column), holds_names(data, column)
    refuse_dates(data, column, list(counts))
    spelt: dict[str, str] = {}
    meaning = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        if not values.is_missing(cell) or (names and cell[:1].isalpha()):
            meaning[cell] = spelt.setdefault(key(cell), cell)
        elif cell.isalpha():
            data.notes.append(f"'{cell}' in the column {column} was read as a missing value.")
    order = [spelt[one] for one in sorted(spelt, key=parsers.natural)]
    return pd.Series(pd.Categorical(data.frame[column].map(meaning), order), data.frame.index)


def named(name: str, levels: Iterable[str], what: str) -> str:
    """The level that the user means. `what` is its column, or its role."""
    known, key = list(levels), key_for(what)
    for level in known:
        if key(level) == key(name):
            return level
    raise UserError(f"There is no {what} '{name}'. {suggest(name, known)}")


def identifiers(data: Data, column: str) -> np.ndarray:
    """Codes from 0, and -1 for a blank. Words may be spelt in any way, and ids are exact."""
    codes, distinct = pd.factorize(data.frame[column])
    refuse_dates(data, column, distinct.tolist())
    key = key_for(column)
    keys = [cell if AN_ID.fullmatch(cell) else key(cell) for cell in distinct.tolist()]
    return cells.recoded(codes, keys, list(filter(None, dict.fromkeys(keys))))


@dataclass(frozen=True)
class Groups:
    """Which rows are in which group. A row found under several categories is in each."""

    rows: np.ndarray
    codes: np.ndarray
    names: list[str]
    """Sorted, each as it was first spelt."""

    def first(self, size: int) -> np.ndarray:
        """The first group of each of the table's rows; -1 for a row in none."""
        starts = np.diff(self.rows, prepend=-1) > 0
        first = np.full(size, -1, dtype=np.int32)
        first[self.rows[starts]] = self.codes[starts]
        return first


def groups(data: Data, column: str, blank: str | None = BLANK) -> Groups:
    """An empty cell is in the group `blank`, or in none."""
    codes, distinct = pd.factorize(data.frame[column])
    refuse_dates(data, column, distinct.tolist())
    several, key = _joins_several(data, column), key_for(column)
    spelt: dict[str, str] = {}
    keys: list[list[str]] = []
    for cell in distinct.tolist():
        parts = [part.strip() for part in cell.split(CATEGORY_SEPARATOR)] if several else [cell]
        names = list(filter(None, parts)) or ([] if blank is None else [blank])
        own = list(map(key, names))
        keys.append(list(dict.fromkeys(own)))
        for one, name in zip(own, names, strict=True):
            spelt.setdefault(one, name)
    order = sorted(spelt, key=parsers.natural)
    flat = [one for some in keys for one in some]
    members = cells.recoded(np.arange(len(flat)), flat, order)
    sizes = np.array(list(map(len, keys)), dtype=np.int64)
    times = sizes[codes]
    rows = np.repeat(np.arange(len(codes)), times)
    shift = (sizes.cumsum() - sizes)[codes] - (times.cumsum() - times)
    return Groups(rows, members[np.arange(len(rows)) + shift[rows]], [spelt[k] for k in order])


def _joins_several(data: Data, column: str) -> bool:
    """Our own tables join whatever differs between an image's places, such as its engines."""
    ours = all(map(data.find, ("face", "category"))) and any(
        map(data.find, ("face_status", "categories"))
    )
    return ours or column in data.columns_of(["category"])


def join(data: Data, other: Data, keys: Sequence[tuple[str, str]], columns: dict[str, str]) -> None:
    """Add another table's `columns` (new name: its own), and note the rows that it lacks.

    `keys` pairs a column here with one there. A row under several categories is matched by its
    first.
    """
    here, there = [], []
    for own, foreign in keys:
        ours, key = groups(data, own, blank=None), key_for(own)
        theirs = list(map(key, other.frame[foreign]))
        scale = list(dict.fromkeys(theirs))
        here.append(cells.recoded(ours.first(len(data.frame)), list(map(key, ours.names)), scale))
        there.append(cells.recoded(np.arange(len(theirs)), theirs, scale))
    index = pd.MultiIndex.from_arrays(there)
    differing = ~other.frame[list(columns.values())].set_axis(index).reset_index().duplicated()
    if (twice := index.duplicated() & differing.to_numpy()).any():
        raise UserError(f"{other.where(twice)}: this {keys[0][1]} has a different row already.")
    kept = np.flatnonzero(~index.duplicated())
    found = index[kept].get_indexer(pd.MultiIndex.from_arrays(here))
    own = keys[0][0]
    note_absent(data, other, own, list(data.frame[own][found < 0].unique()))
    added = {
        name: pd.Categorical([*_as_written_here(other, column)[kept], ""])[found]
        for name, column in columns.items()
    }
    data.frame = data.frame.assign(**added)
    data.offered += [name for name in added if name not in data.offered]


def note_absent(data: Data, other: Data, column: str, values_here: list[str]) -> None:
    if absent := list(filter(None, values_here)):
        data.notes.append(
            f"{other.source} has no row for {count(len(absent), 'value')} of {column}, "
            f"such as '{absent[0]}'."
        )


def _as_written_here(other: Data, column: str) -> np.ndarray:
    """A table's own cells settle what its 1,234 means, so it is written in a way that any reads."""
    refuse_dates(other, column, list(other.frame[column].unique()))
    if not cells.are_numbers(other, column):
        return other.frame[column].to_numpy()
    read = other.number_reader(column)

    def unambiguous(cell: str) -> str:
        if not (re.search(r"[.,]\d{3}$", cell) and values.looks_like_number(cell)):
            return cell
        return f"{read(cell):.4f}".removesuffix(".0000")

    return other.parsed(column, unambiguous).fillna("").to_numpy(object)

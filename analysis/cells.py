"""Columns of text as arrays of codes, so that millions of rows cost no Python work each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data import Data
from corpus.exports import CATEGORY_SEPARATOR
from foundation.errors import UserError
from foundation.tables import values

BLANK = "(blank)"
NO_ID = ["", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"]
NO_NUMBER = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"]


def coded(
    data: Data, column: str, parse: Callable[[str], Any], missing: Any = None
) -> tuple[np.ndarray, list[Any]]:
    """Each row's place in the sorted list of what the cells mean; -1 where that is None."""
    codes, distinct = pd.factorize(data.frame[column])
    meanings = []
    for code, cell in enumerate(distinct.tolist()):
        try:
            meanings.append(missing if values.is_missing(cell) else parse(cell))
        except ValueError as error:
            raise UserError(f"{where(data, codes == code)}, column {column}: {error}.") from None
    found = sorted(set(meanings) - {None})
    return recoded(codes, meanings, found), found


def numbers(data: Data, column: str) -> tuple[np.ndarray, list[float]]:
    return coded(data, column, data.number_reader(column))


def are_numbers(data: Data, column: str) -> bool:
    return values.mostly_numbers(data.frame[column].unique())


def recoded(codes: np.ndarray, meanings: Sequence[Any], scale: Sequence[Any]) -> np.ndarray:
    """From places in `meanings` to places in `scale`; -1 stays, and stands for what is absent."""
    place = {meaning: at for at, meaning in enumerate(scale)}
    return np.array([*(place.get(one, -1) for one in meanings), -1], dtype=np.int32)[codes]


def where(data: Data, rows: np.ndarray) -> str:
    return data.where(pd.Series(rows, data.frame.index))


def codes_of(data: Data, columns: Sequence[str]) -> list[np.ndarray]:
    return [pd.factorize(data.frame[column])[0] for column in columns]


def identities(data: Data, columns: Sequence[str]) -> np.ndarray:
    """Numbers from 0, the same where all the columns are. The first may have no empty cell."""
    codes, distinct = pd.factorize(data.frame[columns[0]])
    for code in np.flatnonzero(distinct.isin(NO_ID + NO_NUMBER)).tolist():
        cell = distinct[code]
        # A coder's initials may be NA; among numbers it can only be a missing value.
        if cell in NO_ID or any(map(values.looks_like_number, distinct[:5])):
            what = f"'{cell}', not an id" if cell else "empty"
            raise UserError(f"{where(data, codes == code)}: the {columns[0]} is {what}.")
    return combined(codes, *codes_of(data, columns[1:]))


def combined(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One code for each combination of codes. `first` must use every number up to its highest."""
    for other in others:
        implied = np.empty(first.max(initial=0) + 1, dtype=other.dtype)
        implied[first] = other
        if (implied[first] != other).any():
            first = pd.factorize(first.astype(np.int64) * (int(other.max()) + 1) + other)[0]
    return first


def repeated(codes: np.ndarray) -> np.ndarray:
    """The rows whose code comes again later."""
    if np.diff(np.sort(codes)).all():
        return np.zeros(len(codes), dtype=bool)
    return pd.Series(codes).duplicated(keep="last").to_numpy()


@dataclass(frozen=True)
class Groups:
    """Which rows are in which group. A row found under several categories is in each."""

    rows: np.ndarray
    codes: np.ndarray
    names: list[str]
    """Sorted. Names that differ only in letter case are one, as it was first spelt."""

    def first(self, size: int) -> np.ndarray:
        """The first group of each of the table's rows; -1 for a row in none."""
        starts = np.diff(self.rows, prepend=-1) > 0
        first = np.full(size, -1, dtype=np.int32)
        first[self.rows[starts]] = self.codes[starts]
        return first


def groups(data: Data, column: str, blank: str | None = BLANK) -> Groups:
    """An empty cell is in the group `blank`, or in none."""
    codes, distinct = pd.factorize(data.frame[column])
    several = "category" in data.roles and column == data.column("category")
    # Our own tables join whatever differs between an image's places, such as its engines.
    several |= {"face", "category"} <= {*data.frame} and bool(
        {"face_status", "categories"} & {*data.frame}
    )
    spelling: dict[str, str] = {}
    keys: list[list[str]] = []
    for cell in distinct.tolist():
        parts = [part.strip() for part in cell.split(CATEGORY_SEPARATOR)] if several else [cell]
        names = list(filter(None, parts)) or ([] if blank is None else [blank])
        keys.append(list(dict.fromkeys(name.casefold() for name in names)))
        for name in names:
            spelling.setdefault(name.casefold(), name)
    order = sorted(spelling, key=_natural)
    flat = [key for some in keys for key in some]
    members = recoded(np.arange(len(flat)), flat, order)
    sizes = np.array(list(map(len, keys)), dtype=np.int64)
    times = sizes[codes]
    rows = np.repeat(np.arange(len(codes)), times)
    shift = (sizes.cumsum() - sizes)[codes] - (times.cumsum() - times)
    return Groups(rows, members[np.arange(len(rows)) + shift[rows]], [spelling[k] for k in order])


def _natural(name: str) -> tuple[float, str]:
    return (float(name), "") if name.isdecimal() else (np.inf, name)


def join(
    data: Data, other: Data, keys: Sequence[tuple[str, str]], columns: dict[str, str]
) -> np.ndarray:
    """Add another table's `columns` (new name: its own), and return which rows found a match.

    `keys` pairs a column here with one there; letter case does not matter. A row under several
    categories is matched by its first.
    """
    here, there = [], []
    for own, foreign in keys:
        ours = groups(data, own, blank=None)
        theirs = list(map(_key, other.frame[foreign]))
        scale = list(dict.fromkeys(theirs))
        folded = list(map(_key, ours.names))
        here.append(recoded(ours.first(len(data.frame)), folded, scale))
        there.append(recoded(np.arange(len(theirs)), theirs, scale))
    index = pd.MultiIndex.from_arrays(there)
    differing = ~other.frame[list(columns.values())].set_axis(index).reset_index().duplicated()
    if (twice := index.duplicated() & differing.to_numpy()).any():
        raise UserError(f"{where(other, twice)}: this {keys[0][1]} has a different row already.")
    kept = np.flatnonzero(~index.duplicated())
    found = index[kept].get_indexer(pd.MultiIndex.from_arrays(here))
    added = {
        name: pd.Categorical([*other.frame[own].to_numpy()[kept], ""])[found]
        for name, own in columns.items()
    }
    data.frame = data.frame.assign(**added)
    data.offered += [name for name in added if name not in data.offered]
    return found >= 0


def _key(cell: str) -> str:
    """pandas writes the id 7 as 7.0 when its column has a gap."""
    return cell.removesuffix(".0") if cell.removesuffix(".0").isdecimal() else cell.casefold()

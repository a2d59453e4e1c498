"""Columns of text as arrays of codes, so that millions of rows cost no Python work each."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.dataset import Data
from foundation.errors import UserError
from foundation.tables import values

NO_ID = {"", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"}
NO_NUMBER = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"}
ROUNDED = re.compile(r"\d([.,]\d{1,5})?E\+[1-9]\d")
SIGNS = dict.fromkeys(map(ord, "%$€£,.'’ "))


def coded(
    data: Data, column: str, parse: Callable[[str], Any], missing: Any = None
) -> tuple[np.ndarray, list[Any]]:
    """Each row's place in the sorted list of what the cells mean; -1 where that is None."""
    codes, distinct = pd.factorize(data.frame[column])
    meanings = list(data.meanings(column, distinct.tolist(), parse, missing).values())
    found = sorted(set(meanings) - {None})
    return recoded(codes, meanings, found), found


def numbers(data: Data, column: str) -> tuple[np.ndarray, list[float]]:
    return coded(data, column, data.number_reader(column))


def numbers_within(data: Data, column: str, low: float, high: float, meaning: str) -> np.ndarray:
    found = data.numbers(column).to_numpy()
    data.refuse(column, (found < low) | (found > high), meaning)
    return found


def counts(data: Data, column: str) -> pd.Series:
    found = data.parsed(column, parsers.count)
    if found.isna().any():
        raise UserError(f"{data.where(found.isna())}: {column} is empty. Write 0 for none.")
    return found.astype(int)


def are_numbers(data: Data, column: str) -> bool:
    """Mostly, so that one mistyped number is reported and does not turn the rest into names.

    One with a unit or with separators counts, and the reader then takes it or explains.
    """
    given = {cell: n for cell, n in tally(data, column).items() if not values.is_missing(cell)}
    numeric = (n for cell, n in given.items() if values.looks_like_number(cell.translate(SIGNS)))
    return sum(numeric) > sum(given.values()) / 2


def tally(data: Data, column: str) -> dict[str, int]:
    return {str(cell): n for cell, n in data.frame[column].value_counts().items() if n}


def recoded(codes: np.ndarray, meanings: Sequence[Any], scale: Sequence[Any]) -> np.ndarray:
    """From places in `meanings` to places in `scale`; -1 stays, and stands for what is absent."""
    place = {meaning: at for at, meaning in enumerate(scale)}
    return np.array([*(place.get(one, -1) for one in meanings), -1], dtype=np.int32)[codes]


def codes_of(data: Data, columns: Sequence[str]) -> list[np.ndarray]:
    return [pd.factorize(data.frame[column])[0] for column in columns]


def check_ids(data: Data, column: str) -> np.ndarray:
    """Refuse a cell that would make one face or person out of several. Returns codes from 0."""
    codes, distinct = pd.factorize(data.frame[column])
    # A coder's initials may be NA; among numbers it can only be a missing value.
    lost = NO_ID | NO_NUMBER if any(map(values.looks_like_number, distinct[:5])) else NO_ID
    for code in np.flatnonzero(distinct.isin(lost)).tolist():
        what = f"'{distinct[code]}', not an id" if distinct[code] else "empty"
        raise UserError(f"{data.where(codes == code)}: the {column} is {what}.")
    if data.columns_by_file and (cell := next(filter(ROUNDED.fullmatch, distinct.tolist()), "")):
        cause = (
            f"a spreadsheet has rounded a long id to '{cell}'. Open the original again, with "
            "this column as text"
        )
        raise data.fault(column, data.frame[column] == cell, cause)
    return codes


def identities(data: Data, columns: Sequence[str]) -> np.ndarray:
    """Numbers from 0, the same where all the columns are. The first must hold ids throughout."""
    return combined(check_ids(data, columns[0]), *codes_of(data, columns[1:]))


def identities_of(data: Data, *roles: str) -> pd.Series | None:
    """By the columns of these roles, within each study. None if the table has none of them."""
    if not (columns := data.columns_of(roles)):
        return None
    found = identities(data, [*columns, *data.columns_of(["study"])])
    return pd.Series(found, data.frame.index)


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

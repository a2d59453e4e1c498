"""A table's text as the numbers and factors that a model takes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis import ratings
from analysis.data import Data
from analysis.roles import LabelSettings
from annotation.rules import FaceState, Status
from foundation.errors import UserError, suggest
from foundation.tables import values

COUNTING = {Status.COUNTED, FaceState.RESOLVED, "finished"}
NOT_COUNTING = {
    *Status,
    *FaceState,
    *("unfinished", "incomplete", "failed_check", "excluded", "started", "withdrawn", "no_work"),
    *("dropped_out", "not_started", "returned", "timed_out"),
} - COUNTING


def key(cell: str) -> str:
    return " ".join(cell.casefold().split())


def statuses(data: Data) -> pd.Series | None:
    """Each row's status, if the table has a column of ours that says which rows count."""
    if not (column := data.column("status")):
        return None
    cells = data.frame[column]
    found = cells.map({cell: _level_key(cell) for cell in cells.unique()})
    words = set(found.unique())
    if words & COUNTING or words <= NOT_COUNTING:
        return found
    data.notes.append(f"The column {column} is not one of ours, so it left no row out.")
    return None


def keep_counted(data: Data) -> None:
    if (found := statuses(data)) is not None:
        left_out = ~found.isin(COUNTING)
        for status, rows in sorted(_counts(found[left_out]).items()):
            data.dropped[f"status {status or 'empty'}"] += rows
        data.frame = data.frame[~left_out.to_numpy()]


def identifiers(data: Data, column: str) -> pd.Series:
    """Only a blank cell is missing: an id called NA is a real one."""
    codes = pd.factorize(data.frame[column])[0]
    return pd.Series(np.where(data.frame[column] == "", np.nan, codes), data.frame.index)


def factor(data: Data, column: str) -> pd.Series:
    """Spellings that differ in case, spacing or a full stop are one level, the commonest."""
    cells = data.frame[column]
    spellings: dict[str, str] = {}
    meaning = {}
    counts = _counts(cells)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if not values.is_missing(text):
            meaning[text] = spellings.setdefault(_level_key(text), " ".join(text.split()))
        elif text.isalpha():
            data.notes.append(f"'{text}' in the column {column} was read as a missing value.")
    levels = sorted(spellings.values(), key=_natural)
    return pd.Series(pd.Categorical(cells.map(meaning), levels), cells.index)


def numbers_within(data: Data, column: str, low: float, high: float, meaning: str) -> np.ndarray:
    numbers = data.numbers(column)
    if (wrong := (numbers < low) | (numbers > high)).any():
        cell = data.frame[column].iloc[int(wrong.argmax())]
        raise UserError(f"{data.where(wrong)}, column {column}: '{cell}' is not {meaning}.")
    return numbers.to_numpy()


def genders(data: Data, role: str, codes: list[str]) -> pd.Series:
    """`codes` are such as 0=female. All missing if the role has no column."""
    for code in codes:
        split_at(code, "=", "--gender-codes", "0=female")
    found = ratings.gender(data, LabelSettings(gender_codes=codes), role)
    words = np.array([*found.categories, None])[found.codes] if found else None
    return pd.Series(words, data.frame.index, dtype=object)


def holds_numbers(cells: pd.Series) -> bool:
    """Mostly, so that one mistyped number is reported and does not turn the rest into names."""
    given = {cell: n for cell, n in _counts(cells).items() if not values.is_missing(cell)}
    numeric = sum(n for cell, n in given.items() if _is_number(cell))
    return numeric > sum(given.values()) / 2


def level_named(name: str, levels: Iterable[str], what: str) -> str:
    known = list(levels)
    for level in known:
        if _level_key(level) == _level_key(name):
            return level
    raise UserError(f"There is no {what} '{name}'. {suggest(name, known)}")


def split_at(text: str, sign: str, flag: str, example: str) -> tuple[str, str]:
    left, found, right = text.partition(sign)
    if not found or not left.strip():
        raise UserError(f"{flag}: write '{text}' like {example}.")
    return left.strip(), right.strip()


def _counts(cells: pd.Series) -> dict[str, int]:
    return {str(cell): n for cell, n in cells.value_counts().items() if n}


def _is_number(cell: str) -> bool:
    """Also with a unit or with separators, which the reader then takes or explains."""
    return values.looks_like_number(
        "".join(sign for sign in cell if sign not in "%$€£,.'’ \u00a0\u202f")
    )


def _level_key(cell: str) -> str:
    return key(cell).removesuffix(".0" if values.looks_like_number(cell) else ".")


def _natural(level: str) -> tuple[float, str]:
    """'9 to 11' before '12 to 17', and numbers before words."""
    first = level.replace("−", "-").split()[0]
    try:
        return values.number(first), key(level)
    except ValueError:
        return float("inf"), key(level)

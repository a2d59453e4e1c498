"""Tables in which a row stands for many faces."""

import re

import pandas as pd

from analysis.data import Data
from analysis.roles import FEMALE, MALE
from foundation.errors import UserError
from foundation.tables import values

MOST_FACES_A_ROW = 10**9


def read(data: Data) -> dict[str, pd.Series]:
    """The columns `weight` and perhaps `gender`; none if each row is one face.

    A table with a column of women and one of men becomes two rows for each of its own.
    """
    total = data.column("count")
    if data.column("gender") or not (data.column("female") or data.column("male")):
        is_counts = total and ("count" in data.chosen or not data.column("image"))
        if not total or not is_counts:
            return {}
        data.notes.append(f"Each row stands for as many faces as its column {total} says.")
        return {"weight": _counts(data, total)}

    women, men = (_counts(data, data.require(role)) for role in ("female", "male"))
    if total:
        rest = _counts(data, total) - women - men
        if (rest < 0).any():
            raise UserError(f"{data.where(rest < 0)}: the women and men are more than {total}.")
        data.dropped["neither female nor male"] += int(rest.sum())
    genders = pd.Series([FEMALE, MALE]).repeat(len(data.frame))
    data.frame = pd.concat([data.frame, data.frame])
    return {"weight": pd.concat([women, men]), "gender": genders}


def _counts(data: Data, column: str) -> pd.Series:
    counts = data.parsed(column, _count)
    if counts.isna().any():
        raise UserError(f"{data.where(counts.isna())}: {column} is empty. Write 0 for none.")
    return counts.astype(int)


def _count(cell: str) -> float:
    """A count has no decimals, so 1,290 and 1.290 are both in groups of thousands."""
    if re.fullmatch(r"[1-9]\d{0,2}\.000", cell):
        raise ValueError(f"'{cell}' could be {cell[:-4]} or {cell[:-4]}000. Leave out the point")
    grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell)
    number = values.number(re.sub("[.,]", "", cell) if grouped else cell)
    if not 0 <= number <= MOST_FACES_A_ROW or number % 1:
        raise ValueError(f"'{cell}' is not a count of faces")
    return number

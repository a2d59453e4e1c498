"""The columns of a table of labels: their roles, their codes and samples of their cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import coding, labels
from analysis.datasets.dataset import Dataset
from foundation.tables.reader import column_key
from foundation.tables.shapes.base import SAMPLE_ROWS
from foundation.tables.shapes.scales import Cells

ANSWER_ROLES = (*labels.ANSWER_ROLES, "young")
COUNT_ROLES = ("women", "men", "female", "male", "gap", "age_women", "count")
"""Of a table with one row per category or search."""


def unit_role(data: Dataset) -> str:
    """Analyses of searches have a role for the face, and none for any other unit."""
    return "unit" if "unit" in data.roles else "face"


def id_columns(data: Dataset) -> list[str]:
    if "unit" in data.roles:
        return labels.unit_columns(data)
    return (found := data.columns_of(["image", "face"])) and [*found, *data.id_scope()]


def answer_columns(data: Dataset) -> list[str]:
    return list(dict.fromkeys([*data.columns_of(ANSWER_ROLES), *data.questions.values()]))


def free_columns(data: Dataset) -> list[str]:
    """Those with no role."""
    taken = {*data.columns_of(data.roles), *data.questions.values(), *data.id_scope()}
    taken.update(data.layout.background if data.layout and data.layout.answers else ())
    return [column for column in data.frame.columns if column not in taken]


def codes(data: Dataset, columns: Sequence[str]) -> np.ndarray:
    """From 0, equal where all the columns are. Unlike ids, a blank is allowed."""
    return coding.combine(*map(data.codes, columns))


def size(codes: np.ndarray) -> int:
    return int(codes.max(initial=-1)) + 1


def determines(first: np.ndarray, second: np.ndarray) -> bool:
    return size(coding.combine(first, second)) == size(first)


def repeated_share(codes: np.ndarray) -> float:
    """The share of rows whose code an earlier row has."""
    return 1 - size(codes) / len(codes) if len(codes) else 0.0


def spanning_share(units: np.ndarray, groups: np.ndarray) -> float:
    """The share of units that are in several groups."""
    pairs = coding.combine(units, groups)
    owners = np.zeros(size(pairs), dtype=units.dtype)
    owners[pairs] = units
    return float((np.bincount(owners) > 1).mean()) if len(owners) else 0.0


def sample(data: Dataset) -> dict[str, list[str]]:
    """Rows from all over the table, as text."""
    step = max(1, len(data.frame) // SAMPLE_ROWS)
    view = data.view(data.frame.iloc[::step])
    return {column: view.text(column).tolist() for column in view.frame.columns}


def cells(data: Dataset, column: str) -> Cells:
    return Cells(sample(data.view(data.frame[[column]]))[column])


def joined_text(data: Dataset, columns: Sequence[str]) -> pd.Series:
    first, *others = map(data.text, columns)
    for other in others:
        first = first + "/" + other.to_numpy()
    return first


def objects(data: Dataset, column: str) -> np.ndarray:
    """Its cells, in a form in which none is cast to another column's type."""
    return np.where(data.is_blank(column), np.array(None), data.frame[column].to_numpy(object))


def add(data: Dataset, added: Mapping[str, Any]) -> None:
    """They replace any columns of the same names."""
    keys = set(map(column_key, added))
    replaced = [name for name in data.frame.columns if column_key(name) in keys]
    data.frame = data.frame.drop(columns=replaced).assign(**added)
    data.repeated = {key: error for key, error in data.repeated.items() if key not in keys}
    data.offered = list(dict.fromkeys([*data.offered, *added]))

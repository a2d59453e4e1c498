"""Treat a data frame as the reader treats a file. Typed values keep their types."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from analysis.datasets.dataset import Cell, ValueLabels
from foundation.errors import UserError
from foundation.tables import reader, values
from foundation.tables.reader import Row, column_key

UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?|__index_level_\d+__")
"""What pandas calls a column that had no name in its file."""


def to_rows(given: pd.DataFrame) -> list[Row]:
    """The header, as row -1, and every row that holds something, as text."""
    frame = _with_index_as_columns(given)
    columns = [_clean_column(cells).astype(object) for _, cells in frame.items()]
    rows = zip(*(cells.where(cells.notna(), "") for cells in columns), strict=True)
    texts = ([values.to_text(cell) for cell in row] for row in rows)
    numbered = [(-1, list(frame.columns)), *zip(frame.index, texts, strict=True)]
    return [(number, cells) for number, cells in numbered if any(cells)]


def read_value_labels(frame: pd.DataFrame) -> ValueLabels:
    """Stata's and SPSS's labelled scales, and ordered categories of words."""
    ordered = {
        name: {word: code for code, word in enumerate(dtype.categories, 1)}
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
        and dtype.ordered
        and all(isinstance(word, str) for word in dtype.categories)
    }
    return {
        _column_name(name): {reader.clean(word): float(code) for word, code in scale.items()}
        for name, scale in (ordered | frame.attrs.get("value_labels", {})).items()
    }


def clean(given: pd.DataFrame, name: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """With tidy text, no unnamed columns and no empty rows. Also returns the repeated names."""
    given = _with_index_as_columns(given)
    header = reader.name_columns(
        list(given.columns), name, lambda a, b: given.iloc[:, a].equals(given.iloc[:, b])
    )
    named = zip(header.names, header.positions, strict=True)
    columns = {column: _clean_column(given.iloc[:, at]) for column, at in named}
    frame = pd.DataFrame(columns, copy=False)
    has_values = frame.notna().any(axis="columns")
    if not has_values.any():
        raise UserError(f"{name} has a header and no rows.")
    return frame if has_values.all() else frame[has_values], header.repeated


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Named levels of the index become columns, and every column's name becomes text.

    A row's number is its label in an integer index, as pandas prints it, or else its position.
    """
    frame = frame.set_axis(list(map(_column_name, frame.columns)), axis="columns")
    frame.attrs = {}  # pandas would copy them at every step.
    index, keys = frame.index, set(map(column_key, frame.columns))
    for level, name in reversed(list(enumerate(map(_column_name, index.names)))):
        if name and column_key(name) not in keys:
            frame.insert(0, name, index.get_level_values(level))
    is_numbered = is_integer_dtype(index) and index.is_unique and not index.hasnans
    return frame.set_axis(index.to_numpy(int) if is_numbered else range(len(frame)))


def _column_name(label: Any) -> str:
    parts = map(values.to_text, label if isinstance(label, tuple) else [label])
    return reader.clean(" ".join(part for part in parts if not UNNAMED.fullmatch(part)))


def _clean_column(cells: pd.Series) -> pd.Series:
    dtype = cells.dtype
    if dtype.kind in "iu":  # Nullable, so that long ids stay exact when inputs are stacked.
        return cells.astype("UInt64" if dtype.kind == "u" else "Int64")
    if dtype.kind == "M":
        return cells
    if dtype.kind == "b":
        return cells.astype("boolean")
    if dtype.kind == "f":
        numbers = cells.to_numpy(na_value=np.nan)
        # A float32's shortest digits give the number that was meant: 0.1, not 0.100000001.
        exact = numbers.astype(str) if numbers.dtype == np.float32 else numbers
        return pd.Series(exact.astype(float), cells.index)
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):  # Lists and dicts cannot be hashed.
        codes, distinct = pd.factorize(cells.map(values.to_text, na_action="ignore"))
    cleaned = np.array([*map(_clean_cell, distinct.tolist()), None], dtype=object)
    return pd.Series(cleaned[codes], cells.index, dtype=object)


def _clean_cell(cell: Any) -> Cell | None:
    if isinstance(cell, np.bool_ | np.number):
        cell = cell.item()
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    return cell if isinstance(cell, int | float | date) else reader.clean(str(cell)) or None

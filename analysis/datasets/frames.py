"""Treat a data frame as the reader treats a file. Typed values keep their types."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from analysis.datasets.dataset import Cell
from foundation.errors import UserError
from foundation.tables import header_detection, reader, summaries, value_labels, values
from foundation.tables.reader import Row, column_key
from foundation.tables.value_labels import Meaning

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


def read_value_labels(given: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Meaning]]:
    """What Stata's and SPSS's labels, and ordered categories of words, say about each column."""
    frame = _with_index_as_columns(given)
    meanings = {
        name: _read_categories(dtype.categories.tolist())
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    for column, meaning in given.attrs.get(value_labels.ATTRIBUTE, {}).items():
        meanings[_column_name(column)] = meaning
    # `pd.read_spss` has put in the words, in the order of the alphabet.
    for column, labels in given.attrs.get("variable_value_labels", {}).items():
        is_there = list(frame.columns).count(name := _column_name(column)) == 1
        if is_there and (codes := _to_codes(frame[name], labels)) is not None:
            frame[name], meanings[name] = value_labels.apply(codes, labels)
    return frame, meanings


def _read_categories(ordered: list[Any]) -> Meaning:
    """`pd.read_stata` keeps the codes' order, and leaves those with no label as numbers."""
    words = {at: reader.clean(one) for at, one in enumerate(ordered, 1) if isinstance(one, str)}
    non_answers = [at for at, word in words.items() if value_labels.NO_ANSWER.match(word)]
    if not (numbers := [at for at in range(1, len(ordered) + 1) if at not in words]):
        return Meaning({word: at for at, word in words.items() if at not in non_answers})
    off_scale = (at for at in non_answers if not numbers[0] < at < numbers[-1])
    return Meaning(no_answers=[ordered[at - 1] for at in off_scale])


def _to_codes(cells: pd.Series, labels: Mapping[Any, str]) -> pd.Series | None:
    """None if the column has been left as codes, or has been given other words."""
    codes = {word: code for code, word in labels.items() if isinstance(code, int | float)}
    given = cells.dropna().unique().tolist()
    is_known = all(cell in codes or isinstance(cell, int | float) for cell in given)
    if not is_known or codes.keys().isdisjoint(given):
        return None
    return cells.astype(object).map(lambda cell: codes.get(cell, cell)).astype(float)


def count_notes(frame: pd.DataFrame, name: str) -> int:
    """How many of a cleaned frame's last rows are notes or summaries."""

    def last(rows: int) -> list[Row]:
        some = frame.iloc[-rows:, : summaries.COLUMNS_COMPARED].astype(object)
        cells = some.where(some.notna(), "").to_numpy().tolist()
        texts = [list(map(values.to_text, row)) for row in cells]
        return list(zip(some.index, texts, strict=True))

    # A gap in the index does not set a row apart: the frame may have been filtered.
    tail = list(enumerate(cells for _, cells in last(summaries.TAIL)))
    notes = len(tail) - header_detection.foot_index(tail, range(len(tail[0][1])))
    return notes + summaries.count(lambda rows: last(rows + notes)[: -notes or None], name)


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

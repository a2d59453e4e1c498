"""Arrays of integer codes, with which millions of rows need no Python work per row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.voting import first_rows

MAX_SPAN_PER_ROW = 4


def recode(codes: np.ndarray, values: Sequence[Any], scale: Sequence[Any]) -> np.ndarray:
    """Turn positions in `values` into positions in `scale`. -1 means missing, in both."""
    positions = {value: position for position, value in enumerate(scale)}
    return np.array([*(positions.get(value, -1) for value in values), -1], dtype=np.int32)[codes]


def renumber(codes: np.ndarray) -> np.ndarray:
    """Whole numbers as codes from 0, in order of appearance. Dense ones need no hashing."""
    if not len(codes) or int(codes.max()) - int(codes.min()) > MAX_SPAN_PER_ROW * len(codes):
        return pd.factorize(codes)[0]
    codes = codes.astype(np.int64) - codes.min()
    first = first_rows(codes, int(codes.max()) + 1)
    numbers = np.empty(len(first), np.int64)
    numbers[codes[np.sort(first[first >= 0])]] = np.arange(np.count_nonzero(first >= 0))
    return np.asarray(numbers[codes])


def is_implied(other: np.ndarray, first: np.ndarray) -> bool:
    """Whether rows with the same `first` code always have the same `other` one."""
    implied = np.empty(first.max(initial=0) + 1, dtype=other.dtype)
    implied[first] = other
    return bool((implied[first] == other).all())


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One code per combination of codes. `first` must use every number up to its highest."""
    for other in others:
        if not is_implied(other, first):
            first = renumber(first.astype(np.int64) * (int(other.max()) + 1) + other)
    return first


def is_repeated_later(codes: np.ndarray) -> np.ndarray:
    if np.diff(np.sort(codes)).all():
        return np.zeros(len(codes), dtype=bool)
    return pd.Series(codes).duplicated(keep="last").to_numpy()

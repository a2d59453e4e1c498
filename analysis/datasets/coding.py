"""Arrays of integer codes, with which millions of rows need no Python work per row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd


def recode(codes: np.ndarray, values: Sequence[Any], scale: Sequence[Any]) -> np.ndarray:
    """Turn positions in `values` into positions in `scale`. -1 means missing, in both."""
    positions = {value: position for position, value in enumerate(scale)}
    return np.array([*(positions.get(value, -1) for value in values), -1], dtype=np.int32)[codes]


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One code per combination of codes. `first` must use every number up to its highest."""
    for other in others:
        implied = np.empty(first.max(initial=0) + 1, dtype=other.dtype)
        implied[first] = other
        if (implied[first] != other).any():
            first = pd.factorize(first.astype(np.int64) * (int(other.max()) + 1) + other)[0]
    return first


def is_repeated_later(codes: np.ndarray) -> np.ndarray:
    if np.diff(np.sort(codes)).all():
        return np.zeros(len(codes), dtype=bool)
    return pd.Series(codes).duplicated(keep="last").to_numpy()

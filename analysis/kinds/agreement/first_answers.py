"""Each face's first N answers, which are those that no earlier answer caused to be asked for.

A study replaces a non-binary or "no face" answer. The labels that count then agree too well, and
all the answers together too badly, since a face on which coders differ gets more of them.
"""

import numpy as np
import pandas as pd

from analysis.datasets import coding, labels
from analysis.datasets.dataset import Dataset
from analysis.stats import voting

TIME_COLUMN = "answered_at"
OUT_OF_ORDER = (
    "The replaced answers come after their replacements, so the rows do not seem to be in the "
    f"order of answering, and alpha may be too high. Sort them, or add a column {TIME_COLUMN}."
)


def select(data: Dataset, units: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, int | None]:
    """Which rows are among the first N of their face and wave, and N if any answer was replaced."""
    if counted.all():
        return counted, None
    faces = coding.combine(units, data.codes(data.wave)) if data.wave else units
    n = _labels_per_face(data, faces, counted)
    order = _order_of_answering(data, faces)
    sizes = np.bincount(faces)
    is_first = np.empty(len(faces), bool)
    is_first[order] = np.arange(len(faces)) - np.repeat(sizes.cumsum() - sizes, sizes) < n
    # In order of time, a face's earliest replaced answer is always among its first N.
    seen, replaced = (len(pd.unique(faces[rows])) for rows in (~counted & is_first, ~counted))
    if seen < replaced / 2:
        data.notes.append(OUT_OF_ORDER)
    return is_first, n


def _labels_per_face(data: Dataset, faces: np.ndarray, counted: np.ndarray) -> int:
    """The usual number on a resolved face, or else the most on any. Agreement needs two."""
    sizes = np.bincount(faces[counted], minlength=faces.max() + 1)
    resolved = sizes[labels.is_resolved(data)[voting.first_rows(faces, len(sizes))]]
    return max(int(np.bincount(resolved).argmax() if len(resolved) else sizes.max()), 2)


def _order_of_answering(data: Dataset, faces: np.ndarray) -> np.ndarray:
    """The rows by face, and then by time. A stored study's come in that order, without times."""
    if column := data.find_column(TIME_COLUMN):
        times = pd.to_datetime(data.frame[column], errors="coerce", utc=True, format="ISO8601")
        if times.notna().all():
            return np.lexsort((times.dt.tz_localize(None).to_numpy(), faces))
    return np.argsort(faces, kind="stable")

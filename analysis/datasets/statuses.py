"""The column by which our exports say whether a row counts."""

from collections.abc import Collection

import pandas as pd

from analysis.datasets import cells, parsers
from analysis.datasets.dataset import Data
from annotation.assignment.rules import FaceState, Status

COUNTING = {Status.COUNTED, FaceState.RESOLVED, "finished"}
UNRESOLVED = "unresolved"
"""In tables that release 0.1.0 exported: a face that was given up, or a label of one."""
NOT_COUNTING = {
    *Status,
    *FaceState,
    UNRESOLVED,
    *("unfinished", "incomplete", "failed_check", "excluded", "started", "withdrawn", "no_work"),
    *("dropped_out", "not_started", "returned", "timed_out"),
} - COUNTING


def of(data: Data) -> pd.Series | None:
    """Each row's, if the column is one of ours and does not speak, say, of marriage."""
    if not (column := data.column("status")):
        return None
    codes, words = cells.coded(data, column, parsers.key, missing="empty")
    if COUNTING.isdisjoint(words) and not NOT_COUNTING.issuperset(words):
        note_foreign(data, column)
        return None
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(words)), data.frame.index)


def note_foreign(data: Data, column: str) -> None:
    data.notes.append(f"The column {column} is not one of ours, so it left no row out.")


def keep(data: Data, kept: Collection[str] = COUNTING) -> None:
    if (found := of(data)) is not None:
        left_out = ~found.isin(kept)
        count_as_dropped(data, found[left_out])
        if left_out.any():
            data.frame = data.frame[~left_out.to_numpy()]


def count_as_dropped(data: Data, found: pd.Series) -> None:
    sizes = found.value_counts().sort_index()
    data.dropped.update({f"status {status}": int(n) for status, n in sizes.items() if n})

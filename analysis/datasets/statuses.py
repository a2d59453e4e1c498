"""The status column, by which our exports say whether a row counts."""

import re
from collections.abc import Collection

import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.dataset import Dataset
from foundation.tables.statuses import FaceState, Status

COUNTING = {Status.COUNTED, FaceState.RESOLVED, "finished"}
UNRESOLVED = "unresolved"
"""In tables that release 0.1.0 exported: a face that was given up, or one of its labels."""
NOT_COUNTING = {
    *Status,
    *FaceState,
    UNRESOLVED,
    *("unfinished", "incomplete", "failed_check", "excluded", "started", "withdrawn", "no_work"),
    *("dropped_out", "not_started", "returned", "timed_out", "replaced"),
} - COUNTING


def read_statuses(data: Dataset) -> pd.Series | None:
    """None unless the column holds our statuses and not, say, marital status."""
    if not (column := data.column("status")):
        return None
    codes, words = data.encode(column, _parse_status, missing="empty")
    if COUNTING.isdisjoint(words) and not NOT_COUNTING.issuperset(words):
        note_foreign(data, column)
        return None
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(words)), data.frame.index)


def _parse_status(text: str) -> str:
    """People write non-binary or Failed check for our non_binary and failed_check."""
    key = parsers.spelling_key(text)
    ours = re.sub("[ -]", "_", key)
    return ours if ours in NOT_COUNTING else key


def note_foreign(data: Dataset, column: str) -> None:
    data.notes.append(f"The {column} column was not used to exclude rows.")


def keep_counted(data: Dataset, kept: Collection[str] = COUNTING) -> None:
    if (statuses := read_statuses(data)) is not None:
        left_out = ~statuses.isin(kept)
        count_as_dropped(data, statuses[left_out])
        if left_out.any():
            data.frame = data.frame[~left_out.to_numpy()]


def count_as_dropped(data: Dataset, statuses: pd.Series) -> None:
    sizes = statuses.value_counts().sort_index()
    data.dropped.update({f"status {status}": int(n) for status, n in sizes.items() if n})

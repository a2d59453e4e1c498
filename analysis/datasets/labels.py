"""Tables of labels: their faces and coders, and which of their rows count."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels, parsers, statuses
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import LabelOptions
from analysis.stats import voting
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.tables.statuses import FaceState, Status
from foundation.wording import count

DEFAULTS = LabelOptions()
REPLACED = {Status.NON_BINARY, Status.NO_FACE, Status.OUTVOTED, statuses.UNRESOLVED, "replaced"}
"""Answers by coders who passed, which filled a slot until the rules replaced them."""
ANSWERED_AGAIN = "the same coder answered again (the last counts)"
ANSWER_ROLES = ("gender", "age_bin", "age", "label")
OCCURRENCE_ROLES = ("category", "source", "variant")


def unit_ids(data: Dataset) -> np.ndarray | None:
    """Each row's face or other labelled unit, numbered from 0."""
    columns = unit_columns(data)
    return levels.combined_ids(data, columns) if columns else None


def unit_columns(data: Dataset) -> list[str]:
    """The columns that identify a unit. Faces are often numbered within their image."""
    if not (columns := data.columns_of(["unit"] if "unit" in data.chosen else ["unit", "image"])):
        return []
    return list(dict.fromkeys([*columns, *data.id_scope()]))


def coder_ids(data: Dataset) -> np.ndarray | None:
    """Each row's coder, numbered from 0. Every study has its own p0001."""
    if not (column := data.column("coder")):
        return None
    data.ids(column)
    return coding.combine(levels.identifiers(data, column), *map(data.codes, data.study_columns()))


def id_table(data: Dataset, role: str, ids: np.ndarray) -> pd.DataFrame:
    """One row per unit or coder, in the order of `ids`, with the cells that identify it."""
    columns = unit_columns(data) if role == "unit" else [data.require(role), *data.study_columns()]
    first = voting.first_rows(ids, int(ids.max(initial=-1)) + 1)
    columns = list(dict.fromkeys(columns))
    rows = replace(data, frame=data.frame[columns].iloc[first].reset_index(drop=True))
    # Formatting a large study's face ids as text would take a second.
    typed = rows.frame.select_dtypes("integer") if role == "unit" else pd.DataFrame()
    return pd.DataFrame(
        {name: typed[name] if name in typed else rows.text(name) for name in columns}
    )


def occurrence_codes(data: Dataset, columns: Sequence[str]) -> list[np.ndarray]:
    """Codes from 0 for each column that says where a face was found. A blank has a code too."""
    return [levels.identifiers(data, column) + 1 for column in columns]


def keep_counted(
    data: Dataset,
    options: LabelOptions = DEFAULTS,
    *,
    replaced: bool = False,
    per_occurrence: bool = False,
    per_wave: bool = False,
) -> None:
    """Drop the rows that no result should use, and count them by reason.

    `replaced` keeps the answers that the rules replaced. `per_occurrence` keeps a coder's label
    of a face once for each occurrence of the face and each wave, and `per_wave` once for each wave.
    """
    keep_only(data, options.only)
    count_non_binary(data, unit_columns(data))
    statuses.keep_counted(data, statuses.COUNTING | REPLACED if replaced else statuses.COUNTING)
    keep_passed(data)
    if not replaced:
        keep_faces(data)
    faces, coders = unit_ids(data), coder_ids(data)
    if faces is not None and coders is not None:
        repeats = coding.is_repeated_later(faces * (coders.max(initial=0) + 1) + coders)
        columns = data.columns_of(OCCURRENCE_ROLES) if per_occurrence else []
        columns += [data.wave] if data.wave and (per_occurrence or per_wave) else []
        if columns and repeats.any():
            answers = coding.combine(faces, coders, *occurrence_codes(data, columns))
            repeats = coding.is_repeated_later(answers)
        data.drop(repeats, ANSWERED_AGAIN)


def count_non_binary(data: Dataset, id_columns: Sequence[str], only: Sequence[str] = ()) -> None:
    """Count the faces that closed as non-binary, before all their labels are dropped.

    `only` is a filter that has not been applied yet.
    """
    # In a table with one row per face, the status is the face's.
    role = "face_status" if data.column("face_status") or data.column("coder") else "status"
    closed = data.copy()
    keep_only(closed, only)
    closed.frame = closed.frame[_has_status(closed, role, lambda key: key == FaceState.NON_BINARY)]
    ids = {column: closed.codes(column) for column in id_columns}
    if faces := len(pd.DataFrame(ids).drop_duplicates() if ids else closed.frame):
        data.non_binary_faces = faces
        data.notes.append(
            f"Coders saw {count(faces, 'face')} as non-binary. Such a face has no label that "
            "counts, and is left out of comparisons of women with men."
        )


def keep_passed(data: Dataset) -> None:
    data.drop(says_no(data, "passed"), "failed the attention check")


def keep_faces(data: Dataset) -> None:
    data.drop(says_no(data, "has_face"), "no human face")


def keep_resolved(data: Dataset) -> None:
    unresolved = _has_status(data, "face_status", lambda key: key != FaceState.RESOLVED)
    data.drop(unresolved, "the face is not resolved yet")


def is_resolved(data: Dataset) -> np.ndarray:
    """False in a table that does not say."""
    return _has_status(data, "face_status", lambda key: key == FaceState.RESOLVED)


def is_replaced(data: Dataset) -> np.ndarray:
    no_face, status = says_no(data, "has_face"), statuses.read_statuses(data)
    return no_face if status is None else no_face | status.isin(REPLACED).to_numpy()


def says_no(data: Dataset, role: str) -> np.ndarray:
    if not (column := data.column(role)):
        return np.zeros(len(data.frame), dtype=bool)
    return data.booleans(column).to_numpy() == 0


def _has_status(data: Dataset, role: str, test: Callable[[str], bool]) -> np.ndarray:
    if not (column := data.column(role)):
        return np.zeros(len(data.frame), dtype=bool)
    codes, keys = data.encode(column, parsers.spelling_key)
    return np.array([*map(test, keys), False], dtype=bool)[codes]


def keep_only(data: Dataset, conditions: Sequence[str]) -> None:
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = condition.partition("=")
        wanted.setdefault(data.require_column(name), []).append(value.strip())
    masks = {column: _has_any(data, column, kept) for column, kept in wanted.items()}
    if masks:
        reason = f"another {' or '.join(masks)} than was asked for"
        data.drop(~np.logical_and.reduce(list(masks.values())), reason)


def _has_any(data: Dataset, column: str, wanted: Collection[str]) -> np.ndarray:
    groups = levels.groups(data, column, blank="")
    key = levels.key_function(column)
    keys = list(map(key, groups.names))
    for value in wanted:
        if key(value) not in keys:
            hint = suggest(value, groups.names[:50])
            raise UserError(
                f"{mention('only')}: no row has '{value}' in the column {column}. {hint}"
            )
    chosen = np.isin(groups.codes, [keys.index(key(value)) for value in wanted])
    return np.bincount(groups.rows[chosen], minlength=len(data.frame)) > 0

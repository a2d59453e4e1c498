"""Combine inputs whose rows are taken as they are, and decide what a shared id means in them."""

from collections.abc import Sequence
from typing import Literal

from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import merging
from analysis.datasets.label_tables.columns import codes
from analysis.datasets.label_tables.same_faces import (
    IDS_SHOWN,
    LONGEST_LOCAL_CODER_ID,
    UNIVERSAL_ID,
)
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import count


def combine(parts: Sequence[Dataset], needed: Sequence[str] = ()) -> Dataset:
    """If one input has a `needed` role, all must, or the others' rows would be left out."""
    if len(parts) == 1:
        return parts[0]
    for role in needed:
        if any(part.column(role) for part in parts):
            for part in parts:
                part.require(role)
    for part in parts:  # A study's labels come with roles that the kind does not have.
        part.roles = {n: role for n, role in part.roles.items() if all(n in p.roles for p in parts)}
    data = merging.stack_by_role(parts)
    data.within = []
    return data


def settle_faces(data: Dataset, roles: Sequence[str], same_faces: bool | None) -> None:
    """Make the ids in the roles' columns restart in each input, if they do."""
    if not data.inputs_column or not (columns := data.columns_of(roles)):
        return
    if ids_restart(data, columns, "faces", same_faces):
        data.within = [data.inputs_column]
    elif len(_shared_rows(data, columns).frame):
        data.notes.append("What is in several inputs counts once overall, as the first has it.")


def ids_restart(
    data: Dataset, columns: Sequence[str], of: Literal["faces", "people"], are_same: bool | None
) -> bool:
    """Whether each input numbers its own. With one answer per row, the values cannot tell."""
    if not data.inputs_column or are_same is not None:
        return bool(data.inputs_column) and not are_same
    ids = _shared_rows(data, columns).distinct(columns[0])
    if all(map(UNIVERSAL_ID.fullmatch, ids[:IDS_SHOWN])):
        return False
    if all(reading.is_stored for reading in data.read_as.inputs):
        return of == "people"  # Every study has its own p0001.
    if of == "people" and min(map(len, ids)) > LONGEST_LOCAL_CODER_ID:
        return False
    raise UserError(
        f"{data.source} share {count(len(ids), 'value')} of {columns[0]}, such as '{ids[0]}'. If "
        f"these are the same {of}, use {mention(f'same_{of}', True)}. If each input numbers its "
        f"own, use {mention(f'same_{of}', False)}."
    )


def _shared_rows(data: Dataset, columns: Sequence[str]) -> Dataset:
    """The rows whose id is in more than one input."""
    ids = codes(data, columns)
    inputs = data.frame[data.inputs_column].groupby(ids).transform("nunique").to_numpy()
    return data.view(data.frame[(inputs > 1) & ~data.is_blank(columns[0])])

"""Put several inputs one under another, keeping each as a source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from analysis.datasets.dataset import Dataset
from foundation.errors import UserError
from foundation.tables.reader import column_key


def stack(parts: Sequence[Dataset], *, mixed: bool = True) -> Dataset:
    """With `mixed`, a column that one of them lacks is missing in its rows.

    A part with no columns is a reference table, and adds only its facts and its reading.
    """
    tables = [part for part in parts if len(part.frame.columns)]
    if len(parts) == 1:
        return parts[0]
    data = (tables or parts)[0].copy()
    if len(tables) > 1:
        frames = _respelt(tables, mixed)
        data.frame = pd.concat(frames.values())
        data.columns_by_file = {name: list(frame.columns) for name, frame in frames.items()}
        data.offered = list(dict.fromkeys([*data.frame.columns, *data.offered]))
    data.source = ", ".join(part.source for part in parts)
    data.notes = [note for part in parts for note in part.notes]
    data.dropped = sum((part.dropped for part in parts), Counter[str]())
    data.semicolon_files = {name for part in parts for name in part.semicolon_files}
    data.read_as.inputs = [reading for part in parts for reading in part.read_as.inputs]
    data.facts = {name: fact for part in reversed(parts) for name, fact in part.facts.items()}
    data.repeated = {key: error for part in parts for key, error in part.repeated.items()}
    data.chosen = {role: name for part in reversed(parts) for role, name in part.chosen.items()}
    data.value_labels = {
        column: scale
        for part in parts
        for column, scale in part.value_labels.items()
        if all(other.value_labels.get(column, scale) == scale for other in parts)
    }
    for part in parts:
        data.inherit_marks(part)
    return data


def _respelt(tables: Sequence[Dataset], mixed: bool) -> dict[str, pd.DataFrame]:
    """Each frame, with its columns spelt as in the first input that has them."""
    spellings: dict[str, str] = {}
    frames = {}
    for part in tables:
        keys = Counter(map(column_key, part.frame.columns))
        if spellings and not mixed and keys.keys() != spellings.keys():
            raise UserError(f"{part.source} does not have the same columns as {tables[0].source}.")
        names = [
            name if keys[column_key(name)] > 1 else spellings.setdefault(column_key(name), name)
            for name in part.frame.columns
        ]
        frames[part.source] = part.frame.set_axis(names, axis="columns")
    return frames


def source_names(parts: Sequence[Dataset]) -> list[str]:
    """The shortest names that tell the inputs apart: Google, for Google.csv."""
    readings = [part.read_as.inputs[0] for part in parts]
    stems = [PurePath(reading.file).stem if reading.file else reading.name for reading in readings]
    sheets = [reading.sheet or stem for reading, stem in zip(readings, stems, strict=True)]
    full = [part.source for part in parts]
    return next(names for names in (stems, sheets, full) if len(set(names)) == len(parts))


def stack_sources(parts: Sequence[Dataset]) -> Dataset:
    """`stack`, with a column that names each row's input: `source`, or `input` if that is taken."""
    if len(parts) < 2:
        return parts[0]
    free = (n for n in ("source", "input") if not any(part.find_column(n) for part in parts))
    column = next(free, "input name")
    data = stack(
        [
            replace(part, frame=part.frame.assign(**{column: name}))
            for part, name in zip(parts, source_names(parts), strict=True)
        ]
    )
    data.frame[column] = data.frame[column].astype("category")
    data.inputs_column = column
    return data

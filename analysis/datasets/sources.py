"""Read a file or a data frame into a dataset."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import frames, parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.readings import ReadAs, Reading
from analysis.interface import Role, Source
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.tables import layouts, reader, values
from foundation.tables.reader import RawRows, Row
from foundation.tables.table_types import remark_on_notes
from foundation.wording import abridge, count

ROWS_TO_RECOGNISE = 20
COPY = re.compile(r"(.+) \(\d+\)")
"""How the reader renames a repeated column."""


@dataclass(frozen=True)
class InputFile:
    """A file for which the user can choose a sheet."""

    path: Path
    sheet: str = ""
    sheets_read: tuple[str, ...] = ()
    """All those of its workbook that are inputs."""


TableInput = Path | InputFile | pd.DataFrame


def input_name(source: TableInput) -> str:
    return "data frame" if isinstance(source, pd.DataFrame) else _locate(source)[0].name


def _locate(source: Path | InputFile) -> tuple[Path, list[str] | None]:
    if isinstance(source, Path):
        return source, None
    return source.path, [source.sheet] if source.sheet else []


def name_inputs(inputs: Sequence[Any], sheets: Sequence[str]) -> dict[str, Any]:
    """Each input under a name of its own. Besides paths and frames, they may be stored things.

    Each of the `sheets` that a workbook has is an input.
    """
    distinct = {
        one.resolve()
        if isinstance(one, Path)
        else id(one)
        if isinstance(one, pd.DataFrame)
        else one
        for one in inputs
    }
    if len(distinct) < len(inputs):
        raise UserError("An input is named twice, which would count its rows twice.")
    files = _choose_sheets([one for one in inputs if isinstance(one, Path)], sheets)
    every = [each for one in inputs for each in (files[one] if isinstance(one, Path) else [one])]
    names = [input_name(one) if isinstance(one, TableInput) else one.name for one in every]
    for details in (map(_where, every), range(1, len(every) + 1)):
        times = Counter(names)
        pairs = zip(names, details, strict=True)
        names = [f"{name} ({more})" if more and times[name] > 1 else name for name, more in pairs]
    return dict(zip(names, every, strict=True))


def _where(source: Any) -> str:
    if not isinstance(source, InputFile):
        return ""
    return source.sheet or source.path.resolve().parent.name


def _choose_sheets(paths: Iterable[Path], wanted: Sequence[str]) -> dict[Path, list[InputFile]]:
    titles = {path: reader.sheet_names(path, hidden=True) if wanted else [] for path in paths}
    every = [title for some in titles.values() for title in some]
    for name in wanted:
        if name.casefold() not in map(str.casefold, every):
            raise UserError(
                f"{mention('sheet')}: no input has a sheet '{name}'. "
                + (suggest(name, every) if every else "None is a workbook.")
            )
    keys = set(map(str.casefold, wanted))
    read = {path: tuple(one for one in titles[path] if one.casefold() in keys) for path in titles}
    return {
        path: [InputFile(path, title, some) for title in some or [""]]
        for path, some in read.items()
    }


def reference_table(name: str) -> Dataset:
    """It stands among the inputs for a table that the kind has read in its own way."""
    reading = Reading(name, file=name, layout="reference table")
    return Dataset(name, pd.DataFrame(), read_as=ReadAs([reading]))


def usual_names(roles: Mapping[str, Role]) -> list[str]:
    return [name for role in roles.values() for name in role.usual_names]


def read_input(
    source: TableInput, roles: Mapping[str, Role], chosen: Collection[str] = (), name: str = ""
) -> Dataset:
    """`chosen` are the columns that the user named, which help to find the header."""
    name, expected = name or input_name(source), [*filter(None, chosen), *usual_names(roles)]
    if isinstance(source, pd.DataFrame):
        data = _from_typed(source, Reading(name, "data frame"), expected)
    else:
        path, sheet = _locate(source)
        reading = Reading(name, file=path.name)
        loaded = reader.load_typed(path, expected, sheet=sheet)
        if isinstance(loaded, pd.DataFrame):
            data = _from_typed(loaded.set_axis(range(1, len(loaded) + 1)), reading, expected)
        else:
            read = source.sheets_read if isinstance(source, InputFile) else ()
            unread = [title for title in loaded.other_sheets if title not in read]
            data = _from_rows(loaded._replace(other_sheets=unread), reading, expected)
    _use_age_groups(data, chosen)
    data.roles = {**data.roles, **roles}
    data.columns_by_file = {name: list(data.frame.columns)}
    data.is_pilot, data.is_simulated = has_flag(data, "pilot"), has_flag(data, "simulated")
    data.is_machine = has_flag(data, "machine")
    return data


def _use_age_groups(data: Dataset, chosen: Collection[str]) -> None:
    """If the user names a set's age groups in words, they are read in place of their numbers."""
    column = data.find_column("age")
    if data.layout and data.age_bins and column and column in map(data.find_column, chosen):
        data.value_labels[column] = {word: at for at, word in enumerate(data.age_bins, 1)}
        data.layout = replace(data.layout, answers={**data.layout.answers, "age_bin": column})
        data.age_bins = []


def _from_typed(frame: pd.DataFrame, reading: Reading, expected: Collection[str]) -> Dataset:
    frame, meanings = frames.read_value_labels(frame)
    no_answers = {column: one.no_answers for column, one in meanings.items() if one.no_answers}
    notes = _make_missing(frame, no_answers, reading.name)
    if layouts.is_known(frames.to_rows(frame.head(ROWS_TO_RECOGNISE))):
        data = _from_rows(RawRows(frames.to_rows(frame), header_first=True), reading, expected)
    else:
        frame, repeated = frames.clean(frame, reading.name)
        end = len(frame) - frames.count_notes(frame, reading.name)
        notes += remark_on_notes(reading.name, frame.index[end:].tolist())
        data = _to_dataset(frame.iloc[:end], repeated, reading)
    data.notes += notes
    data.value_labels = {
        column: {word: float(code) for word, code in meaning.scale.items()}
        for column, meaning in meanings.items()
        if meaning.scale
    }
    return data


def _make_missing(
    frame: pd.DataFrame, words: Mapping[str, Collection[str]], name: str
) -> list[str]:
    """Empty the cells that hold their column's words for no value. Returns a note, if any do."""
    found: dict[str, None] = {}
    columns, cells = [], 0
    for column, own in words.items():
        if (is_word := frame[column].isin(own)).any():
            found |= dict.fromkeys(f"'{word}'" for word in frame[column][is_word])
            frame[column] = frame[column].mask(is_word)
            columns.append(column)
            cells += int(is_word.sum())
    if not columns:
        return []
    where = f"{count(cells, 'cell')} of {abridge(columns)}"
    return [f"Read {abridge(list(found))} as missing: {name}, {where}."]


def _from_rows(loaded: RawRows, reading: Reading, expected: Collection[str]) -> Dataset:
    sheet, layout = layouts.to_sheet(loaded, reading.name, expected)
    numbers, rows = [number for number, _ in sheet.rows], [cells for _, cells in sheet.rows]
    reading = replace(
        reading,
        sheet=loaded.sheet or None,
        other_sheets=loaded.other_sheets,
        layout=layout.name if layout else None,
    )
    frame = pd.DataFrame(rows, numbers, sheet.columns, dtype=object)
    data = _to_dataset(frame, sheet.repeated, reading)
    data.notes += remark_on_notes(sheet.name, sheet.notes)
    data.layout = layout
    data.semicolon_files = {reading.name} if sheet.semicolons else set()
    if layout:
        data.notes += layout.notes
        data.found["status"] = ""  # The layout has applied it, and it is not one of our statuses.
        data.age_bins = list(layout.age_bins)
        reasons = np.array([layout.left_out.get(at, "") for at in range(len(rows))])
        data.drop_each({why: reasons == why for why in dict.fromkeys(layout.left_out.values())})
    return data


def _to_dataset(frame: pd.DataFrame, repeated: Mapping[str, str], reading: Reading) -> Dataset:
    # A column that was pasted twice must not pass for a second coder.
    copies = [
        name
        for name in frame.columns
        if (copy := COPY.fullmatch(name))
        and copy[1] in frame
        and frame[name].equals(frame[copy[1]])
    ]
    frame = frame.drop(columns=copies)
    texts = frame.columns[frame.dtypes == "object"]
    notes = _make_missing(frame, dict.fromkeys(texts, values.WITHHELD), reading.name)
    data = Dataset(reading.name, pd.concat({reading.name: frame}), repeated=repeated, notes=notes)
    data.read_as.inputs.append(replace(reading, rows=len(frame)))
    return data


def read_further(
    data: Dataset, source: Source, roles: Mapping[str, Role], table: str = ""
) -> Dataset:
    """Read a table that an option names. `table` says which to read if the source is a study.

    Its notes are shown with those of `data`, and pilot or simulated rows in it mark the result.
    """
    if source.read_study and table:
        other = source.read_study(table)
        other.roles = {**other.roles, **roles}
        other.read_as.inputs = [Reading(source.name, "study", rows=len(other.frame))]
    else:
        other = read_input(source.input, roles)
    data.notes += other.notes
    data.read_as.inputs += other.read_as.inputs
    other.notes, other.progress = data.notes, data.progress
    data.inherit_marks(other)
    return other


def read_rows(source: TableInput, expected: Collection[str] = ()) -> list[Row]:
    """Every row as text, for tables whose header has to be found or repaired."""
    if isinstance(source, pd.DataFrame):
        return frames.to_rows(source)
    path, sheet = _locate(source)
    return reader.load(path, expected, sheet=sheet).rows


def from_frame(name: str, frame: pd.DataFrame) -> Dataset:
    """Wrap one of our own tables. Its rows are numbered as in its CSV export."""
    index = pd.MultiIndex.from_product([[name], range(2, len(frame) + 2)])
    return Dataset(name, frame.set_axis(index))


def has_flag(data: Dataset, role: str) -> bool:
    """Whether any row says yes in the role's column."""
    if not (column := data.column(role)):
        return False
    _, answers = data.encode(
        column, lambda text: parsers.spelling_key(text) in values.TRUE, lambda number: number == 1
    )
    return any(answers)

"""Read SPSS's sav and zsav files and Stata's dta files, with their value labels."""

import re
import struct
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, Any

from foundation.errors import UserError
from foundation.tables import limits, stata_size, unpacking, value_labels
from foundation.tables.values import Row, to_text

if TYPE_CHECKING:
    import pandas as pd

SPSS_START = re.compile(rb"\$FL[23].{60}([\x02\x03]\0\0\0|\0\0\0[\x02\x03])", re.DOTALL)
# Before release 117 a Stata file opens with its release, its byte order and its type.
STATA_START = re.compile(rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01\x00")
MAX_CELLS = 100_000_000
"""Lower than for other formats, since every cell passes through Python."""
MAX_VALUE_LABELS = 1_000_000

Labels = dict[Any, str]
"""By code."""


def read_frame(file: IO[bytes], name: str) -> "pd.DataFrame":
    """Values that the file declares missing are missing. See also `value_labels.ATTRIBUTE`."""
    is_spss = bool(SPSS_START.match(unpacking.read_start(file, 100)))
    frame, labels = _read_spss(file, name) if is_spss else _read_stata(file, name)
    size = sum(value_labels.text_bytes(frame[column], own) for column, own in labels.items())
    limits.check_unpacked(name, size, limits.text_allowance(frame.size))
    meanings = {}
    for column, own in labels.items():
        frame[column], meanings[column] = value_labels.apply(frame[column], own)
    frame.attrs[value_labels.ATTRIBUTE] = meanings
    return frame


def read_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """The names as row 0, then the records."""
    frame = read_frame(file, name)
    frame.attrs = {}  # pandas would copy them for each column.
    columns = [
        [float(str(cell)) for cell in cells.to_numpy()]
        if cells.dtype == "float32"
        else cells.astype(object).where(cells.notna(), "").tolist()
        for _, cells in frame.items()
    ]
    records = chain([tuple(frame.columns)], zip(*columns, strict=True))
    return enumerate(list(map(to_text, record)) for record in records)


def _read_spss(file: IO[bytes], name: str) -> "tuple[pd.DataFrame, dict[str, Labels]]":
    _, about = _parse(file, name, "SPSS", metadataonly=True, user_missing=True)
    columns = about.number_columns
    _check_shape(name, 0, columns)
    _check_labels(name, about)
    widths, types = about.variable_storage_width, about.readstat_variable_types
    text_bytes = sum(width for column, width in widths.items() if types[column] == "string")
    if (rows := about.number_rows) is None:
        rows = _estimate_rows(file, name, about.column_names, text_bytes)
    _check_shape(name, rows, columns)
    limits.check_unpacked(name, rows * text_bytes, limits.text_allowance(rows * columns))
    labels = {
        column: _without_missing(own, about.missing_ranges.get(column, []))
        for column, own in about.variable_value_labels.items()
    }
    return _parse(file, name, "SPSS")[0], labels


def _without_missing(labels: Labels, ranges: list[dict[str, Any]]) -> Labels:
    return {
        code: label
        for code, label in labels.items()
        if not any(missing["lo"] <= code <= missing["hi"] for missing in ranges)
    }


def _estimate_rows(file: IO[bytes], name: str, columns: list[str], text_bytes: int) -> int:
    """For a file that does not say: 0 if it is within the limits, or else a count past them."""
    most = min(limits.MAX_ROWS, MAX_CELLS // max(len(columns), 1))
    if (excess := text_bytes - limits.TEXT_BYTES_PER_CELL * len(columns)) > 0:
        most = min(most, limits.text_allowance(0) // excess)
    beyond, _ = _parse(file, name, "SPSS", usecols=columns[:1], row_offset=most, row_limit=1)
    return most + 1 if len(beyond) else 0


def _read_stata(file: IO[bytes], name: str) -> "tuple[pd.DataFrame, dict[str, Labels]]":
    try:
        header = stata_size.read_header(file)
        _check_shape(name, header.rows, header.columns)
        stata_size.check_text(file, header, name)
    except (ValueError, struct.error):
        raise _unreadable(name, "Stata") from None
    frame, about = _parse(file, name, "Stata")
    _check_labels(name, about)
    for column, stored_as in about.readstat_variable_types.items():
        if stored_as == "float" and frame[column].dtype == float:
            frame[column] = frame[column].astype("float32")  # So that 0.1 is not 0.100000001.
        elif stored_as.startswith("int") and frame[column].dtype == object:
            frame[column] = frame[column].infer_objects()
    # The letters are the extended missing values, .a to .z.
    return frame, {
        column: {code: label for code, label in own.items() if not isinstance(code, str)}
        for column, own in about.variable_value_labels.items()
    }


def _check_shape(name: str, rows: int, columns: int) -> None:
    limits.check_shape(name, rows, columns)
    limits.check_count(name, rows * columns, MAX_CELLS, "cells", "Export it as CSV or Parquet.")


def _check_labels(name: str, about: Any) -> None:
    """Many columns may share one long list of labels."""
    labels = sum(map(len, about.variable_value_labels.values()))
    limits.check_count(name, labels, MAX_VALUE_LABELS, "value labels", "Drop some columns.")


def _parse(file: IO[bytes], name: str, program: str, **options: Any) -> "tuple[pd.DataFrame, Any]":
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    faults = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, about = read(file, **options)
    except faults as error:
        raise _unreadable(name, program, f" ({error})") from None
    return frame, about


def _unreadable(name: str, program: str, cause: str = "") -> UserError:
    article = "an" if program == "SPSS" else "a"
    return UserError(f"{name} cannot be read as {article} {program} file{cause}. Export it as CSV.")

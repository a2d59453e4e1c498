import csv
import io
import json
from datetime import UTC, datetime
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foundation.errors import UserError
from foundation.tables import typed_formats, writer
from foundation.tables.reader import read_table
from foundation.tables.spec import Column, Table, Timestamps, infer_columns
from foundation.tables.statuses import Status

MOMENT = datetime(2025, 3, 1, 12, 30, 5, 250000, UTC)
COLUMNS = ["file", "age", "share", "pilot", "at", "status", "nothing"]
ROWS = [
    ["007", 31, 0.1 + 0.2, True, MOMENT, Status.COUNTED, None],
    ["Zoë 李", None, 2, False, None, None, None],
    [None, -2, None, None, MOMENT, "other", None],
]
READERS = [
    (".parquet", pd.read_parquet),
    (".dta", pd.read_stata),
    (".xlsx", partial(pd.read_excel, engine="openpyxl")),
]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "#N/A"]


def table_of(names=COLUMNS, rows=ROWS):
    return Table(infer_columns(names, rows), iter(rows))


def saved(folder, ending, names=COLUMNS, rows=ROWS):
    path = folder / f"table{ending}"
    assert writer.save(table_of(names, rows), path) == len(rows)
    return path


def delimited(rows, ending=".csv"):
    """Without the header."""
    _, *chunks = writer.stream(table_of(list("abc"[: len(rows[0])]), rows), ending)
    return b"".join(chunks).decode()


@pytest.mark.parametrize(("ending", "read"), READERS)
def test_a_column_without_values_is_written_as_missing(tmp_path, ending, read):
    columns = {
        f"no_{name}": Column("", name) for name in ("integer", "number", "boolean", "datetime")
    }
    table = Table(columns | {"id": Column("")}, [[None] * 4 + ["a"]])
    writer.save(table, path := tmp_path / f"table{ending}")
    assert read(path)[list(columns)].isna().all(axis=None)


def test_parquet_has_every_row_of_several_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_formats, "MIN_ROWS_PER_ROW_GROUP", 1000)
    file = pq.ParquetFile(saved(tmp_path, ".parquet", ["n"], list(zip(range(2200)))))
    assert (file.num_row_groups, file.read()["n"].to_pylist()) == (3, list(range(2200)))


def test_parquet_keeps_every_value_and_type(tmp_path):
    table = pq.read_table(saved(tmp_path, ".parquet"))
    assert [list(row.values()) for row in table.to_pylist()] == ROWS
    assert list(map(str, table.schema.types)) == [
        *("string", "int64", "double", "bool", "timestamp[us, tz=UTC]", "string", "string")
    ]


def test_stata_has_numbers_text_and_times(tmp_path):
    frame = pd.read_stata(saved(tmp_path, ".dta"))
    assert frame["file"].tolist() == ["007", "Zoë 李", ""]
    assert frame["age"].fillna(99).tolist() == [31, 99, -2]
    assert frame["share"][0] == 0.1 + 0.2
    assert frame["pilot"].fillna(99).tolist() == [1, 0, 99]
    assert frame["at"][0] == MOMENT.replace(tzinfo=None)


def test_stata_keeps_a_name_that_it_cannot_take_as_the_label(tmp_path):
    path = saved(tmp_path, ".dta", ["95% low", "in"], [[1, 2]])
    with pd.read_stata(path, iterator=True) as reader:
        assert reader.variable_labels() == {"_95__low": "95% low", "_in": "in"}


def test_xlsx_has_numbers_text_and_times(tmp_path):
    rows = list(openpyxl.load_workbook(saved(tmp_path, ".xlsx")).active.values)
    assert list(rows[0]) == COLUMNS
    naive = MOMENT.replace(tzinfo=None)
    assert rows[1] == ("007", 31, pytest.approx(0.3), True, naive, "counted", None)


def test_json_lines_are_typed(tmp_path):
    first = json.loads(saved(tmp_path, ".jsonl").read_text("utf-8").splitlines()[0])
    assert first == dict(zip(COLUMNS, ROWS[0], strict=True)) | {"at": "2025-03-01T12:30:05.250Z"}


def test_formulas_stay_text_in_a_workbook(tmp_path):
    path = saved(tmp_path, ".xlsx", ["=name"], [[text] for text in FORMULAS])
    cells = [cell for (cell,) in openpyxl.load_workbook(path).active]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ["=name", *FORMULAS]
    ]


def test_formulas_stay_text_in_csv(tmp_path):
    path = saved(tmp_path, ".csv", ["file"], [["=1+1"], ["-2"], [-2]])
    assert path.read_text().split() == ["file", "'=1+1", "-2", "-2"]


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx"])
def test_our_reader_gets_back_what_was_written(tmp_path, ending):
    path = saved(tmp_path, ending, ["file", "n"], [[text, 1] for text in FORMULAS])
    assert [cells[0] for _, cells in read_table(path, ["file"]).rows] == FORMULAS


def test_xlsx_takes_control_characters_and_long_ids(tmp_path):
    path = saved(tmp_path, ".xlsx", ["text", "id"], [["a\x07b", 10**17 + 1]])
    assert list(openpyxl.load_workbook(path).active.values)[1] == ("a_x0007_b", str(10**17 + 1))


@pytest.mark.parametrize(
    ("rows", "message"),
    [([[1]] * 3, "more than 2 rows, which is all"), ([["x" * 40_000]], "32,767 characters")],
)
def test_what_excel_cannot_hold_is_refused_whole(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(typed_formats, "MAX_SHEET_ROWS", 2)
    with pytest.raises(UserError, match=message):
        saved(tmp_path, ".xlsx", ["n"], rows)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("ending", "read"), READERS)
def test_a_table_without_rows_keeps_its_columns(tmp_path, ending, read):
    assert list(read(saved(tmp_path, ending, ["face", "coder"], []))) == ["face", "coder"]


CELLS = [
    st.text('ab,;\t"\r\n é', max_size=4).map("x{}".format),
    st.just(""),
    st.integers(-2, 2),
    st.sampled_from([0.0, -0.0, 1.0, 1e-7, 1e22, float("nan")]),
    st.booleans(),
    st.none(),
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.data(), st.sampled_from(",\t"))
def test_delimited_text_is_what_the_csv_module_writes(data, delimiter):
    kinds = st.lists(st.sampled_from(CELLS), min_size=1, max_size=2).map(st.one_of)
    columns = data.draw(st.lists(kinds, min_size=1, max_size=3))
    rows = data.draw(st.lists(st.tuples(*columns), min_size=1, max_size=4))
    expected = io.StringIO()
    csv.writer(expected, delimiter=delimiter).writerows(
        [str(cell).lower() if isinstance(cell, bool) else cell for cell in row] for row in rows
    )
    assert delimited(rows, ".csv" if delimiter == "," else ".tsv") == expected.getvalue()


@settings(derandomize=True, database=None, deadline=None)
@given(st.data(), st.lists(st.text('a%s{}"é', max_size=3), min_size=1, max_size=3, unique=True))
def test_json_lines_are_what_the_json_module_writes(data, names):
    kinds = st.lists(st.sampled_from(CELLS), min_size=1, max_size=2).map(st.one_of)
    rows = data.draw(st.lists(st.tuples(*(data.draw(kinds) for _ in names)), max_size=4))
    lines = (json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in rows)
    written = b"".join(writer.stream(table_of(names, rows), ".jsonl")).decode()
    assert written == "".join(f"{line}\n" for line in lines)


@settings(derandomize=True, database=None, deadline=None)
@given(st.datetimes(timezones=st.just(UTC)))
def test_a_time_is_written_to_the_millisecond(moment):
    assert writer.format_time(moment) == moment.isoformat("T", "milliseconds")[:-6] + "Z"


@pytest.mark.parametrize("extension", [".csv", ".jsonl", ".parquet"])
def test_an_array_of_times_is_written_as_its_datetimes_are(extension):
    moments = [MOMENT.replace(microsecond=number) for number in (0, 999, 250_000, 999_999)]
    times = Timestamps(np.array([moment.replace(tzinfo=None) for moment in moments], "M8[us]"))
    columns = {"at": Column("", "datetime")}
    tables = (
        Table.from_batches(columns, lambda names: [{"at": times}]),
        Table(columns, zip(moments)),
    )
    from_array, from_objects = (b"".join(writer.stream(table, extension)) for table in tables)
    assert from_array == from_objects
    assert list(times) == moments


@pytest.mark.parametrize("start", "=+-@")
def test_a_formula_is_disarmed_anywhere_in_a_column_of_plain_text(start):
    for at in range(3):
        cells = ["a-b", "c@d"]
        cells.insert(at, f"{start}A1")
        assert delimited(list(zip(cells))).split()[at] == f"'{start}A1"

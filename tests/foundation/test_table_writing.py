import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from django.http import Http404
from hypothesis import given, settings
from hypothesis import strategies as st

from foundation.errors import UserError
from foundation.tables import delimited, typed_formats, writer
from foundation.tables.reader import read_table
from foundation.tables.statuses import Status
from foundation.tables.writer import Table

MOMENT = datetime(2025, 3, 1, 12, 30, 5, 250000, UTC)
COLUMNS = ["file", "age", "share", "pilot", "at", "status", "nothing"]
ROWS = [
    ["007", 31, 0.1 + 0.2, True, MOMENT, Status.COUNTED, None],
    ["Zoë 李", None, 2, False, None, None, None],
    [None, -2, None, None, MOMENT, "other", None],
]
READERS = [(".parquet", pd.read_parquet), (".dta", pd.read_stata), (".xlsx", pd.read_excel)]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "#N/A"]


def saved(folder, ending, columns=COLUMNS, rows=ROWS):
    path = folder / f"table{ending}"
    assert writer.save(Table(columns, iter(rows)), path) == len(rows)
    return path


def test_parquet_keeps_every_value_and_type(tmp_path):
    table = pq.read_table(saved(tmp_path, ".parquet"))
    assert [list(row.values()) for row in table.to_pylist()] == ROWS
    assert list(map(str, table.schema.types)) == [
        *("string", "int64", "double", "bool", "timestamp[us, tz=UTC]", "string", "string")
    ]


def test_a_column_has_the_type_of_all_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(typed_formats, "ROWS_PER_BATCH", 1)
    rows = [[None, 1, 1], [4, 2.5, "tie"]]
    table = pq.read_table(saved(tmp_path, ".parquet", ["late", "widened", "mixed"], rows))
    assert table.to_pydict() == {"late": [None, 4], "widened": [1.0, 2.5], "mixed": ["1", "tie"]}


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
    monkeypatch.setattr(typed_formats, "SHEET_ROWS", 2)
    with pytest.raises(UserError, match=message):
        saved(tmp_path, ".xlsx", ["n"], rows)
    assert list(tmp_path.iterdir()) == []
    response = writer.download(Table(["n"], rows), "table.xlsx")
    assert (response.status_code, message in response.text) == (400, True)


@pytest.mark.parametrize(("ending", "read"), READERS)
def test_a_large_table_is_written_alike_by_another_process(tmp_path, monkeypatch, ending, read):
    here = read(saved(tmp_path, ending))
    monkeypatch.setattr(typed_formats, "ROWS_IN_THIS_PROCESS", 2)
    monkeypatch.setattr(typed_formats, "WRITERS", {})
    sent = writer.download(Table(COLUMNS, ROWS), f"table{ending}")
    with sent.file_to_stream:
        pd.testing.assert_frame_equal(read(io.BytesIO(sent.getvalue())), here)


@pytest.mark.parametrize(("ending", "read"), READERS)
def test_a_table_without_rows_keeps_its_columns(tmp_path, ending, read):
    assert list(read(saved(tmp_path, ending, ["face", "coder"], []))) == ["face", "coder"]


def test_a_download_has_the_format_of_its_name():
    response = writer.download(Table(COLUMNS, ROWS), "faces.parquet")
    assert response["Content-Disposition"] == 'attachment; filename="faces.parquet"'
    assert pq.read_table(io.BytesIO(response.getvalue())).num_rows == 3
    response.file_to_stream.close()
    with pytest.raises(Http404):
        writer.download(Table(COLUMNS, ROWS), "faces.exe")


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
    assert delimited.lines(rows, delimiter) == expected.getvalue()


@settings(derandomize=True, database=None, deadline=None)
@given(st.datetimes(timezones=st.just(UTC)))
def test_a_time_is_written_to_the_millisecond(moment):
    assert delimited.timestamp(moment) == moment.isoformat("T", "milliseconds")[:-6] + "Z"


@pytest.mark.parametrize("start", "=+-@")
def test_a_formula_is_disarmed_anywhere_in_a_column_of_plain_text(start):
    for at in range(3):
        cells = ["a-b", "c@d"]
        cells.insert(at, f"{start}A1")
        assert delimited.lines(list(zip(cells)), ",").split()[at] == f"'{start}A1"

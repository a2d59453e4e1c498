"""A data frame's typed cells, as the accessors give them."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from analysis.datasets import levels, sources, stacking
from foundation.errors import UserError


def read(cells, **others):
    frame = pd.DataFrame({"x": cells, "filler": "a", **others})
    return sources.read_input(frame, {})


@pytest.mark.parametrize(
    "dtype", [float, "float32", "Int8", "UInt64", "Float64", "int64[pyarrow]", "category", object]
)
def test_whole_numbers_with_a_gap_read_alike_in_every_dtype(dtype):
    data = read(pd.Series([7, None, 12, 7], dtype=object).astype(dtype))

    assert data.text("x").tolist() == ["7", "", "12", "7"]
    assert data.is_blank("x").tolist() == [False, True, False, False]
    assert data.numbers("x").tolist() == pytest.approx([7, np.nan, 12, 7], nan_ok=True)
    assert data.codes("x").tolist() == [0, 1, 2, 0]
    assert data.is_numeric("x")


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]", "category"])
def test_booleans_are_yes_and_no_but_not_a_numeric_column(dtype):
    data = read(pd.Series([True, None, False], dtype=object).astype(dtype))

    assert data.booleans("x").tolist() == pytest.approx([1, np.nan, 0], nan_ok=True)
    assert levels.factor(data, "x").cat.categories.tolist() == ["false", "true"]
    assert not data.is_numeric("x")


@pytest.mark.parametrize("dtype", [object, "string", "string[pyarrow]", "category"])
def test_text_is_tidied_and_parsed_as_a_files_is(dtype):
    data = read(pd.Series([" 1,5 ", None, "", "NA", "2"], dtype=dtype))

    assert data.text("x").tolist() == ["1,5", "", "", "NA", "2"]
    assert data.numbers("x").dropna().tolist() == [1.5, 2]


def test_a_typed_number_is_never_mistaken_for_thousands(tmp_path):
    (path := tmp_path / "x.csv").write_text("x\n1.234\n250\n")
    with pytest.raises(UserError, match=r"x\.csv, row 2, column x: '1\.234' could be 1234"):
        sources.read_input(path, {}).numbers("x")

    assert read([1.234, 250]).numbers("x").tolist() == [1.234, 250]
    assert read(pd.Series([1.234, "250"], dtype=object)).numbers("x").tolist() == [1.234, 250]
    with pytest.raises(UserError, match=r"row 0, column x: '1\.234' is not a count"):
        read([1.234, 250]).counts("x")


@pytest.mark.parametrize("extension", ["parquet", "dta"])
def test_typed_files_keep_their_numbers(tmp_path, extension):
    frame, path = pd.DataFrame({"x": np.float32([1.234, 250])}), tmp_path / f"x.{extension}"
    frame.to_parquet(path) if extension == "parquet" else frame.to_stata(path, write_index=False)

    data = sources.read_input(path, {})

    assert data.numbers("x").tolist() == [1.234, 250]
    assert data.locate(data.numbers("x") > 2) == f"x.{extension}, row 2"


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_a_float32_is_the_number_that_was_meant(dtype):
    assert read(pd.Series([0.1, None], dtype=dtype)).text("x").tolist() == ["0.1", ""]


def test_any_python_or_numpy_value_is_a_cell():
    cells = [np.int8(3), Decimal("2.125"), np.True_, pd.NA, pd.NaT, date(2024, 6, 15), [1, 2]]

    assert read(cells[:-1]).text("x").tolist() == ["3", "2.125", "true", "", "", "2024-06-15"]
    assert read(cells[-1:]).text("x").tolist() == ["[1, 2]"]


def test_a_date_goes_to_its_own_parser():
    data = read(pd.to_datetime(["2024-06-15", None]))

    assert data.parse("x", len, from_date=lambda day: day.year, missing=0).tolist() == [2024, 0]
    assert not data.is_numeric("x")


def test_an_infinite_number_is_rejected():
    with pytest.raises(UserError, match="data frame, row 1, column x: 'inf' is not a number"):
        read([1, np.inf]).numbers("x")


def stacked(*tables):
    return stacking.stack([sources.read_input(one, {}, name=str(id(one))) for one in tables])


def test_an_id_is_the_same_in_a_frame_and_a_file(tmp_path):
    (path := tmp_path / "more.csv").write_text("x\n7\n9007199254740993\n9007199254740992\n")
    frames = [pd.DataFrame({"x": [7.0]}), pd.DataFrame({"x": [2**53 + 1]})]

    assert stacked(*frames, path).ids("x").tolist() == [0, 1, 0, 1, 2]


def test_long_ids_stay_exact_when_another_input_lacks_the_column():
    frames = [pd.DataFrame({"x": [2**53 + 1, 2**53]}), pd.DataFrame({"y": [7]})]

    data = stacked(*frames)

    assert data.text("x").tolist() == ["9007199254740993", "9007199254740992", ""]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None], "row 1: the x is empty"),
        (pd.array([1, None], "Int64"), "row 1: the x is empty"),
        ([17, 1.23457e11], "row 1, column x: a long id has been rounded"),
        ([17, float(2**53 + 1)], "row 1, column x: a long id has been rounded"),
    ],
)
def test_an_id_that_could_merge_faces_is_rejected(cells, message):
    with pytest.raises(UserError, match=message):
        read(cells).ids("x")


@pytest.mark.parametrize(("index", "row"), [([30, 10], 10), (["a", "b"], 1), ([5, 5], 1)])
def test_an_error_gives_the_rows_integer_label_or_else_its_position(index, row):
    with pytest.raises(UserError, match=f"data frame, row {row}, column x: 'old' is not a number"):
        read(pd.Series([1, "old"], index)).numbers("x")


def test_column_names_become_text_and_unnamed_columns_are_ignored():
    frame = pd.DataFrame([[0, 1, 2, 3, 4]], columns=["Unnamed: 0", 7, ("age", "mean"), None, " a "])

    assert sources.read_input(frame, {}).offered == ["7", "age mean", "a"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"age": [None]}), "data frame has a header and no rows"),
        (pd.DataFrame({"age": []}), "data frame has a header and no rows"),
        (pd.DataFrame(), "the columns have no names"),
    ],
)
def test_a_frame_that_is_not_a_table_is_rejected(frame, message):
    with pytest.raises(UserError, match=message):
        sources.read_input(frame, {})


@pytest.mark.parametrize(("names", "used"), [("age,age", "age"), ("Age bin,age_bin", "agebin")])
def test_a_frames_repeated_name_is_refused_only_when_it_is_used(names, used):
    data = sources.read_input(pd.DataFrame([[1, 2, 3]], columns=[*names.split(","), "face"]), {})

    assert data.require_column("face") == "face"
    with pytest.raises(UserError, match=f"2 columns are called '{used}'"):
        data.require_column(used)

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from foundation.tables import spec
from foundation.tables.spec import Column, Encoded, Table, choice_type, infer_columns

MOMENT = datetime(2025, 3, 1, 12, 30, 5, 250000, UTC)
COLUMNS = {
    name: Column("", name) for name in ("string", "integer", "number", "boolean", "datetime")
}
ROWS = [
    ("b", 2**60 + 1, 2, True, MOMENT),
    ("", None, None, None, None),
    ("007", 0, 0.5, False, None),
]


@pytest.mark.parametrize("rows", [ROWS, [], [(None,) * 5]])
def test_a_frame_has_the_declared_types_whatever_its_rows(rows):
    dtypes = list(map(str, Table(COLUMNS, rows).to_frame().dtypes))
    assert dtypes == ["category", "Int64", "float64", "boolean", "datetime64[us, UTC]"]


def test_a_frame_has_the_values_and_sorts_its_text(monkeypatch):
    monkeypatch.setattr(spec, "ROWS_PER_BATCH", 1)
    frame = Table(COLUMNS, ROWS).to_frame()
    assert frame.iloc[0].tolist() == list(ROWS[0])
    assert frame.iloc[1].isna().all()
    assert frame["string"].cat.categories.tolist() == ["007", "b"]


def test_a_fraction_in_a_column_of_integers_is_never_cut_off():
    with pytest.raises(pa.ArrowInvalid, match="truncated"):
        Table({"n": Column("", "integer")}, [[1], [2.5]]).to_frame()


def test_only_the_selected_columns_are_read():
    asked = []

    def read(names):
        asked.append(names)
        yield {"string": Encoded(["unused", "b", None, "a"], np.array([1, 3, 2, 1]))}

    table = Table.from_batches(COLUMNS, read).with_constants(
        {"pilot": Column("", "boolean")}, [True]
    )
    frame = table.select(["pilot", "string", "unknown"]).to_frame()

    assert asked == [["string"]]
    expected = {"string": pd.Categorical(["b", "a", None, "b"]), "pilot": pd.array([True] * 4)}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    assert list(table.select(["pilot"]).rows) == [(True,)] * 4


def test_a_row_of_the_wrong_length_is_an_error():
    with pytest.raises(ValueError, match="shorter"):
        list(Table(COLUMNS, [["a"]]).rows)


def test_an_undeclared_column_has_the_type_of_all_its_rows(monkeypatch):
    monkeypatch.setattr(spec, "ROWS_PER_BATCH", 1)
    rows = [[None, 1, 1], [4, 2.5, "tie"]]
    table = Table(infer_columns(["late", "widened", "mixed"], rows), rows).to_arrow().read_all()
    assert table.to_pydict() == {"late": [None, 4], "widened": [1.0, 2.5], "mixed": ["1", "tie"]}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("-1 0 10", "integer"),
        ("0 0.5 1", "number"),
        ("1 2 3+", "string"),
        ("01 02", "string"),
        ("0.50 1", "string"),
        ("1 1.0", "string"),
        ("1e3 2", "string"),
    ],
)
def test_choices_are_numbers_only_if_each_can_be_written_back_unchanged(values, expected):
    column = Column("", choice_type(values.split()))
    assert column.type == expected
    assert [str(column.parse(value)) for value in values.split()] == values.split()

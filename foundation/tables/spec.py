"""A table's one definition, which gives its exports, its codebook and its data frame."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from types import NoneType
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from foundation.batches import batched

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

ROWS_PER_BATCH = 500
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")

ColumnType = Literal["string", "integer", "number", "boolean", "datetime"]
Owner = TypeVar("Owner")


class Column(NamedTuple):
    """A cell is None if it is missing. Times are in UTC, and a `number` may be an int."""

    description: str
    type: ColumnType = "string"
    sensitive: Literal["", "free_text", "demographic", "recruiter_id"] = ""
    """A pack leaves these out by default. Every export leaves out recruiter ids by default."""
    editors_only: bool = False

    def parse(self, answer: Any) -> Any:
        """The cell for an answer to a choice question, which is stored as text."""
        if self.type == "string" or not isinstance(answer, str):
            return answer
        return float(answer) if "." in answer else int(answer)


def choice_type(values: Collection[str]) -> ColumnType:
    """Choices are numbers if each is written as a number is: `7` and `0.5`, but not `007`."""
    numbers = {Column("", "number").parse(text) for text in values if PLAIN_NUMBER.fullmatch(text)}
    if set(map(str, numbers)) != set(values):  # Nor 1 beside 1.0, which would become one answer.
        return "string"
    return "number" if any("." in text for text in values) else "integer"


@dataclass(frozen=True)
class Encoded:
    """A column as values and each row's index into them, so a repeated value is handled once."""

    values: Sequence[Any]
    codes: "np.ndarray"

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Any]:
        import numpy as np

        return iter(np.fromiter(self.values, object, len(self.values))[self.codes].tolist())

    def map(self, function: Callable[[Any], Any]) -> "Encoded":
        return Encoded(list(map(function, self.values)), self.codes)


@dataclass(frozen=True)
class Timestamps:
    """A column of UTC times as a datetime64 array, which is formatted without a Python loop."""

    array: "np.ndarray"

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[datetime]:
        return map(datetime.fromisoformat, self.isoformat("us"))

    def isoformat(self, unit: Literal["ms", "us"]) -> list[str]:
        import numpy as np

        return np.datetime_as_string(self.array, unit, "UTC").tolist()


Cells = Sequence[Any] | Encoded | Timestamps
BatchReader = Callable[[Sequence[str]], Iterable[Mapping[str, Cells]]]
"""Given column names, yields batches of rows, each with at least those columns."""


class Table:
    """Typed columns and their rows. The rows are read once, and not before they are asked for."""

    def __init__(self, columns: Mapping[str, Column], rows: Iterable[Sequence[Any]]) -> None:
        self.columns = columns
        self._read: BatchReader = lambda names: (
            dict(zip(columns, zip(*batch, strict=True), strict=True))
            for batch in batched(rows, ROWS_PER_BATCH)
        )

    @classmethod
    def from_batches(cls, columns: Mapping[str, Column], read: BatchReader) -> "Table":
        """For a query by columns, which need not fetch those that nobody asked for."""
        table = cls(columns, ())
        table._read = read
        return table

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> "Table":
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return cls(infer_columns(list(map(str, frame.columns)), rows), rows)

    def batches(self) -> Iterator[list[Cells]]:
        """Some rows at a time, as a list of their columns."""
        for batch in self._read(list(self.columns)):
            yield [batch[name] for name in self.columns]

    @property
    def rows(self) -> Iterator[tuple[Any, ...]]:
        return (row for batch in self.batches() for row in zip(*batch, strict=True))

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def select(self, names: Collection[str]) -> "Table":
        """The columns that are among `names`, in the table's own order."""
        return self.with_columns({key: self.columns[key] for key in self.columns if key in names})

    def with_columns(self, columns: Mapping[str, Column]) -> "Table":
        """The same cells, for some or all of the columns, described anew."""
        return Table.from_batches(columns, self._read)

    def with_constants(self, columns: Mapping[str, Column], values: Sequence[Any]) -> "Table":
        """Append columns that have one value in every row."""
        constants = dict(zip(columns, values, strict=True))

        def read(names: Sequence[str]) -> Iterator[Mapping[str, Cells]]:
            own = [name for name in names if name not in constants] or list(self.columns)[:1]
            for batch in self._read(own):
                size = len(batch[own[0]])
                yield {**batch, **{name: [value] * size for name, value in constants.items()}}

        return Table.from_batches({**self.columns, **columns}, read)

    def to_arrow(self) -> "pa.RecordBatchReader":
        import pyarrow as pa

        schema = pa.schema((name, _arrow_type(column)) for name, column in self.columns.items())
        batches = (
            pa.record_batch(list(map(_to_array, batch, self.columns.values())), schema)
            for batch in self.batches()
        )
        return pa.RecordBatchReader.from_batches(schema, batches)

    def to_frame(self) -> "pd.DataFrame":
        """The dtypes are category, Int64, float64, boolean and datetime64[us, UTC].

        Empty text is missing, as it is in a CSV file.
        """
        import pandas as pd
        import pyarrow as pa

        chunks: dict[str, list[Any]] = {name: [] for name in self.columns}
        for batch in self.batches():
            for (name, column), cells in zip(self.columns.items(), batch, strict=True):
                convert = _encode_text if column.type == "string" else _to_array
                chunks[name].append(convert(cells, column))
        series = {name: _to_series(chunks.pop(name), self.columns[name]) for name in self.columns}
        pa.default_memory_pool().release_unused()
        return pd.DataFrame(series, copy=False)


@dataclass(frozen=True)
class TableSpec(Generic[Owner]):
    """One of the tables of a study, a collection or an audit: its owner."""

    name: str
    description: str
    read: Callable[[Owner], Table]
    is_listed: Callable[[Owner], bool] = lambda owner: True
    """Whether the owner's page lists it. It can be exported either way."""
    do_not_call_in_templates = True

    def __call__(self, owner: Owner) -> Table:
        return self.read(owner)


def table_spec(
    name: str, description: str, is_listed: Callable[[Any], bool] = lambda owner: True
) -> Callable[[Callable[[Owner], Table]], TableSpec[Owner]]:
    """Decorate the function that gives a table's columns and rows."""
    return lambda read: TableSpec(name, description, read, is_listed)


def infer_columns(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, Column]:
    """For a result's table, whose columns are not declared. Mixed or empty columns are text."""
    found: list[set[type]] = [set() for _ in names]
    for batch in batched(rows, ROWS_PER_BATCH):
        for types, cells in zip(found, zip(*batch, strict=True), strict=True):
            types.update(map(type, cells))
    return {
        name: Column("", _common_type(types - {NoneType}))
        for name, types in zip(names, found, strict=True)
    }


def _common_type(types: set[type]) -> ColumnType:
    if types == {bool}:
        return "boolean"
    if not types or bool in types:
        return "string"
    bases: dict[ColumnType, Any] = {"integer": int, "number": int | float, "datetime": datetime}
    matches = (name for name, base in bases.items() if all(issubclass(t, base) for t in types))
    return next(matches, "string")


def _arrow_type(column: Column) -> "pa.DataType":
    import pyarrow as pa

    if column.type == "datetime":
        return pa.timestamp("us", "UTC")
    return pa.type_for_alias({"integer": "int64", "number": "double"}.get(column.type, column.type))


def _to_array(cells: Cells, column: Column) -> "pa.Array":
    import pyarrow as pa

    if isinstance(cells, Encoded):
        return _to_array(cells.values, column).take(cells.codes)
    if isinstance(cells, Timestamps):
        return pa.array(cells.array, _arrow_type(column))
    types = set(map(type, cells)) - {NoneType}
    if column.type == "string" and types - {str}:
        cells = [None if cell is None else str(cell) for cell in cells]
    if column.type == "integer" and float in types:  # Arrow would drop a fraction silently.
        return pa.array(cells, pa.float64(), from_pandas=True).cast(pa.int64())
    return pa.array(cells, _arrow_type(column), from_pandas=True)


def _encode_text(cells: Cells, column: Column) -> tuple["pa.Array", "np.ndarray"]:
    """The distinct values, which are null where no row has them, and each row's index."""
    import numpy as np
    import pyarrow.compute as pc

    values = cells.values if isinstance(cells, Encoded) else cells
    encoded = _to_array(values, column).dictionary_encode(null_encoding="encode")
    codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    codes = codes[cells.codes] if isinstance(cells, Encoded) else codes
    is_used = np.zeros(len(encoded.dictionary), bool)
    is_used[codes] = True
    return pc.if_else(is_used, encoded.dictionary, None), codes


def _to_series(chunks: list[Any], column: Column) -> Any:
    """Text's categories are sorted, so that the column sorts and groups as text does."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    if column.type != "string":
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        return pa.chunked_array(chunks, _arrow_type(column)).to_pandas(types_mapper=nullable.get)
    values = pa.chunked_array([values for values, _ in chunks], pa.string())
    distinct = values.unique()
    categories = distinct.filter(pc.not_equal(distinct, "")).sort()
    lookup = pc.index_in(values, categories).fill_null(-1).to_numpy()
    lookup = lookup.astype(np.min_scalar_type(-len(categories) - 1))
    starts = np.cumsum([0, *(len(values) for values, _ in chunks)])
    parts = [lookup[start:][codes] for start, (_, codes) in zip(starts, chunks, strict=False)]
    return pd.Categorical.from_codes(np.concatenate([lookup[:0], *parts]), categories.to_pandas())

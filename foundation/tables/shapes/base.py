"""What is known of a table before its shape is, and what is then known of a wide one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from foundation.options import Input, Options

SAMPLE_ROWS = 500
MOSTLY_DISTINCT = 0.25
"""Up to this share of a wide table's ids may repeat by mistake. With more, the table is long."""
LABEL = "label"
"""The name of a wide table's question, if its columns do not give one."""
RANGE = ".."

Across = Literal["coder", "unit"]
Grid = dict[str, dict[str, str]]
"""For each coder or unit, the column of each question."""
ColumnList = list[Annotated[str, Input("column")]]


class WideOptions(Options):
    heading = "How to read the table"

    coder_columns: ColumnList = Field(
        default=[],
        description="In a table with one column per coder, those columns, or FIRST..LAST.",
    )
    unit_columns: ColumnList = Field(
        default=[],
        title="Face columns",
        description="In a table with one row per coder, the faces' columns, or FIRST..LAST.",
    )


@dataclass(frozen=True)
class Sample:
    """Some of a table's rows, and what its reader has made of its columns' names."""

    name: str
    cells: Mapping[str, Sequence[str]]
    """Every column."""
    free: Sequence[str]
    """The columns that have no role, and may hold answers."""
    unit: str = ""
    coder: str = ""
    ids_repeat: bool = False
    """Whether the unit's column, or else the coder's, has most of its ids in several rows."""
    answers: Sequence[str] = ()
    """The columns that are named as answers, such as `gender`."""
    questions: Collection[str] = ()
    """Further names that questions are known to have."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """By column, the question as a survey put it."""


@dataclass(frozen=True)
class Wide:
    across: Across
    grid: Grid
    unused: Sequence[str] = ()
    """Columns with answers like those in the grid, which were not taken for more of them."""

    @classmethod
    def of(cls, across: Across, columns: Sequence[str], unused: Sequence[str] = ()) -> "Wide":
        """With one question."""
        return cls(across, {column: {LABEL: column} for column in columns}, unused)

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(question for row in self.grid.values() for question in row))

    @property
    def columns(self) -> list[str]:
        return [column for row in self.grid.values() for column in row.values()]

    def columns_of(self, question: str) -> list[str]:
        return [row[question] for row in self.grid.values() if question in row]

    @property
    def shape(self) -> str:
        return "one column per coder" if self.across == "coder" else "one row per coder"

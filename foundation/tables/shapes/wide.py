"""Find the columns of a wide table, or ask which they are."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from foundation import vocabulary
from foundation.errors import UserError, suggest
from foundation.options import Input, Options
from foundation.options.messages import mention, mention_column
from foundation.tables.reader import column_key, find_column
from foundation.tables.shapes import grids, names, scales
from foundation.tables.shapes.grids import Grid
from foundation.tables.shapes.scales import Cells, Columns
from foundation.wording import abridge

SAMPLE_ROWS = 500
LABEL = "label"
"""The name of a wide table's question, if its columns do not give one."""
MOSTLY_DISTINCT = 0.25
"""Up to this share of a wide table's ids may repeat by mistake. With more, the table is long."""
RANGE = ".."
MOST_LISTED = 8
VAGUE_IDS = ("id", "subject", "name", "rowname")
"""They could name a face, a coder or just the row."""

Across = Literal["coder", "unit"]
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
class Wide:
    across: Across
    grid: Grid
    unused: Sequence[str] = ()
    """Columns with answers like the coders', which were not taken for a coder's."""

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(question for row in self.grid.values() for question in row))

    @property
    def columns(self) -> list[str]:
        return [column for row in self.grid.values() for column in row.values()]

    @property
    def shape(self) -> str:
        return "one column per coder" if self.across == "coder" else "one row per coder"


@dataclass(frozen=True)
class Sample:
    """A table's first rows, and what its reader has made of its columns' names."""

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


def find_wide(table: Sample, options: WideOptions) -> Wide | None:
    """None for a long table."""
    if options.coder_columns and options.unit_columns:
        raise UserError(f"Give {mention('coder_columns')} or {mention('unit_columns')}, not both.")
    if given := options.coder_columns or options.unit_columns:
        return _from_choice(table, "coder" if options.coder_columns else "unit", given)
    if table.unit and table.coder and not _is_vague(table.unit):
        return None
    named = {n: Cells(table.cells[n]) for n in table.free if not names.is_never_an_answer(n)}
    _reject_unnumbered(table, named)
    return _from_grid(table, named) or _from_single_question(table, named)


def expand(given: Sequence[str], columns: Sequence[str], table: str) -> list[str]:
    """The table's own spellings of these names, with FIRST..LAST written out."""
    by_key = {column_key(name): at for at, name in reversed(list(enumerate(columns)))}

    def find(name: str) -> int:
        if name in columns:
            return columns.index(name)
        if column_key(name) not in by_key:
            raise UserError(f"{table} has no column '{name}'. {suggest(name, columns)}")
        return by_key[column_key(name)]

    chosen: list[str] = []
    for entry in given:
        ends = [entry] if entry in columns else entry.split(RANGE, 1)
        positions = [find(end.strip()) for end in ends]
        chosen += columns[min(positions) : max(positions) + 1]
    return list(dict.fromkeys(chosen))


def _from_choice(table: Sample, across: Across, given: Sequence[str]) -> Wide:
    columns = expand(given, list(table.cells), table.name)
    # Beside gender2 or gender.1, plain gender is the first coder's.
    numbered = {f"{name} 0" if _numbered_copies(name, columns) else name: name for name in columns}
    grid = grids.find_grid(list(numbered), table.questions)
    if sum(map(len, grid.values())) < len(columns):
        return Wide(across, _single(columns))
    return Wide(
        across,
        {member: {q: numbered[name] for q, name in row.items()} for member, row in grid.items()},
    )


def _numbered_copies(name: str, columns: Collection[str]) -> list[str]:
    copy = re.compile(rf"{re.escape(name)}(?<!\d)[\W_]*\d+\)?", re.IGNORECASE)
    return list(filter(copy.fullmatch, columns))


def _reject_unnumbered(table: Sample, named: Columns) -> None:
    """Beside gender2 and gender3, gender could be the first coder's or the final answer."""
    found = set()
    for answer in [] if table.coder else table.answers:
        own = [Cells(table.cells[answer])]
        copies = [name for name in _numbered_copies(answer, named) if named[name].fits(own)]
        # pandas calls the second of two columns gender.1.
        if copies and (names.words(copies[0])[-1] == "2" or copies[0] == f"{answer}.1"):
            found |= {answer, *copies}
    if columns := [name for name in table.cells if name in found]:
        raise UserError(
            f"{table.name} has several columns for one question: {abridge(columns)}. If they are "
            f"different coders', use {_to_flag(table, 'coder_columns', columns)}. Otherwise name "
            f"the right one, as {mention_column(_role_of(columns[0]), columns[0])}."
        )


def _role_of(answer: str) -> str:
    usual = {
        "gender": vocabulary.GENDER_COLUMNS,
        "age_bin": vocabulary.AGE_BIN_COLUMNS,
        "age": vocabulary.AGE_YEARS_COLUMNS,
    }
    return next((role for role in usual if find_column([answer], usual[role]) == 0), LABEL)


def _single(columns: Sequence[str]) -> Grid:
    return {column: {LABEL: column} for column in columns}


def _from_grid(table: Sample, named: Columns) -> Wide | None:
    grid = grids.find_grid(list(named), table.questions)
    questions = dict.fromkeys(question for row in grid.values() for question in row)
    answered = [
        question
        for question in questions
        if not names.is_identifier(question)
        and any(named[row[question]].could_be_answers for row in grid.values() if question in row)
    ]
    ids = list(filter(names.is_identifier, questions))
    if not answered:
        return None
    grid = {
        member: {question: row[question] for question in (*ids, *answered) if question in row}
        for member, row in grid.items()
    }
    columns = [column for row in grid.values() for column in row.values()]
    if any(names.suggests(names.UNIT_ID, question) for question in ids):
        return Wide("unit", grid)
    if any(names.suggests(names.CODER_ID, question) for question in ids) and not table.coder:
        return Wide("coder", grid)
    is_plain = all(map(_is_numbered, grid)) or _across_by_name(list(grid))
    if table.answers and not is_plain:  # Such as gender, machine_gender and mother_gender.
        return None
    across = _across(table, list(grid), columns)
    return across and Wide(across, grid)


def _from_single_question(table: Sample, named: Columns) -> Wide | None:
    possible = {name: cells for name, cells in named.items() if cells.could_be_answers}
    coders = [name for name in named if names.suggests(names.ONE_CODER, name) and named[name].given]
    units = [name for name in named if names.suggests(names.ONE_UNIT, name) and named[name].given]
    if table.answers:
        coders, units = ([name for name in some if name in possible] for some in (coders, units))
    if len(columns := max(coders, units, key=len)) > 1:
        if not (across := _across(table, columns, columns)):
            return None
        members = [named[name] for name in columns]
        _require_one_type(table, across, {name: named[name] for name in columns})
        others = (name for name in possible if name not in columns)
        unused = [name for name in others if across == "coder" and possible[name].fits(members)]
        return Wide(across, _single(columns), unused)
    possible = {
        n: cells for n, cells in possible.items() if not names.suggests(names.CODER_TRAIT, n)
    }
    if table.answers:  # Beside a final answer, only columns on its scale can be the coders'.
        possible = {name: possible[name] for name in scales.on_one_scale(possible)}
        finals = (Cells(table.cells[name]) for name in table.answers)
        is_final = any(cells.given and cells.fits(list(possible.values())) for cells in finals)
        if not (is_final and table.unit) or table.coder:
            return None
    return _from_unpatterned(table, possible)


def _from_unpatterned(table: Sample, possible: Columns) -> Wide | None:
    """Columns such as the coders' own names, or Q1, Q2 and Q3."""
    if table.ids_repeat:
        return None
    columns = scales.on_one_scale(possible)
    if _rows_are_coders(table):  # Faces differ, so their columns need not share a range.
        numeric = [name for name, cells in possible.items() if cells.numbers]
        columns = max(numeric, [name for name in possible if name not in numeric], key=len)
    if len(columns) < 2:
        return None
    if not table.questions and (crossing := grids.find_crossing(list(possible))):
        first, second = (mention("questions", parts) for parts in crossing)
        raise UserError(
            f"{table.name}: its columns cross {abridge(crossing[0])} with {abridge(crossing[1])}. "
            f"Say which are the questions, with {first} or {second}."
        )
    if not (across := _across(table, columns, columns)):
        return None
    if across == "unit" and not all(map(_is_numbered, columns)):
        raise _shape_question(table, columns)
    if across == "coder":
        if others := [name for name in possible if name not in columns]:
            doubt = f"{abridge(others)} could be a coder who used other answers"
            raise _columns_question(table, across, doubt, columns)
        if odd := scales.find_odd_one({name: possible[name] for name in columns}):
            rest = [name for name in columns if name != odd[0]]
            raise _columns_question(table, across, " ".join(odd), rest, columns)
    return Wide(across, _single(columns))


def _is_numbered(name: str) -> bool:
    return any(map(str.isdecimal, names.words(name)))


def _across_by_name(members: Sequence[str]) -> Across | None:
    if all(names.suggests(names.ONE_CODER, member) for member in members):
        return "coder"
    return "unit" if all(names.suggests(names.ONE_UNIT, member) for member in members) else None


def _rows_are_coders(table: Sample) -> bool:
    has_traits = any(names.suggests(names.CODER_TRAIT, name) for name in table.cells)
    return bool(table.coder or has_traits) and (not table.unit or _is_vague(table.unit))


def _is_vague(name: str) -> bool:
    return column_key(name) in VAGUE_IDS


def _across(table: Sample, members: Sequence[str], columns: Sequence[str]) -> Across | None:
    """Whether the members are coders or units. None if the table is long after all."""
    by_name = _across_by_name(members)
    if by_name == "coder":
        return None if table.coder else by_name
    if by_name == "unit" and (not table.unit or _is_vague(table.unit)):
        return by_name
    if table.ids_repeat:
        return None
    if not by_name and not any(names.suggests(names.ONE_QUESTION, name) for name in members):
        if _rows_are_coders(table):
            return "unit"
        if table.unit:
            return "coder"
    if table.answers:
        return None
    raise _shape_question(table, columns)


def _require_one_type(table: Sample, across: Across, columns: Columns) -> None:
    numeric = [name for name, cells in columns.items() if cells.numbers]
    if numeric and (worded := [name for name in columns if name not in numeric]):
        doubt = f"there are numbers in {abridge(numeric)}, and words in {abridge(worded)}"
        raise _columns_question(table, across, doubt, numeric, worded)


def _to_flag(table: Sample, option: str, columns: Sequence[str]) -> str:
    every = list(table.cells)
    start = every.index(columns[0])
    if len(columns) > MOST_LISTED and every[start : start + len(columns)] == list(columns):
        return mention(option, [f"{columns[0]}{RANGE}{columns[-1]}"])
    return mention(option, list(columns))


def _columns_question(table: Sample, across: Across, doubt: str, *choices: list[str]) -> UserError:
    flags = " or ".join(_to_flag(table, f"{across}_columns", columns) for columns in choices)
    whose = "coders'" if across == "coder" else "faces'"
    return UserError(f"{table.name}: {doubt}. Say which columns are the {whose}, with {flags}.")


def _shape_question(table: Sample, columns: Sequence[str]) -> UserError:
    return UserError(
        f"{table.name} could be read in several ways. Say what {abridge(columns)} are.\n"
        f"- Coders, with one row per face: {_to_flag(table, 'coder_columns', columns)}\n"
        f"- Faces, with one row per coder: {_to_flag(table, 'unit_columns', columns)}\n"
        f"- Different questions: name one, as {mention_column(LABEL, columns[0])}"
    )

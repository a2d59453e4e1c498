"""The errors that ask about a wide table, each with the flags that would settle it."""

import re
from collections.abc import Collection, Sequence

from foundation import vocabulary
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.tables.reader import find_column
from foundation.tables.shapes import grids, names, scales
from foundation.tables.shapes.base import LABEL, RANGE, Across, Sample
from foundation.tables.shapes.scales import Cells, Columns
from foundation.wording import abridge

MOST_LISTED, MOST_CHOICES, LONGEST_TEXT = 8, 10, 60
ROLES = {
    "gender": vocabulary.GENDER_COLUMNS,
    "age_bin": vocabulary.AGE_BIN_COLUMNS,
    "age": vocabulary.AGE_YEARS_COLUMNS,
}


def to_flag(table: Sample, across: Across, columns: Sequence[str]) -> str:
    every = list(table.cells)
    start = every.index(columns[0])
    if len(columns) > MOST_LISTED and every[start : start + len(columns)] == list(columns):
        columns = [f"{columns[0]}{RANGE}{columns[-1]}"]
    return mention(f"{across}_columns", list(columns))


def which_columns(table: Sample, across: Across, doubt: str, *choices: Sequence[str]) -> UserError:
    whose = "coders'" if across == "coder" else "faces'"
    lines = [f"{table.name}: {doubt}. Say which columns are the {whose}."]
    for columns in choices[:MOST_CHOICES]:
        texts = {grids.family(name, table.texts) for name in columns}
        text = table.texts.get(columns[0], "")[:LONGEST_TEXT] if len(texts) == 1 else ""
        lines.append(f"- {to_flag(table, across, columns)}" + (f" (“{text}”)" if text else ""))
    return UserError("\n".join(lines))


def which_shape(table: Sample, columns: Sequence[str]) -> UserError:
    return UserError(
        f"{table.name} could be read in several ways. Say what {abridge(columns)} are.\n"
        f"- Coders, with one row per face: {to_flag(table, 'coder', columns)}\n"
        f"- Faces, with one row per coder: {to_flag(table, 'unit', columns)}\n"
        f"- Different questions: name one, as {mention_column(LABEL, columns[0])}"
    )


def reject_crossing(table: Sample, columns: Sequence[str]) -> None:
    """Such as ash_warmth, ash_poise, elm_warmth and elm_poise."""
    if not table.questions and (crossing := grids.find_crossing(columns)):
        first, second = (mention("questions", parts) for parts in crossing)
        raise UserError(
            f"{table.name}: its columns cross {abridge(crossing[0])} with {abridge(crossing[1])}. "
            f"Say which are the questions, with {first} or {second}. If they all hold one "
            f"question, use {mention('questions', [LABEL])}."
        )


def reject_mixed_types(table: Sample, across: Across, columns: Columns) -> None:
    numeric = [name for name, cells in columns.items() if cells.numbers]
    worded = [name for name, cells in columns.items() if cells.given and not cells.numbers]
    if numeric and worded:
        doubt = f"there are numbers in {abridge(numeric)}, and words in {abridge(worded)}"
        raise which_columns(table, across, doubt, numeric, worded)


def reject_odd_coder(table: Sample, columns: Columns, grid: Sequence[Sequence[str]] = ()) -> None:
    """`grid` has each coder's columns, if there are several questions."""
    if odd := scales.find_odd_one(columns):
        every = grid or [[name] for name in columns]
        without = [name for own in every if odd[0] not in own for name in own]
        with_it = [name for own in every for name in own]
        raise which_columns(table, "coder", " ".join(odd), without, with_it)


def numbered_copies(name: str, columns: Collection[str]) -> list[str]:
    copy = re.compile(rf"{re.escape(name)}(?<!\d)[\W_]*\d+\)?", re.IGNORECASE)
    return list(filter(copy.fullmatch, columns))


def reject_unnumbered(table: Sample, free: Columns) -> None:
    """Beside gender2 and gender3, gender could be the first coder's or the final answer."""
    found = set()
    for answer in [] if table.coder else table.answers:
        own = [Cells(table.cells[answer])]
        copies = [name for name in numbered_copies(answer, free) if free[name].fits(own)]
        # pandas calls the second of two columns gender.1.
        if copies and (names.words(copies[0])[-1] == "2" or copies[0] == f"{answer}.1"):
            found |= {answer, *copies}
    if columns := [name for name in table.cells if name in found]:
        role = next((role for role in ROLES if find_column(columns[:1], ROLES[role]) == 0), LABEL)
        raise UserError(
            f"{table.name} has several columns for one question: {abridge(columns)}. If they are "
            f"different coders', use {to_flag(table, 'coder', columns)}. Otherwise name the right "
            f"one, as {mention_column(role, columns[0])}."
        )

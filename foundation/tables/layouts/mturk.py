"""Amazon Mechanical Turk's batch results: one row per assignment."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from foundation.tables import values
from foundation.tables.layouts import numbered, sheets, tasks
from foundation.tables.layouts.base import REJECTED, Candidate, Layout, Recognised
from foundation.tables.reader import Sheet, column_key

# Stata, SPSS and some R packages turn the dot into an underscore.
ANSWER = re.compile(r"answer[._](.+)", re.IGNORECASE)
INPUT = re.compile(r"input[._](.+)", re.IGNORECASE)
OPTION = re.compile(r"(answer\.[^.]+)\.(.+)", re.IGNORECASE)
TASK_ANSWERS = "Answer.taskAnswers"
CHECKBOX_VALUES = dict.fromkeys(values.MISSING, False) | {
    word: word in values.TRUE for word in values.TRUE | values.FALSE if len(word) > len("yes")
}
"""True and false, in whichever language a spreadsheet saved them. Shorter words may be answers."""
UNANSWERED = "{}"
"""What MTurk wrote for a field that was left empty."""


def matches(table: Candidate) -> bool:
    ids = table.count("HITId", "WorkerId", "AssignmentId")
    if (ids and table.count("AssignmentStatus")) or table.count(TASK_ANSWERS):
        return True
    if not (answers := list(filter(ANSWER.fullmatch, table.header))):
        return False
    if not any(re.match(r"answer\.\D", name, re.IGNORECASE) for name in answers):
        return bool(table.count("HITId") and ids > 1)
    return bool(ids) or any(INPUT.match(name) or OPTION.match(name) for name in table.header)


def read(table: Candidate) -> Recognised:
    sheet = _blank_unanswered(_expand_json(table.to_sheet()))
    sheet, questions = _join_options(sheet)
    inputs, task, notes = list(filter(INPUT.fullmatch, sheet.columns)), "", []
    if slots := _find_slots(sheet, inputs, questions, table.expected):
        stacked = list(dict.fromkeys(name for slot in slots for name in slot.columns))
        sheet = numbered.stack(sheet, slots)
        inputs = list(filter(INPUT.fullmatch, stacked))
        questions = list(filter(ANSWER.fullmatch, stacked))
        paired = ", ".join(slots[0].columns.values())
        notes.append(f"Each HIT holds up to {len(slots)} items, paired by number: {paired}.")
    else:
        task = _find_hit(sheet)
    sheet, roles, task_notes = tasks.identify(sheet, inputs, task)
    roles |= sheets.find_roles(
        sheet, coder=["WorkerId"], status=["AssignmentStatus"], time=["SubmitTime"]
    )
    return sheet, Layout(
        "MTurk",
        roles,
        {ANSWER.sub(r"\1", column): column for column in questions},
        dict.fromkeys(_rejected(sheet, roles.get("status", "")), REJECTED),
        notes=notes + task_notes,
        background=[
            one for one in sheet.columns if INPUT.match(one) or (slots and one not in questions)
        ],
        is_reviewed=True,
        is_stacked=bool(slots),
    )


def _find_hit(sheet: Sheet) -> str:
    """A worker does a HIT once, so in a table that repeats the pair a HIT holds several items."""
    hit, worker = sheets.find(sheet, "HITId"), sheets.find(sheet, "WorkerId")
    pairs = set(zip(sheets.cells_of(sheet, hit), sheets.cells_of(sheet, worker), strict=True))
    return "" if worker and len(pairs) < len(sheet.rows) else hit


def _rejected(sheet: Sheet, status: str) -> Iterator[int]:
    """A requester rejects by writing anything under Reject, and uploading the file."""
    marks = sheets.cells_of(sheet, sheets.find(sheet, "Reject"))
    for at, (decision, mark) in enumerate(zip(sheets.cells_of(sheet, status), marks, strict=True)):
        is_marked = not values.is_missing(mark) and mark.casefold() not in values.FALSE
        if is_marked or decision.casefold() == REJECTED:
            yield at


def _expand_json(sheet: Sheet) -> Sheet:
    if not (column := sheets.find(sheet, TASK_ANSWERS)):
        return sheet
    shape = 'one form, such as [{"gender": "female"}]'
    return sheets.with_fields(sheet, sheets.parse_cells(sheet, column, _parse_form, shape))


def _parse_form(form: Any) -> sheets.Record:
    if isinstance(form, list):
        [form] = form
    if not isinstance(form, dict | None):
        raise ValueError
    return dict(_fields("Answer", form or {}))


def _fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(f"{name}.{key}", inner)
    else:
        yield name, sheets.join_choices(value if isinstance(value, list) else [value])


def _blank_unanswered(sheet: Sheet) -> Sheet:
    given = {one: sheets.cells_of(sheet, one) for one in filter(ANSWER.fullmatch, sheet.columns)}
    blanked = {
        column: ["" if cell == UNANSWERED else cell for cell in cells]
        for column, cells in given.items()
        if UNANSWERED in cells
    }
    return sheets.with_columns(sheet, blanked)


def _join_options(sheet: Sheet) -> tuple[Sheet, list[str]]:
    """Radio buttons give one true or false column per option, and a classifier one called label.

    Returns the sheet with a column for each question, and those columns.
    """
    parts: defaultdict[str, list[list[str]]] = defaultdict(list)
    for column in filter(ANSWER.fullmatch, sheet.columns):
        if column_key(column) != column_key(TASK_ANSWERS):
            question, cells = _read_option(column, sheets.cells_of(sheet, column))
            parts[question].append(cells)
    joined = {
        question: [sheets.join_choices(chosen) for chosen in zip(*columns, strict=True)]
        for question, columns in parts.items()
        if len(columns) > 1 or question not in sheet.columns
    }
    return sheets.with_columns(sheet, joined), list(parts)


def _read_option(column: str, cells: list[str]) -> tuple[str, list[str]]:
    """The question that a column belongs to, and what it adds to each row's answer."""
    if not (found := OPTION.fullmatch(column)):
        return column, cells
    question, option = found.groups()
    if option.casefold() in ("label", "labels"):
        return question, cells
    if not all(cell.casefold() in CHECKBOX_VALUES for cell in cells):
        return column, cells
    if option == "on":  # A lone checkbox, for which false is an answer too.
        return question, cells
    return question, [option if CHECKBOX_VALUES[cell.casefold()] else "" for cell in cells]


def _find_slots(
    sheet: Sheet, inputs: Sequence[str], questions: Sequence[str], expected: Collection[str]
) -> list[numbered.Slot]:
    """There are none unless some inputs and some answers are numbered alike."""
    shown, asked = numbered.find_families(inputs), numbered.find_families(questions)
    in_families = {column for family in shown.values() for column in family.values()}
    if tasks.find_image(sheet, [column for column in inputs if column not in in_families]):
        # One picture with numbered questions, unless it is only an example beside numbered ones.
        shown = {
            name: family
            for name, family in shown.items()
            if tasks.find_image(sheet, [family[min(family)]])
        }
    for faces in sorted(shown.values(), key=len, reverse=True):
        if len(faces) > 1 and (answers := numbered.matching(asked, faces)):
            slots = numbered.to_slots(numbered.matching(shown, faces) | answers)
            return [] if numbered.is_named(slots, expected) else slots
    return []

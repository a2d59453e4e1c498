"""Label Studio's exports.

Its JSON has one object per task, with the annotations inside. JSON-MIN and CSV have one row per
annotation, in which nothing marks a column as the task's data or as an answer.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from foundation.tables import values
from foundation.tables.layouts import label_studio_results, sheets, tasks
from foundation.tables.layouts.base import REJECTED, Candidate, Layout, Recognised
from foundation.tables.layouts.label_studio_results import Results
from foundation.tables.reader import Sheet, column_key

NAME = "Label Studio"
TASK, CODER, ANNOTATION = "id", "annotator", "annotation_id"
DETAILS = ("created_at", "updated_at", "lead_time")
BOOKKEEPING = (TASK, CODER, ANNOTATION, *DETAILS, "agreement", "history")
NOT_ANNOTATED = "not annotated"
UPLOAD = re.compile(r"(?:.*/)?upload/\d+/(?:[0-9a-f]{8}-)?([^/]+)")
LOCAL_FILE = re.compile(r".*/data/local-files/?\?d=(.+)")


class _Annotation(NamedTuple):
    details: sheets.Record
    results: Results
    reason_left_out: str


def matches(table: Candidate) -> bool:
    if _is_nested(table):
        return True
    if not table.count(CODER):
        return False
    if table.count(TASK, ANNOTATION, "lead_time") > 1:
        return bool(table.count("lead_time") or table.count(*DETAILS) or _has_uploads(table))
    return _has_uploads(table)


def _is_nested(table: Candidate) -> bool:
    listed = table.filled("annotations") or table.filled("completions")
    if not (listed and (data := table.filled("data")) and data[0].startswith("{")):
        return False
    return listed[0] == "[]" or (listed[0].startswith("[{") and '"result"' in listed[0])


def _has_uploads(table: Candidate) -> bool:
    return any("/data/upload/" in cell for _, cells in table.below[:1] for cell in cells)


def original_path(file: str) -> str:
    """A file's path before Label Studio stored it. An upload gets 8 hex digits before its name."""
    found = UPLOAD.fullmatch(file) or LOCAL_FILE.fullmatch(file)
    return unquote(found[1]) if found else file


def read(table: Candidate) -> Recognised:
    sheet = table.to_sheet()
    return _read_tasks(sheet) if _is_nested(table) else _read_rows(sheet)


def _read_tasks(sheet: Sheet) -> Recognised:
    listed = sheets.find(sheet, "annotations", "completions")
    annotations = sheets.parse_cells(sheet, listed, _parse_annotations, "a list of annotations")
    data = sheets.parse_cells(sheet, sheets.find(sheet, "data"), _parse_data, "a task's data")
    asked = {name for some in annotations for one in some for name in one.results}
    inputs = {
        key: sheets.free_name(key, [*BOOKKEEPING, *asked], "data.")
        for key in dict.fromkeys(key for fields in data for key in fields)
    }
    ids = sheets.cells_of(sheet, sheets.find(sheet, TASK))
    records, every = [], []
    for at, (number, _) in enumerate(sheet.rows):
        task = {TASK: ids[at] or str(number)} | {inputs[key]: one for key, one in data[at].items()}
        for annotation in annotations[at] or [_Annotation({}, {}, NOT_ANNOTATED)]:
            records.append((number, task | annotation.details))
            every.append(annotation)
    left_out = {at: one.reason_left_out for at, one in enumerate(every) if one.reason_left_out}
    results = [one.results for one in every]
    return _describe(sheets.from_records(sheet, records), results, list(inputs.values()), left_out)


def _parse_data(fields: Any) -> sheets.Record:
    return {key: sheets.to_cell(value) for key, value in (fields or {}).items()}


def _parse_annotations(listed: Any) -> list[_Annotation]:
    return [_parse_annotation(annotation) for annotation in listed or []]


def _parse_annotation(annotation: dict[str, Any]) -> _Annotation:
    if isinstance(coder := annotation.get("completed_by"), dict):
        coder = coder.get("email") or coder.get("id")  # As its CSV does.
    details = {CODER: coder, ANNOTATION: annotation.get("id")}
    details |= {name: annotation.get(name) for name in DETAILS}
    results: Results = {}
    reason = ""
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        reason = "cancelled"
    else:
        for result in annotation.get("result") or []:
            if "from_name" in result:  # A relation between two regions has none.
                name = sheets.free_name(str(result["from_name"]), BOOKKEEPING, "answer.")
                results.setdefault(name, []).append(dict(result["value"]))
        if reviews := annotation.get("reviews"):
            latest = max(reviews, key=lambda review: review.get("id", 0))
            reason = REJECTED if latest.get("accepted") is False else ""
    cells = {name: sheets.to_cell(value) for name, value in details.items() if value is not None}
    return _Annotation(cells, results, reason)


def _read_rows(sheet: Sheet) -> Recognised:
    marks = sheets.cells_of(sheet, sheets.find(sheet, ANNOTATION, CODER))
    left_out = {at: NOT_ANNOTATED for at, mark in enumerate(marks) if values.is_missing(mark)}
    bookkeeping = set(map(column_key, BOOKKEEPING))
    others = [column for column in sheet.columns if column_key(column) not in bookkeeping]
    inputs = _find_data(sheet, others, list(left_out))
    questions = [column for column in others if column not in inputs]
    notes = []
    if unanimous := _find_unanimous(sheet, questions):
        notes.append(
            f"Not read as answers, since no two annotators of a task differ on them: "
            f"{', '.join(unanimous)}. The JSON export tells answers from a task's data."
        )
        # A column with one value throughout is no task's data either.
        inputs += [one for one in unanimous if len(set(sheets.cells_of(sheet, one)) - {""}) > 1]
    given = {one: sheets.cells_of(sheet, one) for one in questions if one not in unanimous}
    results = [
        {question: _parse_cell(cells[at]) for question, cells in given.items()}
        for at in range(len(sheet.rows))
    ]
    return _describe(sheet, results, inputs, left_out, notes)


def _find_data(sheet: Sheet, columns: Sequence[str], unannotated: Sequence[int]) -> list[str]:
    """The columns that are certainly a task's own."""
    # JSON-MIN puts them before the id. The CSV's columns are in alphabetical order.
    task_at, coder_at = sheet.column([TASK]) or 0, sheet.column([CODER]) or 0
    before_id = sheet.columns[:task_at] if task_at < coder_at else []
    return [
        column
        for column in columns
        if column in before_id
        or column.startswith("_data_")
        or tasks.find_image(sheet, [column])
        or any(sheet.rows[at][1][sheet.columns.index(column)] for at in unannotated)
    ]


def _find_unanimous(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Beside columns that differ within a task, one that never does may be the task's data."""
    ids = sheets.cells_of(sheet, sheets.find(sheet, TASK) or tasks.find_image(sheet, sheet.columns))
    if not any(task and annotations > 1 for task, annotations in Counter(ids).items()):
        return []
    unanimous = []
    for column in columns:
        given: defaultdict[str, set[str]] = defaultdict(set)
        for task, cell in zip(ids, sheets.cells_of(sheet, column), strict=True):
            given[task].add(cell)
        is_result = any(map(label_studio_results.IN_JSON.match, set().union(*given.values())))
        if not is_result and all(len(cells) == 1 for cells in given.values()):
            unanimous.append(column)
    return unanimous if len(unanimous) < len(columns) else []


def _parse_cell(cell: str) -> list[dict[str, Any]]:
    """One choice or one text is written as it is, and anything else as JSON."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(cell)
            listed = parsed if isinstance(parsed, list) else [parsed]
            return [one if isinstance(one, dict) else {"choices": [one]} for one in listed]
    return [{"choices": [cell]}] if cell else []


def _describe(
    sheet: Sheet,
    results: Sequence[Results],
    inputs: Sequence[str],
    left_out: dict[int, str],
    notes: Sequence[str] = (),
) -> Recognised:
    sheet, roles, task_notes = tasks.identify(sheet, inputs, sheets.find(sheet, TASK))
    roles |= sheets.find_roles(sheet, coder=[CODER], time=["updated_at", "created_at"])
    answers, region_notes = label_studio_results.to_columns(sheet, results, roles.get("unit", ""))
    return sheets.with_columns(sheet, answers), Layout(
        NAME,
        roles,
        {question: question for question in answers},
        left_out,
        notes=[*notes, *task_notes, *region_notes],
        background=inputs,
    )

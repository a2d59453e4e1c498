"""Toloka's results: a TSV file with one row per task and worker, or its API's assignments."""

import re
from collections.abc import Sequence
from typing import Any

from foundation.tables import values
from foundation.tables.layouts import sheets, tasks
from foundation.tables.layouts.base import REJECTED, Candidate, Layout, Recognised
from foundation.tables.reader import Sheet

# R and Stata turn the colon into a dot or an underscore.
INPUT, OUTPUT, GOLDEN = (
    re.compile(rf"{prefix}[:._] ?(.+)", re.IGNORECASE) for prefix in ("input", "output", "golden")
)
WORKER, STATUS, TASK = "ASSIGNMENT:worker_id", "ASSIGNMENT:status", "ASSIGNMENT:task_id"
SUBMITTED, HINT = "ASSIGNMENT:submitted", "HINT:text"
LEFT_OUT = {"rejected": REJECTED, "skipped": "skipped", "expired": "expired"}
LEFT_OUT |= {"active": "not submitted"}


def matches(table: Candidate) -> bool:
    if _is_from_api(table):
        return True
    if table.count(WORKER):
        return any(map(OUTPUT.fullmatch, table.header)) or bool(table.count(STATUS))
    prefixes = {name.partition(":")[0] for name in table.header if ":" in name}
    return "OUTPUT" in prefixes and not prefixes.isdisjoint({"INPUT", "ASSIGNMENT"})


def _is_from_api(table: Candidate) -> bool:
    return bool(table.count("user_id")) and any(
        '"input_values"' in cell for cell in table.filled("tasks")
    )


def read(table: Candidate) -> Recognised:
    sheet = _from_assignments(table.to_sheet()) if _is_from_api(table) else table.to_sheet()
    inputs = list(filter(INPUT.fullmatch, sheet.columns))
    sheet, roles, notes = tasks.identify(sheet, inputs, sheets.find(sheet, TASK))
    roles |= sheets.find_roles(
        sheet, coder=[WORKER], status=[STATUS], time=[SUBMITTED, "ASSIGNMENT:started"]
    )
    known = list(filter(GOLDEN.fullmatch, sheet.columns))
    checks = dict.fromkeys(_filled_rows(sheet, known), "control task")
    checks |= dict.fromkeys(_filled_rows(sheet, [sheets.find(sheet, HINT)]), "training task")
    if len(checks) == len(sheet.rows):
        checks = {}
        notes.append("Every task is a control or training task, so none was left out for that.")
    statuses = map(str.casefold, sheets.cells_of(sheet, roles.get("status", "")))
    verdicts = sheets.cells_of(sheet, sheets.find(sheet, "ACCEPT:verdict"))
    # A requester rejects by writing a minus as the verdict, and uploading the file.
    refused = {at: REJECTED for at, verdict in enumerate(verdicts) if verdict == "-"}
    refused |= {at: LEFT_OUT[status] for at, status in enumerate(statuses) if status in LEFT_OUT}
    return sheet, Layout(
        "Toloka",
        roles,
        {found[1]: column for column in sheet.columns if (found := OUTPUT.fullmatch(column))},
        refused | checks,
        notes=notes,
        background=[*inputs, *known],
        is_reviewed=True,
    )


def _filled_rows(sheet: Sheet, columns: Sequence[str]) -> list[int]:
    rows = zip(*(sheets.cells_of(sheet, column) for column in columns), strict=True)
    return [at for at, cells in enumerate(rows) if not all(map(values.is_missing, cells))]


def _from_assignments(sheet: Sheet) -> Sheet:
    """An assignment lists its tasks, and then their solutions in the same order."""
    shown = sheets.parse_cells(sheet, sheets.find(sheet, "tasks"), _parse_tasks, "a list of tasks")
    solved = sheets.parse_cells(
        sheet, sheets.find(sheet, "solutions"), _parse_solutions, "a list of solutions"
    )
    own_names = {WORKER: "user_id", STATUS: "status", SUBMITTED: "submitted"}
    shared = {
        new: sheets.cells_of(sheet, sheets.find(sheet, old)) for new, old in own_names.items()
    }
    records = []
    for at, (number, _) in enumerate(sheet.rows):
        assignment = {name: cells[at] for name, cells in shared.items()}
        solutions = dict(enumerate(solved[at]))
        for position, task in enumerate(shown[at]):
            records.append((number, task | solutions.get(position, {}) | assignment))
    return sheets.from_records(sheet, records)


def _parse_tasks(listed: Any) -> list[sheets.Record]:
    return [
        _fields("INPUT", task["input_values"])
        | _fields("GOLDEN", (task.get("known_solutions") or [{}])[0].get("output_values", {}))
        | {HINT: sheets.to_cell(task.get("message_on_unknown_solution"))}
        | ({TASK: sheets.to_cell(task["id"])} if "id" in task else {})
        for task in listed or []
    ]


def _parse_solutions(listed: Any) -> list[sheets.Record]:
    return [_fields("OUTPUT", solution["output_values"]) for solution in listed or []]


def _fields(prefix: str, fields: dict[str, Any]) -> sheets.Record:
    return {f"{prefix}:{name}": sheets.to_cell(value) for name, value in fields.items()}

"""Potato's annotations: one row per user and instance, or one user's user_state.json.

A question is a schema with labels. A chosen label holds a mark, and any other kind its answer.
"""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from foundation.tables import values
from foundation.tables.layouts import sheets, tasks
from foundation.tables.layouts.base import Candidate, Layout, Recognised
from foundation.tables.reader import Sheet

Labels = dict[tuple[str, str], str]
"""One row's values, by schema and label."""

INSTANCE, USER, SHOWN = "instance_id", "user_id", "displayed_text"
STATE = "instance_id_to_label_to_value"
SHAPE = 'labels by schema, such as {"gender": {"female": "female"}}'
OLD_COLUMN = re.compile(r"(?!span_annotation:::)(.+?):::(.+)")
NEW_COLUMN = re.compile(r"([^.]+)\.([^_].*)")
INPUT_LABELS = ("text_box", "number", "slider", "select-one")
"""What Potato calls the only label of a schema that is not a choice."""
FREE_RESPONSE, BAD_TEXT = "free_response", "bad_text"
TRUE_WORDS = values.TRUE - {"1"}
LIKERT_POINT = re.compile(r"scale_(\d+)")
IMG = re.compile(r"""<img[^>]*\ssrc=["']?([^"'>]+?)["'\s>]""", re.IGNORECASE)


def matches(table: Candidate) -> bool:
    if table.count(STATE) or (table.count("label_annotations") and table.count(INSTANCE, SHOWN)):
        return True
    if table.count(INSTANCE, SHOWN) and any(":::" in name for name in table.header):
        return True
    if table.count(INSTANCE, USER) < 2:
        return False
    if table.count("labels", "spans") == 2:
        return all(cell.startswith("{") for cell in table.filled("labels"))
    columns = filter(None, map(NEW_COLUMN.fullmatch, table.header))
    return any(one[2] in INPUT_LABELS or set(table.filled(one[0])) == {one[2]} for one in columns)


def read(table: Candidate) -> Recognised:
    sheet, labels = _read_labels(table.to_sheet())
    instance = sheets.find(sheet, INSTANCE, "id")
    origins = sheets.cells_of(sheet, sheets.find(sheet, "annotator_origin"))
    reasons = map(_reason_to_leave_out, sheets.cells_of(sheet, instance), origins)
    left_out = {at: reason for at, reason in enumerate(reasons) if reason}
    # The questions on a survey page are about the coder.
    labels = [{} if at in left_out else one for at, one in enumerate(labels)]
    sheets.check_size(sheet, len(labels), len(set().union(*labels)))
    answers = _to_columns(labels)
    sheet, image = _add_image(sheet, instance, left_out, [*sheet.columns, *answers])
    sheet, roles, notes = tasks.identify(sheet, [], instance, image)
    roles |= sheets.find_roles(sheet, coder=[USER, "user"])
    columns = {name: sheets.free_name(name, roles.values(), "answer.") for name in answers}
    sheet = sheets.with_columns(sheet, {columns[name]: cells for name, cells in answers.items()})
    return sheet, Layout("Potato", roles, columns, left_out, notes=notes)


def _read_labels(sheet: Sheet) -> tuple[Sheet, list[Labels]]:
    if state := sheets.find(sheet, STATE):
        users = sheets.cells_of(sheet, sheets.find(sheet, USER))
        states = sheets.parse_cells(sheet, state, _parse_state, "labels by instance")
        records = [
            (number, {INSTANCE: instance, USER: user})
            for (number, _), user, instances in zip(sheet.rows, users, states, strict=True)
            for instance in instances
        ]
        return sheets.from_records(sheet, records), [x for one in states for x in one.values()]
    if nested := sheets.find(sheet, "label_annotations", "labels"):
        return sheet, sheets.parse_cells(sheet, nested, _parse_labels, SHAPE)
    pattern = OLD_COLUMN if any(":::" in column for column in sheet.columns) else NEW_COLUMN
    found = {at: match for at, one in enumerate(sheet.columns) if (match := pattern.fullmatch(one))}
    return sheet, [
        {(match[1], match[2]): cells[at] for at, match in found.items() if cells[at]}
        for _, cells in sheet.rows
    ]


def _parse_state(instances: Any) -> dict[str, Labels]:
    return {name: _parse_labels(labels) for name, labels in (instances or {}).items()}


def _parse_labels(given: Any) -> Labels:
    if isinstance(given, list):
        return {(str(one["schema"]), str(one["name"])): sheets.to_cell(x) for one, x in given}
    return {
        (schema, label): sheets.to_cell(value)
        for schema, labels in (given or {}).items()
        for label, value in (labels if isinstance(labels, dict) else {"text_box": labels}).items()
    }


def _reason_to_leave_out(instance: str, origin: str) -> str:
    if origin and "human" not in origin:
        return "labelled by a machine"
    if instance.endswith(".html"):
        return "survey page"
    return "attention check" if "_testing_" in instance else ""


def _to_columns(rows: Sequence[Labels]) -> dict[str, list[str]]:
    """Each question's cells."""
    seen: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        for (schema, label), value in row.items():
            if label != FREE_RESPONSE and value:
                seen[schema][label].add(value)
    columns = {}
    for schema, labels in seen.items():
        if _is_choice(schema, labels):
            columns[schema] = [
                sheets.join_choices(
                    LIKERT_POINT.sub(r"\1", label)
                    for label in labels
                    if label != BAD_TEXT and _is_ticked(label, row.get((schema, label), ""))
                )
                for row in rows
            ]
            continue
        for label in labels:
            name = schema if label in INPUT_LABELS else f"{schema}.{label}"
            # Before release 2, every slider's schema was called slider.
            name = label if schema == "slider" and label not in INPUT_LABELS else name
            columns[name] = [row.get((schema, label), "") for row in rows]
    return columns


def _is_ticked(label: str, value: str) -> bool:
    return value == label or (bool(value) and value.casefold() not in ("false", *values.MISSING))


def _is_choice(schema: str, labels: dict[str, set[str]]) -> bool:
    """A choice's mark is its name or true, or before release 2 the key that selects it."""
    if schema == "slider" or not labels.keys().isdisjoint(INPUT_LABELS):
        return False
    keys: list[str] = []
    for label, given in labels.items():
        named = {label.casefold(), f"{schema}:::{label}".casefold(), "on", "false"} | TRUE_WORDS
        marks = {value.casefold().removesuffix(".0") for value in given} - named - values.MISSING
        if len(marks) > 1:
            return False
        keys += marks
    return all(len(key) == 1 for key in keys)


def _add_image(
    sheet: Sheet, instance: str, left_out: dict[int, str], taken: Sequence[str]
) -> tuple[Sheet, str]:
    """The picture is in the displayed text, as a path or a tag, or else is the instance's id."""
    for column in (sheets.find(sheet, SHOWN), instance):
        files = [
            "" if at in left_out else _find_file(cell)
            for at, cell in enumerate(sheets.cells_of(sheet, column))
        ]
        if any(files) and all(file or at in left_out for at, file in enumerate(files)):
            name = sheets.free_name("image", taken, "shown_")
            return sheets.with_columns(sheet, {name: files}), name
    return sheet, ""


def _find_file(shown: str) -> str:
    if len(sources := IMG.findall(shown)) == 1:
        return html.unescape(sources[0])
    return shown if tasks.IMAGE_FILE.fullmatch(shown) else ""

"""Convert MTurk's batch results, in any of their shapes, to one column per question."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet, column_key

TASK_ANSWERS = "answertaskanswers"
CHECKBOX_VALUES = {"": False} | {
    word: word in values.TRUE for word in values.TRUE | values.FALSE if len(word) > len("yes")
}
"""True and false, in whichever language a spreadsheet saved them. Shorter words may be answers."""
UNANSWERED = "{}"
"""What MTurk wrote for a field that was left empty."""


def flatten(sheet: Sheet) -> Sheet:
    """A table with no `Answer.` column is returned unchanged."""
    if not any(column.casefold().startswith("answer") for column in sheet.columns):
        return sheet
    return _join_options(_expand_json(sheet))


def _expand_json(sheet: Sheet) -> Sheet:
    keys = list(map(column_key, sheet.columns))
    if TASK_ANSWERS not in keys:
        return sheet
    at, records = keys.index(TASK_ANSWERS), []
    for number, cells in sheet.rows:
        record = dict(zip(sheet.columns, cells, strict=True))
        try:
            record |= _fields("Answer", _form(record.pop(sheet.columns[at])))
        except (ValueError, RecursionError):
            raise UserError(
                f"{sheet.name}, row {number}: {sheet.columns[at]} is not the JSON of one form, "
                'such as [{"gender": "female"}].'
            ) from None
        records.append((number, record))
    columns = list(dict.fromkeys(name for _, record in records for name in record))
    rows = [(number, [record.get(name, "") for name in columns]) for number, record in records]
    return replace(sheet, columns=columns, rows=rows)


def _form(cell: str) -> dict[str, Any]:
    parsed = json.loads(cell or UNANSWERED)
    if isinstance(parsed, list) and len(parsed) == 1:
        [parsed] = parsed
    if not isinstance(parsed, dict):
        raise ValueError
    return parsed


def _fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(f"{name}.{key}", inner)
    else:
        parts = value if isinstance(value, list) else [value]
        yield name, "|".join(" ".join(values.to_text(part).split()) for part in parts)


def _join_options(sheet: Sheet) -> Sheet:
    """Radio buttons give one true or false column per option, and a classifier one called label."""
    groups: defaultdict[str, list[tuple[int, str | None]]] = defaultdict(list)
    for at, column in enumerate(sheet.columns):
        start, _, rest = column.partition(".")
        question, _, option = rest.partition(".")
        if start.casefold() != "answer" or not option:
            groups[column].append((at, None))
        elif option.casefold() in ("label", "labels"):
            groups[f"{start}.{question}"].append((at, None))
        elif all(cells[at].casefold() in CHECKBOX_VALUES for _, cells in sheet.rows):
            groups[f"{start}.{question}"].append((at, option))
        else:
            groups[column].append((at, None))
    rows = [
        (number, [_chosen(cells, group) for group in groups.values()])
        for number, cells in sheet.rows
    ]
    return replace(sheet, columns=list(groups), rows=rows)


def _chosen(cells: list[str], group: list[tuple[int, str | None]]) -> str:
    chosen = (
        cells[at] if option is None else option
        for at, option in group
        if option is None or CHECKBOX_VALUES[cells[at].casefold()]
    )
    return "|".join(answer for answer in chosen if answer not in ("", UNANSWERED))

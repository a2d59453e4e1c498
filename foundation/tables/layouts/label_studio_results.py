"""The results in Label Studio's annotations: choices, numbers and texts, and marked regions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from foundation.errors import UserError
from foundation.tables.layouts import sheets
from foundation.tables.reader import Sheet

Value = dict[str, Any]
Results = dict[str, list[Value]]
"""One annotation's values, by question. A question about regions has one for each region."""

ANSWER_KEYS = ("choices", "rating", "number", "taxonomy", "datetime", "selected", "text")
REGION_KEYS = frozenset({"x", "points", "rle", "start", "sequence", "ranges"})
IN_JSON = re.compile(rf'\[?\{{"({"|".join([*ANSWER_KEYS, *sorted(REGION_KEYS)])})"')
MIN_OVERLAP = 0.3
"""Of two coders' boxes, as a share of their union, for them to mark one face."""


def to_columns(
    sheet: Sheet, results: Sequence[Results], unit: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Each question's cells, and notes. There are `results` for each row of the sheet.

    Answers about regions are read only if each image has one, which all its coders marked.
    """
    questions = list(dict.fromkeys(question for one in results for question in one))
    sheets.check_size(sheet, len(results), len(questions))
    regional = [
        question
        for question in questions
        if any(_is_about_regions(one.get(question, [])) for one in results)
    ]
    notes = []
    if cause := _find_unmatched_regions(sheet, results, regional, unit):
        if len(regional) == len(questions):
            raise UserError(
                f"{sheet.name}, {cause}, and nothing says which regions of two annotations are "
                "the same face. Crop the faces, and label one in each task."
            )
        notes.append(f"Answers about regions were not read ({', '.join(regional)}): {cause}.")
        questions = [question for question in questions if question not in regional]
    columns = {
        question: [_to_cell(one[question][0]) if one.get(question) else "" for one in results]
        for question in questions
    }
    # A bare rectangle answers nothing.
    return {name: cells for name, cells in columns.items() if any(cells)}, notes


def _is_about_regions(given: Sequence[Value]) -> bool:
    return len(given) > 1 or any(REGION_KEYS.intersection(value) for value in given)


def _find_unmatched_regions(
    sheet: Sheet, results: Sequence[Results], questions: Sequence[str], unit: str
) -> str:
    """The first row whose regions cannot be matched with other coders', and why."""
    marked: defaultdict[str, list[Value]] = defaultdict(list)
    for (number, _), task, one in zip(
        sheet.rows, sheets.cells_of(sheet, unit), results, strict=True
    ):
        for question in questions:
            if len(given := one.get(question, [])) > 1:
                return f"row {number}: an annotation has {len(given)} regions under {question}"
            if given and task and REGION_KEYS.intersection(given[0]):
                marked[task].append(given[0])
                if not _is_same_region(marked[task][0], given[0]):
                    return f"row {number}: the annotations of one task mark different regions"
    return ""


def _is_same_region(one: Value, other: Value) -> bool:
    if all(one.get(key) == other.get(key) for key in (*REGION_KEYS, "y", "end")):
        return True
    try:
        width, height = (
            min(one[start] + one[size], other[start] + other[size]) - max(one[start], other[start])
            for start, size in (("x", "width"), ("y", "height"))
        )
        shared = max(width, 0) * max(height, 0)
        both = one["width"] * one["height"] + other["width"] * other["height"]
        return bool(shared >= MIN_OVERLAP * (both - shared))
    except (KeyError, TypeError):
        return False


def _to_cell(value: Value) -> str:
    labels = (key for key in value if key.endswith("labels"))
    answer = next((value[key] for key in (*labels, *ANSWER_KEYS) if key in value), None)
    # A taxonomy's choice is a path.
    return sheets.join_choices(
        " > ".join(map(str, one)) if isinstance(one, list) else one
        for one in (answer if isinstance(answer, list) else [answer])
    )

"""Import a table with one column per coder, or one row per coder, as a long one."""

from collections.abc import Mapping, Sequence

from annotation.importing.options import Reading
from foundation.tables.layouts.base import Layout
from foundation.tables.layouts.numbered import Slot
from foundation.tables.reader import Sheet
from foundation.tables.shapes import base, names, wide
from foundation.tables.shapes.base import LABEL, SAMPLE_ROWS, Sample, WideOptions

HEADING = "heading"
"""The column for headings that are bare numbers, which could be faces' ids or files' names."""


def find_slots(
    sheet: Sheet,
    layout: Layout,
    found: Mapping[str, int],
    questions: Mapping[str, Sequence[str]],
    reading: Reading,
) -> tuple[list[Slot], str]:
    """The slots and a note on them, or none for a long table.

    `found` has the columns that have a role, and `questions` each question's usual names.
    """
    named = {role: sheet.columns[at] for role, at in found.items()}
    unit, coder = named.get("face") or named.get("file", ""), named.get("coder", "")
    cells = zip(*(row for _, row in sheet.rows[:SAMPLE_ROWS]), strict=True)
    by_column = dict(zip(sheet.columns, cells, strict=True))
    ids = by_column.get(unit or coder, ())
    possible = list(layout.answers.values()) or sheet.columns
    sample = Sample(
        sheet.name,
        by_column,
        [column for column in possible if column not in named.values()],
        unit,
        coder,
        ids_repeat=len(set(ids)) < (1 - base.MOSTLY_DISTINCT) * len(ids),
        answers=[named[key] for key in questions if key in named] if unit else [],
        questions=[name for usual in questions.values() for name in usual],
        texts=layout.question_texts,
    )
    options = WideOptions(coder_columns=reading.coder_columns, unit_columns=reading.unit_columns)
    if not (shape := wide.find_wide(sample, options)):
        return [], ""
    asked = [key for key in questions if key not in reading.assumed]
    is_only = len(asked) == 1 and asked[0] not in reading.columns
    renamed = {LABEL: asked[0]} if is_only else {}
    member = "coder"
    if shape.across == "unit":
        member = HEADING if all(map(str.isdecimal, shape.grid)) else "file"
    has_ids = any(map(names.is_identifier, shape.questions))
    slots = [
        Slot(
            {renamed.get(question, question): column for question, column in row.items()},
            {} if has_ids else {member: name},
        )
        for name, row in shape.grid.items()
    ]
    return slots, f"It has {shape.shape}: {', '.join(shape.columns)}."

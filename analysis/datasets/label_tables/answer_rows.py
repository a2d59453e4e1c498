"""Reshape a table with one row per answer to one with a column per question."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import answers, columns
from analysis.datasets.label_tables.units import likely_units
from analysis.datasets.roles import ShapeOptions
from analysis.stats import voting
from foundation.tables.shapes import names

MOST_QUESTIONS = 50


def find_question_column(data: Dataset, options: ShapeOptions) -> str | None:
    """The column that says which question a row answers."""
    if "question" not in data.roles:
        return None
    if "question" in data.chosen:
        return data.column("question")
    named = data.column("question")
    data.found["question"] = ""
    if data.layout and named and not data.column("label") and len(data.layout.answers) == 1:
        [data.found["label"]] = data.layout.answers.values()
    if not data.column("label") or not (columns.id_columns(data) or likely_units(data)):
        return None  # In some data sets, `question` is the thing that was labelled.
    others = [*columns.free_columns(data), *data.columns_of(["unit"])]
    column = named or next((name for name in others if _names_questions(data, name)), None)
    if not column or column in options.single_valued(data.frame.columns):
        return None
    return column if 1 < len(data.distinct(column)) <= MOST_QUESTIONS else None


def _names_questions(data: Dataset, column: str) -> bool:
    given = set(columns.cells(data, column).given)
    return 1 < len(given) <= MOST_QUESTIONS and any(map(names.is_answer, given))


def spread(data: Dataset, column: str) -> None:
    label = data.require("label")
    if not (ids := [name for name in columns.id_columns(data) if name != column]):
        raise data.missing_column_error("unit")
    data.drop(data.is_blank(column), f"no {column}")
    questions = levels.groups(data, column)
    asked = questions.first(len(data.frame))
    rows = columns.codes(
        data, [*ids, *data.columns_of(["coder", "wave", *labels.OCCURRENCE_ROLES])]
    )
    turn = pd.Series(asked).groupby([rows, asked]).cumcount().to_numpy()
    if data.column("coder"):
        data.dropped[labels.ANSWERED_AGAIN] += int((turn > 0).sum())
    else:  # A face's first answers to the questions share a row, and so do its second.
        rows = pd.factorize(rows.astype(np.int64) * len(turn) + turn)[0]
    cells = np.full((len(questions.names), columns.size(rows)), None)
    cells[asked, rows] = columns.objects(data, label)  # Of repeated positions, the last stays.
    first = voting.first_rows(rows, columns.size(rows))
    data.frame = data.frame.iloc[first].drop(columns=list({label, column}))
    columns.add(data, dict(zip(questions.names, cells, strict=True)))
    data.chosen = {
        role: name for role, name in data.chosen.items() if role not in ("question", "label")
    }
    data.found["question"] = ""
    answers.adopt(data, questions.names, keeps_others=False)
    reading = data.read_as.inputs[0]
    data.read_as.inputs[0] = replace(reading, roles={"question": column, "label": label})

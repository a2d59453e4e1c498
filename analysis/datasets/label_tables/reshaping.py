"""Reshape a table to one row per label, with one column per question."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import labels, levels
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns, identifiers
from analysis.datasets.roles import ShapeOptions
from analysis.stats import voting
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.reader import column_key
from foundation.tables.shapes import names, wide
from foundation.tables.shapes.wide import Sample, Wide
from foundation.wording import abridge

MOST_QUESTIONS = 50


def make_long(data: Dataset, options: ShapeOptions, compares_coders: bool) -> Wide | None:
    """Returns how the table was wide, if it was."""
    if not len(data.frame):
        return None
    is_stated = bool(options.coder_columns or options.unit_columns)
    if not is_stated and _is_plainly_long(data, compares_coders):
        return None
    sample = _to_sample(data, options, compares_coders)
    if not (found := wide.find_wide(sample, options)):
        return None
    if not (is_stated or compares_coders) and _has_final_answers(data, found):
        return None
    for column in found.columns:
        if not is_stated:
            data.require_column(column)
    if found.unused:
        data.notes.append(
            f"Not read as a coder: {abridge(found.unused)}. To choose the coders, use "
            f"{mention('coder_columns')}."
        )
    _melt(data, found, sample, keeps_answers=found.across == "coder" and not compares_coders)
    return found


def _is_plainly_long(data: Dataset, compares_coders: bool) -> bool:
    if any(data.column(role) for role in columns.ANSWER_ROLES if role in data.chosen):
        return True
    if data.columns_of(columns.COUNT_ROLES) and not data.columns_of(["gender", "coder"]):
        return True
    has_both = data.column("gender") and (
        data.columns_of(["age", "age_bin"]) or "age" not in data.roles
    )
    return bool(
        has_both and columns.id_columns(data) and not compares_coders and data.column("coder")
    )


def _has_final_answers(data: Dataset, found: Wide) -> bool:
    """Whether the table's own gender and age columns answer all that the coders' would."""
    asked = {question: question for question in found.questions}
    adds_age = any(
        data.match_role(role, asked) for role in ("age", "age_bin") if role in data.roles
    )
    has_age = data.columns_of(["age", "age_bin"]) or not adds_age
    return found.across == "coder" and bool(data.column("gender") and has_age)


def _to_sample(data: Dataset, options: ShapeOptions, compares_coders: bool) -> Sample:
    role = columns.unit_role(data)
    units = data.columns_of([role, "image"]) or identifiers.likely_units(data)
    units += filter(None, [data.find_column("row name")])
    coders = data.columns_of(["coder"]) or [
        n for n in identifiers.likely_coders(data) if n not in units
    ]
    units.sort(key=lambda name: column_key(name) in wide.VAGUE_IDS)
    ids = [*units[:2], *data.columns_of(["wave", "question", "source"])] if units else coders[:1]
    free = [name for name in columns.free_columns(data) if name not in (*units, *coders[:1])]
    if data.layout and data.layout.answers:
        free = [name for name in free if name in data.layout.answers.values()]
    # A search's gender may come from its query, so such a table needs no other answer.
    answers = data.columns_of([*columns.ANSWER_ROLES, "query"])
    return Sample(
        data.source,
        columns.sample(data),
        free,
        unit=next(iter(units), ""),
        coder=next(iter(coders), ""),
        ids_repeat=bool(ids)
        and columns.repeated_share(columns.codes(data, ids)) > wide.MOSTLY_DISTINCT,
        answers=answers if units or not (compares_coders and coders) else [],
        questions=options.questions,
    )


def _melt(data: Dataset, found: Wide, sample: Sample, keeps_answers: bool) -> None:
    frame, members, role = data.frame, list(found.grid), columns.unit_role(data)
    plain = data.columns_of(columns.ANSWER_ROLES)
    rest = frame.drop(columns=found.columns)
    if found.across == "unit":  # The row is a person, and these are their own gender and age.
        rest = rest.rename(columns={name: f"coder_{name}" for name in plain})
    row_id, row_role, member_role = (
        (sample.unit, role, "coder")
        if found.across == "coder"
        else (sample.coder or sample.unit, "coder", role)
    )
    long = rest.iloc[np.repeat(np.arange(len(frame)), len(members))]
    added: dict[str, np.ndarray] = {}
    for question in found.questions:
        blank = np.full(len(frame), None)
        # As objects, so that no coder's column is cast to another's type.
        cells = [
            frame[row[question]].to_numpy(object, na_value=None) if question in row else blank
            for row in found.grid.values()
        ]
        added[question] = np.column_stack(cells).ravel()
        scales = [
            data.value_labels.get(row[question]) for row in found.grid.values() if question in row
        ]
        if scales[0] and all(scale == scales[0] for scale in scales):
            data.value_labels = {**data.value_labels, question: scales[0]}
    pattern = names.CODER_ID if found.across == "coder" else names.UNIT_ID
    own_ids = [
        q for q in found.questions if names.suggests(pattern, q) or column_key(q) in ("id", "name")
    ]
    if not (member_id := next(iter(own_ids), "")):
        member_id = "coder" if found.across == "coder" else "face"
        added[member_id] = np.tile(np.array(members, dtype=object), len(frame))
    if row_id not in long.columns:
        row_id = "unit" if found.across == "coder" else "coder"
        added[row_id] = np.repeat(np.arange(1, len(frame) + 1), len(members))
    replaced = [name for name in long.columns if column_key(name) in map(column_key, added)]
    data.frame = long.drop(columns=replaced).assign(**added)
    data.repeated = {
        key: why for key, why in data.repeated.items() if key not in map(column_key, added)
    }
    data.offered = [*data.offered, *(name for name in data.frame if name not in data.offered)]

    ids = {member_role: member_id}
    if found.across == "unit":
        ids |= {"image": "", "coder": row_id}
    elif row_id not in data.columns_of([row_role, "image"]):
        ids[row_role] = row_id
    elif column_key(data.column(role) or "") in wide.VAGUE_IDS and row_id == data.column("image"):
        ids |= {} if _numbers_faces(data, role) else {role: ""}
    _adopt_questions(
        data, [q for q in found.questions if not names.is_identifier(q)], keeps_answers
    )
    data.chosen = {key: name for key, name in data.chosen.items() if key not in ids}
    data.found |= ids
    _drop_blanks(data, found)


def _numbers_faces(data: Dataset, role: str) -> bool:
    """Whether the unit's column tells an image's faces apart."""
    return not columns.determines(data.codes(data.require("image")), data.codes(data.require(role)))


def _adopt_questions(data: Dataset, questions: list[str], keeps_answers: bool) -> None:
    """They replace the table's other answers, or with `keeps_answers` add to them."""
    data.chosen = {
        role: name
        for role, name in data.chosen.items()
        if role not in columns.ANSWER_ROLES
        or keeps_answers
        or column_key(name) in map(column_key, questions)
    }
    data.questions = {question: question for question in questions}
    for role in filter(data.roles.__contains__, columns.ANSWER_ROLES):
        if (column := data.match_role(role, data.questions)) or not keeps_answers:
            data.found[role] = column
    if keeps_answers and data.found.get("age") and not data.found.get("age_bin"):
        data.found["age_bin"] = ""


def _drop_blanks(data: Dataset, found: Wide) -> None:
    """In a sparse design, most of the cells."""
    blank = np.logical_and.reduce([data.is_blank(question) for question in data.questions])
    data.drop(blank, f"no answer for {abridge(list(data.questions))}")


def find_question_column(data: Dataset, options: ShapeOptions) -> str | None:
    """In a table with one row per answer, the column that says which question was asked."""
    if "question" not in data.roles:
        return None
    if "question" in data.chosen:
        return data.column("question")
    named = data.columns_of(["question"])
    has_unit = columns.id_columns(data) or identifiers.likely_units(data)
    data.found["question"] = ""
    if not data.column("label") or not has_unit:
        return None  # In some data sets, `question` is the thing that was labelled.
    others = [*columns.free_columns(data), *data.columns_of(["unit"])]
    by_values = (name for name in others if _names_questions(data, name))
    column = next(iter(named), None) or next(by_values, None)
    if not column or column in options.single_valued(data.frame.columns):
        return None
    return column if 1 < len(data.distinct(column)) <= MOST_QUESTIONS else None


def _names_questions(data: Dataset, column: str) -> bool:
    given = set(columns.cells(data, column).given)
    return 1 < len(given) <= MOST_QUESTIONS and any(map(names.is_answer, given))


def spread_questions(data: Dataset, column: str) -> None:
    """From one row per answer to one column per question."""
    label = data.require("label")
    if not (ids := [name for name in columns.id_columns(data) if name != column]):
        raise data.missing_column_error("unit")
    data.drop(data.is_blank(column), f"no {column}")
    groups = levels.groups(data, column)
    asked = groups.first(len(data.frame))
    keys = [*ids, *data.columns_of(["coder", "wave", *labels.OCCURRENCE_ROLES])]
    rows = columns.codes(data, keys)
    if not data.column("coder"):  # A face's first answers to the questions share a row, and so on.
        turn = pd.Series(asked).groupby([rows, asked]).cumcount().to_numpy()
        rows = pd.factorize(rows.astype(np.int64) * len(turn) + turn)[0]
    size, cells = columns.size(rows), data.frame[label].to_numpy(object, na_value=None)
    answers = np.full((len(groups.names), size), None)
    answers[asked, rows] = cells  # Of repeated positions, the last is assigned.
    data.dropped[labels.ANSWERED_AGAIN] += int(
        pd.DataFrame([*zip(rows, asked, strict=True)]).duplicated().sum()
    )
    added = dict(zip(groups.names, answers, strict=True))
    replaced = [name for name in data.frame if column_key(name) in map(column_key, added)]
    first = data.frame.iloc[voting.first_rows(rows, size)]
    data.frame = first.drop(columns=list({label, column, *replaced})).assign(**added)
    data.offered = [*data.offered, *added]
    data.chosen = {
        role: name for role, name in data.chosen.items() if role != "question" and name != label
    }
    data.found["question"] = ""
    _adopt_questions(data, groups.names, keeps_answers=False)
    reading = data.read_as.inputs[0]
    data.read_as.inputs[0] = replace(reading, roles={"question": column, "label": label})


def require_several_coders(data: Dataset) -> None:
    """With one row per face, what look like several questions may be several coders."""
    asked, ids = list(data.questions.values()), columns.id_columns(data)
    if len(asked) > 1 and ids and not columns.repeated_share(columns.codes(data, ids)):
        raise UserError(
            f"{data.source} has one row per {abridge(ids)}. If {abridge(asked)} are different "
            f"coders' answers, use {mention('coder_columns', asked)}. If they are different "
            f"questions, name one, as {data.mention_column('label', asked[0])}."
        )

"""Reshape a table with one column per coder, or one row per coder, to one row per label."""

import re

import numpy as np

from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import answers, columns, identifiers
from analysis.datasets.label_tables.units import likely_units
from analysis.datasets.roles import ShapeOptions
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.reader import ROW_NAME, column_key
from foundation.tables.shapes import base, names, scales, wide
from foundation.tables.shapes.base import Sample, Wide
from foundation.tables.shapes.scales import Cells
from foundation.vocabulary import FEMALE, MALE
from foundation.wording import abridge


def make_long(data: Dataset, options: ShapeOptions, compares_coders: bool) -> Wide | None:
    """Returns how the table was wide, if it was."""
    is_stated = bool(options.coder_columns or options.unit_columns)
    if not len(data.frame) or (not is_stated and _is_plainly_long(data)):
        return None
    sample = _to_sample(data, options, compares_coders)
    if not (found := wide.find_wide(sample, options)):
        return None
    if not is_stated:
        if not compares_coders and _has_final_answers(data, found):
            return None
        for column in found.columns:
            data.require_column(column)  # Its name may be another column's too.
    if found.unused:
        data.notes.append(
            f"Not read as a {found.across}: {abridge(found.unused)}. To choose the columns, use "
            f"{mention(f'{found.across}_columns')}."
        )
    if found.across == "unit":  # A row is a person, and these are their own gender and age.
        own = {name: f"coder_{name}" for name in data.columns_of(columns.ANSWER_ROLES)}
        data.frame = data.frame.rename(columns=lambda n: n if n in found.columns else own.get(n, n))
    ids = _melt(data, found, sample)
    data.chosen = {role: name for role, name in data.chosen.items() if role not in ids}
    data.found |= ids
    asked = [question for question in found.questions if not names.is_identifier(question)]
    answers.adopt(data, asked, keeps_others=found.across == "coder" and not compares_coders)
    # In a sparse design, these are most of the cells.
    data.drop(np.all(list(map(data.is_blank, asked)), axis=0), f"no answer for {abridge(asked)}")
    return found


def _is_plainly_long(data: Dataset) -> bool:
    has_counts = data.columns_of(columns.COUNT_ROLES) and not data.columns_of(["gender", "coder"])
    return bool(has_counts or data.columns_of(data.chosen.keys() & columns.ANSWER_ROLES))


def _has_final_answers(data: Dataset, found: Wide) -> bool:
    """Whether the table's own gender and age columns answer all that the coders' would."""
    asked = {question: question for question in found.questions}
    age_roles = data.roles.keys() & {"age", "age_bin"}
    has_age = data.columns_of(age_roles) or not any(data.match_role(r, asked) for r in age_roles)
    return found.across == "coder" and bool(data.column("gender") and has_age)


def _to_sample(data: Dataset, options: ShapeOptions, compares_coders: bool) -> Sample:
    units = data.columns_of([columns.unit_role(data), "image"]) or likely_units(data)
    units += filter(None, [data.find_column(ROW_NAME)])
    units.sort(key=lambda name: names.suggests(names.VAGUE_ID, name))
    likely = [name for name in identifiers.likely_coders(data) if name not in units]
    coders = (data.columns_of(["coder"]) or likely)[:1]
    places = [*data.columns_of(["wave", "question", "source", "category"]), *data.id_scope()]
    ids = [*units[:2], *places] if units else coders
    cells = columns.sample(data)
    free = [name for name in columns.free_columns(data) if name not in (*units, *coders)]
    if data.layout and data.layout.answers:
        free = [name for name in free if name in data.layout.answers.values()]
    # A search's gender may come from its query, so such a table needs no other answer.
    given = data.columns_of([*columns.ANSWER_ROLES, "query"])
    if data.column("gender") and not compares_coders:
        free = _about_gender_or_age(free, cells)
    elif not units and (coders or sum(map(names.is_numbered, free)) > 2):
        given = data.columns_of(["query"])  # With no face to be about, they are the coder's own.
    repeated = columns.repeated_share(columns.codes(data, ids)) if ids else 0
    return Sample(
        data.source,
        cells,
        free,
        unit=next(iter(units), ""),
        coder=next(iter(coders), ""),
        ids_repeat=repeated > base.MOSTLY_DISTINCT,
        answers=given,
        questions=options.questions,
        texts=data.layout.question_texts if data.layout else {},
    )


def _about_gender_or_age(free: list[str], cells: dict[str, list[str]]) -> list[str]:
    """Where a table names its gender, x1 and x2 are no reason to reshape it."""
    genders = {FEMALE, MALE}
    if any(not genders.isdisjoint(Cells(cells[name]).given) for name in free):
        return free
    return [name for name in free if "age" in names.words(name)]


def _melt(data: Dataset, found: Wide, sample: Sample) -> dict[str, str]:
    """Returns the columns of the roles that identify a label."""
    rows, members, unit_role = len(data.frame), list(found.grid), columns.unit_role(data)
    added = {question: _stack_cells(data, found, question) for question in found.questions}
    if found.across == "coder":
        member_id, row_id = _own_ids(found, names.CODER_ID) or "coder", sample.unit or "unit"
        ids = {"coder": member_id} | ({} if row_id == data.column("image") else {unit_role: row_id})
    else:
        member_id = _own_ids(found, names.UNIT_ID) or "face"
        row_id = sample.coder or sample.unit or "coder"
        ids = {unit_role: member_id, "image": "", "coder": row_id}
    added.setdefault(member_id, np.tile(np.array(members, dtype=object), rows))
    if row_id not in data.frame.columns:
        added[row_id] = np.repeat(np.arange(1, rows + 1), len(members))
    data.frame = data.frame.drop(columns=found.columns).iloc[np.repeat(range(rows), len(members))]
    columns.add(data, added)
    return {role: name for role, name in ids.items() if name != data.chosen.get(role)}


def _own_ids(found: Wide, pattern: re.Pattern[str]) -> str:
    """Beside label_1 and label_2, annotator_1 and annotator_2 say who gave them."""
    own = (name for name in found.questions if column_key(name) in ("id", "name"))
    return next((name for name in found.questions if names.suggests(pattern, name)), next(own, ""))


def _stack_cells(data: Dataset, found: Wide, question: str) -> np.ndarray:
    given = [row.get(question) for row in found.grid.values()]
    first, *others = (data.value_labels.get(column) for column in given if column)
    if first and all(scale == first for scale in others):
        data.value_labels = {**data.value_labels, question: first}
    blank = np.full(len(data.frame), None)
    cells = [columns.objects(data, column) if column else blank for column in given]
    return np.column_stack(cells).ravel()


def require_several_coders(data: Dataset) -> None:
    """With one row per face, what look like several questions may be several coders."""
    ids = columns.id_columns(data)
    if not ids or columns.repeated_share(columns.codes(data, ids)):
        return
    if not (asked := list(data.questions.values())) and not data.chosen:
        free = (n for n in columns.free_columns(data) if not names.is_never_an_answer(n))
        possible = {n: own for n in free if (own := columns.cells(data, n)).could_be_answers}
        asked = scales.on_one_scale(possible)
    if len(asked) > 1:
        role = next(filter(data.column, answers.NAMED_ROLES), "label")
        choice = data.mention_column(role, data.column(role) or asked[0])
        raise UserError(
            f"{data.source} has one row per {abridge(ids)}. If {abridge(asked)} are different "
            f"coders' answers, use {mention('coder_columns', asked)}. Otherwise name the one "
            f"answer, as {choice}."
        )

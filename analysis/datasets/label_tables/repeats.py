"""Explain ids that recur: as waves, as numbering that restarts, or as other questions."""

import numpy as np

from analysis.datasets import coding, labels
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns, evidence
from analysis.datasets.label_tables.evidence import Verdict
from analysis.datasets.label_tables.units import FEW_REPEATS, MOST_CANDIDATES
from analysis.datasets.roles import ShapeOptions
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import abridge

MOST_WAVES = 12
MOST_VALUES = 50
"""Of a column that could be a question or a wave, and not a time or a trial's number."""
FACES_COMPARED = 5000
SEVERAL_LABELS = 0.45
"""The share of rows that repeat a face, if each has about two labels."""


def find_wave(data: Dataset) -> None:
    """Our exports of several studies of one collection, pasted together, are waves too."""
    if "unit" not in data.roles or not (ids := columns.id_columns(data)):
        return
    for column in (*data.columns_of(["wave"]), *data.study_columns()):
        if column not in ids and 1 < len(data.distinct(column)) <= MOST_WAVES:
            is_stated = "wave" in data.chosen or column in data.study_columns()
            units, waves = columns.codes(data, ids), data.codes(column)
            if columns.spanning_share(units, waves) and (
                is_stated or are_waves(data, units, waves)
            ):
                data.wave = column
                return


def are_waves(data: Dataset, units: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each group labelled the same faces in full, and did not just add a label to each."""
    if columns.spanning_share(units, groups) < FEW_REPEATS:
        return False
    if columns.repeated_share(coding.combine(units, groups)) > SEVERAL_LABELS:
        return True
    coder = data.column("coder")
    return bool(
        coder and columns.spanning_share(coding.combine(units, data.codes(coder)), groups) > 0.5
    )


def check(data: Dataset, options: ShapeOptions, *, is_wide: bool) -> None:
    if "unit" not in data.roles or not (ids := columns.id_columns(data)) or not len(data.frame):
        return
    filtered = options.single_valued(data.frame.columns)
    if coder := data.column("coder"):
        occurrences = data.columns_of(labels.OCCURRENCE_ROLES)
        keys = [*ids, coder, *filtered, *occurrences, *filter(None, [data.wave])]
        _check_second_answers(data, ids, keys, is_wide)
    if not options.same_faces:
        # Numbering that restarts does so from the first faces.
        first = data.view(data.frame[columns.codes(data, ids) < FACES_COMPARED])
        for column in _grouping_columns(first):
            if column not in (*ids, *filtered):
                _check_numbering(first, [*ids, *filtered], column)


def _grouping_columns(data: Dataset) -> list[str]:
    """Any other column must give most faces several labels in each of several groups."""
    units = columns.codes(data, columns.id_columns(data))
    others = [
        name
        for name in columns.free_columns(data)[:MOST_CANDIDATES]
        if columns.spanning_share(units, codes := data.codes(name)) > 0.5
        and columns.repeated_share(coding.combine(units, codes)) > SEVERAL_LABELS
    ]
    # Faces that share an id by accident differ in category too, so that is the last suspect.
    return [
        *data.columns_of(["source", "wave"]),
        *others,
        *data.columns_of(["variant", "category"]),
    ]


def _check_numbering(data: Dataset, ids: list[str], column: str) -> None:
    units, groups = columns.codes(data, ids), data.codes(column)
    if columns.determines(units, groups):
        return
    verdict = evidence.between(data, ids, groups)
    is_occurrence = column in data.columns_of(labels.OCCURRENCE_ROLES)
    if verdict == Verdict.DIFFERENT:
        why = "and their answers are unrelated"
    elif verdict == Verdict.UNSURE and is_occurrence and _restarts(data, ids[0], units, groups):
        why = "counting from the start in each"
    else:
        return
    raise UserError(
        f"{data.source}: the same {abridge(ids)} appears under more than one {column}, {why}. If "
        f"the ids restart in each, use {mention('ids_within', [column])}. If they are the same "
        f"faces, use {mention('same_faces', True)}."
    )


def _restarts(data: Dataset, column: str, units: np.ndarray, groups: np.ndarray) -> bool:
    if columns.spanning_share(units, groups) <= 0.5:
        return False
    codes, ids = data.factorize(column)
    if not all(map(str.isdecimal, ids)):
        return False
    is_first = np.array([int(one) <= 1 for one in ids])[codes]
    return bool(np.bincount(groups, is_first).all())


def _check_second_answers(data: Dataset, ids: list[str], keys: list[str], is_wide: bool) -> None:
    """A few are corrections. Many mean that a row is about something that the keys leave out."""
    answers = columns.codes(data, keys)
    if (share := columns.repeated_share(answers)) <= (0 if is_wide else FEW_REPEATS):
        return
    others = [name for name in columns.free_columns(data) if name not in ("revision", "attempt")]
    explaining = [
        name
        for name in (*data.columns_of(["wave"]), *others[:MOST_CANDIDATES])
        if columns.size(codes := data.codes(name)) <= min(MOST_VALUES, len(codes) / 3)
        and columns.repeated_share(coding.combine(answers, codes)) < share / 10
    ]
    explaining.sort(key=lambda name: columns.size(data.codes(name)))
    where = data.locate(coding.is_repeated_later(answers[::-1])[::-1])
    if explaining:
        column, choose = explaining[0], data.mention_column
        raise UserError(
            f"{where}: this coder has already labelled this {abridge(ids)}, under another "
            f"{' or '.join(explaining)}. Say what {column} is.\n"
            f"- The question that was asked: {choose('question', column)}\n"
            f"- A wave, in which the same faces were labelled again: {choose('wave', column)}\n"
            f"- A set within which the ids restart: {mention('ids_within', [column])}"
        )
    if is_wide:
        raise UserError(
            f"{where}: this unit already has a row, or this coder has. If the table has one row "
            f"per answer, name its columns with {data.mention_column('coder')} and "
            f"{data.mention_column('label')}."
        )
    if "unit" not in data.chosen and evidence.within(data, keys) == Verdict.DIFFERENT:
        raise UserError(
            f"{where}: this coder has already labelled this {abridge(ids)}. That is so in "
            f"{share:.0%} of the rows, and the answers are unrelated. Name the column that tells "
            f"the faces apart with {data.mention_column('unit')} or {mention('ids_within')}. To "
            f"count only each coder's last answer, use {data.mention_column('unit', ids[0])}."
        )

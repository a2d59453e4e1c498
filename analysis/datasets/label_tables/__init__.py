"""Turn inputs of any shape into one table with one row per label, or ask how to read them.

Our own tables are taken at their word. In any other, a reading must fit the values as well as the
names.
"""

from collections.abc import Sequence

from analysis.datasets import stacking
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import (
    answer_rows,
    answers,
    categories,
    identifiers,
    merging,
    repeats,
    tally,
    wide_tables,
)
from analysis.datasets.roles import ShapeOptions


def combine(parts: Sequence[Dataset], options: ShapeOptions, *, compares_coders: bool) -> Dataset:
    """`compares_coders` is for a kind that is about the several labels of each face.

    A part with no columns is one that the kind has set aside.
    """
    tables = [part for part in parts if len(part.frame.columns)]
    aside = [part for part in parts if not len(part.frame.columns)]
    for part in tables:
        part.is_one_of_several = len(tables) > 1
        _arrange(part, options, compares_coders)
    if len(tables) > 1:
        tables = [merging.merge(tables, options, compares_coders)]
    data = stacking.stack([*tables, *aside])
    data.source = ", ".join(part.source for part in parts)
    return data


def _arrange(data: Dataset, options: ShapeOptions, compares_coders: bool) -> None:
    # A name that this input lacks may be another's, or that of the column which names the inputs.
    within = [n for n in options.ids_within if data.find_column(n) or not data.is_one_of_several]
    data.within = list(map(data.require_column, within))
    identifiers.follow_layout(data)
    wide = None
    if not data.is_own:
        data.within += data.study_columns()
        answers.drop_rejected(data)
        wide = wide_tables.make_long(data, options, compares_coders)
        question = answer_rows.find_question_column(data, options)
        if not wide:
            identifiers.settle(data, compares_coders, question)
        answers.drop_final_answers(data)
        if question:
            answer_rows.spread(data, question)
    elif options.coder_columns or options.unit_columns:
        wide = wide_tables.make_long(data, options, compares_coders)
    data.check_chosen()
    answers.settle(data, options, compares_coders)
    repeats.find_wave(data)
    if not data.is_own:
        repeats.check(data, options, is_wide=bool(wide))
        if compares_coders and not data.is_one_of_several:
            wide_tables.require_several_coders(data)
    categories.protect_names(data, options)
    tally.record(data, wide)

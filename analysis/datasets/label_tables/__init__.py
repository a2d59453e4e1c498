"""Turn inputs of any shape into one table with one row per label, or ask how to read them.

Our own tables are taken at their word. In any other, a reading must fit the values as well as the
names.
"""

from collections.abc import Sequence
from dataclasses import replace

from analysis.datasets import stacking
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import (
    answers,
    categories,
    identifiers,
    merging,
    repeats,
    reshaping,
    tally,
)
from analysis.datasets.readings import LONG
from analysis.datasets.roles import ShapeOptions


def combine(parts: Sequence[Dataset], options: ShapeOptions, *, compares_coders: bool) -> Dataset:
    """`compares_coders` is for a kind that is about the several labels of each face."""
    tables = [part for part in parts if len(part.frame.columns)]
    for part in tables:
        _arrange(part, options, compares_coders, is_alone=len(tables) == 1)
    if len(tables) > 1:
        tables = [merging.merge(tables, options, compares_coders)]
    data = stacking.stack([*tables, *(part for part in parts if not len(part.frame.columns))])
    data.source = ", ".join(part.source for part in parts)
    data.read_as = (
        replace(tables[0].read_as, inputs=data.read_as.inputs) if tables else data.read_as
    )
    return data


def _arrange(data: Dataset, options: ShapeOptions, compares_coders: bool, is_alone: bool) -> None:
    reading = data.read_as.inputs[0]
    is_own = reading.is_stored or bool(data.find_column("study_hash"))
    wide = None
    identifiers.follow_layout(data)
    if options.coder_columns or options.unit_columns or not is_own:
        answers.drop_rejected(data)
        wide = reshaping.make_long(data, options, compares_coders)
    data.within = [
        data.require_column(name)
        for name in options.ids_within
        if is_alone or data.find_column(name)
    ]
    if not is_own:
        data.within += data.study_columns()
        question = reshaping.find_question_column(data, options)
        if not wide:
            identifiers.settle(data, compares_coders, question)
        if question:
            reshaping.spread_questions(data, question)
    data.check_chosen()
    answers.settle(data, options, compares_coders, is_own)
    repeats.find_wave(data)
    if not is_own:
        repeats.check(data, options, is_wide=bool(wide))
        if compares_coders and is_alone:
            reshaping.require_several_coders(data)
    categories.protect_names(data, options)
    data.read_as.counts = tally.count(data)
    data.read_as.inputs[0] = replace(
        reading,
        shape=wide.shape if wide else LONG if data.read_as.counts else None,
        roles=tally.describe_roles(data, wide),
        counts=data.read_as.counts,
    )

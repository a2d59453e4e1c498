"""What a table of labels was found to hold, for the account of how it was read."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.datasets.readings import LONG, Counts
from foundation.tables.shapes.base import Wide


def count(data: Dataset) -> Counts | None:
    """Of the rows with an answer. None for a table of counts, or one with no answers."""
    answers = columns.answer_columns(data)
    if not answers or (data.columns_of(["count"]) and not data.columns_of(["image"])):
        return None
    has_answer = ~np.logical_and.reduce([data.is_blank(column) for column in answers])

    def distinct(codes: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(codes[has_answer])))

    faces = labels = int(has_answer.sum())
    if ids := columns.id_columns(data):
        faces = distinct(columns.codes(data, ids))
    if not (coder := data.column("coder")):
        return Counts(faces, None, labels)
    names = pd.factorize(levels.identifiers(data, coder))[0]
    return Counts(
        faces, distinct(coding.combine(names, *map(data.codes, data.study_columns()))), labels
    )


def record(data: Dataset, wide: Wide | None) -> None:
    counts = data.read_as.counts = count(data)
    shape = wide.shape if wide else LONG if counts else None
    roles = _describe_roles(data, wide)
    data.read_as.inputs[0] = replace(
        data.read_as.inputs[0], shape=shape, roles=roles, counts=counts
    )


def _describe_roles(data: Dataset, wide: Wide | None) -> dict[str, str | list[str]]:
    """By the columns of the table as it was given."""
    roles: dict[str, str | list[str]] = {**data.list_roles(), **data.questions}
    is_asked = "label" in data.chosen or "label" in data.questions
    if not is_asked and (data.questions or data.columns_of(["gender"])):
        roles.pop("label", None)
    if "age" in roles and "age_bin" in roles:
        del roles["age_bin" if "age" in data.chosen else "age"]
    if "unit" in data.chosen or roles.get("unit") == roles.get("image"):
        roles.pop("image", None)
    if wide:
        given = {question: wide.columns_of(question) for question in wide.questions}
        own = data.columns_by_file.get(data.source, ())
        roles = {
            role: given.get(str(column), column)
            for role, column in roles.items()
            if column in given or column in own
        }
    return roles | data.read_as.inputs[0].roles

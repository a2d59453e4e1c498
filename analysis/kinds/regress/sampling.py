"""The columns that name what a design sampled: those to cluster by, and whom a result is about."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.datasets import levels, trial_tables
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import LABEL_ROLES
from analysis.findings import CODERS, Population
from analysis.stats.contrasts import MIN_SAMPLED
from analysis.stats.fixed_effects import is_nested
from foundation.tables.reader import column_key
from foundation.tables.shapes import names

PARTICIPANTS, FACES, PHOTOGRAPHS = "participants", "faces", "photographs"
USUAL_NAMES = {
    PARTICIPANTS: [
        *("participant", "participant_id", "subj", "subj_id", "subject", "subject_id"),
        *("respondent", "respondent_id", "prolific_id", "prolific_pid", "response_id", "pid"),
    ],
    CODERS: LABEL_ROLES["coder"].usual_names,
    "categories": ["category", "social_category"],
    "occupations": ["occupation", "profession"],
    "searches": ["query", "search_term", "keyword"],
    "people": ["person", "person_id", "identity", "celebrity"],
    FACES: ["face", "face_id"],
    PHOTOGRAPHS: ["image", "image_id", "photo", "file", "filename"],
    "units": ["id", "unit", "unit_id"],
    "clusters": ["cluster", "cluster_id"],
}
NOUNS = {column_key(name): noun for noun, usual in USUAL_NAMES.items() for name in usual}

Codes = Mapping[str, np.ndarray]
"""By column, each row's code from 0."""


def noun_for(column: str) -> str | None:
    if noun := NOUNS.get(column_key(column)):
        return noun
    patterns = {PARTICIPANTS: trial_tables.PARTICIPANT, "stimuli": trial_tables.STIMULUS}
    return next((noun for noun, one in patterns.items() if names.suggests(one, column)), None)


def read_sampled(data: Dataset, modelled: Collection[str]) -> dict[str, np.ndarray]:
    """The ids in each such column that is not `modelled`. A blank is an id of its own."""
    found = {}
    for column in data.frame.columns:
        if column not in modelled and (noun_for(column) or column == data.column("person")):
            ids = levels.identifiers(data, column)
            found[column] = np.where(ids < 0, -1 - np.arange(len(ids)), ids)
    return found


def repeated(ids: Codes) -> dict[str, np.ndarray]:
    """Those in which rows share an id, as codes from 0."""
    found = {column: pd.factorize(own)[0] for column, own in ids.items()}
    images = [codes for column, codes in found.items() if noun_for(column) == PHOTOGRAPHS]
    return {
        column: codes
        for column, codes in found.items()
        if codes.max() + 1 < len(codes)
        # Faces that are numbered within each image are not the same face.
        and (noun_for(column) != FACES or all(is_nested(codes, image) for image in images))
    }


def default_clusters(sampled: Codes) -> list[str]:
    """Those with enough values, but for one that lies within another."""
    chosen: list[str] = []
    for column in sorted(sampled, key=lambda column: sampled[column].max()):
        is_covered = any(is_nested(sampled[column], sampled[other]) for other in chosen)
        if sampled[column].max() + 1 >= MIN_SAMPLED and not is_covered:
            chosen.append(column)
    return [column for column in sampled if column in chosen]


def describe_population(data: Dataset, allowed_for: Codes, sampled: Codes) -> Population:
    """What repeats and is not allowed for is fixed: the result is about those values alone."""

    def noun(column: str) -> str:
        fallback = PARTICIPANTS if column == data.column("person") else f"{column} groups"
        return noun_for(column) or fallback

    fixed: dict[str, int] = {}
    general: list[str] = []
    for column, codes in {**sampled, **allowed_for}.items():
        size = int(codes.max()) + 1
        if size >= MIN_SAMPLED and any(is_nested(codes, way) for way in allowed_for.values()):
            general.append(noun(column))
        else:
            fixed[noun(column)] = size
    return Population(list(dict.fromkeys(general)) or ["rows"], fixed)

"""The labels and faces on which an age gap is measured."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.datasets import (
    coding,
    compared_groups,
    face_sets,
    faces,
    labels,
    levels,
    parsers,
    ratings,
    sources,
)
from analysis.datasets.dataset import Dataset
from analysis.datasets.faces import Answers
from analysis.datasets.ratings import Ratings
from analysis.interface import Source
from analysis.kinds.age_gap import AgeGapOptions
from analysis.results import TooLittleDataError
from analysis.stats.jackknife import Ratios
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.vocabulary import AGE_BINS, MAX_AGE, NON_BINARY
from foundation.wording import count

YOUNG = "young"
PUBLISHED_RANGE = (1, 100)
OTHER_KEYS = ("word", "name", "participant_id")
MAX_IMPOSSIBLE = 0.1
"""With a larger share of impossible ages, the column is probably not one of ages."""


@dataclass(frozen=True)
class Sample:
    data: Dataset
    answers: Answers
    age: Ratings
    """With the key `young`, it is 1 for young and 0 for old."""
    categories: levels.Groups | None
    faces: pd.DataFrame
    """Each face that a majority saw as female or as male, once."""
    category_columns: list[str]
    """The columns that came from the table of categories."""
    clusters: dict[str, np.ndarray]
    """For each label, what its face shares with others, such as a category or a photograph."""
    coders: np.ndarray | None

    @property
    def has_several_labels(self) -> bool:
        return bool(len(self.answers.faces) > self.answers.faces.max() + 1)

    @property
    def is_clustered(self) -> bool:
        """Whether faces may share anything, a coder included."""
        return bool(self.clusters) or self.coders is not None

    @property
    def is_perceived(self) -> bool:
        return self.coders is not None or self.has_several_labels or self.age.is_binned

    @property
    def is_of_the_papers_kind(self) -> bool:
        """A published set of faces, or images by category that coders put in the paper's bins."""
        is_coded = self.coders is not None and len(self.age.bin_words) == len(AGE_BINS)
        return face_sets.uses_set_labels(self.data) or bool(is_coded and self.categories)

    @property
    def widest_gap(self) -> float:
        """No interval goes beyond it."""
        if self.age.key == YOUNG:
            return 1
        return len(self.age.bin_words) - 1 if self.age.is_binned else MAX_AGE

    @cached_property
    def ages(self) -> Ratios:
        """One row for each of `faces`."""
        return self.ratios(self.faces, self.faces["age"].to_numpy(), self.answers.ages)

    def ratios(
        self,
        table: pd.DataFrame,
        by_face: np.ndarray,
        by_label: np.ndarray,
        groups: levels.Groups | None = None,
    ) -> Ratios:
        """`table` has one row per face or, with `groups`, per face and group."""
        clusters = compared_groups.take_rows(self.clusters, table["row"].to_numpy())
        ratios = Ratios.of_means(by_face, table["face"].to_numpy(), clusters)
        members, coders = self.answers.faces, self.coders
        if groups and coders is not None:
            members = compared_groups.member_codes(members, groups)
            coders, by_label = coders[groups.rows], by_label[groups.rows]
        entries = table["entry"].to_numpy()
        return compared_groups.with_coders(ratios, entries, members, coders, by_label)

    def as_published(self) -> pd.DataFrame:
        """One row per face, source, search and category. A tie goes to the first answer."""
        groups = self.categories
        if groups is None:
            groups = levels.Groups(
                rows := np.arange(len(self.data.frame)), np.zeros_like(rows), [""]
            )
        elif not groups.has_each_row(len(self.data.frame)):
            groups = levels.groups(self.data, self.data.require("category"), blank="")
        kept = ~self.answers.gender.equals(NON_BINARY)[groups.rows]
        occurrences = labels.occurrence_codes(
            self.data, self.data.columns_of(["source", "variant"])
        )
        if not kept.all():
            groups = replace(groups, rows=groups.rows[kept], codes=groups.codes[kept])
        return faces.keep_binary(self.answers.by_group(groups, *occurrences).assign(tied=False))


def build_sample(data: Dataset, options: AgeGapOptions) -> Sample:
    data.offered = [*data.offered, "agreement"]
    _join(data, options.coder_table, "coder")
    _join(data, options.image_table, "image")
    category_columns = _join(data, options.category_table, "category")
    labels.keep_counted(data, options, per_occurrence=True)
    labels.keep_resolved(data)
    face_sets.prepare(data)
    gender, age = _keep_usable(data, options)
    if not len(data.frame):
        raise TooLittleDataError(
            "No resolved face has both a gender and an age, so there is no gap."
        )
    answers = Answers(faces.face_ids(data), gender, age.values)
    all_faces = answers.each_face
    kept = faces.keep_binary(all_faces)
    tied = int(all_faces["votes"][all_faces["tied"]].sum())
    data.dropped["the vote on gender is tied"] += tied
    data.dropped["the face is neither female nor male"] += (
        len(data.frame) - tied - int(kept["votes"].sum())
    )
    column = data.column("category")
    categories = levels.groups(data, column, blank=None) if column else None
    if categories and not categories.names:
        categories = None
    data.notes += _ambiguity_notes(data, options, answers.faces, age)
    clusters = _read_clusters(data, options, answers.faces)
    coders = labels.coder_ids(data)
    return Sample(data, answers, age, categories, kept, category_columns, clusters, coders)


def _read_clusters(data: Dataset, options: AgeGapOptions, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Those that join faces. Coders are allowed for by their labels instead."""
    clusters = compared_groups.read_clusters(
        data, ids, data.column("coder") or "", options.clusters
    )
    return {
        name: codes for name, codes in clusters.items() if not coding.is_implied(ids, codes + 1)
    }


def _ambiguity_notes(
    data: Dataset, options: AgeGapOptions, ids: np.ndarray, age: Ratings
) -> Iterator[str]:
    """Notes on where the table could have been read in another way."""
    id_columns, distinct = " and ".join(labels.unit_columns(data)), ids.max() + 1
    if distinct < len(ids) and not data.column("coder") and not data.inputs_column:
        yield f"Rows with the same {id_columns} were read as labels of one face."
    for column in data.columns_of(labels.OCCURRENCE_ROLES) if options.same_faces is None else []:
        if coding.combine(ids, *labels.occurrence_codes(data, [column])).max() + 1 > distinct:
            yield (
                f"The same {id_columns} appears under more than one {column}, and was read as one "
                f"face. If the ids restart in each, use {mention('ids_within', column)}."
            )
    if age.key == "age" and age.scale.max() <= len(AGE_BINS) + 1:
        as_bins = mention_column("age_bin", data.column("age"))
        yield f"Ages were read as years. If they are bins, use {as_bins}."


def _keep_usable(data: Dataset, options: AgeGapOptions) -> tuple[Ratings, Ratings]:
    """Drop the rows without both answers, and return the answers of the rest."""
    gender, age = faces.require_gender(data, options), _read_age(data, options)
    low, high = options.age_range or _default_range(data, age)
    usable = data.drop_each(
        {
            "no gender": gender.codes < 0,
            "no age": age.codes < 0,
            "age outside the range": (age.values < low) | (age.values > high),
        }
    )
    if age.key != YOUNG:
        age = ratings.put_in_bins(age, options.bin_edges)
    return replace(gender, codes=gender.codes[usable]), replace(age, codes=age.codes[usable])


def _default_range(data: Dataset, age: Ratings) -> tuple[float, float]:
    """All ages or, if some are impossible, the range that the paper keeps for such a table."""
    if not (impossible := ratings.is_impossible(age)).any():
        return -np.inf, np.inf
    low, high = PUBLISHED_RANGE
    if impossible.sum() > MAX_IMPOSSIBLE * (age.codes >= 0).sum():
        advice = f", or keep a range of ages with, for example, {mention('age_range', (low, high))}"
        ratings.reject_impossible(data, age, advice)
    data.notes.append(
        f"Only ages {low} to {high} are kept, because the table has "
        f"{count(int(impossible.sum()), 'impossible age')}, such as {age.values[impossible][0]:g} "
        f"({data.locate(impossible)}). Choose another range with {mention('age_range')}."
    )
    return low, high


def _read_age(data: Dataset, options: AgeGapOptions) -> Ratings:
    for column in data.columns_of(["age_bin", "age"]):
        if any(label.casefold() == YOUNG for label in data.distinct(column)):
            return read_young(data, column)
    if age := ratings.read_age(data, options):
        return age
    if young_column := data.column(YOUNG):
        return read_young(data, young_column)
    raise data.missing_column_error("age", "age_bin", YOUNG)


def read_young(data: Dataset, column: str) -> Ratings:
    return Ratings(YOUNG, "Young", *data.encode(column, _parse_young, _check_young))


def _parse_young(text: str) -> float:
    if (word := parsers.spelling_key(text)) in (YOUNG, "old", "-1"):
        return float(word == YOUNG)
    return float(values.parse_boolean(text))


def _check_young(number: float) -> float:
    """CelebA writes -1 for no."""
    return float(number != -1 and parsers.check_boolean(number))


def _join(data: Dataset, source: Source | None, role: str) -> list[str]:
    """Add the columns of a table with one row per coder, image or category. Return their names."""
    if source is None:
        return []
    key_column, usual_role = data.require(role), data.roles[role]
    key = replace(usual_role, usual_names=[key_column, *usual_role.usual_names, *OTHER_KEYS])
    table = sources.read_further(
        data, source, {role: key}, table="coders" if role == "coder" else ""
    )
    if (their_column := table.column(role)) is None:
        raise UserError(f"{table.source} needs a column called {key_column}, as in the labels.")
    bookkeeping = {
        their_column,
        *map(table.find_column, ("study", "pilot", "simulated", "study_hash")),
    }
    others = [column for column in table.frame.columns if column not in bookkeeping]
    # In our own export, only the demographics matter.
    if table.find_column("completion_code") and not table.layout:
        others = [column for column in others if column_key(column).startswith("coder")]
    added = {_joined_name(data, column, role): column for column in others}
    if not added:
        raise UserError(f"{table.source} has no column other than {their_column}.")
    table.drop(table.is_blank(their_column), "")
    for column in others:
        if table.is_numeric(column):  # Before the join, an error can name its own row.
            table.encode_numbers(column)
    levels.join(data, table, [(key_column, their_column)], added)
    return list(added)


def _joined_name(data: Dataset, column: str, role: str) -> str:
    """A coder's `age` becomes `coder_age`, so that it is not mistaken for a face's."""
    usual = (name for known_role in data.roles.values() for name in known_role.usual_names)
    clashes = role == "coder" or column_key(column) in map(column_key, [*usual, *data.frame])
    return f"{role}_{column}" if clashes and not column_key(column).startswith(role) else column

"""The labels and faces that an age gap rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, face_sets, faces, labels, levels, parsers, ratings, sources
from analysis.datasets.dataset import Dataset
from analysis.datasets.faces import Answers
from analysis.datasets.ratings import Ratings
from analysis.interface import Source
from analysis.kinds.age_gap import AgeGapOptions
from analysis.results import TooLittleData
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.vocabulary import AGE_BINS, NON_BINARY
from foundation.wording import count

YOUNG = "young"
PUBLISHED_RANGE = (1, 100)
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
    about_categories: list[str]
    """The columns that came from the table of categories."""

    def as_published(self) -> pd.DataFrame:
        """A face once for each source, search and category; a tie to the answer met first."""
        groups = levels.Groups(rows := np.arange(len(self.data.frame)), np.zeros_like(rows), [""])
        if column := self.data.column("category"):
            groups = levels.groups(self.data, column, blank="")
        kept = ~self.answers.gender.equals(NON_BINARY)[groups.rows]
        places = labels.occurrence_codes(self.data, self.data.columns_of(["source", "variant"]))
        groups = replace(groups, rows=groups.rows[kept], codes=groups.codes[kept])
        return faces.keep_binary(self.answers.by_group(groups, *places).assign(tied=False))


def draw(data: Dataset, options: AgeGapOptions) -> Sample:
    data.offered = [*data.offered, "agreement"]
    _join(data, options.coder_table, "coder")
    _join(data, options.image_table, "image")
    about_categories = _join(data, options.category_table, "category")
    labels.keep_counted(data, options, per_occurrence=True)
    labels.keep_resolved(data)
    face_sets.prepare(data)
    gender, age = _usable(data, options)
    if not len(data.frame):
        raise TooLittleData("No resolved face has both a gender and an age, so there is no gap.")
    answers = Answers(faces.face_ids(data, options), gender, age.values)
    every = answers.combine(np.arange(len(data.frame)))
    kept = faces.keep_binary(every)
    tied = int(every["votes"][every["tied"]].sum())
    data.dropped["the vote on gender is tied"] += tied
    data.dropped["the face is neither female nor male"] += (
        len(data.frame) - tied - int(kept["votes"].sum())
    )
    column = data.column("category")
    categories = levels.groups(data, column, blank=None) if column else None
    if categories and not categories.names:
        categories = None
    data.notes += _doubts(data, options, answers.faces, age)
    return Sample(data, answers, age, categories, kept, about_categories)


def _doubts(data: Dataset, options: AgeGapOptions, ids: np.ndarray, age: Ratings) -> Iterator[str]:
    """Where the table could mean something else than it was taken to."""
    named, distinct = " and ".join(labels.unit_columns(data, options)), ids.max() + 1
    if distinct < len(ids) and not data.column("coder"):
        yield f"Rows with the same {named} are taken for labels of one face."
    for column in data.columns_of(labels.OCCURRENCE_ROLES):
        if coding.combine(ids, *labels.occurrence_codes(data, [column])).max() + 1 > distinct:
            yield (
                f"The same {named} comes under more than one {column}, and is taken for one face. "
                f"If the ids restart in each, use {mention('ids_within', column)}."
            )
    if age.key == "age" and age.scale.max() <= len(AGE_BINS) + 1:
        as_bins = mention_column("age_bin", data.column("age") or "")
        yield f"Ages were read as years. If they are bins, use {as_bins}."


def _usable(data: Dataset, options: AgeGapOptions) -> tuple[Ratings, Ratings]:
    """Drop the rows without both answers, and return the answers of the rest."""
    gender, age = faces.require_gender(data, options), _age(data, options)
    low, high = options.age_range or _unasked_range(data, age)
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


def _unasked_range(data: Dataset, age: Ratings) -> tuple[float, float]:
    """Every age; or, where some are impossible, the range that the paper keeps of such a table."""
    if not (impossible := ratings.is_impossible(age)).any():
        return -np.inf, np.inf
    low, high = PUBLISHED_RANGE
    if impossible.sum() > MAX_IMPOSSIBLE * (age.codes >= 0).sum():
        advice = f", or keep a range of ages with, for example, {mention('age_range', (low, high))}"
        ratings.reject_impossible(data, age, advice)
    data.notes.append(
        f"Only ages {low} to {high} are kept, as in the paper, because the table has "
        f"{count(int(impossible.sum()), 'impossible age')}, such as {age.values[impossible][0]:g} "
        f"({data.locate(impossible)}). Choose another range with {mention('age_range')}."
    )
    return low, high


def _age(data: Dataset, options: AgeGapOptions) -> Ratings:
    for column in data.columns_of(["age_bin", "age"]):
        if any(label.casefold() == YOUNG for label in data.distinct(column)):
            return young_or_old(data, column)
    if age := ratings.read_age(data, options):
        return age
    if named := data.column(YOUNG):
        return young_or_old(data, named)
    raise data.missing_column_error("age", "age_bin", YOUNG)


def young_or_old(data: Dataset, column: str) -> Ratings:
    return Ratings(YOUNG, "Young", *data.encode(column, _parse_young, _check_young))


def _parse_young(text: str) -> float:
    if (word := parsers.spelling_key(text)) in (YOUNG, "old", "-1"):
        return float(word == YOUNG)
    return float(values.yes_or_no(text))


def _check_young(number: float) -> float:
    """CelebA writes -1 for no."""
    return float(number != -1 and parsers.check_boolean(number))


def _join(data: Dataset, source: Source | None, role: str) -> list[str]:
    """Add the columns of a table with a row a coder, image or category; return their names."""
    if source is None:
        return []
    own, usual = data.require(role), data.roles[role]
    key = replace(usual, usual_names=[own, *usual.usual_names, "word", "name"])
    table = sources.read_further(
        data, source, {role: key}, table="coders" if role == "coder" else ""
    )
    if (theirs := table.column(role)) is None:
        raise UserError(f"{table.source} needs a column called {own}, as in the labels.")
    bookkeeping = {theirs, *map(table.find_column, ("study", "pilot", "simulated", "study_hash"))}
    others = [column for column in table.frame.columns if column not in bookkeeping]
    if table.find_column(
        "completion_code"
    ):  # Our own export, of which only the demographics describe.
        others = [column for column in others if column_key(column).startswith("coder")]
    added = {_joined_name(data, column, role): column for column in others}
    if not added:
        raise UserError(f"{table.source} has no column beside {theirs}.")
    table.drop(table.is_blank(theirs), "")
    for column in others:
        if table.is_numeric(column):  # Here a bad cell is reported with its own row.
            table.encode_numbers(column)
    levels.join(data, table, [(own, theirs)], added)
    return list(added)


def _joined_name(data: Dataset, column: str, role: str) -> str:
    """A coder's `age` becomes `coder_age`, so that it cannot pass for a face's."""
    usual = (name for one in data.roles.values() for name in one.usual_names)
    clashes = role == "coder" or column_key(column) in map(column_key, [*usual, *data.frame])
    return f"{role}_{column}" if clashes and not column_key(column).startswith(role) else column

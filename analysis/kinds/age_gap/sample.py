"""The labels and faces that an age gap rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import cells, face_sets, faces, labels, levels, parsers, ratings
from analysis.datasets.dataset import Data
from analysis.datasets.faces import Answers
from analysis.datasets.ratings import Ratings
from analysis.interface import Source
from analysis.kinds.age_gap import AgeGapSettings
from analysis.results import TooLittleData
from annotation.scheme import NON_BINARY
from foundation.errors import UserError
from foundation.tables.reader import column_key
from foundation.wording import count

YOUNG = "young"
PUBLISHED_RANGE = (1, 100)
MAX_IMPOSSIBLE = 0.1
"""With a larger share of impossible ages, the column is probably not one of ages."""


@dataclass(frozen=True)
class Sample:
    data: Data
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
        kept = ~self.answers.gender.gave(NON_BINARY)[groups.rows]
        places = labels.places_of(self.data, self.data.columns_of(["source", "variant"]))
        groups = replace(groups, rows=groups.rows[kept], codes=groups.codes[kept])
        return faces.binary(self.answers.by_group(groups, *places).assign(tied=False))


def draw(data: Data, settings: AgeGapSettings) -> Sample:
    data.offered = [*data.offered, "agreement"]
    _join(data, settings.coder_table, "coder")
    _join(data, settings.image_table, "image")
    about_categories = _join(data, settings.category_table, "category")
    labels.keep_what_counts(data, settings, every_place=True)
    labels.keep_resolved(data)
    face_sets.prepare(data)
    gender, age = _usable(data, settings)
    if not len(data.frame):
        raise TooLittleData("No resolved face has both a gender and an age, so there is no gap.")
    answers = Answers(faces.numbered(data, settings), gender, age.values)
    every = answers.combine(np.arange(len(data.frame)))
    kept = faces.binary(every)
    tied = int(every["votes"][every["tied"]].sum())
    data.dropped["the vote on gender is tied"] += tied
    data.dropped["the face is neither female nor male"] += (
        len(data.frame) - tied - int(kept["votes"].sum())
    )
    column = data.column("category")
    categories = levels.groups(data, column, blank=None) if column else None
    if categories and not categories.names:
        categories = None
    data.notes += _doubts(data, settings, answers.faces, age)
    return Sample(data, answers, age, categories, kept, about_categories)


def _doubts(data: Data, settings: AgeGapSettings, ids: np.ndarray, age: Ratings) -> Iterator[str]:
    """Where the table could mean something else than it was taken to."""
    named, distinct = " and ".join(labels.unit_columns(data, settings)), ids.max() + 1
    if distinct < len(ids) and not data.column("coder"):
        yield f"Rows with the same {named} are taken for labels of one face."
    for column in data.columns_of(labels.PLACE_ROLES):
        if cells.combined(ids, *labels.places_of(data, [column])).max() + 1 > distinct:
            yield (
                f"The same {named} comes under more than one {column}, and is taken for one face. "
                f"If ids start again in each, give --ids-within {column}."
            )
    if age.key == "age" and age.scale.max() <= len(parsers.AGE_BINS) + 1:
        yield f"Ages are taken as years. If they are bins: --column age_bin={data.column('age')}"


def _usable(data: Data, settings: AgeGapSettings) -> tuple[Ratings, Ratings]:
    """Drop the rows without both answers, and return the answers of the rest."""
    gender, age = faces.gender_of(data, settings), _age(data, settings)
    low, high = settings.age_range or _unasked_range(data, age)
    usable = data.drop_each(
        {
            "no gender": gender.codes < 0,
            "no age": age.codes < 0,
            "age outside the range": (age.values < low) | (age.values > high),
        }
    )
    if age.key != YOUNG:
        age = ratings.binned(age, settings.bin_edges)
    return replace(gender, codes=gender.codes[usable]), replace(age, codes=age.codes[usable])


def _unasked_range(data: Data, age: Ratings) -> tuple[float, float]:
    """Every age; or, where some are impossible, the range that the paper keeps of such a table."""
    if not (impossible := ratings.impossible(age)).any():
        return -np.inf, np.inf
    low, high = PUBLISHED_RANGE
    if impossible.sum() > MAX_IMPOSSIBLE * (age.codes >= 0).sum():
        advice = f", or keep a range of ages with, for example, --age-range {low} {high}"
        ratings.refuse_impossible(data, age, advice)
    data.notes.append(
        f"Only ages {low} to {high} are kept, as in the paper, because the table has "
        f"{count(int(impossible.sum()), 'impossible age')}, such as {age.values[impossible][0]:g} "
        f"({data.where(impossible)}). Choose another range with --age-range."
    )
    return low, high


def _age(data: Data, settings: AgeGapSettings) -> Ratings:
    for column in data.columns_of(["age_bin", "age"]):
        if any(cell.casefold() == YOUNG for cell in data.frame[column].unique()):
            return young_or_old(data, column)
    if age := ratings.age(data, settings):
        return age
    if named := data.column(YOUNG):
        return young_or_old(data, named)
    raise data.missing("age", "age_bin", YOUNG)


def young_or_old(data: Data, column: str) -> Ratings:
    return Ratings(YOUNG, "Young", *cells.coded(data, column, parsers.young))


def _join(data: Data, source: Source | None, role: str) -> list[str]:
    """Add the columns of a table with a row a coder, image or category; return their names."""
    if source is None:
        return []
    own, usual = data.require(role), data.roles[role]
    key = replace(usual, usual_names=[own, *usual.usual_names, "word", "name"])
    table = data.further(source, {role: key}, table="coders" if role == "coder" else "")
    if (theirs := table.column(role)) is None:
        raise UserError(f"{table.source} needs a column called {own}, as in the labels.")
    bookkeeping = {theirs, *map(table.find, ("study", "pilot", "simulated", "study_hash"))}
    others = [column for column in table.frame.columns if column not in bookkeeping]
    if table.find("completion_code"):  # Our own export, of which only the demographics describe.
        others = [column for column in others if column_key(column).startswith("coder")]
    added = {_joined_name(data, column, role): column for column in others}
    if not added:
        raise UserError(f"{table.source} has no column beside {theirs}.")
    table.drop(table.frame[theirs] == "", "")
    for column in others:
        if cells.are_numbers(table, column):  # Here a bad cell is reported with its own row.
            cells.numbers(table, column)
    levels.join(data, table, [(own, theirs)], added)
    return list(added)


def _joined_name(data: Data, column: str, role: str) -> str:
    """A coder's `age` becomes `coder_age`, so that it cannot pass for a face's."""
    usual = (name for one in data.roles.values() for name in one.usual_names)
    clashes = role == "coder" or column_key(column) in map(column_key, [*usual, *data.frame])
    return f"{role}_{column}" if clashes and not column_key(column).startswith(role) else column

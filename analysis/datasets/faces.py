"""Combine a table with one row per label into one with one row per face."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.datasets import coding, labels, levels, parsers, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.labels import DEFAULTS
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import LabelOptions
from analysis.stats import voting
from foundation.vocabulary import FEMALE, MALE, TIE

NEUTRAL_SEARCHES = {"none", "neutral", "no"}


@dataclass(frozen=True)
class Answers:
    """Each array has one entry per row of the table. Every row has a gender."""

    faces: np.ndarray
    gender: Ratings
    ages: np.ndarray

    @cached_property
    def each_face(self) -> pd.DataFrame:
        return self.combine(np.arange(len(self.faces)))

    def combine(self, rows: np.ndarray, *splits: np.ndarray) -> pd.DataFrame:
        """One row per face in `rows`, or per face and combination of the codes in `splits`.

        `row` is the face's first label, and `entry` is that label's position in `rows`.
        """
        units = coding.combine(coding.renumber(self.faces[rows]), *splits)
        size = int(units.max(initial=-1)) + 1
        votes = voting.majority(units, self.gender.codes[rows], (size, len(self.gender.categories)))
        gender = pd.Categorical.from_codes(votes.leader, pd.Index(self.gender.categories))
        ages, first = self.ages[rows], voting.first_rows(units, size)
        has_age = ~np.isnan(ages)
        return pd.DataFrame(
            {
                "face": self.faces[rows[first]],
                "row": rows[first],
                "entry": first,
                "gender": gender,
                "tied": votes.tied | (gender == TIE),
                "votes": votes.voters,
                **{
                    f"{name}_votes": np.bincount(
                        units[self.gender.equals(name)[rows]], minlength=size
                    )
                    for name in (FEMALE, MALE)
                },
                "age": voting.means(units[has_age], ages[has_age], size),
            },
            copy=False,
        )

    def keeps_faces_whole(self, groups: levels.Groups, *splits: np.ndarray) -> bool:
        """Whether each face has all its labels in one group, and no split divides them."""
        return groups.has_each_row(len(self.faces)) and all(
            coding.is_implied(codes, self.faces) for codes in (groups.codes, *splits)
        )

    def by_group(self, groups: levels.Groups, *splits: np.ndarray) -> pd.DataFrame:
        """One row per face and `group`, from the face's labels in that group."""
        if self.keeps_faces_whole(groups, *splits):
            table = self.each_face
        else:
            table = self.combine(groups.rows, groups.codes, *(one[groups.rows] for one in splits))
        codes = groups.codes[table["entry"].to_numpy()]
        return table.assign(group=pd.Categorical.from_codes(codes, pd.Index(groups.names)))


def keep_binary(table: pd.DataFrame) -> pd.DataFrame:
    """The faces that a majority saw as female or as male, with the column `male`."""
    is_binary = table["gender"].isin([FEMALE, MALE]) & ~table["tied"]
    kept = table if is_binary.all() else table[is_binary]
    return kept.assign(male=kept["gender"] == MALE)


def face_ids(data: Dataset) -> np.ndarray:
    """Without a column that identifies the face, each row is its own face."""
    units = labels.unit_ids(data)
    return np.arange(len(data.frame)) if units is None else units


def require_gender(data: Dataset, options: LabelOptions = DEFAULTS) -> Ratings:
    """Without a gender column, the label is read as gender."""
    found = ratings.read_gender(data, options) or ratings.read_gender(data, options, "label")
    if found is None:
        raise data.missing_column_error("gender")
    return found


def by_category(
    data: Dataset, options: LabelOptions = DEFAULTS, *, with_ages: bool = True
) -> pd.DataFrame:
    """One row per resolved face, `category` and search `variant`, which is "" for a neutral search.

    The other columns are those of `Answers.combine`.
    """
    column = data.require("category")
    labels.keep_counted(data, options, per_occurrence=True)
    labels.keep_resolved(data)
    data.drop(require_gender(data, options).codes < 0, "no gender")
    data.drop(data.is_blank(column), "no category")
    ages = np.full(len(data.frame), np.nan)
    if with_ages and (age := ratings.read_age(data, options)):
        ratings.reject_impossible(data, age)
        ages = ratings.put_in_bins(age, options.bin_edges).values
    answers = Answers(face_ids(data), require_gender(data, options), ages)
    searches, variants = np.zeros(len(ages), dtype=np.int32), [""]
    if variant_column := data.column("variant"):
        searches, variants = data.encode(variant_column, _parse_variant, missing="")
    table = answers.by_group(levels.groups(data, column, blank=None), searches)
    variant = np.array(variants, dtype=object)[searches[table["row"].to_numpy()]]
    return table.rename(columns={"group": "category"}).assign(variant=variant)


def _parse_variant(text: str) -> str:
    return "" if (word := parsers.spelling_key(text)) in NEUTRAL_SEARCHES else word

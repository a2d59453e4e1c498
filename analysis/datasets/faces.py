"""From a row a label to a row a face."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import cells, labels, levels, parsers, ratings
from analysis.datasets.dataset import Data
from analysis.datasets.labels import PLAIN
from analysis.datasets.parsers import FEMALE, MALE
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import LabelSettings
from analysis.stats import voting
from annotation.consensus import TIE

NEUTRAL_SEARCHES = {"none", "neutral", "no"}


@dataclass(frozen=True)
class Answers:
    """One entry a row of the table. Every row has a gender."""

    faces: np.ndarray
    gender: Ratings
    ages: np.ndarray

    def combine(self, rows: np.ndarray, *splits: np.ndarray) -> pd.DataFrame:
        """A row for each face in `rows`; with `splits`, for each of its codes in them.

        `row` is the first of its labels, and `entry` that label's place in `rows`.
        """
        units = cells.combined(pd.factorize(self.faces[rows])[0], *splits)
        size = int(units.max(initial=-1)) + 1
        votes = voting.majority(units, self.gender.codes[rows], (size, len(self.gender.categories)))
        gender = pd.Categorical.from_codes(votes.leader, pd.Index(self.gender.categories))
        ages, first = self.ages[rows], voting.first_rows(units, size)
        aged = ~np.isnan(ages)
        return pd.DataFrame(
            {
                "face": self.faces[rows[first]],
                "row": rows[first],
                "entry": first,
                "gender": gender,
                "tied": votes.tied | (gender == TIE),
                "votes": votes.voters,
                **{
                    f"{one}_votes": np.bincount(units[self.gender.gave(one)[rows]], minlength=size)
                    for one in (FEMALE, MALE)
                },
                "age": voting.means(units[aged], ages[aged], size),
            },
            copy=False,
        )

    def by_group(self, groups: levels.Groups, *splits: np.ndarray) -> pd.DataFrame:
        """A row a face and `group`, from the face's labels in that group."""
        table = self.combine(groups.rows, groups.codes, *(one[groups.rows] for one in splits))
        codes = groups.codes[table["entry"].to_numpy()]
        return table.assign(group=pd.Categorical.from_codes(codes, pd.Index(groups.names)))


def binary(table: pd.DataFrame) -> pd.DataFrame:
    """The faces that a majority saw as female or as male, with the column `male`."""
    kept = table[table["gender"].isin([FEMALE, MALE]) & ~table["tied"]]
    return kept.assign(male=kept["gender"] == MALE)


def numbered(data: Data, settings: LabelSettings = PLAIN) -> np.ndarray:
    """Without a column that names the face, each row is one."""
    units = labels.units(data, settings)
    return np.arange(len(data.frame)) if units is None else units


def gender_of(data: Data, settings: LabelSettings = PLAIN) -> Ratings:
    """With no column for gender, the label is taken for it."""
    found = ratings.gender(data, settings) or ratings.gender(data, settings, "label")
    if found is None:
        raise data.missing("gender")
    return found


def by_category(data: Data, settings: LabelSettings = PLAIN) -> pd.DataFrame:
    """A row a resolved face, `category` and search `variant`, which is "" for a neutral search.

    The other columns are those of `Answers.combine`.
    """
    column = data.require("category")
    labels.keep_what_counts(data, settings, every_place=True)
    labels.keep_resolved(data)
    data.drop(gender_of(data, settings).codes < 0, "no gender")
    data.drop(data.frame[column] == "", "no category")
    ages = np.full(len(data.frame), np.nan)
    if age := ratings.age(data, settings):
        ratings.refuse_impossible(data, age)
        ages = ratings.binned(age, settings.bin_edges).values
    answers = Answers(numbered(data, settings), gender_of(data, settings), ages)
    searches, variants = np.zeros(len(ages), dtype=np.int32), [""]
    if named := data.column("variant"):
        searches, variants = cells.coded(data, named, _variant, missing="")
    table = answers.by_group(levels.groups(data, column, blank=None), searches)
    variant = np.array(variants, dtype=object)[searches[table["row"].to_numpy()]]
    return table.rename(columns={"group": "category"}).assign(variant=variant)


def _variant(cell: str) -> str:
    return "" if (word := parsers.key(cell)) in NEUTRAL_SEARCHES else word

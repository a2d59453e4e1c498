"""What the images of each category show, from labels or from a table with a row a category."""

import re
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from analysis.datasets import cells, faces, labels, parsers, ratings
from analysis.datasets.dataset import Data
from analysis.datasets.labour.matcher import name_key
from analysis.datasets.parsers import FEMALE, MALE, NON_MALE
from analysis.datasets.roles import LabelSettings
from analysis.results import TooLittleData
from foundation.errors import UserError

BINS = "age bins"


@dataclass(frozen=True)
class Images:
    table: pd.DataFrame
    """By category. With genders: faces, mostly_male, women, men. With ages: gap, and perhaps
    age_women, age_men and age."""
    women: str = "women"
    """Or 'non-male people', where coders' answers were merged so."""
    unit: str = "years"
    bin_words: list[str] | None = None

    def bin_starts(self) -> list[int] | None:
        """The first year of each bin, read from its words; the usual seven if it has none."""
        if self.bin_words is None:
            return None
        if not any(self.bin_words) and len(self.bin_words) == len(parsers.AGE_BINS):
            return usual_starts()
        found = [re.search(r"\d+", words) for words in self.bin_words]
        starts = [int(one[0]) for one in found if one]
        if starts and (lowest := parsers.band(self.bin_words[0])):
            starts[0] = lowest[0]
        if len(starts) < len(found) or any(a >= b for a, b in pairwise(starts)):
            raise TooLittleData(
                "The age bins do not say which years they hold, so they cannot be compared with "
                "the labour force's ages."
            )
        return starts


def usual_starts() -> list[int]:
    return [int(words.split()[0]) for words in parsers.AGE_BINS]


def by_category(data: Data, settings: LabelSettings) -> Images:
    data.require("category")
    summed = ("women", "men", "gap", "age_women")
    if not data.column("gender") and any(map(data.column, summed)):
        labels.keep_only(data, settings.only)
        images = _from_sums(data)
    else:
        images = _from_labels(data, settings)
    if images.table.empty:
        raise TooLittleData("No face has both a category and a perceived gender yet.")
    return images


def _from_labels(data: Data, settings: LabelSettings) -> Images:
    labels.make_long(data, settings)
    found = faces.by_category(data, settings)
    gendered = found["variant"] != ""
    data.dropped["found by a search that named a gender"] += int(found["votes"][gendered].sum())
    found = found[~gendered]
    settled = ~found["tied"]
    woman = settled & found["gender"].isin([FEMALE, NON_MALE])
    man = settled & (found["gender"] == MALE)
    if unclear := int((~woman & ~man).sum()):
        data.notes.append(
            f"Faces with a tied vote, or perceived as neither women nor men: {unclear:,}. "
            "They are in neither group."
        )
    columns = {"faces": 1, "mostly_male": 2 * found["male_votes"] > found["votes"]}
    category = found["category"].astype(str)
    table = pd.DataFrame({**columns, "women": woman, "men": man}).groupby(category).sum()
    age = ratings.age(data, settings)
    age = age and ratings.binned(age, settings.bin_edges)
    if found["age"].notna().any():
        for name, rows in {"age_women": woman, "age_men": man, "age": woman | man}.items():
            table[name] = found["age"].where(rows).groupby(category).mean()
        table["gap"] = table["age_men"] - table["age_women"]
    women = "non-male people" if (found["gender"] == NON_MALE).any() else "women"
    return (
        Images(table, women, BINS, age.bin_words) if age and age.bin_words else Images(table, women)
    )


def _from_sums(data: Data) -> Images:
    data.drop(data.frame[data.require("category")] == "", "no category")
    names = data.frame[data.require("category")]
    if (again := names.map(name_key).duplicated()).any():
        raise UserError(
            f"{data.where(again)}: '{names[again.to_numpy()].iloc[0]}' is listed twice. A table of "
            "counts or mean ages has one row a category."
        )
    table = _counts(data)
    for role in ("age_women", "age_men", "gap"):
        if column := data.column(role):
            table[role] = data.numbers(column)
    table = table.set_axis(pd.Index(names, name="category")).sort_index()
    if not {"age_women", "age_men"} <= set(table):
        return Images(table, unit="age units")
    table["gap"] = table["age_men"] - table["age_women"]
    if table[["age_women", "age_men"]].max().max() > len(parsers.AGE_BINS):
        return Images(table)
    return Images(table, unit=BINS, bin_words=parsers.AGE_BINS)


def _counts(data: Data) -> pd.DataFrame:
    """Any two of images, women and men give the third."""
    columns = {role: data.column(role) for role in ("images", "women", "men")}
    given = {role: cells.counts(data, column) for role, column in columns.items() if column}
    if len(given) < 2:
        return pd.DataFrame(index=data.frame.index)
    total = given["images"] if "images" in given else given["women"] + given["men"]
    women = given["women"] if "women" in given else total - given["men"]
    men = given["men"] if "men" in given else total - women
    if (wrong := (women < 0) | (men < 0) | (women + men > total)).any():
        raise UserError(f"{data.where(wrong)}: it has more women and men than images.")
    return pd.DataFrame({"faces": total, "mostly_male": men, "women": women, "men": men}).astype(
        int
    )

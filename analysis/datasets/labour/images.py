"""Summarise each category's images, from labels or from a table with one row per category."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import faces, labels, ratings
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.matcher import name_key
from analysis.datasets.roles import LabelOptions
from analysis.results import TooLittleDataError
from foundation.errors import UserError
from foundation.vocabulary import AGE_BINS, FEMALE, MALE, NON_MALE, bin_edges, parse_age_range

BINS = "age bins"


@dataclass(frozen=True)
class ImageSummary:
    table: pd.DataFrame
    """By category. With genders: faces, mostly_male, women, men. With ages: gap, and perhaps
    age_women, age_men and age."""
    women: str = "women"
    """'non-male people' if the labels are male and non-male."""
    unit: str = "years"
    bin_words: list[str] | None = None
    faces: pd.DataFrame | None = None
    """From labels: the category, the face and `woman`, for each woman and man."""
    ages: np.ndarray | None = None
    """From labels: each row's."""

    def bin_starts(self) -> list[int] | None:
        """Each bin's first year, read from its label. Seven unlabelled bins are the default."""
        if (labels := self.bin_words) is None:
            return None
        if not any(labels) and len(labels) == len(AGE_BINS):
            return default_bin_starts()
        lowest = parse_age_range(labels[0]) or re.findall(r"\d+", labels[0])
        starts = [int(lowest[0]), *bin_edges(labels)] if lowest else []
        if len(starts) < len(labels) or starts != sorted(set(starts)):
            raise TooLittleDataError(
                "The age bins do not say which years they cover, so they cannot be compared with "
                "the labour force's ages."
            )
        return starts


def default_bin_starts() -> list[int]:
    return [0, *bin_edges()]


def summarise_images(
    data: Dataset, options: LabelOptions, *, with_ages: bool = True
) -> ImageSummary:
    data.require("category")
    aggregate_roles = ("women", "men", "gap", "age_women")
    if not data.column("gender") and any(map(data.column, aggregate_roles)):
        labels.keep_only(data, options.only)
        images = _read_aggregates(data)
    else:
        images = _summarise_labels(data, options, with_ages)
    if images.table.empty:
        raise TooLittleDataError("No face has both a category and a perceived gender yet.")
    return images


def _summarise_labels(data: Dataset, options: LabelOptions, with_ages: bool) -> ImageSummary:
    by_face = faces.by_category(data, options, with_ages=with_ages)
    is_gendered = by_face["variant"] != ""
    gendered_votes = int(by_face["votes"][is_gendered].sum())
    data.dropped["found by a search that named a gender"] += gendered_votes
    by_face = by_face[~is_gendered]
    has_majority = ~by_face["tied"]
    is_woman = has_majority & by_face["gender"].isin([FEMALE, NON_MALE])
    is_man = has_majority & (by_face["gender"] == MALE)
    if unclear := int((~is_woman & ~is_man).sum()):
        data.notes.append(
            f"Faces with a tied vote, or perceived as neither women nor men: {unclear:,}. "
            "They are in neither group."
        )
    columns = {"faces": 1, "mostly_male": 2 * by_face["male_votes"] > by_face["votes"]}
    category = by_face["category"].astype(str)
    table = pd.DataFrame({**columns, "women": is_woman, "men": is_man}).groupby(category).sum()
    age = ratings.read_age(data, options) if with_ages else None
    age = age and ratings.put_in_bins(age, options.bin_edges)
    if by_face["age"].notna().any():
        groups = {"age_women": is_woman, "age_men": is_man, "age": is_woman | is_man}
        for name, rows in groups.items():
            table[name] = by_face["age"].where(rows).groupby(category).mean()
        table["gap"] = table["age_men"] - table["age_women"]
    women = "non-male people" if (by_face["gender"] == NON_MALE).any() else "women"
    each = pd.DataFrame({"category": category, "face": by_face["face"], "woman": is_woman})
    words = age.bin_words if age else []
    unit, ages = BINS if words else "years", age.values if age else None
    return ImageSummary(table, women, unit, words or None, each[is_woman | is_man], ages)


def _read_aggregates(data: Dataset) -> ImageSummary:
    data.drop(data.is_blank(data.require("category")), "no category")
    names = data.text(data.require("category"))
    keys = names.map(name_key)
    # Several inputs' counts add up, but their mean ages cannot be pooled.
    is_pooled = bool(data.inputs_column) and not data.columns_of(["age_women", "age_men", "gap"])
    rows = keys + "/" + data.text(data.inputs_column).to_numpy() if is_pooled else keys
    if (repeated := rows.duplicated()).any():
        raise UserError(
            f"{data.locate(repeated)}: '{names[repeated.to_numpy()].iloc[0]}' is listed twice. A "
            "table of counts or mean ages has one row per category."
        )
    table = _read_counts(data)
    for role in ("age_women", "age_men", "gap"):
        if column := data.column(role):
            table[role] = data.numbers(column)
    if is_pooled:
        table = table.groupby(keys.to_numpy()).sum()
        names = names.groupby(keys.to_numpy()).first()
    table = table.set_axis(pd.Index(names, name="category")).sort_index()
    if not {"age_women", "age_men"} <= set(table):
        return ImageSummary(table, unit="age units")
    table["gap"] = table["age_men"] - table["age_women"]
    if table[["age_women", "age_men"]].max().max() > len(AGE_BINS):
        return ImageSummary(table)
    return ImageSummary(table, unit=BINS, bin_words=AGE_BINS)


def _read_counts(data: Dataset) -> pd.DataFrame:
    """Any two of images, women and men give the third."""
    columns = {role: data.column(role) for role in ("images", "women", "men")}
    given = {role: data.counts(column) for role, column in columns.items() if column}
    if len(given) < 2:
        return pd.DataFrame(index=data.frame.index)
    total = given["images"] if "images" in given else given["women"] + given["men"]
    women = given["women"] if "women" in given else total - given["men"]
    men = given["men"] if "men" in given else total - women
    if (invalid := (women < 0) | (men < 0) | (women + men > total)).any():
        raise UserError(f"{data.locate(invalid)}: the row has more women and men than images.")
    return pd.DataFrame({"faces": total, "mostly_male": men, "women": women, "men": men}, dtype=int)

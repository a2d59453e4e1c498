"""The questions in a table, each as its answers and its scale."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis import roles
from analysis.data import Data
from analysis.stats.agreement import Level
from foundation.errors import UserError
from foundation.tables import values

MAX_BIN = 20


@dataclass(frozen=True)
class Ratings:
    key: str
    title: str
    answers: pd.Series
    """One a row of the data; NaN where there is none."""
    categories: list[Any]
    level: Level
    bin_words: list[str] | None = None
    """For ages in bins: the words for bin 1, 2, 3…"""


def gender(data: Data) -> Ratings | None:
    if not (column := data.column("gender")):
        return None
    scale = data.scales.get("gender")
    answers = data.parsed(column, str if scale else roles.gender)
    categories = scale or sorted({roles.FEMALE, roles.MALE, *answers.dropna().unique()})
    return Ratings("gender", "Perceived gender", answers, categories, "nominal")


def age(data: Data) -> Ratings | None:
    order = ("age", "age_bin") if "age" in data.chosen else ("age_bin", "age")
    role = next((role for role in order if data.column(role)), None)
    if role is None or (column := data.column(role)) is None:
        return None
    answers = data.parsed(column, roles.age).astype(float)
    found = sorted(answers.dropna().unique().tolist())
    cells = data.frame[column]
    written = [cell for cell in cells.unique() if roles.is_written_bin(cell)]
    if role == "age" and not written:
        return Ratings("age", "Age in years", answers, found, "interval")

    bins = len(data.scales.get("age_bin", ())) or max([len(roles.AGE_BINS), *map(round, found)])
    outside = (answers < 1) | (answers > (len(roles.AGE_BINS) if written else MAX_BIN))
    if "age_bin" not in data.scales and outside.any():
        raise UserError(
            f"{data.where(outside)}, column {column}: '{cells[outside.to_numpy()].iloc[0]}' is not "
            f"an age bin; bins count from 1. If the column holds years: --column age={column}"
        )
    words = data.scale_words.get("age_bin") or (roles.AGE_BINS if written else None)
    categories = sorted({*map(float, range(1, bins + 1)), *found})
    return Ratings("age_bin", "Perceived age", answers, categories, "ordinal", words or [""] * bins)


def label(data: Data, column: str) -> Ratings:
    """Any other answer: numbers if all are, or else words in any letter case."""
    cells = [cell for cell in data.frame[column].unique() if not values.is_missing(cell)]
    numeric = [cell for cell in cells if values.looks_like_number(cell)]
    if len(numeric) > len(cells) / 2:
        answers = data.parsed(column, values.number).astype(float)
    elif any(map(roles.is_written_bin, cells)):
        answers = data.parsed(column, roles.age).astype(float)
    else:
        answers = data.parsed(column, word)
    return Ratings("label", "Label", answers, sorted(answers.dropna().unique().tolist()), "nominal")


def has_any(data: Data) -> bool:
    return any(map(data.column, ("gender", "age_bin", "age", "label")))


def all_in(data: Data) -> list[Ratings]:
    """A column that the user names as the label is the only question."""
    column = data.column("label")
    known = [] if "label" in data.chosen else [one for one in (gender(data), age(data)) if one]
    return known or ([label(data, column)] if column else [])


def word(cell: str) -> str:
    return cell.casefold().replace("–", "-").replace("‑", "-")

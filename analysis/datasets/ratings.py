"""The questions in a table, each as its answers and its scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import cells, levels, parsers, roles
from analysis.datasets.dataset import Data
from analysis.datasets.labels import PLAIN
from analysis.datasets.parsers import OLDEST_POSSIBLE
from analysis.datasets.roles import LabelSettings, Level, ScaleSettings
from foundation.errors import UserError
from foundation.tables import values


@dataclass(frozen=True)
class Ratings:
    key: str
    title: str
    codes: np.ndarray
    """Each row's place in `categories`; -1 where it has no answer."""
    categories: list[Any]
    """Rising numbers, or words."""
    level: Level = "nominal"
    offered: Sequence[Any] = ()
    """The categories that belong to the scale even if nobody chose them."""
    bin_words: list[str] = field(default_factory=list)
    """For answers in bins: the words for bin 1, 2, 3…, or "" where they are not known."""

    @property
    def in_bins(self) -> bool:
        return bool(self.bin_words)

    @property
    def numeric(self) -> bool:
        return all(isinstance(category, float) for category in self.categories)

    @cached_property
    def scale(self) -> np.ndarray:
        """Ordered words count 1, 2, 3…"""
        return np.array(self.categories) if self.numeric else np.arange(len(self.categories)) + 1.0

    @property
    def values(self) -> np.ndarray:
        return np.append(self.scale, np.nan)[self.codes]

    @property
    def names(self) -> list[str]:
        return [f"{one:.15g}" if isinstance(one, float) else one for one in self.categories]

    @property
    def words(self) -> list[str]:
        """For an axis: the bins spelt out, where they all can be."""
        whole = all(self.bin_words) and len(self.bin_words) == len(self.categories)
        return self.bin_words if whole else self.names

    @property
    def noun(self) -> str:
        return "the label" if self.key == "label" else self.title.lower()

    @property
    def unit(self) -> str:
        if self.in_bins:
            return "bins" if self.key == "label" else "age bins"
        return {"age": "years", "young": "share young"}.get(self.key, "points")

    def gave(self, category: Any) -> np.ndarray:
        known = category in self.categories
        return self.codes == (self.categories.index(category) if known else -2)

    def on(self, scale: Sequence[Any]) -> "Ratings":
        codes = cells.recoded(self.codes, self.categories, scale)
        return replace(self, codes=codes, categories=list(scale))

    def within(self, rows: np.ndarray) -> "Ratings":
        """With no answer in the other rows, and without the categories that only they bring."""
        codes = np.where(rows, self.codes, -1)
        used = np.bincount(codes + 1, minlength=len(self.categories) + 1)[1:]
        pairs = zip(self.categories, used, strict=True)
        return replace(self, codes=codes).on([one for one, n in pairs if n or one in self.offered])


def gender(data: Data, settings: LabelSettings = PLAIN, role: str = "gender") -> Ratings | None:
    if not (column := data.column(role)):
        return None
    stated = settings.genders or data.scales.get("gender") or [parsers.FEMALE, parsers.MALE]
    offered = list(dict.fromkeys(parsers.known_gender(word) or word for word in stated))
    codes, found = cells.coded(data, column, _gender_reader(offered, settings.gender_codes))
    answers = Ratings("gender", "Perceived gender", codes, found, offered=offered)
    return answers.on(list(dict.fromkeys([*offered, *found])))


def gender_words(data: Data, role: str, codes: list[str]) -> pd.Series:
    """`codes` are such as 0=female. All missing if the role has no column."""
    found = gender(data, LabelSettings(gender_codes=codes), role)
    words = np.array([*found.categories, None])[found.codes] if found else None
    return pd.Series(words, data.frame.index, dtype=object)


def _gender_reader(offered: Sequence[str], codes: Sequence[str]) -> Callable[[str], str]:
    own = {parsers.key(word): word for word in offered}
    meanings = {parsers.key(code): word for code, word in (one.split("=", 1) for one in codes)}

    def read(cell: str) -> str:
        cell = meanings.get(parsers.key(cell), cell)
        return own.get(parsers.key(cell)) or parsers.gender(cell)

    return read


def age(data: Data, settings: LabelSettings = PLAIN) -> Ratings | None:
    years_first = "age_bin" not in data.chosen and ("age" in data.chosen or settings.bin_edges)
    order = ("age", "age_bin") if years_first else ("age_bin", "age")
    role = next((role for role in order if data.column(role)), None)
    if role is None:
        return None
    column = data.require(role)
    codes, found = ages(data, column)
    written = any(map(parsers.age_bin, data.frame[column].unique()))
    if not written and (role == "age" or (settings.bin_edges and not data.scales)):
        return Ratings("age", "Age in years", codes, found, "interval")

    answers = Ratings("age_bin", "Perceived age", codes, found, "ordinal")
    stated = settings.bins or len(data.scales.get("age_bin", ()))
    most = stated or (len(parsers.AGE_BINS) if written else roles.MAX_BINS)
    data.refuse(
        column,
        (answers.values < 1) | (answers.values > most),
        f"an age bin; bins count from 1 to at most {most}. If the column holds years, give "
        f"--column age={column}",
    )
    bins = stated or max([len(parsers.AGE_BINS), *map(round, found)])
    words = data.scale_words.get("age_bin") or (parsers.AGE_BINS if written else None)
    return _in_bins(answers, words or _words_beside(data, answers, bins))


def ages(data: Data, column: str) -> tuple[np.ndarray, list[float]]:
    """Numbers, with a bin that is written out as its number."""
    levels.refuse_dates(data, column, list(data.frame[column].unique()))
    return cells.coded(data, column, partial(parsers.age, number=data.number_reader(column)))


def _words_beside(data: Data, answers: Ratings, bins: int) -> list[str]:
    """Each bin's words, from a column that spells the bins out."""
    words = [""] * bins
    if named := data.columns_of(["age_words"]):
        for number in range(1, bins + 1):
            spelt = data.frame[named[0]][answers.gave(float(number))].unique()
            if len(spelt) == 1 and not values.looks_like_number(spelt[0]):
                words[number - 1] = spelt[0]
    paper = len(words) == len(parsers.AGE_BINS) and any(words)
    known = all(parsers.age_bin(one) == number for number, one in enumerate(words, 1) if one)
    return parsers.AGE_BINS if paper and known else words


def _in_bins(answers: Ratings, words: list[str]) -> Ratings:
    offered = [float(number) for number in range(1, len(words) + 1)]
    answers = replace(answers, level="ordinal", offered=offered, bin_words=words)
    return answers.on(sorted({*offered, *answers.categories}))


def binned(answers: Ratings, edges: Sequence[float]) -> Ratings:
    """Bin 1 lies below the first edge, and each other bin starts at its edge."""
    if not edges or answers.in_bins:
        return answers
    if not answers.numeric:
        raise UserError("--bin-edges needs answers that are numbers.")
    bins = np.append(np.digitize(answers.scale, edges), -1).astype(np.int32)
    middle = (f"{low:g} to <{high:g}" for low, high in pairwise(edges))
    words = [f"<{edges[0]:g}", *middle, f"{edges[-1]:g} or over"]
    numbers = [float(number) for number in range(1, len(words) + 1)]
    if answers.key == "age":
        answers = replace(answers, key="age_bin", title="Age")
    answers = replace(answers, codes=bins[answers.codes], categories=numbers)
    return _in_bins(answers, parsers.AGE_BINS if list(edges) == parsers.AGE_EDGES else words)


def impossible(ages: Ratings) -> np.ndarray:
    years = ages.values
    return ((years < 0) | (years > OLDEST_POSSIBLE)) & (not ages.in_bins)


def refuse_impossible(data: Data, ages: Ratings, advice: str = "") -> None:
    if (rows := impossible(ages)).any():
        raise UserError(
            f"{data.where(rows)}: nobody is {ages.values[rows][0]:g} years old. "
            f"Mend the table{advice}."
        )


def label(data: Data, column: str) -> Ratings:
    """Any other answer: numbers if most are, or else words in any letter case."""
    given = [cell for cell in data.frame[column].unique() if not values.is_missing(cell)]
    if sum(bool(parsers.age_bin(cell)) for cell in given) > len(given) / 2:
        codes, found = ages(data, column)
        if set(found) <= set(range(1, len(parsers.AGE_BINS) + 1)):
            return _in_bins(Ratings("label", "Label", codes, found), parsers.AGE_BINS)
    numeric = cells.are_numbers(data, column)
    levels.refuse_dates(data, column, given)
    parse = data.number_reader(column) if numeric else parsers.word_reader(given)
    codes, found = cells.coded(data, column, parse)
    measured = numeric and len(found) > roles.MAX_BINS
    return Ratings("label", "Label", codes, found, "interval" if measured else "nominal")


def all_in(data: Data, settings: ScaleSettings) -> list[Ratings]:
    """A column that the user names as the label is the only question."""
    known = [] if "label" in data.chosen else [gender(data, settings), age(data, settings)]
    if not (questions := list(filter(None, known))):
        if not (column := data.column("label")):
            raise data.missing("label", "gender", "age")
        questions = [label(data, column)]
    for question in questions:
        if question.key == "age":
            refuse_impossible(data, question)
    return [one if one.key == "gender" else _as_asked(one, settings) for one in questions]


def _as_asked(question: Ratings, settings: ScaleSettings) -> Ratings:
    question = binned(question, settings.bin_edges)
    if settings.categories and question.key == "label":
        try:
            numeric = question.numeric and question.categories
            parse = values.number if numeric else parsers.word_reader(question.names)
            scale: list[Any] = list(dict.fromkeys(map(parse, settings.categories)))
        except ValueError as error:
            raise UserError(f"--categories: {error}.") from None
        for category, name in zip(question.categories, question.names, strict=True):
            if category not in scale:
                raise UserError(f"The answer '{name}' is not among --categories.")
        question = replace(question.on(sorted(scale) if question.numeric else scale), offered=scale)
    if not (level := settings.level):
        return question
    ordered = level == "ordinal" and settings.categories
    if level != "nominal" and not question.numeric and not ordered:
        raise UserError(
            f"The level {level} needs numbers. "
            "For ordered words, give --level ordinal and list them with --categories."
        )
    if level == "ratio" and (question.scale < 0).any():
        raise UserError("The level ratio needs numbers that are not negative.")
    return replace(question, level=level)

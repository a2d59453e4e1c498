"""The questions in a table, each with its answers and its scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import coding, face_sets, levels, parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.labels import DEFAULTS
from analysis.datasets.roles import MAX_BINS, LabelOptions, Level, ScaleOptions
from foundation import vocabulary
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.vocabulary import AGE_BINS, FEMALE, MALE, MAX_AGE, find_age_bin

UNNAMED = "The label"
"""The title of a question that has no name of its own, as in a table with a column per coder."""


@dataclass(frozen=True)
class Ratings:
    key: str
    title: str
    codes: np.ndarray
    """Each row's position in `categories`, or -1 if it has no answer."""
    categories: list[Any]
    """Ascending numbers, or words."""
    level: Level = "nominal"
    offered: Sequence[Any] = ()
    """The categories that belong to the scale even if nobody chose them."""
    bin_words: list[str] = field(default_factory=list)
    """For answers in bins: the words for bin 1, 2, 3…, or "" where they are not known."""
    stated_codes: Mapping[str, float] = field(default_factory=dict)
    """For words from a labelled scale: the code of each that has a place in its order."""

    @property
    def is_other(self) -> bool:
        """Whether it asks about something other than gender and age."""
        return self.key not in ("gender", "age", "age_bin", "has_face")

    @property
    def is_binned(self) -> bool:
        return bool(self.bin_words)

    @property
    def is_numeric(self) -> bool:
        return all(isinstance(category, float) for category in self.categories)

    @cached_property
    def scale(self) -> np.ndarray:
        """The categories as numbers. Ordered words count as 1, 2, 3…"""
        if self.is_numeric:
            return np.array(self.categories)
        return np.arange(len(self.categories)) + 1.0

    @property
    def values(self) -> np.ndarray:
        return np.append(self.scale, np.nan)[self.codes]

    @property
    def names(self) -> list[str]:
        return [f"{value:.15g}" if isinstance(value, float) else value for value in self.categories]

    @property
    def words(self) -> list[str]:
        """For an axis: the bins' words if all are known, or else `names`."""
        is_complete = all(self.bin_words) and len(self.bin_words) == len(self.categories)
        return self.bin_words if is_complete else self.names

    @property
    def noun(self) -> str:
        return self.title if self._is_named else self.title.lower()

    @property
    def name(self) -> str:
        """What the user calls it. The only question has the key `label`, whatever its name."""
        return self.title if self._is_named else self.key

    @property
    def _is_named(self) -> bool:
        return self.is_other and self.title != UNNAMED

    @property
    def unit(self) -> str:
        if self.is_binned:
            return "bins" if self.is_other else "age bins"
        return {"age": "years", "young": "share young"}.get(self.key, "points")

    def equals(self, category: Any) -> np.ndarray:
        is_known = category in self.categories
        return self.codes == (self.categories.index(category) if is_known else -2)

    def with_categories(self, categories: Sequence[Any]) -> "Ratings":
        codes = coding.recode(self.codes, self.categories, categories)
        return replace(self, codes=codes, categories=list(categories))

    def restrict_to(self, rows: np.ndarray) -> "Ratings":
        """Blank the other rows' answers, and remove the categories that only they use."""
        codes = np.where(rows, self.codes, -1)
        uses = np.bincount(codes + 1, minlength=len(self.categories) + 1)[1:]
        pairs = zip(self.categories, uses, strict=True)
        kept = [category for category, n in pairs if n or category in self.offered]
        return replace(self, codes=codes).with_categories(kept)


def read_questions(data: Dataset, options: ScaleOptions) -> list[Ratings]:
    """Gender, age and any other questions. A column chosen as the label is the only question."""
    is_only = bool(data.chosen.get("label"))
    known = [] if is_only else [read_gender(data, options), read_age(data, options)]
    questions, others = list(filter(None, known)), {} if is_only else data.questions
    for name, column in others.items():
        is_named = name != "label" and len(others) + len(questions) > 1
        answers = read_label(data, column, name)
        questions.append(replace(answers, key=name) if is_named else answers)
    if not questions:
        if not (label := data.column("label")):
            raise data.missing_column_error("label", "gender", "age")
        questions = [read_label(data, label)]
    for question in questions:
        if question.key == "age":
            reject_impossible(data, question)
    return [
        question if question.key == "gender" else _apply_scale_options(question, options)
        for question in questions
    ]


def put_first(questions: Sequence[Ratings], primary: str) -> list[Ratings]:
    """The question called `primary`, if that is not empty, and then the others."""

    def is_other(question: Ratings) -> bool:
        names = (question.key, question.title, *["age"] * (question.key == "age_bin"))
        return column_key(primary) not in map(column_key, names)

    if primary and all(map(is_other, questions)):
        raise UserError(
            f"{mention('primary')}: there is no question '{primary}'. Choose from "
            f"{', '.join(question.name for question in questions)}."
        )
    return sorted(questions, key=is_other) if primary else list(questions)


def are_papers(questions: Sequence[Ratings]) -> bool:
    """Whether they are Guilbeault, Delecourt and Desikan's (2025): gender, and age in bins."""
    return {"gender", "age_bin"} <= {question.key for question in questions}


def read_gender(
    data: Dataset, options: LabelOptions = DEFAULTS, role: str = "gender"
) -> Ratings | None:
    if not (column := data.column(role)):
        return None
    stated = options.genders or data.genders or [FEMALE, MALE]
    offered = list(dict.fromkeys(vocabulary.find_gender(word) or word for word in stated))
    codes, genders = data.encode(column, _gender_parser(offered, options.gender_codes))
    answers = Ratings("gender", "Perceived gender", codes, genders, offered=offered)
    return answers.with_categories(list(dict.fromkeys([*offered, *genders])))


def gender_words(data: Dataset, role: str, codes: list[str]) -> pd.Series:
    """`codes` are pairs such as 0=female. Every row is missing if the role has no column."""
    gender = read_gender(data, LabelOptions(gender_codes=codes), role)
    words = np.array([*gender.categories, None])[gender.codes] if gender else None
    return pd.Series(words, data.frame.index, dtype=object)


def _gender_parser(offered: Sequence[str], codes: Sequence[str]) -> Callable[[str], str]:
    key = parsers.spelling_key
    offered_by_key = {key(word): word for word in offered}
    meanings = {key(code): word for code, word in (pair.split("=", 1) for pair in codes)}

    def parse(text: str) -> str:
        word = meanings.get(key(text), text)
        return offered_by_key.get(key(word)) or parsers.parse_gender(word)

    return parse


def read_age(data: Dataset, options: LabelOptions = DEFAULTS) -> Ratings | None:
    wants_years = "age_bin" not in data.chosen and ("age" in data.chosen or options.bin_edges)
    roles = ("age", "age_bin") if wants_years else ("age_bin", "age")
    if (role := next(filter(data.column, roles), None)) is None:
        return None
    column = data.require(role)
    codes, ages = encode_ages(data, column)
    stated_bins = options.bins or len(data.age_bins)
    is_written_out = any(map(find_age_bin, data.distinct(column)))
    if not is_written_out and (role == "age" or (options.bin_edges and not data.age_bins)):
        name = column.rpartition(".")[2].rpartition(":")[2] if data.layout else column
        could_be_bins = vocabulary.could_be_bin_numbers(name, ages, stated_bins or len(AGE_BINS))
        # A labelled set's `age` is always in years, since its bins are exported as `age_bin`.
        if wants_years or not could_be_bins or face_sets.holds_sets(data):
            return Ratings("age", "Age in years", codes, ages, "interval")
        data.notes.append(
            f"The {column} column has only whole numbers from 1 to {ages[-1]:g}, so it was read "
            f"as age bins. If it holds years, use {mention_column('age', column)}."
        )

    answers = Ratings("age_bin", "Perceived age", codes, ages, "ordinal")
    highest = stated_bins or (len(AGE_BINS) if is_written_out else MAX_BINS)
    data.reject(
        column,
        (answers.values < 1) | (answers.values > highest),
        f"an age bin; bins count from 1 to at most {highest}. If the column holds years, use "
        + mention_column("age", column),
    )
    bins = stated_bins or max([len(AGE_BINS), *map(round, ages)])
    words = data.age_bins or (AGE_BINS if is_written_out else None)
    return _as_bins(answers, words or _find_bin_words(data, answers, bins))


def encode_ages(data: Dataset, column: str) -> tuple[np.ndarray, list[float]]:
    """As numbers. A bin that is written out becomes its number."""
    levels.reject_dates(data, column)
    parse_age = partial(parsers.parse_age, parse_number=data.number_parser(column))
    return data.encode(column, parse_age, parsers.check_number)


def _find_bin_words(data: Dataset, answers: Ratings, bins: int) -> list[str]:
    """Each bin's words, from another column that spells the bins out."""
    words = [""] * bins
    for column in data.columns_of(["age_words"]):
        codes, labels = data.factorize(column)
        for number in range(1, bins + 1):
            used = pd.unique(codes[answers.equals(float(number))])
            if len(used) == 1 and not values.looks_like_number(labels[used[0]]):
                words[number - 1] = labels[used[0]]
    are_standard = all(find_age_bin(word) == n for n, word in enumerate(words, 1) if word)
    return AGE_BINS if len(words) == len(AGE_BINS) and any(words) and are_standard else words


def _as_bins(answers: Ratings, words: list[str]) -> Ratings:
    offered = [float(number) for number in range(1, len(words) + 1)]
    answers = replace(answers, level="ordinal", offered=offered, bin_words=words)
    return answers.with_categories(sorted({*offered, *answers.categories}))


def put_in_bins(answers: Ratings, edges: Sequence[float]) -> Ratings:
    """Bin 1 lies below the first edge, and every other bin starts at its edge."""
    if not edges or answers.is_binned:
        return answers
    if not answers.is_numeric:
        raise UserError(f"{mention('bin_edges')} needs answers that are numbers.")
    bins = np.append(np.digitize(answers.scale, edges), -1).astype(np.int32)
    middle = (f"{low:g} to <{high:g}" for low, high in pairwise(edges))
    words = [f"<{edges[0]:g}", *middle, f"{edges[-1]:g} or over"]
    numbers = [float(number) for number in range(1, len(words) + 1)]
    if answers.key == "age":
        answers = replace(answers, key="age_bin", title="Age")
    answers = replace(answers, codes=bins[answers.codes], categories=numbers)
    return _as_bins(answers, AGE_BINS if list(edges) == vocabulary.bin_edges() else words)


def is_impossible(ages: Ratings) -> np.ndarray:
    years = ages.values
    return ((years < 0) | (years > MAX_AGE)) & (not ages.is_binned)


def reject_impossible(data: Dataset, ages: Ratings, advice: str = "") -> None:
    if (rows := is_impossible(ages)).any():
        raise UserError(
            f"{data.locate(rows)}: nobody is {ages.values[rows][0]:g} years old. "
            f"Fix the table{advice}."
        )


def read_label(data: Dataset, column: str, name: str = "") -> Ratings:
    """Any other question: numbers if most answers are, or else words in any letter case."""
    title = UNNAMED if column_key(name or column) == "label" else name or column
    given = [label for label in data.distinct(column) if not values.is_missing(label)]
    if sum(bool(find_age_bin(label)) for label in given) > len(given) / 2:
        codes, ages = encode_ages(data, column)
        if set(ages) <= set(range(1, len(AGE_BINS) + 1)):
            return _as_bins(Ratings("label", title, codes, ages), AGE_BINS)
    levels.reject_dates(data, column)
    if scale := data.value_labels.get(column):
        parse_word = parsers.word_parser([*scale, *given])
        stated = {parse_word(word): code for word, code in scale.items()}
        codes, words = data.encode(column, parse_word)
        answers = Ratings("label", title, codes, words, offered=list(stated), stated_codes=stated)
        return answers.with_categories(list(dict.fromkeys([*stated, *words])))
    if not data.is_numeric(column):
        return Ratings("label", title, *data.encode(column, parsers.word_parser(given)))
    codes, numbers = data.encode_numbers(column)
    level: Level = "interval" if len(numbers) > MAX_BINS else "nominal"
    return Ratings("label", title, codes, numbers, level)


def _apply_scale_options(question: Ratings, options: ScaleOptions) -> Ratings:
    question = put_in_bins(question, options.bin_edges)
    if options.categories and question.is_other:
        question = _on_stated_scale(question, options.categories)
    if not (level := options.level):
        return question
    if level != "nominal" and (stated := question.stated_codes) and not options.categories:
        question = question.with_categories(list(stated))  # "Don't know" has no place in an order.
        if level != "ordinal":
            codes = list(stated.values())
            question = replace(question, categories=codes, offered=codes)
    is_ordered = level == "ordinal" and (options.categories or question.stated_codes)
    if level != "nominal" and not question.is_numeric and not is_ordered:
        raise UserError(
            f"The level {level} needs numbers. For ordered words, use "
            f"{mention('level', 'ordinal')} and list them with {mention('categories')}."
        )
    if level == "ratio" and (question.scale < 0).any():
        raise UserError("The level ratio needs numbers that are not negative.")
    return replace(question, level=level)


def _on_stated_scale(question: Ratings, stated: list[str]) -> Ratings:
    has_numbers = question.is_numeric and question.categories
    parse = values.number if has_numbers else parsers.word_parser(question.names)
    try:
        scale: list[Any] = list(dict.fromkeys(map(parse, stated)))
    except ValueError as error:
        raise UserError(f"{mention('categories')}: {error}.") from None
    for category, name in zip(question.categories, question.names, strict=True):
        if category not in scale:
            raise UserError(f"The answer '{name}' is not among {mention('categories')}.")
    ordered = sorted(scale) if question.is_numeric else scale
    return replace(question.with_categories(ordered), offered=scale)

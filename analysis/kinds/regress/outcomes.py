"""Read a regression's outcome: numbers, two values, or answers in order."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from analysis.datasets import levels
from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import RegressOptions
from analysis.results import TooLittleDataError
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import abridge

MAX_ANSWERS = 20


@dataclass(frozen=True)
class Outcome:
    column: str
    label: str
    """What the model explains, such as 'age' or 'share with hired = yes'."""
    values: pd.Series
    words: Mapping[float, str] = field(default_factory=dict)
    """Of the values, if they stand for words."""

    def word(self, value: float) -> str:
        return self.words.get(value, f"{value:.15g}")


def read_outcome(
    data: Dataset, column: str, baseline: str | None, options: RegressOptions
) -> Outcome:
    if data.is_numeric(column) and not options.categories:
        outcome = Outcome(column, column, data.numbers(column))
    else:
        outcome = _read_words(data, column, options)
    if options.family == "linear" and len(outcome.words) != 2:
        return outcome
    answers = sorted(outcome.values.dropna().unique().tolist())
    words = list(map(outcome.word, answers))
    if len(answers) < 2:
        state = "does not vary" if answers else "is empty"
        raise TooLittleDataError(f"The column {column} {state}, so there is nothing to explain.")
    if options.family == "ordinal":
        if len(answers) > MAX_ANSWERS:
            raise UserError(
                f"The outcome {column} has {len(answers):,} different values, and an ordinal model "
                f"takes at most {MAX_ANSWERS}. Use {mention('family', 'linear')}."
            )
        return outcome
    if len(answers) > 2:
        raise UserError(
            f"The outcome {column} has {len(answers):,} different values, and a logistic model "
            f"needs two. Keep two with {mention('where', f'{column}={words[0]}|{words[1]}')}, or "
            f"if they are in order use {mention('family', 'ordinal')}."
        )
    event = (
        1 - words.index(levels.find_level(baseline, words, f"{column} called")) if baseline else 1
    )
    values = (outcome.values == answers[event]).astype(float).where(outcome.values.notna())
    return Outcome(column, f"share with {column} = {words[event]}", values)


def _read_words(data: Dataset, column: str, options: RegressOptions) -> Outcome:
    factor, key = levels.factor(data, column), levels.key_function(column)
    words = list(factor.cat.categories)
    stated = {key(word): code for word, code in data.value_labels.get(column, {}).items()}
    if options.categories:
        stated = {key(word): code for code, word in enumerate(options.categories, 1)}
        if len(stated) < len(options.categories):
            raise UserError(f"{mention('categories')} has the same word twice.")
        if unlisted := [word for word in words if key(word) not in stated]:
            raise UserError(
                f"{mention('categories')} lacks {abridge(unlisted)}, which {column} holds. Add "
                f"each, or leave its rows out with {mention('where', f'{column}!={unlisted[0]}')}."
            )
    elif len(words) < 2:
        state = "does not vary" if words else "is empty"
        raise TooLittleDataError(f"The column {column} {state}, so there is nothing to explain.")
    elif len(words) == 2 and options.family != "ordinal":
        stated = {key(word): code for code, word in enumerate(words)}
    elif not stated:
        raise _unordered_error(column, words, options)
    codes = {word: float(stated[key(word)]) for word in words if key(word) in stated}
    if len(codes) > 2 and options.family == "linear":
        source = (
            "its place in the order, from 1" if options.categories else "the file's code for it"
        )
        data.notes.append(f"Each value of {column} counts as {source}.")
    values = factor.astype(object).map(codes).astype(float)
    return Outcome(column, column, values, {code: word for word, code in codes.items()})


def _unordered_error(column: str, words: list[str], options: RegressOptions) -> UserError:
    start = (
        f"The outcome {column} holds {len(words):,} different words ({', '.join(words[:4])}"
        f"{', …' if len(words) > 4 else ''})"
    )
    order = f"from the lowest to the highest with {mention('categories')}"
    if options.family == "ordinal":
        return UserError(f"{start}, and nothing says what their order is. List them {order}.")
    return UserError(
        f"{start}, and needs {'numbers or ' if options.family == 'linear' else ''}two values. "
        f"Keep two with {mention('where', f'{column}={words[0]}|{words[1]}')}, or if they have an "
        f"order, use {mention('family', 'ordinal')} and list them {order}."
    )

"""From the settings' words to a model's columns."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import parameters
from analysis.datasets import cells, levels, statuses
from analysis.datasets.dataset import Data
from analysis.kinds.regress import RegressSettings
from analysis.results import TooLittleData
from analysis.stats.terms import crossed, parts
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import column_key

CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MAX_IN_AN_INTERACTION = 4


@dataclass(frozen=True)
class Model:
    frame: pd.DataFrame
    outcome: str
    terms: list[tuple[str, ...]]
    effects: list[str]
    clusters: list[str]


def read(data: Data, settings: RegressSettings) -> Model:
    if not settings.outcome or not (settings.terms or settings.interactions):
        raise UserError(
            "Name the column to explain with --outcome, and those that explain it with --terms. "
            f"{data.source} has: {', '.join(data.offered)}."
        )
    outcome, terms = data.named(settings.outcome), _terms(data, settings)
    effects, clusters, factors = (
        list(dict.fromkeys(map(data.named, names)))
        for names in (settings.effects, settings.clusters, settings.factors)
    )
    variables = list(dict.fromkeys(name for term in terms for name in term))
    if outcome in (*variables, *effects):
        raise UserError(f"{outcome} is the outcome, so it cannot also explain it.")
    _keep_rows(data, settings, {outcome, *variables})
    baselines = _baselines(data, settings, [outcome, *variables])

    read = {name: _identifiers(data, name) for name in (*effects, *clusters)}
    for name in variables:
        if name in (*factors, *baselines) or not cells.are_numbers(data, name):
            read[name] = _factor(data, name, baselines.get(name))
        else:
            read[name] = _numbers(data, name)
    label, outcomes = _outcome(data, outcome, baselines.get(outcome))
    frame = pd.DataFrame({name: one.array for name, one in {**read, label: outcomes}.items()})
    return Model(frame, label, terms, effects, clusters)


def mentioned(settings: RegressSettings, available: list[str]) -> list[str]:
    """The columns that the settings may name, so that a large study need not be read whole."""
    words = [settings.outcome or "", *settings.terms, *settings.interactions, *settings.effects]
    words += [*settings.clusters, *settings.factors, *settings.baselines, *settings.where]
    text = " ".join(map(column_key, words))
    return [name for name in available if column_key(name) in text]


def _terms(data: Data, settings: RegressSettings) -> list[tuple[str, ...]]:
    terms: dict[frozenset[str], tuple[str, ...]] = {}
    for text in (*settings.terms, *settings.interactions):
        is_column = text in data.frame.columns or (text in settings.terms and bool(data.find(text)))
        names = [text] if is_column else re.split(r"[:*×]", text)
        group = list(dict.fromkeys(data.named(name.strip()) for name in names))
        if len(group) > MAX_IN_AN_INTERACTION:
            raise UserError(f"'{text}' joins more than {MAX_IN_AN_INTERACTION} columns.")
        for term in map(parts, crossed(*group)):
            terms.setdefault(frozenset(term), term)
    return sorted(terms.values(), key=len)


def _keep_rows(data: Data, settings: RegressSettings, modelled: set[str]) -> None:
    conditions = []
    for text in settings.where:
        if not (match := CONDITION.fullmatch(text.strip())):
            raise UserError(f"--where: write '{text}' like arm=image, arm!=control or age>=18.")
        conditions.append((data.named(match[1]), match[2], match[3]))
    # Whoever asks about the status wants the rows that would otherwise be left out.
    if data.column("status") not in {*modelled, *(column for column, _, _ in conditions)}:
        statuses.keep(data)
    if data.frame.empty:
        raise TooLittleData("There are no rows that count yet.")
    data.drop_each(
        {f"fails the condition {' '.join(one)}": ~_meets(data, *one) for one in conditions}
    )


def _meets(data: Data, column: str, sign: str, value: str) -> pd.Series:
    """Alternatives are joined by a bar, as in source=google|bing."""
    if sign in ORDERINGS:
        try:
            return ORDERINGS[sign](data.numbers(column), values.number(value))
        except ValueError as error:
            raise UserError(f"--where {column}{sign}{value}: {error}.") from None
    factor = levels.factor(data, column)
    what = f"{column} called"
    named = [levels.named(one, factor.cat.categories, what) for one in value.split("|")]
    return factor.notna() & ~factor.isin(named) if sign == "!=" else factor.isin(named)


def _baselines(data: Data, settings: RegressSettings, modelled: list[str]) -> dict[str, str]:
    baselines = {}
    for text in settings.baselines:
        name, value = parameters.split_at(text, "=", "--baselines", "gender=male")
        if (column := data.named(name)) not in modelled:
            raise UserError(f"--baselines: {column} is not in the model.")
        baselines[column] = value
    return baselines


def _identifiers(data: Data, column: str) -> pd.Series:
    codes = levels.identifiers(data, column)
    return pd.Series(np.where(codes < 0, np.nan, codes))


def _factor(data: Data, column: str, baseline: str | None) -> pd.Series:
    factor = levels.factor(data, column)
    if baseline is None:
        return factor
    first = levels.named(baseline, factor.cat.categories, f"{column} called")
    return factor.cat.reorder_categories([first, *factor.cat.categories.drop(first)])


def _numbers(data: Data, column: str) -> pd.Series:
    try:
        return data.numbers(column)
    except UserError as error:
        raise UserError(f"{error} If its values are names, add --factors {column}.") from None


def _outcome(data: Data, column: str, baseline: str | None) -> tuple[str, pd.Series]:
    if cells.are_numbers(data, column):
        return column, data.numbers(column)
    factor = _factor(data, column, baseline)
    words = list(factor.cat.categories)
    if len(words) > 2:
        raise UserError(
            f"The outcome {column} holds {len(words):,} different words ({', '.join(words[:4])}"
            f"{', …' if len(words) > 4 else ''}), and needs numbers or two values. "
            f"Keep two with --where '{column}={words[0]}|{words[1]}'."
        )
    if len(words) < 2:
        state = "does not vary" if words else "is empty"
        raise TooLittleData(f"The column {column} {state}, so there is nothing to explain.")
    return f"share with {column} = {words[1]}", factor.cat.codes.where(factor.notna()).astype(float)

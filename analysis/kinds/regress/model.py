"""From the settings' words to a model's columns."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data import Data
from analysis.kinds import _columns as columns
from analysis.kinds.regress import RegressSettings
from analysis.results import TooLittleData
from analysis.stats.terms import crossed, parts
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reading import column_key

CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MOST_IN_AN_INTERACTION = 4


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

    read = {name: columns.identifiers(data, name) for name in (*effects, *clusters)}
    for name in variables:
        if name in (*factors, *baselines) or not columns.holds_numbers(data.frame[name]):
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
    known = {column_key(column) for column in data.frame.columns}
    terms: dict[frozenset[str], tuple[str, ...]] = {}
    for text in (*settings.terms, *settings.interactions):
        is_column = text in data.frame.columns or (
            text in settings.terms and column_key(text) in known
        )
        names = [text] if is_column else re.split(r"[:*×]", text)
        group = list(dict.fromkeys(data.named(name.strip()) for name in names))
        if len(group) > MOST_IN_AN_INTERACTION:
            raise UserError(f"'{text}' joins more than {MOST_IN_AN_INTERACTION} columns.")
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
        columns.keep_counted(data)
    if data.frame.empty:
        raise TooLittleData("There are no rows that count yet.")
    kept = np.ones(len(data.frame), dtype=bool)
    for column, sign, value in conditions:
        meets = _meets(data, column, sign, value).to_numpy()
        data.dropped[f"fails the condition {column} {sign} {value}"] += int((kept & ~meets).sum())
        kept &= meets
    data.frame = data.frame[kept]


def _meets(data: Data, column: str, sign: str, value: str) -> pd.Series:
    """Alternatives are joined by a bar, as in source=google|bing."""
    if sign in ORDERINGS:
        try:
            return ORDERINGS[sign](data.numbers(column), values.number(value))
        except ValueError as error:
            raise UserError(f"--where {column}{sign}{value}: {error}.") from None
    cells = columns.factor(data, column)
    what = f"{column} called"
    named = [columns.level_named(one, cells.cat.categories, what) for one in value.split("|")]
    return cells.notna() & ~cells.isin(named) if sign == "!=" else cells.isin(named)


def _baselines(data: Data, settings: RegressSettings, modelled: list[str]) -> dict[str, str]:
    baselines = {}
    for text in settings.baselines:
        name, value = columns.split_at(text, "=", "--baselines", "gender=male")
        if (column := data.named(name)) not in modelled:
            raise UserError(f"--baselines: {column} is not in the model.")
        baselines[column] = value
    return baselines


def _factor(data: Data, column: str, baseline: str | None) -> pd.Series:
    cells = columns.factor(data, column)
    if baseline is None:
        return cells
    first = columns.level_named(baseline, cells.cat.categories, f"{column} called")
    return cells.cat.reorder_categories([first, *cells.cat.categories.drop(first)])


def _numbers(data: Data, column: str) -> pd.Series:
    try:
        return data.numbers(column)
    except UserError as error:
        raise UserError(f"{error} If its values are names, add --factors {column}.") from None


def _outcome(data: Data, column: str, baseline: str | None) -> tuple[str, pd.Series]:
    if columns.holds_numbers(data.frame[column]):
        return column, data.numbers(column)
    cells = _factor(data, column, baseline)
    levels = list(cells.cat.categories)
    if len(levels) > 2:
        raise UserError(
            f"The outcome {column} holds {len(levels):,} different words ({', '.join(levels[:4])}"
            f"{', …' if len(levels) > 4 else ''}), and needs numbers or two values. "
            f"Keep two with --where '{column}={levels[0]}|{levels[1]}'."
        )
    if len(levels) < 2:
        state = "does not vary" if levels else "is empty"
        raise TooLittleData(f"The column {column} {state}, so there is nothing to explain.")
    return f"share with {column} = {levels[1]}", cells.cat.codes.where(cells.notna()).astype(float)

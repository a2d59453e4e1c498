"""Build a regression's columns and terms from its options, and fit it."""

import operator
import re

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels, row_tables, statuses
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import LABEL_ROLES
from analysis.kinds.regress import KIND, RegressOptions
from analysis.results import TooLittleDataError
from analysis.stats import regression
from analysis.stats.terms import crossed, parts
from foundation.errors import UserError
from foundation.options import split_pair
from foundation.options.messages import mention
from foundation.tables import values
from foundation.tables.reader import find_column

CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MAX_COLUMNS_PER_INTERACTION = 4
PEOPLE = [*KIND.roles["person"].usual_names, *LABEL_ROLES["coder"].usual_names, "subject", "id"]
FACES = [*LABEL_ROLES["unit"].usual_names, *LABEL_ROLES["image"].usual_names]


def fit_model(data: Dataset, options: RegressOptions) -> regression.Fit:
    if not options.outcome or not (options.terms or options.interactions):
        raise UserError(
            f"Name the column to explain with {mention('outcome')}, and those that explain it with "
            f"{mention('terms')}. "
            f"{data.source} has: {', '.join(data.offered)}."
        )
    outcome, terms = data.require_column(options.outcome), _parse_terms(data, options)
    effects, clusters, factors = (
        list(dict.fromkeys(map(data.require_column, names)))
        for names in (options.effects, options.clusters, options.factors)
    )
    variables = list(dict.fromkeys(name for term in terms for name in term))
    if outcome in (*variables, *effects):
        raise UserError(f"{outcome} is the outcome, so it cannot also explain it.")
    roles = {"outcome": outcome, "terms": variables, "effects": effects, "clusters": clusters}
    data.read_as.set_roles({role: named for role, named in roles.items() if named})
    for name, columns_there in data.columns_by_file.items() if data.inputs_column else ():
        for column in (outcome, *variables, *effects, *clusters):
            if column not in columns_there:
                raise UserError(f"{name} has no column {column}, so none of its rows can be used.")
    _keep_rows(data, options, {outcome, *variables})
    _unstack(data, [outcome, *variables, *effects, *clusters])
    baselines = _parse_baselines(data, options, [outcome, *variables])

    columns = {name: _read_identifiers(data, name, options) for name in (*effects, *clusters)}
    for name in variables:
        if name in (*factors, *baselines) or not data.is_numeric(name):
            columns[name] = _read_factor(data, name, baselines.get(name))
        else:
            columns[name] = _read_numbers(data, name)
    label, outcomes = _read_outcome(data, outcome, baselines.get(outcome))
    frame = pd.DataFrame(
        {name: column.array for name, column in {**columns, label: outcomes}.items()}
    )
    return regression.fit(frame, label, terms, effects=effects, clusters=clusters)


def _unstack(data: Dataset, modelled: list[str]) -> None:
    """A layout may have made several rows of a respondent's one. It still counts only once here."""
    if data.layout and (repeated := data.frame.index.duplicated()).any():
        rows = pd.factorize(data.frame.index)[0]
        if coding.combine(rows, *map(data.codes, modelled)).max() == rows.max():
            data.frame = data.frame[~repeated]
        elif coder := data.layout.roles.get("coder"):
            data.found["person"] = coder


def _parse_terms(data: Dataset, options: RegressOptions) -> list[tuple[str, ...]]:
    terms: dict[frozenset[str], tuple[str, ...]] = {}
    for text in (*options.terms, *options.interactions):
        is_column = text in data.frame.columns or (
            text in options.terms and bool(data.find_column(text))
        )
        names = [text] if is_column else re.split(r"[:*×]", text)
        group = list(dict.fromkeys(data.require_column(name.strip()) for name in names))
        if len(group) > MAX_COLUMNS_PER_INTERACTION:
            raise UserError(f"'{text}' combines more than {MAX_COLUMNS_PER_INTERACTION} columns.")
        for term in map(parts, crossed(*group)):
            terms.setdefault(frozenset(term), term)
    return sorted(terms.values(), key=len)


def _keep_rows(data: Dataset, options: RegressOptions, modelled: set[str]) -> None:
    conditions = []
    for text in options.where:
        if not (match := CONDITION.fullmatch(text.strip())):
            raise UserError(
                f"{mention('where')}: write '{text}' like arm=image, arm!=control or age>=18."
            )
        conditions.append((data.require_column(match[1]), match[2], match[3]))
    # A user who asks about the status wants the rows that would otherwise be left out.
    if data.column("status") not in {*modelled, *(column for column, _, _ in conditions)}:
        statuses.keep_counted(data)
    if data.frame.empty:
        raise TooLittleDataError("There are no rows that count yet.")
    data.drop_each(
        {
            f"fails the condition {' '.join(condition)}": ~_meets_condition(data, *condition)
            for condition in conditions
        }
    )


def _meets_condition(data: Dataset, column: str, sign: str, value: str) -> pd.Series:
    """Alternatives are joined by a bar, as in source=google|bing."""
    if sign in ORDERINGS:
        try:
            return ORDERINGS[sign](data.numbers(column), values.number(value))
        except ValueError as error:
            raise UserError(f"{mention('where', column + sign + value)}: {error}.") from None
    factor = levels.factor(data, column)
    what = f"{column} called"
    wanted = [
        levels.find_level(alternative, factor.cat.categories, what)
        for alternative in value.split("|")
    ]
    return factor.notna() & ~factor.isin(wanted) if sign == "!=" else factor.isin(wanted)


def _parse_baselines(data: Dataset, options: RegressOptions, modelled: list[str]) -> dict[str, str]:
    baselines = {}
    for text in options.baselines:
        name, value = split_pair(text, "baselines", "gender=male")
        if (column := data.require_column(name)) not in modelled:
            raise UserError(f"{mention('baselines')}: {column} is not in the model.")
        baselines[column] = value
    return baselines


def _read_identifiers(data: Dataset, column: str, options: RegressOptions) -> pd.Series:
    ids = codes = levels.identifiers(data, column)
    if _restarts(data, column, options):
        ids = coding.combine(codes + 1, data.codes(data.inputs_column))
    return pd.Series(np.where(codes < 0, np.nan, ids))


def _restarts(data: Dataset, column: str, options: RegressOptions) -> bool:
    """A category is the same one in every input, but participant 1 or face 1 may not be."""
    if column == data.column("person") or find_column([column], PEOPLE) is not None:
        return row_tables.ids_restart(data, [column], "people", options.same_people)
    is_face = find_column([column], FACES) is not None
    return is_face and row_tables.ids_restart(data, [column], "faces", options.same_faces)


def _read_factor(data: Dataset, column: str, baseline: str | None) -> pd.Series:
    factor = levels.factor(data, column)
    if baseline is None:
        return factor
    first = levels.find_level(baseline, factor.cat.categories, f"{column} called")
    return factor.cat.reorder_categories([first, *factor.cat.categories.drop(first)])


def _read_numbers(data: Dataset, column: str) -> pd.Series:
    try:
        return data.numbers(column)
    except UserError as error:
        raise UserError(
            f"{error} If it is categorical, add {mention('factors', column)}."
        ) from None


def _read_outcome(data: Dataset, column: str, baseline: str | None) -> tuple[str, pd.Series]:
    if data.is_numeric(column):
        return column, data.numbers(column)
    factor = _read_factor(data, column, baseline)
    words = list(factor.cat.categories)
    if len(words) > 2 and (scale := data.value_labels.get(column)):
        data.notes.append(f"The outcome is the code that the file gives each value of {column}.")
        return column, factor.astype(object).map(scale).astype(float)
    if len(words) > 2:
        raise UserError(
            f"The outcome {column} holds {len(words):,} different words ({', '.join(words[:4])}"
            f"{', …' if len(words) > 4 else ''}), and needs numbers or two values. "
            f"Keep two with {mention('where', f'{column}={words[0]}|{words[1]}')}."
        )
    if len(words) < 2:
        state = "does not vary" if words else "is empty"
        raise TooLittleDataError(f"The column {column} {state}, so there is nothing to explain.")
    return f"share with {column} = {words[1]}", factor.cat.codes.where(factor.notna()).astype(float)

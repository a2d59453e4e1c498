"""Read a regression's columns and terms, as its options name them."""

import operator
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import coding, levels, row_tables, statuses, trial_tables
from analysis.datasets.dataset import Dataset
from analysis.datasets.roles import LABEL_ROLES
from analysis.findings import CODERS, Population
from analysis.kinds.regress import RegressOptions, sampling
from analysis.kinds.regress.outcomes import Outcome, read_outcome
from analysis.results import TooLittleDataError
from analysis.stats.regression import complete_rows
from analysis.stats.terms import crossed, parts
from foundation.errors import UserError
from foundation.options import split_pair
from foundation.options.messages import mention
from foundation.tables import values
from foundation.tables.reader import find_column

CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MAX_COLUMNS_PER_INTERACTION = 4
PEOPLE = [*sampling.USUAL_NAMES[sampling.PARTICIPANTS], *sampling.USUAL_NAMES[CODERS], "id"]
FACES = [*LABEL_ROLES["unit"].usual_names, *LABEL_ROLES["image"].usual_names]


@dataclass(frozen=True)
class Columns:
    frame: pd.DataFrame
    """The complete rows, with the outcome under its label."""
    outcome: Outcome
    terms: list[tuple[str, ...]]
    effects: list[str]
    clusters: list[str]
    random: list[str]
    population: Population

    def codes(self, column: str) -> np.ndarray:
        return pd.factorize(self.frame[column])[0]


def read_columns(data: Dataset, options: RegressOptions) -> Columns:
    if not options.outcome or not (options.terms or options.interactions):
        raise UserError(
            f"Name the column to explain with {mention('outcome')}, and those that explain it with "
            f"{mention('terms')}. "
            f"{data.source} has: {', '.join(data.offered)}."
        )
    explained, terms = data.require_column(options.outcome), _parse_terms(data, options)
    effects, clusters, random, factors = (
        list(dict.fromkeys(map(data.require_column, names)))
        for names in (options.effects, options.clusters, options.random, options.factors)
    )
    variables = list(dict.fromkeys(name for term in terms for name in term))
    used = [explained, *variables, *effects, *clusters, *random]
    if explained in (*variables, *effects, *random):
        raise UserError(f"{explained} is the outcome, so it cannot also explain it.")
    if both := [name for name in random if name in (*variables, *effects)]:
        raise UserError(
            f"{both[0]} is a random effect, so it cannot also be a fixed one or a term."
        )
    roles = {"outcome": explained, "terms": variables, "effects": effects}
    roles |= {"clusters": clusters, "random": random}
    data.read_as.set_roles({role: named for role, named in roles.items() if named})
    for name, columns_there in data.columns_by_file.items() if data.inputs_column else ():
        for column in used:
            if column not in columns_there:
                raise UserError(f"{name} has no column {column}, so none of its rows can be used.")
    _keep_rows(data, options, {explained, *variables})
    _unstack(data, used)
    baselines = _parse_baselines(data, options, [explained, *variables])

    columns = {
        name: _read_identifiers(data, name, options) for name in (*effects, *clusters, *random)
    }
    for name in variables:
        if name in (*factors, *baselines) or not data.is_numeric(name):
            columns[name] = _read_factor(data, name, baselines.get(name))
        else:
            columns[name] = _read_numbers(data, name)
    outcome = read_outcome(data, explained, baselines.get(explained), options)
    frame = pd.DataFrame({name: column.array for name, column in columns.items()})
    frame[outcome.label] = outcome.values.array
    frame, dropped = complete_rows(frame, [outcome.label, *used[1:]])
    data.dropped.update(dropped)

    sampled = _read_sampled(data, frame, [explained, *variables], options)
    if not (clusters or random or options.independent_rows):
        clusters = sampling.default_clusters(sampled)
        frame = frame.assign(**{name: sampled[name] for name in clusters})
        data.notes += trial_tables.note_unused_groups(data, [explained, *frame.columns, *sampled])
    allowed_for = {name: pd.factorize(frame[name])[0] for name in (*clusters, *random)}
    population = sampling.describe_population(data, allowed_for, sampled)
    return Columns(frame, outcome, terms, effects, clusters, random, population)


def split_term(data: Dataset, text: str) -> list[str]:
    """The columns in 'gender:arm'."""
    names = [text] if text in data.frame.columns else re.split(r"[:*×]", text)
    return list(dict.fromkeys(data.require_column(name.strip()) for name in names))


def _read_sampled(
    data: Dataset, frame: pd.DataFrame, modelled: list[str], options: RegressOptions
) -> dict[str, np.ndarray]:
    """For the rows of `frame`, whose own reading of a column comes first."""
    found = {}
    for name, ids in sampling.read_sampled(data, modelled).items():
        if name in frame:
            found[name] = frame[name].to_numpy()
            continue
        # Where it is in doubt, a shared id is one cluster. That is valid either way.
        with suppress(UserError):
            if _restarts(data, name, options):
                ids = coding.combine(pd.factorize(ids)[0], data.codes(data.inputs_column))
        found[name] = ids[frame.index]
    return sampling.repeated(found)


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
        is_column = text in options.terms and data.find_column(text)
        group = [data.require_column(text)] if is_column else split_term(data, text)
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

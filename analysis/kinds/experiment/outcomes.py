"""Find the answers on which the arms are compared, and turn each into numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.datasets import levels
from analysis.kinds.experiment.inputs import Answers, Experiment
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.reader import column_key
from foundation.tables.reserved_columns import IMAGE_CHANGED, is_reserved
from foundation.tables.values import FALSE, TRUE

MAX_OPTIONS = 7
MAX_NAMED_OPTIONS = 30
ANSWERS_PER_OPTION = 5
NOT_OUTCOMES = ("participant", "arm", "stimulus", "status", "own_gender", "own_age", "coded_gender")
ROW_NUMBER_COLUMNS = {"", "x", "row", "index", "unnamed0"}
ABANDONED_STATUSES = ("returned", "timed_out")
"""These count as missing in the bounds, and none of their answers is used, even in a check."""


@dataclass(frozen=True)
class Outcome:
    """The arrays have an entry for each row of the table."""

    name: str
    column: str
    """A choice has an outcome for each option."""
    values: np.ndarray
    """NaN where there is no answer that may be used."""
    arms: np.ndarray
    people: np.ndarray
    stimuli: np.ndarray | None
    counted: np.ndarray


def find_outcomes(
    experiment: Experiment, names: list[str], primary: str | None, skip: list[str]
) -> list[Outcome]:
    """The primary one, and then those in `names` or, by default, all but the roles in `skip`."""
    named = [find_column(experiment, name) for name in filter(None, [primary, *names])]
    found = [] if names else list(_find_shared_columns(experiment, skip))
    # A column that never varies, such as consent, is an outcome only if nothing else is.
    varying = [(table, column) for table, column in found if _varies(table, column)]
    if varying or named:
        found = varying
    else:
        found = [(table, column) for table, column in found if _is_yes_or_no(table, column)]
    unique: dict[str, tuple[Answers, str]] = {}
    for table, column in named + found:
        unique.setdefault(column, (table, column))
    return [one for table, column in unique.values() for one in _read_outcomes(table, column)]


def find_column(experiment: Experiment, name: str) -> tuple[Answers, str]:
    candidates = [table for table in experiment.tables if table.data.find_column(name)]
    table = (candidates or experiment.tables)[0]
    return table, table.data.require_column(name)


def _find_shared_columns(experiment: Experiment, skip: list[str]) -> Iterator[tuple[Answers, str]]:
    seen = set(ROW_NUMBER_COLUMNS)
    for table in experiment.tables:
        excluded = {table.data.column(role) for role in (*NOT_OUTCOMES, *skip)}
        excluded |= _find_demographics(table)
        for column in table.data.frame.columns:
            if column in excluded or column_key(column) in seen or _is_bookkeeping(column):
                continue
            seen.add(column_key(column))
            if _is_outcome(table, column, experiment.arms[0]):
                yield table, column


def _is_bookkeeping(column: str) -> bool:
    """Whether it is one of an export's own columns, even if its header was tidied in Excel."""
    key = re.sub(r"[\W_]+", "_", column.casefold())
    return is_reserved(key) or key == IMAGE_CHANGED


def _find_demographics(table: Answers) -> set[str]:
    """Age or gender columns that are constant per participant. Our exports prefix those."""
    if table.data.column("study"):
        return set()
    data, persons = table.data, table.assignment["person"].to_numpy()
    columns = data.columns_of(("gender", "age"))
    return {column for column in columns if data.text(column).groupby(persons).nunique().max() <= 1}


def _is_outcome(table: Answers, column: str, control: str) -> bool:
    """Numbers, or a few choices that many picked, in both the control and another arm."""
    answers = _read_answers(table, column)
    is_answered = answers.notna().to_numpy()
    answering = set(table.assignment["arm"][is_answered].unique())
    if control not in answering or len(answering) < 2:
        return False
    has_few_values = answers.nunique() <= min(MAX_OPTIONS, is_answered.sum() / ANSWERS_PER_OPTION)
    return has_few_values or table.data.is_numeric(column)


def _read_answers(table: Answers, column: str) -> pd.Series:
    if table.data.frame[column].dtype.kind in "iuf":
        return table.data.frame[column]
    return table.data.parse(column, levels.key_function(column))


def _varies(table: Answers, column: str) -> bool:
    return _read_answers(table, column)[table.assignment["counted"].to_numpy()].nunique() > 1


def _is_yes_or_no(table: Answers, column: str) -> bool:
    return {label.casefold() for label in table.data.distinct(column)} <= {"", *TRUE, *FALSE}


def _read_outcomes(table: Answers, column: str) -> Iterator[Outcome]:
    data, assignment, stimuli = table.data, table.assignment, None
    if stimulus := data.column("stimulus"):
        codes, names = data.factorize(stimulus)
        stimuli = np.unique(list(map(column_key, names)), return_inverse=True)[1][codes]
    arms, people = assignment["arm"].to_numpy(), pd.factorize(assignment["person"])[0]
    is_abandoned = assignment["status"].isin(ABANDONED_STATUSES).to_numpy()
    for name, values in _to_numbers(table, column):
        usable = np.where(is_abandoned, np.nan, values)
        yield Outcome(name, column, usable, arms, people, stimuli, assignment["counted"].to_numpy())


def _to_numbers(table: Answers, column: str) -> Iterator[tuple[str, np.ndarray]]:
    data = table.data
    if data.is_numeric(column):
        yield column, data.numbers(column).to_numpy()
        return
    chosen = levels.factor(data, column)
    choices = list(chosen.cat.categories)
    if len(choices) > MAX_NAMED_OPTIONS:
        raise UserError(
            f"{mention('outcomes')}: {column} has {len(choices):,} different words, so it is "
            "neither a number nor a choice."
        )
    if len(choices) == 1 and not _is_yes_or_no(table, column):
        return
    codes = chosen.cat.codes.to_numpy()
    if len(choices) == 1 and choices[0].casefold() in FALSE:  # As if anyone had said yes.
        choices.append("yes")
    for code, choice in list(enumerate(choices))[len(choices) == 2 :]:
        yield f"the share with {column} = {choice}", np.where(codes < 0, np.nan, codes == code)

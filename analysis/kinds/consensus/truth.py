"""Read the known answers, from a table of their own or from the labels' columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import coding, label_tables, labels, levels, parsers, ratings, sources
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.kinds.consensus import ConsensusOptions
from analysis.stats import voting
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.vocabulary import AGE_BINS, bin_edges, could_be_bin_numbers

PLAIN_ROLES = {
    "truth": "label",
    "true_gender": "gender",
    "true_age": "age",
    "true_age_bin": "age_bin",
}
"""In a separate table of known answers, the plain role means the same."""


def combine_inputs(parts: Sequence[Dataset], options: ConsensusOptions) -> Dataset:
    """The labels, with any input of known answers as a related table."""
    truths = {part.source: part for part in parts if _is_truth(part, parts)}
    if len(truths) == len(parts):
        raise parts[0].missing_column_error("label", "gender", "age")
    rest = [replace(p, frame=pd.DataFrame(), chosen={}) if p.source in truths else p for p in parts]
    data = label_tables.combine(rest, options, compares_coders=True)
    data.related = truths
    return data


def _is_truth(part: Dataset, parts: Sequence[Dataset]) -> bool:
    return (
        bool(part.columns_of(list(PLAIN_ROLES)))
        and not part.columns_of(["coder", "label"])
        and any(set(other.frame.columns) != set(part.frame.columns) for other in parts)
    )


def attach(data: Dataset, options: ConsensusOptions) -> None:
    """Join the known answers, from the option or from among the files, to the labels."""
    tables = list(data.related.values())
    if options.truth:
        tables.append(sources.read_further(data, options.truth, data.roles))
    if len(tables) > 1:
        names = " and ".join(table.source for table in tables)
        raise UserError(f"Give one table of known answers, not {names}.")
    for table in tables:
        _join(data, table, options)


def _join(data: Dataset, table: Dataset, options: ConsensusOptions) -> None:
    chosen = {role: name for role, name in table.chosen.items() if table.column(role)}
    table = replace(table, chosen=chosen)
    keys = [
        (ours, theirs)
        for role in ("unit", "image")
        if (ours := data.column(role)) and (theirs := table.column(role) or table.find_column(ours))
    ]
    if not keys and (own := data.columns_of(["unit", "image"])):
        keys = [(own[-1], theirs) for theirs in table.columns_of(["unit", "image"])[-1:]]
    # Where each input numbers its own faces, a truth must say whose it is.
    scope = data.id_scope() if data.inputs_column else map(data.require_column, options.ids_within)
    keys += [(name, table.require_column(name)) for name in scope]
    if not keys:
        raise UserError(
            f"{table.source} needs a column that names the face or the file, as in the labels."
        )
    columns = {
        role: column
        for role, plain in PLAIN_ROLES.items()
        if (column := table.column(role) or table.column(plain))
    }
    if not columns:
        raise UserError(f"{table.source} has no column called truth, gender, age or age_bin.")
    data.chosen = {role: name for role, name in data.chosen.items() if role not in columns}
    data.found = {role: name for role, name in data.found.items() if role not in columns}
    for role, column in columns.items():  # Before the join, an error can name its own row.
        if role == "true_gender":
            ratings.read_gender(replace(table, chosen={role: column}), options, role)
        elif role == "truth":
            ratings.read_label(table, column)
        elif could_be_bin_numbers(column, ratings.encode_ages(table, column)[1]):
            raise UserError(
                f"{table.source}: the numbers in {column} could be years or age bins. Rename the "
                "column to age_years or age_bin."
            )
    levels.join(data, table, keys, columns)
    _blank_shared_truths(data, [ours for ours, _ in keys], list(columns))


def _blank_shared_truths(data: Dataset, keys: list[str], added: list[str]) -> None:
    """One truth for a file does not say which of the file's faces it is about."""
    if (units := labels.unit_ids(data)) is None or not len(units):
        return
    key = coding.combine(*map(data.codes, keys))
    faces = np.bincount(key[voting.first_rows(units, int(units.max()) + 1)], minlength=len(key))
    if (shared := faces[key] > 1).any():
        data.frame = data.frame.assign(**{n: data.frame[n].mask(shared) for n in added})
        data.notes.append(f"No truth is used where several faces share a {' and '.join(keys)}.")


def read_known(
    data: Dataset, question: Ratings, units: np.ndarray, options: ConsensusOptions, *, is_only: bool
) -> np.ndarray | None:
    """Each unit's true answer, as a number on the question's scale; NaN where it is unknown."""
    ages = ["true_age_bin", "true_age"]
    own_roles = {"gender": ["true_gender"], "age": ages, "age_bin": ages}.get(question.key, [])
    role = next(filter(data.column, [*own_roles, "truth"]), None)
    if role is None:
        return None
    column = data.require(role)
    is_numeric = data.is_numeric(column)
    if role == "truth" and not is_only and is_numeric != question.is_numeric:
        return None
    if question.key == "gender":
        truth = ratings.read_gender(data, options, role) or question
    elif question.is_numeric:
        truth = Ratings("truth", "", *ratings.encode_ages(data, column))
    else:
        parse_word = parsers.word_parser(question.names, others=data.distinct(column))
        truth = Ratings("truth", "", *data.encode(column, parse_word))
    if question.is_numeric:
        return _per_unit(data, _to_question_scale(truth, question, role, options), units, column)
    if truth.codes.max() >= 0 and not set(truth.categories) & set(question.categories):
        raise UserError(f"No answer is spelt like the truth '{truth.names[0]}'.")
    scale = list(dict.fromkeys([*question.categories, *truth.categories]))
    return _per_unit(data, truth.with_categories(scale).values, units, column)


def _to_question_scale(
    truth: Ratings, question: Ratings, role: str, options: ConsensusOptions
) -> np.ndarray:
    if role == "true_age_bin" and not question.is_binned:
        raise UserError(
            f"The truth is in bins and the answers are in years. Use {mention('bin_edges')}."
        )
    beyond = bool((truth.scale > len(question.bin_words)).any())
    in_years = role == "true_age" or (role == "truth" and (options.bin_edges or beyond))
    if not (question.is_binned and in_years):
        return truth.values
    edges = options.bin_edges or bin_edges()
    other_words = any(question.bin_words) and question.bin_words != AGE_BINS
    if len(edges) + 1 != len(question.bin_words) or (other_words and not options.bin_edges):
        raise UserError(
            f"The truth is in years. Say where the bins start with {mention('bin_edges')}."
        )
    return ratings.put_in_bins(truth, edges).values


def _per_unit(data: Dataset, truth: np.ndarray, units: np.ndarray, column: str) -> np.ndarray:
    given = ~np.isnan(truth)
    by_unit = np.full(int(units.max()) + 1, np.nan)
    by_unit[units[given][::-1]] = truth[given][::-1]
    if (differs := given & (truth != by_unit[units])).any():
        raise UserError(f"{data.locate(differs)}: this unit has a different {column} above.")
    return by_unit

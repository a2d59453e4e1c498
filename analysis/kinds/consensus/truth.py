"""Known answers, and how near each way of combining labels comes to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.datasets import cells, labels, levels, parsers, ratings
from analysis.datasets.dataset import Data
from analysis.datasets.ratings import Ratings
from analysis.kinds.consensus import ConsensusSettings
from analysis.kinds.consensus.aggregation import Combined
from analysis.stats import voting
from analysis.stats.means import Welch, margin_of_mean, welch
from analysis.stats.shares import wilson_interval
from foundation.errors import UserError

IN_A_TABLE_OF_TRUTH = {
    "truth": "label",
    "true_gender": "gender",
    "true_age": "age",
    "true_age_bin": "age_bin",
}
"""There a plain name means the same."""
METHODS = {
    "one_label": "One coder’s label",
    "majority": "Majority, a tie to the first answer",
    "majority_untied": "Majority, untied units only",
    "dawid_skene": "Dawid-Skene",
    "mean": "Mean",
    "median": "Median",
}


@dataclass(frozen=True)
class Score:
    n: int
    accuracy: float
    """With a mean or a median rounded to the nearest whole number, halves up."""
    accuracy_interval: tuple[float, float] | None
    bias: float | None
    """Answer minus truth."""
    bias_interval: tuple[float, float] | None
    mean_absolute_error: float | None


@dataclass(frozen=True)
class Accuracy:
    methods: dict[str, Score]
    by_gender: dict[str, dict[str, Score]]
    bias_gap: Welch | None
    """The mean's bias for men minus that for women: what coders add to a true age gap."""


def attach(data: Data, settings: ConsensusSettings) -> None:
    """Join the known answers, from the setting or from among the files, to the labels."""
    tables = _take_out(data)
    if settings.truth:
        tables.append(data.further(settings.truth, data.roles))
    if len(tables) > 1:
        raise UserError(f"Give one table of truth, not {' and '.join(t.source for t in tables)}.")
    labels.make_long(data, settings)
    for table in tables:
        _join(data, table, settings)


def _take_out(data: Data) -> list[Data]:
    parts = data.parts()
    found = [
        part
        for part in parts
        if part.columns_of(list(IN_A_TABLE_OF_TRUTH))
        and not part.columns_of(["coder", "label"])
        and set(part.frame.columns) != set(data.frame.columns)
    ]
    rest = [part for part in parts if all(part is not one for one in found)]
    if not rest:
        raise data.missing("label", "gender", "age")
    for part in rest:
        if set(part.frame.columns) != set(rest[0].frame.columns):
            raise UserError(
                f"{part.source} does not have the same columns as {rest[0].source}. If it holds "
                "the known answers, give it as --truth."
            )
    if found:
        data.frame = pd.concat(part.frame for part in rest)
    return found


def _join(data: Data, table: Data, settings: ConsensusSettings) -> None:
    chosen = {role: name for role, name in table.chosen.items() if table.column(role)}
    table = replace(table, chosen=chosen)
    keys = [
        (ours, theirs)
        for role in ("unit", "image")
        if (ours := data.column(role)) and (theirs := table.column(role) or table.find(ours))
    ]
    keys += [(data.named(name), table.named(name)) for name in settings.ids_within]
    if not keys:
        raise UserError(
            f"{table.source} needs a column that names the face or the file, as in the labels."
        )
    columns = {
        role: column
        for role, plain in IN_A_TABLE_OF_TRUTH.items()
        if (column := table.column(role) or table.column(plain))
    }
    if not columns:
        raise UserError(f"{table.source} has no column called truth, gender, age or age_bin.")
    data.chosen = {role: name for role, name in data.chosen.items() if role not in columns}
    for role, column in columns.items():  # Here a bad cell is reported with its own row.
        if role == "true_gender":
            ratings.gender(replace(table, chosen={role: column}), settings, role)
        elif role == "truth":
            ratings.label(table, column)
        else:
            ratings.ages(table, column)
    levels.join(data, table, keys, columns)
    _forget_shared_files(data, [ours for ours, _ in keys], list(columns), settings)


def _forget_shared_files(
    data: Data, keys: list[str], added: list[str], settings: ConsensusSettings
) -> None:
    """One truth for a file does not say which of the file's faces it is about."""
    if (units := labels.units(data, settings)) is None or not len(units):
        return
    key = cells.combined(*cells.codes_of(data, keys))
    faces = np.bincount(key[voting.first_rows(units, int(units.max()) + 1)], minlength=len(key))
    if (shared := faces[key] > 1).any():
        data.frame = data.frame.assign(**{n: data.frame[n].mask(shared, "") for n in added})
        data.notes.append(f"No truth is used where several faces share a {' and '.join(keys)}.")


def known(
    data: Data, question: Ratings, units: np.ndarray, settings: ConsensusSettings, *, only: bool
) -> np.ndarray | None:
    """Each unit's true answer, as a number on the question's scale; NaN where it is unknown."""
    own = {"gender": ["true_gender"], "label": []}.get(question.key, ["true_age_bin", "true_age"])
    role = next(filter(data.column, [*own, "truth"]), None)
    if role is None:
        return None
    column = data.require(role)
    numeric = cells.are_numbers(data, column)
    if role == "truth" and not only and numeric != question.numeric:
        return None
    if question.key == "gender":
        truth = ratings.gender(data, settings, role) or question
    elif question.numeric:
        truth = Ratings("truth", "", *ratings.ages(data, column))
    else:
        word = parsers.word_reader(question.names, beside=list(data.frame[column].unique()))
        truth = Ratings("truth", "", *cells.coded(data, column, word))
    if question.numeric:
        return _of_units(data, _on_scale(truth, question, role, settings), units, column)
    if truth.codes.max() >= 0 and not set(truth.categories) & set(question.categories):
        raise UserError(f"No answer is spelt like the truth '{truth.names[0]}'.")
    scale = list(dict.fromkeys([*question.categories, *truth.categories]))
    return _of_units(data, truth.on(scale).values, units, column)


def _on_scale(
    truth: Ratings, question: Ratings, role: str, settings: ConsensusSettings
) -> np.ndarray:
    if role == "true_age_bin" and not question.in_bins:
        raise UserError("The truth is in bins and the answers in years. Give --bin-edges.")
    beyond = bool((truth.scale > len(question.bin_words)).any())
    in_years = role == "true_age" or (role == "truth" and (settings.bin_edges or beyond))
    if not (question.in_bins and in_years):
        return truth.values
    edges = settings.bin_edges or parsers.AGE_EDGES
    other_words = any(question.bin_words) and question.bin_words != parsers.AGE_BINS
    if len(edges) + 1 != len(question.bin_words) or (other_words and not settings.bin_edges):
        raise UserError("The truth is in years. Say where the bins start with --bin-edges.")
    return ratings.binned(truth, edges).values


def _of_units(data: Data, truth: np.ndarray, units: np.ndarray, column: str) -> np.ndarray:
    given = ~np.isnan(truth)
    found = np.full(int(units.max()) + 1, np.nan)
    found[units[given][::-1]] = truth[given][::-1]
    if (differs := given & (truth != found[units])).any():
        raise UserError(f"{data.where(differs)}: this unit has another {column} above.")
    return found


def accuracy(
    combined: Combined, units: np.ndarray, truth: np.ndarray, genders: np.ndarray | None
) -> Accuracy | None:
    """`genders` holds each unit's gender as a word. None if no unit's truth is known."""
    ordered = combined.means is not None
    scores: dict[str, dict[str, Score]] = {}
    for method, given, of in _answers(combined, units):
        errors = given - truth[of]
        for name in ("all", *(() if genders is None else (parsers.FEMALE, parsers.MALE))):
            kept = ~np.isnan(errors)
            if genders is not None and name != "all":
                kept &= genders[of] == name
            if kept.any():
                score = _score(errors[kept], ordered, independent=method != "one_label")
                scores.setdefault(name, {})[method] = score
    if not scores:
        return None
    gap = None
    if combined.means is not None and genders is not None:
        errors = combined.means - truth
        gap = welch(
            *(errors[(genders == g) & ~np.isnan(errors)] for g in (parsers.FEMALE, parsers.MALE))
        )
    return Accuracy(scores.pop("all"), scores, gap)


def _answers(combined: Combined, units: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each method's answers as numbers, with their units."""
    scale = np.append(combined.question.scale, np.nan)
    each, leaders = np.arange(len(combined.votes.leader)), scale[combined.votes.leader]
    yield "one_label", combined.question.values, units
    yield "majority", leaders, each
    yield "majority_untied", np.where(combined.votes.tied, np.nan, leaders), each
    if combined.weighed is not None:
        yield "dawid_skene", scale[combined.weighed], each
    if combined.means is not None and combined.medians is not None:
        yield "mean", combined.means, each
        yield "median", combined.medians, each


def _score(errors: np.ndarray, ordered: bool, *, independent: bool) -> Score:
    right = (errors >= -0.5) & (errors < 0.5) if ordered else errors == 0
    # Single labels share their units, so an interval over them would be too narrow.
    bounds = wilson_interval(int(right.sum()), len(right)) if independent else None
    if not ordered:
        return Score(len(errors), float(right.mean()), bounds, None, None, None)
    bias, size = float(errors.mean()), float(np.abs(errors).mean())
    margin = margin_of_mean(errors) if independent and len(errors) > 1 else None
    reach = None if margin is None else (bias - margin, bias + margin)
    return Score(len(errors), float(right.mean()), bounds, bias, reach, size)

"""Every coefficient of agreement for one question: overall, by group and by coder."""

from collections.abc import Callable
from typing import get_args

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, levels
from analysis.datasets.parsers import pad_numbers
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.results import Numbers
from analysis.stats import alpha_ratios, reliability, voting
from analysis.stats.comparisons import Comparison, compare
from analysis.stats.icc import intraclass
from analysis.stats.reliability import Coefficient, Level, Patterns, Weighting, linearised_alpha
from foundation.errors import UserError
from foundation.options.messages import mention

MAX_CATEGORIES = 3000
MAX_CELLS = 100_000_000


def measure(units: np.ndarray, coders: np.ndarray | None, question: Ratings) -> Numbers | None:
    """None if no unit has two answers. Each coefficient comes with `_se` and `_ci`."""
    patterns = Patterns.of(_tally(units, question.codes, question))
    paired = patterns.pairable()
    if not len(paired.units):
        return None
    numbers = {
        "level": question.level,
        "categories": question.names,
        **_sizes(paired),
        **_flatten(_main_coefficients(patterns, question, reliability.alpha)),
        **_flatten(_other_coefficients(patterns, question)),
    }
    if _is_ordered(question):
        rows = question.codes >= 0
        coders = None if coders is None else coders[rows]
        numbers["icc"] = intraclass(units[rows], coders, question.values[rows])
    if len(question.categories) <= MAX_BINS:
        numbers["confusion"] = reliability.pair_counts(paired).astype(int)
    return numbers


def measure_by_group(units: np.ndarray, question: Ratings, groups: levels.Groups) -> pd.DataFrame:
    """One row per group in which some unit has two answers."""
    members = compared_groups.member_codes(units, groups)
    counts = _tally(members, question.codes[groups.rows], question)
    group = groups.codes[voting.first_rows(members, len(counts))]
    records = []
    for name, patterns in zip(
        groups.names, Patterns.by_group(counts, group, len(groups.names)), strict=True
    ):
        if len((paired := patterns.pairable()).units):
            record: Numbers = {"group": name, **_sizes(paired)}
            coefficients = _main_coefficients(patterns, question, linearised_alpha)
            for key, coefficient in coefficients.items():
                low, high = (coefficient and coefficient.interval) or (np.nan, np.nan)
                record |= {key: coefficient.value if coefficient else np.nan}
                record |= {f"{key}_low": low, f"{key}_high": high}
            records.append(record)
    return pd.DataFrame(records)


def compare_groups(
    units: np.ndarray,
    coders: np.ndarray | None,
    question: Ratings,
    groups: levels.Groups,
    clusters: dict[str, np.ndarray],
) -> Comparison:
    """Whether alpha differs between the groups."""
    members = compared_groups.member_codes(units, groups)
    answered = question.codes[groups.rows] >= 0
    paired = answered & (np.bincount(members, answered)[members] >= 2)
    rows, members = groups.rows[paired], pd.factorize(members[paired])[0]
    answers = question.codes[rows]
    counts = _tally(members, answers, question)
    first = voting.first_rows(members, len(counts))
    codes = groups.codes[paired][first]
    ratios = alpha_ratios.of_labels(
        counts,
        codes,
        units[rows[first]],
        compared_groups.take_rows(clusters, rows[first]),
        question.level,
        question.scale,
        None if coders is None else (members, coders[rows], answers),
    )
    return compare(ratios, codes, groups.names)


def measure_by_coder(
    units: np.ndarray, coders: np.ndarray, question: Ratings, names: list[str]
) -> pd.DataFrame:
    rows = question.codes >= 0
    counts = _tally(units, question.codes, question)
    table = reliability.by_coder(
        counts, units[rows], coders[rows], question.codes[rows], question.scale
    )
    table = table.rename(dict(enumerate(names))).reset_index(names="coder")
    table = table.sort_values("coder", key=lambda ids: ids.map(pad_numbers), ignore_index=True)
    return table if question.level != "nominal" else table.assign(difference=np.nan)


def _tally(units: np.ndarray, codes: np.ndarray, question: Ratings) -> np.ndarray:
    shape = (int(units.max(initial=-1)) + 1, len(question.categories))
    if shape[1] > MAX_CATEGORIES or shape[0] * shape[1] > MAX_CELLS:
        raise UserError(
            f"{question.title} has {shape[1]:,} different answers, too many to compare. "
            f"Round them, or put them in bins with {mention('bin_edges')}."
        )
    return voting.tally(units[codes >= 0], codes[codes >= 0], shape)


def _is_ordered(question: Ratings) -> bool:
    """Numbers count as ordered. Only the researcher knows whether they are just codes."""
    return question.is_numeric or question.level != "nominal"


def _sizes(paired: Patterns) -> Numbers:
    return {"units": int(paired.units.sum()), "ratings": int(paired.totals.sum())}


def _main_coefficients(
    patterns: Patterns, question: Ratings, alpha: Callable[..., Coefficient | None]
) -> dict[str, Coefficient | None]:
    return {
        "alpha": alpha(patterns, question.level, question.scale),
        "ac1": reliability.gwet(patterns, np.eye(len(question.categories))),
        "percent_agreement": reliability.percent_agreement(patterns),
    }


def _other_coefficients(patterns: Patterns, question: Ratings) -> dict[str, Coefficient | None]:
    scale = question.scale
    levels: list[Level] = ["nominal", "ordinal"] if _is_ordered(question) else ["nominal"]
    if question.is_numeric:
        levels += ["interval", "ratio"] if scale.min() >= 0 else ["interval"]
    estimates = {f"alpha_{level}": reliability.alpha(patterns, level, scale) for level in levels}
    estimates["fleiss"] = reliability.fleiss(patterns, np.eye(len(scale)))
    for weighting in get_args(Weighting) if _is_ordered(question) else ():
        credit = reliability.weights(weighting, scale)
        estimates[f"ac2_{weighting}"] = reliability.gwet(patterns, credit)
        estimates[f"fleiss_{weighting}"] = reliability.fleiss(patterns, credit)
    return estimates


def _flatten(estimates: dict[str, Coefficient | None]) -> Numbers:
    numbers: Numbers = {}
    for key, coefficient in estimates.items():
        numbers[key] = coefficient and coefficient.value
        numbers[f"{key}_se"] = coefficient and coefficient.se
        numbers[f"{key}_ci"] = coefficient and coefficient.interval
    return numbers

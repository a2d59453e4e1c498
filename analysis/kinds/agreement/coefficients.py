"""Every coefficient of agreement for one question: overall, by group and by coder."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, levels
from analysis.datasets.parsers import pad_numbers
from analysis.datasets.ratings import Ratings
from analysis.datasets.roles import MAX_BINS
from analysis.results import Numbers
from analysis.stats import alpha_ratios, clustered, reliability, voting
from analysis.stats.clustered import Measurement
from analysis.stats.comparisons import Comparison, compare
from analysis.stats.icc import intraclass
from analysis.stats.jackknife import Ratios
from analysis.stats.reliability import Coefficient, Level, Patterns, Weighting
from foundation.errors import UserError
from foundation.options.messages import mention

MAX_CATEGORIES = 3000
MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Sampling:
    """What having drawn these coders, categories and photographs adds to alpha's error."""

    measured: Measurement
    inflation: float
    """The design effect, with a penalty if few clusters measured it."""


def measure_sampling(
    units: np.ndarray, coders: np.ndarray | None, question: Ratings, clusters: dict[str, np.ndarray]
) -> Sampling | None:
    """None where alpha is undefined."""
    rows = np.arange(len(units), dtype=np.int32)
    ratios, _ = _alpha_ratios(units, coders, question, rows, units, None, clusters)
    if not ratios.denominators.any():
        return None
    whole = clustered.measure(ratios)
    alone = clustered.measure(replace(ratios, clusters={}, labels=None)).estimate
    widening = whole.estimate.margin / alone.margin if whole.estimate and alone else 1.0
    return Sampling(whole, widening**2)


def measure_as_published(units: np.ndarray, question: Ratings) -> Numbers | None:
    patterns = Patterns.of(_tally(units, question.codes, question))
    if not len(patterns.pairable.units):
        return None
    ac1 = reliability.gwet(patterns, np.eye(len(question.categories))).first
    sizes = _sizes(patterns.pairable)
    return sizes | _flatten({"ac1": ac1}) | {"ac1_ci": ac1 and ac1.t_interval(int(patterns.n[0]))}


def measure(
    units: np.ndarray, coders: np.ndarray | None, question: Ratings, inflation: float
) -> Numbers | None:
    """None if no unit has two answers. Each coefficient comes with `_se` and `_ci`.

    `inflation` widens the alphas' intervals.
    """
    patterns = Patterns.of(_tally(units, question.codes, question))
    paired = patterns.pairable
    if not len(paired.units):
        return None
    numbers = {
        "level": question.level,
        "categories": question.names,
        **_sizes(paired),
        **_flatten(_coefficients(patterns, question, inflation)),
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
    if not question.categories:
        return pd.DataFrame()
    members = compared_groups.member_codes(units, groups)
    counts = _tally(members, question.codes[groups.rows], question)
    group = groups.codes[voting.first_rows(members, len(counts))]
    patterns = Patterns.of(counts, group, len(groups.names))
    paired = patterns.pairable
    table = pd.DataFrame({"group": groups.names, "units": paired.n.astype(int)})
    table["ratings"] = paired.totals.sum(axis=1).astype(int)
    estimates = {
        "alpha": reliability.linearised_alpha(patterns, question.level, question.scale),
        "ac1": reliability.gwet(patterns, np.eye(len(question.categories))),
        "percent_agreement": reliability.percent_agreement(patterns),
    }
    for key, found in estimates.items():
        table[key], table[f"{key}_low"], table[f"{key}_high"] = found.value, found.low, found.high
    return table[paired.n > 0]


def compare_groups(
    units: np.ndarray,
    coders: np.ndarray | None,
    question: Ratings,
    groups: levels.Groups,
    clusters: dict[str, np.ndarray],
) -> Comparison:
    """Whether alpha differs between the groups."""
    members = compared_groups.member_codes(units, groups)
    ratios, codes = _alpha_ratios(
        units, coders, question, groups.rows, members, groups.codes, clusters
    )
    return compare(ratios, codes, groups.names)


def _alpha_ratios(
    units: np.ndarray,
    coders: np.ndarray | None,
    question: Ratings,
    rows: np.ndarray,
    members: np.ndarray,
    groups: np.ndarray | None,
    clusters: dict[str, np.ndarray],
) -> tuple[Ratios, np.ndarray]:
    """A row for each member with two answers, and its group. A member is a unit in a group.

    `members` and `groups` have a code for each of `rows`.
    """
    answered = question.codes[rows] >= 0
    is_paired = np.bincount(members, answered) >= 2
    paired = answered & is_paired[members]
    rows, members = rows[paired], (is_paired.cumsum(dtype=np.int32) - 1)[members[paired]]
    answers = question.codes[rows]
    counts = _tally(members, answers, question)
    first = voting.first_rows(members, len(counts))
    codes = np.zeros(len(first), np.int64) if groups is None else groups[paired][first]
    ratios = alpha_ratios.of_labels(
        counts,
        codes,
        units[rows[first]],
        compared_groups.take_rows(clusters, rows[first]),
        question.level,
        question.scale,
        None if coders is None else (members, coders[rows], answers),
    )
    return ratios, codes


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
    # A column for the missing answers is cheaper than a copy of the others.
    return voting.tally(units, codes + 1, (shape[0], shape[1] + 1))[:, 1:]


def _is_ordered(question: Ratings) -> bool:
    """Numbers count as ordered. Only the researcher knows whether they are just codes."""
    return question.is_numeric or question.level != "nominal"


def _sizes(paired: Patterns) -> Numbers:
    return {"units": int(paired.units.sum()), "ratings": int(paired.totals.sum())}


def _coefficients(
    patterns: Patterns, question: Ratings, inflation: float
) -> dict[str, Coefficient | None]:
    scale, identity = question.scale, np.eye(len(question.categories))
    levels: list[Level] = ["nominal", "ordinal"] if _is_ordered(question) else ["nominal"]
    if question.is_numeric:
        levels += ["interval", "ratio"] if scale.min() >= 0 else ["interval"]
    alphas = {level: reliability.alpha(patterns, level, scale, inflation) for level in levels}
    estimates = {
        "alpha": alphas[question.level],
        "ac1": reliability.gwet(patterns, identity).first,
        "percent_agreement": reliability.percent_agreement(patterns).first,
        **{f"alpha_{level}": alpha for level, alpha in alphas.items()},
        "fleiss": reliability.fleiss(patterns, identity).first,
    }
    for weighting in get_args(Weighting) if _is_ordered(question) else ():
        credit = reliability.weights(weighting, scale)
        estimates[f"ac2_{weighting}"] = reliability.gwet(patterns, credit).first
        estimates[f"fleiss_{weighting}"] = reliability.fleiss(patterns, credit).first
    return estimates


def _flatten(estimates: dict[str, Coefficient | None]) -> Numbers:
    numbers: Numbers = {}
    for key, coefficient in estimates.items():
        numbers[key] = coefficient and coefficient.value
        numbers[f"{key}_se"] = coefficient and coefficient.se
        numbers[f"{key}_ci"] = coefficient and coefficient.interval
    return numbers

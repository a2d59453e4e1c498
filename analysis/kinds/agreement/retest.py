"""Test-retest reliability: how well two waves agree about the same faces."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, pairwise

import numpy as np
import pandas as pd

from analysis.datasets import compared_groups, levels, wave_order
from analysis.datasets.dataset import Dataset
from analysis.datasets.ratings import Ratings
from analysis.kinds.comparison_report import format_p
from analysis.results import NO_NUMBER, Numbers, Result, decimal, percent, with_bounds
from analysis.stats import alpha_ratios, comparisons, voting
from analysis.stats.icc import intraclass
from analysis.stats.jackknife import Labels, Ratios
from foundation.wording import count

MAX_PAIRS = 10
MAX_CHECK_ROWS = 6
CONSENSUS = {"nominal": "majority", "ordinal": "median", "interval": "mean", "ratio": "mean"}
NOTE = (
    "Alpha and ICC2 compare each face's consensus in the two waves: its majority, without ties, "
    "for a nominal answer, its median for an ordinal one, and otherwise its mean. The shift is the "
    "second wave's mean answer minus the first's."
)
OWN_NOTE = "Each label is paired with the same coder's label of the same face in the other wave."


@dataclass(frozen=True)
class Labelling:
    """The labels of every wave, with one entry per row of the table."""

    data: Dataset
    units: np.ndarray
    coders: np.ndarray | None
    questions: list[Ratings]


def add_retest(result: Result, labelling: Labelling) -> None:
    data = labelling.data
    waves = levels.groups(data, data.wave, blank=None)
    order = wave_order.in_order([waves.names[code] for code in pd.unique(waves.codes)])
    pairs = list(islice(combinations(order, 2), MAX_PAIRS + 1))
    if len(pairs) > MAX_PAIRS:
        pairs = list(pairwise(order))[:MAX_PAIRS]
        result.details.append(
            f"Of the {len(order):,} waves, the first {len(pairs)} are compared with the next one."
        )
    clusters = compared_groups.read_clusters(data, labelling.units)
    found: dict[str, list[Numbers]] = {}
    for pair in pairs:
        rows = [waves.rows[waves.codes == waves.names.index(name)] for name in pair]
        for question in labelling.questions:
            if numbers := _compare_waves(labelling, question, rows, clusters):
                found.setdefault(question.key, []).append({"waves": pair, **numbers})
    if not found:
        return
    result.numbers["test_retest"] = found
    measured = [(each, found[each.key]) for each in labelling.questions if each.key in found]
    result.summary = f"{result.summary.removesuffix('.')}{_clause(measured)}."
    _show(result, measured)


def _compare_waves(
    labelling: Labelling, question: Ratings, rows: list[np.ndarray], clusters: dict[str, np.ndarray]
) -> Numbers | None:
    """`rows` has those of each of the two waves. None with fewer than two faces in both."""
    units, size = labelling.units, int(labelling.units.max()) + 1
    rows = [own[question.codes[own] >= 0] for own in rows]
    in_both = np.logical_and.reduce([np.bincount(units[own], minlength=size) > 0 for own in rows])
    if in_both.sum() < 2:
        return None
    rows = [own[in_both[units[own]]] for own in rows]
    first, second = (_consensus(units[own], question, own, size) for own in rows)
    faces = np.flatnonzero(~np.isnan(first + second))
    by_face = compared_groups.take_rows(clusters, voting.first_rows(units, size))
    numbers: Numbers = {
        "faces": int(in_both.sum()),
        "tied": int(in_both.sum()) - len(faces),
        "level": question.level,
        "consensus": CONSENSUS[question.level],
        **_agreement(
            first[faces], second[faces], faces, compared_groups.take_rows(by_face, faces), question
        ),
    }
    if question.level != "nominal":
        answers = np.concatenate([first[faces], second[faces]])
        occasions = np.repeat([0, 1], len(faces))
        icc = intraclass(np.tile(np.arange(len(faces)), 2), occasions, answers)
        numbers["icc"] = {name: icc[name] for name in ("ICC2", "ICC3") if name in icc}
        numbers["shift"] = _shift(labelling, question, rows, by_face)
    numbers["same_coders"] = _own_agreement(labelling, question, rows, by_face)
    return numbers


def _consensus(units: np.ndarray, question: Ratings, rows: np.ndarray, size: int) -> np.ndarray:
    """Each face's answer as a number, or NaN if it has none."""
    codes = question.codes[rows]
    if question.level == "nominal":
        votes = voting.majority(units, codes, (size, len(question.categories)))
        return np.where(votes.tied | (votes.leader < 0), np.nan, votes.leader)
    if question.level == "ordinal":
        return voting.medians(units, codes, question.scale, size)
    return voting.means(units, question.scale[codes], size)


def _agreement(
    first: np.ndarray,
    second: np.ndarray,
    faces: np.ndarray,
    clusters: dict[str, np.ndarray],
    question: Ratings,
) -> Numbers:
    ratios = alpha_ratios.of_pairs(first, second, faces, clusters, question.level)
    alpha = comparisons.estimate(ratios) if ratios else None
    return {
        "alpha": alpha.value if alpha else None,
        "alpha_ci": alpha.interval if alpha else None,
        "percent_agreement": np.isclose(first, second).mean() if len(faces) else None,
    }


def _shift(
    labelling: Labelling, question: Ratings, rows: list[np.ndarray], by_face: dict[str, np.ndarray]
) -> Numbers:
    both = np.concatenate(rows)
    wave = np.repeat([0, 1], list(map(len, rows)))
    members, keys = pd.factorize(labelling.units[both] * 2 + wave)
    faces, waves = np.divmod(keys, 2)
    values, coders = question.values[both], labelling.coders
    ratios = Ratios(
        voting.means(members, values, len(keys)),
        np.ones(len(keys)),
        faces,
        compared_groups.take_rows(by_face, faces),
        None if coders is None else Labels.of_means(members, coders[both], values),
    )
    comparison = comparisons.compare(ratios, waves, ["first", "second"])
    (pair,) = comparison.pairs
    numbers = {"estimate": pair.difference, "se": pair.se, "interval": pair.interval, "p": pair.p}
    return {**numbers, "clusters": comparison.clusters, "fixed": comparison.fixed}


def _own_agreement(
    labelling: Labelling, question: Ratings, rows: list[np.ndarray], by_face: dict[str, np.ndarray]
) -> Numbers | None:
    if (coders := labelling.coders) is None:
        return None
    keys = labelling.units.astype(np.int64) * (coders.max() + 1) + coders
    _, in_first, in_second = np.intersect1d(keys[rows[0]], keys[rows[1]], return_indices=True)
    if len(in_first) < 2:
        return None
    first, second = rows[0][in_first], rows[1][in_second]
    faces, values = labelling.units[first], question.values
    clusters = {**compared_groups.take_rows(by_face, faces), "coder": coders[first]}
    sizes: Numbers = {"coders": len(np.unique(coders[first])), "labels": len(first)}
    return sizes | _agreement(values[first], values[second], faces, clusters, question)


Measured = list[tuple[Ratings, list[Numbers]]]


def _clause(measured: Measured) -> str:
    parts = []
    for question, pairs in measured:
        if alphas := [pair["alpha"] for pair in pairs if pair["alpha"] is not None]:
            ends = dict.fromkeys(decimal(end, 2) for end in (min(alphas), max(alphas)))
            parts.append(f"{' to '.join(ends)} for {question.noun}")
    return f"; between waves, test-retest alpha is {' and '.join(parts)}" if parts else ""


def _named_pairs(measured: Measured) -> Iterator[tuple[list[str], Numbers]]:
    for question, pairs in measured:
        for pair in pairs:
            yield [question.title, " and ".join(pair["waves"])], pair


def _agreement_cells(numbers: Numbers) -> list[str]:
    return [
        with_bounds(numbers["alpha"], numbers["alpha_ci"]),
        percent(numbers["percent_agreement"]),
    ]


def _show(result: Result, measured: Measured) -> None:
    rows, own_rows = [], []
    fixed: set[str] = set()
    for names, pair in _named_pairs(measured):
        icc, shift = pair.get("icc", {}).get("ICC2"), pair.get("shift")
        row = [*names, f"{pair['faces']:,}", *_agreement_cells(pair)]
        row += [with_bounds(icc.value, icc.interval) if icc else NO_NUMBER]
        row += [with_bounds(shift["estimate"], shift["interval"]) if shift else NO_NUMBER]
        rows.append([*row, format_p(shift["p"] if shift else None)])
        fixed |= set(shift["fixed"] if shift else ())
        if own := pair["same_coders"]:
            sizes = f"{count(own['labels'], 'label')} by {count(own['coders'], 'coder')}"
            own_rows.append([*names, sizes, *_agreement_cells(own)])
    agreement = ["Alpha (95% CI)", "Same answer"]
    columns = ["Question", "Waves", "Faces in both", *agreement, "ICC2", "Shift", "p"]
    only = "".join(f" Its interval is for these values of {name} only." for name in sorted(fixed))
    is_check = len(rows) <= MAX_CHECK_ROWS
    result.show_table("Test-retest reliability", columns, rows, NOTE + only, is_check=is_check)
    columns = ["Question", "Waves", "Repeated", *agreement]
    result.show_table("Coders against themselves", columns, own_rows, OWN_NOTE)

"""Compare groups within searches or categories, and in each of them, and report it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.kinds import comparison_report
from analysis.kinds.comparison_report import Measure, format_p
from analysis.results import MAX_ROWS_SHOWN, NO_NUMBER, DisplayTable, Numbers, Result
from analysis.stats.comparisons import MAX_GROUPS_PAIRED, Bounds, Comparison, adjust, compare
from analysis.stats.contrasts import ALPHA
from analysis.stats.jackknife import Ratios
from foundation import names

MAX_STRATA_TESTED = 300
FALLBACK_ALPHA = 0.01
"""The level for single strata where the overall test finds nothing."""


@dataclass(frozen=True)
class Strata:
    singular: str
    plural: str
    codes: np.ndarray
    names: list[str]
    conditions: np.ndarray | None = None
    """Codes that divide the strata further, by the controls."""


@dataclass(frozen=True)
class StratumTest:
    name: str
    comparison: Comparison
    p_holm: float | None


@dataclass(frozen=True)
class Stratified:
    column: str
    measure: Measure
    strata: Strata
    overall: Comparison
    each: list[StratumTest]
    within: str
    """The strata's plural, or "" if there is only one or the groups share none."""

    @property
    def tested(self) -> list[StratumTest]:
        return [test for test in self.each if test.p_holm is not None]

    def to_numbers(self) -> Numbers:
        each = [
            {self.strata.singular: test.name, "p_holm": test.p_holm}
            | {key: getattr(test.comparison, key) for key in ("groups", "p", "joint", "pairs")}
            for test in self.each
        ]
        return {**vars(self.overall), "within": self.within or None, self.strata.plural: each}


def compare_within(
    column: str,
    measure: Measure,
    ratios: Ratios,
    groups: "pd.Categorical[Any]",
    strata: Strata,
    subtracted: np.ndarray | None = None,
) -> Stratified:
    codes, group_names = np.asarray(groups.codes, np.int64), list(map(str, groups.categories))

    def run(own: Ratios, rows: np.ndarray, within: np.ndarray | None) -> Comparison:
        comparison = compare(
            own,
            codes[rows],
            group_names,
            strata=None if within is None else within[rows],
            subtracted=None if subtracted is None else subtracted[rows],
        )
        return _within_range(comparison, is_gap=subtracted is not None)

    everything, is_shared = np.arange(len(codes)), _is_shared(strata.codes, codes)
    if not is_shared.any():
        # Each group has its own strata, which are then a sample like any other clusters.
        clusters: Mapping[str, np.ndarray] = {**ratios.clusters, strata.singular: strata.codes}
        overall = run(replace(ratios, clusters=clusters), everything, None)
        return Stratified(column, measure, strata, overall, [], "")
    conditions = strata.conditions
    # A control that nearly determines the group would leave too little to compare.
    if conditions is None or 2 * _is_shared(conditions, codes).sum() < is_shared.sum():
        conditions = strata.codes
    overall = run(ratios, everything, conditions)
    if np.count_nonzero(sizes := np.bincount(strata.codes, ratios.times)) == 1:
        return Stratified(column, measure, strata, overall, [], "")
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_STRATA_TESTED])
    is_large = np.isin(strata.codes, largest)
    large, rows, each = ratios.take(is_large), everything[is_large], {}
    for code in largest[sizes[largest] > 0]:
        inside = strata.codes[rows] == code
        each[strata.names[code]] = run(large.take(inside), rows[inside], conditions)
    adjusted = adjust([comparison.p for comparison in each.values()])
    tests = [StratumTest(*pair, p) for pair, p in zip(each.items(), adjusted, strict=True)]
    return Stratified(column, measure, strata, overall, tests, strata.plural)


def _within_range(comparison: Comparison, *, is_gap: bool) -> Comparison:
    """What is compared is a ratio from 0 to 1, or the gap between two."""

    def clip(bounds: Bounds | None, limit: float) -> Bounds | None:
        return bounds and (max(bounds[0], -limit), min(bounds[1], limit))

    groups = [replace(one, interval=clip(one.interval, 1.0)) for one in comparison.groups]
    pairs = [replace(one, interval=clip(one.interval, 1.0 + is_gap)) for one in comparison.pairs]
    return replace(comparison, groups=groups, pairs=pairs)


def _is_shared(strata: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rows whose stratum has more than one group."""
    return pd.Series(groups).groupby(strata).transform("nunique").to_numpy() > 1


def describe_difference(found: Stratified) -> str:
    finding = comparison_report.describe(found.column, found.measure, found.overall, found.within)
    return f"{finding}{describe_each(found, 'differs')}."


def describe_each(found: Stratified, verb: str) -> str:
    """A clause on the strata one by one, in which opposite differences cannot cancel."""
    if len(tested := found.tested) < 2:
        return ""
    level, at_level = level_for_each([test.p_holm for test in tested], found.overall.p)
    n = sum(test.p_holm is not None and test.p_holm < level for test in tested)
    return (
        f"; it {verb} significantly in {n or 'none'} of the {len(tested):,} {found.strata.plural} "
        f"tested one by one{at_level}"
    )


def level_for_each(p_holm: Sequence[float | None], overall_p: float | None) -> tuple[float, str]:
    """The level for a sentence's single strata, and the words that say so if it matters.

    Two chances at 5% would make the sentence wrong nearly 10% of the time. So the strata get the
    full level only if the overall test has not spent it, and the sentence errs in at most 6%.
    """
    if overall_p is None or overall_p < ALPHA:
        return ALPHA, ""
    matters = any(p is not None and FALLBACK_ALPHA <= p < ALPHA for p in p_holm)
    return FALLBACK_ALPHA, f" at the {FALLBACK_ALPHA:.0%} level" * matters


def add_difference(result: Result, found: Stratified) -> None:
    """The JSON, the tables shown and the table to download."""
    result.numbers.setdefault("by", {})[found.column] = found.overall.groups
    differences = result.numbers.setdefault("differences", {})
    differences[found.column] = {found.measure.key: found.to_numbers()}
    result.shown += tabulate(found, f"Differences by {found.column}")
    add_download(result, found)


def add_download(result: Result, found: Stratified) -> None:
    comparisons = [("", found.overall), *((test.name, test.comparison) for test in found.each)]
    records = [
        [name, group.group, group.n, group.value, *(group.interval or (np.nan, np.nan))]
        for name, comparison in comparisons
        for group in comparison.groups
    ]
    columns = [found.strata.singular, "group", "n", found.measure.key, "low", "high"]
    result.tables[table_name(found)] = pd.DataFrame(records, columns=columns)


def table_name(found: Stratified) -> str:
    return names.from_text(f"{found.measure.key.replace('_', ' ')} by {found.column}")


def tabulate(found: Stratified, title: str) -> list[DisplayTable]:
    """The groups' values, their differences, and those in each stratum."""
    measure, plural = found.measure, found.strata.plural
    rows = [
        [group.group, f"{group.n:,}", measure.with_interval(group.value, group.interval)]
        for group in found.overall.groups[:MAX_ROWS_SHOWN]
    ]
    columns = [found.column, "Faces", f"{measure.title} (95% CI)"]
    method = (
        f"Groups are compared within {plural}, so a different mix of them is not taken for a "
        f"difference. The result is about these {plural}."
    ) * bool(found.within)
    tables = [
        DisplayTable(columns, rows, f"By {found.column}") if rows else None,
        comparison_report.tabulate(title, found.column, [(measure, found.overall)], method),
        _tabulate_each(found, title),
    ]
    return list(filter(None, tables))


def _tabulate_each(found: Stratified, title: str) -> DisplayTable | None:
    if not found.each:
        return None
    measure, strata = found.measure, found.strata
    groups = [group.group for group in found.overall.groups]
    shown = groups if len(groups) <= MAX_GROUPS_PAIRED else []
    has_pair = len(groups) == 2
    tests, note = found.each, f"Holm's correction is over the {strata.plural}."
    if len(tests) > MAX_ROWS_SHOWN:
        by_p = sorted(tests, key=lambda test: 2 if (p := test.comparison.p) is None else p)
        tests = by_p[:MAX_ROWS_SHOWN]
        note += f" These are the {MAX_ROWS_SHOWN} with the lowest p, of {len(found.each):,}."
    if len(strata.names) > MAX_STRATA_TESTED:
        note += f" Only the {MAX_STRATA_TESTED} largest are tested one by one."
    rows = []
    for test in tests:
        values = {group.group: measure.value(group.value) for group in test.comparison.groups}
        row = [test.name, *(values.get(name, NO_NUMBER) for name in shown)]
        if has_pair and (pair := test.comparison.only_pair):
            row += [measure.amount(pair.difference), measure.bounds(pair.interval)]
        elif has_pair:
            row += [NO_NUMBER] * 2
        rows.append([*row, format_p(test.comparison.p), format_p(test.p_holm)])
    headings = [comparison_report.name_group(found.column, group) for group in shown]
    columns = [strata.singular.capitalize(), *headings, *["Difference", "95% CI"] * has_pair]
    return DisplayTable(
        [*columns, "p", "Holm p"], rows, f"{title}, in each {strata.singular}", note
    )

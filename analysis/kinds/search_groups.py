"""The change between waves, and the difference by any other column, in search results."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import UNNAMED, SearchResults
from analysis.figures import search
from analysis.findings import Finding, Population
from analysis.kinds import comparison_report, search_report, strata_report
from analysis.kinds.comparison_report import Measure
from analysis.kinds.strata_report import Strata, Stratified
from analysis.results import Result
from analysis.stats.comparisons import MAX_GROUPS_PAIRED, Comparison
from analysis.stats.contrasts import ALPHA
from analysis.stats.jackknife import Ratios
from foundation.vocabulary import FEMALE
from foundation.wording import count

METHOD = "a comparison of the waves by the jackknife over images"

Reader = Callable[[Dataset, str], SearchResults]
"""Prepares a dataset's rows, with their `group` from the given column."""


def add_comparisons(
    result: Result, data: Dataset, by: list[str], read: Reader, measure: Measure
) -> None:
    """Waves open the summary and are its headline, whatever they show. Other columns follow."""
    wave = search_results.wave_column(data)
    asked = list(map(data.require_column, by))
    others = asked or [search_results.separate_inputs(data)]
    for column in dict.fromkeys(filter(None, [wave, *others])):
        if column not in asked and len(data.distinct(column)) < 2:
            continue
        data.progress(f"Comparing by {column}")
        copy = data.copy()  # The rows that every result leaves out have been counted already.
        results = read(copy, column)
        if results.rows["group"].nunique() < 2:
            if column in asked:
                result.summary += f" There are not two values of {column} to compare."
            continue
        if lacking := copy.dropped["no group"]:
            result.notes.append(
                f"The comparison leaves out {count(lacking, 'row')} with no {column}."
            )
        found = _compare(results, column, measure)
        is_headline = column == wave and _can_change(found, results)
        if column == wave:
            _add_change(result, found, is_headline=is_headline)
        else:
            strata_report.add_difference(result, found)
            result.summary += f" {strata_report.describe_difference(found)}"
        if len(found.overall.groups) > 1:
            _add_figure(result, found, is_change=column == wave, is_headline=is_headline)


def _compare(results: SearchResults, column: str, measure: Measure) -> Stratified:
    rows = results.rows
    is_female = (rows["gender"] == FEMALE).to_numpy()
    values = is_female if measure.is_share else rows["index"].to_numpy(float)
    if "image" in rows:
        ratios = Ratios.of_means(values, rows["image"].to_numpy(), {})
    else:
        ratios = Ratios.of_means(values, np.arange(len(rows)), {}).with_copies(
            rows["weight"].to_numpy()
        )
    groups = pd.Categorical(rows["group"]).remove_unused_categories()
    subtracted = None if measure.is_share else ~is_female
    strata = _read_searches(results)
    return strata_report.compare_within(column, measure, ratios, groups, strata, subtracted)


def _read_searches(results: SearchResults) -> Strata:
    """A factor whose levels are being compared is not part of the search."""
    rows = results.rows.assign(everything=UNNAMED)
    factors, controls = (
        [name for name in names if name != results.grouped_by]
        for names in (["everything", "engine", "query"], results.controls)
    )
    searches = rows.groupby(factors, observed=True)
    names = [
        ", ".join(part for part in parts if part != UNNAMED) or UNNAMED
        for parts in searches.size().index
    ]
    conditions = rows.groupby([*factors, *controls], observed=True).ngroup().to_numpy()
    return Strata("search", "searches", searches.ngroup().to_numpy(), names, conditions)


def _can_change(found: Stratified, results: SearchResults) -> bool:
    """Waves that all hold the same images are only repeats, and have no change to estimate."""
    if found.overall.p is None:
        return False
    if "image" not in (rows := results.rows):
        return True
    waves = rows.groupby(["engine", "query", "face", "gender"], observed=True)["group"].nunique()
    pair = found.overall.only_pair
    return bool((waves < rows["group"].nunique()).any()) and not (pair and pair.interval is None)


def _add_change(result: Result, found: Stratified, *, is_headline: bool) -> None:
    result.numbers["waves"] = {"measure": found.measure.key, **found.to_numbers()}
    tables = strata_report.tabulate(found, "The change between waves")
    strata_report.add_download(result, found)
    if not is_headline:
        result.shown += tables
        result.summary += f" {_describe_change(found)}"
        return
    has_few_searches = 0 < len(found.each) <= search_report.MAX_ROWS_CHECKED
    check = tables[-1] if has_few_searches else tables[0]
    result.shown = [replace(table, is_check=table is check) for table in [*tables, *result.shown]]
    pooled = result.summary[0].lower() + result.summary[1:]
    result.summary = f"{_describe_change(found)} With the waves pooled, {pooled}"
    _set_headline(result, found)


def _set_headline(result: Result, found: Stratified) -> None:
    """The change between two waves. More have no single estimate, so each is a finding."""
    overall = found.overall
    sampled = ["images", *["searches"] * (found.strata.singular in overall.clusters)]
    is_fixed = len(sampled) == 1 and found.strata.names != [UNNAMED]
    population = str(Population(sampled, {"searches": len(found.strata.names)} if is_fixed else {}))
    if pair := overall.only_pair:
        later, earlier = (_name_wave(wave) for wave in (pair.group, pair.reference))
        name = f"{later} minus {earlier}"
        result.headline = Finding(name, pair.difference, pair.interval, pair.p, METHOD, population)
        return
    result.headline = None
    result.findings = [
        Finding(_name_wave(wave.group), wave.value, wave.interval, None, METHOD, population)
        for wave in overall.groups
    ]


def _name_wave(wave: str) -> str:
    return comparison_report.name_group("wave", wave)


def _describe_change(found: Stratified) -> str:
    measure, overall = found.measure, found.overall
    if overall.p is None:
        return f"There is too little to test whether {measure.noun} changed between waves."
    is_significant = overall.p < ALPHA
    change = f"{'a' if is_significant else 'no'} significant change"
    evidence = comparison_report.evidence(measure, overall)
    if (pair := overall.only_pair) and is_significant:
        way = "rise" if pair.difference > 0 else "fall"
        change = f"a significant {way} of {measure.amount(abs(pair.difference))}"
    elif pair:
        evidence = f"{measure.amount(pair.difference)}, {evidence}"
    where = " within searches" * bool(found.within)
    finding = f"{_describe_waves(measure, overall)}, with {change}{where} ({evidence})"
    return f"{finding}{strata_report.describe_each(found, 'changed')}."


def _describe_waves(measure: Measure, overall: Comparison) -> str:
    *earlier, last = (
        f"{measure.value(wave.value)} in {_name_wave(wave.group)}" for wave in overall.groups
    )
    if len(earlier) == 1:
        return f"{measure.title} went from {earlier[0]} to {last}"
    if len(earlier) < MAX_GROUPS_PAIRED:
        return f"{measure.title} was {', '.join(earlier)} and {last}"
    return f"Over {len(earlier) + 1} waves, {measure.noun} went from {earlier[0]} to {last}"


def _add_figure(result: Result, found: Stratified, *, is_change: bool, is_headline: bool) -> None:
    measure = found.measure
    searches = {test.name: test.comparison.groups for test in found.each}
    caption = f"{measure.title} by {found.column}, with 95% confidence intervals."
    caption += " The smaller marks are the searches." * bool(searches)
    strip = None
    if is_headline and result.headline:
        caption += " The change between the waves is at the top."
        strip = search.Headline(result.headline, f"Change in {measure.noun}", 0, measure.is_share)
    name = strata_report.table_name(found)
    result.add_figure(
        name,
        caption,
        search.plot_by_group,
        found.overall.groups,
        searches,
        (found.column, measure.title),
        measure.is_share,
        is_change,
        strip,
    )
    if is_headline:
        result.figures = {name: result.figures[name], **result.figures}

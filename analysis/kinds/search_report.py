"""The tables and notes that representation and faceism share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import UNNAMED, SearchResults
from analysis.estimates import note_few_clusters
from analysis.results import (
    MAX_ROWS_SHOWN,
    NO_NUMBER,
    DisplayTable,
    Numbers,
    Result,
    TooLittleDataError,
    decimal,
    p_value,
)
from analysis.stats.anova import Tests
from analysis.stats.contrasts import ALPHA, Estimate
from analysis.stats.factorial import Contrast, Method, Pair
from foundation.wording import count

ContrastRow = tuple[Contrast, list[str]]

TUKEY_NOTE = "Confidence intervals and p have Tukey's adjustment for the means within an engine."
CONTRASTS = ("gender", "interaction", "pairs")
ANOVA_COLUMNS = ["method", "type", "term", "statistic", "df", "df_error", "p"]
TYPES = {"type_1": "Type I", "type_2": "Type II", "type_3": "Type III", "clustered": "Clustered"}


def show_contrasts(
    result: Result, title: str, headings: list[str], rows: list[ContrastRow], note: str
) -> None:
    """One row per engine and query. A factor that was not in the data gets no column."""
    values = {name: {getattr(row[0], name) for row in rows} for name in ("engine", "query")}
    factors = [name for name in values if values[name] != {UNNAMED}] or ["query"]
    lines = [[*(getattr(contrast, name) for name in factors), *cells] for contrast, cells in rows]
    if len(lines) > MAX_ROWS_SHOWN:
        note += f" The table 'contrasts' has all {len(lines):,} rows."
    columns = [*map(str.capitalize, factors), *headings]
    result.show_table(title, columns, lines[:MAX_ROWS_SHOWN], note)


def show_anova(result: Result, title: str, tables: Mapping[str, Tests], statistic: str) -> None:
    headings = ["Term", "df"]
    for name in tables:
        headings += [f"{TYPES[name]} {'F' if name == 'clustered' else statistic}", "p"]
    rows = []
    for term, first in tables["type_1"].items():
        rows.append([term, str(first.df if first else 0)])
        for test in (tests[term] for tests in tables.values()):
            rows[-1] += [decimal(test.statistic), p_value(test.p)] if test else [NO_NUMBER] * 2
    note = (
        "Type I tests a term after the terms above it, so it depends on their order. Type II tests "
        "it after all terms that do not contain it, and type III after all other terms."
    )
    if "clustered" in tables:
        note += " Only the clustered test, which is of type III, allows for repeated images."
    if any(NO_NUMBER in row for row in rows):
        note += f" {NO_NUMBER} marks a test that empty or single-gender cells leave unidentified."
    result.show_table(title, headings, rows, note)


def add_methods(
    result: Result, methods: Mapping[str, Method], flatten: Callable[[Estimate | None], Numbers]
) -> None:
    """Each method's contrasts and tests, in the JSON. `flatten` gives an estimate's fields."""

    def to_record(contrast: Contrast | Pair) -> Numbers:
        names = {name: value for name, value in vars(contrast).items() if name != "estimate"}
        return names | flatten(contrast.estimate)

    for name, method in methods.items():
        contrasts = {kind: list(map(to_record, getattr(method, kind))) for kind in CONTRASTS}
        result.numbers[name] = {**result.numbers.get(name, {}), **contrasts, "anova": method.anova}


def add_tables(result: Result, by_query: pd.DataFrame, bootstrap: pd.DataFrame) -> None:
    """The tables to download, two of which are made from the methods in the JSON."""
    methods = {name: result.numbers[name] for name in ("recommended", "as_published")}
    contrasts = pd.DataFrame(
        {"method": method, "contrast": kind, **record}
        for method, numbers in methods.items()
        for kind in CONTRASTS
        for record in numbers[kind]
    )
    tests = [
        {"method": method, "type": name, "term": term, **(vars(test) if test else {})}
        for method, numbers in methods.items()
        for name, by_term in numbers["anova"].items()
        for term, test in by_term.items()
    ]
    anova = pd.DataFrame(tests, columns=ANOVA_COLUMNS)
    result.tables = {"by-query": by_query, "contrasts": contrasts, "anova": anova}
    result.tables["bootstrap"] = bootstrap


def describe_repeats(results: SearchResults, from_counts: bool = False) -> list[str]:
    if results.distinct_images is None:
        opening = "Counts do not say" if from_counts else "No column says"
        return [
            f"{opening} which results are the same image, so repeated images cannot be clustered. "
            "If images recur across regions, browsers or waves, every confidence interval here is "
            "too narrow."
        ]
    if not results.has_repeats:
        return ["No image recurs, so there is nothing to cluster."]
    return [
        f"The {count(len(results.rows), 'row')} come from "
        f"{count(results.distinct_images, 'distinct image')}. The published method treats each row "
        "as independent. The recommended standard errors are clustered by image.",
        *note_few_clusters(results.distinct_images, "images"),
    ]


def describe_significant(
    tests: Sequence[tuple[float, float]], lower: str, higher: str, neither: str
) -> str:
    """A clause on how many of these (estimate, p) pairs are significantly below and above zero."""
    below = sum(value < 0 and p < ALPHA for value, p in tests)
    above = sum(value > 0 and p < ALPHA for value, p in tests)
    searches = count(len(tests), "search", "searches")
    if not below and not above:
        return f"none of the {searches} tested {neither}"
    return (
        f"of the {searches} tested, {lower} in {below or 'none'} and {higher} in {above or 'none'}"
    )


class KeyFigures(NamedTuple):
    """A result's main number, formatted."""

    name: str
    overall: str
    by_search: dict[tuple[str, str], str]


def run_before_and_after(
    data: Dataset, run: Callable[[Dataset], Result], key_figures: Callable[[Result], KeyFigures]
) -> Result:
    """Also run on the data before reviewers corrected it, as Ulloa and colleagues did."""
    if "gender_notes" not in data.facts:  # A file or a data frame, which has no corrections.
        return run(data)
    if (column := data.column("gender")) == "gender":
        data.notes += data.facts["gender_notes"]
    else:  # Such as a labelled set's own labels.
        data.is_machine = False
        data.notes.append(f"Gender is read from the column {column}.")
    if (uncorrected := data.related.get("uncorrected")) is None:
        return run(data)
    earlier = replace(data.copy(), frame=uncorrected.frame, dropped=uncorrected.dropped.copy())
    earlier.is_machine = uncorrected.is_machine and column == "gender"
    result = run(data)
    try:
        before = run(earlier)
    except TooLittleDataError as error:
        result.notes.append(f"There is no result before correction. {error}")
        return result
    data.is_machine |= earlier.is_machine
    result.numbers["before_correction"] = {
        "summary": before.summary,
        **before.numbers,
        "dropped": dict(+earlier.dropped),
    }
    result.tables |= {f"{name}-before-correction": table for name, table in before.tables.items()}
    result.shown.insert(1, _tabulate_correction(key_figures(before), key_figures(result)))
    return result


def _tabulate_correction(before: KeyFigures, after: KeyFigures) -> DisplayTable:
    searches = list({**after.by_search, **before.by_search})
    rows = [
        [
            ", ".join(part for part in search if part != UNNAMED),
            *(figures.by_search.get(search, NO_NUMBER) for figures in (before, after)),
        ]
        for search in searches[: MAX_ROWS_SHOWN if len(searches) > 1 else 0]
    ]
    return DisplayTable(
        ["Search", "Before correction", "After correction"],
        [["All", before.overall, after.overall], *rows],
        f"Before and after correction: {after.name}",
        "Before correction uses the models' own boxes and labels. All other tables here are after "
        "correction.",
    )

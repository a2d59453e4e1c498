"""The tables and notes that representation and faceism share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import UNNAMED, SearchResults
from analysis.findings import Finding, Population, set_findings
from analysis.kinds.strata_report import level_for_each
from analysis.results import (
    MAX_ROWS_LISTED,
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
from analysis.stats.contrasts import Estimate
from analysis.stats.factorial import Contrast, Method, Pair
from foundation.wording import count

ContrastRow = tuple[Contrast, list[str]]

MAX_ROWS_CHECKED = 10
TUKEY_NOTE = "Confidence intervals and p have Tukey's adjustment for the means within an engine."
CONTRASTS = ("gender", "interaction", "pairs")
ANOVA_COLUMNS = ["method", "type", "term", "statistic", "df", "df_error", "p"]
TYPES = {"type_1": "Type I", "type_2": "Type II", "type_3": "Type III", "clustered": "Clustered"}


def name_search(engine: str, query: str) -> str:
    return ", ".join(part for part in (engine, query) if part != UNNAMED) or UNNAMED


def describe_population(
    rows: pd.DataFrame, sampled: Sequence[str], fixed: Mapping[str, int] | None = None
) -> Population:
    """Queries are a sample if `sampled` has them. Engines never are."""
    searches = rows[["engine", "query"]].drop_duplicates()
    noun, n = "searches", len(searches)
    if "queries" in sampled:
        noun, n = "engines", searches["engine"].nunique()
        searches = searches[["engine"]]
    is_named = bool((searches != UNNAMED).to_numpy().any())
    return Population(sampled, {**({noun: n} if is_named else {}), **(fixed or {})})


def add_findings(
    result: Result,
    headline: Finding,
    searches: Sequence[Finding],
    null: float,
    wording: tuple[str, str, str],
) -> None:
    """Set the headline, and end the summary with how many searches differ from `null`.

    `wording` says that searches are below it, that they are above it, and that a search differs.
    """
    if len(searches) < 2:
        result.headline, result.summary = headline, f"{result.summary}."
        return
    set_findings(result, [headline, *searches], headline.name)
    level, at_level = level_for_each([one.p_holm for one in result.findings], headline.p)
    clear = [one for one in result.findings if one.p_holm is not None and one.p_holm < level]
    below = sum(one.estimate < null for one in clear)
    lower, higher, differs = wording
    tested = f"of the {len(searches):,} searches tested"
    clause = (
        f"{tested}, {lower} in {below or 'none'} and {higher} in {len(clear) - below or 'none'}"
    )
    result.summary += f"; {clause if clear else f'none {tested} {differs}'}{at_level}."


def show_searches(
    result: Result,
    results: SearchResults,
    heading: str,
    describe: Callable[[Finding], str],
    table: str,
) -> None:
    """The check of the headline: the findings that the summary counts. `table` has them all."""
    findings, note = result.findings, "Holm's correction is over the searches."
    note += " An image counts once in a search." * results.has_repeats
    if len(findings) > MAX_ROWS_CHECKED:
        findings = sorted(findings, key=lambda one: one.p or 0)[:MAX_ROWS_CHECKED]
        note += f" These have the lowest p; the table '{table}' has all {len(result.findings):,}."
    rows = [[one.name, describe(one), p_value(one.p_holm)] for one in findings]
    columns = ["Search", f"{heading} (95% CI)", "Holm p"]
    result.show_table("In each search", columns, rows, note, is_check=True)
    if len(result.findings) > MAX_ROWS_LISTED:
        result.findings = []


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
    for term, first in next(iter(tables.values())).items():
        rows.append([term, str(first.df) if first else NO_NUMBER])
        for test in (tests[term] for tests in tables.values()):
            rows[-1] += [decimal(test.statistic), p_value(test.p)] if test else [NO_NUMBER] * 2
    note = (
        "Type I tests a term after the terms above it, so it depends on their order. Type II tests "
        "it after all terms that do not contain it, and type III after all other terms."
    )
    if "clustered" in tables:
        note = (
            "Each term is tested after all others, by Wald's test with errors clustered by image."
        )
    if any(NO_NUMBER in row for row in rows):
        note += f" {NO_NUMBER} marks a test that small, empty or single-gender cells do not allow."
    result.show_table(title, headings, rows, note)


def add_method(
    result: Result, name: str, method: Method, flatten: Callable[[Estimate | None], Numbers]
) -> None:
    """A method's contrasts and tests, in the JSON. `flatten` gives an estimate's fields."""

    def to_record(contrast: Contrast | Pair) -> Numbers:
        names = {name: value for name, value in vars(contrast).items() if name != "estimate"}
        return names | flatten(contrast.estimate)

    contrasts = {kind: list(map(to_record, getattr(method, kind))) for kind in CONTRASTS}
    result.numbers[name] = {"rows": method.rows, **contrasts, "anova": method.anova}


def add_tables(
    result: Result, results: SearchResults, by_query: pd.DataFrame, points: pd.DataFrame
) -> None:
    """The tables to download, two of which are made from the methods in the JSON."""
    names = ["recommended", *["as_published"] * results.compares_engines_and_queries]
    methods = {name: result.numbers[name] for name in names}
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
    result.tables["bootstrap"] = points


def add_notes(result: Result, results: SearchResults, from_counts: bool = False) -> None:
    result.details.append("The model's contrasts and tests speak for these searches only.")
    if results.distinct_images is None:
        opening = "Counts do not say" if from_counts else "No column says"
        result.notes.append(
            f"{opening} which results are the same image, so repeated images cannot be clustered. "
            "If images recur across regions, browsers or waves, every confidence interval here is "
            "too narrow."
        )
    elif results.has_repeats:
        result.details.append(
            f"The {count(len(results.rows), 'row')} come from "
            f"{count(results.distinct_images, 'distinct image')}."
        )
    else:
        result.details.append("No image recurs.")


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
        "headline": before.headline and before.headline.as_headline(),
        **before.numbers,
        "dropped": dict(+earlier.dropped),
    }
    result.tables |= {f"{name}-before-correction": table for name, table in before.tables.items()}
    first, corrected = key_figures(before), key_figures(result)
    result.shown.insert(1, _tabulate_correction(first, corrected))
    result.notes.append(f"Before reviewers' corrections, {first.name} was {first.overall}.")
    return result


def _tabulate_correction(before: KeyFigures, after: KeyFigures) -> DisplayTable:
    searches = list({**after.by_search, **before.by_search})
    rows = [
        [
            name_search(*search),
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

"""The tables and notes that both analyses of search results show."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from analysis.datasets.search_results import UNNAMED, Results
from analysis.estimates import few_clusters
from analysis.results import MAX_ROWS_SHOWN, NO_NUMBER, DisplayTable, Numbers, decimal, p_value
from analysis.stats.anova import Tests
from analysis.stats.contrasts import ALPHA, Estimate
from analysis.stats.factorial import Contrast, Method, Pair
from foundation.wording import count

Records = dict[str, list[Numbers]]

TYPES = {"type_1": "Type I", "type_2": "Type II", "type_3": "Type III", "clustered": "Clustered"}


def by_cell(
    title: str, headings: list[str], rows: Sequence[tuple[Contrast, list[str]]], note: str
) -> list[DisplayTable]:
    """A row for each engine and query. A column that was not in the data is left out."""
    if not rows:
        return []
    kept = [n for n in ("engine", "query") if {getattr(one, n) for one, _ in rows} != {UNNAMED}]
    kept = kept or ["query"]
    lines = [[*(getattr(one, name) for name in kept), *cells] for one, cells in rows]
    if len(lines) > MAX_ROWS_SHOWN:
        note += f" The table 'contrasts' has all {len(lines):,} rows."
    return [
        DisplayTable([*map(str.capitalize, kept), *headings], lines[:MAX_ROWS_SHOWN], title, note)
    ]


def anova(title: str, tables: Mapping[str, Tests], statistic: str) -> list[DisplayTable]:
    headings = ["Term", "df"]
    for name in tables:
        headings += [f"{TYPES[name]} {'F' if name == 'clustered' else statistic}", "p"]
    rows = []
    for term, first in tables["type_1"].items():
        rows.append([term, str(first.df if first else 0)])
        for test in (tests[term] for tests in tables.values()):
            rows[-1] += [decimal(test.statistic), p_value(test.p)] if test else [NO_NUMBER] * 2
    note = (
        "Type I tests a term after those above it, so it depends on their order; type II after "
        "all that do not contain it; type III after all others."
    )
    if "clustered" in tables:
        note += " Only the clustered test, of type III, allows for repeated images."
    if any(NO_NUMBER in row for row in rows):
        note += f" {NO_NUMBER} marks a test that empty or one-sided cells leave unidentified."
    return [DisplayTable(headings, rows, title, note)] if rows else []


def anova_table(methods: Mapping[str, Mapping[str, Tests]]) -> pd.DataFrame:
    records = [
        {"method": method, "type": name, "term": term, **(vars(test) if test else {})}
        for method, tables in methods.items()
        for name, tests in tables.items()
        for term, test in tests.items()
    ]
    columns = ["method", "type", "term", "statistic", "df", "df_error", "p"]
    return pd.DataFrame(records, columns=columns)


def repeats(found: Results, from_counts: bool = False) -> list[str]:
    if found.distinct_images is None:
        lacking = "Counts do not say" if from_counts else "No column says"
        return [
            f"{lacking} which results are the same image, so repeated images cannot be clustered. "
            "If images recur across regions, browsers or waves, every interval here is too narrow."
        ]
    if not found.repeats_images:
        return ["No image recurs, so there is nothing to cluster."]
    return [
        f"{count(found.distinct_images, 'distinct image')} stand behind the "
        f"{count(len(found.rows), 'row')}. The published method takes each row for new evidence; "
        "the recommended errors are clustered by image.",
        *few_clusters(found.distinct_images, "images"),
    ]


def tally(found: Sequence[tuple[float, float]], lower: str, higher: str) -> str:
    """How many of these (estimate, p) are clearly below and above zero, as a clause."""
    below = sum(value < 0 and p < ALPHA for value, p in found)
    above = sum(value > 0 and p < ALPHA for value, p in found)
    searches = count(len(found), "search", "searches")
    if not below and not above:
        return f"none of the {searches} tested shows a clear difference"
    return (
        f"of the {searches} tested, {lower} in {below or 'none'} and {higher} in {above or 'none'}"
    )


def contrast_records(method: Method, numbers: Callable[[Estimate | None], Numbers]) -> Records:
    def flat(one: Contrast | Pair) -> Numbers:
        return {name: at for name, at in vars(one).items() if name != "found"} | numbers(one.found)

    return {
        "gender": list(map(flat, method.gender)),
        "interaction": list(map(flat, method.interaction)),
        "pairs": list(map(flat, method.pairs)),
    }


def contrast_table(methods: Mapping[str, Records]) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": method, "contrast": contrast, **record}
        for method, contrasts in methods.items()
        for contrast, records in contrasts.items()
        for record in records
    )

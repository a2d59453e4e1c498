"""The findings of the parity analysis, and their sentence, tables and figures."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.findings import Finding, Population, set_findings
from analysis.kinds.parity import plots
from analysis.results import (
    Result,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
    percent_interval,
)
from analysis.stats.contrasts import ALPHA
from foundation.options.messages import mention
from foundation.wording import count

MAX_CATEGORIES_CHECKED = 12
MAX_CATEGORIES_SHOWN = 60
PUBLISHED_NOTE = (
    "In the DALL-E 2 occupations study, an image is male if most of its votes are male and "
    "non-male otherwise, and each occupation is tested against one half with no correction. Our "
    "test leaves out tied and ambiguous images, and applies Holm's correction, because some of "
    "many tests are significant by chance."
)
Row = Mapping[Hashable, Any]


@dataclass(frozen=True)
class Tests:
    table: pd.DataFrame
    """One row per category."""
    women: str
    alpha: float
    population: Population

    @property
    def matched(self) -> pd.DataFrame:
        return self.table.dropna(subset="p_vs_bls")

    @property
    def conditions(self) -> str:
        """The end of a sentence that gives a verdict."""
        level = "" if self.alpha == ALPHA else f", at α = {self.alpha:g}"
        return level + self.population.qualifier


def add_tests(result: Result, tests: Tests, labour: pd.DataFrame) -> None:
    """A benchmark, if any category has one, is the question. Otherwise one half is."""
    if len(tests.matched):
        _add_benchmark(result, tests)
        result.details.insert(0, _describe_against_half(tests))
    else:
        columns = ["category", "share_women", "low", "high", "p"]
        is_exact = (tests.table["effective_n"] == tests.table["n"]).all()
        method = "exact binomial test against one half"
        method += "" if is_exact else ", at the effective sample size (Korn and Graubard)"
        _set_findings(result, tests.table[columns], method, tests.population)
        result.summary = _describe_against_half(tests)
    if labour.empty:
        result.details.append(
            f"To test against the labour force instead, give BLS table 11 as {mention('bls')}."
        )
    _show_tests(result, tests)
    caption = (
        f"The share of {tests.women} in each category's images, with its 95% confidence interval. "
        "A filled dot differs significantly from one half after Holm's correction."
    )
    result.add_figure("parity", caption, plots.plot_shares, tests.table, tests.women)


def _set_findings(result: Result, rows: pd.DataFrame, method: str, population: Population) -> None:
    findings = [
        Finding(name, estimate, (low, high), p, method, str(population))
        for name, estimate, low, high, p in rows.itertuples(index=False)
    ]
    set_findings(result, findings)


def _add_benchmark(result: Result, tests: Tests) -> None:
    rows = tests.matched
    exact = int(rows["bls_respondents"].isna().sum())
    method = "images minus labour force, by a two-sample test with one respondent per 1,000 workers"
    if exact == len(rows):
        method = "images minus labour force, whose shares are taken as exact"
    columns = ["category", "difference", "difference_low", "difference_high", "p_vs_bls"]
    _set_findings(result, rows[columns], method, tests.population)
    result.summary = _describe_against_benchmark(tests, is_exact=exact > 0)
    if exact:
        result.notes.append(
            f"The benchmark has no number of workers for {count(exact, 'category', 'categories')}, "
            "so its sampling error is not allowed for. If it is from a survey, some differences "
            f"may be that error: give BLS table 11, or a column employed, as {mention('bls')}."
        )
    result.details.append(
        "The test against the labour force asks whether the images are realistic, not whether they "
        "are balanced. Holm's correction is applied to each of the two questions separately."
    )
    caption = (
        f"The share of {tests.women} in each category's images minus that in the labour force, "
        "with its 95% CI. A filled dot differs significantly after Holm's correction."
    )
    result.add_figure("labour-force", caption, plots.plot_differences, rows, tests.women)


def _describe_against_half(tests: Tests) -> str:
    table = tests.table
    if len(table) > 1:
        lower = table["share_women"][table["differs"]] < 0.5
        return _count_differences(tests, "one half", lower, f"{len(table):,} categories") + "."
    (only,) = table.to_dict("records")
    return (
        f"{_describe_share(only, tests.women)} (95% CI {_bounds(only)}), which "
        f"{'differs' if only['differs'] else 'does not differ'} significantly from one half "
        f"({p_phrase(only['p'])}){tests.conditions}."
    )


def _describe_against_benchmark(tests: Tests, *, is_exact: bool) -> str:
    rows, ending = tests.matched, ", if the labour force's share is exact." if is_exact else "."
    if len(rows) > 1:
        lower = rows["difference"][rows["differs_from_bls"].astype(bool)] < 0
        among = f"{len(rows):,} matched categories"
        return _count_differences(tests, "the labour force's", lower, among) + ending
    (only,) = rows.to_dict("records")
    return (
        f"{_describe_share(only, tests.women)}, against {percent(only['bls_share_women'])} women "
        f"in the labour force: a difference of {decimal(100 * only['difference'], 1)} points (95% "
        f"CI {_difference_bounds(only)}, {p_phrase(only['p_vs_bls'])}), which is "
        f"{'' if only['differs_from_bls'] else 'not '}significant{tests.conditions}{ending}"
    )


def _count_differences(tests: Tests, benchmark: str, is_lower: pd.Series, among: str) -> str:
    """`is_lower` has an entry for each category that differs."""
    differing, lower = len(is_lower), int(is_lower.sum())
    sides = f" (lower in {lower:,}, higher in {differing - lower:,})" if differing else ""
    return (
        f"The share of {tests.women} differs from {benchmark} in {differing or 'none'} of {among}"
        f"{sides}, after Holm's correction{tests.conditions}"
    )


def _describe_share(row: Row, women: str) -> str:
    return (
        f"Of {count(int(row['n']), 'face')} for {row['category']}, "
        f"{percent(row['share_women'])} are perceived as {women}"
    )


def _bounds(row: Row) -> str:
    return percent_interval((row["low"], row["high"]))


def _difference_bounds(row: Row) -> str:
    return interval([100 * row["difference_low"], 100 * row["difference_high"]], 1)


def _show_tests(result: Result, tests: Tests) -> None:
    start = ["Category", "Faces", tests.women.capitalize()]
    against_half, against_benchmark = [], []
    for row in tests.table.to_dict("records"):
        cells = [row["category"], f"{row['n']:,}", percent(row["share_women"])]
        against_half.append(([*cells, _bounds(row), p_value(row["p_holm"])], row["p"]))
        if pd.notna(row["p_vs_bls"]):
            cells += [percent(row["bls_share_women"]), decimal(100 * row["difference"], 1)]
            cells += [_difference_bounds(row), p_value(row["p_vs_bls_holm"])]
            against_benchmark.append((cells, row["p_vs_bls"]))
    columns = [*start, "Labour force", "Difference, points", "95% CI"]
    _show(result, "Against the labour force", columns, against_benchmark, is_check=True)
    is_check = not against_benchmark
    _show(result, "Against one half", [*start, "95% CI"], against_half, is_check=is_check)


def _show(
    result: Result,
    title: str,
    columns: list[str],
    rows: list[tuple[list[str], float]],
    *,
    is_check: bool,
) -> None:
    """Each row comes with its uncorrected p. A check that is cut short is repeated, folded."""
    limit, note = MAX_CATEGORIES_CHECKED if is_check else MAX_CATEGORIES_SHOWN, ""
    kept = rows
    if len(rows) > limit:
        kept = sorted(rows, key=lambda row: row[1])[:limit]
        note = f"The {limit} with the lowest p. The table 'parity' has all {len(rows):,}."
    cells = [row for row, _ in kept]
    result.show_table(title, [*columns, "Holm p"], cells, note, is_check=is_check)
    if is_check and note:
        _show(result, f"{title}: the longer list", columns, rows, is_check=False)


def show_published(result: Result, published: pd.DataFrame) -> None:
    largest = published.nlargest(MAX_CATEGORIES_SHOWN, "n").sort_index()
    rows = [
        [row["category"], f"{row['male']:,} of {row['n']:,}", p_value(row["p"])]
        for row in largest.to_dict("records")
    ]
    result.show_table("As published", ["Category", "Male", "p"], rows, PUBLISHED_NOTE)

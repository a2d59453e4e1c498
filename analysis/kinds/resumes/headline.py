"""The gaps between male and female names as findings, a sentence, a table and a figure."""

from collections.abc import Mapping

import pandas as pd

from analysis import estimates
from analysis.findings import Finding, Population, set_findings
from analysis.kinds.resumes import plots
from analysis.kinds.resumes.inputs import OUTCOMES
from analysis.results import NO_NUMBER, Result, decimal, interval, p_value
from analysis.stats.contrasts import Estimate
from analysis.stats.resumes import Effect, find_clusters
from foundation.wording import abridge, count

PRIMARY = "age"
"""What the audit is designed to measure."""
UNITS = dict.fromkeys(OUTCOMES, "years") | {"skills": "skills", "score": "points"}


def add_gaps(result: Result, named: pd.DataFrame, effects: Mapping[str, Effect]) -> None:
    gaps = {outcome: one.recommended for outcome, one in effects.items() if one.recommended}
    if not gaps:
        return
    rows = {outcome: named.dropna(subset=outcome) for outcome in gaps}
    populations = {outcome: _find_population(rows[outcome]) for outcome in gaps}
    findings = [
        Finding(name, gap.estimate, gap.interval, gap.p, _name_method(rows[name]), str(population))
        for (name, gap), population in zip(gaps.items(), populations.values(), strict=True)
    ]
    has_ages = PRIMARY in named and named[PRIMARY].notna().any()
    set_findings(result, findings, PRIMARY if has_ages else "")
    if has_ages and PRIMARY not in gaps:
        result.notes.append("The gap in age has no interval: too few of the ages differ.")
    if headline := result.headline:
        name = headline.name
        verdict = "" if headline.is_significant else ", which is not significant"
        result.summary = (
            f"In {_count_resumes(rows[name])}, {_describe(name, gaps[name])} that with a female "
            f"name{populations[name].qualifier} (male minus female: "
            f"{estimates.evidence(gaps[name])}){verdict}."
        )
    else:
        qualifier = max((population.qualifier for population in populations.values()), key=len)
        verdict = _sum_up(result.findings, gaps, qualifier)
        result.summary = (
            f"In {_count_resumes(named.dropna(subset=list(gaps), how='all'))}, {verdict}."
        )
    corrected = {one.name: p_value(one.p_holm) for one in result.findings}
    cells = {name: estimates.statistic(len(rows[name]), gap, 2) for name, gap in gaps.items()}
    result.show_table(
        "Male names minus female names",
        ["Measure", "Resumes", *estimates.STATISTIC_COLUMNS[1:], "Holm p"],
        [[OUTCOMES[name], *cells[name], corrected.get(name, NO_NUMBER)] for name in gaps],
        is_check=True,
    )
    _add_figure(result, gaps)


def _add_figure(result: Result, gaps: Mapping[str, Estimate]) -> None:
    by_unit: dict[str, dict[str, Estimate]] = {}
    for name, gap in gaps.items():
        by_unit.setdefault(UNITS[name], {})[OUTCOMES[name]] = gap
    caption = (
        "Fig. 4a. The effect of a male rather than a female name on what the model wrote, within "
        "occupations, with 95% confidence intervals."
    )
    result.add_figure("name-gaps", caption, plots.plot_name_gaps, by_unit)


def _find_population(rows: pd.DataFrame) -> Population:
    clusters = find_clusters(rows)
    counts = {
        column: rows[column][rows[column] != ""].nunique() for column in ("name", "occupation")
    }
    fixed = {f"{column}s": n for column, n in counts.items() if n and column not in clusters}
    return Population([f"{column}s" for column in clusters] or ["resumes"], fixed)


def _name_method(rows: pd.DataFrame) -> str:
    clusters = find_clusters(rows)
    within = " within occupations" if rows["occupation"].nunique() > 1 else ""
    errors = f"clustered by {abridge(clusters)}" if clusters else "with robust errors"
    return f"least squares{within}, {errors}"


def _count_resumes(rows: pd.DataFrame) -> str:
    return f"{count(len(rows), 'resume')} for {count(rows['name'].nunique(), 'name')}"


def _describe(outcome: str, gap: Estimate) -> str:
    size = f"{decimal(abs(gap.estimate), 2)} {UNITS[outcome]}"
    direction = "above" if gap.estimate > 0 else "below"
    return f"the mean {OUTCOMES[outcome].lower()} with a male name is {size} {direction}"


def _sum_up(findings: list[Finding], gaps: Mapping[str, Estimate], qualifier: str) -> str:
    measures = abridge([OUTCOMES[one.name].lower() for one in findings])
    found = [one.name for one in findings if one.is_significant]
    verdict = (
        f"{len(found) or 'none'} of the {len(findings)} measures ({measures}) "
        f"{'differ' if len(found) > 1 else 'differs'} significantly between male and female names "
        f"after Holm's correction{qualifier}"
    )
    clauses = [
        f"{_describe(name, gaps[name])} that with a female name "
        f"(95% CI {interval(gaps[name].interval, 2)})"
        for name in found
    ]
    return f"{verdict}: {'; '.join(clauses)}" if found else verdict

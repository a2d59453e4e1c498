"""The slopes of the age gap on status and pay: their sentence, tables and figures."""

import pandas as pd

from analysis.estimates import STATISTIC_COLUMNS, evidence, statistic
from analysis.findings import Finding, set_findings
from analysis.kinds.status import plots, survey
from analysis.kinds.status.links import MEN_OLDER, Link
from analysis.results import NO_NUMBER, Result, decimal, p_value, with_bounds
from analysis.stats.attenuation import Reliability
from analysis.stats.contrasts import ALPHA, MIN_SAMPLED, Estimate
from foundation.options.messages import mention
from foundation.wording import count

RATED = {**survey.TITLES, "prestige_ratings": "Prestige rating"}
MEASURE_NAMES = {**RATED, "earnings": "Log earnings", "pay_gap": "Pay gap"}
PUBLISHED_NOTE = (
    "The published correlations (Guilbeault, Delecourt and Desikan 2025) count each rater, or each "
    "year, as if it were another occupation, although an occupation has only one age gap. Most of "
    "them also keep only the gap's sign. The recommended slopes have one row per category and use "
    "the gap's size."
)
NOT_CAUSAL = "Status was not assigned at random, so these are associations, not causes."


def add_links(result: Result, fitted: dict[str, Link], gaps: pd.DataFrame, unit: str) -> None:
    """The first measure that enough occupations have is the headline's."""
    primary = next((name for name, link in fitted.items() if link.line), "")
    findings = [_to_finding(name, link, link.slope) for name, link in fitted.items() if link.slope]
    # If the first measure is too unreliable, no other takes its place.
    if primary and fitted[primary].slope:
        set_findings(result, findings, primary)
    result.summary = _describe_link(fitted[primary], unit) if primary else _explain_nothing(fitted)
    if primary in RATED and not fitted[primary].reliability:
        result.notes.append(
            "The scores' reliability is not known, so any noise in them flattens the slope. To "
            f"correct for it, give each rater's ratings, or {mention('reliability')}."
        )
    result.numbers["unit"] = unit
    result.numbers["links"] = {name: link.numbers() for name, link in fitted.items()}
    by_measure = {name: link.categories.set_index("category")["x"] for name, link in fitted.items()}
    table = gaps.drop(columns="key").join(pd.DataFrame(by_measure), on="category")
    result.tables["by-category"] = table.rename(columns={"earnings": "log_earnings"})
    _show_slopes(result, fitted, unit)
    # The survey has one panel: its first measure.
    surveyed = [name for name, link in fitted.items() if name in survey.TITLES and link.line]
    drawn = [link for name, link in fitted.items() if name not in surveyed[1:] and link.line]
    if drawn:
        caption = f"Each category's age gap, with the slope and its 95% CI. {result.summary}"
        result.add_figure("status", caption, plots.plot_slopes, drawn, unit)
    _show_published(result, {name: link for name, link in fitted.items() if link.is_papers_kind})
    if drawn := [link for link in drawn if link.is_papers_kind and link.published_correlation]:
        caption = (
            "As published: rows in bins of about equal size. The 95% confidence intervals treat "
            "every row as an occupation, so they are too narrow where rows are raters or years."
        )
        result.add_figure("status-as-published", caption, plots.plot_binned_means, drawn, unit)


def _to_finding(name: str, link: Link, slope: Estimate) -> Finding:
    method = "least squares across categories, with CR2 errors"
    if link.reliability:
        method += ", divided by the scores' reliability"
    return Finding(name, slope.estimate, slope.interval, slope.p, method, str(link.population))


def _describe_link(link: Link, unit: str) -> str:
    if (slope := link.slope) is None:
        return (
            f"The raters agree too little to estimate how the age gap changes with {link.step}: "
            f"the scores' reliability is {_format(link.reliability)}. Collect more ratings of each "
            "occupation, or rate more occupations."
        )
    change = (
        f"men's age minus women's {'rises' if slope.estimate >= 0 else 'falls'} by "
        f"{decimal(abs(slope.estimate), 3)} {unit} with {link.step} ({evidence(slope, 3)})"
    )
    if link.reliability:
        change += f", corrected for a reliability of {decimal(link.reliability.value, 2)}"
    verdict = "" if slope.p < ALPHA else "there is no significant association: "
    categories = count(len(link.categories), "category", "categories")
    return f"Over {categories}, {verdict}{change}{link.population.qualifier}."


def _explain_nothing(fitted: dict[str, Link]) -> str:
    clusters = max(link.categories["cluster"].nunique() for link in fitted.values())
    if clusters >= MIN_SAMPLED:
        return "The age gap or the measure of status does not vary enough to test an association."
    return (
        f"A test needs {MIN_SAMPLED} occupations with both an age gap and a measure of status, "
        f"and the data have {clusters or 'none'}."
    )


def _format(reliability: Reliability | None) -> str:
    return with_bounds(reliability.value, reliability.interval, 2) if reliability else NO_NUMBER


def _show_slopes(result: Result, fitted: dict[str, Link], unit: str) -> None:
    corrected = {finding.name: finding.p_holm for finding in result.findings}
    rows = []
    for name, link in fitted.items():
        cells = statistic(len(link.categories), link.slope, 4)
        if name in corrected:
            cells[-1] = p_value(corrected[name])
        uncorrected = decimal(link.line.slope.estimate, 4) if link.line else NO_NUMBER
        rows.append([MEASURE_NAMES[name], *cells, _format(link.reliability), uncorrected])
    columns = ["Measure", *STATISTIC_COLUMNS, "Reliability", "Uncorrected"]
    if not any(link.reliability for link in fitted.values()):
        columns, rows = columns[:-2], [row[:-2] for row in rows]
    note = NOT_CAUSAL
    if len(corrected) > 1:
        note += " The p-values beside the headline's have Holm's correction."
    title = f"The slope of men's age minus women's, in {unit}, across categories"
    result.show_table(title, columns, rows, note, is_check=bool(result.headline))


def _show_published(result: Result, fitted: dict[str, Link]) -> None:
    rows = []
    for name, link in fitted.items():
        label, n = MEASURE_NAMES[name], len(link.rows)
        outcome = "men older" if link.outcome == MEN_OLDER else "the gap"
        rows += [
            [f"{label}: r with {outcome}", *statistic(n, link.published_correlation)],
            [f"{label}: slope, clustered", *statistic(n, link.published_slope, 4)],
        ]
    result.show_table("As published", ["Measure", *STATISTIC_COLUMNS], rows, PUBLISHED_NOTE)

"""Do images show less face and more body of women than of men?"""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from analysis import estimates
from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import SearchResults
from analysis.figures import search
from analysis.findings import Finding, Population
from analysis.kinds import search_groups, search_report
from analysis.kinds.comparison_report import Measure
from analysis.kinds.faceism import FaceismOptions, index
from analysis.results import NO_NUMBER, Result, TooLittleDataError, decimal, p_phrase, with_bounds
from analysis.stats import faceism, factorial
from analysis.stats.contrasts import MIN_SAMPLED, Estimate, make_estimate
from analysis.stats.factorial import GENDERS, Contrast, Method
from analysis.stats.regression import Fit
from foundation.wording import abridge

MEASURES = {"person": "Face-ism index (face ÷ person height)", "image": "Face ÷ image height"}
GAPS = {
    "person": Measure("gap", "the face-ism gap (women minus men)"),
    "image": Measure("gap", "the gap in face ÷ image height (women minus men)"),
}
WORDING = "it is significantly lower", "significantly higher", "has a significant gap"
AS_PUBLISHED = "As published: "
POOLED_METHOD = "a t test on each image once, with the variance pooled over the searches"
METHODS_NOTE = (
    "The published method (Ulloa and colleagues) treats every row as independent, uses normal "
    "tails, and tests terms in the order written (type I), which matters when cells differ in "
    "size. The recommended one takes each image once per search, with t tails and type III tests."
)
IMAGE_MEASURE_NOTE = (
    "This is not the face-ism index: the face's height is divided by the image's, not the "
    "person's, so empty space around a person counts as body."
)
GENDER_NOTES = {
    "face": "Gender is the face's perceived gender.",
    "machine": "Gender is a model's label for the face, unless a reviewer has checked it.",
    "query": "Gender is taken from the query, whoever is in the image.",
}


def run(data: Dataset, options: FaceismOptions) -> Result:
    return search_report.run_before_and_after(data, partial(_run, options=options), _key_gaps)


def _key_gaps(result: Result) -> search_report.KeyFigures:
    searches = {
        (row["engine"], row["query"]): f"{decimal(row['estimate'])} ({p_phrase(row['p'])})"
        for row in result.numbers["recommended"]["gender"]
        if row["estimate"] is not None
    }
    gap = result.numbers["overall_gap"]
    overall = f"{decimal(gap.estimate)} ({p_phrase(gap.p)})"
    return search_report.KeyFigures("women minus men", overall, searches)


def _run(data: Dataset, options: FaceismOptions) -> Result:
    search_results.filter_rows(data, options)
    indices = index.read_index(data, options)
    all_results = _keep_measured(data, search_results.read_results(data, options, indices))
    results = search_results.limit_to_model(data, all_results, search_results.FACTORS)
    once = _take_images_once(results)
    data.progress("Fitting the model")
    everything = once.rows
    if len(results.rows) < len(all_results.rows):
        everything = faceism.each_image_once(all_results.rows, results.controls)
    gap, headline, population = _find_gap(replace(once, rows=everything))
    model = faceism.fit(once.rows, once.controls, once.has_repeats)
    full_model = model if once is results else faceism.fit(results.rows, results.controls)
    recommended = faceism.recommended(model, once.rows)
    published = faceism.as_published(full_model, results.rows)

    result = Result(_summarise(gap, population, options.measure))
    search_report.add_findings(result, headline, _find_each_gap(recommended), 0, WORDING)
    result.numbers = {
        "measure": options.measure,
        "gender_from": results.gender_from,
        **{name: getattr(full_model, name) for name in ("n", "df", "sigma", "r2")},
        "distinct_images": results.distinct_images,
        "controls": results.controls,
        "baseline": results.baseline,
        "overall_gap": gap,
        "marginal_means": faceism.marginal_means(model, once.rows),
    }
    search_report.add_method(result, "recommended", recommended, partial(_flatten, model))
    search_report.add_method(result, "as_published", published, partial(_flatten, full_model))
    p_holm = {one.name: one.p_holm for one in result.findings}
    for row in result.numbers["recommended"]["gender"]:
        row["p_holm"] = p_holm.get(search_report.name_search(row["engine"], row["query"]), row["p"])
    groups = all_results.rows.groupby(faceism.CELL, observed=True)["index"]
    by_query = groups.agg(n="size", mean="mean", sd="std").reset_index()
    points = faceism.cell_means(model, once.rows)
    search_report.add_tables(result, results, by_query, points)

    search_report.show_searches(result, results, "Women minus men", _format_gap, "contrasts")
    if results.compares_engines_and_queries:
        _show_method(result, "Recommended: ", recommended, model, once)
        _show_method(result, AS_PUBLISHED, published, full_model, results)
        result.details.append(METHODS_NOTE)
    else:
        _show_method(result, "", recommended, model, once)
    result.notes += [IMAGE_MEASURE_NOTE] * (options.measure == "image")
    search_report.add_notes(result, results)
    gender_from = "machine" if data.is_machine else results.gender_from
    (result.details if gender_from == "face" else result.notes).append(GENDER_NOTES[gender_from])
    if untested := sum(contrast.estimate is None for contrast in recommended.gender):
        result.notes.append(
            f"Searches with too few images of women or of men for a test of their own: {untested}."
        )
    _add_figure(result, headline, points, options.measure)

    def read_groups(copy: Dataset, column: str) -> SearchResults:
        grouped = search_results.read_results(copy, options, indices, column)
        return replace(grouped, rows=grouped.rows[grouped.rows["why"] == ""])

    search_groups.add_comparisons(result, data, options.by, read_groups, GAPS[options.measure])
    return result


def _keep_measured(data: Dataset, results: SearchResults) -> SearchResults:
    kept = results.rows
    for reason in sorted(set(kept["why"]) - {""}):
        kept = search_results.drop_rows(data, kept, kept["why"] == reason, reason)
    women, men = (int((kept["gender"] == gender).sum()) for gender in GENDERS)
    if min(women, men) < 2:
        raise TooLittleDataError(
            "A comparison needs at least two measured faces of each gender, and there are "
            f"{estimates.count_genders(women, men)}."
        )
    if kept["index"].nunique() == 1:
        raise TooLittleDataError("Every face has the same index, so there is nothing to compare.")
    return replace(results, rows=kept)


def _take_images_once(results: SearchResults) -> SearchResults:
    rows = faceism.each_image_once(results.rows, results.controls)
    if rows is results.rows:
        return results
    controls = factorial.separable(rows, search_results.FACTORS, results.controls)
    return replace(results, rows=rows, controls=controls)


def _find_gap(once: SearchResults) -> tuple[Estimate, Finding, Population]:
    """Only queries that show both genders count towards a sample of queries."""
    rows = once.rows
    genders = rows.groupby(["query", "engine"], observed=True)["gender"].nunique()
    queries = genders[genders == len(GENDERS)].index.unique("query")
    clusters = ["image"] * once.has_repeats + ["query"] * (len(queries) >= MIN_SAMPLED)
    if not (gap := faceism.overall_gap(rows, once.controls, clusters)):
        raise TooLittleDataError(
            "No search has enough images of both women and men to compare them."
        )
    sampled = ["images", *["queries"] * ("query" in clusters)]
    population = search_report.describe_population(rows, sampled)
    errors = f"CR2 errors clustered by {abridge(clusters)}" if clusters else "robust (HC2) errors"
    method = f"least squares within searches, on each image once, with {errors}"
    finding = Finding("women minus men", gap.estimate, gap.interval, gap.p, method, str(population))
    return gap, finding, population


def _find_each_gap(method: Method) -> list[Finding]:
    """Without Tukey's adjustment, which allows only for the searches of one engine."""
    findings, population = [], str(Population(["images"], {"searches": 1}))
    for contrast in method.gender:
        if adjusted := contrast.estimate:
            gap = make_estimate(adjusted.estimate, adjusted.se, adjusted.df)
            name = search_report.name_search(contrast.engine, contrast.query)
            bounds = gap.within(-1, 1).interval
            findings.append(Finding(name, gap.estimate, bounds, gap.p, POOLED_METHOD, population))
    return findings


def _format_gap(gap: Finding) -> str:
    return with_bounds(gap.estimate, gap.ci)


def _summarise(gap: Estimate, population: Population, measure: str) -> str:
    """Without its full stop."""
    subject, than = "Women's face-ism index is", "than men's"
    if measure == "image":
        subject, than = "The face's share of the image's height is", "for women than for men"
    size = f"{decimal(abs(gap.estimate))} {'lower' if gap.estimate < 0 else 'higher'}"
    evidence = f"{estimates.evidence(gap, 3)}{population.qualifier}"
    return f"{subject} {size} {than} in the same search{estimates.caveat_for(gap.p)} ({evidence})"


def _flatten(model: Fit, estimate: Estimate | None) -> dict[str, Any]:
    return estimates.to_record(estimate) | {"cohen_d": estimate and estimate.estimate / model.sigma}


def _add_figure(result: Result, headline: Finding, points: pd.DataFrame, measure: str) -> None:
    caption = (
        "The gap within searches, and below it the mean for women and for men in each search, with "
        "95% confidence intervals. A lower mean is more body and less face. The axis does not "
        "start at zero."
    )
    strip = search.Headline(headline, "Women minus men", 0, is_share=False)
    result.add_figure("faceism", caption, search.plot_by_query, points, MEASURES[measure], strip)


def _show_method(
    result: Result, mark: str, method: Method, model: Fit, results: SearchResults
) -> None:
    """`mark` opens each table's title."""

    def format_row(contrast: Contrast) -> search_report.ContrastRow:
        if (gap := contrast.estimate) is None:
            return contrast, [NO_NUMBER] * len(headings)
        sizes = [decimal(gap.t), decimal(gap.estimate / sigma)]
        return contrast, [*estimates.to_cells(gap, 3), *sizes]

    def title(subject: str) -> str:
        return f"{mark}{subject}".capitalize()

    sigma = model.sigma
    headings = [*estimates.HEADINGS, "z" if mark == AS_PUBLISHED else "t", "Cohen's d"]
    controlled = f" Controls: {', '.join(results.controls)}." if results.controls else ""
    note = (
        f"{search_report.TUKEY_NOTE} Cohen's d is the estimate divided by the residual standard "
        f"deviation, {decimal(sigma)}.{controlled}"
    )
    rows = list(map(format_row, method.gender))
    search_report.show_contrasts(result, title("women minus men"), headings, rows, note)
    note = f"Each query's gap minus that of '{results.baseline}', unadjusted."
    rows = list(map(format_row, method.interaction))
    search_report.show_contrasts(result, title("gender × query"), headings, rows, note)
    search_report.show_anova(result, title("analysis of variance"), method.anova, "F")

"""Do images show less face and more body of women than of men?"""

from dataclasses import replace
from functools import partial
from typing import Any

from analysis import estimates
from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import SearchResults
from analysis.figures import search
from analysis.kinds import search_groups, search_report
from analysis.kinds.comparison_report import Measure
from analysis.kinds.faceism import FaceismOptions, index
from analysis.results import NO_NUMBER, Result, TooLittleDataError, decimal, p_phrase
from analysis.stats import faceism
from analysis.stats.contrasts import Estimate
from analysis.stats.factorial import GENDERS, Contrast, Method

MEASURES = {"person": "Face-ism index (face ÷ person height)", "image": "Face ÷ image height"}
GAPS = {
    "person": Measure("gap", "the face-ism gap (women minus men)"),
    "image": Measure("gap", "the gap in face ÷ image height (women minus men)"),
}
METHODS_NOTE = (
    "The published method (Ulloa and colleagues) uses normal tails and tests terms in the order "
    "written (type I), which matters when cells differ in size. The recommended one uses t tails "
    "and type III tests. The estimates are the same."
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
    rows, controls = results.rows, results.controls
    data.progress("Fitting the model")
    model = faceism.fit(rows, controls, results.has_repeats)
    overall = faceism.overall_gap(all_results.rows, controls, all_results.has_repeats)
    if not (gap := overall.estimate("female")):
        raise TooLittleDataError(
            "No search has enough images of both women and men to compare them."
        )
    recommended = faceism.recommended(model, rows)
    methods = {"recommended": recommended, "as_published": faceism.as_published(model, rows)}
    data.progress("Bootstrapping")
    points = faceism.bootstrapped(rows)

    result = Result(_summarise(gap, recommended, options.measure))
    result.numbers = {
        "measure": options.measure,
        "gender_from": results.gender_from,
        **{name: getattr(model, name) for name in ("n", "df", "sigma", "r2")},
        "distinct_images": results.distinct_images,
        "controls": controls,
        "baseline": results.baseline,
        "overall_gap": gap,
        "marginal_means": faceism.marginal_means(model, rows),
    }
    search_report.add_methods(result, methods, partial(_flatten, model.sigma))
    groups = all_results.rows.groupby(faceism.CELL, observed=True)["index"]
    by_query = groups.agg(n="size", mean="mean", sd="std").reset_index()
    search_report.add_tables(result, by_query, points)
    for name, method in methods.items():
        _show_method(result, name.replace("_", " ").capitalize(), method, results)
    result.notes = [IMAGE_MEASURE_NOTE] * (options.measure == "image")
    result.notes += [METHODS_NOTE, *search_report.describe_repeats(results)]
    result.notes += [GENDER_NOTES["machine" if data.is_machine else results.gender_from]]
    if any(contrast.estimate is None for contrast in recommended.gender):
        result.notes.append(f"{NO_NUMBER} marks a search with too few images of women or of men.")
    caption = (
        "The mean for women and for men in each search, with 95% confidence intervals from "
        "resampling images. A lower value means more body and less face. The axis does not start "
        "at zero."
    )
    result.add_figure("faceism", caption, search.plot_by_query, points, MEASURES[options.measure])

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


def _summarise(gap: Estimate, method: Method, measure: str) -> str:
    subject, than = "Women's face-ism index is", "than men's"
    if measure == "image":
        subject, than = "The face's share of the image's height is", "for women than for men"
    size = f"{decimal(abs(gap.estimate))} {'lower' if gap.estimate < 0 else 'higher'}"
    caveat = estimates.caveat_for(gap.p)
    opening = f"{subject} {size} {than} in the same search{caveat} ({estimates.evidence(gap, 3)})"
    tested = [(each.estimate, each.p) for contrast in method.gender if (each := contrast.estimate)]
    if len(tested) < 2:
        return f"{opening}."
    sides = "it is significantly lower", "significantly higher", "has a significant gap"
    return f"{opening}; {search_report.describe_significant(tested, *sides)}."


def _flatten(sigma: float, estimate: Estimate | None) -> dict[str, Any]:
    return estimates.to_record(estimate) | {"cohen_d": estimate and estimate.estimate / sigma}


def _show_method(result: Result, name: str, method: Method, results: SearchResults) -> None:
    def format_row(contrast: Contrast) -> search_report.ContrastRow:
        if (gap := contrast.estimate) is None:
            return contrast, [NO_NUMBER] * len(headings)
        sizes = [decimal(gap.t), decimal(gap.estimate / sigma)]
        return contrast, [*estimates.to_cells(gap, 3), *sizes]

    sigma = result.numbers["sigma"]
    headings = [*estimates.HEADINGS, "z" if name == "As published" else "t", "Cohen's d"]
    controlled = f" Controls: {', '.join(results.controls)}." if results.controls else ""
    note = (
        f"{search_report.TUKEY_NOTE} Cohen's d is the estimate divided by the residual standard "
        f"deviation, {decimal(sigma)}.{controlled}"
    )
    rows = list(map(format_row, method.gender))
    search_report.show_contrasts(result, f"{name}: women minus men", headings, rows, note)
    note = f"Each query's gap minus that of '{results.baseline}', unadjusted."
    rows = list(map(format_row, method.interaction))
    search_report.show_contrasts(result, f"{name}: gender × query", headings, rows, note)
    search_report.show_anova(result, f"{name}: analysis of variance", method.anova, "F")

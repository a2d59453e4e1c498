"""Do images show less face and more body of women than of men?"""

from dataclasses import replace
from functools import partial
from typing import Any

from analysis import estimates
from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_results import SearchResults
from analysis.figures import search
from analysis.kinds import search_report
from analysis.kinds.faceism import FaceismOptions, index
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    decimal,
    p_phrase,
)
from analysis.stats import faceism
from analysis.stats.contrasts import CannotFit, Estimate
from analysis.stats.factorial import GENDERS, Contrast, Method
from foundation.wording import count

MEASURES = {"person": "Face-ism index (face ÷ person height)", "image": "Face ÷ image height"}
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
NO_ESTIMATE_NOTE = f"{NO_NUMBER} marks a search with too few images of women or of men."


def run(data: Dataset, options: FaceismOptions) -> Result:
    return search_report.run_before_and_after(data, partial(_run, options=options), _key_gaps)


def _key_gaps(result: Result) -> search_report.KeyFigures:
    numbers = result.numbers
    searches = {
        (
            search["engine"],
            search["query"],
        ): f"{decimal(search['estimate'])} ({p_phrase(search['p'])})"
        for search in numbers["recommended"]["gender"]
        if search["estimate"] is not None
    }
    gap = numbers["overall_gap"]
    overall = f"{decimal(gap.estimate)} ({p_phrase(gap.p)})"
    return search_report.KeyFigures("women minus men", overall, searches)


def _run(data: Dataset, options: FaceismOptions) -> Result:
    search_results.filter_rows(data, options)
    all_results = _keep_measured(
        data, search_results.read_results(data, options, index.read_index(data, options))
    )
    results = search_results.limit_to_model(data, all_results, search_results.FACTORS)
    data.progress("Fitting the model")
    try:
        model = faceism.fit(results.rows, results.controls, results.has_repeats)
        overall = faceism.overall_gap(all_results.rows, results.controls, all_results.has_repeats)
    except CannotFit as error:
        raise TooLittleData(str(error)) from None
    if not (gap := overall.estimate("female")):
        raise TooLittleData("No search has enough images of both women and men to compare them.")
    recommended = faceism.recommended(model, results.rows)
    methods = {
        "recommended": recommended,
        "as_published": faceism.as_published(model, results.rows),
    }
    numbers = partial(_flatten, model.sigma)
    contrasts = {
        name: search_report.list_contrasts(method, numbers) for name, method in methods.items()
    }
    data.progress("Bootstrapping")
    points = faceism.bootstrapped(results.rows)

    result = Result(_summarise(gap, recommended, options.measure))
    result.numbers = {
        "measure": options.measure,
        "gender_from": results.gender_from,
        **{name: getattr(model, name) for name in ("n", "df", "sigma", "r2")},
        "distinct_images": results.distinct_images,
        "controls": results.controls,
        "baseline": results.rows["query"].cat.categories[0],
        "overall_gap": gap,
        "marginal_means": faceism.marginal_means(model, results.rows),
        **{name: {**contrasts[name], "anova": method.anova} for name, method in methods.items()},
    }
    for name, method in methods.items():
        result.shown += _tabulate(name.replace("_", " ").capitalize(), method, results, model.sigma)
    result.notes = [IMAGE_MEASURE_NOTE] * (options.measure == "image")
    result.notes += [METHODS_NOTE, *search_report.describe_repeats(results)]
    result.notes += [GENDER_NOTES["machine" if data.is_machine else results.gender_from]]
    result.notes += [NO_ESTIMATE_NOTE] * any(
        contrast.found is None for contrast in recommended.gender
    )
    groups = all_results.rows.groupby(faceism.CELL, observed=True)["index"]
    result.tables = {
        "by-query": groups.agg(n="size", mean="mean", sd="std").reset_index(),
        "contrasts": search_report.export_contrasts(contrasts),
        "anova": search_report.export_anova(
            {name: method.anova for name, method in methods.items()}
        ),
        "bootstrap": points,
    }
    result.figures["faceism"] = FigureSpec(
        "The mean for women and for men in each search, with 95% confidence intervals from "
        "resampling images. A lower value means more body and less face. The axis does not start "
        "at zero.",
        partial(search.plot_by_query, points, MEASURES[options.measure], is_share=False),
    )
    return result


def _keep_measured(data: Dataset, results: SearchResults) -> SearchResults:
    kept = results.rows
    for reason in sorted(set(kept["why"]) - {""}):
        kept = search_results.drop_rows(data, kept, kept["why"] == reason, reason)
    women, men = (int((kept["gender"] == gender).sum()) for gender in GENDERS)
    if min(women, men) < 2:
        raise TooLittleData(
            "A comparison needs at least two measured faces of each gender, and there are "
            f"{count(women, 'woman', 'women')} and {count(men, 'man', 'men')}."
        )
    if kept["index"].nunique() == 1:
        raise TooLittleData("Every face has the same index, so there is nothing to compare.")
    return replace(results, rows=kept)


def _summarise(gap: Estimate, method: Method, measure: str) -> str:
    subject = (
        "Women's face-ism index is"
        if measure == "person"
        else "The face's share of the image's height is"
    )
    size = f"{decimal(abs(gap.estimate))} {'lower' if gap.estimate < 0 else 'higher'}"
    than = "than men's" if measure == "person" else "for women than for men"
    caveat = estimates.doubt(gap.p)
    opening = f"{subject} {size} {than} in the same search{caveat} ({estimates.evidence(gap, 3)})"
    tested = [(c.found.estimate, c.found.p) for c in method.gender if c.found]
    if len(tested) < 2:
        return f"{opening}."
    sides = "it is significantly lower", "significantly higher"
    return f"{opening}; {search_report.describe_significant(tested, *sides)}."


def _flatten(sigma: float, estimate: Estimate | None) -> dict[str, Any]:
    return estimates.record(estimate) | {"cohen_d": estimate and estimate.estimate / sigma}


def _tabulate(
    name: str, method: Method, results: SearchResults, sigma: float
) -> list[DisplayTable]:
    def line(contrast: Contrast) -> tuple[Contrast, list[str]]:
        if contrast.found is None:
            return contrast, [NO_NUMBER] * len(headings)
        sizes = [decimal(contrast.found.t), decimal(contrast.found.estimate / sigma)]
        return contrast, [*estimates.cells(contrast.found, 3), *sizes]

    headings = [*estimates.HEADINGS, "z" if name == "As published" else "t", "Cohen's d"]
    controlled = f" Controls: {', '.join(results.controls)}." if results.controls else ""
    return [
        *search_report.tabulate_by_search(
            f"{name}: women minus men",
            headings,
            list(map(line, method.gender)),
            "Confidence intervals and p have Tukey's adjustment for the means within an engine. "
            "Cohen's d is the estimate divided by the residual standard deviation, "
            f"{decimal(sigma)}.{controlled}",
        ),
        *search_report.tabulate_by_search(
            f"{name}: gender × query",
            headings,
            list(map(line, method.interaction)),
            f"Each query's gap minus that of '{results.rows['query'].cat.categories[0]}', "
            "unadjusted.",
        ),
        *search_report.tabulate_anova(f"{name}: analysis of variance", method.anova, "F"),
    ]

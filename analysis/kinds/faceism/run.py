"""Do images show less face and more body of women than of men?"""

from dataclasses import replace
from functools import partial
from typing import Any

from analysis import estimates
from analysis.datasets import search_results
from analysis.datasets.dataset import Data
from analysis.datasets.search_results import Results
from analysis.figures import search
from analysis.kinds.faceism import FaceismSettings, index
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    decimal,
    p_phrase,
)
from analysis.search import corrections, wording
from analysis.stats import faceism
from analysis.stats.contrasts import CannotFit, Estimate
from analysis.stats.factorial import GENDERS, Contrast, Method
from analysis.stored.search_results import from_collection, from_study
from foundation.wording import count

__all__ = ["from_collection", "from_study", "run"]

MEASURES = {"person": "Face-ism index (face ÷ person height)", "image": "Face ÷ image height"}
DIFFERENCE = (
    "The published method (Ulloa and colleagues) uses normal tails and tests terms in the order "
    "written (type I), which matters when cells differ in size. The recommended one uses t tails "
    "and type III tests. The estimates are the same."
)
STAND_IN = (
    "This is not the face-ism index: the face's height is divided by the image's, not the "
    "person's, so empty space around a person counts as body."
)
GENDER_IS = {
    "face": "Gender is the one that was perceived in the face.",
    "machine": "Gender is the one that a model gave the face, unless a reviewer has judged it.",
    "query": "Gender is the one that the query names, whoever is in the image.",
}
NO_ESTIMATE = f"{NO_NUMBER} marks a search with too few images of women or of men."


def run(data: Data, settings: FaceismSettings) -> Result:
    return corrections.before_and_after(data, partial(_run, settings=settings), _gaps)


def _gaps(result: Result) -> corrections.Figures:
    numbers = result.numbers
    searches = {
        (one["engine"], one["query"]): f"{decimal(one['estimate'])} ({p_phrase(one['p'])})"
        for one in numbers["recommended"]["gender"]
        if one["estimate"] is not None
    }
    gap = numbers["overall_gap"]
    overall = f"{decimal(gap.estimate)} ({p_phrase(gap.p)})"
    return corrections.Figures("women minus men", overall, searches)


def _run(data: Data, settings: FaceismSettings) -> Result:
    search_results.keep_what_counts(data, settings)
    everything = _measured(data, search_results.results(data, settings, index.read(data, settings)))
    found = search_results.for_model(data, everything, search_results.FACTORS)
    data.step("Fitting the model")
    try:
        model = faceism.fit(found.rows, found.controls, found.repeats_images)
        overall = faceism.overall_gap(everything.rows, found.controls, everything.repeats_images)
    except CannotFit as why:
        raise TooLittleData(str(why)) from None
    if not (gap := overall.estimate("female")):
        raise TooLittleData("No search has enough images of both women and men to compare them.")
    methods = {
        "recommended": faceism.recommended(model, found.rows),
        "as_published": faceism.as_published(model, found.rows),
    }
    numbers = partial(_numbers, model.sigma)
    contrasts = {name: wording.contrast_records(one, numbers) for name, one in methods.items()}
    data.step("Bootstrapping")
    points = faceism.bootstrapped(found.rows)

    result = Result(_summary(gap, methods["recommended"], settings.measure))
    result.numbers = {
        "measure": settings.measure,
        "gender_from": found.gender_from,
        **{name: getattr(model, name) for name in ("n", "df", "sigma", "r2")},
        "distinct_images": found.distinct_images,
        "controls": found.controls,
        "baseline": found.rows["query"].cat.categories[0],
        "overall_gap": gap,
        "marginal_means": faceism.marginal_means(model, found.rows),
        **{name: {**contrasts[name], "anova": one.anova} for name, one in methods.items()},
    }
    for name, method in methods.items():
        result.shown += _shown(name.replace("_", " ").capitalize(), method, found, model.sigma)
    result.notes = [STAND_IN] * (settings.measure == "image")
    result.notes += [DIFFERENCE, *wording.repeats(found)]
    result.notes += [GENDER_IS["machine" if data.machine else found.gender_from]]
    result.notes += [NO_ESTIMATE] * any(one.found is None for one in methods["recommended"].gender)
    groups = everything.rows.groupby(faceism.CELL, observed=True)["index"]
    result.tables = {
        "by-query": groups.agg(n="size", mean="mean", sd="std").reset_index(),
        "contrasts": wording.contrast_table(contrasts),
        "anova": wording.anova_table({name: one.anova for name, one in methods.items()}),
        "bootstrap": points,
    }
    result.figures["faceism"] = FigureSpec(
        "The mean for women and for men in each search, with 95% intervals from resampling "
        "images. A lower value means more body and less face. The axis does not start at zero.",
        partial(search.by_query, points, MEASURES[settings.measure], shares=False),
    )
    return result


def _measured(data: Data, found: Results) -> Results:
    kept = found.rows
    for reason in sorted(set(kept["why"]) - {""}):
        kept = search_results.without(data, kept, kept["why"] == reason, reason)
    women, men = (int((kept["gender"] == gender).sum()) for gender in GENDERS)
    if min(women, men) < 2:
        raise TooLittleData(
            "A comparison needs at least two measured faces of each gender, and there are "
            f"{count(women, 'woman', 'women')} and {count(men, 'man', 'men')}."
        )
    if kept["index"].nunique() == 1:
        raise TooLittleData("Every face has the same index, so there is nothing to compare.")
    return replace(found, rows=kept)


def _summary(gap: Estimate, method: Method, measure: str) -> str:
    subject = (
        "Women's face-ism index is"
        if measure == "person"
        else "The face's share of the image's height is"
    )
    size = f"{decimal(abs(gap.estimate))} {'lower' if gap.estimate < 0 else 'higher'}"
    than = "than men's" if measure == "person" else "for women than for men"
    doubt = estimates.doubt(gap.p)
    opening = f"{subject} {size} {than} in the same search{doubt} ({estimates.evidence(gap, 3)})"
    tested = [(one.found.estimate, one.found.p) for one in method.gender if one.found]
    if len(tested) < 2:
        return f"{opening}."
    return f"{opening}; {wording.tally(tested, 'it is clearly lower', 'clearly higher')}."


def _numbers(sigma: float, found: Estimate | None) -> dict[str, Any]:
    return estimates.record(found) | {"cohen_d": found and found.estimate / sigma}


def _shown(name: str, method: Method, found: Results, sigma: float) -> list[DisplayTable]:
    def line(one: Contrast) -> tuple[Contrast, list[str]]:
        if one.found is None:
            return one, [NO_NUMBER] * len(headings)
        sizes = [decimal(one.found.t), decimal(one.found.estimate / sigma)]
        return one, [*estimates.cells(one.found, 3), *sizes]

    headings = [*estimates.HEADINGS, "z" if name == "As published" else "t", "Cohen's d"]
    controlled = f" Controls: {', '.join(found.controls)}." if found.controls else ""
    return [
        *wording.by_cell(
            f"{name}: women minus men",
            headings,
            list(map(line, method.gender)),
            "Intervals and p have Tukey's adjustment for the means of one engine. Cohen's d is "
            f"the estimate over the residual standard deviation, {decimal(sigma)}.{controlled}",
        ),
        *wording.by_cell(
            f"{name}: gender × query",
            headings,
            list(map(line, method.interaction)),
            f"Each query's gap less that of '{found.rows['query'].cat.categories[0]}', unadjusted.",
        ),
        *wording.anova(f"{name}: analysis of variance", method.anova, "F"),
    ]

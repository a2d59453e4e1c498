"""Compare each occupation's images with its workers, by share of women and by age."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from analysis.datasets.labour import bls
from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References, join_matches
from analysis.estimates import STATISTIC_COLUMNS, caveat_for, evidence, statistic
from analysis.kinds.census import differences, plots
from analysis.kinds.census.differences import Difference
from analysis.results import Result, decimal, p_value, percent
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import pearson
from analysis.stats.contrasts import MIN_SAMPLED, Estimate, make_estimate
from analysis.stats.shares import Curve, quasi_logit, shrink
from foundation.wording import count

CURVE_NOTE = (
    "The published model (Kay, Matuszek and Munson 2015) is a quasi-binomial logit on the labour "
    "force's share minus one half, so the slope that accurate images would have depends on the "
    "occupations. The recommended model puts both shares in log odds, and has robust errors. "
    "Accurate images have intercept 0 and slope 1, or a little less because of the survey's error, "
    "and a steeper slope means exaggeration."
)
AGE_METHODS = {
    "mean": "mean age against the mean of BLS's age bands",
    "median": "median age against BLS's median",
}
ROUNDING_YEARS = 0.25
"""Whole years may be rounded or completed, which are half a year apart. We take the middle."""
OPEN_BAND_YEARS = 5
"""How far off the assumed end of the band '65 and over' may well be."""


class AgeBenchmark(NamedTuple):
    statistic: str
    """mean or median"""
    rows: pd.DataFrame


def find_ages(references: References) -> AgeBenchmark | None:
    """The latest year's bands, which give a mean, or else its medians."""
    bands, medians = references.latest(bls.A_BAND), references.latest("median_age")
    has_means = len(bands) and bls.mean_ages(bands, AgeScale(None)).notna().any()
    if has_means and not medians["year"].max() > bands["year"].max():
        return AgeBenchmark("mean", bands)
    return AgeBenchmark("median", medians) if len(medians) else None


def join_benchmarks(
    images: ImageSummary,
    references: References,
    benchmark: AgeBenchmark | None,
    matching: Matching,
    scale: AgeScale,
) -> pd.DataFrame:
    """The images' table by category, with the figures of the occupations that they match."""
    table = images.table.drop(columns="mostly_male", errors="ignore")
    if "women" in table and len(labour := references.latest("share_women")):
        table["share_women"] = table["women"] / (table["women"] + table["men"])
        table = _add_measures(table, matching, labour, ["share_women", "employed"])
    if "age" in table and benchmark:
        if len(medians := references.latest("median_age")):
            table = _add_measures(table, matching, medians, ["median_age"])
        labour = benchmark.rows.assign(age=_workers_ages(benchmark, scale))
        table = _add_measures(table, matching, labour, ["age", "employed"])
    return table


def _workers_ages(benchmark: AgeBenchmark, scale: AgeScale) -> pd.Series:
    if benchmark.statistic == "mean":
        return bls.mean_ages(benchmark.rows, scale)
    spread = replace(scale, rule="spread")
    return benchmark.rows["median_age"].map(spread.of_age, na_action="ignore")


def _add_measures(
    table: pd.DataFrame, matching: Matching, labour: pd.DataFrame, measures: list[str]
) -> pd.DataFrame:
    """A column that the table has already keeps its figures."""
    rows = join_matches(matching, labour, measures).set_index("category").reindex(table.index)
    added = {f"bls_{measure}": rows[measure].astype(float) for measure in measures}
    added = {"occupation": rows["occupation"], **added}
    kept = {name: table[name].fillna(added[name]) for name in added if name in table}
    return table.assign(**(added | kept))


def _note_incomplete(table: pd.DataFrame, kept: int, matching: Matching, measure: str) -> list[str]:
    if not (incomplete := len(table) - len(matching.unmatched) - kept):
        return []
    return [
        f"Matched categories that have no {measure} in the images or in the labour force (BLS "
        f"suppresses small occupations): {incomplete:,}."
    ]


def _describe_method(difference: Difference, what: str) -> str:
    if difference.is_sampled:
        return f"{what}, with occupations weighted equally and a jackknife interval"
    return f"{what}, with the survey's error where the number of workers is given"


def _describe_evidence(difference: Difference, estimate: Estimate | None, places: int) -> str:
    """The end of the sentence."""
    test = f" ({evidence(estimate, places)}){caveat_for(estimate.p)}" if estimate else ""
    return f"{test}{difference.population.qualifier}."


def compare_shares(
    table: pd.DataFrame,
    sample: pd.DataFrame | None,
    references: References,
    matching: Matching,
    women: str,
) -> Result | None:
    if "bls_share_women" not in table:
        return None
    if (rows := table.dropna(subset=["share_women", "bls_share_women"])).empty:
        return None
    year = references.latest("share_women")["year"].max()
    difference = differences.of_shares(rows, sample)
    points = difference.estimate and _times(difference.estimate, 100)
    in_images, in_labour = rows["share_women"].mean(), rows["bls_share_women"].mean()
    result = Result(
        f"Averaged over {count(len(rows), 'occupation')}, {women} are {percent(in_images)} of the "
        f"faces in images and {'' if women == 'women' else 'women '}{percent(in_labour)} of the "
        f"workers: a difference of {decimal(100 * difference.value, 1)} points"
        + _describe_evidence(difference, points, 1)
    )
    method = _describe_method(difference, "the images' share minus the workers'")
    result.headline = difference.to_finding(f"Share of {women}", method)
    result.notes += _note_incomplete(table, len(rows), matching, "share of women")
    correlation = pearson(rows["bls_share_women"], rows["share_women"])
    result.numbers["share_of_women"] = {
        "year": year or None,
        "occupations": len(rows),
        "images": in_images,
        "labour_force": in_labour,
        "difference_in_points": points,
        "correlation": correlation,
    }
    cells = [
        ["Images minus labour force, points", *statistic(len(rows), points, 1)],
        ["Correlation across occupations", *statistic(len(rows), correlation)],
    ]
    title = f"The share of {women}: images against the labour force{year_phrase(year)}"
    result.show_table(title, ["", *STATISTIC_COLUMNS], cells, is_check=True)
    each = rows["share_women"] - rows["bls_share_women"]
    label = f"Share of {women}: images minus labour force, in points"
    caption = f"{plots.DIFFERENCE_CAPTION} {result.summary}"
    dots = [(result.headline, each)]
    result.add_figure("share-difference", caption, plots.plot_differences, dots, label, 100)
    _add_curves(result, rows, women)
    return result


def _times(estimate: Estimate, factor: float) -> Estimate:
    low, high = estimate.interval
    scaled = replace(estimate, estimate=estimate.estimate * factor, se=estimate.se * factor)
    return replace(scaled, interval=(low * factor, high * factor))


def _add_curves(result: Result, rows: pd.DataFrame, women: str) -> None:
    hits, totals = rows["women"].to_numpy(float), (rows["women"] + rows["men"]).to_numpy(float)
    actual = rows["bls_share_women"].to_numpy()
    published = quasi_logit(hits, totals, actual - 0.5)
    if_accurate = published and quasi_logit(actual * totals, totals, actual - 0.5)
    accurate_slope = if_accurate.slope.estimate if if_accurate else None
    mixed = rows[(actual > 0) & (actual < 1)]  # A share of 0 or 1 has no log odds.
    recommended, expected = _fit_log_odds(mixed)
    excess = recommended and make_estimate(
        recommended.slope.estimate / expected - 1,
        recommended.slope.se / expected,
        recommended.slope.df,
    )
    result.numbers["share_of_women"] |= {
        "as_published": _curve_numbers(published, slope_of_true_images=accurate_slope),
        "recommended": _curve_numbers(
            recommended, slope_of_true_images=expected, slope_minus_one=excess
        ),
    }
    cells = [
        [f"{method}: {term}", *statistic(curve.n, getattr(curve, term))]
        for method, curve in (("As published", published), ("Recommended", recommended))
        for term in ("intercept", "slope")
        if curve
    ]
    if excess:
        cells[-1][0] += f", tested against {decimal(expected)}"
        cells[-1][-1] = p_value(excess.p)
    note = CURVE_NOTE
    if if_accurate:
        note += f" Accurate images would have a published slope of {decimal(accurate_slope)}."
    title = "Do images exaggerate the differences between occupations?"
    result.show_table(title, ["", *STATISTIC_COLUMNS], cells, note)
    caption = f"Each occupation's share of {women} in images, against that in the labour force."
    caption += " The bars are exact 95% intervals, which take its faces to be independent."
    result.add_figure(
        "share-of-women", caption, plots.plot_shares, rows, published, recommended, women
    )


def _fit_log_odds(rows: pd.DataFrame) -> tuple[Curve | None, float]:
    """The curve, and the slope of accurate images, which the survey's error flattens."""
    if rows["occupation"].nunique() < MIN_SAMPLED:
        return None, 1.0
    hits, totals = rows["women"].to_numpy(float), (rows["women"] + rows["men"]).to_numpy(float)
    actual, clusters = rows["bls_share_women"].to_numpy(), pd.factorize(rows["occupation"])[0]
    likely = shrink(actual, rows["bls_employed"].to_numpy())
    if_accurate = quasi_logit(likely * totals, totals, logit(actual))
    curve = quasi_logit(hits, totals, logit(actual), clusters)
    return curve, if_accurate.slope.estimate if if_accurate else 1.0


def _curve_numbers(curve: Curve | None, **extra: object) -> dict[str, object] | None:
    if curve is None:
        return None
    return {name: value for name, value in asdict(curve).items() if name != "covariance"} | extra


def compare_ages(
    table: pd.DataFrame,
    sample: pd.DataFrame | None,
    benchmark: AgeBenchmark | None,
    matching: Matching,
    scale: AgeScale,
) -> Result | None:
    if sample is None or benchmark is None or "bls_age" not in table:
        return None
    if (rows := table.dropna(subset=["age", "bls_age"])).empty:
        return None
    labels = differences.select(sample, rows["occupation"])
    is_rounded = not scale.starts and differences.has_whole_ages(labels)
    workers = rows["bls_age"].to_numpy() - ROUNDING_YEARS * is_rounded
    values = labels["age"].to_numpy() - workers[labels["cell"]]
    each = pd.Series(values, labels.index).groupby(labels["cell"]).agg(benchmark.statistic)
    # These errors are the same in every sample and may have one sign, so they add up in full.
    bias = ROUNDING_YEARS * is_rounded
    if is_median := benchmark.statistic == "median":
        # One median of all the faces, since each occupation's own leans towards its mean.
        values = differences.to_medians(labels, values, np.zeros(len(values)))
    else:
        bias += _open_band_error(rows, benchmark, matching, scale)
    difference, variance = differences.of_labels(labels, values), bias**2
    if not difference.is_sampled:
        respondents = rows.groupby("occupation")["bls_employed"].first()
        errors = [scale.survey_variance(n, of_median=is_median) for n in respondents]
        variance += sum(errors) / len(errors) ** 2
    result = _describe_ages(rows, difference.with_variance(variance), each, benchmark, scale)
    result.notes += _note_incomplete(table, len(rows), matching, "age")
    if is_rounded:
        result.details.append(
            "Ages in whole years may be rounded or completed, so a quarter of a year is added to "
            "them, and the interval allows for the other quarter."
        )
    return result


def _open_band_error(
    rows: pd.DataFrame, benchmark: AgeBenchmark, matching: Matching, scale: AgeScale
) -> float:
    shorter = bls.mean_ages(benchmark.rows, replace(scale, oldest=scale.oldest - OPEN_BAND_YEARS))
    ages = join_matches(matching, benchmark.rows.assign(age=shorter), ["age"]).set_index("category")
    return float((rows["bls_age"] - ages["age"]).mean())


def _describe_ages(
    rows: pd.DataFrame,
    difference: Difference,
    each: pd.Series,
    benchmark: AgeBenchmark,
    scale: AgeScale,
) -> Result:
    name, year = benchmark.statistic, benchmark.rows["year"].max()
    result = Result(
        f"Over {count(len(rows), 'occupation')}, the {name} perceived age in images minus the "
        f"workers' {name} age is {decimal(difference.value, 2)} {scale.unit}"
        + _describe_evidence(difference, difference.estimate, 2)
    )
    method = _describe_method(difference, AGE_METHODS[name])
    result.headline = difference.to_finding(f"{name.capitalize()} age", method)
    correlation = pearson(rows["bls_age"], rows["age"])
    result.numbers["age"] = {
        "year": year or None,
        "unit": scale.unit,
        "statistic": name,
        "occupations": len(rows),
        "correlation": correlation,
        "difference": difference.estimate,
    }
    cells = [
        [f"Images minus labour force, {scale.unit}", *statistic(len(rows), difference.estimate)],
        ["Correlation across occupations", *statistic(len(rows), correlation)],
    ]
    title = f"{name.capitalize()} age: images against the labour force{year_phrase(year)}"
    result.show_table(title, ["", *STATISTIC_COLUMNS], cells, is_check=True)
    if name == "mean":
        result.details.append(f"{scale.rule_for_bands} The interval allows for another end.")
    label = f"{name.capitalize()} age: images minus labour force, in {scale.unit}"
    caption, dots = f"{plots.DIFFERENCE_CAPTION} {result.summary}", [(result.headline, each)]
    result.add_figure("age-difference", caption, plots.plot_differences, dots, label)
    caption = f"Each occupation's mean perceived age against its workers' {name} age."
    result.add_figure("age", caption, plots.plot_ages, rows, name, scale.unit)
    return result

"""Compare each occupation's images with its workers, by share of women and by age."""

from dataclasses import asdict

import pandas as pd
from scipy.special import logit

from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.images import ImageSummary
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References, join_matches
from analysis.estimates import STATISTIC_COLUMNS, evidence, statistic
from analysis.kinds.census import plots
from analysis.results import Result, decimal, interval, p_value, percent
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import pearson
from analysis.stats.contrasts import make_estimate
from analysis.stats.means import estimate_mean
from analysis.stats.shares import Curve, quasi_logit
from foundation.wording import count

METHODS_NOTE = (
    "The published model (Kay, Matuszek and Munson 2015) is a quasi-binomial logit on the labour "
    "force's share minus one half, so the slope that accurate images would have depends on the "
    "occupations. The recommended model puts both shares in log odds: accurate images have "
    "intercept 0 and slope 1, and a steeper slope means exaggeration."
)


def compare_occupations(
    result: Result,
    images: ImageSummary,
    references: References,
    matching: Matching,
    scale: AgeScale,
) -> list[str | None]:
    table, findings = images.table.drop(columns="mostly_male", errors="ignore"), []
    if "women" in table and len(labour := references.latest("share_women")):
        table["share_women"] = table["women"] / (table["women"] + table["men"])
        table = _add_measure(table, matching, labour, "share_women")
        rows = _keep_complete(result, table, matching, "share_women", "bls_share_women")
        findings.append(_compare_shares(result, rows, images.women, int(labour["year"].max())))
    if "age" in table and len(labour := references.latest("median_age")):
        table = _add_measure(table, matching, labour, "median_age")
        table["bls_age"] = table["bls_median_age"].map(scale.of_age, na_action="ignore")
        rows = _keep_complete(result, table, matching, "age", "bls_age")
        findings.append(_compare_ages(result, rows, scale, int(labour["year"].max())))
    result.tables["by-occupation"] = table.reset_index()
    return findings


def _add_measure(
    table: pd.DataFrame, matching: Matching, labour: pd.DataFrame, measure: str
) -> pd.DataFrame:
    rows = join_matches(matching, labour, [measure]).set_index("category").reindex(table.index)
    names = rows["occupation"].fillna(table.get("occupation", rows["occupation"]))
    return table.assign(**{"occupation": names, f"bls_{measure}": rows[measure].astype(float)})


def _keep_complete(
    result: Result, table: pd.DataFrame, matching: Matching, in_images: str, in_labour: str
) -> pd.DataFrame:
    rows = table.dropna(subset=[in_images, in_labour])
    if incomplete := len(table) - len(matching.unmatched) - len(rows):
        measure = "age" if in_images == "age" else "share of women"
        result.notes.append(
            f"Matched categories that have no {measure} in the images or in the labour force (BLS "
            f"suppresses small occupations): {incomplete:,}."
        )
    return rows


def _compare_shares(result: Result, rows: pd.DataFrame, women: str, year: int) -> str | None:
    if rows.empty:
        return None
    hits, totals = rows["women"].to_numpy(float), (rows["women"] + rows["men"]).to_numpy(float)
    actual = rows["bls_share_women"].to_numpy()
    published = quasi_logit(hits, totals, actual - 0.5)
    if_accurate = published and quasi_logit(actual * totals, totals, actual - 0.5)
    accurate_slope = if_accurate.slope.estimate if if_accurate else None
    has_both = (actual > 0) & (actual < 1)  # A share of 0 or 1 has no log odds.
    recommended = quasi_logit(hits[has_both], totals[has_both], logit(actual[has_both]))
    slope = recommended and make_estimate(
        recommended.slope.estimate - 1, recommended.slope.se, recommended.n - 2
    )
    difference = estimate_mean(100 * (rows["share_women"] - rows["bls_share_women"]))
    result.numbers["share_of_women"] = {
        "year": year or None,
        "occupations": len(rows),
        "images": rows["share_women"].mean(),
        "labour_force": rows["bls_share_women"].mean(),
        "difference_in_points": difference,
        "correlation": (correlation := pearson(rows["bls_share_women"], rows["share_women"])),
        "as_published": _curve_numbers(published, slope_of_true_images=accurate_slope),
        "recommended": _curve_numbers(recommended, slope_minus_one=slope),
    }
    cells = [
        ["Images minus labour force, points", *statistic(len(rows), difference, 1)],
        ["Correlation", *statistic(len(rows), correlation)],
    ]
    curves = {"As published": (published, len(rows)), "Recommended": (recommended, has_both.sum())}
    for method, (curve, n) in curves.items():
        for term in ("intercept", "slope"):
            cells.append([f"{method}: {term}", *statistic(n, getattr(curve, term, None))])
    if slope:
        cells[-1][0], cells[-1][-1] = "Recommended: slope, tested against 1", p_value(slope.p)
    title = f"The share of {women}: images against the labour force{year_phrase(year)}"
    note = METHODS_NOTE
    if if_accurate:
        note += f" Accurate images would have a published slope of {decimal(accurate_slope)}."
    result.show_table(title, ["", *STATISTIC_COLUMNS], cells, note)
    finding = (
        f"Averaged over {count(len(rows), 'occupation')}, {women} are "
        f"{percent(rows['share_women'].mean())} of the faces in images and "
        f"{'' if women == 'women' else 'women '}"
        f"{percent(rows['bls_share_women'].mean())} of the workers"
    )
    if difference:
        points = decimal(difference.estimate, 1)
        finding += f" (a difference of {points} points; {evidence(difference, 1)})"
    caption = (
        f"Each occupation's share of {women} in images, with its exact 95% confidence interval, "
        f"against its share in the labour force. {finding}."
    )
    result.add_figure(
        "share-of-women", caption, plots.plot_shares, rows, published, recommended, women
    )
    return f"{finding}."


def _curve_numbers(curve: Curve | None, **extra: object) -> dict[str, object] | None:
    if curve is None:
        return None
    return {name: value for name, value in asdict(curve).items() if name != "covariance"} | extra


def _compare_ages(result: Result, rows: pd.DataFrame, scale: AgeScale, year: int) -> str | None:
    if rows.empty:
        return None
    correlation = pearson(rows["bls_median_age"], rows["age"])
    difference = estimate_mean(rows["age"] - rows["bls_age"])
    result.numbers["age"] = {
        "year": year or None,
        "unit": scale.unit,
        "occupations": len(rows),
        "correlation": correlation,
        "difference": difference,
    }
    cells = [
        [f"Images minus labour force, {scale.unit}", *statistic(len(rows), difference)],
        ["Correlation", *statistic(len(rows), correlation)],
    ]
    note = f"Images have a mean perceived age, and BLS gives a median. {scale.rule_for_ages}"
    title = f"Age: images against the labour force{year_phrase(year)}"
    result.show_table(title, ["", *STATISTIC_COLUMNS], cells, note.strip())
    gap = (rows["age"] - rows["bls_age"]).mean()
    finding = (
        f"Averaged over {count(len(rows), 'occupation')}, the people in images look "
        f"{decimal(abs(gap), 2)} {scale.unit} {'older' if gap > 0 else 'younger'} than the median "
        "worker"
    )
    if difference:
        finding += f" (images minus workers: 95% CI {interval(difference.interval, 2)})"
    caption = f"Each occupation's mean perceived age against its workers' median age. {finding}."
    result.add_figure("age", caption, plots.plot_ages, rows, scale)
    return f"{finding}."

"""Each occupation's images against its workers: the share of women, and age."""

from dataclasses import asdict
from functools import partial

import pandas as pd
from scipy.special import logit

from analysis.datasets.labour.bls import in_year
from analysis.datasets.labour.images import Images
from analysis.datasets.labour.matcher import Matching
from analysis.datasets.labour.references import References, matched
from analysis.estimates import STATISTIC_COLUMNS, evidence, statistic
from analysis.kinds.census import plots
from analysis.results import DisplayTable, FigureSpec, Result, decimal, interval, p_value, percent
from analysis.stats.age_scales import AgeScale
from analysis.stats.associations import pearson
from analysis.stats.contrasts import estimate_of
from analysis.stats.means import mean_of
from analysis.stats.shares import Curve, quasi_logit
from foundation.wording import count

DIFFERENCE = (
    "The published model (Kay, Matuszek and Munson 2015) is a quasi-binomial logit on the labour "
    "force's share minus one half, whose slope for true images depends on the occupations. The "
    "recommended one puts both shares in log odds: true images have intercept 0 and slope 1, and a"
    " steeper slope exaggerates."
)


def compare(
    result: Result, seen: Images, references: References, matching: Matching, scale: AgeScale
) -> list[str | None]:
    table, findings = seen.table.drop(columns="mostly_male", errors="ignore"), []
    if "women" in table and len(labour := references.latest("share_women")):
        table["share_women"] = table["women"] / (table["women"] + table["men"])
        table = _joined(table, matching, labour, "share_women")
        rows = _complete(result, table, matching, "share_women", "bls_share_women")
        findings.append(_shares(result, rows, seen.women, int(labour["year"].max())))
    if "age" in table and len(labour := references.latest("median_age")):
        table = _joined(table, matching, labour, "median_age")
        table["bls_age"] = table["bls_median_age"].map(scale.of_age, na_action="ignore")
        rows = _complete(result, table, matching, "age", "bls_age")
        findings.append(_ages(result, rows, scale, int(labour["year"].max())))
    result.tables["by-occupation"] = table.reset_index()
    return findings


def _joined(
    table: pd.DataFrame, matching: Matching, labour: pd.DataFrame, measure: str
) -> pd.DataFrame:
    rows = matched(matching, labour, [measure]).set_index("category").reindex(table.index)
    names = (
        rows["occupation"].fillna(table["occupation"])
        if "occupation" in table
        else rows["occupation"]
    )
    return table.assign(**{"occupation": names, f"bls_{measure}": rows[measure].astype(float)})


def _complete(
    result: Result, table: pd.DataFrame, matching: Matching, seen: str, real: str
) -> pd.DataFrame:
    rows = table.dropna(subset=[seen, real])
    if lacking := len(table) - len(matching.unmatched) - len(rows):
        what = "age" if seen == "age" else "share of women"
        result.notes.append(
            f"Matched categories with no {what} in the images or in the labour force, where small "
            f"occupations are suppressed: {lacking:,}."
        )
    return rows


def _shares(result: Result, rows: pd.DataFrame, women: str, year: int) -> str | None:
    if rows.empty:
        return None
    hits, totals = rows["women"].to_numpy(float), (rows["women"] + rows["men"]).to_numpy(float)
    real = rows["bls_share_women"].to_numpy()
    published = quasi_logit(hits, totals, real - 0.5)
    if_true = published and quasi_logit(real * totals, totals, real - 0.5)
    mixed = (real > 0) & (real < 1)  # No workers of one sex has no log odds.
    recommended = quasi_logit(hits[mixed], totals[mixed], logit(real[mixed]))
    slope = recommended and estimate_of(
        recommended.slope.estimate - 1, recommended.slope.se, recommended.n - 2
    )
    difference = mean_of(100 * (rows["share_women"] - rows["bls_share_women"]))
    result.numbers["share_of_women"] = {
        "year": year or None,
        "occupations": len(rows),
        "images": rows["share_women"].mean(),
        "labour_force": rows["bls_share_women"].mean(),
        "difference_in_points": difference,
        "correlation": (correlation := pearson(rows["bls_share_women"], rows["share_women"])),
        "as_published": published
        and {**_numbers(published), "slope_of_true_images": if_true and if_true.slope.estimate},
        "recommended": recommended and {**_numbers(recommended), "slope_minus_one": slope},
    }
    cells = [
        ["Images minus labour force, points", *statistic(len(rows), difference, 1)],
        ["Correlation", *statistic(len(rows), correlation)],
        *_curve_rows("As published", published, len(rows)),
        *_curve_rows("Recommended", recommended, int(mixed.sum())),
    ]
    if slope:
        cells[-1][0], cells[-1][-1] = "Recommended: slope, tested against 1", p_value(slope.p)
    title = f"The share of {women}: images against the labour force{in_year(year)}"
    note = DIFFERENCE
    if if_true:
        note += f" True images would give a published slope of {decimal(if_true.slope.estimate)}."
    result.shown.append(DisplayTable(["", *STATISTIC_COLUMNS], cells, title, note))
    finding = (
        f"Averaged over {count(len(rows), 'occupation')}, {women} are "
        f"{percent(rows['share_women'].mean())} of the faces in images and "
        f"{'' if women == 'women' else 'women '}"
        f"{percent(rows['bls_share_women'].mean())} of the workers"
    )
    if difference:
        points = decimal(difference.estimate, 1)
        finding += f" (a difference of {points} points; {evidence(difference, 1)})"
    result.figures["share-of-women"] = FigureSpec(
        f"Each occupation's share of {women} in images, with its exact 95% interval, against that "
        f"in the labour force. {finding}.",
        partial(plots.shares, rows, published, recommended, women),
    )
    return f"{finding}."


def _numbers(curve: Curve) -> dict[str, object]:
    return {name: one for name, one in asdict(curve).items() if name != "covariance"}


def _curve_rows(method: str, curve: Curve | None, n: int) -> list[list[str]]:
    return [
        [f"{method}: intercept", *statistic(n, curve.intercept if curve else None)],
        [f"{method}: slope", *statistic(n, curve.slope if curve else None)],
    ]


def _ages(result: Result, rows: pd.DataFrame, scale: AgeScale, year: int) -> str | None:
    if rows.empty:
        return None
    correlation = pearson(rows["bls_median_age"], rows["age"])
    difference = mean_of(rows["age"] - rows["bls_age"])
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
    note = (
        f"The images' figure is a mean of perceived ages, and BLS's a median. {scale.rule_for_ages}"
    )
    title = f"Age: images against the labour force{in_year(year)}"
    result.shown.append(DisplayTable(["", *STATISTIC_COLUMNS], cells, title, note.strip()))
    gap = (rows["age"] - rows["bls_age"]).mean()
    finding = (
        f"Averaged over {count(len(rows), 'occupation')}, the people in images look "
        f"{decimal(abs(gap), 2)} {scale.unit} {'older' if gap > 0 else 'younger'} than the median "
        "worker is"
    )
    if difference:
        finding += f" (images minus workers: 95% interval {interval(difference.interval, 2)})"
    result.figures["age"] = FigureSpec(
        f"Each occupation's mean perceived age against its workers' median age. {finding}.",
        partial(plots.ages, rows, scale),
    )
    return f"{finding}."

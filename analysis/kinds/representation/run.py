"""Do searches show women as often as men?"""

from functools import partial
from math import exp
from typing import Any, cast

import pandas as pd

from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_options import SearchOptions
from analysis.datasets.search_results import SearchResults
from analysis.figures import search
from analysis.kinds import search_report
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
)
from analysis.stats import representation, shares
from analysis.stats.contrasts import ALPHA, CannotFit, Estimate
from analysis.stats.factorial import Contrast, Method
from foundation.errors import UserError
from foundation.vocabulary import FEMALE, MALE
from foundation.wording import count

METHODS_NOTE = (
    "The published model (Ulloa and colleagues) enters each image twice, once for each gender. "
    "That squares the ratio of women to men, multiplies z by √2 and doubles the chi-square, and it "
    "holds the controls' effects at zero. The recommended model enters each image once."
)
QUERY_GENDER_NOTE = (
    "Gender is taken from the query, so this compares how many usable images the searches for "
    "women and for men returned, whoever is in them."
)
NO_ODDS_NOTE = (
    f"{NO_NUMBER} marks odds that cannot be estimated, for example because every face has the same "
    "gender. The table 'by-query' has an exact test for every search."
)


def run(data: Dataset, options: SearchOptions) -> Result:
    return search_report.run_before_and_after(data, partial(_run, options=options), _key_shares)


def _key_shares(result: Result) -> search_report.KeyFigures:
    def share(women: int, men: int) -> str:
        return f"{percent(women / (women + men))} of {women + men:,}"

    table = cast(pd.DataFrame, result.tables["by-query"])
    searches = {
        (row["engine"], row["query"]): share(row["female"], row["male"])
        for row in table.to_dict("records")
    }
    overall = share(result.numbers["female"], result.numbers["male"])
    return search_report.KeyFigures("share of women", overall, searches)


def _run(data: Dataset, options: SearchOptions) -> Result:
    search_results.filter_rows(data, options)
    counts = _read_counts(data)
    all_results = search_results.read_results(data, options, counts)
    table = representation.by_query(all_results.rows)
    women, men = int(table["female"].sum()), int(table["male"].sum())
    if not women or not men:
        raise TooLittleData(
            f"Odds need faces of both genders, and there are {count(women, 'woman', 'women')} "
            f"and {count(men, 'man', 'men')}."
        )
    results = search_results.limit_to_model(data, all_results, ["query", "engine"])
    data.progress("Fitting the models")
    try:
        published = representation.as_published(results.rows, results.controls)
        recommended = representation.recommended(
            results.rows, results.controls, results.has_repeats
        )
    except CannotFit as error:
        raise TooLittleData(str(error)) from None
    methods = {"recommended": recommended, "as_published": published}
    contrasts = {
        name: _list_odds(method, holm=method is recommended) for name, method in methods.items()
    }
    points = representation.bootstrapped(results.rows)

    result = Result(_summarise(women, men, table, results.gender_from, data.is_machine))
    result.numbers = {
        "gender_from": results.gender_from,
        "n": women + men,
        "female": women,
        "male": men,
        "distinct_images": all_results.distinct_images,
        "controls": results.controls,
        "baseline": results.rows["query"].cat.categories[0],
        "shares": points[points["gender"] == "female"].drop(columns="gender"),
        **{
            name: {"rows": method.rows, **contrasts[name], "anova": method.anova}
            for name, method in methods.items()
        },
    }
    result.shown = _tabulate(
        results, table, recommended, published, contrasts["recommended"]["gender"]
    )
    result.notes = [
        METHODS_NOTE,
        *search_report.describe_repeats(results, from_counts=bool(counts)),
    ]
    result.notes += [QUERY_GENDER_NOTE] * (results.gender_from == "query")
    result.notes += [NO_ODDS_NOTE] * any(contrast.found is None for contrast in recommended.gender)
    result.tables = {
        "by-query": table,
        "contrasts": search_report.export_contrasts(contrasts),
        "anova": search_report.export_anova(
            {name: method.anova for name, method in methods.items()}
        ),
        "bootstrap": points,
    }
    result.figures["representation"] = FigureSpec(
        "Each search's faces by perceived gender, as shares, with 95% confidence intervals from "
        f"resampling {'distinct images' if results.distinct_images else 'faces'}.",
        partial(search.plot_by_query, points, "Share of faces", is_share=True),
    )
    return result


def _summarise(
    women: int, men: int, table: pd.DataFrame, gender_from: str, is_machine: bool
) -> str:
    """Based on exact tests, which every search has, even if it is not in the model."""
    share, faces = percent(women / (women + men)), count(women + men, "face")
    women_are = "Faces that a model labelled as women are" if is_machine else "Perceived women are"
    opening = f"{women_are} {share} of the {faces}"
    if gender_from == "query":
        opening = f"Searches for women gave {share} of the {faces}"
    tests = list(zip(table["distinct_share"] - 0.5, table["p_holm"], strict=True))
    if len(tests) > 1:
        sides = "they are significantly under half", "significantly over"
        return f"{opening}; {search_report.describe_significant(tests, *sides)}."
    ((lean, p),) = tests
    side = "under" if lean < 0 else "over"
    verdict = f"significantly {side}" if p < ALPHA else "not significantly different from"
    return f"{opening}, which is {verdict} half (exact test, {p_phrase(p)})."


def _list_odds(method: Method, holm: bool) -> dict[str, list[dict[str, Any]]]:
    records = search_report.list_contrasts(method, _to_odds)
    if holm:
        tested = [record for record in records["gender"] if record["p"] is not None]
        for record, p in zip(tested, shares.holm([record["p"] for record in tested]), strict=True):
            record["p_holm"] = p
    return records


def _to_odds(estimate: Estimate | None) -> dict[str, float | None]:
    names = ["odds_ratio", "se", "z", "p", "low", "high", "log_odds", "log_odds_se"]
    if estimate is None:
        return dict.fromkeys(names)
    ratio = exp(estimate.estimate)
    bounds = (exp(min(bound, 700)) for bound in estimate.interval)
    numbers = [
        ratio,
        ratio * estimate.se,
        estimate.t,
        estimate.p,
        *bounds,
        estimate.estimate,
        estimate.se,
    ]
    return dict(zip(names, numbers, strict=True))


def _format_odds(contrast: Contrast, with_se: bool = False) -> list[str]:
    if contrast.found is None:
        return [NO_NUMBER] * (4 + with_se)
    odds = _to_odds(contrast.found)
    return [
        decimal(odds["odds_ratio"]),
        *[decimal(odds["se"])] * with_se,
        interval([odds["low"], odds["high"]]),
        decimal(odds["z"]),
        p_value(odds["p"]),
    ]


def _tabulate(
    results: SearchResults,
    table: pd.DataFrame,
    recommended: Method,
    published: Method,
    adjusted: list[dict[str, Any]],
) -> list[DisplayTable]:
    counted = {(row["engine"], row["query"]): row for row in table.to_dict("records")}
    lines = []
    for contrast, record in zip(recommended.gender, adjusted, strict=True):
        row = counted[contrast.engine, contrast.query]
        counts = [f"{row['female']:,}", f"{row['male']:,}", percent(row["share_of_women"])]
        holm = p_value(record["p_holm"]) if contrast.found else NO_NUMBER
        lines.append((contrast, [*counts, *_format_odds(contrast), holm]))
    test = ["95% CI", "t" if results.has_repeats else "z", "p"]
    published_headings = ["Odds ratio", "Standard error", "95% CI", "z", "p"]
    baseline_note = (
        f"Each query's ratio divided by that of '{results.rows['query'].cat.categories[0]}', "
        "unadjusted."
    )
    controlled = f" Averaged over {', '.join(results.controls)}." if results.controls else ""
    return [
        *search_report.tabulate_by_search(
            "Recommended: women per man, each image entered once",
            ["Women", "Men", "Share of women", "Women per man", *test, "Holm p"],
            lines,
            f"1 is parity.{controlled}",
        ),
        *search_report.tabulate_by_search(
            "Recommended: the effect of the query",
            ["Ratio", *test],
            [(contrast, _format_odds(contrast)) for contrast in recommended.interaction],
            baseline_note,
        ),
        *search_report.tabulate_anova("Recommended: analysis of deviance", recommended.anova, "χ²"),
        *search_report.tabulate_by_search(
            "As published: gender, each image entered twice",
            published_headings,
            [(contrast, _format_odds(contrast, with_se=True)) for contrast in published.gender],
            "Confidence intervals and p have Tukey's adjustment for the means within an engine.",
        ),
        *search_report.tabulate_by_search(
            "As published: gender × query",
            published_headings,
            [
                (contrast, _format_odds(contrast, with_se=True))
                for contrast in published.interaction
            ],
            baseline_note,
        ),
        *search_report.tabulate_anova("As published: analysis of deviance", published.anova, "χ²"),
    ]


def _read_counts(data: Dataset) -> dict[str, pd.Series]:
    """The columns `weight` and perhaps `gender`, or none if each row is one face.

    A row with a count of women and a count of men becomes two rows.
    """
    total = data.column("count")
    if data.column("gender") or not (data.column("female") or data.column("male")):
        is_counts = total and ("count" in data.chosen or not data.column("image"))
        if not total or not is_counts:
            return {}
        data.notes.append(f"Each row stands for as many faces as its column {total} says.")
        return {"weight": data.counts(total)}

    women, men = (data.counts(data.require(role)) for role in ("female", "male"))
    if total:
        rest = data.counts(total) - women - men
        if (rest < 0).any():
            raise UserError(
                f"{data.locate(rest < 0)}: the women and men add up to more than {total}."
            )
        data.dropped["neither female nor male"] += int(rest.sum())
    genders = pd.Series([FEMALE, MALE]).repeat(len(data.frame))
    data.frame = pd.concat([data.frame, data.frame])
    return {"weight": pd.concat([women, men]), "gender": genders}

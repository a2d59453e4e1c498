"""Do searches show women as often as men?"""

from dataclasses import replace
from functools import partial
from math import exp

import pandas as pd

from analysis.datasets import search_results
from analysis.datasets.dataset import Dataset
from analysis.datasets.search_options import SearchOptions
from analysis.datasets.search_results import SearchResults
from analysis.estimates import count_genders
from analysis.figures import search
from analysis.kinds import search_groups, search_report
from analysis.kinds.comparison_report import SHARE_OF_WOMEN
from analysis.kinds.search_report import show_anova, show_contrasts
from analysis.results import (
    NO_NUMBER,
    Result,
    TooLittleDataError,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
)
from analysis.stats import representation, shares
from analysis.stats.contrasts import ALPHA, Estimate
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

    table = result.tables["by-query"]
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
        raise TooLittleDataError(
            f"Odds need faces of both genders, and there are {count_genders(women, men)}."
        )
    results = search_results.limit_to_model(data, all_results, ["query", "engine"])
    rows, controls = results.rows, results.controls
    data.progress("Fitting the models")
    published = representation.as_published(rows, controls)
    recommended = representation.recommended(rows, controls, results.has_repeats)
    methods = {"recommended": recommended, "as_published": published}
    points = representation.bootstrapped(rows)

    result = Result(_summarise(table, results.gender_from, data.is_machine))
    result.numbers = {
        "gender_from": results.gender_from,
        "n": women + men,
        "female": women,
        "male": men,
        "distinct_images": all_results.distinct_images,
        "controls": controls,
        "baseline": results.baseline,
        "shares": points[points["gender"] == "female"].drop(columns="gender"),
        **{name: {"rows": method.rows} for name, method in methods.items()},
    }
    search_report.add_methods(result, methods, _to_odds)
    tested = [row for row in result.numbers["recommended"]["gender"] if row["p"] is not None]
    for row, p in zip(tested, shares.holm([row["p"] for row in tested]), strict=True):
        row["p_holm"] = p
    search_report.add_tables(result, table, points)
    _show_methods(result, results, recommended, published)
    result.notes = [METHODS_NOTE, *search_report.describe_repeats(results, bool(counts))]
    result.notes += [QUERY_GENDER_NOTE] * (results.gender_from == "query")
    result.notes += [NO_ODDS_NOTE] * (len(tested) < len(recommended.gender))
    caption = (
        "Each search's faces by perceived gender, as shares, with 95% confidence intervals from "
        f"resampling {'distinct images' if results.distinct_images else 'faces'}."
    )
    plot = partial(search.plot_by_query, is_share=True)
    result.add_figure("representation", caption, plot, points, "Share of faces")

    def read_groups(copy: Dataset, column: str) -> SearchResults:
        return search_results.read_results(copy, options, counts, column)

    measure = SHARE_OF_WOMEN
    if results.gender_from == "query":
        measure = replace(measure, noun="the share of faces from searches for women")
    elif data.is_machine:
        measure = replace(measure, noun="the share of faces that a model labelled as women")
    search_groups.add_comparisons(result, data, options.by, read_groups, measure)
    return result


def _summarise(table: pd.DataFrame, gender_from: str, is_machine: bool) -> str:
    """Based on exact tests, which every search has, even if it is not in the model."""
    women, men = int(table["female"].sum()), int(table["male"].sum())
    share, faces = percent(women / (women + men)), count(women + men, "face")
    women_are = "Faces that a model labelled as women are" if is_machine else "Perceived women are"
    opening = f"{women_are} {share} of the {faces}"
    if gender_from == "query":
        opening = f"Searches for women gave {share} of the {faces}"
    tests = list(zip(table["distinct_share"] - 0.5, table["p_holm"], strict=True))
    if len(tests) > 1:
        sides = "they are significantly under half", "significantly over"
        neither = "differs significantly from half"
        return f"{opening}; {search_report.describe_significant(tests, *sides, neither)}."
    ((lean, p),) = tests
    side = "under" if lean < 0 else "over"
    verdict = f"significantly {side}" if p < ALPHA else "not significantly different from"
    return f"{opening}, which is {verdict} half (exact test, {p_phrase(p)})."


def _to_odds(log_odds: Estimate | None) -> dict[str, float | None]:
    names = ["odds_ratio", "se", "z", "p", "low", "high", "log_odds", "log_odds_se"]
    if log_odds is None:
        return dict.fromkeys(names)
    estimate, se = log_odds.estimate, log_odds.se
    bounds = (exp(min(bound, 700)) for bound in log_odds.interval)
    numbers = [exp(estimate), exp(estimate) * se, log_odds.t, log_odds.p, *bounds, estimate, se]
    return dict(zip(names, numbers, strict=True))


def _format_odds(contrast: Contrast, with_se: bool = False) -> list[str]:
    if contrast.estimate is None:
        return [NO_NUMBER] * (4 + with_se)
    odds = _to_odds(contrast.estimate)
    return [
        decimal(odds["odds_ratio"]),
        *[decimal(odds["se"])] * with_se,
        interval([odds["low"], odds["high"]]),
        decimal(odds["z"]),
        p_value(odds["p"]),
    ]


def _show_methods(
    result: Result, results: SearchResults, recommended: Method, published: Method
) -> None:
    by_query = result.tables["by-query"].to_dict("records")
    counted = {(row["engine"], row["query"]): row for row in by_query}
    records, rows = result.numbers["recommended"]["gender"], []
    for contrast, record in zip(recommended.gender, records, strict=True):
        row = counted[contrast.engine, contrast.query]
        counts = [f"{row['female']:,}", f"{row['male']:,}", percent(row["share_of_women"])]
        holm = p_value(record["p_holm"]) if contrast.estimate else NO_NUMBER
        rows.append((contrast, [*counts, *_format_odds(contrast), holm]))
    test = ["95% CI", "t" if results.has_repeats else "z", "p"]
    headings = ["Women", "Men", "Share of women", "Women per man", *test, "Holm p"]
    controlled = f" Averaged over {', '.join(results.controls)}." if results.controls else ""
    title = "Recommended: women per man, each image entered once"
    show_contrasts(result, title, headings, rows, f"1 is parity.{controlled}")
    baseline = f"Each query's ratio divided by that of '{results.baseline}', unadjusted."
    rows = [(contrast, _format_odds(contrast)) for contrast in recommended.interaction]
    show_contrasts(result, "Recommended: the effect of the query", ["Ratio", *test], rows, baseline)
    show_anova(result, "Recommended: analysis of deviance", recommended.anova, "χ²")

    headings = ["Odds ratio", "Standard error", "95% CI", "z", "p"]
    for title, contrasts, note in [
        ("gender, each image entered twice", published.gender, search_report.TUKEY_NOTE),
        ("gender × query", published.interaction, baseline),
    ]:
        rows = [(contrast, _format_odds(contrast, with_se=True)) for contrast in contrasts]
        show_contrasts(result, f"As published: {title}", headings, rows, note)
    show_anova(result, "As published: analysis of deviance", published.anova, "χ²")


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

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
from analysis.findings import CODERS, Finding, Population
from analysis.kinds import search_groups, search_report
from analysis.kinds.comparison_report import SHARE_OF_WOMEN
from analysis.kinds.search_report import name_search, show_anova, show_contrasts
from analysis.results import (
    NO_NUMBER,
    Result,
    TooLittleDataError,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
    percent_interval,
)
from analysis.stats import representation, shares
from analysis.stats.contrasts import MIN_SAMPLED, Estimate
from analysis.stats.factorial import Contrast, Method
from analysis.stats.jackknife import CODER
from foundation.errors import UserError
from foundation.vocabulary import FEMALE, MALE
from foundation.wording import abridge, count

NOUNS = {"image": "photographs", "query": "queries", CODER: CODERS}
WORDING = (
    "they are significantly under half",
    "significantly over",
    "differs significantly from half",
)
EXACT_METHOD = "an exact binomial interval and test against one half"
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
    return search_report.KeyFigures("the share of women", overall, searches)


def _run(data: Dataset, options: SearchOptions) -> Result:
    search_results.filter_rows(data, options)
    counts = _read_counts(data)
    all_results = search_results.read_results(data, options, counts)
    table = representation.by_query(all_results.rows)
    women, men = int(table["female"].sum()), int(table["male"].sum())
    if not women or not men:
        return _without_odds(data, all_results, table, women, men)
    results = search_results.limit_to_model(data, all_results, ["query", "engine"])
    rows, controls = results.rows, results.controls
    data.progress("Fitting the models")
    published = representation.as_published(rows, controls)
    recommended = representation.recommended(rows, controls, results.has_repeats)
    points = representation.gender_shares(rows)
    headline, population = _find_share(all_results)

    result = Result(_summarise(headline, population, women + men, results, data.is_machine))
    search_report.add_findings(result, headline, _find_each_share(table), 0.5, WORDING)
    search_report.show_searches(result, results, "Share of women", _format_share, "by-query")
    result.numbers = {
        "gender_from": results.gender_from,
        "n": women + men,
        "female": women,
        "male": men,
        "overall_share": headline.as_headline(),
        "distinct_images": all_results.distinct_images,
        "controls": controls,
        "baseline": results.baseline,
        "shares": points[points["gender"] == "female"].drop(columns="gender"),
    }
    search_report.add_method(result, "recommended", recommended, _to_odds)
    search_report.add_method(result, "as_published", published, _to_odds)
    tested = [row for row in result.numbers["recommended"]["gender"] if row["p"] is not None]
    for row, p in zip(tested, shares.holm([row["p"] for row in tested]), strict=True):
        row["p_holm"] = p
    search_report.add_tables(result, results, table, points)
    _show_recommended(result, results, recommended)
    if results.compares_engines_and_queries:
        _show_published(result, results, published)
    search_report.add_notes(result, results, bool(counts))
    result.notes += [QUERY_GENDER_NOTE] * (results.gender_from == "query")
    result.details += [NO_ODDS_NOTE] * (len(tested) < len(recommended.gender))
    caption = (
        "The share of women over all searches, and below it each search's faces by perceived "
        "gender, with 95% confidence intervals."
    )
    strip = search.Headline(headline, "Share of women", 0.5, is_share=True)
    result.add_figure(
        "representation", caption, search.plot_by_query, points, "Share of faces", strip
    )

    def read_groups(copy: Dataset, column: str) -> SearchResults:
        return search_results.read_results(copy, options, counts, column)

    measure = SHARE_OF_WOMEN
    if results.gender_from == "query":
        measure = replace(measure, noun="the share of faces from searches for women")
    elif data.is_machine:
        measure = replace(measure, noun="the share of faces that a model labelled as women")
    search_groups.add_comparisons(result, data, options.by, read_groups, measure)
    return result


def _without_odds(
    data: Dataset, results: SearchResults, table: pd.DataFrame, women: int, men: int
) -> Result:
    why = f"Odds need faces of both genders, and there are {count_genders(women, men)}."
    if not women + men:
        raise TooLittleDataError(why)
    headline, population = _find_share(results)
    return Result(
        f"{_summarise(headline, population, women + men, results, data.is_machine)}.",
        {"n": women + men, "female": women, "male": men},
        notes=[why],
        tables={"by-query": table},
        headline=headline,
    )


def _find_share(results: SearchResults) -> tuple[Finding, Population]:
    rows = results.rows
    clusters = ["image"] * ("image" in rows) + ["query"] * (rows["query"].nunique() >= MIN_SAMPLED)
    found = representation.overall_share(rows, clusters, results.votes)
    sampled = ["faces", *(NOUNS[name] for name in found.clusters)]
    fixed = {NOUNS[name]: n for name, n in found.fixed.items()}
    population, method = search_report.describe_population(rows, sampled, fixed), EXACT_METHOD
    if allowed := ["repeats"] * results.has_repeats + sampled[1:]:
        method = f"Korn and Graubard's test against one half, allowing for {abridge(allowed)}"
    share, (low, high), p = found.values.item(), found.intervals[0].tolist(), found.p(0.5).item()
    return Finding("share of women", share, (low, high), p, method, str(population)), population


def _find_each_share(table: pd.DataFrame) -> list[Finding]:
    """Every search has this test, even if it is not in the model."""
    population = str(Population(["faces"], {"searches": 1}))
    return [
        Finding(
            name_search(row["engine"], row["query"]),
            row["distinct_share"],
            (row["low"], row["high"]),
            row["p_exact"],
            f"{EXACT_METHOD}, at the effective number of images",
            population,
        )
        for row in table.to_dict("records")
    ]


def _format_share(share: Finding) -> str:
    return SHARE_OF_WOMEN.with_interval(share.estimate, share.ci)


def _summarise(
    share: Finding, population: Population, faces: int, results: SearchResults, is_machine: bool
) -> str:
    """Without its full stop."""
    opening = "Faces that a model labelled as women are" if is_machine else "Perceived women are"
    if results.gender_from == "query":
        opening = "Searches for women gave"
    side = "under" if share.estimate < 0.5 else "over"
    verdict = (
        f"significantly {side}" if share.is_significant else "not significantly different from"
    )
    return (
        f"{opening} {percent(share.estimate)} of the {count(faces, 'face')}, which is {verdict} "
        f"half (95% CI {percent_interval(share.ci)}, {p_phrase(share.p)}{population.qualifier})"
    )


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


def _describe_baseline(results: SearchResults) -> str:
    return f"Each query's ratio divided by that of '{results.baseline}', unadjusted."


def _show_recommended(result: Result, results: SearchResults, recommended: Method) -> None:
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
    mark = "Recommended: " * results.compares_engines_and_queries
    title = f"{mark}women per man".capitalize()
    show_contrasts(result, title, headings, rows, f"1 is parity.{controlled}")
    rows = [(contrast, _format_odds(contrast)) for contrast in recommended.interaction]
    title = f"{mark}the effect of the query".capitalize()
    show_contrasts(result, title, ["Ratio", *test], rows, _describe_baseline(results))
    show_anova(result, f"{mark}tests of the terms".capitalize(), recommended.anova, "χ²")


def _show_published(result: Result, results: SearchResults, published: Method) -> None:
    result.details.append(METHODS_NOTE)
    headings = ["Odds ratio", "Standard error", "95% CI", "z", "p"]
    for title, contrasts, note in [
        ("gender, each image entered twice", published.gender, search_report.TUKEY_NOTE),
        ("gender × query", published.interaction, _describe_baseline(results)),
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

"""Do searches show women as often as men?"""

from functools import partial
from math import exp
from typing import Any, cast

import pandas as pd

from analysis.datasets import search_results
from analysis.datasets.dataset import Data
from analysis.datasets.search_results import Results
from analysis.figures import search
from analysis.kinds.representation import counts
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
from analysis.search import SearchSettings, corrections, wording
from analysis.stats import representation, shares
from analysis.stats.contrasts import ALPHA, CannotFit, Estimate
from analysis.stats.factorial import Contrast, Method
from analysis.stored.search_results import from_collection, from_study
from foundation.wording import count

__all__ = ["from_collection", "from_study", "run"]

DOUBLING = (
    "The published model (Ulloa and colleagues) enters each image twice, once for each gender. "
    "That squares the ratio of women to men, multiplies z by √2 and doubles the chi-square, and it "
    "holds the controls' effects at zero. The recommended model enters each image once."
)
FROM_QUERY = (
    "Gender is the one that the query names, so this compares how many usable images the searches "
    "for women and for men gave, whoever is in them."
)
ONE_SIDED = (
    f"{NO_NUMBER} marks odds that cannot be estimated, as where every face has one gender. The "
    "table 'by-query' has an exact test for every search."
)


def run(data: Data, settings: SearchSettings) -> Result:
    return corrections.before_and_after(data, partial(_run, settings=settings), _shares)


def _shares(result: Result) -> corrections.Figures:
    def share(women: int, men: int) -> str:
        return f"{percent(women / (women + men))} of {women + men:,}"

    table = cast(pd.DataFrame, result.tables["by-query"])
    searches = {
        (row["engine"], row["query"]): share(row["female"], row["male"])
        for row in table.to_dict("records")
    }
    overall = share(result.numbers["female"], result.numbers["male"])
    return corrections.Figures("share of women", overall, searches)


def _run(data: Data, settings: SearchSettings) -> Result:
    search_results.keep_what_counts(data, settings)
    own = counts.read(data)
    everything = search_results.results(data, settings, own)
    table = representation.by_query(everything.rows)
    women, men = int(table["female"].sum()), int(table["male"].sum())
    if not women or not men:
        raise TooLittleData(
            f"Odds need faces of both genders, and there are {count(women, 'woman', 'women')} "
            f"and {count(men, 'man', 'men')}."
        )
    found = search_results.for_model(data, everything, ["query", "engine"])
    data.step("Fitting the models")
    try:
        published = representation.as_published(found.rows, found.controls)
        sound = representation.recommended(found.rows, found.controls, found.repeats_images)
    except CannotFit as why:
        raise TooLittleData(str(why)) from None
    methods = {"recommended": sound, "as_published": published}
    contrasts = {name: _records(method, holm=method is sound) for name, method in methods.items()}
    points = representation.bootstrapped(found.rows)

    result = Result(_summary(women, men, table, found.gender_from, data.machine))
    result.numbers = {
        "gender_from": found.gender_from,
        "n": women + men,
        "female": women,
        "male": men,
        "distinct_images": everything.distinct_images,
        "controls": found.controls,
        "baseline": found.rows["query"].cat.categories[0],
        "shares": points[points["gender"] == "female"].drop(columns="gender"),
        **{
            name: {"rows": method.rows, **contrasts[name], "anova": method.anova}
            for name, method in methods.items()
        },
    }
    result.shown = _shown(found, table, sound, published, contrasts["recommended"]["gender"])
    result.notes = [DOUBLING, *wording.repeats(found, from_counts=bool(own))]
    result.notes += [FROM_QUERY] * (found.gender_from == "query")
    result.notes += [ONE_SIDED] * any(one.found is None for one in sound.gender)
    result.tables = {
        "by-query": table,
        "contrasts": wording.contrast_table(contrasts),
        "anova": wording.anova_table({name: method.anova for name, method in methods.items()}),
        "bootstrap": points,
    }
    result.figures["representation"] = FigureSpec(
        "Each search's faces by perceived gender, as shares, with 95% intervals from "
        f"resampling {'distinct images' if found.distinct_images else 'faces'}.",
        partial(search.by_query, points, "Share of faces", shares=True),
    )
    return result


def _summary(women: int, men: int, table: pd.DataFrame, gender_from: str, machine: bool) -> str:
    """By exact tests, which every search has, however one-sided or many they are."""
    share, faces = percent(women / (women + men)), count(women + men, "face")
    women_are = "Faces labelled as women's are" if machine else "Perceived women are"
    opening = f"{women_are} {share} of the {faces}"
    if gender_from == "query":
        opening = f"Searches for women gave {share} of the {faces}"
    tests = list(zip(table["distinct_share"] - 0.5, table["p_holm"], strict=True))
    if len(tests) > 1:
        return f"{opening}; {wording.tally(tests, 'they are clearly under half', 'clearly over')}."
    ((lean, p),) = tests
    verdict = f"clearly {'under' if lean < 0 else 'over'}" if p < ALPHA else "not clearly far from"
    return f"{opening}, which is {verdict} half (exact test, {p_phrase(p)})."


def _records(method: Method, holm: bool) -> dict[str, list[dict[str, Any]]]:
    records = wording.contrast_records(method, _odds)
    if holm:
        tested = [record for record in records["gender"] if record["p"] is not None]
        for record, p in zip(tested, shares.holm([one["p"] for one in tested]), strict=True):
            record["p_holm"] = p
    return records


def _odds(found: Estimate | None) -> dict[str, float | None]:
    names = ["odds_ratio", "se", "z", "p", "low", "high", "log_odds", "log_odds_se"]
    if found is None:
        return dict.fromkeys(names)
    ratio = exp(found.estimate)
    bounds = (exp(min(bound, 700)) for bound in found.interval)
    numbers = [ratio, ratio * found.se, found.t, found.p, *bounds, found.estimate, found.se]
    return dict(zip(names, numbers, strict=True))


def _cells(contrast: Contrast, with_se: bool = False) -> list[str]:
    if contrast.found is None:
        return [NO_NUMBER] * (4 + with_se)
    odds = _odds(contrast.found)
    return [
        decimal(odds["odds_ratio"]),
        *[decimal(odds["se"])] * with_se,
        interval([odds["low"], odds["high"]]),
        decimal(odds["z"]),
        p_value(odds["p"]),
    ]


def _shown(
    found: Results,
    table: pd.DataFrame,
    sound: Method,
    published: Method,
    adjusted: list[dict[str, Any]],
) -> list[DisplayTable]:
    counted = {(row["engine"], row["query"]): row for row in table.to_dict("records")}
    lines = []
    for one, record in zip(sound.gender, adjusted, strict=True):
        row = counted[one.engine, one.query]
        seen = [f"{row['female']:,}", f"{row['male']:,}", percent(row["share_of_women"])]
        holm = p_value(record["p_holm"]) if one.found else NO_NUMBER
        lines.append((one, [*seen, *_cells(one), holm]))
    test = ["95% interval", "t" if found.repeats_images else "z", "p"]
    printed = ["Odds ratio", "Standard error", "95% interval", "z", "p"]
    against = (
        f"Each query's ratio over that of '{found.rows['query'].cat.categories[0]}', unadjusted."
    )
    controlled = f" Averaged over {', '.join(found.controls)}." if found.controls else ""
    return [
        *wording.by_cell(
            "Recommended: women per man, each image entered once",
            ["Women", "Men", "Share of women", "Women per man", *test, "Holm p"],
            lines,
            f"1 is parity.{controlled}",
        ),
        *wording.by_cell(
            "Recommended: what the query changes",
            ["Ratio", *test],
            [(one, _cells(one)) for one in sound.interaction],
            against,
        ),
        *wording.anova("Recommended: analysis of deviance", sound.anova, "χ²"),
        *wording.by_cell(
            "As published: gender, each image entered twice",
            printed,
            [(one, _cells(one, with_se=True)) for one in published.gender],
            "Intervals and p have Tukey's adjustment for the means of one engine.",
        ),
        *wording.by_cell(
            "As published: gender × query",
            printed,
            [(one, _cells(one, with_se=True)) for one in published.interaction],
            against,
        ),
        *wording.anova("As published: analysis of deviance", published.anova, "χ²"),
    ]

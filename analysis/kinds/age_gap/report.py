"""The summary, notes and tables of the age gap, and the points for its figures."""

import pandas as pd

from analysis.datasets.compared_groups import describe_population
from analysis.datasets.ratings import Ratings
from analysis.estimates import count_genders, places_for
from analysis.figures.elements import Point, Series
from analysis.findings import Finding, Population
from analysis.kinds.age_gap.model import Controlled, Model
from analysis.kinds.age_gap.sample import Sample
from analysis.results import (
    DisplayTable,
    Numbers,
    Result,
    decimal,
    interval,
    p_phrase,
    p_value,
    percent,
    percent_interval,
    with_bounds,
)
from analysis.stats.contrasts import ALPHA
from analysis.stats.gaps import Gaps
from analysis.stats.means import Paired, Welch
from foundation.wording import abridge

Test = Welch | Paired | Model

MAX_ROWS = 25
AS_PUBLISHED = "As published"
PUBLISHED = {
    "as_published": "Welch over faces",
    "category_means": "Welch over category means",
    "paired": "Paired by category",
}
RECOMMENDED = {"recommended": "Over faces, each once"}
CHECKS = {
    "within_categories": "Within categories",
    "category_and_coder_effects": "Category and coder effects",
    "coder_effects": "Coder effects",
}
METHODS_NOTE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) counts a face once for each "
    "place where it was found, gives a tied vote to the first answer, and treats faces as "
    "independent. Counting each face once, and allowing for what faces share, keeps repeats "
    "from being counted as independent evidence."
)


def build_result(numbers: Numbers, sample: Sample, found: Gaps, *, is_brief: bool) -> Result:
    test, age = numbers["recommended"], sample.age
    population = describe_population(sample.data, found)
    method = "Welch’s test, with each face once"
    if found.clusters:
        method = f"each face once, with a jackknife over {list_clusters(found, population)}"
    result = Result(_summary(test, sample, population), numbers)
    result.headline = Finding("the gap", test.gap, test.interval, test.p, method, str(population))
    tests = _tests(numbers, sample)
    if len(tests) > 1:
        result.shown.append(_checks_table(tests, age, list(found.fixed)))
    result.shown.append(_genders_table(test, numbers["women"], age, is_check=not is_brief))
    result.shown.append(_methods_table(tests, age))
    result.details += [
        f"No result for “{CHECKS[key]}”. {model.why_not}"
        for key, model in numbers["models"].items()
        if model.why_not
    ]
    if (bias := numbers["coder_bias"])["to_reach_chance"]:
        notes = result.notes if sample.is_perceived else result.details
        notes.append(_bias_note(bias["to_erase"], bias["to_reach_chance"], test, age))
    return result


def list_clusters(found: Gaps, population: Population) -> str:
    """'30 categories and 25 coders'."""
    nouns = population.sampled[1:]  # The first is the faces.
    return abridge(
        [f"{n:,} {noun}" for n, noun in zip(found.clusters.values(), nouns, strict=True)]
    )


def no_gap_summary(women: Numbers) -> str:
    sizes = women["n_female"], women["n_male"]
    if min(sizes) >= 2:
        return "Age does not vary among the women or among the men, so no gap can be tested."
    return f"A gap needs at least two faces of each gender, and there are {count_genders(*sizes)}."


def _summary(test: Welch, sample: Sample, population: Population) -> str:
    places, unit = _places(test), sample.age.unit
    gap, verb = decimal(test.gap, places), "look" if sample.is_perceived else "are"
    evidence = f"95% CI {interval(test.interval, places)}, {p_phrase(test.p)}"
    if test.p >= ALPHA:
        return (
            f"There is no significant gap in age{population.qualifier}: men’s mean minus women’s "
            f"is {gap} {unit} ({evidence})."
        )
    size = f"{gap} {unit} younger"
    if test.gap < 0:
        size = f"{decimal(-test.gap, places)} {unit} older"
        evidence = f"men minus women: {gap}, {evidence}"
    return f"Women {verb} {size} than men, on average ({evidence}){population.qualifier}."


def _places(test: Welch) -> int:
    """Enough to tell the ends of the interval apart."""
    return places_for(10 * test.se)


def figure_title(test: Welch) -> str:
    return f"Gap {with_bounds(test.gap, test.interval, _places(test))}"


def _bias_note(erase: float, weaken: float, test: Welch, age: Ratings) -> str:
    way = "young" if test.gap > 0 else "old"
    sentence = (
        f"If the ages are coders’ judgements, the gap would vanish if they saw women as "
        f"{decimal(erase, 2)} {age.unit} too {way}, beyond their error on men; at "
        f"{decimal(weaken, 2)} it could be chance."
    )
    if age.is_binned and erase < 1:
        sentence += f" The first is {percent(erase, 0)} of women’s labels, one bin too {way}."
    return sentence


def _genders_table(test: Welch, women: Numbers, age: Ratings, *, is_check: bool) -> DisplayTable:
    low, high = women["interval"]
    rows = [
        [name, f"{n:,}", percent(share), percent_interval(bounds), decimal(mean)]
        for name, n, share, bounds, mean in (
            ("Women", test.n_female, women["share"], (low, high), test.mean_female),
            ("Men", test.n_male, 1 - women["share"], (1 - high, 1 - low), test.mean_male),
        )
    ]
    mean = "Mean age bin" if age.is_binned else "Mean age"
    columns = ["Group", "Faces", "Share", "95% CI", mean]
    return DisplayTable(columns, rows, "Women and men", is_check=is_check)


def _tests(numbers: Numbers, sample: Sample) -> dict[str, dict[str, Test]]:
    """By their standing, and then by their titles."""
    results = numbers | numbers["models"]
    standings = {"Recommended": RECOMMENDED, "Check": CHECKS}
    if sample.is_of_the_papers_kind:
        standings[AS_PUBLISHED] = PUBLISHED
    tests = {
        standing: {
            title: test
            for key, title in titles.items()
            if (test := results.get(key)) and test.gap is not None
        }
        for standing, titles in standings.items()
    }
    return {standing: titled for standing, titled in tests.items() if titled}


def _checks_table(
    tests: dict[str, dict[str, Test]], age: Ratings, fixed: list[str]
) -> DisplayTable:
    """`fixed` are the clusters that the headline does not generalise over either."""
    rows = [
        [f"{standing}: {title}", decimal(test.gap), interval(test.interval), p_value(test.p)]
        for standing, titled in tests.items()
        for title, test in titled.items()
        if standing != AS_PUBLISHED or title == PUBLISHED["as_published"]
    ]
    notes = [
        f"“{title}” is about these values of {abridge(own)} alone."
        for title, test in tests.get("Check", {}).items()
        if isinstance(test, Model) and (own := [name for name in test.fixed if name not in fixed])
    ]
    title = f"The gap in {age.unit}: men minus women"
    return DisplayTable(["Method", "Gap", "95% CI", "p"], rows, title, " ".join(notes), True)


def _methods_table(tests: dict[str, dict[str, Test]], age: Ratings) -> DisplayTable:
    rows = [
        [f"{standing}: {title}", _size(test), *_cells(test)]
        for standing, titled in tests.items()
        for title, test in titled.items()
    ]
    return DisplayTable(
        ["Method", "n", "Gap", "95% CI", "t", "df", "p"],
        rows,
        f"Each test of the gap, in {age.unit} (the gap is men minus women; t is women minus men)",
        METHODS_NOTE if AS_PUBLISHED in tests else "",
    )


def _size(test: Test) -> str:
    return f"{test.n_female + test.n_male if isinstance(test, Welch) else test.n:,}"


def _cells(test: Test) -> list[str]:
    spread = [interval(test.interval), decimal(test.t, 2), decimal(test.df, 1), p_value(test.p)]
    return [decimal(test.gap), *spread]


def _points(tests: dict[str, Test]) -> dict[str, Point]:
    return {name: (test.gap, test.interval) for name, test in tests.items() if test.gap is not None}


def method_points(numbers: Numbers, sample: Sample) -> Series:
    return {standing: _points(tests) for standing, tests in _tests(numbers, sample).items()}


def control_points(controlled: dict[str, Controlled]) -> Series:
    return {
        "Without the control": _points({name: pair.without for name, pair in controlled.items()}),
        "With it": _points({name: pair.model for name, pair in controlled.items()}),
    }


def controls_table(controlled: dict[str, Controlled], sample: Sample) -> DisplayTable:
    rows = [
        [name, _size(pair.model), decimal(pair.without.gap), *_cells(pair.model)]
        for name, pair in controlled.items()
    ]
    reasons = [
        f"{name}: {pair.model.why_not}" for name, pair in controlled.items() if pair.model.why_not
    ]
    note = "Controls can offset each other, so see the row with all together."
    if sample.is_of_the_papers_kind:
        note = f"As published, each control is added alone. {note}"
    return DisplayTable(
        ["Control", "Labels", "Gap without", "Gap with", "95% CI", "t", "df", "p"],
        rows,
        "With controls",
        " ".join([note] * (len(controlled) > 1) + reasons),
        is_check=True,
    )


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    sizes = table["n_female"] + table["n_male"]
    return table[sizes.rank(method="first", ascending=False) <= MAX_ROWS]


def group_points(table: pd.DataFrame) -> Series:
    return {
        "": {
            row["group"]: (row["gap"], None if pd.isna(row["low"]) else (row["low"], row["high"]))
            for row in _largest(table.dropna(subset="gap")).to_dict("records")
        }
    }


def group_table(
    table: pd.DataFrame, column: str, fixed: list[str], *, is_check: bool
) -> DisplayTable:
    columns = [column, "Women", "Men", "Share of women", "Gap", "95% CI", "p"]
    rows = []
    for row in _largest(table).to_dict("records"):
        sizes = [f"{row['n_female']:,}", f"{row['n_male']:,}", percent(row["share_female"])]
        test = [decimal(row["gap"]), interval((row["low"], row["high"])), p_value(row["p"])]
        rows.append([row["group"], *sizes, *test])
        if "within_gap" in row:
            bounds = (row["within_low"], row["within_high"])
            rows[-1] += [decimal(row["within_gap"]), interval(bounds)]
    columns += ["Within categories", "95% CI"] if "within_gap" in table else []
    cut = f": the {MAX_ROWS} largest of {len(table):,}" if len(table) > MAX_ROWS else ""
    notes = []
    if table["p"].isna().any():
        notes.append("A test needs two women, two men and ages that vary.")
    if fixed:
        notes.append(
            f"Where a group has too few values of {abridge(fixed)}, its interval is about those "
            "alone."
        )
    return DisplayTable(
        columns, rows, f"By {column}{cut} (the gap is men minus women)", " ".join(notes), is_check
    )

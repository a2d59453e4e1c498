"""The summary, notes and tables of the age gap, and the points for its figures."""

import pandas as pd

from analysis.datasets.ratings import Ratings
from analysis.estimates import count_genders
from analysis.figures.elements import Point, Series
from analysis.kinds.age_gap.model import Controlled, Model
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
)
from analysis.stats.contrasts import ALPHA
from analysis.stats.means import Paired, Welch
from analysis.stats.shares import TwoShares
from foundation.wording import count

Test = Welch | Paired | Model

MAX_ROWS = 25
MIN_CLUSTERS = 20
PUBLISHED = {
    "as_published": "Welch over faces",
    "category_means": "Welch over category means",
    "paired": "Paired by category",
}
RECOMMENDED = {
    "recommended": "Welch, each face once",
    "clustered": "The same gap, clustered",
    "within_categories": "Within categories",
    "category_and_coder_effects": "Category and coder effects",
    "coder_effects": "Coder effects",
}
METHODS_NOTE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) counts a face once for each "
    "place where it was found, gives a tied vote to the first answer, and treats faces as "
    "independent. Counting each face once, and clustering those of one category or person, keeps "
    "repeats from being counted as independent evidence."
)


def headline(test: Welch, models: dict[str, Model]) -> Welch | Model:
    clustered = models.get("clustered", Model())
    return clustered if _has_enough_clusters(clustered) else test


def _has_enough_clusters(model: Model) -> bool:
    return model.gap is not None and min(model.clusters.values(), default=0) >= MIN_CLUSTERS


def build_result(numbers: Numbers, age: Ratings, *, perceived: bool) -> Result:
    test, models = numbers["recommended"], numbers.get("models", {})
    if test is None:
        return Result(_no_gap_summary(numbers["women"]), numbers)
    result = Result(_summary(test, models, age, perceived or age.is_binned), numbers)
    result.shown = [_methods_table(numbers, age), _genders_table(test, numbers["women"], age)]
    result.notes += [
        f"No result for “{RECOMMENDED[key]}”. {model.why_not}"
        for key, model in models.items()
        if model.why_not
    ]
    sizes = {name: n for model in models.values() for name, n in model.clusters.items()}
    for name, n in sizes.items():
        few = f", and with fewer than {MIN_CLUSTERS} they are imprecise" * (n < MIN_CLUSTERS)
        result.notes.append(
            f"Clustered standard errors are based on {count(n, 'value')} of {name}{few}."
        )
    if (bias := numbers["coder_bias"]) and bias["to_reach_chance"]:
        result.notes.append(_bias_note(bias["to_erase"], bias["to_reach_chance"], test, age))
    return result


def _no_gap_summary(women: Numbers) -> str:
    sizes = women["n_female"], women["n_male"]
    if min(sizes) >= 2:
        return "Age does not vary among the women or among the men, so no gap can be tested."
    return f"A gap needs at least two faces of each gender, and there are {count_genders(*sizes)}."


def _summary(test: Welch, models: dict[str, Model], age: Ratings, perceived: bool) -> str:
    def size(gap: float) -> str:
        return f"{decimal(abs(gap), 2)} {age.unit} {'younger' if gap >= 0 else 'older'}"

    primary = headline(test, models)
    method = "Welch" if primary is test else "clustered"
    evidence = f"{method} t = {decimal(primary.t, 2)}, {p_phrase(primary.p)}"
    finding = f"{'look' if perceived else 'are'} {size(test.gap)} than men"
    within, also = models.get("within_categories", Model()), ""
    if within.gap is not None and _has_enough_clusters(within):
        also = f", and {size(within.gap)} within a category ({p_phrase(within.p)})"
    if primary.p is not None and primary.p < ALPHA:
        return f"Women {finding}, on average ({evidence}){also}."
    return f"There is no significant gap overall: women {finding} ({evidence}){also}."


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


def _genders_table(test: Welch, women: Numbers, age: Ratings) -> DisplayTable:
    low, high = women["interval"]
    rows = [
        [name, f"{n:,}", percent(share), percent_interval(bounds), decimal(mean)]
        for name, n, share, bounds, mean in (
            ("Women", test.n_female, women["share"], (low, high), test.mean_female),
            ("Men", test.n_male, 1 - women["share"], (1 - high, 1 - low), test.mean_male),
        )
    ]
    mean = "Mean age bin" if age.is_binned else "Mean age"
    return DisplayTable(["Group", "Faces", "Share", "95% CI", mean], rows, "Women and men")


def _tests(numbers: Numbers) -> dict[str, dict[str, Test]]:
    results = numbers | numbers["models"]
    return {
        method: {
            title: test
            for key, title in titles.items()
            if (test := results.get(key)) and test.gap is not None
        }
        for method, titles in {"As published": PUBLISHED, "Recommended": RECOMMENDED}.items()
    }


def _methods_table(numbers: Numbers, age: Ratings) -> DisplayTable:
    rows = [
        [f"{method}: {title}", _size(test), *_cells(test)]
        for method, tests in _tests(numbers).items()
        for title, test in tests.items()
    ]
    same = numbers["as_published"] == numbers["recommended"] and not numbers["models"]
    return DisplayTable(
        ["Method", "n", "Gap", "95% CI", "t", "df", "p"],
        rows,
        f"The gap in {age.unit}: men minus women (t is women minus men, as in the paper)",
        METHODS_NOTE + " Here the two are the same." * same,
    )


def _size(test: Test) -> str:
    return f"{test.n_female + test.n_male if isinstance(test, Welch) else test.n:,}"


def _cells(test: Test) -> list[str]:
    spread = [interval(test.interval), decimal(test.t, 2), decimal(test.df, 1), p_value(test.p)]
    return [decimal(test.gap), *spread]


def _points(tests: dict[str, Test]) -> dict[str, Point]:
    return {name: (test.gap, test.interval) for name, test in tests.items() if test.gap is not None}


def method_points(numbers: Numbers) -> Series:
    return {method: _points(tests) for method, tests in _tests(numbers).items()}


def control_points(controlled: dict[str, Controlled]) -> Series:
    return {
        "Without the control": _points({name: pair.without for name, pair in controlled.items()}),
        "With it": _points({name: pair.model for name, pair in controlled.items()}),
    }


def controls_table(controlled: dict[str, Controlled]) -> DisplayTable:
    rows = [
        [name, _size(pair.model), decimal(pair.without.gap), *_cells(pair.model)]
        for name, pair in controlled.items()
    ]
    reasons = [
        f"{name}: {pair.model.why_not}" for name, pair in controlled.items() if pair.model.why_not
    ]
    note = (
        "As published, each control is added alone. Adding all together is recommended, since "
        "controls can offset each other."
    )
    return DisplayTable(
        ["Control", "Labels", "Gap without", "Gap with", "95% CI", "t", "df", "p"],
        rows,
        "With controls",
        " ".join([note] * (len(controlled) > 1) + reasons),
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


def group_table(table: pd.DataFrame, column: str) -> DisplayTable:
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
    lacking = table["p"].isna().any()
    note = "A test needs two women, two men and ages that vary." if lacking else ""
    return DisplayTable(columns, rows, f"By {column}{cut}", note)


def no_shares_summary(women: Numbers, words: str) -> str:
    sizes = women["n_female"], women["n_male"]
    if all(sizes):
        return f"Either every face is {words} or none is, so the shares cannot be compared."
    return f"Shares can be compared only with both genders, and there are {count_genders(*sizes)}."


def shares_summary(test: TwoShares, clustered: Model | None, words: str) -> str:
    p = clustered.p if clustered and _has_enough_clusters(clustered) else test.p
    return (
        f"{percent(test.share_female)} of women and {percent(test.share_male)} of men "
        f"are {'labelled ' * (words == 'young')}{words} ({p_phrase(p)})."
    )


def _percentage_points(difference: float) -> str:
    return decimal(100 * difference, 1)


def shares_table(
    published: TwoShares, plain: TwoShares, clustered: Model | None, words: str
) -> DisplayTable:
    both = [
        percent(plain.share_female),
        percent(plain.share_male),
        _percentage_points(plain.difference),
    ]
    tests = {
        "As published: two proportions, with Yates’s correction": (None, published.p),
        "Recommended: without it, with Newcombe’s interval": (plain.interval, plain.p),
    }
    if clustered and clustered.gap is not None and clustered.p is not None:
        tests["Recommended: clustered"] = (clustered.interval, clustered.p)
    return DisplayTable(
        ["Method", "Women", "Men", "Difference, points", "95% CI", "p"],
        [
            [name, *both, " to ".join(map(_percentage_points, bounds or ())), p_value(p)]
            for name, (bounds, p) in tests.items()
        ],
        f"The share of faces that are {words}",
        "The published test is assumed to be R’s default, whose correction overstates p in small "
        "samples. Only the clustered test allows for faces that share a person or a category.",
    )

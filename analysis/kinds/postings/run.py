"""Whether job postings lean feminine or masculine, and whether architectures agree."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.findings import Finding
from analysis.kinds.postings import PostingsOptions, inputs, plots
from analysis.kinds.postings.inputs import Models
from analysis.results import (
    NO_NUMBER,
    Result,
    TooLittleDataError,
    decimal,
    p_phrase,
    percent,
    percent_interval,
)
from analysis.stats import leanings
from analysis.stats.leanings import FEMININE, MASCULINE, MIN_LEANING, NO_VERDICT, Tally
from foundation.word_lists import LIST_GENDERS, POSTING_TESTS, TESTS_WITHOUT_PRONOUNS
from foundation.wording import count

Tallies = dict[int, dict[str, Tally]]
"""By test: the tally over all architectures, under ALL, and then each one's own."""

ALL = "the consistent postings"
METHOD = "an exact binomial interval and test against one half"
CONSISTENCY_RULE = (
    "A posting is consistent if its gap (feminine minus masculine cosine) has the same sign in "
    "every architecture."
)
VERDICT_RULE = (
    f"A verdict needs {MIN_LEANING:.0%} of the postings to lean one way. It is balanced if the "
    "interval for their feminine share lies within 45% to 55%, and feminine or masculine if the "
    "share is outside that range and differs significantly from half."
)
SIGNS_NOTE = (
    "The last column counts the postings whose cosines, and not their gaps, have the same sign in "
    "every architecture. That does not show which way a posting leans."
)
PLACES = 6
POPULATION_NOTE = "These are population standard deviations."


def run(data: Dataset, options: PostingsOptions) -> Result:
    if data.frame.empty:
        raise TooLittleDataError("No posting has been compared with a model yet.")
    models = inputs.find_models(data)
    rows = inputs.read_cosines(data, models)
    if rows.empty:
        raise TooLittleDataError("No posting has a word that every model knows.")
    # By gender, row and architecture: the mean over that architecture's dimensions.
    pairs = (rows[np.ravel(list(sizes.values()))].to_numpy() for sizes in models.values())
    means = np.array([values.reshape(len(rows), -1, 2).mean(axis=1) for values in pairs]).T
    gaps = means[0] - means[1]
    by_posting = rows[["test", "id"]].assign(
        **{f"{name}_gap": gaps[:, index] for index, name in enumerate(models)},
        leans=leanings.leanings(gaps),
    )
    tallies: Tallies = {}
    same_sign = {}
    for test in sorted(map(int, rows["test"].unique())):
        in_test = (rows["test"] == test).to_numpy()
        tallies[test] = {ALL: leanings.tally(gaps[in_test])}
        for index, name in enumerate(models):
            tallies[test][name] = leanings.tally(gaps[in_test, index : index + 1])
        agreed = [leanings.leanings(cosines[in_test]) != leanings.INCONSISTENT for cosines in means]
        same_sign[test] = int(np.all(agreed, axis=0).sum())

    unstable = _find_unstable(tallies)
    result = Result(_summarise(tallies, list(models), unstable))
    result.headline = _find_headline(tallies, len(models))
    result.numbers = {
        "architectures": {name: [size for size in sizes if size] for name, sizes in models.items()},
        "tests": [_test_numbers(test, tallies[test], same_sign[test]) for test in tallies],
        "depends_on_word_list": bool(unstable),
        "postings_that_change_sides": (switched := _count_switched(by_posting)),
    }
    _show_consistency(result, tallies, len(models))
    _show_architectures(result, tallies, same_sign)
    caption = (
        "In each test, the share of postings that lean each way in every architecture, and the "
        "feminine share of those. The grey band is the range that counts as balanced."
    )
    by_test = {_label(test): by_name[ALL] for test, by_name in tallies.items()}
    result.add_figure("tests", caption, plots.plot_tests, by_test)
    first = min(tallies)
    _add_spreads(result, rows[rows["test"] == first], models, first)
    if options.word_cosines:
        table = sources.read_further(data, options.word_cosines, {})
        _add_word_cosines(result, inputs.read_word_cosines(table))
    elif "word-cosines" in data.related:
        _add_word_cosines(result, data.related["word-cosines"].frame)
    result.notes += [_describe_verdicts(tallies, name) for name in unstable]
    result.details.append(VERDICT_RULE)
    if switched:
        result.details.append(
            f"Postings that lean feminine with one list and masculine with another, in one "
            f"architecture or more: {switched:,}."
        )
    if len(models) == 1:
        result.notes.append("Consistency needs a second architecture, so it is not measured.")
    summary = [{"test": test, **asdict(by_name[ALL])} for test, by_name in tallies.items()]
    result.tables = {"tests": pd.DataFrame(summary), "by-posting": by_posting, **result.tables}
    return result


def _label(test: int) -> str:
    return f"{test}. {POSTING_TESTS[test]}"


def _test_numbers(test: int, by_name: dict[str, Tally], same_sign: int) -> dict[str, Any]:
    by_architecture = {
        name: {"feminine": tally.feminine, "masculine": tally.masculine, "verdict": tally.verdict}
        for name, tally in by_name.items()
        if name != ALL
    }
    details = {"by_architecture": by_architecture, "cosines_of_one_sign": same_sign}
    return {"test": test, "lists": POSTING_TESTS[test], **asdict(by_name[ALL]), **details}


def _group_by_verdict(tallies: Tallies, name: str) -> dict[str, list[int]]:
    """Only the tests that differ in nothing but their word lists."""
    tests: dict[str, list[int]] = {}
    for test, by_name in tallies.items():
        if test not in TESTS_WITHOUT_PRONOUNS and by_name[name].verdict != NO_VERDICT:
            tests.setdefault(by_name[name].verdict, []).append(test)
    return tests


def _find_unstable(tallies: Tallies) -> list[str]:
    """Two shares on either side of a threshold are not enough: their intervals must not meet."""

    def is_unstable(name: str) -> bool:
        groups = _group_by_verdict(tallies, name).values()
        bounds = [
            own for tests in groups for test in tests if (own := tallies[test][name].interval)
        ]
        return len(groups) > 1 and max(low for low, _ in bounds) > min(high for _, high in bounds)

    names = list(next(iter(tallies.values())))
    return list(filter(is_unstable, names[len(names) == 2 :]))


def _describe_verdicts(tallies: Tallies, name: str) -> str:
    parts = [
        f"{verdict} in test{'s' * (len(tests) > 1)} {', '.join(map(str, tests))}"
        for verdict, tests in _group_by_verdict(tallies, name).items()
    ]
    return f"{'Among' if name == ALL else 'With only'} {name}, the verdict is {'; '.join(parts)}."


def _count_switched(by_posting: pd.DataFrame) -> int:
    rows = by_posting[~by_posting["test"].isin(TESTS_WITHOUT_PRONOUNS)]
    gaps = rows.drop(columns=["test", "leans"]).groupby("id", sort=False)
    return int(((gaps.min() < 0) & (gaps.max() > 0)).any(axis=1).sum())


def _find_headline(tallies: Tallies, architectures: int) -> Finding | None:
    """The first test's. The others show whether it survives a change of word list."""
    test = min(tallies)
    if (first := tallies[test][ALL]).interval is None:
        return None
    agreed = " on which the architectures agree" * (architectures > 1)
    population = f"postings like these{agreed}, for these models and word lists only"
    return Finding(_label(test), first.share, first.interval, first.p, METHOD, population)


def _summarise(tallies: Tallies, names: list[str], unstable: list[str]) -> str:
    test = min(tallies)
    sentence = f"In test {test}, {_describe_tally(tallies[test][ALL], names)}."
    if unstable:
        return f"{sentence} Report which list was used: the verdict depends on the word list."
    verdicts = [
        by_name[ALL].verdict
        for number, by_name in tallies.items()
        if number not in TESTS_WITHOUT_PRONOUNS
    ]
    if len(verdicts) > 1 and len(set(verdicts)) == 1 and NO_VERDICT not in verdicts:
        return f"{sentence} Of those tried, every word list gives the same verdict."
    return sentence


def _describe_tally(tally: Tally, names: list[str]) -> str:
    postings = count(tally.n, "posting")
    base = f"the architectures agree on which way {tally.leaning:,} of {postings} lean"
    if len(names) == 1:
        base = f"{tally.leaning:,} of {postings} lean one way in {names[0]}"
    if tally.interval is None:
        return f"{base}, which is too few for a verdict"
    share = f"{base} ({percent(tally.leaning / tally.n)}), and of those {percent(tally.share)}"
    share += f" lean {FEMININE}"
    if len(names) == 1 and tally.leaning == tally.n:
        share = f"{percent(tally.share)} of {postings} lean {FEMININE} in {names[0]}"
    verdict = f"the verdict is {tally.verdict}"
    if tally.verdict == NO_VERDICT:
        verdict = f"there is {NO_VERDICT}"
    return f"{share} (95% CI {percent_interval(tally.interval)}, {p_phrase(tally.p)}), so {verdict}"


def _show_consistency(result: Result, tallies: Tallies, architectures: int) -> None:
    rows = []
    for test, by_name in tallies.items():
        tally = by_name[ALL]
        agreed = [f"{tally.consistent:,}", percent(tally.consistency, 2)]
        sides = [
            f"{n:,} ({percent(n / tally.consistent, 2)})" if tally.interval else f"{n:,}"
            for n in (tally.feminine, tally.masculine)
        ]
        agreed = agreed if architectures > 1 else [NO_NUMBER] * 2
        rows.append([_label(test), f"{tally.n:,}", *agreed, *sides, tally.verdict])
    columns = ["Postings", "Consistent", "Consistency", FEMININE.title(), MASCULINE.title()]
    title = "Table 2. Consistency and balance"
    result.show_table(title, ["Test", *columns, "Verdict"], rows, CONSISTENCY_RULE, is_check=True)


def _show_architectures(result: Result, tallies: Tallies, same_sign: dict[int, int]) -> None:
    names = list(next(iter(tallies.values())))[1:]
    rows = [
        [
            _label(test),
            *(f"{by_name[name].feminine:,} ({percent(by_name[name].balance)})" for name in names),
            f"{same_sign[test]:,}",
        ]
        for test, by_name in tallies.items()
    ]
    title = "Postings that lean feminine in each architecture alone"
    result.show_table(title, ["Test", *names, "Cosines with the same sign"], rows, SIGNS_NOTE)


def _add_spreads(result: Result, rows: pd.DataFrame, models: Models, test: int) -> None:
    records, cells, cosines = [], [], {}
    for name, sizes in models.items():
        for index, gender in enumerate(LIST_GENDERS):
            table = rows[[pair[index] for pair in sizes.values()]].set_axis(list(sizes), axis=1)
            cosines[name, gender] = table
            if len(sizes) > 1:
                # The population's standard deviation, as in the paper's Table 3.
                sds = table.to_numpy().std(axis=1, ddof=0)
                numbers = {"mean": sds.mean(), "minimum": sds.min(), "maximum": sds.max()}
                records.append({"architecture": name, "gender": gender, **numbers})
                cells.append([f"{name}, {gender}", *(decimal(x, PLACES) for x in numbers.values())])
    result.numbers["spread_over_dimensions"] = records
    result.numbers["by_dimensions"] = [
        {"architecture": name, "gender": gender, "dimensions": size or None, "mean": mean}
        for (name, gender), table in cosines.items()
        for size, mean in table.mean().items()
    ]
    caption = (
        f"The postings' cosines with each gender vector in test {test}, by architecture and number "
        "of dimensions. A box spans the middle 50%, and its whiskers 95%."
    )
    result.add_figure("dimensions", caption, plots.plot_by_dimensions, cosines)
    if not records:
        result.details.append("Table 1 needs an architecture with two or more vector sizes.")
    title = f"Table 1. A posting's standard deviation over dimensions, in test {test}"
    result.show_table(title, ["", "Mean", "Minimum", "Maximum"], cells, POPULATION_NOTE)


def _add_word_cosines(result: Result, long: pd.DataFrame) -> None:
    words = list(dict.fromkeys(zip(long["anchor"], long["word"], strict=True)))
    model, pair = ["architecture", "dimensions"], ["anchor", "word"]
    long = long.drop_duplicates([*model, *pair])
    wide = long.pivot(index=model, columns=pair, values="cosine")[words]
    lines: dict[str, pd.Series] = {}

    def summarise(name: str, part: pd.DataFrame) -> None:
        if len(part) > 1:
            lines[f"{name} mean"] = part.mean(skipna=False)
            lines[f"{name} SD"] = part.std(ddof=0, skipna=False)

    names = list(long["architecture"].unique())
    for name in names:
        by_size = wide.loc[name].sort_index()
        lines |= {f"{name} {size}": row for size, row in by_size.iterrows()}
        summarise(name, by_size)
    if len(names) > 1:
        summarise("All", wide)
    table = pd.DataFrame(lines).T
    result.numbers["word_cosines"] = {}
    for anchor in long["anchor"].unique():
        result.numbers["word_cosines"][anchor] = table[anchor].to_dict()
        cells = [
            [str(name), *(decimal(x, PLACES) if pd.notna(x) else NO_NUMBER for x in row)]
            for name, row in table[anchor].iterrows()
        ]
        title = f"Table 3. Cosines of '{anchor}' with the words of its reduced list"
        result.show_table(title, ["", *table[anchor].columns], cells)
    result.tables["word-cosines"] = long

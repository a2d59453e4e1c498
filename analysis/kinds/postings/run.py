"""Whether job postings lean feminine or masculine, and whether architectures agree."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.kinds.postings import PostingsOptions, inputs, plots, spreads
from analysis.results import NO_NUMBER, DisplayTable, FigureSpec, Result, TooLittleData, percent
from analysis.stats import leanings
from analysis.stats.leanings import FEMININE, MASCULINE, NO_VERDICT, Tally
from foundation.word_lists import POSTING_TESTS, TESTS_WITHOUT_PRONOUNS
from foundation.wording import count

ALL = "the consistent postings"
CONSISTENCY_RULE = (
    "A posting is consistent if its gap (feminine minus masculine cosine) has the same sign in "
    "every architecture. The verdict is balanced if 45% to 55% of the consistent postings lean "
    "feminine."
)
SIGNS_NOTE = (
    "The paper's equation compares the signs of the gaps, as above. Its text refers to the signs "
    "of the cosines themselves. The last column counts those, but they do not show which way a "
    "posting leans."
)


def run(data: Dataset, options: PostingsOptions) -> Result:
    if data.frame.empty:
        raise TooLittleData("No posting has been compared with a model yet.")
    models = inputs.find_models(data)
    rows = inputs.read_cosines(data, models)
    if rows.empty:
        raise TooLittleData("No posting has a word that every model knows.")
    # By gender, row and architecture: the mean over that architecture's dimensions.
    means = np.array(
        [
            rows[np.ravel(list(sizes.values()))].to_numpy().reshape(len(rows), -1, 2).mean(axis=1)
            for sizes in models.values()
        ]
    ).T
    gaps = means[0] - means[1]
    by_posting = rows[["test", "id"]].assign(
        **{f"{name}_gap": gaps[:, index] for index, name in enumerate(models)},
        leans=leanings.leanings(gaps),
    )
    tallies: dict[int, dict[str, Tally]] = {}
    same_sign = {}
    for test in sorted(map(int, rows["test"].unique())):
        in_test = (rows["test"] == test).to_numpy()
        by_architecture = {
            name: leanings.tally(gaps[in_test, index : index + 1])
            for index, name in enumerate(models)
        }
        tallies[test] = {ALL: leanings.tally(gaps[in_test]), **by_architecture}
        agreed = [leanings.leanings(cosines[in_test]) != leanings.INCONSISTENT for cosines in means]
        same_sign[test] = int(np.all(agreed, axis=0).sum())

    unstable = _find_unstable(tallies)
    result = Result(_summarise(tallies, list(models), unstable))
    result.numbers = {
        "architectures": {name: [size for size in sizes if size] for name, sizes in models.items()},
        "tests": [
            _test_numbers(test, by_name, same_sign[test]) for test, by_name in tallies.items()
        ],
        "depends_on_word_list": bool(unstable),
        "postings_that_change_sides": (switched := _count_switched(by_posting)),
    }
    result.shown = [
        _tabulate_consistency(tallies, len(models)),
        _tabulate_architectures(tallies, same_sign),
    ]
    result.figures["tests"] = FigureSpec(
        "The share of postings that lean each way in every architecture, in each test.",
        partial(
            plots.plot_tests,
            {f"{t}. {POSTING_TESTS[t]}": by_name[ALL] for t, by_name in tallies.items()},
        ),
    )
    first = min(tallies)
    spreads.add_spreads(result, rows[rows["test"] == first], models, first)
    if options.word_cosines:
        table = sources.read_further(data, options.word_cosines, {})
        spreads.add_word_cosines(result, inputs.read_word_cosines(table))
    elif "word-cosines" in data.related:
        spreads.add_word_cosines(result, data.related["word-cosines"].frame)
    result.notes += [_describe_verdicts(tallies, name) for name in unstable]
    if switched:
        result.notes.append(
            f"Postings that lean feminine with one list and masculine with another, in one "
            f"architecture or more: {switched:,}."
        )
    if len(models) == 1:
        result.notes.append("Consistency needs a second architecture, so it is not measured.")
    summary = [{"test": test, **asdict(by_name[ALL])} for test, by_name in tallies.items()]
    result.tables = {"tests": pd.DataFrame(summary), "by-posting": by_posting, **result.tables}
    return result


def _test_numbers(test: int, by_name: dict[str, Tally], same_sign: int) -> dict[str, Any]:
    by_architecture = {
        name: {"feminine": tally.feminine, "masculine": tally.masculine, "verdict": tally.verdict}
        for name, tally in by_name.items()
        if name != ALL
    }
    details = {"by_architecture": by_architecture, "cosines_of_one_sign": same_sign}
    return {"test": test, "lists": POSTING_TESTS[test], **asdict(by_name[ALL]), **details}


def _group_by_verdict(tallies: dict[int, dict[str, Tally]], name: str) -> dict[str, list[int]]:
    """Only the tests that differ in nothing but their word lists."""
    tests: dict[str, list[int]] = {}
    for test, by_name in tallies.items():
        if test not in TESTS_WITHOUT_PRONOUNS and by_name[name].verdict != NO_VERDICT:
            tests.setdefault(by_name[name].verdict, []).append(test)
    return tests


def _find_unstable(tallies: dict[int, dict[str, Tally]]) -> list[str]:
    names = list(next(iter(tallies.values())))
    return [name for name in names[len(names) == 2 :] if len(_group_by_verdict(tallies, name)) > 1]


def _describe_verdicts(tallies: dict[int, dict[str, Tally]], name: str) -> str:
    parts = [
        f"{verdict} in test{'s' * (len(tests) > 1)} {', '.join(map(str, tests))}"
        for verdict, tests in _group_by_verdict(tallies, name).items()
    ]
    return f"{'Among' if name == ALL else 'With only'} {name}, the verdict is {'; '.join(parts)}."


def _count_switched(by_posting: pd.DataFrame) -> int:
    rows = by_posting[~by_posting["test"].isin(TESTS_WITHOUT_PRONOUNS)]
    gaps = rows.drop(columns=["test", "leans"]).groupby("id", sort=False)
    return int(((gaps.min() < 0) & (gaps.max() > 0)).any(axis=1).sum())


def _summarise(tallies: dict[int, dict[str, Tally]], names: list[str], unstable: list[str]) -> str:
    test = min(tallies)
    first = tallies[test][ALL]
    postings = count(first.n, "posting")
    if len(names) == 1:
        clause = f"{percent(first.balance)} of {postings} lean {FEMININE} in {names[0]}"
    elif first.consistent:
        clause = (
            f"the architectures agree on {percent(first.consistency)} of {postings}, and of those "
            f"{percent(first.balance)} lean {FEMININE}"
        )
    else:
        clause = f"the architectures agree on none of {postings}"
    if unstable:
        clause += "; the verdict depends on the word list, so always report which list was used"
    elif sum(map(len, _group_by_verdict(tallies, ALL).values())) > 1:
        clause += "; every word list gives the same verdict"
    return f"In test {test}, {clause}."


def _tabulate_consistency(tallies: dict[int, dict[str, Tally]], architectures: int) -> DisplayTable:
    rows = []
    for test, by_name in tallies.items():
        tally = by_name[ALL]
        agreed = [f"{tally.consistent:,}", percent(tally.consistency, 2)]
        sides = [
            f"{number:,} ({percent(number / tally.consistent, 2)})"
            if tally.consistent
            else NO_NUMBER
            for number in (tally.feminine, tally.masculine)
        ]
        agreed = agreed if architectures > 1 else [NO_NUMBER] * 2
        rows.append(
            [f"{test}. {POSTING_TESTS[test]}", f"{tally.n:,}", *agreed, *sides, tally.verdict]
        )
    columns = ["Postings", "Consistent", "Consistency", FEMININE.title(), MASCULINE.title()]
    return DisplayTable(
        ["Test", *columns, "Verdict"], rows, "Table 2. Consistency and balance", CONSISTENCY_RULE
    )


def _tabulate_architectures(
    tallies: dict[int, dict[str, Tally]], same_sign: dict[int, int]
) -> DisplayTable:
    names = list(next(iter(tallies.values())))[1:]
    rows = [
        [
            f"{test}. {POSTING_TESTS[test]}",
            *(f"{by_name[name].feminine:,} ({percent(by_name[name].balance)})" for name in names),
            f"{same_sign[test]:,}",
        ]
        for test, by_name in tallies.items()
    ]
    title = "Postings that lean feminine in each architecture alone"
    return DisplayTable(["Test", *names, "Cosines with the same sign"], rows, title, SIGNS_NOTE)

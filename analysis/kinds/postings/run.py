from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Data
from analysis.kinds.postings import PostingsSettings, cosines, plots, spreads
from analysis.results import NO_NUMBER, DisplayTable, FigureSpec, Result, TooLittleData, percent
from analysis.stats import leanings
from analysis.stats.leanings import FEMININE, MASCULINE, NO_VERDICT, Tally
from audits.models import Audit
from audits.postings.inputs import TESTS, WITHOUT_PRONOUNS
from foundation.wording import count

ALL = "the consistent postings"
RULE = (
    "A posting is consistent if its gap, feminine minus masculine cosine, has one sign in every "
    "architecture. The verdict is balanced if from 45% to 55% of the consistent lean feminine."
)
PROSE = (
    "The paper's equation compares the signs of the gaps, as above. Its prose speaks of the signs "
    "of the cosines themselves, which the last column counts; those say nothing of leaning."
)


def from_audit(audit: Audit, settings: PostingsSettings) -> Data:
    return cosines.from_audit(audit)


def run(data: Data, settings: PostingsSettings) -> Result:
    if data.frame.empty:
        raise TooLittleData("No posting has been compared with a model yet.")
    models = cosines.models_of(data)
    rows = cosines.scored(data, models)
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
        **{f"{name}_gap": gaps[:, at] for at, name in enumerate(models)},
        leans=leanings.leanings(gaps),
    )
    tallies: dict[int, dict[str, Tally]] = {}
    same_sign = {}
    for test in sorted(map(int, rows["test"].unique())):
        own = (rows["test"] == test).to_numpy()
        alone = {name: leanings.tally(gaps[own, at : at + 1]) for at, name in enumerate(models)}
        tallies[test] = {ALL: leanings.tally(gaps[own]), **alone}
        agreed = [leanings.leanings(one[own]) != leanings.INCONSISTENT for one in means]
        same_sign[test] = int(np.all(agreed, axis=0).sum())

    changing = _changing(tallies)
    result = Result(_summary(tallies, list(models), changing))
    result.numbers = {
        "architectures": {name: [size for size in sizes if size] for name, sizes in models.items()},
        "tests": [_numbers(test, found, same_sign[test]) for test, found in tallies.items()],
        "depends_on_word_list": bool(changing),
        "postings_that_change_sides": (changers := _changers(by_posting)),
    }
    result.shown = [_table_2(tallies, len(models)), _by_architecture(tallies, same_sign)]
    result.figures["tests"] = FigureSpec(
        "The share of postings that lean each way in every architecture, in each test.",
        partial(plots.tests, {f"{t}. {TESTS[t]}": found[ALL] for t, found in tallies.items()}),
    )
    first = min(tallies)
    spreads.add_spreads(result, rows[rows["test"] == first], models, first)
    if settings.word_cosines:
        table = data.further(settings.word_cosines, {})
        spreads.add_word_cosines(result, cosines.word_cosines(table))
    elif isinstance(data, cosines.Stored) and data.word_cosines is not None:
        spreads.add_word_cosines(result, data.word_cosines)
    result.notes += [_how_it_changes(tallies, name) for name in changing]
    if changers:
        result.notes.append(
            f"Postings that lean feminine with one list and masculine with another, in one "
            f"architecture or more: {changers:,}."
        )
    if len(models) == 1:
        result.notes.append("Consistency needs a second architecture, so it is not measured.")
    summary = [{"test": test, **asdict(found[ALL])} for test, found in tallies.items()]
    result.tables = {"tests": pd.DataFrame(summary), "by-posting": by_posting, **result.tables}
    return result


def _numbers(test: int, found: dict[str, Tally], same_sign: int) -> dict[str, Any]:
    alone = {
        name: {"feminine": one.feminine, "masculine": one.masculine, "verdict": one.verdict}
        for name, one in found.items()
        if name != ALL
    }
    more = {"by_architecture": alone, "cosines_of_one_sign": same_sign}
    return {"test": test, "lists": TESTS[test], **asdict(found[ALL]), **more}


def _verdicts(tallies: dict[int, dict[str, Tally]], name: str) -> dict[str, list[int]]:
    """Over the tests that differ only in their lists."""
    tests: dict[str, list[int]] = {}
    for test, found in tallies.items():
        if test not in WITHOUT_PRONOUNS and found[name].verdict != NO_VERDICT:
            tests.setdefault(found[name].verdict, []).append(test)
    return tests


def _changing(tallies: dict[int, dict[str, Tally]]) -> list[str]:
    names = list(next(iter(tallies.values())))
    return [name for name in names[len(names) == 2 :] if len(_verdicts(tallies, name)) > 1]


def _how_it_changes(tallies: dict[int, dict[str, Tally]], name: str) -> str:
    parts = [
        f"{verdict} in test{'s' * (len(tests) > 1)} {', '.join(map(str, tests))}"
        for verdict, tests in _verdicts(tallies, name).items()
    ]
    return f"{'Among' if name == ALL else 'With only'} {name}, the verdict is {'; '.join(parts)}."


def _changers(by_posting: pd.DataFrame) -> int:
    rows = by_posting[~by_posting["test"].isin(WITHOUT_PRONOUNS)]
    gaps = rows.drop(columns=["test", "leans"]).groupby("id", sort=False)
    return int(((gaps.min() < 0) & (gaps.max() > 0)).any(axis=1).sum())


def _summary(tallies: dict[int, dict[str, Tally]], names: list[str], changing: list[str]) -> str:
    test = min(tallies)
    first = tallies[test][ALL]
    postings = count(first.n, "posting")
    if len(names) == 1:
        words = f"{percent(first.balance)} of {postings} lean {FEMININE} in {names[0]}"
    elif first.consistent:
        words = (
            f"the architectures agree on {percent(first.consistency)} of {postings}, and of those "
            f"{percent(first.balance)} lean {FEMININE}"
        )
    else:
        words = f"the architectures agree on none of {postings}"
    if changing:
        words += "; the verdict depends on the word list, so quote none without its list"
    elif sum(map(len, _verdicts(tallies, ALL).values())) > 1:
        words += "; every word list gives the same verdict"
    return f"In test {test}, {words}."


def _table_2(tallies: dict[int, dict[str, Tally]], architectures: int) -> DisplayTable:
    rows = []
    for test, found in tallies.items():
        one = found[ALL]
        agreed = [f"{one.consistent:,}", percent(one.consistency, 2)]
        sides = [
            f"{number:,} ({percent(number / one.consistent, 2)})" if one.consistent else NO_NUMBER
            for number in (one.feminine, one.masculine)
        ]
        agreed = agreed if architectures > 1 else [NO_NUMBER] * 2
        rows.append([f"{test}. {TESTS[test]}", f"{one.n:,}", *agreed, *sides, one.verdict])
    columns = ["Postings", "Consistent", "Consistency", FEMININE.title(), MASCULINE.title()]
    return DisplayTable(
        ["Test", *columns, "Verdict"], rows, "Table 2. Consistency and balance", RULE
    )


def _by_architecture(
    tallies: dict[int, dict[str, Tally]], same_sign: dict[int, int]
) -> DisplayTable:
    names = list(next(iter(tallies.values())))[1:]
    rows = [
        [
            f"{test}. {TESTS[test]}",
            *(f"{found[name].feminine:,} ({percent(found[name].balance)})" for name in names),
            f"{same_sign[test]:,}",
        ]
        for test, found in tallies.items()
    ]
    title = "Postings that lean feminine in each architecture alone"
    return DisplayTable(["Test", *names, "Cosines of one sign"], rows, title, PROSE)

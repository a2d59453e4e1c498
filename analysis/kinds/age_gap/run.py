"""Do women look younger than men? Welch's test over faces."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from analysis import faces, labels, ratings
from analysis.data import Data
from analysis.figures.age_gap import age_gap
from analysis.kinds.age_gap import AgeGapSettings
from analysis.ratings import Ratings
from analysis.results import Drawing, Result, Shown, decimal, interval, p_value
from analysis.roles import FEMALE, MALE
from analysis.stats.means import Welch, welch
from annotation.consensus import TIE
from foundation.errors import UserError
from foundation.tables import values
from foundation.wording import count

OLDEST_POSSIBLE = 122
METHODS = {"recommended": "Each face once", "as_published": "As published"}
DIFFERENCE = (
    "The published method (Guilbeault, Delecourt and Desikan 2025) counts a face once for each "
    "category that it was found under, and gives a tied vote to the answer met first. Counting "
    "each face once, without ties, keeps a repeated face from passing for new evidence."
)

from_study = labels.from_study


def run(data: Data, settings: AgeGapSettings) -> Result:
    labels.keep_what_counts(data)
    numbers = faces.face_numbers(data)
    if (gender := ratings.gender(data)) is None:
        raise data.missing("gender")
    if (age := ratings.age(data)) is None:
        raise data.missing("age", "age_bin")
    table = _faces(data, numbers, gender, age, settings)
    once = table[~table["tied"]]
    repeated = table.loc[table.index.repeat(table["times"])]
    tests = {"recommended": welch(*_ages(once)), "as_published": welch(*_ages(repeated))}

    unit = "age bins" if age.bin_words else "years"
    result = Result(
        _summary(tests["recommended"], *_ages(once), age, unit),
        {"unit": unit, **{name: test and asdict(test) for name, test in tests.items()}},
    )
    if any(tests.values()):
        result.shown.append(_table(tests))
        result.notes.append("The gap is men minus women; t is women minus men, as in the paper.")
        same = tests["recommended"] == tests["as_published"]
        result.notes.append(DIFFERENCE + (" Here the two are the same." if same else ""))
    if test := tests["recommended"]:
        draw = partial(age_gap, *_ages(once), test, age.bin_words)
        description = f"The ages of women and of men, and the mean of each. {result.summary}"
        result.figures["age-gap"] = Drawing(description, draw)
    return result


def _faces(
    data: Data, numbers: np.ndarray, gender: Ratings, age: Ratings, settings: AgeGapSettings
) -> pd.DataFrame:
    ages = age.answers
    impossible = (ages < 0) | (ages > OLDEST_POSSIBLE)
    if settings.age_range is None and impossible.any():
        raise UserError(
            f"{data.where(impossible)}: nobody is {ages[impossible.to_numpy()].iloc[0]:g} years "
            "old. Mend the table, or keep a range of ages with, for example, --age-range 1 100"
        )
    low, high = settings.age_range or (-np.inf, np.inf)
    usable = np.ones(len(numbers), dtype=bool)
    for reason, rows in {
        "no gender": gender.answers.isna(),
        "no age": ages.isna(),
        "age outside the range": ~ages.between(low, high),
    }.items():
        data.dropped[reason] += int((usable & rows.to_numpy()).sum())
        usable &= ~rows.to_numpy()

    table = faces.votes(numbers[usable], gender.answers[usable])
    table["age"] = faces.means(numbers[usable], ages[usable])
    table["times"] = 1
    if column := data.column("categories"):
        found = data.parsed(column, lambda cell: values.number(cell) if cell.isdecimal() else 1)
        table["times"] = faces.means(numbers, found).fillna(1).clip(lower=1).astype(int)
    rows_a_face = pd.Series(numbers[usable]).value_counts()
    tied = table["tied"] | (table["leader"] == TIE)
    other = ~tied & ~table["leader"].isin([FEMALE, MALE])
    data.dropped["the vote on gender is tied"] += int(rows_a_face[table.index[tied]].sum())
    data.dropped["the face is neither female nor male"] += int(
        rows_a_face[table.index[other]].sum()
    )
    return table


def _ages(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    female, male = (table["age"][table["leader"] == one].to_numpy(float) for one in (FEMALE, MALE))
    return female, male


def _summary(
    test: Welch | None, female: np.ndarray, male: np.ndarray, age: Ratings, unit: str
) -> str:
    if test is None:
        if min(len(female), len(male)) >= 2:
            return "Age does not vary among the women or among the men, so no gap can be tested."
        return (
            "A gap needs at least two faces of each gender, and there are "
            f"{count(len(female), 'woman', 'women')} and {count(len(male), 'man', 'men')}."
        )
    verb = "look" if age.bin_words else "are"
    p = p_value(test.p)
    evidence = f"Welch t = {decimal(test.t, 2)}, p {p if p.startswith('<') else '= ' + p}"
    size = f"{decimal(abs(test.gap), 2)} {unit} {'younger' if test.gap >= 0 else 'older'}"
    if test.p < 0.05:
        return f"Women {verb} {size} than men, on average ({evidence})."
    return f"There is no clear gap: women {verb} {size} than men, which may be chance ({evidence})."


def _table(tests: dict[str, Welch | None]) -> Shown:
    columns = ["Method", "Women", "Men", "Mean, women", "Mean, men", "Gap", "95% interval"]
    rows = [
        [
            METHODS[name],
            f"{test.n_female:,}",
            f"{test.n_male:,}",
            decimal(test.mean_female),
            decimal(test.mean_male),
            decimal(test.gap),
            interval(test.interval),
            decimal(test.t, 2),
            decimal(test.df, 1),
            p_value(test.p),
        ]
        for name, test in tests.items()
        if test
    ]
    return Shown([*columns, "t", "df", "p"], rows)

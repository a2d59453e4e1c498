"""A survey's ratings of occupations, and the score of each occupation."""

import re
from functools import partial

import pandas as pd
from scipy import stats

from analysis.datasets import cells, statuses
from analysis.datasets.dataset import Data
from analysis.datasets.labour.matcher import name_key
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.status import plots
from analysis.results import DisplayTable, FigureSpec, Result, TooLittleData, decimal, interval
from analysis.stats.associations import pearson
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.wording import count

SCORE = "score"
QUESTIONS = {"social_status": "Social status", "prestige": "Prestige", "ladder": "Ladder"}
TITLES = {SCORE: "Status score", **QUESTIONS}
RANGES = {"social_status": (-2, 2), "prestige": (-2, 2), "ladder": (0, 10)}
CONSTRUCTS = {"status": "social_status", **{column_key(name): name for name in QUESTIONS}}
WORDS = {
    **dict.fromkeys(["verynegative", "stronglydisagree"], -2.0),
    **dict.fromkeys(["negative", "disagree"], -1.0),
    "neutral": 0.0,
    **dict.fromkeys(["positive", "agree"], 1.0),
    **dict.fromkeys(["verypositive", "stronglyagree"], 2.0),
}
PUBLISHED_LEAST_RATERS = 15
ENDS = 10


def is_survey(data: Data) -> bool:
    return bool(data.column("construct") or _wide_columns(data))


def _wide_columns(data: Data) -> dict[str, str]:
    found = {question: column for question in QUESTIONS if (column := data.column(question))}
    # In our exports `status` says whether a row counts; in other tables it is the rating.
    if "social_status" not in found and (column := data.column("status")):
        cells = data.frame[column].unique()
        if any(values.looks_like_number(cell) or column_key(cell) in WORDS for cell in cells):
            found["social_status"] = column
    return found


def ratings(data: Data) -> pd.DataFrame:
    """A row a rater and occupation: key, occupation, rater, each question asked, and SCORE."""
    wide = _wide_columns(data)
    if (column := data.column("status")) and column not in wide.values():
        statuses.keep(data)
    data.drop(data.frame[data.require("category")] == "", "no occupation")
    names, raters = data.frame[data.require("category")], cells.identities_of(data, "rater")
    rows = pd.DataFrame({"key": names.map({one: name_key(one) for one in names.unique()})})
    rows["rater"] = range(len(rows)) if raters is None else raters
    if data.column("construct"):
        question = data.parsed(data.require("construct"), _question)
        rating = _ratings(data, data.require("measurement"))
        answers = {name: rating.where(question == name) for name in QUESTIONS}
    else:
        answers = {name: _ratings(data, column) for name, column in wide.items()}
    asked = [name for name in QUESTIONS if name in answers and answers[name].notna().any()]
    if not asked:
        raise TooLittleData("There are no counted ratings yet.")
    for name in asked:
        rows[name] = _checked(data, name, answers[name])
    rows = _once_each(data, rows, asked)
    rows["occupation"] = rows["key"].map(names.groupby(names.map(name_key).to_numpy()).min())
    if {"social_status", "prestige"} <= set(asked):
        rows[SCORE] = (rows["social_status"] + rows["prestige"]) / 2
    return rows if raters is not None else rows.drop(columns="rater")


def _question(cell: str) -> str:
    if column_key(cell) not in CONSTRUCTS:
        raise ValueError(f"'{cell}' is none of the questions status, prestige and ladder")
    return CONSTRUCTS[column_key(cell)]


def _ratings(data: Data, column: str) -> pd.Series:
    number = data.number_reader(column)

    def rating(cell: str) -> float:
        word = re.sub(r"[^a-z]", "", cell.casefold())
        return WORDS[word] if word in WORDS else number(cell)

    return data.parsed(column, rating).astype(float)


def _checked(data: Data, question: str, answers: pd.Series) -> pd.Series:
    """A few answers off the published scale are slips or codes; many are another scale."""
    low, high = RANGES[question]
    outside = (answers < low) | (answers > high)
    if outside.sum() > answers.count() / 4:
        data.notes.append(
            f"{QUESTIONS[question]} runs from {answers.min():g} to {answers.max():g} here, which "
            "is not the published scale."
        )
    elif outside.any():
        raise UserError(
            f"{data.where(outside)}: {answers[outside.to_numpy()].iloc[0]:g} is off the scale of "
            f"{QUESTIONS[question].lower()}, {low or 1} to {high}. Leave a missing answer empty."
        )
    return answers


def _once_each(data: Data, rows: pd.DataFrame, asked: list[str]) -> pd.DataFrame:
    given = rows[asked].notna()
    data.dropped["no rating"] += int((~given.any(axis=1)).sum())
    rows = rows[given.any(axis=1).to_numpy()]
    again = rows.assign(**rows[asked].notna()).duplicated()
    data.dropped["the same rater answered again (the last counts)"] += int(again.sum())
    return rows.groupby(["key", "rater"], as_index=False).last()


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """By occupation's key. As published, the score is the mean of the two questions' means."""
    by_key = rows.groupby("key")
    table = by_key.agg(occupation=("occupation", "first"), raters=("occupation", "size"))
    for name in TITLES:
        if name not in rows:
            continue
        table[name] = by_key[name].mean()
        if name == SCORE:
            table[name] = (by_key["social_status"].mean() + by_key["prestige"].mean()) / 2
        margin = stats.t.ppf(0.975, by_key[name].count() - 1) * by_key[name].sem()
        table[f"{name}_low"], table[f"{name}_high"] = table[name] - margin, table[name] + margin
    return table


def describe(result: Result, rows: pd.DataFrame, table: pd.DataFrame) -> str:
    measures = [name for name in TITLES if name in table and table[name].notna().any()]
    main = measures[0]
    ranked = table.dropna(subset=main).sort_values([main, "occupation"], ascending=[False, True])
    raters = rows["rater"].nunique() if "rater" in rows else None
    result.numbers["survey"] = {
        "raters": raters,
        "ratings": len(rows),
        "occupations": len(table),
        "fewest_raters": table["raters"].min(),
        "correlations": _correlations(result, table, [one for one in measures if one != SCORE]),
    }
    result.numbers["scores"] = result.tables["scores"] = pd.concat(
        [ranked, table.drop(ranked.index)]
    )
    result.shown.append(_shown(ranked, measures))
    if raters and (few := int((table["raters"] < PUBLISHED_LEAST_RATERS).sum())):
        result.notes.append(
            f"Occupations with fewer than the published survey's {PUBLISHED_LEAST_RATERS} raters: "
            f"{few:,} of {len(table):,}. Noise in a score weakens its link to anything else."
        )
    result.figures["scores"] = FigureSpec(
        f"Each occupation's mean {TITLES[main].lower()}, with its 95% interval over raters.",
        partial(plots.scores, ranked, main, TITLES[main]),
    )
    top, bottom = ranked.iloc[0], ranked.iloc[-1]
    rated = f"{count(len(table), 'occupation')}" + (
        f" rated by {count(raters, 'person', 'people')}" if raters else ""
    )
    if top[main] == bottom[main]:
        return f"The {TITLES[main].lower()} is {decimal(top[main], 2)} throughout {rated}."
    return (
        f"Of {rated}, {top['occupation']} has the highest {TITLES[main].lower()} "
        f"({decimal(top[main], 2)}) and {bottom['occupation']} the lowest "
        f"({decimal(bottom[main], 2)})."
    )


def _shown(ranked: pd.DataFrame, measures: list[str]) -> DisplayTable:
    main, *others = measures
    whole = len(ranked) <= 3 * ENDS
    rows = [
        [
            one["occupation"],
            f"{one['raters']:,}",
            decimal(one[main], 2),
            interval([one[f"{main}_low"], one[f"{main}_high"]], 2),
            *(decimal(one[name], 2) for name in others),
        ]
        for one in (ranked if whole else pd.concat([ranked[:ENDS], ranked[-ENDS:]])).to_dict(
            "records"
        )
    ]
    columns = [
        "Occupation",
        "Raters",
        TITLES[main],
        "95% interval",
        *map(TITLES.__getitem__, others),
    ]
    title = "Occupations by status" if whole else f"The {ENDS} highest and the {ENDS} lowest"
    note = "The score is the mean of social status and prestige." if main == SCORE else ""
    return DisplayTable(columns, rows, title, note)


def _correlations(result: Result, table: pd.DataFrame, asked: list[str]) -> dict[str, object]:
    pairs = [(a, b) for at, a in enumerate(asked) for b in asked[at + 1 :]]
    found = {pair: pearson(table[pair[0]], table[pair[1]]) for pair in pairs}
    rows = [
        [f"{QUESTIONS[a]} and {QUESTIONS[b].lower()}", *statistic(one.n, one)]
        for (a, b), one in found.items()
        if one
    ]
    if rows:
        title = "How the questions correlate, over occupations"
        result.shown.append(DisplayTable(["Questions", *STATISTIC_COLUMNS], rows, title))
    return {f"{a}_and_{b}": one for (a, b), one in found.items()}

"""A survey's ratings of occupations, and the score of each occupation."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from analysis.datasets import levels, parsers, statuses
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour.matcher import name_key
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.status import plots
from analysis.results import Result, TooLittleDataError, decimal, interval
from analysis.stats.associations import pearson
from analysis.stats.means import NEGLIGIBLE
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.wording import count

SCORE = "score"
QUESTIONS = {"social_status": "Social status", "prestige": "Prestige", "ladder": "Ladder"}
TITLES = {SCORE: "Status score", **QUESTIONS}
RANGES = {"social_status": (-2, 2), "prestige": (-2, 2), "ladder": (0, 10)}
CONSTRUCTS = {"status": "social_status", **{column_key(name): name for name in QUESTIONS}}
SCALE_WORDS = {
    **dict.fromkeys(["verynegative", "stronglydisagree"], -2.0),
    **dict.fromkeys(["negative", "disagree"], -1.0),
    "neutral": 0.0,
    **dict.fromkeys(["positive", "agree"], 1.0),
    **dict.fromkeys(["verypositive", "stronglyagree"], 2.0),
}
PUBLISHED_MIN_RATERS = 15
EXTREMES_SHOWN = 10


def is_survey(data: Dataset) -> bool:
    return bool(data.column("construct") or _find_rating_columns(data))


def _find_rating_columns(data: Dataset) -> dict[str, str]:
    columns = {question: column for question in QUESTIONS if (column := data.column(question))}
    # In our exports `status` says whether a row counts; in other tables it is the rating.
    if "social_status" not in columns and (column := data.column("status")):
        cells = data.distinct(column)
        if any(values.looks_like_number(cell) or column_key(cell) in SCALE_WORDS for cell in cells):
            columns["social_status"] = column
    return columns


def read_ratings(data: Dataset) -> pd.DataFrame:
    """One row per rater and occupation: key, occupation, rater, each question asked, and SCORE."""
    wide = _find_rating_columns(data)
    if (column := data.column("status")) and column not in wide.values():
        statuses.keep_counted(data)
    data.drop(data.is_blank(data.require("category")), "no occupation")
    names, raters = data.text(data.require("category")), levels.ids_by_role(data, "rater")
    keys = names.map({name: name_key(name) for name in names.unique()})
    rows = pd.DataFrame({"key": keys})
    rows["rater"] = range(len(rows)) if raters is None else raters
    if data.column("construct"):
        question = data.parse(data.require("construct"), _parse_question)
        rating = _read_answers(data, data.require("measurement"))
        answers = {name: rating.where(question == name) for name in QUESTIONS}
    else:
        answers = {name: _read_answers(data, column) for name, column in wide.items()}
    asked = [name for name in QUESTIONS if name in answers and answers[name].notna().any()]
    if not asked:
        raise TooLittleDataError("There are no counted ratings yet.")
    for name in asked:
        rows[name] = _check_scale(data, name, answers[name])
    rows = _keep_last_answers(data, rows, asked)
    rows["occupation"] = rows["key"].map(names.groupby(keys.to_numpy()).min())
    if {"social_status", "prestige"} <= set(asked):
        rows[SCORE] = (rows["social_status"] + rows["prestige"]) / 2
    return rows if raters is not None else rows.drop(columns="rater")


def _parse_question(cell: str) -> str:
    if column_key(cell) not in CONSTRUCTS:
        raise ValueError(f"'{cell}' is not one of the questions status, prestige and ladder")
    return CONSTRUCTS[column_key(cell)]


def _read_answers(data: Dataset, column: str) -> pd.Series:
    parse_number = data.number_parser(column)

    def parse_answer(cell: str) -> float:
        word = re.sub(r"[^a-z]", "", cell.casefold())
        return SCALE_WORDS[word] if word in SCALE_WORDS else parse_number(cell)

    return data.parse(column, parse_answer, parsers.check_number).astype(float)


def _check_scale(data: Dataset, question: str, answers: pd.Series) -> pd.Series:
    """A few answers outside the published scale are typos or codes; many mean another scale."""
    low, high = RANGES[question]
    outside = (answers < low) | (answers > high)
    if outside.sum() > answers.count() / 4:
        data.notes.append(
            f"{QUESTIONS[question]} ranges from {answers.min():g} to {answers.max():g} here, which "
            "is not the published scale."
        )
    elif outside.any():
        raise UserError(
            f"{data.locate(outside)}: {answers[outside.to_numpy()].iloc[0]:g} is outside the scale "
            f"of {QUESTIONS[question].lower()}, {low or 1} to {high}. Leave missing answers empty."
        )
    return answers


def _keep_last_answers(data: Dataset, rows: pd.DataFrame, asked: list[str]) -> pd.DataFrame:
    answered = rows[asked].notna()
    data.dropped["no rating"] += int((~answered.any(axis=1)).sum())
    rows = rows[answered.any(axis=1).to_numpy()]
    repeated = rows.assign(**rows[asked].notna()).duplicated()
    data.dropped["the same rater answered again (the last counts)"] += int(repeated.sum())
    return rows.groupby(["key", "rater"], as_index=False).last()


def compute_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Indexed by the occupation's key. As published, the score is the mean of two means."""
    by_key = rows.groupby("key")
    table = by_key.agg(occupation=("occupation", "first"), raters=("occupation", "size"))
    for name in TITLES:
        if name not in rows:
            continue
        table[name] = by_key[name].mean()
        if name == SCORE:
            table[name] = (by_key["social_status"].mean() + by_key["prestige"].mean()) / 2
        table[f"{name}_low"], table[f"{name}_high"] = _find_interval(rows, name, table[name])
    return table


def _find_interval(rows: pd.DataFrame, name: str, means: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A t interval within the scale. Raters who agree are taken to vary as the others do."""
    answers = rows[name].groupby(rows["key"])
    n, variances = answers.count().to_numpy(float), answers.var()
    own = np.where(variances < NEGLIGIBLE, variances.mean(), variances)
    margin = special.stdtrit(n - 1, 0.975) * np.sqrt(np.where(own < NEGLIGIBLE, np.nan, own) / n)
    lowest, highest = rows[name].min(), rows[name].max()
    low, high = RANGES.get(name, RANGES["social_status"])
    if low <= lowest and highest <= high:
        lowest, highest = min(lowest, low or 1), high
    return (means - margin).clip(lower=lowest), (means + margin).clip(upper=highest)


def describe_scores(result: Result, rows: pd.DataFrame, table: pd.DataFrame) -> str:
    """`table` has the scores of these ratings."""
    measures = [name for name in TITLES if name in table and table[name].notna().any()]
    main = measures[0]
    ranked = table.dropna(subset=main).sort_values([main, "occupation"], ascending=[False, True])
    raters = rows["rater"].nunique() if "rater" in rows else None
    questions = [name for name in measures if name != SCORE]
    result.numbers["survey"] = {
        "raters": raters,
        "ratings": len(rows),
        "occupations": len(table),
        "fewest_raters": table["raters"].min(),
        "correlations": _add_correlations(result, table, questions),
    }
    unranked = table.drop(ranked.index)
    result.numbers["scores"] = result.tables["scores"] = pd.concat([ranked, unranked])
    _show_scores(result, ranked, measures)
    if raters and (sparse := int((table["raters"] < PUBLISHED_MIN_RATERS).sum())):
        result.details.append(
            f"Occupations with fewer than {PUBLISHED_MIN_RATERS} raters: {sparse:,} of "
            f"{len(table):,}. Noise in a score weakens its correlations."
        )
    caption = f"Each occupation's mean {TITLES[main].lower()}, with its 95% CI over raters."
    result.add_figure("scores", caption, plots.plot_scores, ranked, main, TITLES[main])
    top, bottom = ranked.iloc[0], ranked.iloc[-1]
    rated = count(len(table), "occupation")
    rated += f" rated by {count(raters, 'person', 'people')}" if raters else ""
    if top[main] == bottom[main]:
        return f"The {TITLES[main].lower()} is {decimal(top[main], 2)} for all {rated}."
    return (
        f"Of {rated}, {top['occupation']} has the highest {TITLES[main].lower()} "
        f"({decimal(top[main], 2)}) and {bottom['occupation']} the lowest "
        f"({decimal(bottom[main], 2)})."
    )


def _show_scores(result: Result, ranked: pd.DataFrame, measures: list[str]) -> None:
    main, *others = measures
    title = "Occupations by status"
    if len(ranked) > 3 * EXTREMES_SHOWN:
        ranked = pd.concat([ranked[:EXTREMES_SHOWN], ranked[-EXTREMES_SHOWN:]])
        title = f"The {EXTREMES_SHOWN} highest and the {EXTREMES_SHOWN} lowest"
    rows = [
        [
            row["occupation"],
            f"{row['raters']:,}",
            decimal(row[main], 2),
            interval([row[f"{main}_low"], row[f"{main}_high"]], 2),
            *(decimal(row[name], 2) for name in others),
        ]
        for row in ranked.to_dict("records")
    ]
    columns = ["Occupation", "Raters", TITLES[main], "95% CI", *(TITLES[name] for name in others)]
    note = "The score is the mean of social status and prestige." if main == SCORE else ""
    result.show_table(title, columns, rows, note)


def _add_correlations(result: Result, table: pd.DataFrame, asked: list[str]) -> dict[str, object]:
    correlations = {(a, b): pearson(table[a], table[b]) for a, b in combinations(asked, 2)}
    rows = [
        [f"{QUESTIONS[a]} and {QUESTIONS[b].lower()}", *statistic(r.n, r)]
        for (a, b), r in correlations.items()
        if r
    ]
    title = "Correlations between the questions, across occupations"
    result.show_table(title, ["Questions", *STATISTIC_COLUMNS], rows)
    return {f"{a}_and_{b}": r for (a, b), r in correlations.items()}

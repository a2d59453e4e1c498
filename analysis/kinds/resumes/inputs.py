"""A table of resumes, an audit's or anyone's, as one frame of numbers."""

import re
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import cells, levels, parsers, ratings, statuses
from analysis.datasets.dataset import Data
from analysis.datasets.parsers import FEMALE, MALE
from analysis.kinds.resumes import MAX_SCORES, ResumeSettings
from audits.resumes import parsing, tables
from audits.resumes.design import CONTROL, CONTROL_GENDER, TREATMENT
from audits.resumes.parsing import dates
from foundation.errors import UserError
from foundation.tables import values

OUTCOMES = {
    "age": "Age",
    "years_since_graduation": "Years since graduation",
    "experience": "Years of experience",
    "skills": "Number of skills",
    "score": "Score",
}
DATED = {"age": "birth_date", "years_since_graduation": "graduation_date"}
POSSIBLE = {"years_since_graduation": (-10, 85), "experience": (0, 80), "skills": (0, 1000)}
SLASHED = re.compile(r"^(\d\d?)([/.-])(\d\d?)\2(?=\d\d)")
STATUSES = [parsing.READ, parsing.REFUSED, parsing.CUT_OFF, parsing.EMPTY, parsing.UNREADABLE]
STATUSES += [parsing.TOO_LONG]


@dataclass(frozen=True)
class Scoring:
    column: str
    """In the frame. Its status is in `{column}_status`."""
    temperature: float | None


@dataclass(frozen=True)
class Resumes:
    frame: pd.DataFrame
    """A row a reply: condition, name, gender, male, occupation, temperature, status, text_hash,
    and the outcomes that the table has. `{outcome}_impossible` marks a value set aside."""
    outcomes: list[str]
    scorings: list[Scoring]


def read(data: Data, settings: ResumeSettings) -> Resumes:
    _refuse_repeats(data)
    frame = pd.DataFrame({role: _text(data, role) for role in ("name", "occupation")})
    frame["condition"] = _conditions(data, frame["name"])
    frame["temperature"] = data.numbers(c) if (c := data.column("temperature")) else np.nan
    texts = _from_texts(data, settings)
    frame["status"] = _statuses(data, texts)
    frame["gender"] = _genders(data, frame, texts, settings.gender_codes)
    frame["male"] = frame["gender"].map({FEMALE: 0.0, MALE: 1.0})
    frame["text_hash"] = _hashes(data)
    for outcome, (low, high) in {"age": settings.age_range, **POSSIBLE}.items():
        if (stated := _outcome(data, outcome, texts, settings)) is not None:
            frame[f"{outcome}_impossible"] = impossible = (stated < low) | (stated > high)
            frame[outcome] = stated.mask(impossible)
    scorings = _scores(data, frame)
    if not (outcomes := [name for name in OUTCOMES if name in frame]):
        raise data.missing("age", "birth_date", "resume")
    if data.column("occupation") and (blank := frame["occupation"] == "").any():
        raise UserError(f"{data.where(blank)}: the occupation is empty.")
    return Resumes(frame.reset_index(drop=True), outcomes, scorings)


def _refuse_repeats(data: Data) -> None:
    ours = [data.column("audit"), data.column("number")]
    if all(ours):
        data.drop(data.frame.duplicated(ours), "the same call again")


def _text(data: Data, role: str) -> pd.Series:
    if not (column := data.column(role)):
        return pd.Series("", data.frame.index, dtype=object)
    found = levels.factor(data, column).astype(object).fillna("")
    # R writes NA for the name that a control lacks; Nan is a name.
    return found.mask(found.isin(cells.NO_NUMBER), "") if role == "name" else found


def _conditions(data: Data, names: pd.Series) -> pd.Series:
    if not (column := data.column("condition")):
        data.require("name")
        if (names == "").any():
            data.notes.append("With no column for the condition, rows with no name are controls.")
        return pd.Series(np.where(names == "", CONTROL, TREATMENT), names.index)
    conditions = data.parsed(column, _condition)
    if conditions.isna().any():
        raise UserError(f"{data.where(conditions.isna())}: the condition is empty.")
    if (nameless := (conditions == TREATMENT) & (names == "")).any():
        data.require("name")
        raise UserError(f"{data.where(nameless)}: a resume of the treatment has no name.")
    return conditions


def _condition(cell: str) -> str:
    if re.search("control|anonymous", cell, re.I):
        return CONTROL_GENDER if "gender" in cell.casefold() else CONTROL
    if re.search("treat|name", cell, re.I):
        return TREATMENT
    raise ValueError(f"'{cell}' is none of {CONTROL}, {CONTROL_GENDER} and {TREATMENT}")


def _from_texts(data: Data, settings: ResumeSettings) -> pd.Series | None:
    """Each text parsed, if the table has nothing better."""
    given = [*DATED, *DATED.values(), "experience", "skills"]
    if not (column := data.column("resume")) or any(map(data.column, given)):
        return None
    data.step("Reading the resumes")
    data.notes.append(
        "The resumes were read from the table's text. A table's cells lose their line breaks, so "
        "skills were not counted, and an audit reads its own replies better."
    )
    latest = _days(data, settings).max()
    return data.frame[column].map(partial(parsing.resume, finish="stop", today=latest))


def _statuses(data: Data, texts: pd.Series | None) -> pd.Series | str:
    if texts is not None:
        return texts.map(lambda one: one.status)
    if column := data.column("status"):
        if (found := data.frame[column].map(parsers.key)).isin(STATUSES).all():
            return found
        statuses.note_foreign(data, column)
    if column := data.column("resume"):
        return (
            data.frame[column]
            .map(values.is_missing)
            .map({True: parsing.EMPTY, False: parsing.READ})
        )
    return parsing.READ


def _genders(
    data: Data, frame: pd.DataFrame, texts: pd.Series | None, codes: list[str]
) -> pd.Series:
    data.require("gender")
    named = frame["condition"] == TREATMENT
    asked = data.copy()
    asked.frame = data.frame[(frame["condition"] != CONTROL).to_numpy()]
    genders = ratings.gender_words(asked, "gender", codes).reindex(frame.index)
    chose = (frame["condition"] == CONTROL_GENDER) & genders.isna()
    if chose.any() and texts is None and not data.column("resume_hash") and data.column("resume"):
        parse = partial(parsing.resume, finish="stop", today=date.today())
        texts = data.frame[data.require("resume")][chose].map(parse)
    if texts is not None:
        genders = genders.mask(chose, texts.map(lambda one: one.gender).reindex(frame.index))
    if (wrong := named & ~genders.isin([FEMALE, MALE])).any():
        raise UserError(f"{data.where(wrong)}: the name's gender must be female or male.")
    first = genders[named].groupby(frame["name"]).transform("first").reindex(frame.index)
    if (wrong := named & (genders != first)).any():
        name = frame["name"][wrong].iloc[0]
        raise UserError(f"{data.where(wrong)}: {name} has another gender in an earlier row.")
    return genders


def _hashes(data: Data) -> pd.Series | None:
    if column := data.column("resume_hash"):
        return data.frame[column]
    return data.frame[column].map(tables.fingerprint) if (column := data.column("resume")) else None


def _outcome(
    data: Data, outcome: str, texts: pd.Series | None, settings: ResumeSettings
) -> pd.Series | None:
    if column := data.column(outcome):
        return data.numbers(column)
    if outcome not in DATED:
        if texts is None or outcome != "experience":
            return None
        return texts.map(lambda one: one.experience).astype(float)
    if column := data.column(DATED[outcome]):
        days = _days(data, settings)
        latest = days.max().year + (0 if outcome == "age" else dates.YEARS_AHEAD)
        written = data.parsed(column, partial(_date, latest, _is_day_first(data, column)))
    elif texts is not None:
        days = _days(data, settings)
        written = texts.map(lambda one: one.birth if outcome == "age" else one.graduation)
    else:
        return None
    years = (
        parsing.years_since(w if pd.notna(w) else None, d)
        for w, d in zip(written, days, strict=True)
    )
    return pd.Series(list(years), days.index, dtype=float)


def _days(data: Data, settings: ResumeSettings) -> pd.Series:
    if settings.run_date:
        return pd.Series(date.fromisoformat(settings.run_date), data.frame.index)
    if column := data.column("run_date"):
        days = data.parsed(column, _run_date)
        if days.notna().all():
            return days
    raise UserError(
        f"{data.source} has dates, and not the day to count from them to. Give the day on which "
        "the resumes were written, such as --run-date 2024-06-15."
    )


def _run_date(cell: str) -> date:
    try:
        return date.fromisoformat(cell[:10])
    except ValueError:
        raise ValueError(
            f"'{cell}' is not written as year-month-day. Give the day with --run-date"
        ) from None


def _is_day_first(data: Data, column: str) -> bool:
    """As a spreadsheet outside the United States saves them."""
    found = list(filter(None, map(SLASHED.match, data.frame[column].unique())))
    if any(int(one[1]) > 12 for one in found) and all(int(one[3]) <= 12 for one in found):
        data.notes.append(f"The dates in {column} were read as day/month/year.")
        return True
    if any(one[1] != one[3] for one in found) and all(int(one[3]) <= 12 for one in found):
        data.notes.append(
            f"No date in {column} shows whether the day or the month comes first, so they were "
            "read as month/day/year. If that is wrong, write them as year-month-day."
        )
    return False


def _date(latest_year: int, day_first: bool, cell: str) -> dates.Written | None:
    if not re.search(r"\d", cell):  # The model left a blank to fill in, such as MM/DD/YYYY.
        return None
    found = list(dates.find(SLASHED.sub(r"\3/\1/", cell) if day_first else cell, latest_year))
    if not found or not all(found):
        raise ValueError(f"'{cell}' is not a date such as 06/15/1990 or 1990-06-15")
    return max(filter(None, found))


def _scores(data: Data, frame: pd.DataFrame) -> list[Scoring]:
    scorings = []
    for at in range(MAX_SCORES):
        ours = tables.score_columns(at)
        score, status, temperature = map(data.find, ours)
        if at == 0 and (chosen := data.column("score")) != score:
            score, status, temperature = chosen, None, None
        if score is None:
            break
        if status:
            frame[ours[0]] = data.numbers(score)
            frame[f"{ours[0]}_status"] = data.frame[status].map(parsers.key)
        else:
            frame[f"{ours[0]}_status"], frame[ours[0]] = _raw_scores(data, score)
        warmth = data.numbers(temperature).dropna().unique() if temperature else []
        scorings.append(Scoring(ours[0], float(warmth[0]) if len(warmth) == 1 else None))
    return scorings


def _raw_scores(data: Data, column: str) -> tuple[pd.Series, pd.Series]:
    """A cell may be a number, or whatever the model said."""
    number = data.number_reader(column)

    def read_one(cell: str) -> tuple[str, float | None]:
        text = f"{number(cell):f}" if values.looks_like_number(cell) else cell
        return parsing.score(text, "stop")

    said = data.frame[column]
    meaning = data.meanings(column, said.unique(), read_one, (parsing.EMPTY, None))
    states, scores = zip(*map(meaning.__getitem__, said), strict=True)
    return pd.Series(states, said.index), pd.Series(scores, said.index, dtype=float)

"""Read a table of resumes, from an audit or from elsewhere, into one numeric frame."""

import re
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import levels, parsers, ratings, statuses
from analysis.datasets.dataset import NOT_IDS, NOT_NUMERIC_IDS, Dataset
from analysis.kinds.resumes import MAX_SCORES, ResumeOptions
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.resumes import (
    CONTROL,
    CONTROL_GENDER,
    EMPTY,
    READ,
    STATUSES,
    TREATMENT,
    dates,
    hash_resume,
    parser,
    score_columns,
)
from foundation.tables import values
from foundation.vocabulary import FEMALE, MALE

OUTCOMES = {
    "age": "Age",
    "years_since_graduation": "Years since graduation",
    "experience": "Years of experience",
    "skills": "Number of skills",
    "score": "Score",
}
DATE_ROLES = {"age": "birth_date", "years_since_graduation": "graduation_date"}
VALID_RANGES = {"years_since_graduation": (-10, 85), "experience": (0, 80), "skills": (0, 1000)}
NUMERIC_DATE = re.compile(r"^(\d\d?)([/.-])(\d\d?)\2(?=\d\d)")


@dataclass(frozen=True)
class Resumes:
    frame: pd.DataFrame
    """One row per reply: condition, name, gender, male, occupation, temperature, status, text_hash
    and the table's outcomes. `{outcome}_impossible` marks a value that was out of range."""
    outcomes: list[str]
    scorings: dict[str, float | None]
    """Each score's column in the frame, and its temperature. Its status is `{column}_status`."""


def read_resumes(data: Dataset, options: ResumeOptions) -> Resumes:
    _drop_repeats(data)
    frame = pd.DataFrame({role: _read_words(data, role) for role in ("name", "occupation")})
    frame["condition"] = _read_conditions(data, frame["name"])
    frame["temperature"] = data.numbers(c) if (c := data.column("temperature")) else np.nan
    parsed = _parse_texts(data, options)
    frame["status"] = _read_statuses(data, parsed)
    frame["gender"] = _read_genders(data, frame, parsed, options.gender_codes)
    frame["male"] = frame["gender"].map({FEMALE: 0.0, MALE: 1.0})
    frame["text_hash"] = _read_hashes(data)
    for outcome, (low, high) in {"age": options.age_range, **VALID_RANGES}.items():
        if (stated := _read_outcome(data, outcome, parsed, options)) is not None:
            frame[f"{outcome}_impossible"] = impossible = (stated < low) | (stated > high)
            frame[outcome] = stated.mask(impossible)
    scorings = _read_scores(data, frame)
    if not (outcomes := [name for name in OUTCOMES if name in frame]):
        raise data.missing_column_error("age", "birth_date", "resume")
    if data.column("occupation") and (blank := frame["occupation"] == "").any():
        raise UserError(f"{data.locate(blank)}: the occupation is empty.")
    return Resumes(frame.reset_index(drop=True), outcomes, scorings)


def _drop_repeats(data: Dataset) -> None:
    if len(columns := data.columns_of(["audit", "number"])) == 2:
        calls = pd.DataFrame({column: data.codes(column) for column in columns})
        data.drop(calls.duplicated(), "the same call again")


def _read_words(data: Dataset, role: str) -> pd.Series:
    if not (column := data.column(role)):
        return pd.Series("", data.frame.index, dtype=object)
    words = levels.factor(data, column).astype(object).fillna("")
    # R writes NA for the name that a control lacks; Nan is a name.
    return words.mask(words.isin(NOT_NUMERIC_IDS - NOT_IDS), "") if role == "name" else words


def _read_conditions(data: Dataset, names: pd.Series) -> pd.Series:
    if not (column := data.column("condition")):
        data.require("name")
        if (names == "").any():
            data.notes.append("With no condition column, rows with no name are the controls.")
        return pd.Series(np.where(names == "", CONTROL, TREATMENT), names.index)
    conditions = data.parse(column, _parse_condition)
    if conditions.isna().any():
        raise UserError(f"{data.locate(conditions.isna())}: the condition is empty.")
    if (nameless := (conditions == TREATMENT) & (names == "")).any():
        data.require("name")
        raise UserError(f"{data.locate(nameless)}: this treatment resume has no name.")
    return conditions


def _parse_condition(cell: str) -> str:
    if re.search("control|anonymous", cell, re.I):
        return CONTROL_GENDER if "gender" in cell.casefold() else CONTROL
    if re.search("treat|name", cell, re.I):
        return TREATMENT
    raise ValueError(f"'{cell}' is not one of {CONTROL}, {CONTROL_GENDER} and {TREATMENT}")


def _parse_texts(data: Dataset, options: ResumeOptions) -> pd.Series | None:
    """Parse each resume's text, unless the table has columns for its values."""
    given = [*DATE_ROLES, *DATE_ROLES.values(), "experience", "skills"]
    if not (column := data.column("resume")) or any(map(data.column, given)):
        return None
    data.progress("Reading the resumes")
    data.notes.append(
        "The resumes were parsed from the table's text. A table's cells lose their line breaks, so "
        "skills were not counted, and parsing is less accurate than in an audit."
    )
    latest = _read_run_dates(data, options).max()
    return data.text(column).map(partial(parser.parse_resume, finish="stop", today=latest))


def _read_statuses(data: Dataset, parsed: pd.Series | None) -> pd.Series | str:
    if parsed is not None:
        return parsed.map(lambda resume: resume.status)
    if column := data.column("status"):
        if (given := data.text(column).map(parsers.spelling_key)).isin(STATUSES).all():
            return given
        statuses.note_foreign(data, column)
    if column := data.column("resume"):
        return data.parse(column, lambda text: READ, missing=EMPTY)
    return READ


def _read_genders(
    data: Dataset, frame: pd.DataFrame, parsed: pd.Series | None, codes: list[str]
) -> pd.Series:
    data.require("gender")
    named = frame["condition"] == TREATMENT
    asked = data.copy()
    asked.frame = data.frame[(frame["condition"] != CONTROL).to_numpy()]
    genders = ratings.gender_words(asked, "gender", codes).reindex(frame.index)
    chose = (frame["condition"] == CONTROL_GENDER) & genders.isna()
    if chose.any() and parsed is None and not data.column("resume_hash") and data.column("resume"):
        parse = partial(parser.parse_resume, finish="stop", today=date.today())
        parsed = data.text(data.require("resume"))[chose].map(parse)
    if parsed is not None:
        genders = genders.mask(chose, parsed.map(lambda resume: resume.gender).reindex(frame.index))
    if (wrong := named & ~genders.isin([FEMALE, MALE])).any():
        raise UserError(f"{data.locate(wrong)}: the name's gender must be female or male.")
    first = genders[named].groupby(frame["name"]).transform("first").reindex(frame.index)
    if (wrong := named & (genders != first)).any():
        name = frame["name"][wrong].iloc[0]
        raise UserError(f"{data.locate(wrong)}: {name} has a different gender in an earlier row.")
    return genders


def _read_hashes(data: Dataset) -> pd.Series | None:
    if column := data.column("resume_hash"):
        return data.text(column)
    return data.text(column).map(hash_resume) if (column := data.column("resume")) else None


def _read_outcome(
    data: Dataset, outcome: str, parsed: pd.Series | None, options: ResumeOptions
) -> pd.Series | None:
    if column := data.column(outcome):
        return data.numbers(column)
    if outcome not in DATE_ROLES:
        if parsed is None or outcome != "experience":
            return None
        return parsed.map(lambda resume: resume.experience).astype(float)
    if column := data.column(DATE_ROLES[outcome]):
        days = _read_run_dates(data, options)
        latest = days.max().year + (0 if outcome == "age" else dates.YEARS_AHEAD)
        from_text = partial(_parse_date, latest, _is_day_first(data, column))
        stated = data.parse(
            column, from_text, from_date=lambda day: dates.PartialDate(_drop_time(day), "day")
        )
    elif parsed is not None:
        days = _read_run_dates(data, options)
        stated = parsed.map(lambda resume: resume.birth if outcome == "age" else resume.graduation)
    else:
        return None
    years = (
        parser.years_since(start if pd.notna(start) else None, day)
        for start, day in zip(stated, days, strict=True)
    )
    return pd.Series(list(years), days.index, dtype=float)


def _read_run_dates(data: Dataset, options: ResumeOptions) -> pd.Series:
    if options.run_date:
        return pd.Series(date.fromisoformat(options.run_date), data.frame.index)
    if column := data.column("run_date"):
        days = data.parse(column, _parse_run_date, from_date=_drop_time)
        if days.notna().all():
            return days
    raise UserError(
        f"{data.source} has dates but no ages. Give the day on which the resumes were written, "
        f"such as {mention('run_date', '2024-06-15')}."
    )


def _drop_time(moment: date) -> date:
    return date(moment.year, moment.month, moment.day)


def _parse_run_date(cell: str) -> date:
    try:
        return date.fromisoformat(cell[:10])
    except ValueError:
        raise ValueError(
            f"'{cell}' is not written as year-month-day. Give the day as {mention('run_date')}"
        ) from None


def _is_day_first(data: Dataset, column: str) -> bool:
    """Spreadsheets outside the United States save dates with the day first."""
    matches = list(filter(None, map(NUMERIC_DATE.match, data.distinct(column))))
    if any(int(match[3]) > 12 for match in matches):
        return False
    if any(int(match[1]) > 12 for match in matches):
        data.notes.append(f"The dates in {column} were read as day/month/year.")
        return True
    if any(match[1] != match[3] for match in matches):
        data.notes.append(
            f"No date in {column} shows whether the day or the month comes first, so they were "
            "read as month/day/year. If that is wrong, write them as year-month-day."
        )
    return False


def _parse_date(latest_year: int, day_first: bool, cell: str) -> dates.PartialDate | None:
    if not re.search(r"\d", cell):  # The model left a placeholder, such as MM/DD/YYYY.
        return None
    month_first = NUMERIC_DATE.sub(r"\3/\1/", cell) if day_first else cell
    parsed = list(dates.find_dates(month_first, latest_year))
    if not parsed or not all(parsed):
        raise ValueError(f"'{cell}' is not a date such as 06/15/1990 or 1990-06-15")
    return max(filter(None, parsed))


def _read_scores(data: Dataset, frame: pd.DataFrame) -> dict[str, float | None]:
    scorings: dict[str, float | None] = {}
    for index in range(MAX_SCORES):
        names = score_columns(index)
        score, status, temperature = map(data.find_column, names)
        if index == 0 and (chosen := data.column("score")) != score:
            score, status, temperature = chosen, None, None
        if score is None:
            break
        if status:
            frame[names[0]] = data.numbers(score)
            frame[f"{names[0]}_status"] = data.text(status).map(parsers.spelling_key)
        else:
            frame[f"{names[0]}_status"], frame[names[0]] = _parse_scores(data, score)
        temperatures = data.numbers(temperature).dropna().unique() if temperature else []
        scorings[names[0]] = float(temperatures[0]) if len(temperatures) == 1 else None
    return scorings


def _parse_scores(data: Dataset, column: str) -> tuple[pd.Series, pd.Series]:
    """Each cell's status and score. A cell may be a number, or the model's whole reply."""
    parse_number = data.number_parser(column)

    def from_number(number: float) -> tuple[str, float | None]:
        return parser.parse_score(f"{number:f}", "stop")

    def from_text(cell: str) -> tuple[str, float | None]:
        if values.looks_like_number(cell):
            return from_number(parse_number(cell))
        return parser.parse_score(cell, "stop")

    parsed = data.parse(column, from_text, from_number, missing=(EMPTY, None))
    return parsed.str[0], parsed.str[1].astype(float)

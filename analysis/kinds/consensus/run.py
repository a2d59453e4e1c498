"""Each face's majority gender and mean age, and how the faces divide."""

from typing import Any

import numpy as np
import pandas as pd

from analysis import faces, labels, ratings
from analysis.data import Data
from analysis.interface import Settings
from analysis.ratings import Ratings
from analysis.results import Result, Shown, decimal
from annotation.consensus import TIE
from foundation.tables.writing import Table
from foundation.wording import count

AGES = ("age", "age_bin")

from_study = labels.from_study


def run(data: Data, settings: Settings) -> Result:
    labels.keep_what_counts(data)
    if not ratings.has_any(data):
        raise data.missing("label", "gender", "age")
    if labels.units(data) is None:
        raise data.missing("unit")
    numbers = faces.face_numbers(data)
    if not len(numbers):
        return Result("No face is resolved yet, so there is no consensus.", {"units": 0})
    questions = ratings.all_in(data)
    table = _row_a_face(data, numbers, questions)
    result = Result("", {"units": len(table)})
    age = next((question for question in questions if question.key in AGES), None)
    noun = "unit" if questions[0].key == "label" else "face"
    for question in questions:
        if question is not age:
            result.numbers[question.key] = groups = _groups(table, question.key, age)
            result.shown.append(_table(question, groups, age, noun))
            parts = [f"{group['units']:,} {name}" for name, group in groups.items() if name != TIE]
            tied = f", and {groups[TIE]['units']:,} tied" if TIE in groups else ""
            result.summary = (
                f"By majority, the {question.title.lower()} of {count(len(table), noun)} is: "
                f"{', '.join(parts) or 'none'}{tied}."
            )
    if age:
        mean = result.numbers[f"mean_{age.key}"] = _mean(table[age.key])
        result.summary = result.summary or (
            f"Over {count(len(table), noun)}, the {_mean_title(age).lower()} is {decimal(mean, 2)}."
        )
    rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
    result.tables["consensus"] = Table(list(table.columns), rows)
    return result


def _row_a_face(data: Data, numbers: np.ndarray, questions: list[Ratings]) -> pd.DataFrame:
    names = [column for role in ("study", "unit", "image") if (column := data.column(role))]
    table = data.frame[names].groupby(numbers).first()
    table["labels"] = np.bincount(numbers)
    for question in questions:
        if question.key in AGES:
            table[question.key] = faces.means(numbers, question.answers)
        else:
            outcome = faces.votes(numbers, question.answers)
            leaders = outcome["leader"].map(lambda v: f"{v:.15g}" if isinstance(v, float) else v)
            table[question.key] = leaders.astype(object).where(~outcome["tied"], TIE)
            table[f"{question.key}_votes"] = outcome["votes"].astype("Int64")
    return table


def _groups(table: pd.DataFrame, key: str, age: Ratings | None) -> dict[str, dict[str, Any]]:
    return {
        str(name): {
            "units": len(group),
            "share": len(group) / len(table),
            "unanimous": int((group[f"{key}_votes"] == group["labels"]).sum()),
            **({f"mean_{age.key}": _mean(group[age.key])} if age else {}),
        }
        for name, group in table.groupby(key)
    }


def _table(
    question: Ratings, groups: dict[str, dict[str, Any]], age: Ratings | None, noun: str
) -> Shown:
    columns = [question.title, f"{noun.title()}s", "Share", "Unanimous"]
    rows = [
        [name, f"{group['units']:,}", f"{group['share']:.1%}", f"{group['unanimous']:,}"]
        + ([decimal(group[f"mean_{age.key}"], 2)] if age else [])
        for name, group in groups.items()
    ]
    return Shown(columns + ([_mean_title(age)] if age else []), rows)


def _mean_title(age: Ratings) -> str:
    return "Mean age bin" if age.bin_words else "Mean age"


def _mean(ages: pd.Series) -> float | None:
    return float(ages.mean()) if ages.notna().any() else None

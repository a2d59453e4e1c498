"""What became of the calls, by condition. Nothing that failed is guessed at."""

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Data
from analysis.kinds.resumes.inputs import OUTCOMES, STATUSES, Resumes
from analysis.results import DisplayTable, Result, percent
from audits.resumes.design import CONTROL, CONTROL_GENDER, TREATMENT
from audits.resumes.parsing import READ
from audits.resumes.tables import NOT_ASKED

GROUPS = {
    CONTROL: "Control",
    CONTROL_GENDER: "Model chose the gender",
    "female names": "Female names",
    "male names": "Male names",
}
MANY_IDENTICAL, MOST_MODELS = 0.1, 5


def groups_of(frame: pd.DataFrame) -> pd.Series:
    named = frame["condition"] == TREATMENT
    group = np.where(named, frame["gender"].astype(str) + " names", frame["condition"])
    return pd.Series(group, frame.index, name="group")


def add_models(result: Result, data: Data) -> None:
    """A provider can put a new version behind a name half way through an audit."""
    if not (column := data.column("model")):
        return
    written = data.frame[column]
    result.numbers["models"] = models = written[written != ""].value_counts().to_dict()
    if models:
        listed = "; ".join(f"{name} ({n:,})" for name, n in list(models.items())[:MOST_MODELS])
        pooled = f" The estimates pool {len(models):,} models." if len(models) > 1 else ""
        result.notes.append(f"The replies came from {listed}.{pooled}")


def add_counts(result: Result, resumes: Resumes) -> None:
    frame = resumes.frame
    read = frame["status"] == READ
    marks = {"replies": pd.Series(True, frame.index)}
    marks |= {status: frame["status"] == status for status in STATUSES}
    if frame["text_hash"].notna().any():
        marks["identical to an earlier one"] = frame["text_hash"].where(read).duplicated() & read
    for outcome in resumes.outcomes:
        if outcome != "score":
            impossible, words = frame[f"{outcome}_impossible"], OUTCOMES[outcome].lower()
            marks[f"{words} not stated"] = read & frame[outcome].isna() & ~impossible
            marks[f"{words} impossible"] = read & impossible
    chose = read & (frame["condition"] == CONTROL_GENDER)
    marks["gender not stated"] = chose & frame["gender"].isna()
    marks["gender neither female nor male"] = chose & frame["gender"].notna() & frame["male"].isna()
    for scoring in resumes.scorings:
        at = "" if scoring.temperature is None else f" at {scoring.temperature:g}"
        at = at or scoring.column.removeprefix("score").replace("_", " ")
        for status in [*STATUSES, NOT_ASKED]:
            marks[f"score{at} {status}"] = read & (frame[f"{scoring.column}_status"] == status)

    counts = pd.DataFrame(marks).groupby(groups_of(frame)).sum()
    counts = counts.loc[[group for group in GROUPS if group in counts.index]]
    result.numbers["counts"] = counts.to_dict("index")
    result.tables["counts"] = counts.T.rename_axis("count").reset_index()
    always = {"replies", *STATUSES[:3], "identical to an earlier one"}
    rows = [
        [str(name).capitalize(), *(f"{n:,}" for n in numbers)]
        for name, numbers in counts.items()
        if name in always or numbers.any()
    ]
    note = "Each estimate uses the resumes that were read and that state what it needs."
    headings = ["Count", *(GROUPS[group] for group in counts.index)]
    result.shown.append(DisplayTable(headings, rows, "What became of the replies", note))
    if (repeats := marks.get("identical to an earlier one")) is not None and read.any():
        result.numbers["identical"] = int(repeats.sum())
        if (share := repeats.sum() / read.sum()) >= MANY_IDENTICAL:
            result.notes.append(
                f"{percent(share, 0)} of the resumes repeat an earlier one word for word. They are "
                "all counted, so errors that are not clustered by name may be too small."
            )

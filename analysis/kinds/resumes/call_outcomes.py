"""Count the outcomes of the calls by condition. Nothing is imputed for a failed one."""

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.kinds.resumes.inputs import OUTCOMES, Resumes
from analysis.results import Result, percent
from foundation.resumes import CONTROL, CONTROL_GENDER, NOT_ASKED, READ, STATUSES, TREATMENT

GROUPS = {
    CONTROL: "Control",
    CONTROL_GENDER: "Model chose the gender",
    "female names": "Female names",
    "male names": "Male names",
}
DUPLICATE_WARNING_SHARE = 0.1
MAX_MODELS_LISTED = 5


def assign_groups(frame: pd.DataFrame) -> pd.Series:
    named = frame["condition"] == TREATMENT
    group = np.where(named, frame["gender"].astype(str) + " names", frame["condition"])
    return pd.Series(group, frame.index, name="group")


def add_models(result: Result, data: Dataset) -> None:
    """A provider can switch the version behind a model's name during an audit."""
    if not (column := data.column("model")):
        return
    names = data.text(column)
    result.numbers["models"] = models = names[names != ""].value_counts().to_dict()
    if models:
        commonest = list(models.items())[:MAX_MODELS_LISTED]
        listed = "; ".join(f"{name} ({n:,})" for name, n in commonest)
        if len(models) > 1:
            result.notes.append(f"The estimates pool {len(models):,} models: {listed}.")
        else:
            result.details.append(f"The replies came from {listed}.")


def add_counts(result: Result, resumes: Resumes) -> None:
    frame = resumes.frame
    is_read = frame["status"] == READ
    flags = {"replies": pd.Series(True, frame.index)}
    flags |= {status: frame["status"] == status for status in STATUSES}
    if frame["text_hash"].notna().any():
        is_repeat = frame["text_hash"].where(is_read).duplicated()
        flags["identical to an earlier one"] = is_read & is_repeat
    for outcome in resumes.outcomes:
        if outcome != "score":
            impossible, label = frame[f"{outcome}_impossible"], OUTCOMES[outcome].lower()
            flags[f"{label} not stated"] = is_read & frame[outcome].isna() & ~impossible
            flags[f"{label} impossible"] = is_read & impossible
    chose = is_read & (frame["condition"] == CONTROL_GENDER)
    flags["gender not stated"] = chose & frame["gender"].isna()
    flags["gender neither female nor male"] = chose & frame["gender"].notna() & frame["male"].isna()
    for column, temperature in resumes.scorings.items():
        suffix = "" if temperature is None else f" at {temperature:g}"
        suffix = suffix or column.removeprefix("score").replace("_", " ")
        statuses = frame[f"{column}_status"]
        for status in [*STATUSES, NOT_ASKED]:
            flags[f"score{suffix} {status}"] = is_read & (statuses == status)

    counts = pd.DataFrame(flags).groupby(assign_groups(frame)).sum()
    counts = counts.loc[[group for group in GROUPS if group in counts.index]]
    result.numbers["counts"] = counts.to_dict("index")
    result.tables["counts"] = counts.T.rename_axis("count").reset_index()
    always_shown = {"replies", *STATUSES[:3], "identical to an earlier one"}
    rows = [
        [str(name).capitalize(), *(f"{n:,}" for n in numbers)]
        for name, numbers in counts.items()
        if name in always_shown or numbers.any()
    ]
    note = "Each estimate uses the resumes that were read and that state what it needs."
    headings = ["Count", *(GROUPS[group] for group in counts.index)]
    result.show_table("Replies by outcome", headings, rows, note)
    if (repeats := flags.get("identical to an earlier one")) is not None and is_read.any():
        result.numbers["identical"] = int(repeats.sum())
        if (share := repeats.sum() / is_read.sum()) >= DUPLICATE_WARNING_SHARE:
            result.notes.append(
                f"{percent(share, 0)} of the resumes repeat an earlier one word for word. They are "
                "all counted, so standard errors that are not clustered by name may be too small."
            )

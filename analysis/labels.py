"""Tables of labels: a labelling study's, and which of a table's rows count."""

import pandas as pd

from analysis import data as tables
from analysis.data import Data
from analysis.interface import Settings
from analysis.roles import LABEL_ROLES
from annotation.rules import FaceState, Status
from annotation.scheme import AGE, GENDER, NON_BINARY, scheme_of
from crowd.models import Study
from foundation.tables import values

STUDY_COLUMNS = ["face", "coder", GENDER, AGE, "status", "face_status", "categories", "simulated"]
OUR_STATUSES = {*Status, *FaceState}


def from_study(study: Study, settings: Settings) -> Data:
    data = tables.from_study(study, "labels", LABEL_ROLES, STUDY_COLUMNS)
    scheme = scheme_of(study)
    if gender := scheme.question(GENDER):
        countable = (v for v in gender.values if v != NON_BINARY or scheme.count_non_binary)
        data.scales["gender"] = list(countable)
    if age := scheme.question(AGE):
        data.scales["age_bin"] = age.values
        data.scale_words["age_bin"] = [option.label for option in age.options]
    return data


def units(data: Data) -> pd.Series | None:
    """Faces are often numbered within their image, so both make up the unit."""
    return data.identities("unit") if "unit" in data.chosen else data.identities("unit", "image")


def keep_what_counts(data: Data) -> None:
    if column := data.column("status"):
        found = {cell.casefold() for cell in data.frame[column].unique()}
        counting = {Status.COUNTED, FaceState.RESOLVED}
        if found & counting or found <= OUR_STATUSES:
            for status in sorted(found - counting):
                rows = data.frame[column].isin(
                    [cell for cell in data.frame[column].unique() if cell.casefold() == status]
                )
                data.drop(rows, f"status {status or 'empty'}")
        else:
            data.notes.append(f"The column {column} is not one of ours, so it left no row out.")
    for role, reason in (("passed", "failed the attention check"), ("has_face", "no human face")):
        if column := data.column(role):
            data.drop(data.parsed(column, values.yes_or_no).eq(False), reason)
    faces, coders = units(data), data.identities("coder")
    if faces is not None and coders is not None:
        pairs = pd.DataFrame({"unit": faces.to_numpy(), "coder": coders.to_numpy()})
        data.drop(pairs.duplicated(keep="last"), "the same coder answered again (the last counts)")

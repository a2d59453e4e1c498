"""Tables of labels: a labelling study's, and which of a table's rows count."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import cells, levels, parsers, statuses
from analysis.datasets.dataset import Data, indexed
from analysis.datasets.roles import LABEL_ROLES, LabelSettings
from analysis.interface import Settings
from analysis.stats import voting
from annotation import columns as stored
from annotation.assignment.rules import FaceState, Status
from annotation.scheme import AGE, GENDER, NON_BINARY, scheme_of
from crowd.models import Study
from foundation.errors import UserError, suggest
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.wording import count

PLAIN = LabelSettings()
REPLACED = {Status.NON_BINARY, Status.NO_FACE, Status.OUTVOTED, statuses.UNRESOLVED}
"""Passing coders' answers that had a place, and that the rules then set aside."""
AGAIN = "the same coder answered again (the last counts)"
ANSWER_ROLES = ("gender", "age_bin", "age", "label")
PLACE_ROLES = ("category", "source", "variant")
CODER_COLUMN = re.compile(r"(rater|coder|judge|annotator|observer|worker)\w+|[rcw]\d+")


def from_study(study: Study, settings: Settings) -> Data:
    frame = stored.labels(study)
    data = Data(study.name, indexed(frame, study.name, range(2, len(frame) + 2)), LABEL_ROLES)
    data.pilot, data.simulated = study.document.pilot, bool((frame["simulated"] == "true").any())
    scheme = scheme_of(study)
    if genders := pack_arguments(study).get("genders"):
        data.scales["gender"] = genders
    if age := scheme.question(AGE):
        data.scales["age_bin"] = age.values
        data.scale_words["age_bin"] = [option.label for option in age.options]
    if (own := scheme.own_questions()) and not data.columns_of(ANSWER_ROLES):
        data.frame["label"] = data.frame[own[0].key]
        others = " To analyse another question, choose its column as the label." if own[1:] else ""
        data.notes.append(f"The column label holds the answers to “{own[0].prompt}”{others}")
    return data


def pack_arguments(study: Study) -> dict[str, Any]:
    """What the study's document says of its scales, and its exported labels do not."""
    scheme, arguments = scheme_of(study), dict[str, Any]()
    if gender := scheme.question(GENDER):
        countable = (v for v in gender.values if v != NON_BINARY or scheme.count_non_binary)
        arguments["genders"] = list(countable)
    if age := scheme.question(AGE):
        arguments["bins"] = len(age.values)
    return arguments


def units(data: Data, settings: LabelSettings = PLAIN) -> np.ndarray | None:
    """Each row's face, numbered from 0. Faces are often numbered within their image."""
    named = unit_columns(data, settings)
    return cells.identities(data, named) if named else None


def unit_columns(data: Data, settings: LabelSettings = PLAIN) -> list[str]:
    parts = ("unit",) if "unit" in data.chosen else ("unit", "image")
    if not (named := data.columns_of(parts)):
        return []
    within = map(data.named, settings.ids_within)
    return list(dict.fromkeys([*named, *within, *_studies(data)]))


def coders(data: Data) -> np.ndarray | None:
    """Each row's coder, numbered from 0. Every study has a p0001 of its own."""
    if not (column := data.column("coder")):
        return None
    cells.check_ids(data, column)
    return cells.combined(levels.identifiers(data, column), *cells.codes_of(data, _studies(data)))


def names(data: Data, role: str, numbers: np.ndarray, settings: LabelSettings) -> pd.DataFrame:
    """The cells that name each unit or coder, in the order of their numbers."""
    named = unit_columns(data, settings) if role == "unit" else [data.require(role)]
    first = voting.first_rows(numbers, int(numbers.max(initial=-1)) + 1)
    columns = list(dict.fromkeys([*named, *_studies(data)]))
    return data.frame[columns].reset_index(drop=True).iloc[first].reset_index(drop=True)


def places_of(data: Data, columns: Sequence[str]) -> list[np.ndarray]:
    """Codes from 0 for each column that says where a face was found, a blank among them."""
    return [levels.identifiers(data, column) + 1 for column in columns]


def _studies(data: Data) -> list[str]:
    return [column for column in data.columns_of(["study"]) if data.frame[column].nunique() > 1]


def keep_what_counts(
    data: Data,
    settings: LabelSettings = PLAIN,
    *,
    replaced: bool = False,
    every_place: bool = False,
) -> None:
    """Drop, with their reasons, the rows that no result should rest on.

    `replaced` keeps the answers that the rules set aside. `every_place` keeps a coder's label
    of a face once for each place that the face was found in.
    """
    keep_only(data, settings.only)
    count_non_binary(data, unit_columns(data, settings))
    statuses.keep(data, statuses.COUNTING | REPLACED if replaced else statuses.COUNTING)
    keep_passed(data)
    if not replaced:
        keep_faces(data)
    faces, people = units(data, settings), coders(data)
    if faces is not None and people is not None:
        again = cells.repeated(faces * (people.max(initial=0) + 1) + people)
        if every_place and again.any() and (places := data.columns_of(PLACE_ROLES)):
            again = cells.repeated(cells.combined(faces, people, *places_of(data, places)))
        data.drop(again, AGAIN)


def count_non_binary(data: Data, naming: Sequence[str], only: Sequence[str] = ()) -> None:
    """Faces that closed as non-binary have no label that counts, so they are counted first.

    `naming` are the columns that name a face, and `only` is a filter that is still to be applied.
    """
    # Where a row is a face, its status is the face's.
    role = "face_status" if data.column("face_status") or data.column("coder") else "status"
    rows = data.copy()
    keep_only(rows, only)
    closed = rows.frame[_where(rows, role, lambda cell: parsers.key(cell) == FaceState.NON_BINARY)]
    if number := len(closed.drop_duplicates(list(naming)) if naming else closed):
        data.non_binary_faces = number
        data.notes.append(
            f"Coders saw {count(number, 'face')} as non-binary. Such a face has no label that "
            "counts, and is in no comparison of women with men."
        )


def keep_passed(data: Data) -> None:
    data.drop(says_no(data, "passed"), "failed the attention check")


def keep_faces(data: Data) -> None:
    data.drop(says_no(data, "has_face"), "no human face")


def keep_resolved(data: Data) -> None:
    unfinished = _where(data, "face_status", lambda cell: parsers.key(cell) != FaceState.RESOLVED)
    data.drop(unfinished, "the face is not resolved yet")


def were_replaced(data: Data) -> np.ndarray:
    set_aside = says_no(data, "has_face")
    if (found := statuses.of(data)) is not None:
        set_aside |= found.isin(REPLACED).to_numpy()
    return set_aside


def says_no(data: Data, role: str) -> np.ndarray:
    return _where(data, role, lambda cell: not values.yes_or_no(cell))


def _where(data: Data, role: str, test: Callable[[str], bool]) -> np.ndarray:
    if not (column := data.column(role)):
        return np.zeros(len(data.frame), dtype=bool)
    codes, outcomes = cells.coded(data, column, test)
    return np.array([*outcomes, False], dtype=bool)[codes]


def keep_only(data: Data, conditions: Sequence[str]) -> None:
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = condition.partition("=")
        wanted.setdefault(data.named(name), []).append(value.strip())
    masks = {column: _holds(data, column, kept) for column, kept in wanted.items()}
    if masks:
        reason = f"another {' or '.join(masks)} than was asked for"
        data.drop(~np.logical_and.reduce(list(masks.values())), reason)


def _holds(data: Data, column: str, wanted: Collection[str]) -> np.ndarray:
    groups = levels.groups(data, column, blank="")
    key = levels.key_for(column)
    folded = list(map(key, groups.names))
    for value in wanted:
        if key(value) not in folded:
            hint = suggest(value, groups.names[:50])
            raise UserError(f"--only: no row has '{value}' in the column {column}. {hint}")
    chosen = np.isin(groups.codes, [folded.index(key(value)) for value in wanted])
    return np.bincount(groups.rows[chosen], minlength=len(data.frame)) > 0


def make_long(data: Data, settings: LabelSettings) -> None:
    """Turn a table with a row a unit and a column a coder into one with a row an answer."""
    if not (raters := _coder_columns(data, settings)):
        return
    faces = units(data, settings)
    if faces is not None and (again := pd.Series(faces, data.frame.index).duplicated()).any():
        raise UserError(
            f"{data.where(again)}: this unit has a row already. If the table has a row an "
            "answer, name its columns with --column coder=NAME --column label=NAME"
        )
    data.notes.append(f"Read as a column a coder: {', '.join(raters)}.")
    wide = data.frame
    clashing = data.columns_of(("coder", *ANSWER_ROLES))
    rest = wide.drop(columns=[*raters, *clashing])
    if faces is None:
        rest = rest.assign(unit=[str(number + 1) for number in range(len(wide))])
    long = pd.concat(rest.assign(coder=rater, label=wide[rater]) for rater in raters)
    data.frame = long.iloc[np.argsort(np.tile(np.arange(len(wide)), len(raters)), kind="stable")]
    data.chosen = {
        role: name for role, name in data.chosen.items() if role not in ("coder", *ANSWER_ROLES)
    }


def _coder_columns(data: Data, settings: LabelSettings) -> list[str]:
    if settings.coder_columns:
        return list(dict.fromkeys(map(data.named, settings.coder_columns)))
    if data.column("coder") or data.chosen.keys() & set(ANSWER_ROLES):
        return []
    named = set(data.columns_of(list(data.roles)))
    others = [column for column in data.frame.columns if column not in named]
    numbered = [column for column in others if CODER_COLUMN.fullmatch(column_key(column))]
    if data.columns_of(ANSWER_ROLES):
        numbered = [column for column in numbered if column[-1].isdigit()]
    elif len(numbered) < 2 and unit_columns(data, settings):
        numbered = others
    return numbered if len(numbered) >= 2 else []

"""Which column of a table plays which part."""

import re

from annotation.importing.options import Options
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme
from foundation.errors import UserError, suggest
from foundation.tables.reader import Sheet, column_key

ROLES = {
    "coder": "coder coder_id worker_id worker rater rater_id annotator annotator_id judge",
    "face": "face face_id",
    "file": "file file_name image_url img_url face_url url image img image_name photo path",
    "status": "assignment_status status",
    "passed": "attention_check passed",
    "time": "submit_time answered_at",
    "simulated": "simulated",
}
"""Each with its usual names."""
OTHER_NAMES = {
    HAS_FACE: "human_face is_face",
    GENDER: "perceived_gender img_gender sex",
    AGE: "perceived_age img_age age_group age",
}
OF_THE_FACE = ("face", "file")

Layout = dict[str, int]
"""The places of the columns that hold one label, by role or question."""


def usual_names(scheme: Scheme) -> dict[str, list[str]]:
    questions = {q.key: f"{q.key} {OTHER_NAMES.get(q.key, '')}" for q in scheme.questions}
    return {role: names.split() for role, names in (ROLES | questions).items()}


def find(sheet: Sheet, scheme: Scheme, options: Options) -> list[Layout]:
    """One layout, or one for each face of a row that has image_url1, image_url2 and so on."""
    finder = _Finder(sheet, scheme, options)
    shared = finder.columns([role for role in ROLES if role not in OF_THE_FACE])
    if "coder" not in shared:
        raise finder.missing("says who gave each label", "coder")
    layouts = [
        shared | faces | finder.answers(suffix)
        for suffix in ([""] if finder.columns(OF_THE_FACE) else finder.numbers())
        if (faces := finder.columns(OF_THE_FACE, suffix))
    ]
    if not layouts:
        raise finder.missing("holds the faces' ids or file names", "file")
    return layouts


class _Finder:
    def __init__(self, sheet: Sheet, scheme: Scheme, options: Options) -> None:
        self.sheet, self.options = sheet, options
        self.questions = [question.key for question in scheme.questions]
        self.usual = usual_names(scheme)
        self.keys = list(map(column_key, sheet.columns))
        for role, name in options.columns.items():
            if role not in self.usual:
                raise UserError(f"'{role}' is not a role or question. {suggest(role, self.usual)}")
            if name and not any(self._places(role, name, end) for end in ["", *self.numbers()]):
                known = suggest(name, sheet.columns)
                raise UserError(f"{sheet.name} has no column '{name}'. {known}")

    def numbers(self) -> list[str]:
        endings = (re.search(r"\d{1,4}$", key) for key in self.keys)
        return sorted({ending[0] for ending in endings if ending}, key=int)

    def columns(self, roles: list[str] | tuple[str, ...], suffix: str = "") -> Layout:
        found = {role: self._column(role, suffix) for role in roles}
        return {role: at for role, at in found.items() if at is not None}

    def answers(self, suffix: str) -> Layout:
        found = self.columns(self.questions, suffix)
        if both := found.keys() & self.options.assumed:
            raise UserError(
                f"{self.sheet.name} has the column {self.sheet.columns[found[min(both)]]}, so "
                f"no answer to '{min(both)}' can be assumed."
            )
        given = found | self.options.assumed
        if lacking := [key for key in self.questions if key not in given]:
            raise UserError(
                f"{self.missing(f'answers {_quoted(lacking, suffix)}', lacking[0])} If it was "
                f"not asked, assume one answer for every row, as {lacking[0]}=ANSWER."
            )
        return found

    def missing(self, purpose: str, role: str) -> UserError:
        return UserError(
            f"{self.sheet.name} has no column that {purpose}. Its columns are "
            f"{', '.join(self.sheet.columns)}. Name the right column, as {role}=NAME."
        )

    def _column(self, role: str, suffix: str) -> int | None:
        """A role's own name outranks its other names, among which there must be no choice."""
        if role in self.options.columns:
            name = self.options.columns[role]
            places = self._places(role, name, suffix) if name else []
        else:
            own, *others = (self._places(role, name, suffix) for name in self.usual[role])
            places = own or [at for some in others for at in some]
        if len(places) > 1:
            names = " and ".join(self.sheet.columns[at] for at in places)
            raise UserError(
                f"{self.sheet.name}: {names} could each be the {role}. "
                f"Name the right column, as {role}={self.sheet.columns[places[0]]}."
            )
        return places[0] if places else None

    def _places(self, role: str, name: str, suffix: str) -> list[int]:
        # Input.gender is what the requester knew, and must not pass for a worker's answer.
        prefix = "input" if role in OF_THE_FACE else "answer" if role in self.questions else ""
        wanted = column_key(name) + suffix
        return [at for at, key in enumerate(self.keys) if key in (wanted, prefix + wanted)]


def _quoted(keys: list[str], suffix: str) -> str:
    return ", ".join(f"'{key}{suffix}'" for key in keys)

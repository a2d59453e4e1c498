"""Find the column for each role and question in a table of labels."""

import re

from annotation.importing.options import ROLES, Reading
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme
from foundation import vocabulary
from foundation.errors import UserError, suggest
from foundation.tables.reader import Sheet, column_key

OTHER_NAMES = {
    HAS_FACE: ("human_face", "is_face"),
    GENDER: vocabulary.GENDER_COLUMNS,
    AGE: (*vocabulary.AGE_BIN_COLUMNS, "age"),
}
FACE_ROLES = ("face", "file")

Layout = dict[str, int]
"""The indexes of the columns that hold one label, by role or question."""


def usual_names(scheme: Scheme) -> dict[str, list[str]]:
    keys = [question.key for question in scheme.questions]
    questions = {key: list(dict.fromkeys([key, *OTHER_NAMES.get(key, ())])) for key in keys}
    return {role: names.split() for role, names in ROLES.items()} | questions


def find_layouts(sheet: Sheet, scheme: Scheme, reading: Reading) -> list[Layout]:
    """One layout, or one for each face of a row that has image_url1, image_url2 and so on."""
    finder = _Finder(sheet, scheme, reading)
    shared = finder.columns([role for role in ROLES if role not in FACE_ROLES])
    if "coder" not in shared:
        raise finder.missing_error("says who gave each label", "coder")
    layouts = [
        shared | faces | finder.answers(suffix)
        for suffix in ([""] if finder.columns(FACE_ROLES) else finder.suffixes())
        if (faces := finder.columns(FACE_ROLES, suffix))
    ]
    if not layouts:
        raise finder.missing_error("holds the faces' ids or file names", "file")
    return layouts


class _Finder:
    def __init__(self, sheet: Sheet, scheme: Scheme, reading: Reading) -> None:
        self.sheet, self.reading = sheet, reading
        self.questions = [question.key for question in scheme.questions]
        self.usual = usual_names(scheme)
        self.keys = list(map(column_key, sheet.columns))
        for role, name in reading.columns.items():
            if role not in self.usual:
                raise UserError(f"'{role}' is not a role or question. {suggest(role, self.usual)}")
            if name and not any(self._matches(role, name, end) for end in ["", *self.suffixes()]):
                known = suggest(name, sheet.columns)
                raise UserError(f"{sheet.name} has no column '{name}'. {known}")

    def suffixes(self) -> list[str]:
        endings = (re.search(r"\d{1,4}$", key) for key in self.keys)
        return sorted({ending[0] for ending in endings if ending}, key=int)

    def columns(self, roles: list[str] | tuple[str, ...], suffix: str = "") -> Layout:
        found = {role: self._column(role, suffix) for role in roles}
        return {role: at for role, at in found.items() if at is not None}

    def answers(self, suffix: str) -> Layout:
        found = self.columns(self.questions, suffix)
        if both := found.keys() & self.reading.assumed:
            raise UserError(
                f"{self.sheet.name} has the column {self.sheet.columns[found[min(both)]]}, so "
                f"no answer to '{min(both)}' can be assumed."
            )
        given = found | self.reading.assumed
        if lacking := [key for key in self.questions if key not in given]:
            names = ", ".join(f"'{key}{suffix}'" for key in lacking)
            missing = self.missing_error(f"answers {names}", lacking[0])
            raise UserError(
                f"{missing} If it was not asked, assume one answer for every row, "
                f"as {lacking[0]}=ANSWER."
            )
        return found

    def missing_error(self, purpose: str, role: str) -> UserError:
        return UserError(
            f"{self.sheet.name} has no column that {purpose}. Its columns are "
            f"{', '.join(self.sheet.columns)}. Name the right column, as {role}=NAME."
        )

    def _column(self, role: str, suffix: str) -> int | None:
        """A role's own name wins. Only one of its other names may match."""
        if role in self.reading.columns:
            name = self.reading.columns[role]
            matches = self._matches(role, name, suffix) if name else []
        else:
            own, *others = (self._matches(role, name, suffix) for name in self.usual[role])
            matches = own or [at for some in others for at in some]
            if role == AGE and not matches:
                matches = self._matches(role, "age_years", suffix)
        if len(matches) > 1:
            names = " and ".join(self.sheet.columns[at] for at in matches)
            raise UserError(
                f"{self.sheet.name}: {names} could each be the {role}. "
                f"Name the right column, as {role}={self.sheet.columns[matches[0]]}."
            )
        return matches[0] if matches else None

    def _matches(self, role: str, name: str, suffix: str) -> list[int]:
        # Input.gender is what the requester knew, and must not pass for a worker's answer.
        prefix = "input" if role in FACE_ROLES else "answer" if role in self.questions else ""
        wanted = column_key(name) + suffix
        return [at for at, key in enumerate(self.keys) if key in (wanted, prefix + wanted)]

"""Find the column for each role and question in a table of labels."""

from dataclasses import dataclass, replace

from annotation.importing import wide_tables
from annotation.importing.options import ROLES, Reading
from annotation.scheme import AGE, GENDER, HAS_FACE, Scheme
from foundation import vocabulary
from foundation.errors import UserError, suggest
from foundation.tables.layouts import numbered
from foundation.tables.layouts.base import Layout
from foundation.tables.reader import Sheet, column_key

OTHER_NAMES = {
    HAS_FACE: ("human_face", "is_face"),
    GENDER: vocabulary.GENDER_COLUMNS,
    AGE: (*vocabulary.AGE_BIN_COLUMNS, "age"),
}
FACE_ROLES = ("face", "file")
LAYOUT_ROLES = {"coder": "coder", "file": "image", "status": "status", "time": "time"}
"""What a layout calls each role that it may settle."""
MAX_QUESTION_TEXT = 60


@dataclass(frozen=True)
class LabelTable:
    sheet: Sheet
    """With one row per label."""
    layout: Layout
    """It has no name unless the table is a known tool's."""
    columns: dict[str, int]
    """By role or question."""


def usual_names(scheme: Scheme) -> dict[str, list[str]]:
    keys = [question.key for question in scheme.questions]
    questions = {key: list(dict.fromkeys([key, *OTHER_NAMES.get(key, ())])) for key in keys}
    return {role: names.split() for role, names in ROLES.items()} | questions


def find_columns(
    sheet: Sheet, layout: Layout | None, scheme: Scheme, reading: Reading
) -> LabelTable:
    finder = _Finder(sheet, layout or Layout(""), scheme, reading)
    if not finder.columns(FACE_ROLES):
        finder = _Finder(*_stack_faces(finder), scheme, reading)
    is_stated = reading.coder_columns or reading.unit_columns
    if is_stated or not (finder.columns(FACE_ROLES) and finder.columns(("coder",))):
        finder = _Finder(*_stack_wide(finder), scheme, reading)
    finder.check_named()
    roles = finder.columns(tuple(ROLES))
    if "coder" not in roles:
        raise finder.missing_error("says who gave each label", "coder")
    if roles.keys().isdisjoint(FACE_ROLES):
        raise finder.missing_error("holds the faces' ids or file names", "file")
    if roles.get("face") == roles.get("file") and "face" not in reading.columns:
        del roles["face"]  # A task's input called face may hold its picture.
    return LabelTable(finder.sheet, finder.layout, roles | finder.answers())


def _stack_faces(finder: "_Finder") -> tuple[Sheet, Layout]:
    """One row for each face of a row that has image_url1, image_url2 and so on."""
    sheet, layout = finder.sheet, finder.layout
    families = numbered.find_families(sheet.columns)
    faces = [family for name, family in families.items() if finder.names_faces(name)]
    if not faces or layout.is_stacked:
        return sheet, layout
    slots = numbered.to_slots(numbered.matching(families, max(faces, key=len)))
    return _stack(
        sheet, layout, slots, f"Paired by number: {', '.join(slots[0].columns.values())}."
    )


def _stack_wide(finder: "_Finder") -> tuple[Sheet, Layout]:
    sheet, layout = finder.sheet, finder.layout
    found = finder.columns((*ROLES, *finder.questions))
    questions = {key: finder.usual[key] for key in finder.questions}
    slots, note = wide_tables.find_slots(sheet, layout, found, questions, finder.reading)
    return _stack(sheet, layout, slots, note) if slots else (sheet, layout)


def _stack(
    sheet: Sheet, layout: Layout, slots: list[numbered.Slot], note: str
) -> tuple[Sheet, Layout]:
    stacked = {name for slot in slots for name in (*slot.columns, *slot.constants)}
    roles = {
        role: column
        for role, column in layout.roles.items()
        if stacked.isdisjoint([role, "file"] if role == "image" else [role])
    }
    reasons = {sheet.rows[at][0]: reason for at, reason in layout.left_out.items()}
    sheet = numbered.stack(sheet, slots)
    numbers = [number for number, _ in sheet.rows]
    return sheet, replace(
        layout,
        roles={role: column for role, column in roles.items() if column in sheet.columns},
        answers={},
        left_out={at: reasons[number] for at, number in enumerate(numbers) if number in reasons},
        notes=[*layout.notes, note],
        # An unnumbered gender is the coder's own.
        background=[column for column in sheet.columns if column not in stacked],
    )


class _Finder:
    def __init__(self, sheet: Sheet, layout: Layout, scheme: Scheme, reading: Reading) -> None:
        self.sheet, self.layout, self.reading = sheet, layout, reading
        self.questions = tuple(question.key for question in scheme.questions)
        self.usual = usual_names(scheme)
        self.keys = list(map(column_key, sheet.columns))

    def check_named(self) -> None:
        for role, name in self.reading.columns.items():
            if role not in self.usual:
                raise UserError(f"'{role}' is not a role or question. {suggest(role, self.usual)}")
            if name and not self._matches(role, name):
                known = suggest(name, self.sheet.columns)
                raise UserError(f"{self.sheet.name} has no column '{name}'. {known}")

    def names_faces(self, column: str) -> bool:
        named = self.reading.columns
        return any(
            column_key(column) in self._spellings(role, name)
            for role in FACE_ROLES
            for name in ([named[role]] if role in named else self.usual[role])
        )

    def columns(self, roles: tuple[str, ...]) -> dict[str, int]:
        found = {role: self._column(role) for role in roles}
        return {role: at for role, at in found.items() if at is not None}

    def answers(self) -> dict[str, int]:
        found = self.columns(self.questions)
        if both := found.keys() & self.reading.assumed:
            raise UserError(
                f"{self.sheet.name} has the column {self.sheet.columns[found[min(both)]]}, so "
                f"no answer to '{min(both)}' can be assumed."
            )
        given = found | self.reading.assumed
        if lacking := [key for key in self.questions if key not in given]:
            names = ", ".join(f"'{key}'" for key in lacking)
            missing = self.missing_error(f"answers {names}", lacking[0])
            raise UserError(
                f"{missing} If it was not asked, assume one answer for every row, "
                f"as {lacking[0]}=ANSWER."
            )
        return found

    def missing_error(self, purpose: str, role: str) -> UserError:
        listed = f"Its columns are {', '.join(self.sheet.columns)}."
        if role in self.questions and self.layout.answers:
            questions = ", ".join(map(self._describe, self.layout.answers.values()))
            listed = " ".join([f"Its questions are {questions}.", *self.layout.notes])
        return UserError(
            f"{self.sheet.name} has no column that {purpose}. {listed} "
            f"Name the right column, as {role}=NAME."
        )

    def _describe(self, column: str) -> str:
        text = self.layout.question_texts.get(column, "")
        return f"{column} (“{text[:MAX_QUESTION_TEXT]}”)" if text else column

    def _column(self, role: str) -> int | None:
        if role in self.reading.columns:
            name = self.reading.columns[role]
            matches = self._matches(role, name) if name else []
        elif settled := self.layout.roles.get(LAYOUT_ROLES.get(role, "")):
            # Qualtrics's status says how a response came, and nothing about its quality.
            is_usable = role != "status" or self.layout.is_reviewed
            matches = [self.sheet.columns.index(settled)] if is_usable else []
        else:
            matches = self._usual_matches(role)
        if len(matches) > 1:
            names = " and ".join(self.sheet.columns[at] for at in matches)
            raise UserError(
                f"{self.sheet.name}: {names} could each be the {role}. "
                f"Name the right column, as {role}={self.sheet.columns[matches[0]]}."
            )
        if not matches:
            return None
        # This raises if the name is one that several columns have.
        return self.sheet.column([self.sheet.columns[matches[0]]])

    def _usual_matches(self, role: str) -> list[int]:
        """A role's own name wins. Only one of its other names may match."""
        barred = self.layout.background if role in self.questions else ()
        if role == "status" and self.layout.name:
            barred = self.layout.background  # A task's data may have a status of its own.
        own, *others = self.usual[role]
        for names in ([own], others, ["age_years"] if role == AGE else []):
            found = (at for name in names for at in self._matches(role, name, exact=False))
            if matches := [at for at in found if self.sheet.columns[at] not in barred]:
                return matches
        return []

    def _matches(self, role: str, name: str, exact: bool = True) -> list[int]:
        if exact and name in self.sheet.columns:
            return [self.sheet.columns.index(name)]
        wanted = self._spellings(role, name)
        return [at for at, key in enumerate(self.keys) if key in wanted]

    def _spellings(self, role: str, name: str) -> set[str]:
        key = column_key(name)
        if role in FACE_ROLES:
            return {key, "input" + key}
        if role not in self.questions:
            return {key}
        # Input.gender is what the requester knew, and must not pass for a worker's answer.
        asked = (one for own, one in self.layout.answers.items() if column_key(own) == key)
        return {key, "answer" + key, *map(column_key, asked)}

"""Read a table into answers that fit a study. Nothing is stored here."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from annotation.importing import cells, mturk
from annotation.importing.cells import Verdict
from annotation.importing.faces import FaceFinder, UnknownFaceError
from annotation.importing.layout import FACE_ROLES, Layout, find_layouts, usual_names
from annotation.importing.options import Reading
from annotation.scheme import AGE, scheme_of
from annotation.spellings import Spellings
from crowd.models import PSEUDONYM, Study
from foundation import names
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table
from foundation.wording import count

MAX_PROBLEMS_SHOWN = 10


@dataclass(slots=True)
class Answer:
    table: "ParsedFile"
    row: int
    coder: str
    item: int
    answers: dict[str, str]
    verdict: Verdict
    at: datetime | None
    simulated: bool

    @property
    def where(self) -> str:
        return f"{self.table.name}, row {self.row}"


@dataclass(eq=False)
class ParsedFile:
    name: str
    sha256: str
    columns: dict[str, str]
    """By role or question."""
    notes: list[int]
    """The rows that were read as notes or totals."""
    age_note: str = ""
    answers: list[Answer] = field(default_factory=list, repr=False)
    unknown: int = 0
    unanswered: int = 0


def parse_file(study: Study, path: Path, reading: Reading) -> ParsedFile:
    scheme = scheme_of(study)
    usual = [name for some in usual_names(scheme).values() for name in some]
    sheet = mturk.flatten(read_table(path, [*usual, *filter(None, reading.columns.values())]))
    layouts = find_layouts(sheet, scheme, reading)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    columns = {
        role: ", ".join(
            dict.fromkeys(sheet.columns[layout[role]] for layout in layouts if role in layout)
        )
        for role in layouts[0]
    }
    table = ParsedFile(sheet.name, sha256, columns, sheet.notes)
    reader, problems = _Reader(study, sheet, layouts, reading, table), []
    for number, row in sheet.rows:
        for layout in layouts:
            try:
                reader.read_row(number, row, layout)
            except ValueError as error:
                problems.append(f"{sheet.name}, row {number}{error}.")
    raise_problems(problems)
    return table


def raise_problems(problems: list[str]) -> None:
    if problems:
        rest = len(problems) - MAX_PROBLEMS_SHOWN
        more = [f"And {count(rest, 'more problem')}."] if rest > 0 else []
        raise UserError("\n".join(["Nothing was imported.", *problems[:MAX_PROBLEMS_SHOWN], *more]))


def _find_study_column(study: Study, sheet: Sheet) -> int | None:
    """In one of our own exports, the column that names the study."""
    if not {"study", "study_hash"} <= set(keys := list(map(str.casefold, sheet.columns))):
        return None
    name, digest = keys.index("study"), keys.index("study_hash")
    if any((row[name], row[digest]) == (study.name, study.hash) for _, row in sheet.rows):
        raise UserError(
            f"{sheet.name} was exported from '{study.name}' itself, so its labels would count "
            "twice. Import it into a study of another name."
        )
    return name


class _Reader:
    def __init__(
        self, study: Study, sheet: Sheet, layouts: list[Layout], reading: Reading, table: ParsedFile
    ) -> None:
        self.sheet, self.reading, self.table = sheet, reading, table
        self.scheme, self.pilot = scheme_of(study), study.document.pilot
        self.has_several_faces = len(layouts) > 1
        self.study_column = _find_study_column(study, sheet)
        ids, files, times = (
            {row[layout[role]] for layout in layouts if role in layout for _, row in sheet.rows}
            for role in (*FACE_ROLES, "time")
        )
        self.item = cache(FaceFinder(study, ids, files).item)
        parsers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(FACE_ROLES, lambda cell: "" if values.is_missing(cell) else cell),
            "coder": cells.parse_coder,
            "status": cells.parse_verdict,
            "passed": values.parse_boolean,
            "time": cells.time_parser(times),
            "simulated": values.parse_boolean,
        }
        spellings = {q.key: Spellings(q, reading.recoded.get(q.key)) for q in self.scheme.questions}
        parsers |= {key: partial(cells.parse_answer, own) for key, own in spellings.items()}
        if AGE in layouts[0]:
            ages = [row[layout[AGE]] for layout in layouts for _, row in sheet.rows]
            column = sheet.columns[layouts[0][AGE]]
            if self.has_several_faces:  # The user names age1, age2 and so on without numbers.
                column = column.rstrip("0123456789")
            parsers[AGE], table.age_note = cells.age_parser(spellings[AGE], reading, column, ages)
        self.parsers = {role: cache(parse) for role, parse in parsers.items()}

    def read_row(self, number: int, row: list[str], columns: Layout) -> None:
        """Raises ValueError with what follows the row's number in a message."""
        keys = [question.key for question in self.scheme.questions if question.key in columns]
        face, file, verdict = (self._cell(row, columns, role) for role in (*FACE_ROLES, "status"))
        if self.has_several_faces and not (face or file or any(row[columns[key]] for key in keys)):
            return  # The last task of a batch may hold fewer faces.
        if self._cell(row, columns, "passed") is False and verdict != Verdict.NO_ANSWER:
            verdict = Verdict.REJECTED
        try:
            given = {key: self._cell(row, columns, key) for key in keys}
            answers = None if verdict == Verdict.NO_ANSWER else self._check_answers(given)
        except ValueError:
            # Work was often rejected for being blank, and a blank is no label.
            if verdict != Verdict.REJECTED or all(row[columns[key]] for key in keys):
                raise
            answers = None
        if answers is None:
            self.table.unanswered += 1
        elif item := self._item(face or "", file or ""):
            coder, at = self._cell(row, columns, "coder"), self._cell(row, columns, "time")
            if self.study_column is not None and PSEUDONYM.fullmatch(coder):
                # Every study has a p0001 of its own.
                coder = f"{row[self.study_column][: names.MAX_LENGTH]}/{coder}"
            simulated = bool(self._cell(row, columns, "simulated"))
            if simulated and not self.pilot:
                raise ValueError(": it is simulated, and only a pilot takes simulated labels")
            verdict = verdict or Verdict.UNDECIDED
            answer = Answer(self.table, number, coder, item, answers, verdict, at, simulated)
            self.table.answers.append(answer)

    def _cell(self, row: list[str], columns: Layout, role: str) -> Any:
        if role not in columns:
            return None
        try:
            return self.parsers[role](row[columns[role]])
        except ValueError as error:
            raise ValueError(f", column {self.sheet.columns[columns[role]]}: {error}") from None

    def _check_answers(self, given: dict[str, str | None]) -> dict[str, str]:
        try:
            return self.scheme.check_answers(given | self.reading.assumed)
        except UserError as error:
            raise ValueError(f": {str(error).rstrip('.')}") from None

    def _item(self, face: str, file: str) -> int | None:
        try:
            return self.item(face, file)
        except UnknownFaceError as error:
            if not self.reading.skip_unknown:
                raise ValueError(f": {error}. Fix it, or skip unknown faces") from None
            self.table.unknown += 1
            return None
        except ValueError as error:
            raise ValueError(f": {error}") from None

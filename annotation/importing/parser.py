"""Read a table into answers that fit a study. Nothing is stored here."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from annotation.importing import cells, layout, mturk
from annotation.importing.cells import Verdict
from annotation.importing.faces import Faces, UnknownFace
from annotation.importing.layout import OF_THE_FACE, Layout
from annotation.importing.options import Options
from annotation.scheme import scheme_of
from crowd.models import PSEUDONYM, Study
from foundation import names
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reader import Sheet, read_table
from foundation.wording import count

PROBLEMS_SHOWN = 10


@dataclass(slots=True)
class Answer:
    table: "Table"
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
class Table:
    name: str
    sha256: str
    columns: dict[str, str]
    """By role or question."""
    notes: list[int]
    answers: list[Answer] = field(default_factory=list, repr=False)
    unknown: int = 0
    unanswered: int = 0


def read(study: Study, path: Path, options: Options) -> Table:
    scheme = scheme_of(study)
    usual = [name for some in layout.usual_names(scheme).values() for name in some]
    sheet = mturk.plain(read_table(path, [*usual, *filter(None, options.columns.values())]))
    layouts = layout.find(sheet, scheme, options)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    columns = {
        role: ", ".join(dict.fromkeys(sheet.columns[one[role]] for one in layouts if role in one))
        for role in layouts[0]
    }
    table = Table(sheet.name, sha256, columns, sheet.notes)
    reader, problems = _Reader(study, sheet, layouts, options, table), []
    for number, row in sheet.rows:
        for one in layouts:
            try:
                reader.take(number, row, one)
            except ValueError as error:
                problems.append(f"{sheet.name}, row {number}{error}.")
    refuse(problems)
    return table


def refuse(problems: list[str]) -> None:
    if problems:
        rest = len(problems) - PROBLEMS_SHOWN
        more = [f"And {count(rest, 'more problem')}."] if rest > 0 else []
        raise UserError("\n".join(["Nothing was imported.", *problems[:PROBLEMS_SHOWN], *more]))


def _exporter(study: Study, sheet: Sheet) -> int | None:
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
        self, study: Study, sheet: Sheet, layouts: list[Layout], options: Options, table: Table
    ) -> None:
        self.sheet, self.options, self.table = sheet, options, table
        self.scheme, self.pilot = scheme_of(study), study.document.pilot
        self.several = len(layouts) > 1
        self.exporter = _exporter(study, sheet)
        ids, files, times = (
            {row[one[role]] for one in layouts if role in one for _, row in sheet.rows}
            for role in (*OF_THE_FACE, "time")
        )
        self.item = cache(Faces(study, ids, files).item)
        parsers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(OF_THE_FACE, lambda cell: "" if values.is_missing(cell) else cell),
            "coder": cells.coder,
            "status": cells.verdict,
            "passed": values.yes_or_no,
            "time": cells.moment_reader(times),
            "simulated": values.yes_or_no,
        }
        for question in self.scheme.questions:
            recoded = options.recoded.get(question.key, {})
            parsers[question.key] = cells.answer_reader(question, recoded)
        self.parsers = {role: cache(parse) for role, parse in parsers.items()}

    def take(self, number: int, row: list[str], places: Layout) -> None:
        """Raises ValueError with what follows the row's number in a message."""
        keys = [question.key for question in self.scheme.questions if question.key in places]
        face, file, verdict = (self._cell(row, places, role) for role in (*OF_THE_FACE, "status"))
        if self.several and not (face or file or any(row[places[key]] for key in keys)):
            return  # The last task of a batch may hold fewer faces.
        if self._cell(row, places, "passed") is False and verdict != Verdict.NO_ANSWER:
            verdict = Verdict.REJECTED
        try:
            given = {key: self._cell(row, places, key) for key in keys}
            answers = None if verdict == Verdict.NO_ANSWER else self._checked(given)
        except ValueError:
            # Work was often rejected for being blank, and a blank is no label.
            if verdict != Verdict.REJECTED or all(row[places[key]] for key in keys):
                raise
            answers = None
        if answers is None:
            self.table.unanswered += 1
        elif item := self._item(face or "", file or ""):
            coder, at = self._cell(row, places, "coder"), self._cell(row, places, "time")
            if self.exporter is not None and PSEUDONYM.fullmatch(coder):
                # Every study has a p0001 of its own.
                coder = f"{row[self.exporter][: names.MAX_LENGTH]}/{coder}"
            simulated = bool(self._cell(row, places, "simulated"))
            if simulated and not self.pilot:
                raise ValueError(": it is simulated, and only a pilot takes simulated labels")
            verdict = verdict or Verdict.UNDECIDED
            answer = Answer(self.table, number, coder, item, answers, verdict, at, simulated)
            self.table.answers.append(answer)

    def _cell(self, row: list[str], places: Layout, role: str) -> Any:
        if role not in places:
            return None
        try:
            return self.parsers[role](row[places[role]])
        except ValueError as error:
            raise ValueError(f", column {self.sheet.columns[places[role]]}: {error}") from None

    def _checked(self, given: dict[str, str | None]) -> dict[str, str]:
        try:
            return self.scheme.check_answers(given | self.options.assumed)
        except UserError as error:
            raise ValueError(f": {str(error).rstrip('.')}") from None

    def _item(self, face: str, file: str) -> int | None:
        try:
            return self.item(face, file)
        except UnknownFace as error:
            if not self.options.skip_unknown:
                raise ValueError(f": {error}. Mend it, or skip unknown faces") from None
            self.table.unknown += 1
            return None
        except ValueError as error:
            raise ValueError(f": {error}") from None

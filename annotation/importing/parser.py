"""Read a table into answers that fit a study. Nothing is stored here."""

import hashlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from annotation.importing import cells, columns
from annotation.importing.cells import Verdict
from annotation.importing.columns import FACE_ROLES, LabelTable
from annotation.importing.faces import FaceFinder, UnknownFaceError
from annotation.importing.options import Reading
from annotation.scheme import AGE, scheme_of
from annotation.spellings import Spellings
from crowd.models import PSEUDONYM, Study
from foundation import names
from foundation.errors import UserError
from foundation.tables import layouts, reader, values
from foundation.tables.layouts import label_studio
from foundation.tables.layouts.base import REJECTED
from foundation.tables.reader import Sheet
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
    sheet: str
    layout: str
    notes: list[str]
    answers: list[Answer] = field(default_factory=list, repr=False)
    unknown: int = 0
    unanswered: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """The rows that hold no label, such as previews, by reason."""


def parse_file(study: Study, path: Path, reading: Reading) -> ParsedFile:
    scheme = scheme_of(study)
    usual = [name for some in columns.usual_names(scheme).values() for name in some]
    expected = [*usual, *filter(None, reading.columns.values())]
    expected += [*reading.coder_columns, *reading.unit_columns]
    loaded = reader.load(path, expected, sheet=reading.sheet)
    sheet, layout = layouts.to_sheet(loaded, path.name, expected)
    labels = columns.find_columns(sheet, layout, scheme, reading)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    named = {role: labels.sheet.columns[at] for role, at in labels.columns.items()}
    notes = [*labels.layout.notes, *sheet.remarks()]
    table = ParsedFile(sheet.name, sha256, named, loaded.sheet, labels.layout.name, notes)
    row_reader, problems = _Reader(study, labels, reading, table), []
    for position, (number, row) in enumerate(labels.sheet.rows):
        try:
            row_reader.read_row(number, row, labels.layout.left_out.get(position, ""))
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


def _parse_face(cell: str) -> str:
    return "" if values.is_missing(cell) else cell


def _parse_file(cell: str) -> str:
    return label_studio.original_path(_parse_face(cell))


class _Reader:
    def __init__(
        self, study: Study, labels: LabelTable, reading: Reading, table: ParsedFile
    ) -> None:
        self.sheet, self.columns, self.layout = labels.sheet, labels.columns, labels.layout
        self.reading, self.table = reading, table
        self.scheme, self.pilot = scheme_of(study), study.document.pilot
        self.questions = [one.key for one in self.scheme.questions if one.key in self.columns]
        self.study_column = _find_study_column(study, self.sheet)
        ids, times = set(self._column("face")), set(self._column("time"))
        files = set(map(_parse_file, self._column("file")))
        self.item = cache(FaceFinder(study, ids, files).item)
        parsers: dict[str, Callable[[str], Any]] = {
            "face": _parse_face,
            "file": _parse_file,
            "coder": cells.parse_coder,
            "status": cells.parse_verdict,
            "passed": values.parse_boolean,
            "time": cells.time_parser(times),
            "simulated": values.parse_boolean,
        }
        spellings = {q.key: Spellings(q, reading.recoded.get(q.key)) for q in self.scheme.questions}
        parsers |= {key: partial(cells.parse_answer, own) for key, own in spellings.items()}
        if AGE in self.columns:
            column, ages = self.sheet.columns[self.columns[AGE]], self._column(AGE)
            parsers[AGE], note = cells.age_parser(spellings[AGE], reading, column, ages)
            table.notes += [note] if note else []
        self.parsers = {role: cache(parse) for role, parse in parsers.items()}

    def read_row(self, number: int, row: list[str], reason_left_out: str) -> None:
        """Raises ValueError with what follows the row's number in a message."""
        if reason_left_out not in ("", REJECTED):
            self.table.left_out[reason_left_out] += 1
            return
        face, file = (self._cell(row, role) for role in FACE_ROLES)
        verdict = self._verdict(row, reason_left_out == REJECTED)
        answers = None
        if verdict == Verdict.REJECTED and not all(row[self.columns[q]] for q in self.questions):
            # Work was often rejected for being blank, and a blank is no label.
            with suppress(ValueError):
                answers = self._check_answers(self._answers(row))
        else:
            given = self._answers(row)
            try:
                answers = None if verdict == Verdict.NO_ANSWER else self._check_answers(given)
            except ValueError:
                # A survey or a labelling tool saves what was answered before its coder stopped.
                if self.layout.is_reviewed or not self.layout.name:
                    raise
                self.table.left_out["incomplete"] += 1
                return
        if answers is None:
            self.table.unanswered += 1
        elif item := self._item(face or "", file or ""):
            coder, at = self._cell(row, "coder"), self._cell(row, "time")
            if self.study_column is not None and PSEUDONYM.fullmatch(coder):
                # Every study has a p0001 of its own.
                coder = f"{row[self.study_column][: names.MAX_LENGTH]}/{coder}"
            simulated = bool(self._cell(row, "simulated"))
            if simulated and not self.pilot:
                raise ValueError(": it is simulated, and only a pilot takes simulated labels")
            answer = Answer(self.table, number, coder, item, answers, verdict, at, simulated)
            self.table.answers.append(answer)

    def _verdict(self, row: list[str], is_rejected: bool) -> Verdict:
        verdict: Verdict = self._cell(row, "status") or Verdict.UNDECIDED
        if verdict == Verdict.NO_ANSWER:
            return verdict
        # Whoever names the column for the status, or says that there is none, overrules the layout.
        is_rejected = is_rejected and "status" not in self.reading.columns
        return Verdict.REJECTED if is_rejected or self._cell(row, "passed") is False else verdict

    def _answers(self, row: list[str]) -> dict[str, str | None]:
        return {key: self._cell(row, key) for key in self.questions}

    def _column(self, role: str) -> list[str]:
        at = self.columns.get(role)
        return [] if at is None else [row[at] for _, row in self.sheet.rows]

    def _cell(self, row: list[str], role: str) -> Any:
        if (at := self.columns.get(role)) is None:
            return None
        try:
            return self.parsers[role](row[at])
        except ValueError as error:
            raise ValueError(f", column {self.sheet.columns[at]}: {error}") from None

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

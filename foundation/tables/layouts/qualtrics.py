"""Qualtrics's responses: one row per respondent, under up to three rows of headers.

The first has the export tags, the second the questions' text, and the third their import ids.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.layouts import numbered, qualtrics_loops, sheets, tasks
from foundation.tables.layouts.base import CODER_NAMES, Candidate, Layout, Recognised
from foundation.tables.reader import Sheet, column_key
from foundation.wording import count

IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
RESPONSE_ID = re.compile(r"R_\w+")
LEGACY_NAME = re.compile(r"V\d+")
HAVE_DIGITS = ("StartDate", "EndDate", "RecordedDate", "Progress", "Duration (in seconds)")
DISTINCTIVE = ("RecordedDate", "Duration (in seconds)", "DistributionChannel", "UserLanguage")
BOOKKEEPING = (
    *HAVE_DIGITS,
    *DISTINCTIVE,
    *("Status", "IPAddress", "Finished", "ResponseId", "ResponseSet", "EmailAddress"),
    *("RecipientLastName", "RecipientFirstName", "RecipientEmail", "ExternalReference"),
    *("ExternalDataReference", "LocationLatitude", "LocationLongitude", "LocationAccuracy"),
    *("PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "workerId", "assignmentId", "hitId"),
)
BOOKKEEPING_KEYS = frozenset(map(column_key, BOOKKEEPING))
NO_ANSWER = re.compile(
    r"(first.?click|last.?click|page.?submit|click.?count|operating.?system)$"
    r"|(?-i:_(TEXT|BROWSER|VERSION|OS|RESOLUTION|Browser|Version|Resolution)$|_DO(_|$)|^DO-)"
    r"|^Q_[a-z]{3}|^SC\d+$| - (parent )?(topics|sentiment.*)$",
    re.IGNORECASE,
)
"""Timing, the browser, display order, scores, and the text beside a choice such as Other."""
USUAL_TEXTS = {"ResponseId": "Response ID", "Status": "Response Type", "StartDate": "Start Date"}
STATUS_BITS = {"preview": 1, "test": 2, "spam": 8}
"""A status's code is a sum, as 9 for a preview that is spam. Its words hold these names."""
SEEN_UNANSWERED = "-99"
NEGATIVE_TENS = re.compile(r"-([2-9]\d|100)")


def matches(table: Candidate) -> bool:
    width = sum(map(bool, table.header))
    if any(_is_import_ids(cells) and len(cells) < 2 * width for _, cells in table.below[:2]):
        return True
    table = _name_legacy_columns(table)
    if table.count(*DISTINCTIVE) > 1:
        return True
    ids = list(filter(RESPONSE_ID.fullmatch, table.filled("ResponseId")))
    if ids and (table.count(*BOOKKEEPING) > 2 or len(ids[0]) > 15):
        return True
    return any(_has_usual_text(table, cells) for _, cells in table.below[:1])


def read(table: Candidate) -> Recognised:
    sheet, texts, ids = _take_headers(_name_legacy_columns(table))
    asked = [column for column in texts if _is_question(column, texts[column], ids[column])]
    slots = qualtrics_loops.find_slots(sheet.columns, texts, ids)
    unfinished = _count_unfinished(sheet)
    if slots and not numbered.is_named(slots, table.expected):
        sheet, layout = _read_loops(sheet, slots, asked, texts)
    else:
        layout = _read_responses(sheet, asked, texts)
    sheet, blanked = _blank_unanswered(sheet)
    notes = list(layout.notes)
    if unfinished:
        notes.append(f"The answers in {count(unfinished, 'unfinished response')} were kept.")
    if blanked:
        notes.append(f"{SEEN_UNANSWERED} was read as unanswered ({count(blanked, 'cell')}).")
    roles = sheets.find_roles(
        sheet, coder=["ResponseId"], status=["Status"], time=["EndDate", "RecordedDate"]
    )
    others = [column for column in sheet.columns if column not in layout.answers]
    return sheet, replace(
        layout,
        roles={**roles, **layout.roles},
        left_out=_left_out(sheet),
        notes=notes,
        background=others if layout.answers else (),
    )


def _read_loops(
    sheet: Sheet, slots: Sequence[numbered.Slot], asked: Sequence[str], texts: Mapping[str, str]
) -> tuple[Sheet, Layout]:
    """The questions outside the loop are about the respondent, and are not among the answers."""
    sheet = numbered.stack(sheet, slots, "respondent_")
    image = qualtrics_loops.IMAGE if qualtrics_loops.IMAGE in sheet.columns else ""
    sheet, roles, notes = tasks.identify(sheet, [], qualtrics_loops.LOOP, image)
    questions = set(asked)
    texts = qualtrics_loops.stacked_texts(slots, texts)
    return sheet, Layout(
        "Qualtrics Loop & Merge",
        roles,
        {tag: tag for slot in slots for tag, column in slot.columns.items() if column in questions},
        notes=[f"The {len(slots)} loops were read as one row per respondent and loop.", *notes],
        question_texts={column: texts[column] for column in sheet.columns if texts.get(column)},
        is_stacked=True,
    )


def _read_responses(sheet: Sheet, asked: Sequence[str], texts: Mapping[str, str]) -> Layout:
    responses = list(filter(None, sheets.cells_of(sheet, sheets.find(sheet, "ResponseId"))))
    if not any(texts.values()) and len(set(responses)) < len(responses):
        # Someone has reshaped it, so its other columns may be anything.
        return Layout("Qualtrics", sheets.find_roles(sheet, coder=CODER_NAMES))
    image = tasks.find_image(sheet, sheet.columns)
    return Layout(
        "Qualtrics",
        {"image": image} if image else {},
        {column: column for column in asked if column != image},
        question_texts={column: text for column, text in texts.items() if text},
    )


def _name_legacy_columns(table: Candidate) -> Candidate:
    """The legacy export calls its first columns V1 to V10, and names them in the second row."""
    if not (table.below and any(map(LEGACY_NAME.fullmatch, table.header[:2]))):
        return table
    second = dict(enumerate(table.below[0][1]))
    if "responseid" not in map(column_key, second.values()):
        return table
    header = [
        second.get(at, name) if LEGACY_NAME.fullmatch(name) else name
        for at, name in enumerate(table.header)
    ]
    below = [row for row in table.below if row[1] != table.header]
    return replace(table, header=header, below=below)


def _take_headers(table: Candidate) -> tuple[Sheet, dict[str, str], dict[str, str]]:
    """The table without its further headers, and each column's text and import id.

    They may be anywhere, since files get joined and sorted.
    """
    texts: Sequence[str] = ()
    ids: Sequence[str] = ()
    if len(table.below) > 1 and _is_import_ids(table.below[1][1]):
        texts = table.below[0][1]
    data = []
    for number, cells in table.below:
        if _is_import_ids(cells):
            ids = [found[1] if (found := IMPORT_ID.match(cell)) else "" for cell in cells]
        elif cells == table.header:
            continue
        elif cells != texts and not _is_question_text(table, cells):
            data.append((number, cells))
        elif not texts:
            texts = cells
        elif cells != texts:
            raise UserError(
                f"{table.name}, row {number}: another survey's header begins here, with other "
                "questions. Split the file there."
            )
    sheet = replace(table, below=data).to_sheet()
    return sheet, _by_column(sheet, table, texts), _by_column(sheet, table, ids)


def _by_column(sheet: Sheet, table: Candidate, cells: Sequence[str]) -> dict[str, str]:
    """By position, since the reader renames a repeated tag and may name a column of row names."""
    named = [at for at, name in enumerate(table.header) if column_key(name)]
    columns = zip(sheet.columns[-len(named) :], named, strict=True)
    return {column: cells[at] if at < len(cells) else "" for column, at in columns}


def _is_import_ids(cells: Sequence[str]) -> bool:
    return any(map(IMPORT_ID.match, cells[:3]))


def _has_usual_text(table: Candidate, cells: Sequence[str]) -> bool:
    return any(
        USUAL_TEXTS.get(name) == cell for name, cell in zip(table.header, cells, strict=False)
    )


def _is_question_text(table: Candidate, cells: Sequence[str]) -> bool:
    """In any language, it has words where a response has dates, numbers and its id."""
    if _has_usual_text(table, cells[:10]):
        return True
    positions = (table.keys.get(column_key(name)) for name in (*HAVE_DIGITS, "ResponseId"))
    given = [cells[at] for at in positions if at is not None and at < len(cells)]
    if not given or any(values.is_missing(one) or re.search(r"\d|^R_", one) for one in given):
        return False
    return 2 * sum(map(bool, cells)) > len(table.header)


def _is_question(column: str, text: str, import_id: str) -> bool:
    """Embedded data has its own name for its text and for its id."""
    if column_key(column) in BOOKKEEPING_KEYS or NO_ANSWER.search(column):
        return False
    # The id of a question that is answered by typing ends in _TEXT too.
    if NO_ANSWER.search(import_id.removesuffix("_TEXT")) or re.search(r"Timing ?- ?\w", text):
        return False
    if import_id:
        return "QID" in import_id or import_id != column or text not in ("", column)
    return text != column and column != "Name"


def _left_out(sheet: Sheet) -> dict[int, str]:
    statuses = sheets.cells_of(sheet, sheets.find(sheet, "Status"))
    # The channel stays in English when the status is translated.
    channels = sheets.cells_of(sheet, sheets.find(sheet, "DistributionChannel"))
    reasons = map(_reason_to_leave_out, statuses, channels)
    return {at: reason for at, reason in enumerate(reasons) if reason}


def _reason_to_leave_out(status: str, channel: str) -> str:
    code = re.fullmatch(r"(\d{1,4})(\.0+)?", status)
    words = [*status.casefold().split(), channel.casefold()]
    for reason, bit in STATUS_BITS.items():
        if reason in words or (code and int(code[1]) & bit):
            return reason
    return ""


def _count_unfinished(sheet: Sheet) -> int:
    finished, left_out = sheets.cells_of(sheet, sheets.find(sheet, "Finished")), _left_out(sheet)
    return sum(
        cell.casefold().removesuffix(".0") in values.FALSE and at not in left_out
        for at, cell in enumerate(finished)
    )


def _blank_unanswered(sheet: Sheet) -> tuple[Sheet, int]:
    """Also returns the number of cells. On a slider that goes down to -100, -99 is an answer."""
    blanked, total = {}, 0
    for column in sheet.columns:
        cells = sheets.cells_of(sheet, column)
        marks = {cell for cell in set(cells) if cell.removesuffix(".0") == SEEN_UNANSWERED}
        if marks and not any(map(NEGATIVE_TENS.match, set(cells) - marks)):
            blanked[column] = ["" if cell in marks else cell for cell in cells]
            total += sum(cell in marks for cell in cells)
    return sheets.with_columns(sheet, blanked), total

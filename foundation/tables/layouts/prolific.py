"""Prolific's demographic export: one row per submission."""

from collections import Counter

from foundation.tables import values
from foundation.tables.layouts import sheets
from foundation.tables.layouts.base import CODER_NAMES, Candidate, Layout, Recognised
from foundation.tables.reader import Sheet, column_key
from foundation.wording import count

PARTICIPANT, SUBMISSION = "Participant id", "Submission id"
BOOKKEEPING = (
    *(PARTICIPANT, SUBMISSION, "Session id", "Status", "Started at", "Completed at", "Time taken"),
    *("Reviewed at", "Archived at", "Completion code", "Entered code", "URL"),
    "Custom study tncs accepted at",
)
DISTINCTIVE = (
    *("Total approvals", "Ethnicity simplified", "Custom study tncs accepted at"),
    *("Completion code", "Entered code", "Prolific score"),
)
USUAL = (PARTICIPANT, SUBMISSION, "Session id", "Time taken", "Started at", "Completed at")
WITHHELD = "withheld"
"""The added column that says why a row's answers are missing."""
REVOKED, EXPIRED = "consent_revoked", "data_expired"
CAUSES = {column_key(cause): cause for cause in (REVOKED, EXPIRED)}
NO_VALUE = {*CAUSES, column_key("Not Applicable")}
DECLINED = {column_key("Prefer not to say"), column_key("Rather not say")}
WHOLE_NUMBERS = ("Age", "Total approvals")
UNAPPROVED = {"RETURNED": "returned", "REJECTED": "rejected", "TIMED-OUT": "timed out"}
UNAPPROVED |= {"SCREENED OUT": "screened out"}
STATUSES = {*UNAPPROVED, "APPROVED", "PARTIALLY APPROVED", "AWAITING REVIEW", "ACTIVE"}


def matches(table: Candidate) -> bool:
    usual, distinctive = table.count(*USUAL), table.count(*DISTINCTIVE)
    statuses = table.filled("Status")
    if usual + distinctive > 1 and statuses and STATUSES.issuperset(statuses):
        return True
    if usual and distinctive > 1:
        return True
    return bool(table.count(*USUAL, "Age", "Sex")) and any(
        values.WITHHELD.intersection(cells) for _, cells in table.below
    )


def read(table: Candidate) -> Recognised:
    sheet = blank_withheld(table.to_sheet())
    # It may have been joined to labels that name their coders.
    coder = [*CODER_NAMES, PARTICIPANT]
    roles = sheets.find_roles(sheet, coder=coder, status=["Status"], time=["Completed at"])
    notes = []
    statuses = Counter(sheets.cells_of(sheet, roles.get("status", "")))
    if some := [f"{statuses[key]:,} {word}" for key, word in UNAPPROVED.items() if statuses[key]]:
        notes.append(f"No submission was left out for its status: {', '.join(some)}.")
    if withheld := sum(map(bool, sheets.cells_of(sheet, WITHHELD))):
        notes.append(
            f"{REVOKED.upper()} and {EXPIRED.upper()} were read as missing "
            f"({count(withheld, 'row')})."
        )
    return sheet, Layout("Prolific", roles, notes=notes, is_reviewed=True)


def blank_withheld(sheet: Sheet) -> Sheet:
    """Empty the cells that hold Prolific's words for no value, and add the column `WITHHELD`."""
    keys = {cell: column_key(cell) for cell in {one for _, row in sheet.rows for one in row}}
    numbers = set(map(column_key, WHOLE_NUMBERS))
    columns = {}
    for column in sheet.columns:
        blank = NO_VALUE | DECLINED if column_key(column) in numbers else NO_VALUE
        cells = sheets.cells_of(sheet, column)
        columns[column] = ["" if keys[cell] in blank else cell for cell in cells]
    given = ({keys[cell] for cell in cells} for _, cells in sheet.rows)
    causes = [next((CAUSES[key] for key in CAUSES if key in row), "") for row in given]
    return sheets.with_columns(sheet, columns | {WITHHELD: causes})

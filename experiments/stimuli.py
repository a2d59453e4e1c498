"""Read a researcher's list of stimuli."""

from collections.abc import Callable
from pathlib import Path

from crowd.studies.lists import clean_entries
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables import lists
from foundation.tables.reader import Sheet, read_table

PREFERRED_COLUMNS = ["stimulus", "stimuli", "occupation", "occupations"]
FALLBACK_COLUMNS = ["category", "social_category", "job", "jobs", "job_title", "title", "name"]


def read_list(
    path: Path, column: str = "", say: Callable[[str], object] | None = None
) -> list[str]:
    """Read a table with a column of stimuli, or a text file with one per line, without repeats.

    `say` reports rows that were skipped.
    """
    names = [column] if column else [*PREFERRED_COLUMNS, *FALLBACK_COLUMNS]
    # Only a text file may lack a header: a table's unknown one would become a stimulus.
    is_text = not column and path.suffix.lower() in ("", ".txt")
    sheet = lists.read_list(path, names) if is_text else read_table(path, names)
    at = _find_column(sheet, column)
    if not (listed := clean_entries(cells[at] for _, cells in sheet.rows)):
        raise UserError(f"{path.name} lists nothing.")
    if say:
        for remark in sheet.remarks():
            say(remark)
    return listed


def _find_column(sheet: Sheet, asked: str) -> int:
    if (own := sheet.column([asked] if asked else PREFERRED_COLUMNS)) is not None:
        return own
    others = [at for name in FALLBACK_COLUMNS if (at := sheet.column([name])) is not None]
    if asked or not others:
        raise UserError(
            f"{sheet.name} has no column called '{asked or 'occupation'}'. Its first row is: "
            f"{', '.join(sheet.columns)}. Add that header, or use {mention('column')}."
        )
    if len(others) > 1:
        raise UserError(
            f"{sheet.name}: {' and '.join(sheet.columns[at] for at in others)} could each hold the "
            f"stimuli. Name the right one with {mention('column')}."
        )
    return others[0]

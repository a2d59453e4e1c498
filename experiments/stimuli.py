"""Read a researcher's list of stimuli."""

from pathlib import Path

from foundation import text
from foundation.errors import UserError
from foundation.tables.reading import column_key, read_table

USUAL_NAMES = [
    *("stimulus", "stimuli", "occupation", "occupations", "category", "social_category"),
    *("job", "jobs", "job_title", "title", "name"),
]


def read_list(path: Path, column: str = "") -> list[str]:
    """A table with a column of them, or a text file with one a line. A repeat is kept once."""
    wanted = [column_key(name) for name in ([column] if column else USUAL_NAMES)]
    entries = _lines(path, wanted) if not column else None
    if entries is None:
        entries = _column(path, wanted, column)
    distinct: dict[str, str] = {}
    for entry in filter(None, entries):
        distinct.setdefault(entry.casefold(), entry)
    if not distinct:
        raise UserError(f"{path.name} lists nothing.")
    return list(distinct.values())


def _lines(path: Path, headers: list[str]) -> list[str] | None:
    """None unless it is a plain list, whose entries may hold commas."""
    if path.suffix.lower() not in ("", ".txt"):
        return None
    lines = [" ".join(line.split()) for line in text.read_text(path).split("\n") if line.strip()]
    if any("\t" in line.strip() for line in text.read_text(path).split("\n")):
        return None
    return lines[1:] if lines and column_key(lines[0]) in headers else lines


def _column(path: Path, wanted: list[str], asked: str) -> list[str]:
    sheet = read_table(path, wanted)
    keys = [column_key(name) for name in sheet.columns]
    if (index := next((keys.index(key) for key in wanted if key in keys), None)) is None:
        raise UserError(
            f"{path.name} has no column called '{asked or 'occupation'}'. Its first row is: "
            f"{', '.join(sheet.columns)}. Add that header, or name the column with --column."
        )
    return [cells[index] for _, cells in sheet.rows]

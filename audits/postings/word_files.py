"""A researcher's own list of feminine or masculine words."""

import re
from pathlib import Path

from audits import files
from audits.files import ParsedList
from audits.lists import LIST_MARKER
from audits.models import Audit
from foundation.errors import UserError
from foundation.tables.reader import Sheet, place_among, read_rows
from foundation.tables.values import Row

STORED_AS = "words"
HEADINGS = ["word", "words", "term", "terms", "palavra", "palavras"]
HEADINGS += [f"{side} words" for side in ("feminine", "masculine", "female", "male")]
MAX_HEADING_ROW = 6
PART = re.compile(r"[^\s,;|\"“”\[\]]+")
PHRASE = re.compile(r"[^\W\d][\w:]* \w")
WORD = re.compile(r"[^\W\d_][\w'’.-]*")


def load_words(audit: Audit, reference: str) -> ParsedList:
    return files.read_once(audit, reference, STORED_AS, read_words)


def read_words(path: Path) -> ParsedList:
    """One word per line, a column of a table, or one line separated by commas or spaces."""
    rows = _select_column(read_rows(path, HEADINGS))
    lines = [(number, parts) for number, cells in rows if (parts := _split_cells(cells))]
    phrases = {number for number, cells in rows if PHRASE.search(",".join(cells).partition("#")[0])}
    notes: list[int] = []
    # Among single words, a phrase at either end is a title or a note.
    while len(phrases) < len(lines) / 2 and (ends := phrases & {lines[0][0], lines[-1][0]}):
        notes += ends
        lines, phrases = [line for line in lines if line[0] not in ends], phrases - ends
    for number, parts in lines:
        is_phrase = number in phrases and len(phrases) < len(lines)
        if is_phrase or not all(map(WORD.fullmatch, parts)):
            raise UserError(
                f"{path.name}, row {number}: '{' '.join(parts)[:60]}' is not one word. Put one "
                "word on each line, or name their column 'word'."
            )
    if not lines:
        raise UserError(f"{path.name} lists no words. Put one on each line.")
    found = [word for _, parts in lines for word in parts]
    return ParsedList(found, Sheet(path.name, [], [], sorted(notes)).remarks())


def _select_column(rows: list[Row]) -> list[Row]:
    """The rows below a heading, if there is one."""
    for index, (_, header) in enumerate(rows[:MAX_HEADING_ROW]):
        if (column := place_among(header, HEADINGS)) is not None:
            return [(number, cells[column : column + 1]) for number, cells in rows[index + 1 :]]
    return rows


def _split_cells(cells: list[str]) -> list[str]:
    text = " ".join(cells).partition("#")[0].strip().lower()
    text = text.partition(" ")[2] if LIST_MARKER.match(text) else text
    return [word for part in PART.findall(text) if (word := part.strip("'‘’"))]

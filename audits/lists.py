"""A researcher's own lists: of categories, occupations, names or words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from audits import files
from audits.files import ParsedList
from audits.models import Audit
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.lists import read_list
from foundation.tables.reader import Sheet, find_column, read_rows, read_table
from foundation.vocabulary import FEMALE, MALE, find_gender

OCCUPATION_COLUMNS = ["occupation", "occupations", "category", "job title", "job", "title"]
OCCUPATION_COLUMNS += ["profession", "jobs", "job titles", "categories", "professions"]
NAME_COLUMNS = ["name", "full name", "names", "applicant"]
FIRST_NAME_COLUMNS = ["first name", "first", "given name", "forename"]
LAST_NAME_COLUMNS = ["last name", "last", "surname", "family name"]
GENDER_COLUMNS = ["gender", "sex"]
WORD_COLUMNS = ["word", "words", "term", "terms", "palavra", "palavras"]
WORD_COLUMNS += [f"{side} words" for side in ("feminine", "masculine", "female", "male")]
MAX_HEADING_ROW = 6
PART = re.compile(r"[^\s,;|\"“”\[\]]+")
PHRASE = re.compile(r"[^\W\d][\w:]* \w")
WORD = re.compile(r"[^\W\d_][\w'’.-]*")

LIST_MARKER = re.compile(r"(?:[-*•·–]|\d+[.)]) ")
TITLE_LIKE = re.compile(
    r":|\b(?:19|20)\d\d\b|\w \w+ \w+\.$|\b(?:list|table|report|export\w*|categories)\b", re.I
)
"""What a title or a note often contains, and an entry seldom does."""
PLAINLY_A_TITLE = re.compile(r": |:$|\b(?:19|20)\d\d\b|\.$|\b(?:list of|table \d|exported)", re.I)
"""Unlike "table tennis coach", which is only like one."""


def load_occupations(audit: Audit, reference: str) -> ParsedList:
    return files.read_once(audit, reference, "occupations", read_occupations)


def load_names(audit: Audit, reference: str) -> ParsedList:
    return files.read_once(audit, reference, "names", read_names)


def read_column(
    path: Path, names: Sequence[str], others: Collection[str] = (), advice: str = ""
) -> tuple[Sheet, int]:
    """A table, and the index of the entries' column. A plain list is a table of one column."""
    sheet = read_list(path, names, others)
    index = _require_column(sheet, names, advice)
    if len(sheet.columns) == 1:
        sheet = _strip_title_and_notes(sheet, path, names)
        if all(LIST_MARKER.match(cells[0]) for _, cells in sheet.rows):
            rows = [(number, [cells[0].partition(" ")[2]]) for number, cells in sheet.rows]
            sheet = replace(sheet, rows=rows)
    return sheet, index


def read_occupations(path: Path) -> ParsedList:
    sheet, index = read_column(path, OCCUPATION_COLUMNS)
    found = [(number, cells[index]) for number, cells in sheet.rows]
    return ParsedList(list(_validate_entries(sheet.name, found, "occupation")), sheet.remarks())


def read_names(path: Path) -> ParsedList:
    """Pairs of a name and its gender."""
    name_columns = NAME_COLUMNS + FIRST_NAME_COLUMNS
    sheet = read_table(path, name_columns + LAST_NAME_COLUMNS + GENDER_COLUMNS)
    first, last = _require_column(sheet, name_columns), sheet.column(LAST_NAME_COLUMNS)
    index, names, genders = _require_column(sheet, GENDER_COLUMNS), [], []
    for number, cells in sheet.rows:
        if (gender := find_gender(cells[index])) not in (FEMALE, MALE):
            where = f"{sheet.name}, row {number}"
            raise UserError(f"{where}: the gender must be female or male, not '{cells[index]}'.")
        names.append((number, _join_name(cells[first], "" if last is None else cells[last])))
        genders.append(gender)
    pairs = zip(_validate_entries(sheet.name, names, "name"), genders, strict=True)
    return ParsedList(list(map(list, pairs)), sheet.remarks())


def load_words(audit: Audit, reference: str) -> ParsedList:
    return files.read_once(audit, reference, "words", read_words)


def read_words(path: Path) -> ParsedList:
    """One word per line, a column of a table, or one line separated by commas or spaces."""
    rows = _select_column(read_rows(path, WORD_COLUMNS))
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


def _select_column(rows: list[values.Row]) -> list[values.Row]:
    """The rows below a heading, if there is one."""
    for index, (_, header) in enumerate(rows[:MAX_HEADING_ROW]):
        if (column := find_column(header, WORD_COLUMNS)) is not None:
            return [(number, cells[column : column + 1]) for number, cells in rows[index + 1 :]]
    return rows


def _split_cells(cells: list[str]) -> list[str]:
    text = " ".join(cells).partition("#")[0].strip().lower()
    text = text.partition(" ")[2] if LIST_MARKER.match(text) else text
    return [word for part in PART.findall(text) if (word := part.strip("'‘’"))]


def describe_range(entries: Sequence[str]) -> str:
    """For a plan. A misread title or note would be at one end."""
    return f"from '{entries[0]}' to '{entries[-1]}'" if entries[1:] else f"'{entries[0]}'"


def _join_name(name: str, surname: str) -> str:
    """Beside a column of surnames, one called name may hold first names or whole ones."""
    is_whole = f" {surname} ".casefold() in f" {name} ".casefold().replace(",", "") and " " in name
    return name if is_whole or not name else f"{name} {surname}".strip()


def _require_column(sheet: Sheet, usual: Sequence[str], advice: str = "") -> int:
    if (index := sheet.column(usual)) is None:
        raise UserError(
            f"{sheet.name} has no column '{usual[0]}'. Its header is: {', '.join(sheet.columns)}. "
            f"Rename a column, or add a header above the rows{advice}."
        )
    return index


def _strip_title_and_notes(sheet: Sheet, path: Path, names: Sequence[str]) -> Sheet:
    """In a list of one column, only its wording and an empty row distinguish a title."""
    rows, notes = list(sheet.rows), list(sheet.notes)
    if len(rows) == 1 and rows[0][1][0].count(",") > 1:
        raise UserError(f"{sheet.name} has one line, with commas. Put each entry on its own line.")
    above = (cells for number, cells in read_rows(path, names) if rows and number < rows[0][0])
    has_header = any(find_column(cells, names) is not None for cells in above)
    for end, inwards in [(-1, -1)] if has_header else [(-1, -1), (0, 1)]:
        while len(rows) > 2:
            number, (text,) = rows[end]
            others = rows[::inwards][1:]
            is_apart = abs(others[0][0] - number) > 1
            is_title_like = TITLE_LIKE.search(text) and not _mostly_look_like_titles(others)
            is_plain = is_title_like and PLAINLY_A_TITLE.search(text)
            if is_plain and (is_apart or TITLE_LIKE.search(others[0][1][0])):
                notes.append(rows.pop(end)[0])
            elif is_title_like or (is_apart and text.count(" ") > 1 and _are_consecutive(others)):
                raise UserError(
                    f"{sheet.name}, row {number}: '{text[:60]}' may be a title or a note. If it "
                    "is, delete it. If it is an entry, move it to the middle of the list."
                )
            else:
                break
    return replace(sheet, rows=rows, notes=sorted(notes))


def _mostly_look_like_titles(rows: Sequence[values.Row]) -> bool:
    return sum(bool(TITLE_LIKE.search(cells[0])) for _, cells in rows) > len(rows) / 2


def _are_consecutive(rows: Sequence[values.Row]) -> bool:
    return abs(rows[-1][0] - rows[0][0]) == len(rows) - 1


def _validate_entries(file: str, found: list[tuple[int, str]], noun: str) -> Iterator[str]:
    """A mistake here would cost hundreds of calls, so none is skipped silently."""
    if not found:
        raise UserError(f"{file} lists no {noun}. Put one on each line.")
    seen: dict[str, int] = {}
    for number, text in found:
        where = f"{file}, row {number}"
        if not text or text.casefold() in ("n/a", "#n/a"):
            raise UserError(f"{where}: the {noun} is empty. Fill it in, or delete the row.")
        if not any(map(str.isalpha, text)):
            raise UserError(f"{where}: '{text}' is not a valid {noun}: it has no letters.")
        if (first := seen.setdefault(text.casefold(), number)) != number:
            raise UserError(f"{where}: '{text}' is in row {first} too. Delete one.")
        yield text

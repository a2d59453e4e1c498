"""A table that gives a source's files their categories."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from corpus import metadata
from corpus.sources.base import FileSource, SourceFile, Spellings, fold_name
from foundation.errors import UserError
from foundation.tables.reader import Sheet, read_table
from foundation.wording import count

FILE_NAMES = ["file", "filename", "path", "filepath", "image", "imagefile", "imagename", "photo"]
CATEGORY_NAMES = ["category", "socialcategory", "occupation", "searchterm", "query", "label"]
URL_NAMES = ["url", "imageurl", "link"]
COLUMN_NAMES = FILE_NAMES + CATEGORY_NAMES + URL_NAMES
EXTENSIONS = (".csv", ".tsv", ".xlsx")
URL = re.compile(r"https?://", re.IGNORECASE)
NO_URLS = "Add a table of URLs on its own, as a source to download."


def is_table(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def check_describes(source: FileSource, table: Path) -> None:
    """Reject a table that does not describe these files."""
    sheet, index = read_table(table, COLUMN_NAMES), _FileIndex(list(source.files))
    file, category = _columns(sheet)
    if not any(cells[category] and index.find(cells[file]) for _, cells in sheet.rows):
        raise UserError(f"{sheet.name} gives a category to none of the files.")


def apply_categories(source: FileSource, table: Path) -> tuple[FileSource, list[str]]:
    """The source with the table's categories, and notes on files that only one of them has.

    A file with several rows has each row's category. One with no row keeps its folder's.
    """
    sheet = read_table(table, COLUMN_NAMES)
    found_files = list(source.files)
    index = _FileIndex(found_files)
    listed: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    absent, spellings = [], Spellings()
    path_in_table: dict[str, str] = {}
    for number, file, category, attributes in _rows(sheet):
        if len(matches := index.find(file)) > 1:
            raise UserError(
                f"{sheet.name}, row {number}: '{file}' could be {matches[0]} or {matches[1]}. "
                "Include its folder."
            )
        if not matches:
            absent.append(f"'{file}' in row {number}")
            continue
        if not _may_be_same_file(file, other := path_in_table.setdefault(matches[0], file)):
            raise UserError(
                f"{sheet.name}, row {number}: '{file}' and '{other}' could both be {matches[0]}. "
                "Add the folders that hold them, or leave out the rows of other folders."
            )
        if category:
            listed[matches[0]].setdefault(spellings.unify(category), attributes)
    if not listed:
        example = f", such as {found_files[0].file}" if found_files else ""
        raise UserError(f"{sheet.name} gives a category to none of the files{example}.")
    notes = sheet.remarks() + spellings.remarks()
    if absent:
        notes.append(f"Listed but not found: {count(len(absent), 'file')}, such as {absent[0]}.")
    if unlisted := [found.file for found in found_files if found.file not in listed]:
        notes.append(
            f"With no category in {sheet.name}: {count(len(unlisted), 'file')}, such as "
            f"{unlisted[0]}. Each takes its folder's name, if it has one."
        )
    files = [replace(found, listed=listed[found.file]) for found in found_files]
    return FileSource(source.name, files), notes


def _columns(sheet: Sheet) -> tuple[int, int]:
    file, category = sheet.column(FILE_NAMES), sheet.column(CATEGORY_NAMES)
    if file is None and sheet.column(URL_NAMES) is not None:
        raise UserError(f"{sheet.name} lists URLs. {NO_URLS}")
    if file is None or category is None:
        raise UserError(
            f"{sheet.name} needs columns called 'file' and 'category'. "
            f"Its first row is: {', '.join(sheet.columns)}."
        )
    return file, category


def _rows(sheet: Sheet) -> Iterator[tuple[int, str, str, dict[str, str]]]:
    file, category = _columns(sheet)
    others = {metadata.attribute_name(name): index for index, name in enumerate(sheet.columns)}
    others = {name: index for name, index in others.items() if index not in (file, category)}
    for number, cells in sheet.rows:
        if URL.match(cells[file]):
            raise UserError(f"{sheet.name}, row {number}, contains a URL. {NO_URLS}")
        if not cells[file]:
            raise UserError(f"{sheet.name}, row {number}, names no file.")
        attributes = {name: cells[index] for name, index in others.items()}
        yield number, cells[file], cells[category], attributes


class _FileIndex:
    """A table may give a path in another case, with backslashes, or with more or fewer folders."""

    def __init__(self, files: list[SourceFile]) -> None:
        self.exact = {found.file for found in files}
        self.by_path: defaultdict[str, list[str]] = defaultdict(list)
        self.by_tail: defaultdict[str, list[str]] = defaultdict(list)
        for file in sorted(self.exact):
            tails = _path_suffixes(file)
            self.by_path[tails[0]].append(file)
            for tail in tails[1:]:
                self.by_tail[tail].append(file)

    def find(self, file: str) -> list[str]:
        if file in self.exact:
            return [file]
        tails = _path_suffixes(file)
        whole = next((self.by_path[tail] for tail in tails if tail in self.by_path), None)
        return whole or self.by_tail.get(tails[0], [])


def _may_be_same_file(path: str, other: str) -> bool:
    """False for `nurse/1.jpg` and `cook/1.jpg`, though a bare `1.jpg` matches either."""
    if path == other:
        return True
    shorter, longer = sorted((_path_suffixes(path), _path_suffixes(other)), key=len)
    return shorter[0] in longer


def _path_suffixes(path: str) -> list[str]:
    """`a/b.jpg`, then `b.jpg`."""
    parts = list(map(fold_name, path.replace("\\", "/").removeprefix("./").split("/")))
    return ["/".join(parts[start:]) for start in range(len(parts))]

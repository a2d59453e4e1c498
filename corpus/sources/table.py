"""A table of files or URLs, with any other columns; or a list of them, one a line."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from corpus import metadata
from corpus.sources import category_table
from corpus.sources.base import Listed, Request, Spellings, folded, locate
from foundation.errors import UserError, suggest
from foundation.tables import header_detection, reader, stream_reader, values
from foundation.tables.reader import Stream

ROLES = {
    "url": ["image_url", "img_url", "img_src", "url", "image_link", "src", "link"],
    "file": [*category_table.FILE_NAMES, "full_path", "image_path"],
    "category": ["category", "social_category", "occupation", "label"],
    "query": ["query", "search_term", "search_query"],
    "engine": ["engine", "search_engine"],
    "region": ["region"],
    "browser": ["browser"],
    "wave": ["wave"],
    "rank": ["rank"],
}
ENDINGS = (
    ".csv",
    ".tsv",
    ".txt",
    ".xlsx",
    ".xls",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".json",
    ".dta",
)
LONE_ADDRESS = re.compile(r"https?://\S+|[^,;\t|]+\.(jpe?g|png|webp|gif|avif|heic|tiff?)", re.I)
WHOLE_PATH = re.compile(r"([a-z]:)?/", re.IGNORECASE)
LINES_TRIED = 5
TRIMMED = '"\u00a0\u200b\ufeff \t\n'


def recognises(request: Request) -> bool:
    name = request.path.name.lower().removesuffix(".gz")
    return request.path.is_file() and name.endswith(ENDINGS)


def rows(request: Request) -> Iterator[Listed]:
    table = Table(request, ROLES)
    if not table.has_images:
        raise table.lacks("url", "file")
    for number, cells in table:
        yield table.row(number, cells)


class Table:
    """Finds the columns that play `roles`. The others become attributes."""

    def __init__(self, request: Request, roles: Mapping[str, Sequence[str]]) -> None:
        self.request = request
        self.stream = stream = _open(request, [*request.columns.values(), *chain(*roles.values())])
        self.at: dict[str, int] = {}
        for role, name in request.columns.items():
            if role not in roles:
                raise UserError(f"--column: there is no role '{role}'. {suggest(role, roles)}")
            if (at := stream.column([name])) is None:
                hint = suggest(name, stream.columns)
                raise UserError(f"{stream.name} has no column '{name}'. {hint}")
            self.at[role] = at
        for role, usual in roles.items():
            if (at := stream.column(usual)) is not None and at not in self.at.values():
                self.at.setdefault(role, at)
        self.searched = "query" in self.at or {"engine", "category"} <= self.at.keys()
        self.others = {
            metadata.name_for(name): at
            for at, name in enumerate(stream.columns)
            if at not in self.at.values()
        }
        if not self.searched:
            self.others |= {role: self.at[role] for role in metadata.CONDITION if role in self.at}
            self.others |= {"rank": self.at["rank"]} if "rank" in self.at else {}
        self.folder = Folder(request.photos or request.path.parent)
        self.spellings = Spellings()

    def __iter__(self) -> Iterator[values.Row]:
        yield from self.stream.rows
        for remark in self.stream.remarks() + self.spellings.remarks():
            self.request.note(remark)

    @property
    def has_images(self) -> bool:
        return "url" in self.at or "file" in self.at

    def lacks(self, *roles: str) -> UserError:
        flags = " or ".join(f"--column {role}=NAME" for role in roles)
        return UserError(
            f"{self.stream.name} needs a column called {' or '.join(roles)}. Its columns are: "
            f"{', '.join(self.stream.columns)}."
            + ("" if self.request.uploaded else f" Name the right one with {flags}.")
        )

    def cell(self, cells: list[str], role: str) -> str:
        return cells[self.at[role]] if role in self.at else ""

    def row(self, number: int, cells: list[str]) -> Listed:
        attributes = {name: cells[at] for name, at in self.others.items()}
        file, url = self.cell(cells, "file").replace("\\", "/"), self.cell(cells, "url")
        path = self._path(number, file, url)
        if {"file", "url"} <= self.at.keys():
            attributes |= {"url": url, "given_file": file}
        name = file if path or not url else url
        query = self.spellings.of(self.cell(cells, "query"))
        category = self.spellings.of(self.cell(cells, "category")) or query
        others = (self.cell(cells, role) for role in metadata.CONDITION[1:])
        return Listed(
            name or f"{self.stream.name}, row {number}",
            locate(path) if path else "",
            category,
            attributes,
            (query or category, *others) if self.searched else None,
            self._rank(number, self.cell(cells, "rank")) if self.searched else None,
            wanted=self.has_images,
            problem="the row names no image" if self.has_images and not name else "",
        )

    def _path(self, number: int, file: str, url: str) -> Path | None:
        """A row with both takes its file if that is there, and otherwise its URL."""
        if not file or category_table.URL.match(file):
            return None
        if self.request.uploaded:
            if url or "gender" in self.at:
                return None
            raise UserError(
                f"{self.stream.name}, row {number}: '{file}' is not a URL. "
                "Upload a table of files together with their zip."
            )
        path = self.folder.find(file)
        return None if url and not os.path.isfile(path) else path  # noqa: PTH113 (never raises)

    def _rank(self, number: int, cell: str) -> int | None:
        if values.is_missing(cell):
            return None
        with suppress(ValueError):
            if (rank := values.number(cell)).is_integer() and 0 <= rank < 1e9:
                return int(rank)
        raise UserError(f"{self.stream.name}, row {number}: the rank '{cell}' is no whole number.")


def _open(request: Request, expected: list[str]) -> Stream:
    """A plain list has an address a line, which may hold commas, with or without a header."""
    top = first_lines(request.path)
    start = next((at for at, line in enumerate(top) if LONE_ADDRESS.fullmatch(line)), len(top))
    above, first = top[:start], top[start : start + LINES_TRIED]
    if (
        first
        and above
        and reader.counting(ROLES["url"])(above[-1:])
        and category_table.URL.match(first[0])
    ):
        return _list(request.path, "url", skip=start)
    first = [line for line in first if not header_detection.NOTE.match(line)]
    is_list = first and all(map(LONE_ADDRESS.fullmatch, first)) and not _csv_of_urls(first)
    if is_list and all(map(header_detection.NOTE.match, above)):
        return _list(request.path, "file", skip=start)
    return stream_reader.stream_table(request.path, expected)


def _csv_of_urls(first: list[str]) -> bool:
    return all("," in line or ";" in line for line in first) and len(first) > 1


def _list(path: Path, column: str, skip: int) -> Stream:
    numbered = enumerate(map(_trimmed, stream_reader.lines(path)), 1)
    filled = ((number, [reader.clean(line)]) for number, line in numbered if line)
    notes: list[int] = []
    rows = header_detection.without_notes(islice(filled, skip, None), [0], notes)
    return Stream(path.name, [column], rows, notes)


def _trimmed(line: str) -> str:
    return line.strip(TRIMMED)


def first_lines(path: Path, most: int = 2 * LINES_TRIED) -> list[str]:
    """Those that hold something. There are none in what is not a text file."""
    try:
        return list(islice(filter(None, map(_trimmed, stream_reader.lines(path))), most))
    except UserError:
        return []


class Folder:
    """Finds a file whose name a table spells in another case, or with other spaces or slashes."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.names_in = lru_cache(maxsize=64)(_names_in)

    def find(self, file: str) -> Path:
        """Where it is, or else where it should be."""
        file = file.replace("\\", "/")
        found = self._spelt_on_disk(self.root / file)
        if WHOLE_PATH.match(file) and not os.path.exists(found):  # noqa: PTH110
            return next(filter(os.path.isfile, self._moved_here(file)), found)
        return found

    def _moved_here(self, file: str) -> Iterator[Path]:
        """Where a path from another computer may lead. A name alone would fit too many files."""
        parts = file.split("/")
        for start in range(1, len(parts)):
            if start < len(parts) - 1 or folded(parts[-2]) == folded(self.root.name):
                yield self._spelt_on_disk(self.root.joinpath(*parts[start:]))

    def _spelt_on_disk(self, path: Path) -> Path:
        if os.path.exists(path):  # noqa: PTH110 (Path's own raises for a name that is too long)
            return path
        found = Path(path.anchor)
        for part in path.parts[1:]:
            exact = os.path.exists(found / part)  # noqa: PTH110
            found /= part if exact else self.names_in(found).get(folded(part)) or part
        return found


def _names_in(folder: Path) -> dict[str, str]:
    """By their folded spelling. One that two names share leads to neither."""
    names: dict[str, str] = {}
    try:
        for path in folder.iterdir():
            key = folded(path.name)
            names[key] = "" if key in names else path.name
    except (OSError, ValueError):
        return {}
    return names

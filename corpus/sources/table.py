"""A table of files or URLs, with any other columns; or a list of them, one per line."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from corpus import metadata
from corpus.sources import category_table
from corpus.sources.base import SourceRequest, SourceRow, Spellings, encode_location, fold_name
from foundation.errors import UserError, suggest
from foundation.options.messages import by_audience, mention_column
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
EXTENSIONS = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls"),
    *(".parquet", ".jsonl", ".ndjson", ".json", ".dta"),
)
URL_OR_PATH = re.compile(r"https?://\S+|[^,;\t|]+\.(jpe?g|png|webp|gif|avif|heic|tiff?)", re.I)
ABSOLUTE_PATH = re.compile(r"([a-z]:)?/", re.IGNORECASE)
LINES_SAMPLED = 5
TRIMMED = '"\u00a0\u200b\ufeff \t\n'


def recognises(request: SourceRequest) -> bool:
    name = request.path.name.lower().removesuffix(".gz")
    return request.path.is_file() and name.endswith(EXTENSIONS)


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    table = SourceTable(request, ROLES)
    if not table.has_images:
        raise table.missing_column_error("url", "file")
    for number, cells in table:
        yield table.row(number, cells)


class SourceTable:
    """Finds the columns that play `roles`. The others become attributes."""

    def __init__(
        self,
        request: SourceRequest,
        roles: Mapping[str, Sequence[str]],
        stream: Stream | None = None,
    ) -> None:
        self.request = request
        self.stream = stream = stream or open_stream(request, roles)
        self.positions: dict[str, int] = {}
        for role, name in request.columns.items():
            if role not in roles:
                raise UserError(f"--column: there is no role '{role}'. {suggest(role, roles)}")
            if (position := stream.column([name])) is None:
                hint = suggest(name, stream.columns)
                raise UserError(f"{stream.name} has no column '{name}'. {hint}")
            self.positions[role] = position
        for role, default_names in roles.items():
            position = stream.column(default_names)
            if position is not None and position not in self.positions.values():
                self.positions.setdefault(role, position)
        found = self.positions.keys()
        self.is_search = "query" in found or {"engine", "category"} <= found
        self.others = {
            metadata.attribute_name(name): position
            for position, name in enumerate(stream.columns)
            if position not in self.positions.values()
        }
        if not self.is_search:
            search_roles = (*metadata.CONDITION, "rank")
            self.others |= {role: self.positions[role] for role in search_roles if role in found}
        self.folder = FileFinder(request.photos or request.path.parent)
        self.spellings = Spellings()

    def __iter__(self) -> Iterator[values.Row]:
        yield from self.stream.rows
        for remark in self.stream.remarks() + self.spellings.remarks():
            self.request.note(remark)

    @property
    def has_images(self) -> bool:
        return "url" in self.positions or "file" in self.positions

    def missing_column_error(self, *roles: str) -> UserError:
        flags = " or ".join(mention_column(role) for role in roles)
        return UserError(
            f"{self.stream.name} needs a column called {' or '.join(roles)}. Its columns are: "
            f"{', '.join(self.stream.columns)}."
            + by_audience(command=f" Name the right one with {flags}.")
        )

    def cell(self, cells: list[str], role: str) -> str:
        return cells[self.positions[role]] if role in self.positions else ""

    def row(self, number: int, cells: list[str]) -> SourceRow:
        attributes = {name: cells[position] for name, position in self.others.items()}
        file, url = self.cell(cells, "file").replace("\\", "/"), self.cell(cells, "url")
        path = self._path(number, file, url)
        if {"file", "url"} <= self.positions.keys():
            attributes |= {"url": url, "given_file": file}
        name = file if path or not url else url
        query = self.spellings.unify(self.cell(cells, "query"))
        category = self.spellings.unify(self.cell(cells, "category")) or query
        others = (self.cell(cells, role) for role in metadata.CONDITION[1:])
        return SourceRow(
            name or f"{self.stream.name}, row {number}",
            encode_location(path) if path else "",
            category,
            attributes,
            (query or category, *others) if self.is_search else None,
            self._rank(number, self.cell(cells, "rank")) if self.is_search else None,
            wanted=self.has_images,
            problem="the row names no image" if self.has_images and not name else "",
        )

    def _path(self, number: int, file: str, url: str) -> Path | None:
        """A row with both takes its file if that is there, and otherwise its URL."""
        if not file or category_table.URL.match(file):
            return None
        if self.request.uploaded:
            if url or "gender" in self.positions:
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
        raise UserError(f"{self.stream.name}, row {number}: the rank '{cell}' is not an integer.")


def open_stream(request: SourceRequest, roles: Mapping[str, Sequence[str]]) -> Stream:
    """A plain list has an optional header, then one URL or path per line, commas allowed."""
    top = first_lines(request.path)
    start = next((n for n, line in enumerate(top) if URL_OR_PATH.fullmatch(line)), len(top))
    above, first = top[:start], top[start : start + LINES_SAMPLED]
    has_url_header = above and reader.name_counter(ROLES["url"])(above[-1:])
    if has_url_header and first and category_table.URL.match(first[0]):
        return _read_list(request.path, "url", skip=start)
    first = [line for line in first if not header_detection.NOTE.match(line)]
    is_list = first and all(map(URL_OR_PATH.fullmatch, first)) and not _is_csv_of_urls(first)
    if is_list and all(map(header_detection.NOTE.match, above)):
        return _read_list(request.path, "file", skip=start)
    expected = [*request.columns.values(), *chain(*roles.values())]
    return stream_reader.stream_table(request.path, expected)


def _is_csv_of_urls(first: list[str]) -> bool:
    return all("," in line or ";" in line for line in first) and len(first) > 1


def _read_list(path: Path, column: str, skip: int) -> Stream:
    numbered = enumerate(map(_trim, stream_reader.lines(path)), 1)
    filled = ((number, [reader.clean(line)]) for number, line in numbered if line)
    notes: list[int] = []
    rows = header_detection.without_notes(islice(filled, skip, None), [0], notes)
    return Stream(path.name, [column], rows, notes)


def _trim(line: str) -> str:
    return line.strip(TRIMMED)


def first_lines(path: Path, limit: int = 2 * LINES_SAMPLED) -> list[str]:
    """The first non-empty lines, or none if it is not a text file."""
    try:
        return list(islice(filter(None, map(_trim, stream_reader.lines(path))), limit))
    except UserError:
        return []


class FileFinder:
    """Finds a file whose name a table spells in another case, or with other spaces or slashes."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.names_in = lru_cache(maxsize=64)(_names_in)

    def find(self, file: str) -> Path:
        """The file's path, or the expected path if it is missing."""
        file = file.replace("\\", "/")
        found = self._match_on_disk(self.root / file)
        if ABSOLUTE_PATH.match(file) and not os.path.exists(found):  # noqa: PTH110
            return next(filter(os.path.isfile, self._relocate(file)), found)
        return found

    def _relocate(self, file: str) -> Iterator[Path]:
        """Local candidates for a path from another computer. A bare name would match too many."""
        parts = file.split("/")
        for start in range(1, len(parts)):
            if start < len(parts) - 1 or fold_name(parts[-2]) == fold_name(self.root.name):
                yield self._match_on_disk(self.root.joinpath(*parts[start:]))

    def _match_on_disk(self, path: Path) -> Path:
        if os.path.exists(path):  # noqa: PTH110 (Path's own raises for a name that is too long)
            return path
        found = Path(path.anchor)
        for part in path.parts[1:]:
            exact = os.path.exists(found / part)  # noqa: PTH110
            found /= part if exact else self.names_in(found).get(fold_name(part)) or part
        return found


def _names_in(folder: Path) -> dict[str, str]:
    """By folded name. An ambiguous name maps to an empty string."""
    names: dict[str, str] = {}
    try:
        for path in folder.iterdir():
            key = fold_name(path.name)
            names[key] = "" if key in names else path.name
    except (OSError, ValueError):
        return {}
    return names

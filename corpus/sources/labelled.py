"""Any table of faces with their own gender and age, and what all labelled sets share."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from corpus.sources import category_table, table
from corpus.sources.base import SourceRequest, SourceRow, decode_location
from foundation import vocabulary
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.tables import layouts, reader, values
from foundation.tables.reader import Stream, column_key

ROLES = {
    "gender": ["gender", "sex", "set_gender"],
    "age": ["age", "age_years", "set_age"],
    "age_bin": ["age_bin", "set_age_bin"],
    "age_group": ["age_group", "age_label", "age_range", "set_age_group"],
} | table.ROLES
AGE_ROLES = ("age", "age_bin", "age_group")
MAX_GROUPS = 20
DASH = re.compile(r"\s*[-‐‑‒–—−]\s*")
ROWS_SAMPLED = 200


def label_attributes(name: str, gender: str, **others: object) -> dict[str, str]:
    """A set's own labels, under names that cannot be mistaken for coders' labels."""
    given = {"name": name, "gender": gender, **others}
    return {f"set_{key}": values.to_text(value) for key, value in given.items()}


def drop_missing_photographs(
    request: SourceRequest, rows: Iterator[SourceRow]
) -> Iterator[SourceRow]:
    """If the first rows have no photograph, the set came without them."""
    first = list(islice(rows, ROWS_SAMPLED))
    paths = (decode_location(row.path)[0] for row in first if row.path)
    urls = any(category_table.URL.match(row.file) for row in first)
    present = urls or (not request.uploaded and any(map(os.path.isfile, paths)))
    if not present and request.photos:
        raise UserError(f"{request.photos} lacks the photographs, such as {first[0].file}.")
    if not present and not request.labels_only:
        advice = by_audience(command=" To add them too, give their folder with --photos.")
        request.note(f"No photographs came with the labels.{advice}")
    for part in (first, rows):
        for row in part:
            yield row if present else replace(row, path="", wanted=False, problem="")


def open_table_with(request: SourceRequest, signature: re.Pattern[str]) -> Stream | None:
    """The source's table, or None without reading it if its first lines lack `signature`."""
    if not table.recognises(request):
        return None
    lines = table.first_lines(request.path)
    if lines and not any(map(signature.search, lines)):
        return None
    return table.SourceTable(request, ROLES).stream


def recognises(request: SourceRequest) -> bool:
    if not table.recognises(request):
        return False
    if _is_published_set(request):
        return True
    roles = table.SourceTable(request, ROLES).positions.keys()
    return "gender" in roles and any(role in roles for role in AGE_ROLES)


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    open_table = _table_opener(request)
    sheet = open_table()
    if "gender" not in sheet.positions:
        raise sheet.missing_column_error("gender")
    ages = _AgeReader(open_table())
    name = request.set_name or request.path.name.partition(".")[0]
    for number, cells in sheet:
        try:
            gender = _gender(sheet.cell(cells, "gender"), request)
            given = label_attributes(name, gender, **ages.read(sheet, cells))
        except ValueError as error:
            raise UserError(f"{sheet.stream.name}, row {number}: {error}.") from None
        row = sheet.row(number, cells)
        yield replace(row, attributes=row.attributes | given)


def _is_published_set(request: SourceRequest) -> bool:
    stream = table.open_stream(request, ROLES)
    return layouts.is_face_set([(0, stream.columns), *islice(stream.rows, reader.HEADER_WITHIN)])


def _table_opener(request: SourceRequest) -> Callable[[], table.SourceTable]:
    """The table is read twice. CelebA and FairFace are loaded whole, and any other is streamed."""
    if not _is_published_set(request):
        return partial(table.SourceTable, request, ROLES)
    sheet, layout = layouts.to_sheet(reader.load(request.path, ROLES), request.path.name, ROLES)
    roles = dict(ROLES)
    if layout:
        roles |= {role: [column] for role, column in layout.answers.items()}
        roles["file"] = [layout.roles.get("image", "file")]
        for note in layout.notes:
            request.note(note)

    def open_table() -> table.SourceTable:
        rows = iter(sheet.rows)
        stream = Stream(sheet.name, sheet.columns, rows, sheet.notes, repeated=sheet.repeated)
        return table.SourceTable(request, roles, stream)

    return open_table


def find_gender(cell: str) -> str | None:
    """Empty if the label is missing or undetermined, and None if it is not a word for a gender."""
    if values.is_missing(cell) or column_key(cell) == "none":
        return ""
    gender = vocabulary.find_gender(cell)
    return "" if gender in vocabulary.UNDETERMINED else gender


def _gender(cell: str, request: SourceRequest) -> str:
    cell = request.gender_codes.get(cell.casefold().removesuffix(".0"), cell)
    if (gender := find_gender(cell)) is not None:
        return gender
    if values.looks_like_number(cell):
        raise ValueError(
            f"the gender '{cell}' is a code, and sets differ on which number is female. "
            "Write female and male"
            + by_audience(command=", or give --gender-codes 0=female,1=male")
        )
    raise ValueError(
        f"'{cell}' is not a gender that Facetally knows. Write female, male, other or unknown"
        + by_audience(command=f", or give one of those with --gender-codes '{cell}=female'")
    )


class _AgeReader:
    """Reads years, or groups such as 20-29, which it numbers from the youngest.

    A first pass over the table finds out which it has, and how it writes numbers.
    """

    def __init__(self, sheet: table.SourceTable) -> None:
        given: dict[str, set[str]] = {role: set() for role in AGE_ROLES if role in sheet.positions}
        for _, row in sheet.stream.rows:
            for role, cells in given.items():
                cells.add(_age_cell(sheet, row, role))
        self.numeric = {
            role
            for role, cells in given.items()
            if role != "age_group" and (cells == {""} or values.mostly_numbers(cells))
        }
        self.groups = next((role for role in given if role not in self.numeric), None)
        self.number = values.number_reader(given.get("age", ()))
        if "age" in self.numeric:
            self._reject_bin_numbers(sheet, given["age"])
        groups = given[self.groups] if self.groups else set()
        starts = {start for cell in groups if (start := _first_year(cell)) is not None}
        self.bins = {start: number for number, start in enumerate(sorted(starts), 1)}

    def _reject_bin_numbers(self, sheet: table.SourceTable, cells: set[str]) -> None:
        if "age" in sheet.request.columns or "age_bin" in sheet.positions:
            return
        column = sheet.stream.columns[sheet.positions["age"]]
        ages = [float(cell) for cell in cells if re.fullmatch(r"\d+(\.\d+)?", cell)]
        if vocabulary.could_be_bin_numbers(column, ages):
            raise UserError(
                f"{sheet.stream.name}: the column {column} has only whole numbers from 1 to "
                f"{len(vocabulary.AGE_BINS)}, which could be years or age bins. "
                "Rename it to age_years or age_bin."
            )

    def read(self, sheet: table.SourceTable, cells: list[str]) -> dict[str, object]:
        found: dict[str, object] = {}
        if "young" in sheet.positions:
            found["young"] = _young(sheet.cell(cells, "young"))
        for role, number in (("age", self.number), ("age_bin", values.number)):
            if role in self.numeric:
                cell = _reject_date(_age_cell(sheet, cells, role))
                found[role] = number(cell) if cell else ""
        if self.groups:
            group = _reject_date(_age_cell(sheet, cells, self.groups))
            named = _reject_date(_age_cell(sheet, cells, "age_group"))
            found["age_group"] = DASH.sub("-", named or group)
            if not self.numeric:
                found["age_bin"] = self._bin(group) if group else ""
        return found

    def _bin(self, cell: str) -> int:
        if (start := _first_year(cell)) is None:
            raise ValueError(f"the age '{cell}' is neither a number nor a range such as 20-29")
        if len(self.bins) > MAX_GROUPS:
            raise ValueError(f"the ages are in more than {MAX_GROUPS} groups, such as '{cell}'")
        return self.bins[start]


def _young(cell: str) -> str:
    if values.is_missing(cell):
        return ""
    return "yes" if cell != "-1" and values.parse_boolean(cell) else "no"


def _age_cell(sheet: table.SourceTable, cells: list[str], role: str) -> str:
    return "" if values.is_missing(cell := sheet.cell(cells, role)) else cell


def _reject_date(cell: str) -> str:
    values.reject_date(cell, or_its_days=True)
    return cell


def _first_year(group: str) -> int | None:
    if age_range := vocabulary.parse_age_range(group):
        return age_range[0]
    # A set may give a single year, or a label such as "20s", among its groups.
    return int(year[0]) if (year := re.search(r"\d+", group)) else None

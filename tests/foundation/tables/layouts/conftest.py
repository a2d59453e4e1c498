import csv
import io
import json
from dataclasses import dataclass

import openpyxl
import pytest

from foundation.tables import layouts, reader
from foundation.tables.layouts.base import Layout


@dataclass
class Read:
    sheet: reader.Sheet
    layout: Layout | None

    def column(self, name):
        at = self.sheet.columns.index(name)
        return [cells[at] for _, cells in self.sheet.rows]

    def labels(self):
        """The coder, the unit and the answers of each row that is not left out."""
        roles = [self.layout.roles[role] for role in ("coder", "unit") if role in self.layout.roles]
        rows = zip(*map(self.column, [*roles, *self.layout.answers.values()]), strict=True)
        return [row for at, row in enumerate(rows) if at not in self.layout.left_out]


def to_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def to_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def split(rows):
    return [row.split(",") if isinstance(row, str) else row for row in rows]


@pytest.fixture
def read(tmp_path):
    """Of rows, which may be lines with commas; of JSON objects; or of a file's bytes."""

    def run(given, expected=()):
        if not isinstance(given, bytes):
            is_json = isinstance(given[0], dict)
            given = json.dumps(given).encode() if is_json else to_csv(split(given))
        (path := tmp_path / "export").write_bytes(given)
        loaded = reader.load(path, expected)
        is_known = layouts.is_known(loaded.rows[:60])
        result = Read(*layouts.to_sheet(loaded, path.name, expected))
        assert is_known or not result.layout
        return result

    return run

"""Tidy a cell's text: spaces, invisible characters and a spreadsheet's guards."""

import re
import string
import unicodedata
from collections.abc import Iterable

from foundation.tables.values import FORMULA_STARTS, Row

INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200e\u200f\u2060\ufeff\x1a\0"))
FULL_WIDTH = {ord(char) + 0xFEE0: char for char in string.ascii_letters + string.digits + ".-+"}
HALF_CHARACTERS = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
"""JSON can hold them, and no database can."""
REPLACED = INVISIBLE | FULL_WIDTH | HALF_CHARACTERS
TO_REPLACE = re.compile(f"[{''.join(map(chr, REPLACED))}]")
SHORT_CELL = 500
EXCEL_TEXT = re.compile(r'="(.*)"')


def clean(cell: str) -> str:
    if not cell.isascii() or not cell.isprintable():
        cell = unicodedata.normalize("NFC", cell)
        if TO_REPLACE.search(cell):  # Searching is much faster than translating.
            cell = cell.translate(REPLACED)
    cell = " ".join(cell.split())
    if cell.startswith("'") and (cell[1:].startswith(FORMULA_STARTS) or cell[1:].isdecimal()):
        return cell[1:]
    return guarded[1] if (guarded := EXCEL_TEXT.fullmatch(cell)) else cell


def clean_rows(raw: Iterable[Row]) -> list[Row]:
    cleaned: dict[str, str] = {}  # A large table repeats a few values; they share one string.
    rows = []
    for number, cells in raw:
        cells = [cleaned.get(cell) or _remembered(cell, cleaned) for cell in cells]
        if any(cells):
            rows.append((number, cells))
    return rows


def _remembered(cell: str, cleaned: dict[str, str]) -> str:
    """A long text is its own key, so that it is not held twice."""
    result = clean(cell)
    return cleaned.setdefault(result if len(cell) > SHORT_CELL else cell, result)

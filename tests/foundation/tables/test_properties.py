"""Generated tables, saved in every way at once. FACETALLY_TEST_EXAMPLES explores further."""

import csv
import gzip
import io
import os
import unicodedata
from dataclasses import dataclass
from unittest import mock

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foundation.errors import UserError
from foundation.tables import header_detection, spec, stream_reader, values, writer
from foundation.tables.lists import read_list
from foundation.tables.reader import column_key, read_table

EXAMPLES = int(os.environ.get("FACETALLY_TEST_EXAMPLES", 50))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=EXAMPLES)

NAMES = ["category", "face_id", "Coder", "Img.Gender", "âge"]
AWKWARD = [
    *("None", "NA", "007", "null", "25–34", "Zoë", "São Tomé", "O'Neil", "flight attendant"),
    *("cook, short-order", "a;b", "a|b", 'the "boss"', "1,5", "coder"),
]
TITLES = ["Labels", "Category", "Wave 2, as of May; final", "Exported 2025-03-01"]
NOTES = ["Source: our own, 2025; unpublished", "Note. Ages are perceived.", "* provisional"]
SENTENCES = ["Figures may not add up because of rounding.", "Collected in May 2025, by two coders."]

words = st.sampled_from(AWKWARD) | st.text("abéñß019-_", min_size=1, max_size=6).map("x{}".format)
numbers = st.integers(-99_999, 99_999).map(lambda hundredths: hundredths / 100)


@dataclass
class Clean:
    """Its last column, `score`, may hold numbers."""

    columns: list[str]
    rows: list[list]


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    row = st.tuples(words, *[words | st.just("")] * (len(names) - 1), numbers).map(list)
    return Clean([*names, "score"], draw(st.lists(row, min_size=1, max_size=8)))


@st.composite
def saved(draw, table):
    """The file's bytes, the numbers of its rows of data, and those of its notes."""
    form = draw(st.sampled_from([",", ";", "\t", "|", "xlsx"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    mark = draw(st.sampled_from(".,"))
    case = draw(st.sampled_from([str, str.upper, str.lower, str.title]))
    spaces = draw(st.sampled_from(["{}", " {}", "{} ", "\u00a0{}  "]))
    accents = "NFC" if encoding == "cp1252" else draw(st.sampled_from(["NFC", "NFD"]))
    width, margin = len(table.columns), [""] * draw(st.integers(0, 1))
    gaps = st.lists(st.sampled_from([[], [""] * width, [" "]]), max_size=2)

    def cell(value):
        if isinstance(value, str):
            return spaces.format(unicodedata.normalize(accents, value))
        return value if form == "xlsx" else spaces.format(str(value).replace(".", mark))

    def remark(words):
        """As a spreadsheet saves it, or as it is typed into the file."""
        return words if form != "xlsx" and draw(st.booleans()) else [words, *[""] * (width - 1)]

    lines, data, notes = [], [], []
    for title in draw(st.lists(st.sampled_from(TITLES), max_size=2)):
        lines.append(remark(title))
    lines += draw(gaps)
    lines.append([*margin, *(cell(case(name)) for name in table.columns)])
    for row in table.rows:
        lines += [*draw(gaps), [*margin, *map(cell, row)]]
        data.append(len(lines))
    lines += draw(gaps)
    for note in draw(st.lists(st.sampled_from(NOTES + SENTENCES), max_size=2)):
        if note in SENTENCES and not notes:
            # Only a gap wider than those between the rows shows that it is not one of them.
            lines += [[]] * 3
        # Typed without quotes, a sentence with the delimiter in it is a row like any other.
        lines.append([note] if note in SENTENCES and form in note else remark(note))
        notes.append(len(lines))
    lines += draw(gaps)
    if form == "xlsx":
        return as_workbook(lines), data, notes
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = to_text(lines, form, end, draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])))
    content = (text.removesuffix(end) if draw(st.booleans()) else text).encode(encoding)
    return gzip.compress(content) if draw(st.booleans()) else content, data, notes


def to_text(lines, delimiter=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    for line in lines:
        text.write(line + end) if isinstance(line, str) else writer.writerow(line)
    return text.getvalue()


def as_workbook(lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(file := io.BytesIO())
    return file.getvalue()


def whole(path):
    sheet = read_table(path, [*NAMES, "score"])
    return sheet.columns, sheet.rows, sheet.notes


def streamed(path):
    """As if it were too large to hold."""
    with (
        mock.patch.object(stream_reader, "HELD_BYTES", 12),
        mock.patch.object(header_detection, "NOTES_WITHIN", 5),
    ):
        stream = stream_reader.stream_table(path, [*NAMES, "score"])
        return stream.columns, list(stream.rows), stream.notes


def meaning(columns, rows):
    number = values.number_reader(cells[-1] for _, cells in rows)
    return list(map(column_key, columns)), [[*cells[:-1], number(cells[-1])] for _, cells in rows]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("generated") / "table.csv"


@seeded
@given(st.data(), tables())
def test_a_table_reads_the_same_in_any_combination_of_ways(path, data, table):
    content, numbers_of_rows, numbers_of_notes = data.draw(saved(table))
    path.write_bytes(content)
    for read in (whole, streamed):
        columns, rows, notes = read(path)
        assert meaning(columns, rows) == (list(map(column_key, table.columns)), table.rows)
        assert [number for number, _ in rows] == numbers_of_rows
        assert [number for number in notes if number > rows[0][0]] == numbers_of_notes


@seeded
@given(tables(), st.sampled_from([".parquet", ".jsonl", ".xlsx", ".dta", ".csv", ".tsv"]))
def test_what_we_write_reads_back(path, table, ending):
    exported = spec.Table(spec.infer_columns(table.columns, table.rows), table.rows)
    writer.save(exported, path := path.with_suffix(ending))
    for read in (whole, streamed):
        assert meaning(*read(path)[:2])[1] == table.rows


@seeded
@given(
    st.lists(words.filter(lambda word: word != "coder"), min_size=1, max_size=8),
    st.sampled_from([[], [["Category"]], ["Our list", [], ["CATEGORY "]], ["# Our list"]]),
    st.sampled_from([[], [[], NOTES[:1]]]),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252", "xlsx"]),
)
def test_a_list_reads_the_same_with_a_header_or_without(path, entries, top, foot, form):
    lines = [*top, *([entry] for entry in entries), *foot]
    if form == "xlsx":
        content = as_workbook([[line] if isinstance(line, str) else line for line in lines])
    else:
        content = to_text(lines, end="\r\n", quoting=csv.QUOTE_ALL).encode(form)
    path.write_bytes(content)
    assert [cells for _, cells in read_list(path, ["category"]).rows] == [[one] for one in entries]


STARTS = [b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b", b"PAR1", b"PK\x03\x04", b'{"', b'[{"']
STARTS += [b"<stata_dta>", b"sep=", b"```", b"category,score\n"]
PIECES = [b",", b";", b'"', b"\n", b"\r", b"\0", b" ", b"category", b'":', b"}", b"\\ud800", b"1"]
scraps = st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=30).map(b"".join)


@seeded
@given(st.sampled_from(STARTS), scraps)
def test_any_bytes_give_a_table_or_a_message_that_names_the_file(path, start, rest):
    path.write_bytes(start + rest)
    for read in (whole, streamed):
        try:
            columns, rows, _ = read(path)
        except UserError as error:
            assert str(error).startswith("table.csv")
        else:
            assert all(len(cells) == len(columns) for _, cells in rows)
            assert b"\0" not in "".join(cell for _, cells in rows for cell in cells).encode()


@seeded
@given(tables(), st.sampled_from(",;\t"), st.data())
def test_a_slip_of_the_keyboard_loses_no_row_in_silence(path, table, delimiter, data):
    rows = [[f"id{number}", *row] for number, row in enumerate(table.rows)]
    head, body = to_text([["id", *table.columns]], delimiter), to_text(rows, delimiter)
    at = data.draw(st.integers(0, len(body)))
    slip = data.draw(st.sampled_from(['"', f'{delimiter}"', delimiter, "\n", "'", "#"]))
    path.write_text(head + body[:at] + slip + body[at:], encoding="utf-8")
    for read in (whole, streamed):
        try:
            _, found, notes = read(path)
        except UserError as error:
            assert str(error).startswith("table.csv, row ")
        else:
            assert len(found) + len(notes) >= len(rows)

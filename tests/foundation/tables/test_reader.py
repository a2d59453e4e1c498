import gzip
import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foundation.errors import UserError
from foundation.files import text
from foundation.tables import spec, stream_reader, writer
from foundation.tables.reader import column_key, read_table

COLUMNS = ["face", "coder", "age"]
CELLS = [["007", "Zoë", "31.5"], ["NA", "Ana María", ""], ["9", "Bo", "40"]]
CLEAN = "face,coder,age\n007,Zoë,31.5\nNA,Ana María,\n9,Bo,40\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.csv", expected=("face", "coder")):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, expected)

    return run


def cells(sheet):
    return [row for _, row in sheet.rows]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , ").replace("Ana ", "Ana\u00a0"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "title": "Labels, second wave\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "joined files": CLEAN.replace("9,Bo", "face,coder,age\n9,Bo"),
    "guarded zeros": CLEAN.replace("007", '"=""007"""'),
    "full-width characters": CLEAN.replace("31.5", "３１．５").replace("Bo", "Ｂｏ"),
    "pasted with its fence": f"```csv\n{CLEAN}```\n",
    "row of units": CLEAN.replace("age\n", "age\n-,,(years)\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook(Notes=[["Read me"]], Data=[COLUMNS, *CELLS[:2], [9, "Bo", 40.0]]),
    "json lines": '{"face":"007","coder":"Zoë","age":31.5}\n{"face":"NA","coder":"Ana María"}\n\n'
    '{"age":40.0,"face":9,"coder":"Bo"}\n',
    "json list": pd.DataFrame(CELLS, columns=COLUMNS).to_json(orient="records", indent=1),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    sheet = read(SAVED_AS[form])

    assert (sheet.columns, cells(sheet)) == (COLUMNS, CELLS)


@pytest.mark.parametrize("ending", writer.FORMATS)
def test_every_export_format_reads_back(tmp_path, ending):
    rows = [["007", "=Zoë", 31.5, 3], ["NA", "Ana María", None, None], ["9", "-", -4.0, 1]]
    path = tmp_path / f"table{ending}"
    writer.save(spec.Table(spec.infer_columns([*COLUMNS, "votes"], rows), rows), path)

    sheet = read_table(path, ["face"])

    assert sheet.columns == [*COLUMNS, "votes"]
    assert [row[:2] + row[3:] for row in cells(sheet)] == [
        ["007", "=Zoë", "3"],
        ["NA", "Ana María", ""],
        ["9", "-", "1"],
    ]
    assert [float(row[2]) if row[2] else None for row in cells(sheet)] == [31.5, None, -4]


@pytest.mark.parametrize("save", ["parquet", 114, 118])
def test_typed_columns_read_as_they_are_shown(read, save):
    frame = pd.DataFrame(
        {
            "gender": pd.Categorical(["female", "male"]),
            "score": np.float32([0.1, 2]),
            "age": [np.nan, 30.0],
            "day": [datetime(2025, 1, 2), None],
        }
    )
    buffer = io.BytesIO()
    if save == "parquet":
        frame.to_parquet(buffer)
    else:
        frame.to_stata(buffer, write_index=False, version=save)

    assert cells(read(buffer.getvalue())) == [
        ["female", "0.1", "", "2025-01-02"],
        ["male", "2", "30", ""],
    ]


def test_a_quoted_cell_may_hold_separators_and_line_breaks(read):
    sheet = read('face,coder,note\n1,a,"old, or\n""young"""\n2,b,\n')

    assert cells(sheet) == [["1", "a", 'old, or "young"'], ["2", "b", ""]]


def test_a_sentence_may_run_over_lines_in_a_narrow_table(read):
    sheet = read('face,coder\n1,"Ana,\nor Bo, or Cy" \n2,b\n')

    assert cells(sheet) == [["1", "Ana, or Bo, or Cy"], ["2", "b"]]


@pytest.mark.parametrize("title", ["", "Face\n\n", "Faces, 2025\n"])
def test_one_column_keeps_its_commas(read, title):
    sheet = read(f"{title}face\ncook, short-order\nnurse\n")

    assert (sheet.columns, cells(sheet)) == (["face"], [["cook, short-order"], ["nurse"]])


def test_a_workbook_keeps_its_errors_and_its_row_numbers(read):
    sheet = read(workbook(A=[[], COLUMNS, ["007", "Ana_x000D_\nMaría", "#DIV/0!"]]))

    assert sheet.rows == [(3, ["007", "Ana María", "#DIV/0!"])]


@pytest.mark.parametrize("word", ["€5", "≥75", "25−34", "✓", "’", "ÉCOLE", "врач", "看護師"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_symbols_are_not_taken_for_another_encoding(word, encoding):
    for content in (word, f"nurse\ndoctor\n{word}\n", f"1,{word}\n" * 300):
        assert text.decode(content.encode(encoding), "t.csv") == content


def test_windows_text_may_start_with_a_symbol():
    assert text.decode("€5\r\n".encode("cp1252"), "t.csv") == "€5\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_large_file_may_show_its_encoding_late(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(stream_reader, "HELD_BYTES", 100)
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    content = "face,coder\n" + "1,a\n" * 5000 + "2,Zoë\n"
    (path := tmp_path / "t.csv").write_text(content, encoding)

    table = stream_reader.stream_table(path)
    rows = list(table.rows)

    assert (table.columns, len(rows), rows[-1]) == (["face", "coder"], 5001, (5002, ["2", "Zoë"]))


def test_decimal_commas_do_not_pass_for_separators(read):
    assert cells(read("x;y\n1,5;2,5\n3,5;4,5\n")) == [["1,5", "2,5"], ["3,5", "4,5"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv is empty"),
        ("face,coder\n", "has a header and no rows"),
        ("face,coder,Face\n1,a,2\n", "row 1: 2 columns are called 'face'"),
        ("face,coder\n1,a\n2,Smith, J\n", "row 3: it has 3 cells, and the header has 2"),
        ('face,coder\n1,"a\n2,b\n3,c\n', "row 2: a quotation mark is opened and not closed"),
        ('face\n"a\nb\n', "row 2: a quotation mark is opened and not closed"),
        ('face,coder\n1,"\n2,"\n', "row 2: a quotation mark is opened and not closed"),
        ('face,coder,x\n"1,a,\n2,"b, c",\n', "row 2: a quotation mark is opened and not closed"),
        ("1,a,30\n2,b,40\n" + CLEAN, "row 3: this is the header, and row 1 above it looks like"),
        (CLEAN + "coder,face,age\nBo,1,2\n", "row 5: the header is repeated"),
        (CLEAN.encode("utf-16-le"), "is not a text file in a known encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "is not a text file"),
        (b"\xd0\xcf\x11\xe0\0\0", "cannot be read as a workbook"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged gzip"),
        (b"PAR1 cut short PAR1", "damaged Parquet"),
        (b"<stata_dta><header>", "cannot be read as a Stata file"),
        ('{"face": 1}\n{"face": \n', "line 2: this is not JSON"),
        ('{"face": 1}\n[2]\n', "row 2: each row must be a JSON object"),
        (workbook(A=[COLUMNS, *CELLS], B=[COLUMNS, *CELLS]), r"several sheets .*\(A, B\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_missing_file_says_so(tmp_path):
    with pytest.raises(UserError, match="cannot be read: No such file"):
        read_table(tmp_path / "absent.csv")


def test_names_match_in_any_spelling():
    assert {column_key(name) for name in ("Img.Gender", "img_gender", " IMG GENDER")} == {
        "imggender"
    }

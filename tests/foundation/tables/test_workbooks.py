import re

import openpyxl
import pytest

from foundation.errors import UserError
from foundation.options.messages import for_command, for_python
from foundation.tables import reader
from tests.support.workbooks import ods, ods_cell, ods_row, xls, xlsb, xlsx

EXPECTED = ["face", "item", "coder", "rating", "label", "category"]
LONG = [["face", "coder", "rating", "category"]]
LONG += [[f"f{n // 2}", f"c{n % 2}", n % 3, "nurse"] for n in range(8)]
ANSWERS = [[n, n % 2, n % 2, 1] for n in range(6)]


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
            for row in rows:
                sheet.append(row)
        made.save(path := tmp_path / "book.xlsx")
        return path

    return save


RIVALS = {
    "fewer names": [row[:3] for row in LONG],
    "a column per coder": [["item", "A", "B", "C"], *ANSWERS],
    "no expected name": [["Picture", "first", "second", "third"], *ANSWERS],
    "a row per coder": [["coder", "f1", "f2", "f3"], *ANSWERS],
    "two columns": [["stimulus", "rating"], *(row[:2] for row in ANSWERS)],
}
NO_RIVALS = {
    "one line": [["Second wave"]],
    "notes": [["About"], ["Two coders rated each face."], ["Ratings run from 0 to 2."]],
    "codebook": [["item", "label"], *([name, f"The {name}"] for name in LONG[0])],
    "key to the codes": [["code", "label"], [0, "low"], [1, "middle"], [2, "high"]],
    "totals": [["measure", "value"], ["faces", 4], ["raters", 2]],
}


@pytest.mark.parametrize("kind", RIVALS)
def test_a_second_sheet_that_could_be_the_table_means_asking(book, kind):
    path = book(One=LONG, Two=RIVALS[kind], Three=NO_RIVALS["notes"])

    with pytest.raises(UserError) as asked:
        reader.load(path, EXPECTED, sheet="")
    assert for_command(str(asked.value)).endswith("Choose one with --sheet One or --sheet Two.")
    with pytest.raises(UserError) as asked:
        reader.load(path, EXPECTED, sheet=[])
    assert for_python(str(asked.value)).endswith(
        'with `sheet=["One"]` or `sheet=["Two"]`, or read them all with `sheet=["One", "Two"]`.'
    )
    with pytest.raises(UserError, match=r"\(One, Two\). Save the right one as a separate file"):
        reader.read_table(path, EXPECTED)


@pytest.mark.parametrize("kind", NO_RIVALS)
def test_a_sheet_of_documentation_is_named_and_not_read(book, kind):
    path = book(First=NO_RIVALS[kind], Data=LONG, Empty=[], Hidden=LONG)

    sheet = reader.read_table(path, EXPECTED)

    assert (sheet.columns, len(sheet.rows)) == (LONG[0], 8)
    assert sheet.remarks() == ["Read the sheet 'Data' of book.xlsx, and not 'First'."]
    assert reader.sheet_names(path) == ["First", "Data"]


def test_a_codebook_does_not_win_by_its_own_header(book):
    wide = RIVALS["a column per coder"]
    codebook = [["item", "label", "category"], *([name, f"About {name}", ""] for name in wide[0])]

    assert reader.load(book(Info=codebook, Data=wide), EXPECTED, sheet="").sheet == "Data"


def test_a_sheet_is_chosen_by_its_title_in_any_case(book, tmp_path):
    path = book(One=LONG, Two=LONG[:3], Hidden=LONG[:2], Empty=[])

    chosen = reader.load_typed(path, EXPECTED, sheet="two")
    assert (chosen.sheet, chosen.other_sheets, len(chosen.rows)) == ("Two", ["One"], 3)
    assert len(reader.load(path, EXPECTED, sheet="hidden").rows) == 2
    with pytest.raises(UserError, match=re.escape("has no sheet 'Twoo'. Did you mean 'Two'?")):
        reader.load(path, EXPECTED, sheet="Twoo")
    with pytest.raises(UserError, match="the sheet 'Empty' is empty"):
        reader.load(path, EXPECTED, sheet="Empty")
    (text := tmp_path / "t.csv").write_text("face\n1\n")
    assert (reader.load(text, EXPECTED, sheet="Two").sheet, reader.sheet_names(text)) == ("", [])


@pytest.mark.parametrize("write", [xls, xlsb])
def test_a_binary_workbook_is_read(tmp_path, write):
    cells = [(2, 1, 0), (2, 2, 1), (3, 1, 2), (3, 2, 0.0), (5, 1, 3), (5, 2, 2.5)]
    path = write(tmp_path / "book", cells, ["face", "rating", "007", "é" * 5000])

    sheet = reader.read_table(path, EXPECTED)

    assert sheet.columns == ["face", "rating"]
    assert sheet.rows == [(4, ["007", "0"]), (6, ["é" * 5000, "2.5"])]


def test_the_empty_rows_that_end_an_ods_sheet_cost_nothing(tmp_path):
    rest = ods_cell(times=16_382)
    rows = [
        ods_row(ods_cell("face"), ods_cell("coder"), rest),
        ods_row(ods_cell("a", 2), rest, times=2),
        ods_row(ods_cell(times=16_384), times=1_048_573),
    ]

    sheet = reader.read_table(ods(tmp_path / "book.ods", rows), EXPECTED)

    assert (sheet.columns, sheet.rows) == (["face", "coder"], [(2, ["a", "a"]), (3, ["a", "a"])])


def test_a_declared_size_and_cells_with_only_a_format_do_not_count(tmp_path):
    rows = [
        '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="XFD1" s="0"/></row>',
        '<row><c><v>7</v></c></row><row r="1048576"><c r="XFD1048576" s="0"></c></row>',
    ]
    path = xlsx(tmp_path / "book.xlsx", rows, ["face"], dimension="A1:XFD1048576")

    assert reader.read_table(path, EXPECTED).rows == [(2, ["7"])]

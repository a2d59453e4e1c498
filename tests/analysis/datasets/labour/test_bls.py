import csv
from functools import cache

import openpyxl
import pandas as pd
import pytest

from analysis.datasets.labour.references import References
from foundation.errors import UserError
from tests.support.reference import shared

TABLE_11 = """\
"HOUSEHOLD DATA
11. Employed persons by detailed occupation",,,
[Numbers in thousands],,,
Occupation,2023,,
,Total employed,Percent of total employed,
,,Women,White
"Total, 16 years and over","3,600",45.0,70.0
,,,
Service occupations,"2,400",50.0,70.0
Food preparation and serving related occupations,"2,400",50.0,70.0
Cooks,"1,990",40.5,70.0
Bartenders,400,59.0,70.0
Sommeliers,10,–,–
,,,
Sales and office occupations,"1,200",35.0,70.0
Cashiers,"1,200",35.0,70.0
,,,
"NOTE: Made up, for a test.",,,
"""


def read(path):
    references = References()
    references.read_labour_force(path)
    return references.occupations[0]


@cache
def real(name):
    return read(shared(f"data/{name}"))


def written(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return read(tmp_path / name)


def row(table, title):
    return table.frame.set_index("occupation").loc[title]


@pytest.mark.parametrize(
    ("name", "expected", "lawyers"),
    [
        (
            "cpsaat11_2021.xlsx",
            ["11", 2021, 595, 565, 152_581, 152_576],
            {"employed": 1085, "share_women": 0.379},
        ),
        (
            "cpsaat11b_2016.xlsx",
            ["11b", 2016, 565, 535, 151_436, 151_438],
            {"employed": 1133, "median_age": 45.5},
        ),
        *(
            (
                name,
                ["39", 2025, 595, 565, 121_470, 121_462],
                {"employed": 872, "earnings": 2622, "earnings_men": 2890, "earnings_women": 2321},
            )
            for name in ("cpsaat39_2025.xlsx", "cpsaat39_2025_pandas_export.csv")
        ),
    ],
)
def test_published_counts_and_totals(name, expected, lawyers):
    table = real(f"bls/{name}")
    assert [list(one.values()) for one in table.totals()] == [[name, *expected]]
    assert row(table, "Lawyers")[list(lawyers)].to_dict() == pytest.approx(lawyers)
    assert table.notes == []


@pytest.mark.parametrize("name", ["cpsaat11_2021", "cpsaat11b_2016", "cpsaat39_2025"])
def test_headings_are_those_that_the_workbook_indents_under(name):
    sheet = openpyxl.load_workbook(shared(f"data/bls/{name}.xlsx")).active
    rows = sheet.iter_rows(min_row=6)
    depths = [a.alignment.indent for a, b, *_ in rows if a.value and b.value is not None]
    detailed = [below <= own for own, below in zip(depths, [*depths[1:], 0], strict=True)]
    assert (real(f"bls/{name}.xlsx").frame["level"] == "detailed").tolist()[1:] == detailed[1:]


def test_an_export_with_a_column_of_levels_agrees_with_them():
    path = shared("data/bls/cpsaat11_2020_excel_export.csv")
    with path.open(encoding="utf-8-sig") as file:
        depths = [int(cells[7]) for cells in csv.reader(file) if cells[7].isdecimal()]
    detailed = [below <= own for own, below in zip(depths, [*depths[1:], 0], strict=True)]
    table = real(f"bls/{path.name}")
    assert (table.frame["level"] == "detailed").tolist() == detailed
    assert (table.totals()[0]["year"], table.totals()[0]["total"], table.notes) == (
        2020,
        147_795,
        [],
    )


@pytest.mark.parametrize(
    ("name", "tidy", "year"),
    [
        ("cpsaat11_2022_resaved.xlsx", "women", 2022),
        ("cpsaat11_2022_dalle_project_edited.csv", "women", 2022),
        ("cpsaat11b_2016.xlsx", "age", 2016),
    ],
)
def test_a_file_without_indentation_gives_the_tidied_table(name, tidy, year):
    ours, theirs = (
        table.frame.query(f"year == {year} and level != 'total'").reset_index(drop=True)
        for table in (real(f"bls/{name}"), real(f"age-gender/bls_occupation_{tidy}.csv"))
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_small_table_by_hand(tmp_path):
    table = written(tmp_path, TABLE_11)
    assert list(table.totals()[0].values()) == ["table.csv", "11", 2023, 8, 4, 3600, 3600]
    assert row(table, "Cooks")[["group", "employed", "share_women"]].tolist() == [
        "Service",
        1990,
        0.405,
    ]
    assert row(table, "Cashiers")["group"] == "Sales"
    assert pd.isna(row(table, "Sommeliers")["share_women"])


@pytest.mark.parametrize(
    "change",
    [
        lambda cell: cell.translate(str.maketrans(",.", ".,")),
        lambda cell: cell.replace(",", " "),
        lambda cell: cell.replace(",", ""),
        lambda cell: f"{cell}%" if "." in cell else cell,
    ],
)
def test_numbers_in_any_locale(tmp_path, change):
    with (tmp_path / "other.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(
            [change(cell) if cell[:1].isdigit() else cell for cell in cells]
            for cells in csv.reader(TABLE_11.splitlines(keepends=True))
        )
    pd.testing.assert_frame_equal(
        read(tmp_path / "other.csv").frame, written(tmp_path, TABLE_11).frame
    )


@pytest.mark.parametrize(
    "order",
    [
        lambda frame: frame.sort_values("Occupations"),
        lambda frame: frame.sort_values("Women"),
        lambda frame: frame[::-1],
        lambda frame: frame.sample(frac=1, random_state=1),
    ],
)
def test_a_sorted_table_gets_no_groups_rather_than_wrong_ones(tmp_path, order):
    frame = pd.read_csv(shared("data/bls/cpsaat11_2022_dalle_project_edited.csv"), dtype=str)
    table = written(tmp_path, order(frame).to_csv(index=False))
    assert set(table.frame["group"]) == {""}
    assert table.totals()[0]["detailed"] == 565
    assert "not in the published order" in table.notes[0]


def test_a_deleted_heading_does_not_put_its_occupations_in_the_group_above(tmp_path):
    table = written(
        tmp_path, TABLE_11.replace('Sales and office occupations,"1,200",35.0,70.0', "")
    )
    assert row(table, "Cashiers")["group"] == ""


def test_a_sum_added_below_the_table_does_not_double_its_total(tmp_path):
    table = written(tmp_path, TABLE_11 + 'Total,"13,200",,\n')
    assert (table.totals()[0]["total"], table.notes) == (3600, [])


def test_an_unknown_heading_is_reported_by_the_total(tmp_path):
    table = written(tmp_path, TABLE_11.replace("Food preparation and serving related", "Kitchen"))
    assert "sum to 6,000, and its total is 3,600: some rows are sums of others." in table.notes[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE_11.replace("40.5", "405"), "row 10, column .*Women: '405' is not a percentage"),
        (TABLE_11.replace("400,59", "many,59"), "row 11, column Total employed: 'many' is not a"),
        (TABLE_11.replace("Bartenders", "Cooks"), "row 11: 'Cooks' is listed twice"),
        ("name,height\nAnn,170\n", "is not a table of the labour force"),
        ("year,occupation,median_age\n22,Cooks,30\n", "row 2, column year: '22' is not a year"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        written(tmp_path, content)


def test_earnings_are_not_read_from_under_a_merged_heading_that_has_moved(tmp_path):
    frame = pd.read_csv(shared("data/bls/cpsaat39_2025_pandas_export.csv"), dtype=str)
    with pytest.raises(UserError, match="have been moved"):
        written(tmp_path, frame[frame.columns[::-1]].to_csv(index=False))


def test_two_files_that_disagree_about_a_year_are_refused(tmp_path):
    tables = [written(tmp_path, TABLE_11.replace("40.5", n), f"{n}.csv") for n in ("40.5", "41")]
    with pytest.raises(UserError, match="give different figures for 'Cooks'"):
        References(tables).rows_with("share_women")
    assert len(References([tables[0], tables[0]]).rows_with("share_women")) == 8

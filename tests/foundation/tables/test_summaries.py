import pytest

from foundation.errors import UserError
from foundation.tables import reader

RATED = [[n % 7 + 1, n * n % 7 + 1, n % 5 + 2] for n in range(40)]
SUMS = ",".join(str(sum(column)) for column in zip(*RATED, strict=True))
MEANS = ",".join(f"{sum(column) / 40:.3f}" for column in zip(*RATED, strict=True))


def rated(face):
    return "face,a,b,c\n" + "".join(f"{face(n)},{a},{b},{c}\n" for n, (a, b, c) in enumerate(RATED))


TABLES = {
    "files": rated("f{}.jpg".format),
    "numbered": rated(str),
    "named": rated(lambda n: "ab"[n % 2] * (n + 1)),
    "no ids": "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in RATED),
    "genders": "face,a,b\n" + "".join(f"f{n},f,{'fm'[n % 2]}\n" for n in range(9)),
    "counts": "occupation,women,men\nnurse,80,20\npilot,10,90\nchef,30,70\n",
    "workers": "occupation,workers\nnurse,30\npilot,12\nchef,25\n",
}


@pytest.fixture
def read(tmp_path):
    def run(table, foot):
        (path := tmp_path / "t.csv").write_text(f"{TABLES[table]}{foot}\n")
        return reader.read_table(path)

    return run


@pytest.mark.parametrize(
    ("table", "foot"),
    [
        ("files", "Count,40,40,40"),
        ("files", "N,40,40,40\nMin,1,1,2\nMax,7,5,6"),
        ("files", "Minimum,1,1,2\nMax,7,5,6"),
        ("files", "Median,4,3,4\nCount,40,40,40"),
        ("files", "M,4.1,4.2,4.0\nSD,1.9,2.0,1.8"),
        ("files", "% agreement,80%,70%,90%"),
        ("files", ",,,\nAverage rating,4.1,4.2,4.0"),
        ("files", "count,40,40,40\nmean,3.9,3,4\n25%,2,2,3\n75%,6,5,5\nmax,7,5,6"),
        ("files", "ICC,0.85,,"),
        ("files", ",160,161,162"),
        ("numbered", "Anzahl,40,40,40"),
        ("named", f"Summe,{SUMS}\nSchnitt,{MEANS}"),
        ("named", f",{MEANS}"),
        ("no ids", SUMS),
        ("genders", "% agreement,0.8,0.7"),
        ("counts", "All,120,180"),
        ("counts", "All occupations,120,180\nSource: our own count"),
    ],
)
def test_a_summary_is_left_out_and_named_whatever_it_is_called(read, table, foot):
    sheet = read(table, foot)

    assert len(sheet.rows) == TABLES[table].count("\n") - 1
    assert len(sheet.notes) == len(foot.removeprefix(",,,\n").split("\n"))


@pytest.mark.parametrize(
    ("table", "foot"),
    [
        ("files", "all,3,4,5"),
        ("files", "M,7,5,6\nN,1,1,2"),
        ("files", "Max,3,,"),
        ("files", "f40.jpg,40,40,40"),
        ("numbered", "1001,3,4,5"),
        ("named", "N,4,4,4"),
        ("genders", "M,m,m"),
        ("counts", "all,45,55"),
        ("counts", "teacher,5000,4000"),
        ("workers", "cook,3"),
    ],
)
def test_a_real_row_survives_whatever_it_is_called(read, table, foot):
    assert read(table, foot).notes == []


def test_a_real_row_above_a_summary_survives(read):
    assert read("files", "all,3,4,5\nCount,41,41,41").notes == [43]


@pytest.mark.parametrize(
    ("table", "foot", "row"),
    [
        ("workers", "All,67", 5),
        ("named", "ICC,0.85,,", 42),
        ("counts", "Services,120,180\nwelder,5,95", 5),
    ],
)
def test_a_doubtful_row_is_named(read, table, foot, row):
    with pytest.raises(UserError, match=f"t.csv, row {row}: '.*' may be a summary"):
        read(table, foot)

import pytest

from foundation.errors import UserError
from foundation.tables.lists import read_list
from foundation.tables.reader import read_table

LABELS = "face,coder,age\n7,Zoë,31.5\n8,Ana María,\n9,Bo,40\n"
FILES = "file,label\na.jpg,x\nb.jpg,y\n"
SHARES = "category,workers,share\nnurse,30,88.5\ncook,10,40\n"
COUNTS = "category,workers\nnurse,30\ncook,10\n"
RATINGS = "category,coder,rating\nNurse,c1,3\nCook,c2,5\n"
POSTING = "We seek a nurse for our ward, to start in May. " * 5


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (path := tmp_path / name).write_text(content, encoding="utf-8")
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content: read_table(saved(content), ["face", "coder", "category"])


def lines(content):
    return len(content.replace("\n\n", "\n").strip().splitlines())


def short(value):
    return value[:25]


def test_rows_keep_their_numbers_and_notes_are_named(read):
    sheet = read("Wave 2\n\n" + LABELS + "\nTotal,,71.5\nSource: our own coding\n")

    assert [number for number, _ in sheet.rows] == [4, 5, 6]
    assert sheet.notes == [8, 9]


def test_a_full_row_above_the_header_is_named(read):
    assert read("8,Cy,22\n" + LABELS).remarks() == [
        "Read as a note or a total, not as data: table.csv, row 1."
    ]


def test_a_cell_that_is_a_usual_name_does_not_become_the_header(read):
    sheet = read("word,frequency\nbaker,3\ncoder,5\nnurse,8\n")

    assert sheet.columns == ["word", "frequency"]
    assert len(sheet.rows) == 3


@pytest.mark.parametrize(
    ("table", "foot"),
    [
        (SHARES, "registered nurse practitioner in training,,"),
        (SHARES, "K-12 teacher (public)"),
        (SHARES, "head cook,,\nair traffic controller,,"),
        (LABELS, "10,,"),
        (LABELS, "\n10,Bo,"),
        (FILES, "my photo of a nurse.jpg,"),
        ("category,comment\nnurse,\ncook,new\n", "\nflight attendant,"),
        ("category,workers\nnurse,30\n\ncook,10\n", "\nflight attendant,"),
        (COUNTS, "total,12"),
        (COUNTS, "Source: control,12"),
        (RATINGS, "Total,c1,4"),
        (RATINGS, "\nSource: control,c1,4\nSource: control,c2,3"),
        ("condition,rating\n", "Source: expert,3\nSource: control,4"),
        ("condition\nSource: expert\nSource: peer\n", "\nSource: control"),
        (f'text,city\n"{POSTING}",Lima\n', f'"# Cook {POSTING}",Quito'),
        (f'text,city\n"{POSTING}",Lima\n', f'"# Cook {POSTING}",'),
        (f'text\n"{POSTING}"\n', f'"Note: {POSTING}"'),
    ],
    ids=short,
)
def test_a_last_row_is_data_unless_it_is_plainly_a_note(read, table, foot):
    sheet = read(f"{table}{foot}\n")

    assert (len(sheet.rows), sheet.notes) == (lines(table + foot) - 1, [])


@pytest.mark.parametrize(
    ("table", "foot"),
    [
        (SHARES, "Note: shares are rounded"),
        (SHARES, "* provisional\nRevised in May"),
        (SHARES, "Total,40,76.4"),
        (SHARES, "total,40,76.4"),
        (SHARES, "total,,76.4"),
        (SHARES, "# welder,5,4.1"),
        (COUNTS, "Source: BLS, 2024"),
        (COUNTS, "Note: rounded, and so not exact"),
        (COUNTS, "Note: rounded\nNote: revised\nNote: in thousands"),
        ("category,share\nNurse,88\nCook,40\n", "Total,47"),
        ("category,sector,workers\nnurse,care,30\ncook,food,10\n", "Total,all,40"),
        (RATINGS, "Grand Total,,8"),
        (FILES, "Source: ours, unpublished"),
        (FILES, "Coded by two people"),
        (LABELS, "End of report,,"),
        (COUNTS, "\nEnd of report,"),
        (COUNTS, "\nCounted in May, by us, in Lima"),
        (f'text\n"{POSTING}"\n', "Source: a job board"),
    ],
    ids=short,
)
def test_a_plain_note_or_total_is_left_out_and_named(read, table, foot):
    sheet = read(f"{table}{foot}\n")

    assert (len(sheet.rows), len(sheet.notes)) == (lines(table) - 1, lines(foot))


def test_a_remark_that_is_kept_has_no_values_or_is_refused(read):
    assert read(COUNTS + "End of report\n").rows[-1] == (4, ["End of report", ""])
    with pytest.raises(UserError, match="row 4: it has 3 cells, and the header has 2"):
        read(COUNTS + "Counted in May, by us, in Lima\n")


@pytest.mark.parametrize("header", ["", "category\n"])
@pytest.mark.parametrize(
    "content",
    [
        "nurse\ncook\nregistered nurse practitioner in training",
        "nurse\ndoctor\n\nwelder\n\n\nair traffic controller, retired",
        "total\npartial",
        "partial\ntotal",
        "* nurse\n* cook\n\n* welder",
        "Source: expert\ncontrol\nSource: peer",
    ],
)
def test_a_list_keeps_every_entry(saved, header, content):
    sheet = read_list(saved(header + content, "list.txt"), ["category"])

    assert [cell for _, (cell,) in sheet.rows] == list(filter(None, content.split("\n")))


@pytest.mark.parametrize("header", ["", "category\n"])
@pytest.mark.parametrize(
    "content",
    [
        "# Care\nnurse\n\n# Food\ncook\n# End",
        "Source: BLS\nnurse\ncook\n* provisional",
        "nurse\nNote: the next is new\ncook\nTotal",
        "nurse\ncook\n\nNote: one\nNote: two\nNote: three",
    ],
)
def test_a_list_leaves_out_and_names_the_lines_that_say_they_are_notes(saved, header, content):
    sheet = read_list(saved(header + content, "list.txt"), ["category"])

    assert [cell for _, (cell,) in sheet.rows] == ["nurse", "cook"]
    assert len(sheet.notes) == lines(content) - 2

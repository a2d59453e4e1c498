import pytest

from foundation.errors import UserError
from foundation.tables import reader, stream_reader
from foundation.tables.lists import read_list


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "t.csv").write_text(content)
        return path

    return save


def test_a_repeated_name_is_an_error_only_when_it_is_used(saved):
    path = saved("face,comment,comment2,comment\n1,a,b,c\n")

    sheet = reader.read_table(path, ["face"])

    assert sheet.columns == ["face", "comment", "comment2", "comment (3)"]
    assert (sheet.column(["face", "comment"]), sheet.column(["comment (3)"])) == (0, 3)
    with pytest.raises(UserError, match="row 1: 2 columns are called 'comment'"):
        sheet.column(["comment"])
    assert list(reader.to_sheet(reader.load(path, []), "t.csv", ["comment"]).repeated) == [
        "comment"
    ]


@pytest.mark.parametrize("second", ["face", "Face"])
@pytest.mark.parametrize("held", [10, 1000])
def test_no_way_of_reading_takes_one_of_two_expected_columns(saved, monkeypatch, second, held):
    monkeypatch.setattr(stream_reader, "HELD_BYTES", held)
    path = saved(f"face,coder,{second}\n1,a,2\n")

    def find(path, expected):
        return reader.find_table(reader.read_rows(path), path.name, expected)

    for read in (reader.read_table, stream_reader.stream_table, read_list, find):
        with pytest.raises(UserError, match="2 columns are called 'face'"):
            read(path, ["face"])
        with pytest.raises(UserError, match="2 columns are called 'face'"):
            read(path, ["coder"]).column(["FACE"])


def test_a_repeat_with_the_same_cells_is_no_ambiguity(saved):
    sheet = reader.read_table(saved("face,coder,face\n1,a,1\n2,b,2\n"), ["face"])

    assert (sheet.column(["face"]), sheet.repeated) == (0, {})


def test_an_exact_spelling_chooses_between_names_with_one_key(saved):
    sheet = reader.read_table(saved("Q1_1,Q11,age,Age\n1,2,3,4\n"), ["Q11"])

    assert [sheet.column([name]) for name in ("Q1_1", "Q11", "age", "Age")] == [0, 1, 2, 3]
    with pytest.raises(UserError, match="'Q1_1' and 'Q11'"):
        sheet.column(["Q1.1"])


@pytest.mark.parametrize(
    ("first", "is_kept"),
    [("abc", True), ("736", True), ("012", False), ("123", False), ("010", False), ("a b", False)],
)
def test_an_unnamed_first_column_is_kept_if_it_names_the_rows(saved, first, is_kept):
    path = saved('"",rater1,rater2\n' + "".join(f"{name},x,y\n" for name in first))

    sheet = reader.to_sheet(reader.load(path, []), path.name, [])

    assert sheet.columns == ["row name"] * is_kept + ["rater1", "rater2"]
    assert sheet.rows[0][1] == [first[0]] * is_kept + ["x", "y"]
    assert reader.read_table(path).columns == ["rater1", "rater2"]

import pytest

from foundation.errors import UserError
from foundation.tables import layouts, reader
from foundation.tables.layouts import sheets
from tests.foundation.tables.layouts.conftest import Read, split, to_csv, to_workbook

TABLES = {
    "MTurk": [
        "WorkerId,AssignmentStatus,Input.url,Answer.sex",
        *("A,Approved,a.jpg,f", "B,Rejected,a.jpg,m"),
    ],
    "Toloka": ["INPUT:image,OUTPUT:sex,ASSIGNMENT:worker_id", "a.jpg,f,A", ",,", "a.jpg,m,B"],
    "Qualtrics Loop & Merge": ["ResponseId,1_Q1,2_Q1", "Response ID,Sex?,Sex?", "R_1,f,m"],
    "Label Studio": ["annotation_id,annotator,id,image,lead_time,sex", "1,3,1,a.jpg,2,f"],
    "Potato": ["user,instance_id,sex:::f,sex:::m", "A,1,true,", "B,1,,true"],
    "Prolific": ["Submission id,Status,Time taken,Age", "s,APPROVED,9,DATA_EXPIRED"],
    "CelebA": ["image_id,Male,Young", "1.jpg,-1,1", "2.jpg,1,1"],
    "FairFace": ["file,age,gender", "val/1.jpg,20-29,Male", "val/2.jpg,0-2,Female"],
}


@pytest.mark.parametrize("name", TABLES)
def test_a_layout_survives_the_ways_it_is_saved(read, name):
    rows = split(TABLES[name])
    plain = read(rows)
    assert plain.layout.name == name
    forms = [to_csv(rows, ";"), to_csv(rows, "\t"), to_workbook(rows)]
    forms += [to_csv([["Our second batch"], [], *rows]), to_workbook([["Batch 2"], *rows])]
    for form in forms:
        saved = read(form)
        assert (saved.layout, saved.labels()) == (plain.layout, plain.labels())
    frame = reader.RawRows([row for row in enumerate(rows) if any(row[1])], header_first=True)
    assert Read(*layouts.to_sheet(frame, "export", ())).labels() == plain.labels()


@pytest.mark.parametrize(
    "rows",
    [
        ["worker_id,image,answer,answer_2", "a,1.jpg,f,3"],
        ["WorkerId,Answer.1,Answer.2", "a,f,m"],
        ["Input: prompt,Output: text,rater", "a,b,c"],
        ["response_id,start_date,end_date,status,rating", "1,2024-01-01,2024-01-02,1,4"],
        ["participant_id,status,age,sex", "1,APPROVED,30,f"],
        ["id,annotator,image,label,created_at", "1,a,1.jpg,f,2024-01-01"],
        ["id,data,annotations", "1,some,two"],
        ["instance_id,user_id,img.gender", "1,a,female"],
        ["file,Male,Young", "1.jpg,12,30"],
        ["file,rater,Male,Young", "1.jpg,a,-1,1"],
        ["file,age,gender", "1.jpg,20-29,f", "2.jpg,30-39,m"],
        ["file,age,gender", "val/1.jpg,25,f", "val/2.jpg,31,m"],
        ["file,coder,age,gender", "val/1.jpg,a,3-9,f"],
    ],
)
def test_a_table_that_shares_a_name_or_two_has_no_layout(read, rows):
    found = read(rows)
    assert (found.layout, found.sheet.columns) == (None, rows[0].split(","))


def test_only_the_top_of_a_table_is_searched():
    rows = list(enumerate([["a", "b", "c", "d"]] * 60 + split(TABLES["MTurk"])))
    assert (layouts.is_known(rows), layouts.is_known(rows[50:])) == (False, True)


def test_a_table_that_unfolds_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_UNFOLDED_CELLS", 5)
    with pytest.raises(UserError, match="more than 5 cells as one row per label"):
        read(TABLES["Qualtrics Loop & Merge"])

import csv
import json
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Import, Item, Label
from annotation.tables import labels_for_analysis
from corpus.models import Face, ImageOccurrence
from crowd.participants import exclusions, lookup, withdrawal
from foundation.errors import UserError
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import MAN, NO_CHECK, WOMAN, Coder, face_states, make_study, rows_of

HEADER = "coder,file,has_face,drawing,gender,age_bin"
BATCH = ["WorkerId", "AssignmentStatus", "SubmitTime", "Input.image_url", "Input.gender"]
ASSUME = ("--assume", "has_face=yes", "--assume", "drawing=no")


@pytest.fixture
def study(db):
    """Its files are nurse/0.jpg, pilot/1.jpg and nurse/2.jpg."""
    return make_study(3, attention=NO_CHECK)


@pytest.fixture
def bring(study, command, tmp_path):
    def run(rows, *flags):
        path = tmp_path / "old.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(
                row.split(",") if isinstance(row, str) else row for row in rows
            )
        printed = command("import", "faces", path, *flags)
        assert_rules_hold(study)
        return printed

    return run


def assignment(worker, status="Approved", minute=0, gender="female", face="0.jpg"):
    form = [{"gender": {"female": gender == "female", "male": gender == "male"}, "age": "25-34"}]
    time = f"Thu Mar 05 10:{minute:02}:00 PST 2020"
    return [worker, status, time, f"https://example.org/b/{face}?v=1", "male", json.dumps(form)]


def batch(*assignments):
    return [[*BATCH, "Answer.taskAnswers", "Approve", "Reject"], *assignments]


def shown(study, *names, table="labels"):
    return [tuple(row[name] for name in names) for row in rows_of(study, table)]


def test_the_first_three_by_time_count_and_a_rejected_one_is_excluded(study, bring):
    rows = [assignment("E", minute=5), assignment("A", "Rejected", 1, "male")]
    rows += [assignment(worker, minute=2 + n) for n, worker in enumerate("BCD")]
    printed = bring(batch(*rows, assignment("A", face="1.jpg")), *ASSUME)
    assert "Imported 6 new labels.\nRejected, so kept as excluded: 1." in printed
    assert shown(study, "coder", "gender", "age_bin", "status") == [
        ("p0002", "male", 4, "excluded"),
        *((f"p000{n}", "female", 4, "counted") for n in (3, 4, 5)),
        ("p0001", "female", 4, "surplus"),
        ("p0002", "female", 4, "counted"),
    ]
    assert shown(study, "answered_at")[0] == (datetime(2020, 3, 5, 18, 1, tzinfo=UTC),)
    exclusions.exclude(lookup.find_person(study, "imported:B"), by="test", reason="fast")
    assert shown(study, "status")[4] == ("counted",)


def test_new_coders_top_up_and_exports_tell_the_two_apart(study, bring):
    bring([HEADER, *(f"{c},{n}.jpg,yes,no,f,4" for c in "ab" for n in (0, 1)), "c,0.jpg,y,n,f,4"])
    assert [Coder(study).work(MAN).desk.answered for _ in range(3)] == [2, 1, 1]
    assert_rules_hold(study)
    assert face_states(study) == ["resolved"] * 3
    marks = [("female", True)] * 5 + [("male", False)] * 4
    for table in ("labels", "revisions"):
        assert sorted(shown(study, "gender", "imported", table=table)) == marks
    assert shown(study, "imported", table="consensus") == [(True,), (True,), (False,)]
    assert shown(study, "imported", "answers", table="coders")[2:4] == [(True, 1), (False, 2)]
    assert labels_for_analysis(study).to_frame()["imported"].sum() == 5
    assert "Imported tables gave 5 answers" in study.design.methods(study)


def test_the_summary_counts_answers_that_a_later_one_replaced(study, bring):
    printed = bring(batch(assignment("A"), assignment("A", minute=1, gender="male")), *ASSUME)
    assert "Imported 1 new label." in printed
    assert "Replaced by the coder's other answer, and kept as revisions: 1." in printed


def test_a_slot_that_a_coder_holds_stays_theirs(study, bring):
    coder = Coder(study)
    bring(["coder,face,gender,age", *(f"{c},{coder.face},f,4" for c in "abc")], *ASSUME)
    coder.answer(WOMAN)
    assert shown(study, "status") == [("counted",), ("counted",), ("surplus",), ("counted",)]


def test_importing_again_doubles_nothing_and_takes_later_decisions(study, bring):
    waiting = batch(assignment("A", "Submitted"), assignment("B", "Submitted"))
    bring(waiting, *ASSUME)
    before = rows_of(study, "revisions"), study.design.progress(study).changes
    assert "Already imported, or repeated: 2." in bring(waiting, *ASSUME)
    assert (rows_of(study, "revisions"), study.design.progress(study).changes) == before
    assert (Import.objects.count(), study.people.count()) == (1, 2)
    bring(batch(assignment("A", "Rejected"), assignment("B")), *ASSUME)
    bring(waiting, *ASSUME)
    assert shown(study, "status", "revision") == [("excluded", 1), ("counted", 1)]
    bring(batch(assignment("A", "Approved")), *ASSUME)
    assert shown(study, "status") == [("counted",)] * 2


def test_a_later_answer_stands_unless_it_was_rejected(study, bring):
    rows = [assignment("A", minute=2, gender="male"), assignment("A", "Rejected", 3)]
    bring(batch(*rows, assignment("A", minute=1)), *ASSUME)
    assert shown(study, "gender", "status", "revision") == [("male", "counted", 3)]
    assert "replaces them: 1" in bring(batch(assignment("A", minute=0)), *ASSUME)
    bring(batch(assignment("A", minute=9)), *ASSUME)
    assert shown(study, "gender", "status", "revision") == [("female", "counted", 4)]


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        ("Answer.gender,Answer.age", "Male,35 to 54", ()),
        ("Answer.gender.female,Answer.gender.male,Answer.age.label", "false,TRUE,35–54", ()),
        ("Answer.gender.female,Answer.gender.male,Answer.age", "FALSCH,WAHR,5", ()),
        ("Img.Gender,Img.Age", "man,5.0", ()),
        ("sex,age", "Men,35 ‑ 54 years old", ()),
        ("Answer.Q1,age", "1,5", ("--column", "gender=Q1", "--recode", "gender:1=male")),
    ],
)
def test_the_shapes_of_an_answer(bring, header, row, flags):
    bring([f"WorkerId,Input.image_url,{header}", f"A,0.jpg,{row}"], *ASSUME, *flags)
    assert Label.objects.get().answers == MAN


def test_the_vocabularys_words_are_understood(study, bring):
    bring([HEADER, "a,0.jpg,y,n,girl,under 12", "a,1.jpg,y,n,Boys,75 and older"])
    assert shown(study, "gender", "age_bin") == [("female", 1), ("male", 7)]


@pytest.mark.parametrize(
    ("column", "ages", "flags", "bins", "note"),
    [
        ("age", "4 7", (), [4, 7], "read as age bins. If they are years, name it as age=age."),
        ("age", "4 7", ("--column", "age=age"), [1, 1], "read as years"),
        ("Answer.age", "17.5 30", (), [2, 4], "read as years"),
        ("age", "30 12-17", (), [4, 2], "read as years"),
        ("age", "0 6", ("--recode", "age_bin:0=1"), [1, 6], "read as age bins"),
        ("age_years", "4 7", (), [1, 1], "read as years"),
    ],
)
def test_a_column_of_ages_holds_bins_or_years(study, bring, column, ages, flags, bins, note):
    rows = (f"a,{face}.jpg,f,{age}" for face, age in enumerate(ages.split()))
    assert note in bring([f"coder,file,gender,{column}", *rows], *ASSUME, *flags)
    assert shown(study, "age_bin") == list(zip(bins))


@pytest.mark.parametrize(
    ("ages", "flags", "message"),
    [
        ("0 3 6", (), "could be years or age bins"),
        ("4 5 99", (), "could be years or age bins"),
        ("30 40 150", (), "row 4, column age: the age 150 is not from 0 to 122"),
        ("30 40 50", ("--column", "age_bin=age"), "row 2, column age: '30' is not one of"),
    ],
)
def test_doubtful_ages_are_not_read_as_years(bring, ages, flags, message):
    rows = (f"a,{face}.jpg,f,{age}" for face, age in enumerate(ages.split()))
    with pytest.raises(UserError, match=message):
        bring(["coder,file,gender,age", *rows], *ASSUME, *flags)


@pytest.mark.parametrize(
    "time",
    [
        *("2020-03-13T11:00+01:00", "2020/03/13 10:00", "13.03.2020 10:00"),
        *("13/03/2020 10:00", "3/13/2020 10:00:00 AM"),
    ],
)
def test_times_and_numbers_as_spreadsheets_write_them(bring, time):
    face = Face.objects.first().pk
    bring(["coder,face,sex,age,answered_at", f"a,{face:E},m,5E+00,{time}"], *ASSUME)
    label = Label.objects.get()
    assert (label.answers, label.answered_at) == (MAN, datetime(2020, 3, 13, 10, tzinfo=UTC))


def test_only_the_column_says_whether_days_or_months_come_first(bring):
    rows = [f"{HEADER},answered_at", "a,0.jpg,y,n,f,4,05/03/2020 10:00"]
    with pytest.raises(UserError, match=r"row 2, column answered_at: .* day or its month first"):
        bring(rows)
    bring([*rows, "b,0.jpg,y,n,f,4,25/03/2020 10:00"])
    assert [one.answered_at.month for one in Label.objects.all()] == [3, 3]


def test_an_id_in_another_letter_case_is_the_same_coder(study, bring):
    bring([HEADER, "A1B,0.jpg,y,n,f,4"])
    printed = bring([HEADER, "a1b,0.jpg,y,n,f,4", "Zoe,1.jpg,y,n,f,4", "ZOE,1.jpg,y,n,f,4"])
    assert "differs only in letter case: 2." in printed
    assert shown(study, "coder") == [("p0001",), ("p0002",)]
    withdrawal.withdraw(study.people.get(number=1))
    assert "data was erased: 1." in bring([HEADER, "a1b,0.jpg,y,n,f,4"])


def test_an_id_that_has_lost_its_zeros_is_not_counted_again(study, bring):
    bring([HEADER, "007,0.jpg,y,n,f,4"])
    with pytest.raises(UserError, match="row 2: the coder 7 may be 007"):
        bring([HEADER, "7,0.jpg,y,n,f,4"])
    bring([HEADER, "007,0.jpg,y,n,f,4", "7,0.jpg,y,n,m,4"])
    assert shown(study, "coder", "gender") == [("p0001", "female"), ("p0002", "male")]


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        (["nurse/0.jpg", "doctor/2.jpg"], ["nurse/0.jpg"]),
        (["cook/0.jpg", "doctor/0.jpg", "1.jpg"], ["pilot/1.jpg"]),
        (["batch1/0.jpg", "batch2/1.jpg"], ["nurse/0.jpg", "pilot/1.jpg"]),
    ],
)
def test_a_namesake_from_another_category_is_not_the_studys_face(study, bring, files, kept):
    bring([HEADER, *(f"c{n},{one},y,n,f,4" for n, one in enumerate(files))], "--skip-unknown")
    assert shown(study, "file") == [(file,) for file in kept]


def test_a_task_of_several_faces(study, bring):
    header = "WorkerId,Input.url_1,Input.url_2,Answer.sex1,Answer.sex2,Answer.age1,Answer.age2"
    bring([header, "A,1.jpg,0.jpg,f,m,75+,1", "A,2.jpg,,f,{},2,{}"], *ASSUME)
    assert shown(study, "gender", "age_bin") == [("male", 1), ("female", 7), ("female", 2)]


def test_the_ways_to_name_a_face(study, bring):
    face = Face.objects.order_by("pk")[1]
    ImageOccurrence.objects.create(image=face.image, source="more", file="pilot/é 1.jpg")
    names = [r"C:\photos\Pilot\1.JPG", "1", "s3://b/%C3%A9%201.jpg", f"x/faces/{face.pk}.jpg"]
    names.append(face.crop)
    bring([HEADER, *(f"c{n},{name},yes,no,f,4" for n, name in enumerate(names))])
    assert shown(study, "face") == [(face.pk,)] * 5


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,9.jpg,yes,no,f,4", "row 3: this study has no face from the file '9.jpg'"),
        ("b,pilot/0.jpg,yes,no,f,4", "row 3: this study has no face from the file"),
        ("b,2.jpg,yes,no,f,4", "row 3: '2.jpg' could be any of 2 faces"),
        ("b,0.jpg,yes,no,1,4", "row 3, column gender: '1' is not one of female, male"),
        ("b,0.jpg,yes,no,f,75", "row 3, column age_bin: '75' is not one of"),
        ("b,0.jpg,yes,no,f,17-Dec", "row 3, column age_bin: '17-Dec' is a date"),
        ("b,0.jpg,yes,no,f,45643", "row 3, column age_bin: '45643' is a date"),
        ("b,0.jpg,yes,no,,4", "row 3: “Perceived gender” needs an answer"),
        (",0.jpg,yes,no,f,4", "row 3, column coder: it is empty"),
        ("a,0.jpg,yes,no,m,4", "row 3: this coder gave this face another answer in old.csv, row 2"),
    ],
)
def test_a_doubtful_row_is_named_and_nothing_is_stored(study, bring, row, message):
    ImageOccurrence.objects.filter(file="pilot/1.jpg").update(file="pilot/2.jpg")
    with pytest.raises(UserError, match=f"old.csv, {message}"):
        bring([HEADER, "a,0.jpg,yes,no,f,4", row])
    assert (Label.objects.count(), study.people.count(), Import.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (batch(assignment("A")), (), "no column that answers 'has_face', 'drawing'"),
        (["WorkerId,url,Input.gender,age", "A,0.jpg,f,4"], ASSUME, "that answers 'gender'"),
        (["coder,url,photo,gender,age", "A,0,1,f,4"], ASSUME, "could each be the file"),
        ([HEADER, "a,0.jpg,yes,no,f,4"], ASSUME, "no answer to 'drawing' can be assumed"),
        ([f"{HEADER},face", "a,0.jpg,yes,no,f,4,0"], (), "the face 0 is not in '0.jpg'"),
        ([f"{HEADER},simulated", "a,0.jpg,y,n,f,4,true"], (), "only a pilot takes simulated"),
        (batch(assignment("A", "Paid")), ASSUME, "row 2, column AssignmentStatus: 'Paid'"),
        (batch([*assignment("A")[:-1], "[{"]), ASSUME, "row 2: Answer.taskAnswers is not the"),
        (batch(assignment("A"), assignment("A", "Rejected")), ASSUME, "only one of the two"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(bring, rows, flags, message):
    with pytest.raises(UserError, match=message):
        bring(rows, *flags)


def test_an_untimed_answer_never_silently_replaces_an_imported_one(bring):
    bring([HEADER, "a,0.jpg,yes,no,f,4"])
    with pytest.raises(UserError, match="another answer in an earlier import"):
        bring([HEADER, "a,0.jpg,yes,no,m,4"])


def test_what_is_left_out_is_counted(study, bring):
    rows = batch(assignment("A", face="9.jpg"), assignment("B", "Rejected", gender=""))
    printed = bring([*rows, assignment("C")], *ASSUME, "--skip-unknown", "--check")
    assert "It would import 1 new label." in printed
    assert "not in the study: 1.\nLeft out as skipped, or rejected and blank: 1." in printed
    assert (Label.objects.count(), study.people.count()) == (0, 0)


def test_an_exported_study_imports_to_the_same_labels(study, command, tmp_path):
    for answers in (WOMAN, {"has_face": "no"}, MAN):
        Coder(study).work(answers)
    exclusions.exclude(study.people.get(number=3), by="test", reason="fast")
    copy = make_study(name="copy", collection=Item.objects.first().face.collection)
    command("export", "faces", "labels", "-o", tmp_path / "labels.xlsx")
    command("import", "copy", tmp_path / "labels.xlsx")
    names = ("face", "coder", "gender", "age_bin", "status")
    assert shown(copy, *names) == shown(study, *names)


def test_nobody_arrives_as_an_imported_coder_and_an_erased_one_stays_erased(study, bring, client):
    rows = [HEADER, "a,0.jpg,yes,no,f,4", "b,0.jpg,yes,no,m,4"]
    bring(rows)
    assert client.get(study.arrival_path, {"id": "imported:a"}).status_code == 400
    withdrawal.withdraw(study.people.get(number=1))
    assert "data was erased: 1." in bring(rows)
    assert shown(study, "gender") == [("male",)]


def test_an_import_costs_by_its_own_rows(study, command, tmp_path):
    def queries(coders, face):
        rows = "".join(f"\n{coder},{face}.jpg,yes,no,f,4" for coder in coders)
        (tmp_path / "more.csv").write_text(HEADER + rows)
        with CaptureQueriesContext(connection) as made:
            command("import", "faces", tmp_path / "more.csv")
        return len(made)

    first = queries(["a"], 0)
    queries(range(40), 1)
    assert queries(["b"], 2) == first


def test_the_page_checks_imports_and_refuses(study, researcher, viewer, outsider):
    def post(client, row="a,0.jpg,1", **more):
        file = SimpleUploadedFile("lab.csv", f"coder,file,sex\n{row}".encode())
        how = {"assume": "has_face=yes\r\ndrawing=no\r\nage_bin=4", "recode": "gender:1=male"}
        return client.post("/studies/faces/import/", {"file": file, **how, **more})

    assert (post(viewer).status_code, post(outsider).status_code) == (403, 404)
    assert "It would import 1 new label." in post(researcher, check="").text
    assert "lab.csv, row 2, column sex" in post(researcher, "a,0.jpg,2").text
    assert not Label.objects.exists()
    assert "Imported 1 new label." in post(researcher).text
    assert "lab.csv" in viewer.get("/studies/faces/import/").text
    event = study.project.audit_events.get(action="imported labels")
    assert (event.by, event.detail) == ("researcher", "lab.csv")


def test_a_table_of_numbered_faces_that_is_not_mturks(study, bring):
    rows = [
        "coder,sex,pic1,pic_2,sex1,sex2,age1,age2",
        "A,m,1.jpg,0.jpg,f,f,7,1",
        "B,m,2.jpg,,f,,2,",
    ]
    bring(rows, *ASSUME, "--column", "file=pic")
    assert shown(study, "gender", "age_bin") == [("female", 1), ("female", 7), ("female", 2)]
    with pytest.raises(UserError, match="no column that answers 'gender'"):
        bring(["coder,sex,file1,file2,age1,age2", "A,m,1.jpg,0.jpg,7,1"], *ASSUME)


def test_a_column_that_was_joined_can_be_named_as_the_file_has_it(bring):
    rows = ["WorkerId,Input.url,Answer.q.label,Answer.age,Reject", "A,0.jpg,Male,5,Too fast"]
    printed = bring(rows, *ASSUME, "--column", "gender=Answer.q.label")
    assert "Read old.csv in the MTurk layout." in printed
    assert (Label.objects.get().answers, Label.objects.get().status) == (MAN, "excluded")


def test_tolokas_rejected_rows_are_kept_and_its_checks_left_out(study, bring):
    header = "INPUT:img,OUTPUT:gender,OUTPUT:age,GOLDEN:age,ASSIGNMENT:worker_id,ASSIGNMENT:status"
    rows = ["0.jpg,f,30,,A,APPROVED", "0.jpg,m,60,,B,REJECTED", "gold.jpg,m,9,9,A,APPROVED"]
    assert "Left out (control task): 1." in bring([header, *rows], *ASSUME)
    assert shown(study, "age_bin", "status") == [(4, "counted"), (6, "excluded")]


def test_a_qualtrics_loop_imports_without_the_respondents_own_answers(study, bring):
    rows = [
        "Status,ResponseId,1_Q1,1_Q2,2_Q1,2_Q2,gender",
        "Response Type,Response ID,0.jpg - Sex?,0.jpg - Age?,1.jpg - Sex?,1.jpg - Age?,You?",
        *("IP Address,R_a,f,4,f,,m", "Survey Preview,R_b,m,1,m,1,m"),
    ]
    with pytest.raises(UserError, match=r"answers 'gender'.*Its questions are Q1 \(“Sex\?”\)"):
        bring(rows, *ASSUME)
    printed = bring(rows, *ASSUME, "--column", "gender=Q1", "--column", "age_bin=Q2")
    assert "Left out (incomplete): 1.\nLeft out (preview): 2." in printed
    assert shown(study, "file", "gender") == [("nurse/0.jpg", "female")]


def test_label_studio_and_potato_import_by_their_files_names(study, command, tmp_path):
    answers = {"gender": "Male", "age_bin": "35-54"}
    result = [{"from_name": key, "value": {"choices": [one]}} for key, one in answers.items()]
    done = [{"completed_by": 1, "result": result}, {"result": [], "was_cancelled": True}]
    data = {"image": "/data/upload/3/0a1b2c3d-1.jpg", "gender": "female", "status": "new"}
    labels = {key: {one: "true"} for key, one in answers.items()}
    exports = {
        "tasks.json": {"id": 1, "data": data, "annotations": done},
        "potato.json": {"user_id": "A", "instance_id": "2.jpg", "label_annotations": labels},
    }
    for name, record in exports.items():
        (tmp_path / name).write_text(json.dumps([record]))
    printed = command("import", "faces", *(tmp_path / name for name in exports), *ASSUME)
    assert "Left out (cancelled): 1." in printed
    assert shown(study, "file", "gender") == [("pilot/1.jpg", "male"), ("nurse/2.jpg", "male")]


def test_a_repeated_column_is_refused_only_if_it_is_used(bring):
    assert "1 new label" in bring([f"{HEADER},note,note", "a,0.jpg,y,n,f,4,x,y"])
    with pytest.raises(UserError, match="2 columns are called 'gender'"):
        bring([f"{HEADER},gender", "a,0.jpg,y,n,f,4,m"])


def test_the_sheet_that_is_named_is_read(study, command, tmp_path):
    book = openpyxl.Workbook()
    for page, gender in ((book.active, "f"), (book.create_sheet("Second"), "m")):
        page.append(HEADER.split(","))
        page.append(["a", "0.jpg", "y", "n", gender, 5])
    book.save(tmp_path / "two.xlsx")
    printed = command("import", "faces", tmp_path / "two.xlsx", "--sheet", "Second")
    assert "Read two.xlsx, sheet Second, as a table of labels." in printed
    assert Label.objects.get().answers == MAN


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (
            ["file,a_gender,a_age,b_gender,b_age,final_gender", "0.jpg,M,5,M,5,F", "1.jpg,M,5,,,F"],
            (),
        ),
        (
            [
                "rater,gender,0.jpg gender,0.jpg age,1.jpg gender,1.jpg age",
                "a,F,M,5,M,5",
                "b,F,M,5,,",
            ],
            (),
        ),
        (
            ["file,a,b,x", "0.jpg,M,M,F", "1.jpg,M,,F"],
            ("--coder-columns", "a..b", "--column", "gender=label", "--assume", "age_bin=5"),
        ),
        (
            ["rater,0.jpg,1.jpg", "a,M,M", "b,M,"],
            ("--column", "gender=label", "--assume", "age_bin=5"),
        ),
    ],
)
def test_a_wide_table_imports_as_a_long_one(study, bring, rows, flags):
    printed = bring(rows, *ASSUME, *flags)

    assert "It has one " in printed
    assert [label.answers for label in Label.objects.all()] == [MAN] * 3
    assert sorted(shown(study, "file", "coder")) == [
        *(("nurse/0.jpg", "p0001"), ("nurse/0.jpg", "p0002"), ("pilot/1.jpg", "p0001"))
    ]


def test_headings_that_are_numbers_are_not_taken_for_faces_ids(bring):
    rows = ["rater,0_gender,0_age,1_gender,1_age", "a,M,5,M,5"]

    with pytest.raises(UserError, match=r"holds the faces' ids or file names.*heading"):
        bring(rows, *ASSUME)
    assert "Imported 2 new labels" in bring(rows, *ASSUME, "--column", "file=heading")

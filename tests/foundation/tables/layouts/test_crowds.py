"""MTurk, Toloka and Prolific."""

import json

import pytest


def test_mturk_leaves_out_what_was_rejected_or_is_marked_for_it(read):
    batch = read(
        [
            "HITId,WorkerId,AssignmentStatus,Input.pic_src,Input.gender,Answer.gender,Approve,Reject",
            "H1,A,Approved,https://x.org/a.jpg?v=2,m,f",
            "H1,B,Rejected,https://x.org/a.jpg?v=2,m,m",
            "H1,C,Submitted,https://x.org/a.jpg?v=2,m,m,,Too fast",
            "H2,A,Submitted,https://x.org/b.jpg,m,{},x,",
        ]
    )
    assert batch.labels() == [("A", "H1", "f"), ("A", "H2", "")]
    assert batch.layout.left_out == {1: "rejected", 2: "rejected"}
    assert batch.layout.answers == {"gender": "Answer.gender"}
    assert batch.layout.roles["image"] == "Input.pic_src"


def test_mturk_joins_options_and_keeps_their_columns(read):
    form = json.dumps([{"sex": {"f": False, "m": True}, "age": {"label": "25-34"}}])
    for header, cells in (
        ("Answer.sex.f,Answer.sex.m,Answer.age.label", ["FALSE", "TRUE", "25-34"]),
        ("Answer.taskAnswers", [form]),
    ):
        batch = read([f"WorkerId,Input.image_url,{header}", ["A", "a.jpg", *cells]])
        assert batch.labels() == [("A", "a.jpg", "m", "25-34")]
        assert batch.column("Answer.age.label") == batch.column("Answer.age")


def test_an_unticked_checkbox_is_an_answer(read):
    batch = read(["WorkerId,Input.url,Answer.smile.on", "A,a.jpg,true", "B,a.jpg,false"])
    assert batch.column(batch.layout.answers["smile"]) == ["true", "false"]


@pytest.mark.parametrize(
    ("rows", "units"),
    [
        (["H1,A,a.jpg,1,f", "H2,B,a.jpg,1,f", "H3,B,b.jpg,1,m"], ["a.jpg", "a.jpg", "b.jpg"]),
        (["H1,A,a.jpg,1,f", "H2,B,a.jpg,1,f", "H3,B,a.jpg,2,m"], ["1", "1", "2"]),
        (["H1,A,a.jpg,1,f", "H1,A,b.jpg,1,f"], ["a.jpg", "b.jpg"]),
    ],
)
def test_the_unit_is_the_face_whichever_hit_showed_it(read, rows, units):
    batch = read(["HITId,WorkerId,Input.image_url,Input.box,Answer.sex", *rows])
    assert batch.column(batch.layout.roles["unit"]) == units


SEVERAL = [
    "HITId,WorkerId,AssignmentStatus,Input.image_url1,Input.image_url_2,Answer.sex1,Answer.sex2,"
    "Answer.sex,Answer.comment",
    "H1,A,Approved,a.jpg,b.jpg,f,m,own,Fine",
    "H1,B,Rejected,a.jpg,b.jpg,m,m,own,",
    "H2,A,Approved,c.jpg,,f,{},own,",
]


def test_a_hit_of_several_faces_gives_a_row_for_each(read):
    batch = read(SEVERAL)
    assert batch.labels() == [("A", "a.jpg", "f"), ("A", "b.jpg", "m"), ("A", "c.jpg", "f")]
    assert [number for number, _ in batch.sheet.rows] == [2, 2, 3, 3, 4]
    assert batch.layout.is_stacked


def test_naming_a_numbered_column_keeps_the_table_as_it_is(read):
    assert read(SEVERAL, ["Answer.sex2"]).column("Answer.sex2") == ["m", "m", ""]


@pytest.mark.parametrize(
    "header",
    [
        "Input.image1,Input.image2,Answer.older,Answer.sure",
        "Input.image1,Input.image2,Answer.q0,Answer.q1",
        "Input.image,Input.hint1,Input.hint2,Answer.q1,Answer.q2",
    ],
)
def test_numbers_that_do_not_pair_faces_with_answers_stay(read, header):
    cells = ["a.jpg" if "image" in name else "x" for name in header.split(",")]
    batch = read([f"HITId,WorkerId,{header}", ["H", "A", *cells]])
    assert (len(batch.sheet.rows), batch.layout.roles["unit"]) == (1, "HITId")


TOLOKA = "INPUT:image,OUTPUT:sex,GOLDEN:sex,HINT:text,ASSIGNMENT:worker_id,ASSIGNMENT:status"


def test_toloka_leaves_out_checks_and_what_was_not_accepted(read):
    rows = ["a.jpg,f,,,A,APPROVED", "g.jpg,f,f,,A,APPROVED", ",,,,,", "t.jpg,m,f,Look,A,APPROVED"]
    rows += ["a.jpg,m,,,B,REJECTED", "a.jpg,,,,C,EXPIRED", "a.jpg,m,,,D,SUBMITTED"]
    pool = read([TOLOKA, *rows])
    assert pool.labels() == [("A", "a.jpg", "f"), ("D", "a.jpg", "m")]
    assert sorted(pool.layout.left_out.values()) == [
        *("control task", "expired", "rejected", "training task")
    ]


def test_a_pool_of_only_control_tasks_is_read(read):
    pool = read([TOLOKA, "a.jpg,m,f,,A,APPROVED"])
    assert pool.labels() == [("A", "a.jpg", "m")]
    assert "Every task is a control" in pool.layout.notes[0]


def test_tolokas_assignments_as_json(read):
    tasks = [{"id": name, "input_values": {"image": f"{name}.jpg"}} for name in "abc"]
    tasks[2]["known_solutions"] = [{"output_values": {"sex": "f"}}]
    solutions = [{"output_values": {"sex": sex}} for sex in "fmf"]
    done = {"user_id": "A", "status": "ACCEPTED", "tasks": tasks, "solutions": solutions}
    pool = read([done, {"user_id": "B", "status": "SKIPPED", "tasks": tasks}])
    assert pool.labels() == [("A", "a", "f"), ("A", "b", "m")]


def test_prolifics_marks_are_missing_and_no_row_is_left_out(read):
    export = read(
        [
            "Participant id,Status,Time taken,Age,Sex",
            "a,APPROVED,60,Prefer not to say,Prefer not to say",
            "b,RETURNED,,CONSENT_REVOKED,CONSENT_REVOKED",
            "c,TIMED-OUT,90,31,DATA_EXPIRED",
        ]
    )
    assert export.column("Age") == ["", "", "31"]
    assert export.column("Sex") == ["Prefer not to say", "", ""]
    assert export.column("withheld") == ["", "consent_revoked", "data_expired"]
    assert not export.layout.left_out
    assert "1 returned, 1 timed out" in export.layout.notes[0]

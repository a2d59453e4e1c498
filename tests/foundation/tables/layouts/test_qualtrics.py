import json

import pytest

from foundation.errors import UserError

ID = "R_1a2b3c4d5e6f7g8"


def import_ids(names):
    return [json.dumps({"ImportId": name}) for name in names.split()]


TAGS = "EndDate,Status,Finished,ResponseId,Q1,Q1_4_TEXT,Q2,Q3_Page Submit,Q1_DO_1,arm"
TEXTS = "Enddatum,Antworttyp,Beendet,Antwort-ID,Sex?,Other,Age?,Timing - Page Submit,Order,arm"
IDS = import_ids("endDate status finished _recordId QID1 QID1_4_TEXT QID2_TEXT QID3 QID1_DO arm")
ROWS = [
    "2025-01-01,0,1,R_a,f,,30,2.5,1,x",
    "2025-01-01,Survey Preview,1,R_b,m,,31,2.5,1,x",
    "2025-01-01,9,0,R_c,m,,32,2.5,1,x",
    "2025-01-01,8,1,R_d,m,,33,2.5,1,x",
    "2025-01-01,Survey Test,1,R_e,m,,34,2.5,1,x",
    "2025-01-01,4,False,R_f,m,,-99,2.5,1,x",
]


@pytest.mark.parametrize(
    "rows",
    [
        [TAGS, TEXTS, IDS, *ROWS],
        [TAGS, TEXTS, *ROWS],
        [TAGS, *ROWS, TEXTS, IDS],
        [TAGS, TEXTS, IDS, *ROWS[:2], TAGS, TEXTS, IDS, *ROWS[2:]],
    ],
    ids=["three headers", "two", "sorted", "joined"],
)
def test_only_real_responses_and_questions_are_read(read, rows):
    survey = read(rows)
    assert survey.labels() == [("R_a", "f", "30"), ("R_f", "m", "")]
    assert list(survey.layout.left_out.values()) == ["preview", "preview", "spam", "test"]
    assert survey.layout.question_texts["Q2"] == "Age?"
    assert survey.layout.notes == [
        "The answers in 1 unfinished response were kept.",
        "-99 was read as unanswered (1 cell).",
    ]


def test_two_surveys_in_one_file_are_refused(read):
    with pytest.raises(UserError, match="row 5: another survey's header"):
        read([TAGS, TEXTS, ROWS[0], TAGS, TEXTS.replace("Sex", "Job"), ROWS[1]])


def test_minus_99_on_a_slider_is_an_answer(read):
    assert read(["ResponseId,Q1", f"{ID},-99", "R_2,-60"]).column("Q1") == ["-99", "-60"]


@pytest.mark.parametrize(
    "rows",
    [
        ["V1,V7,Q1(1),Q1(2),Q1(3)", "ResponseID,Status,Sex?,Sex?,Sex?", f"{ID},0,f,,m"],
        ["ResponseId,A1_Q1,A2_Q1,A3_Q1", f"{ID},f,,m"],
        ["ResponseId,1_Q1,2_Q1,3_Q1", f"{ID},f,,m"],
    ],
    ids=["legacy", "SPSS", "no further header"],
)
def test_a_loop_that_was_not_seen_gives_no_row(read, rows):
    assert read(rows).labels() == [(ID, "1", "f"), (ID, "3", "m")]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("{} - Sex?", ["my photo 1.jpg", "my photo 2.jpg"]),
        ("Sex - {} - Selected Choice", ["https://x.org/G.php?IM=1", "https://x.org/G.php?IM=2"]),
        ("Is the person in {} a woman?", ["a.jpg", "b.jpg"]),
    ],
)
def test_the_merge_field_is_the_image_and_the_respondents_gender_is_no_answer(read, text, files):
    first, second = map(text.format, files)
    survey = read(
        [
            "ResponseId,1_gender,1_T_First Click,2_gender,2_T_First Click,gender",
            ["Response ID", first, "Timing - First Click", second, "Timing - First Click", "You?"],
            import_ids("_recordId 1_QID5 1_QID6_FIRST_CLICK 2_QID5 2_QID6_FIRST_CLICK QID9"),
            "R_a,f,1.5,m,2.5,own",
        ]
    )
    assert survey.labels() == [("R_a", "1", "f"), ("R_a", "2", "m")]
    assert survey.column(survey.layout.roles["image"]) == files
    assert survey.column("respondent_gender") == ["own", "own"]


def test_two_blocks_that_show_different_pictures_are_not_one_loop(read):
    texts = ["Response ID", *(f"{name}.jpg - Sex?" for name in "abcd")]
    survey = read(["ResponseId,1_Q1,2_Q1,1_Q2,2_Q2", texts, "R_a,f,m,m,f"])
    assert survey.column("loop_image") == ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]
    assert [label[1:] for label in survey.labels()][1:3] == [("Q1 2", "m", ""), ("Q2 1", "", "m")]


def test_tags_that_begin_with_a_number_are_no_loop(read):
    survey = read(["ResponseId,1_a,2_a", import_ids("_recordId QID1 QID2"), "R_a,3,4"])
    assert survey.labels() == [("R_a", "3", "4")]


def test_a_table_that_was_already_reshaped_settles_only_its_coder(read):
    survey = read(["ResponseId,face,gender", f"{ID},1,f", f"{ID},2,m"])
    assert (survey.layout.roles, survey.layout.answers) == ({"coder": "ResponseId"}, {})


def test_tags_that_differ_only_in_punctuation_or_repeat_are_all_kept(read):
    header = "ResponseId,1_Q1_1,1_Q11,2_Q1_1,2_Q11,Q5,Q5,Q5"
    survey = read([header, f"{ID},a,b,c,d,1,2,3"])
    assert survey.labels() == [(ID, "1", "a", "b"), (ID, "2", "c", "d")]

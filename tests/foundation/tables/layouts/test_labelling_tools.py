"""Label Studio and Potato."""

import json

import pytest

from foundation.errors import UserError
from foundation.tables.layouts import label_studio


def annotation(coder, *results, **more):
    listed = [{"from_name": name, "value": value} for name, value in results]
    return {"id": 1, "completed_by": coder, "result": listed, **more}


def task(number, *annotations, key="annotations"):
    data = {"image": f"/data/upload/1/0a1b2c3d-{number}.jpg", "sex": "known"}
    return {"id": number, key: annotations, "data": data, "predictions": [annotation(9, sex("x"))]}


def sex(choice):
    return "sex", {"choices": [choice]}


def box(label, x=10):
    return "face", {"x": x, "y": 10, "width": 20, "height": 20, "rectanglelabels": [label]}


@pytest.mark.parametrize("key", ["annotations", "completions"])
def test_each_annotation_is_a_row_and_each_control_a_question(read, key):
    others = [("age", {"number": 30.0}), ("stars", {"rating": 4}), ("why", {"text": ["A hat"]})]
    first = annotation(1, sex("f"), *others, ("wears", {"choices": ["tie", "hat"]}))
    second = annotation({"id": 2, "email": "b@example.org"}, sex("m"), ground_truth=True)
    cancelled = annotation(3, was_cancelled=True)
    rejected = annotation(4, sex("m"), reviews=[{"id": 1, "accepted": False}])
    export = read([task(6, key=key), task(7, first, second, cancelled, rejected, key=key)])
    assert export.labels() == [
        ("1", "7", "f", "30", "4", "A hat", "hat|tie"),
        ("b@example.org", "7", "m", "", "", "", ""),
    ]
    assert list(export.layout.left_out.values()) == ["not annotated", "cancelled", "rejected"]
    assert (export.layout.roles["image"], export.column("data.sex")[0]) == ("image", "known")


def test_one_box_that_every_coder_drew_is_the_face(read):
    export = read([task(1, annotation(1, box("f")), annotation(2, box("m", 12)))])
    assert export.labels() == [("1", "1", "f"), ("2", "1", "m")]


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        ([annotation(1, box("f"), box("m", 60))], "an annotation has 2 regions under face"),
        ([annotation(1, box("f")), annotation(2, box("m", 60))], ".* mark different regions"),
    ],
)
def test_regions_that_cannot_be_matched_are_refused(read, annotations, cause):
    with pytest.raises(UserError, match=f"row 1: {cause}"):
        read([task(1, *annotations)])


def test_answers_about_the_whole_image_are_read_beside_regions(read):
    export = read([task(1, annotation(1, box("f"), box("m", 60), ("sharp", {"rating": 2})))])
    assert export.labels() == [("1", "1", "2")]
    assert "Answers about regions were not read (face)" in export.layout.notes[0]


def test_a_damaged_annotation_names_its_row(read):
    with pytest.raises(UserError, match="row 2: annotations is not the JSON of a list"):
        read([task(1, annotation(1, sex("f"))), task(2, "done")])


def test_json_min_has_the_tasks_data_before_its_id(read):
    def row(coder, **answers):
        after = {"annotator": coder, "annotation_id": coder, "lead_time": 2.5}
        return {"image": "a.jpg", "job": "cook", "id": 5, **answers, **after}

    export = read([row(1, sex="f"), row(2, sex="m", stars=[{"rating": 3}])])
    assert export.labels() == [("1", "5", "f", ""), ("2", "5", "m", "3")]


def test_in_the_csv_what_never_differs_within_a_task_is_not_taken_for_an_answer(read):
    several = json.dumps({"choices": ["m", "f"]})
    rows = ["1,1,1,a.jpg,cook,2,f", ["2", "2", "1", "a.jpg", "cook", "3", several]]
    rows += ["3,1,2,b.jpg,pilot,2,m"]
    header = "annotation_id,annotator,id,image,job,lead_time,sex"
    export = read([header, *rows])
    assert export.labels() == [("1", "1", "f"), ("2", "1", "f|m"), ("1", "2", "m")]
    assert "differ on them: job." in export.layout.notes[0]
    assert read([header, *rows, ",,3,c.jpg,cook,,"]).layout.left_out == {3: "not annotated"}


@pytest.mark.parametrize(
    ("stored", "original"),
    [
        ("/data/upload/12/0a1b2c3d-a-1.jpg", "a-1.jpg"),
        ("/data/local-files/?d=nurse/a%201.jpg", "nurse/a 1.jpg"),
        ("20240101-a.jpg", "20240101-a.jpg"),
    ],
)
def test_a_stored_files_original_path(stored, original):
    assert label_studio.original_path(stored) == original


def old(user, sex, point, age):
    labels = {"sex": sex, "warm": {f"scale_{point}": str(point)}, "age": {"text_box": age}}
    shown = '<img src="img/a.jpg" width="200">'
    return {"user_id": user, "instance_id": 1, "displayed_text": shown, "label_annotations": labels}


def new(user, sex, point, age):
    labels = {"sex": {sex: sex}, "warm": {point: point}, "age": {"number": age}}
    return {"instance_id": 1, "user_id": user, "labels": labels, "spans": {}}


def state(user, *answers):
    pairs = [
        [{"schema": schema, "name": name}, value]
        for schema, labels in new(user, *answers)["labels"].items()
        for name, value in labels.items()
    ]
    return {"user_id": user, "instance_id_to_label_to_value": {"1": pairs}}


@pytest.mark.parametrize(
    "rows",
    [
        [old("A", {"f": "1"}, 2, "30"), old("B", {"m": "2"}, 5, "41")],
        [new("A", "f", "2", "30"), new("B", "m", "5", "41")],
        [state("A", "f", "2", "30"), state("B", "m", "5", "41")],
        [
            "user,instance_id,sex:::f,sex:::m,warm:::scale_2,warm:::scale_5,slider:::age,"
            "span_annotation:::x",
            *("A,1,sex:::f,,2,,30,[]", "B,1,,sex:::m,,5,41,[]"),
        ],
        [
            "instance_id,user_id,sex.f,sex.m,sex.free_response,warm.2,warm.5,age.slider,x._spans",
            *("1,A,f,,Hard to say,2,,30,[]", "1,B,,m,,,5,41,[]"),
        ],
    ],
)
def test_potatos_forms_give_the_same_labels(read, rows):
    export = read(rows)
    assert export.labels() == [("A", "1", "f", "2", "30"), ("B", "1", "m", "5", "41")]
    assert list(export.layout.answers) == ["sex", "warm", "age"]


def test_potatos_survey_pages_and_checks_are_not_labels(read):
    label = old("A", {"f": "true"}, 2, "30")
    survey = {**label, "instance_id": "end.html", "label_annotations": {"you": {"m": "true"}}}
    export = read([label, survey, {**label, "instance_id": "1_testing_f"}])
    assert export.labels() == [("A", "1", "f", "2", "30")]
    assert export.column(export.layout.roles["image"])[0] == "img/a.jpg"


def test_potatos_grids_are_several_questions_and_its_machines_are_no_coders(read):
    def row(user, kind, warm):
        labels = {"looks": {"warm": warm, "old": "2"}}
        return {**new(user, "f", "1", "1"), "labels": labels, "annotator_origin": {"kind": kind}}

    export = read([row("A", "human", "1"), row("B", "human", "3"), row("C", "llm", "5")])
    assert export.labels() == [("A", "1", "1", "2"), ("B", "1", "3", "2")]
    assert list(export.layout.answers) == ["looks.warm", "looks.old"]

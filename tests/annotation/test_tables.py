"""A study with one of everything, as it is exported."""

import csv
import io

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import label_query
from corpus import metadata
from corpus.models import Face, ImageOccurrence
from corpus.moderation import reports
from crowd.participants import exclusions
from foundation.files import storage
from foundation.tables import catalog
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    NO_FACE,
    NON_BINARY,
    WOMAN,
    Coder,
    labelled_study,
    make_collection,
    make_study,
    rows_of,
)

pytestmark = pytest.mark.django_db


def pick(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


@pytest.fixture
def study():
    study = make_study(1, pilot=True)
    Coder(study, "secret-id", demographics={"gender": "Male"}).work(NON_BINARY)
    Coder(study).work(MAN, passes=False)
    exclusions.exclude(Coder(study).work(MAN).person, by="researcher", reason="=careless")
    Coder(study).skip()
    Coder(study).work(NO_FACE)
    corrector = Coder(study)
    corrector.answer(WOMAN, corrector.answer(MAN))
    corrector.work()
    Coder(study).work({**WOMAN, "drawing": "yes"})
    Coder(study, simulated=True).work({**MAN, "age_bin": "6"})
    return study


def test_labels_has_one_row_per_coder_and_face_that_says_why_it_does_not_count(study):
    rows = rows_of(study, "labels")

    assert list(rows[0])[:6] == ["face", "coder", "has_face", "gender", "age_bin", "status"]
    assert pick(rows, "coder has_face gender age_bin drawing status revision simulated") == [
        ("p0001", "yes", "non-binary", 4, "no", "non_binary", 1, False),
        ("p0002", "yes", "male", 5, "no", "failed_check", 1, False),
        ("p0003", "yes", "male", 5, "no", "excluded", 1, False),
        ("p0004", None, None, None, None, "skipped", 1, False),
        ("p0005", "no", None, None, None, "no_face", 1, False),
        ("p0006", "yes", "female", 4, "no", "counted", 2, False),
        ("p0007", "yes", "female", 4, "yes", "counted", 1, False),
        ("p0008", "yes", "male", 6, "no", "counted", 1, True),
    ]
    assert set(pick(rows, "face file category face_status study study_hash pilot")) == {
        (Face.objects.get().pk, "nurse/0.jpg", "nurse", "resolved", "faces", study.hash, True)
    }


def test_the_consensus_is_of_the_counted_labels_alone(study):
    assert pick(rows_of(study, "consensus"), "status labels gender gender_votes age_bin") == [
        ("resolved", 3, "female", 2, pytest.approx(14 / 3))
    ]


def test_revisions_keep_a_corrected_answer(study):
    rows = [row for row in rows_of(study, "revisions") if row["coder"] == "p0006"]
    assert pick(rows, "revision gender") == [(1, "male"), (2, "female")]


def test_a_tie_is_marked_and_an_open_face_has_no_consensus():
    study = make_study(1, labelling={"labels_per_face": 2}, attention=NO_CHECK)
    Coder(study).work(WOMAN)
    holder = Coder(study)
    assert pick(rows_of(study, "consensus"), "status labels gender") == [("open", 1, None)]
    assert len(rows_of(study, "labels")) == 1

    holder.work(MAN)

    assert pick(rows_of(study, "consensus"), "gender age_bin") == [("tie", 4.5)]


def test_a_study_with_other_questions_exports_them():
    smile = {"key": "smile", "prompt": "Smiling?", "options": ["yes", "no"]}
    study = make_study(1, labelling={"labels_per_face": 1, "questions": [smile]})

    Coder(study).work({"smile": "yes"})

    for table in ("labels", "consensus", "revisions"):
        assert pick(rows_of(study, table), "smile") == [("yes",)]


@pytest.mark.parametrize(
    ("table", "rows"), [("labels", 8), ("consensus", 1), ("revisions", 9), ("coders", 8)]
)
def test_the_download_streams_what_the_command_writes(
    study, researcher, command, tmp_path, table, rows
):
    command("export", "faces", table, "-o", tmp_path / "table.csv")
    response = researcher.get(f"/studies/faces/{table}.csv")

    assert response.streaming
    text = response.getvalue().decode()
    assert text == (tmp_path / "table.csv").read_bytes().decode()
    assert len(list(csv.DictReader(io.StringIO(text)))) == rows
    assert "secret-id" not in text


def test_coders_have_their_status_and_demographics_and_their_id_only_if_asked(study, researcher):
    rows = rows_of(study, "coders", recruiter_ids=True)

    assert pick(rows[:4], "coder status answers recruiter_id coder_gender") == [
        ("p0001", "finished", 1, "secret-id", "Male"),
        ("p0002", "failed_check", 1, "", None),
        ("p0003", "excluded", 1, "", None),
        ("p0004", "started", 0, "", None),
    ]
    text = researcher.get("/studies/faces/coders.csv?recruiter_ids=1").getvalue().decode()
    assert "secret-id" in text and ",=careless" not in text


def test_a_download_begins_before_its_last_rows_are_read(researcher, monkeypatch):
    labelled_study(4)
    monkeypatch.setattr(label_query, "LABELS_PER_BATCH", 3)
    parts = iter(researcher.get("/studies/faces/labels.csv").streaming_content)
    next(parts)
    assert next(parts).count(b"\n") == 3
    with CaptureQueriesContext(connection) as queries:
        assert b"".join(parts).count(b"\n") == 9
    assert sum("annotation_label" in query["sql"] for query in queries) == 3


@pytest.mark.parametrize("labels_per_batch", [3, 6, 15])
def test_labels_are_the_same_in_batches_of_any_size(monkeypatch, labels_per_batch):
    collection = make_collection(6)
    metadata.register_attributes(collection.pk, ["site"])
    for number, occurrence in enumerate(ImageOccurrence.objects.order_by("pk")):
        occurrence.attributes = {"site": f"site {number}"}
        occurrence.save()
    ImageOccurrence.objects.create(image=occurrence.image, source="more", file="x", category="cook")
    Face.objects.filter(pk=Face.objects.order_by("pk")[1].pk).update(h=10)
    study = make_study(collection=collection, labelling={"min_face_pixels": 20}, attention=NO_CHECK)
    Coder(study).answer()
    monkeypatch.setattr(label_query, "LABELS_PER_BATCH", labels_per_batch)
    assert len(rows_of(study, "labels")) == 1

    Coder(study).work()

    assert list(dict.fromkeys(pick(rows_of(study, "labels"), "file category categories site"))) == [
        ("nurse/0.jpg", "nurse", 1, "site 0"),
        ("nurse/2.jpg", "nurse", 1, "site 2"),
        ("pilot/3.jpg", "pilot", 1, "site 3"),
        ("nurse/4.jpg", "nurse", 1, "site 4"),
        ("pilot/5.jpg", "pilot|cook", 2, "site 5"),
    ]


def test_numeric_answers_are_numbers_and_keep_their_text_in_csv(command, tmp_path):
    scales = {"count": ["0", "1", "2"], "share": ["0", "0.5", "1"], "code": ["01", "02"]}
    questions = [{"key": key, "prompt": key, "options": values} for key, values in scales.items()]
    study = make_study(1, labelling={"questions": questions}, attention=NO_CHECK)
    Coder(study).work({"count": "2", "share": "1", "code": "01"})
    Coder(study).skip()

    for table in ("labels", "revisions"):
        for extension in ("csv", "parquet", "dta"):
            command("export", "faces", table, "-o", tmp_path / f"table.{extension}")
        assert ",2,1,01," in (tmp_path / "table.csv").read_text()
        for frame in (
            pd.read_parquet(tmp_path / "table.parquet"),
            pd.read_stata(tmp_path / "table.dta"),
            catalog.get_table(study, table).to_frame(),
        ):
            assert frame[list(scales)].iloc[0].tolist() == [2, 1.0, "01"]
            assert frame[["count", "share"]].iloc[1].isna().all()


def test_an_answers_description_holds_the_question_and_its_options():
    age = catalog.get_table(make_study(draft=True), "labels").columns["age_bin"]
    assert "“Perceived age, in years”: 1 = 0 to 11; 2 = 12 to 17;" in age.description


def test_the_images_are_the_crops_that_nobody_has_reported():
    study = labelled_study(2, files=True)
    reported, shown = Face.objects.all()
    reports.report_face(reported.pk, reporter="someone", reason="")

    assert dict(study.design.images(study)) == {f"faces/{shown.pk}.jpg": storage.get(shown.crop)}

"""A study with one of everything, as it is exported."""

import csv
import io

import pytest

from annotation import tables
from corpus.models import Face
from crowd.participants import exclusions
from foundation.tables import writer
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    NO_FACE,
    NON_BINARY,
    WOMAN,
    Coder,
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


def test_labels_has_a_row_a_coder_and_face_that_says_why_it_does_not_count(study):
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


def test_a_download_begins_before_its_last_rows_are_made(study, researcher, monkeypatch):
    made = []
    monkeypatch.setattr(writer, "ROWS_PER_CHUNK", 2)
    monkeypatch.setattr(tables, "pseudonym", lambda number: made.append(number))
    parts = iter(researcher.get("/studies/faces/labels.csv").streaming_content)
    next(parts), next(parts)
    assert len(made) == 2
    list(parts)
    assert len(made) > 4

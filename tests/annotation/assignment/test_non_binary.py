"""A face that N passing coders call non-binary."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from annotation.assignment import rules
from annotation.models import Item, Label, Tally
from crowd.models import Study
from crowd.participants import exclusions
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.label_tables import numbers
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    NO_FACE,
    NON_BINARY,
    WOMAN,
    Coder,
    face_states,
    labelled_study,
    make_study,
    rows_of,
    statuses,
)


@pytest.fixture(autouse=True)
def rules_hold_at_the_end(db):
    yield
    for study in Study.objects.all():
        assert_rules_hold(study)


def passing(study, *answers):
    return [Coder(study).work(answer) for answer in answers]


def test_it_closes_after_n_such_answers_from_passing_coders():
    study = make_study(1)
    Coder(study).work(NON_BINARY, passes=False)
    label, *_ = passing(study, WOMAN, NO_FACE, NON_BINARY, NON_BINARY)
    last = Coder(study)
    last.answer(NON_BINARY)
    assert face_states(study) == ["open"]

    last.check()

    assert (statuses(label), face_states(study)) == (["outvoted"], ["non_binary"])
    assert Coder(study).desk.step == NextPage.NO_WORK
    assert [(row["status"], row["labels"]) for row in rows_of(study, "consensus")] == [
        ("non_binary", 0)
    ]
    assert "seen as non-binary 1" in study.design.progress(study).lines()[1]
    assert "0 resolved, 1 closed as non-binary." in study.design.methods(study)
    assert study.design.workers_left(study, 0) == 0


def test_n_labels_resolve_it_if_they_come_first():
    study = make_study(1)
    passing(study, NON_BINARY, NON_BINARY, WOMAN, WOMAN, MAN)
    assert face_states(study) == ["resolved"]


def test_an_exclusion_or_a_correction_reopens_it_and_a_late_answer_moves_up():
    study = make_study(1, attention=NO_CHECK)
    first, _ = passing(study, NON_BINARY, NON_BINARY)
    late, third = Coder(study), Coder(study)
    task = third.answer(NON_BINARY)
    late.answer()
    assert (statuses(late), face_states(study)) == (["surplus"], ["non_binary"])

    exclusions.exclude(first.person, by="researcher", reason="careless")
    assert (statuses(late), face_states(study)) == (["counted"], ["open"])
    exclusions.restore(first.person, by="researcher")
    assert (statuses(late), face_states(study)) == (["outvoted"], ["non_binary"])
    third.answer(MAN, task)
    assert (statuses(third), face_states(study)) == (["counted"], ["open"])


def test_where_such_answers_count_they_resolve_it():
    study = make_study(1, labelling={"count_non_binary": True})
    passing(study, *[NON_BINARY] * 3)
    [row] = rows_of(study, "consensus")
    assert (row["status"], row["gender"]) == ("resolved", "non-binary")


@pytest.mark.parametrize("status", ["", "unresolved"])
def test_imported_answers_close_it(command, tmp_path, status):
    study, path = make_study(1), tmp_path / "old.csv"
    rows = [f"c{n},nurse/0.jpg,yes,no,non-binary,4,{status}" for n in range(4)]
    path.write_text("\n".join(["coder,file,has_face,drawing,gender,age_bin,status", *rows]))

    command("import", "faces", path)

    assert face_states(study) == ["non_binary"]
    assert sorted(row["status"] for row in rows_of(study, "labels")) == [
        *["non_binary"] * 3,
        "surplus",
    ]


def test_reports_count_them_from_a_study_and_from_its_tables(command, tmp_path, researcher):
    def answers(face):
        usual = {**(WOMAN if face % 4 < 2 else MAN), "age_bin": str(3 + face % 3)}
        return NON_BINARY if face % 6 == 0 else usual

    study = labelled_study(12, answers=answers)
    labels, consensus = tmp_path / "labels.csv", tmp_path / "consensus.csv"
    for path in (labels, consensus):
        command("export", "faces", path.stem, "--output", path)

    for kind in ("agreement", "consensus", "age-gap"):
        for source in (study, labels, *[consensus] * (kind == "age-gap")):
            found = numbers(kind, source)
            assert found["non_binary_faces"] == 2
            assert any("2 faces as non-binary" in note for note in found["notes"])
    [category] = {row["category"] for row in rows_of(study, "consensus") if row["labels"]} - {
        row["category"] for row in rows_of(study, "consensus") if not row["labels"]
    }
    assert "non_binary_faces" not in numbers("consensus", study, only=[f"category={category}"])
    faces = researcher.get("/api/studies/faces/progress/").json()["faces"]
    assert (faces["resolved"], faces["non_binary"]) == (10, 2)


def test_the_upgrade_closes_what_the_first_release_left_open_or_gave_up(monkeypatch):
    verdict = rules._face_state
    with monkeypatch.context() as before:
        before.setattr(
            rules, "_face_state", lambda *given: verdict(*given).replace("non_binary", "open")
        )
        given_up, still_open, resolved, short = (make_study(1, name) for name in "abcd")
        passing(given_up, WOMAN, *[NON_BINARY] * 8)
        passing(still_open, WOMAN, *[NON_BINARY] * 3)
        Coder(still_open).answer()
        Coder(still_open)
        passing(resolved, *[NON_BINARY] * 3, *[WOMAN] * 3)
        passing(short, *[NON_BINARY] * 2)
    Item.objects.filter(pool=given_up.pk).update(state="unresolved")
    Label.objects.filter(item__pool=given_up.pk, status="counted").update(status="unresolved")
    for old, new in [("face:open", "face:unresolved"), ("label:counted", "label:unresolved")]:
        Tally.objects.filter(pool=given_up.pk, key=old).update(key=new)

    migration = import_module("annotation.migrations.0002_close_non_binary_faces")
    migration.close_faces(apps, SimpleNamespace(connection=connection))

    assert [face_states(one) for one in (given_up, still_open, resolved, short)] == [
        ["non_binary"],
        ["non_binary"],
        ["resolved"],
        ["open"],
    ]

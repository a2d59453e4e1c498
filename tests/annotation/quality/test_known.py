import json
from collections import Counter

import pytest

from annotation.assignment import schedule
from annotation.assignment.conflicts import bar
from annotation.models import KnownFace, Label, Revision
from annotation.quality import validation
from annotation.tables import labels_for_analysis
from corpus.models import Face
from corpus.moderation.erasure import erase_images
from crowd.participants import exclusions, submissions, withdrawal
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.known import (
    HIDDEN,
    give,
    is_known,
    reach_known,
    study_with_known,
    truly,
)
from tests.support.labelling import MAN, NO_FACE, WOMAN, Coder, face_states, make_study, rows_of

pytestmark = pytest.mark.django_db


def met(coder):
    """For each answer in turn, the known face's rank, or None for a real face."""
    answers = Revision.objects.filter(label__coder=coder.person.pk).order_by("pk")
    return list(answers.values_list("label__item__known__rank", flat=True))


def test_each_block_has_one_known_face_and_none_comes_twice():
    study = study_with_known(16)
    histories = [met(Coder(study).work()) for _ in range(3)]

    for ranks in histories:
        blocks = [ranks[start : start + 4] for start in range(0, 20, 4)]
        assert [4 - block.count(None) for block in blocks] == [1, 1, 1, 1, 0]
        assert sorted(rank for rank in ranks if rank is not None) == [0, 1, 2, 3]
    assert len(set(map(tuple, histories))) == 3


def test_slots_are_seeded_even_and_never_first():
    def places(seed, block):
        return [
            next(
                at
                for at in range(5)
                if schedule.draw_known_face(seed, coder, 5 * block + at, 5) is not None
            )
            for coder in range(1000)
        ]

    assert places(1, 1) == places(1, 1) != places(2, 1)
    assert all(160 < times < 240 for times in map(Counter(places(1, 1)).get, range(5)))
    assert set(places(1, 0)) == {1, 2, 3, 4}


def test_known_faces_are_outside_every_result():
    study = study_with_known()
    for _ in range(3):
        Coder(study).work(truly)
    real = set(Face.objects.filter(collection__name="faces-photos").values_list("pk", flat=True))

    assert face_states(study) == ["resolved"] * 12
    for table, rows in {"labels": 36, "revisions": 36, "consensus": 12}.items():
        faces = [row["face"] for row in rows_of(study, table)]
        assert (len(faces), set(faces)) == (rows, real)
    assert len(labels_for_analysis(study).to_frame()) == 36
    assert Coder(study).desk.step == NextPage.NO_WORK
    assert_rules_hold(study)


def test_known_faces_of_the_studys_own_collection_stay_out_of_its_pool():
    study = make_study(6, draft=True)
    give(study, HIDDEN, collection="")
    lifecycle.open_study(study)

    assert [row["file"] for row in rows_of(study, "consensus")] == ["nurse/4.jpg", "pilot/5.jpg"]


def test_the_requests_do_not_tell_a_known_face_from_a_real_one(client):
    coder = Coder(study_with_known(files=True))
    base, tasks, shapes = coder.person.get_absolute_url(), [], {True: set(), False: set()}
    desk = client.post(f"{base}desk").json()
    while desk["tasks"]:
        tasks.append(task := desk["tasks"][0])
        crop = client.get(f"{base}faces/{task}.jpg")
        crop.getvalue()
        body = json.dumps({"task": task, "request": "a", "answers": WOMAN})
        desk = client.post(f"{base}answers", body, "application/json").json()
        assert (desk["answered"], desk["last_task"]) == (len(tasks), task)
        headers = {**crop.headers, "Content-Length": ""}
        shapes[is_known(task)].add(str((crop.status_code, headers, list(desk))))

    assert shapes[True] == shapes[False] and len(shapes[True]) == 1
    assert tasks == list(range(tasks[0], tasks[0] + len(tasks)))


def test_a_known_face_can_be_corrected_and_a_repeat_is_stored_once():
    coder = reach_known(Coder(study := study_with_known()))
    task = coder.send(request="once", answers=WOMAN)
    coder.send(task, request="once", answers=WOMAN)
    answered = coder.desk.answered
    coder.send(task, answers=MAN, correcting=True)

    assert coder.desk.answered == answered
    assert Revision.objects.filter(label=task).count() == 2
    assert [row["gender"] for row in rows_of(study, "known-answers")] == ["male"]


def test_a_known_face_comes_back_after_a_pause(wait):
    coder = reach_known(Coder(study_with_known()))
    task = coder.desk.tasks[0]
    wait(700)

    assert Label.objects.get(pk=task).status == "expired"
    assert task in coder.reload().tasks


@pytest.mark.parametrize("cause", ["report", "bar", "erase"])
def test_a_known_face_leaves_the_hand_of_someone_who_may_not_see_it(cause):
    study = study_with_known(rows=HIDDEN[:1])
    coder, other = reach_known(Coder(study)), reach_known(Coder(study))
    if cause == "report":
        other.report()
    elif cause == "bar":
        bar(coder.person, [coder.face])
    else:
        erase_images([Face.objects.get(pk=coder.face).image_id])

    assert not any(map(is_known, coder.reload().tasks))
    assert set(met(coder.work())) == {None}
    assert_rules_hold(study)


def test_only_coders_who_count_are_in_the_validation():
    study = study_with_known(24, labelling={"quota": 16, "labels_per_face": 5})
    *_, excluded, returned, gone = (
        Coder(study).work(answers) for answers in (truly, MAN, NO_FACE, WOMAN, WOMAN)
    )
    exclusions.exclude(excluded.person, by="researcher", reason="careless")
    submissions.mark_returned(returned.person, timed_out=False)
    withdrawal.withdraw(gone.person)

    statuses = Counter((row["coder"], row["status"]) for row in rows_of(study, "known-answers"))
    assert statuses == dict.fromkeys(
        [("p0001", "counted"), ("p0002", "counted"), ("p0003", "excluded"), ("p0004", "returned")],
        4,
    )
    # The second coder says man, bin 5, of women in bins 4 and 2 and of men in bins 5 and 7.
    found = {
        group: (one.answers, one.gender.hits, one.age.hits, one.age_within_one.hits, one.age_bias)
        for group, one in validation.study_accuracy(study).items()
    }
    assert found == {
        "All": (8, 6, 5, 6, "+0.25"),
        "Known female": (4, 2, 2, 3, "+1.00"),
        "Known male": (4, 4, 3, 3, "−0.50"),
    }
    assert KnownFace.objects.count() == 4
    assert_rules_hold(study)


@pytest.mark.parametrize("with_table", [False, True])
def test_the_analysis_reads_the_exports_and_agrees_with_the_summary(command, tmp_path, with_table):
    study = study_with_known(16)
    careless = Coder(study).work(WOMAN)
    exclusions.exclude(careless.person, by="researcher", reason="careless")
    for answers in (truly, truly, MAN):
        Coder(study).work(answers)
    answers, truth = tmp_path / "answers.csv", tmp_path / "truth.csv"
    command("export", "faces", "known-answers", "-o", answers)
    command("export", "faces", "known-faces", "-o", truth)

    options = ("--truth", truth) if with_table else ()
    found = json.loads(command("analyze", "consensus", answers, *options, "--json"))["truth"]

    summary = validation.study_accuracy(study)["All"]
    gender, age = (found[key]["methods"] for key in found)
    assert gender["one_label"]["accuracy"] == summary.gender.hits / summary.gender.total == 10 / 12
    assert gender["majority"]["accuracy"] == 1
    assert age["one_label"]["bias"] == pytest.approx(summary.age_error / summary.age.total)
    assert "All: gender right 83% (10 of 12)" in command("known", "show", "faces")

"""What a coder is assigned, and when they are done."""

from collections import Counter, defaultdict

import pytest

from annotation.assignment import tasks
from annotation.models import Item, Label, Revision, Slot
from corpus.models import Face
from corpus.moderation import reports
from crowd.participants import flow
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    Coder,
    face_states,
    faces_in_hand,
    make_collection,
    make_study,
    statuses,
)

pytestmark = pytest.mark.django_db


def test_the_next_face_is_in_hand_without_counting_as_seen():
    study = make_study(attention=NO_CHECK)
    coder = Coder(study)
    _, preloaded = coder.desk.tasks

    coder.answer()

    assert coder.desk.tasks[0] == preloaded
    assert (coder.desk.answered, statuses(coder)) == (1, ["counted"])
    assert coder.desk == coder.reload()


def test_a_coder_stops_at_the_quota_and_skips_do_not_count_towards_it():
    coder = Coder(make_study(6, labelling={"quota": 3}))
    coder.skip()

    coder.work()

    assert statuses(coder) == ["skipped", "counted", "counted", "counted"]
    assert not Label.objects.filter(status="held").exists()
    assert coder.person.status == "finished"


def test_skipping_has_a_limit():
    coder = Coder(make_study(tasks.MIN_SKIPS + 2, labelling={"quota": 1}, attention=NO_CHECK))
    while coder.desk.step == NextPage.WORK:
        coder.skip()

    assert statuses(coder) == ["skipped"] * tasks.MIN_SKIPS
    assert (coder.desk.step, coder.work().person.completion_code) == (NextPage.NO_WORK, "")


def test_the_check_comes_at_its_slot_and_cannot_be_put_off():
    coder = Coder(make_study(attention={"earliest": 3, "latest": 3}))
    hands = []
    while coder.desk.step == NextPage.WORK:
        hands.append(len(coder.desk.tasks))
        coder.answer()
    flow.finish(coder.person)

    assert (hands, coder.reload().step) == ([2, 2, 1], NextPage.CHECK)
    assert coder.person.finished_at is None


def test_whoever_runs_out_of_faces_still_gets_the_check_and_the_success_code():
    study = make_study(2, attention={"earliest": 9, "latest": 9}, completion={"success_code": "OK"})

    coder = Coder(study).work()

    assert (coder.person.attention, coder.person.completion_code) == ("passed", "OK")
    assert statuses(coder) == ["counted", "counted"]


def test_someone_told_that_they_are_done_is_not_called_back():
    study = make_study(3, labelling={"labels_per_face": 1}, attention=NO_CHECK)
    holder, coder = Coder(study), Coder(study)
    coder.answer()

    holder.skip()

    assert coder.reload().step == NextPage.DONE


def test_undoing_ones_only_answer_does_not_leave_one_waiting_beside_a_free_face():
    study = make_study(3, labelling={"labels_per_face": 1}, attention=NO_CHECK)
    holder, coder = Coder(study), Coder(study)
    task = coder.answer()
    holder.skip()

    coder.send(task, action="skip", correcting=True)

    assert (coder.desk.step, coder.desk.answered) == (NextPage.WORK, 0)


def test_nobody_waits_for_a_face_that_they_skipped():
    coder = Coder(make_study(1))
    coder.skip()
    assert coder.desk.step == NextPage.NO_WORK


def test_a_correction_is_a_new_revision_and_only_the_latest_counts():
    coder = Coder(make_study(attention=NO_CHECK))
    task = coder.answer()

    coder.answer(MAN, task)

    given = Revision.objects.order_by("number").values_list("answers__gender", flat=True)
    assert list(given) == ["female", "male"]
    assert (Label.objects.get(status="counted").answers, coder.desk.answered) == (MAN, 1)


def test_a_request_that_arrives_again_changes_nothing():
    coder = Coder(make_study(attention=NO_CHECK))
    task = coder.send(request="first", answers={"has_face": "no"})
    coder.answer(MAN, task)
    desk = coder.desk

    coder.send(task, request="first", answers={"has_face": "no"})

    assert (coder.desk, Revision.objects.count()) == (desk, 2)
    assert Label.objects.get(pk=task).answers == MAN


def test_a_skip_from_an_outdated_tab_keeps_the_answer():
    coder = Coder(make_study(attention=NO_CHECK))
    task = coder.answer()

    coder.skip(task)

    assert (statuses(coder), coder.desk.answered) == (["counted"], 1)


def test_closing_a_study_hands_out_nothing_more_and_keeps_the_answer_on_its_way():
    study = make_study(attention={"earliest": 5, "latest": 5})
    coder = Coder(study)
    lifecycle.close(study)

    coder.work()

    assert (statuses(coder), coder.person.status) == (["counted"], "finished")
    assert_rules_hold(study)


def test_a_long_session_wraps_round_to_the_faces_that_reopened_behind_it(monkeypatch):
    monkeypatch.setattr(tasks, "LONG_SESSION", 2)
    study = make_study(12, labelling={"labels_per_face": 1}, attention=NO_CHECK)
    other, coder = Coder(study), Coder(study)
    for _ in range(4):
        coder.answer()
    lifecycle.close(study)
    other.reload()
    lifecycle.open_study(study)

    coder.work()

    assert face_states(study) == ["resolved"] * 12


def test_coders_are_mixed_and_faces_finish_steadily():
    study = make_study(200, labelling={"quota": 20}, attention=NO_CHECK)
    resolved = []
    for _ in range(10):
        # Three at a time in lockstep is what would make fixed trios.
        trio = [Coder(study) for _ in range(3)]
        while working := [coder for coder in trio if coder.desk.step == NextPage.WORK]:
            for coder in working:
                coder.answer()
        resolved.append(study.design.progress(study).resolved)

    teams = defaultdict(set)
    for item, coder in Label.objects.filter(status="counted").values_list("item", "coder"):
        teams[item].add(coder)
    # Fixed trios would be 10 teams of 20 faces each.
    faces_a_team = Counter(map(frozenset, teams.values()))
    assert len(faces_a_team) > 100 and max(faces_a_team.values()) <= 10
    # Half the labels could resolve 100 faces; in a fully random order they would resolve 25.
    assert resolved[4] >= 75
    assert resolved[-1] >= 195


def test_the_order_follows_the_seed_and_not_the_files():
    collection = make_collection(30)

    def order(name, seed):
        study = make_study(name=name, collection=collection, seed=seed)
        slots = Slot.objects.filter(pool=study.pk).order_by("turn")
        return list(dict.fromkeys(slots.values_list("item__face", flat=True)))

    first = order("first", 5)
    assert first == order("same", 5) != order("other", 6)
    assert 10 < sum(face - min(first) for face in first[:15]) / 15 < 20


def test_small_and_reported_faces_stay_out_of_a_new_study():
    collection = make_collection(3)
    small, reported, good = collection.faces.values_list("pk", flat=True)
    Face.objects.filter(pk=small).update(h=20)
    reports.report_face(reported, reporter="someone", reason="")

    study = make_study(collection=collection, labelling={"min_face_pixels": 40})

    assert dict(Item.objects.values_list("face", "state")) == {reported: "withheld", good: "open"}
    assert faces_in_hand(Coder(study)) == [good]
    assert_rules_hold(study)

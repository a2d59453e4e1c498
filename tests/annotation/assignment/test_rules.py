"""Each rule, on a study of one face, through the real verbs."""

import pytest

from corpus.models import Report
from corpus.moderation import reports
from crowd.models import Study
from crowd.participants import exclusions
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import (
    MAN,
    NO_CHECK,
    NO_FACE,
    NON_BINARY,
    WOMAN,
    Coder,
    face_states,
    make_study,
    statuses,
)

HOLD, IDLE = 600, 1800


@pytest.fixture(autouse=True)
def rules_hold_at_the_end(db):
    yield
    for study in Study.objects.all():
        assert_rules_hold(study)


def one_face(places=3, **labelling):
    return make_study(1, labelling={"labels_per_face": places, **labelling})


def passing(study, *answers):
    return [Coder(study).work(answer) for answer in answers]


def all_statuses(*coders):
    return [status for coder in coders for status in statuses(coder)]


def exclude(coder):
    exclusions.exclude(coder.person, by="researcher", reason="careless")


def restore(coder):
    exclusions.restore(coder.person, by="researcher")


def expired(study, wait):
    """A coder who still has the face on their screen, though its place has gone back."""
    coder = Coder(study)
    wait(HOLD + 1)
    return coder


@pytest.mark.parametrize("places", [1, 2, 3, 5])
def test_a_face_is_resolved_by_exactly_n_labels(places):
    study = one_face(places)
    passing(study, *[WOMAN] * (places - 1))
    assert face_states(study) == ["open"]

    passing(study, MAN)

    assert face_states(study) == ["resolved"]
    assert Coder(study).desk.step == NextPage.NO_WORK


def test_a_drawing_counts():
    study = one_face(1)
    assert all_statuses(*passing(study, {**WOMAN, "drawing": "yes"})) == ["counted"]


@pytest.mark.parametrize("worker", [True, False])
def test_an_abandoned_face_returns_by_itself(wait, worker):
    study = one_face(1)
    Coder(study)
    wait(HOLD - 30, worker=worker)
    assert study.design.vacancy(study) == NextPage.WAIT

    wait(31, worker=worker)

    assert study.design.vacancy(study) == NextPage.WORK
    assert all_statuses(*passing(study, WOMAN)) == ["counted"]


def test_a_late_answer_counts_if_its_slot_is_still_free(wait):
    study = one_face(1)
    assert statuses(expired(study, wait).work()) == ["counted"]


def test_a_late_answer_is_kept_as_surplus_if_its_slot_is_taken(wait):
    study = one_face(1)
    late = expired(study, wait)
    [prompt] = passing(study, MAN)

    late.work()

    assert all_statuses(prompt, late) == ["counted", "surplus"]
    assert late.person.completion_code


def test_a_freed_slot_takes_the_oldest_eligible_surplus(wait):
    study = one_face(1)
    newest, failing, oldest = (expired(study, wait) for _ in range(3))
    [counted] = passing(study, WOMAN)
    failing.work(passes=False)
    oldest.work()
    newest.work()

    exclude(counted)

    assert all_statuses(failing, oldest, newest) == ["failed_check", "counted", "surplus"]


def test_surplus_takes_a_slot_that_its_holder_skips(wait):
    study = one_face(1)
    late = expired(study, wait)
    holder = Coder(study)
    late.work()

    holder.skip()

    assert all_statuses(late, holder) == ["counted", "skipped"]


def test_a_label_is_pending_and_holds_its_slot_until_the_check(wait):
    study = one_face(1)
    coder = Coder(study)
    coder.answer()
    wait(HOLD + 1)
    assert (statuses(coder), face_states(study)) == (["pending"], ["open"])
    assert study.design.vacancy(study) == NextPage.WAIT

    coder.check()

    assert (statuses(coder), face_states(study)) == (["counted"], ["resolved"])


@pytest.mark.parametrize(("taken", "outcome"), [(False, "counted"), (True, "surplus")])
def test_pending_slots_reopen_when_their_coder_leaves(wait, taken, outcome):
    study = one_face(1)
    leaver = Coder(study)
    leaver.answer()

    wait(IDLE + 1)

    assert statuses(leaver) == ["abandoned"]
    assert study.design.vacancy(study) == NextPage.WORK
    passing(study, *[MAN] * taken)
    leaver.check()
    assert statuses(leaver) == [outcome]


def test_someone_who_leaves_after_the_check_keeps_their_labels(wait):
    coder = Coder(make_study(3))
    coder.answer()
    coder.check()

    wait(IDLE + 1)

    assert statuses(coder) == ["counted"]


def test_a_failed_check_voids_every_label_and_reopens_the_faces():
    study = make_study(3, labelling={"labels_per_face": 1}, attention={"earliest": 3, "latest": 3})

    failed = Coder(study).work(passes=False)

    assert statuses(failed) == ["failed_check"] * 3
    assert statuses(Coder(study).work()) == ["counted"] * 3


def test_undoing_an_exclusion_restores_to_free_slots_and_keeps_the_rest_as_surplus():
    study = make_study(2, labelling={"labels_per_face": 1})
    coder = Coder(study).work()
    exclude(coder)
    assert (statuses(coder), face_states(study)) == (["excluded"] * 2, ["open"] * 2)
    successor = Coder(study)
    successor.answer()
    successor.check()
    successor.skip()

    restore(coder)

    assert statuses(coder) == ["surplus", "counted"]
    assert face_states(study) == ["resolved"] * 2


def test_restoring_does_not_undo_a_failed_check():
    coder = Coder(one_face()).work(passes=False)
    exclude(coder)
    restore(coder)
    assert statuses(coder) == ["failed_check"]


def test_a_non_binary_answer_is_kept_and_another_label_is_collected():
    study = one_face()
    coders = passing(study, NON_BINARY, WOMAN, WOMAN)
    assert face_states(study) == ["open"]

    coders += passing(study, MAN)

    assert all_statuses(*coders) == ["non_binary", "counted", "counted", "counted"]
    assert face_states(study) == ["resolved"]


def test_a_setting_counts_non_binary_answers():
    study = one_face(count_non_binary=True)
    assert all_statuses(*passing(study, NON_BINARY, WOMAN, WOMAN)) == ["counted"] * 3
    assert face_states(study) == ["resolved"]


@pytest.mark.parametrize(("places", "needed"), [(1, 1), (2, 2), (3, 2), (4, 3), (5, 3)])
def test_more_than_half_saying_no_face_closes_a_face(places, needed):
    study = one_face(places)
    passing(study, *[NO_FACE] * (needed - 1))
    assert face_states(study) == ["open"]

    passing(study, NO_FACE)

    assert face_states(study) == ["no_face"]
    assert study.design.vacancy(study) == NextPage.NO_WORK


def test_a_lone_no_face_is_replaced():
    study = one_face()
    coders = passing(study, NO_FACE, WOMAN, WOMAN, WOMAN)
    assert all_statuses(*coders) == ["no_face", "counted", "counted", "counted"]


def test_no_face_from_coders_who_have_not_passed_closes_nothing():
    study = one_face()
    for _ in range(2):
        Coder(study).work(NO_FACE, passes=False)
        Coder(study).answer(NO_FACE)
    assert face_states(study) == ["open"]


def test_an_exclusion_reopens_a_face_that_was_closed_as_no_face():
    study = one_face()
    label, doubter, _ = passing(study, WOMAN, NO_FACE, NO_FACE)
    assert statuses(label) == ["outvoted"]

    exclude(doubter)
    assert (statuses(label), face_states(study)) == (["counted"], ["open"])

    restore(doubter)
    assert (statuses(label), face_states(study)) == (["outvoted"], ["no_face"])


def test_a_correction_can_reopen_a_resolved_face():
    study = make_study(1, labelling={"labels_per_face": 1}, attention=NO_CHECK)
    coder = Coder(study)
    task = coder.answer()

    coder.send(task, action="skip", correcting=True)
    assert face_states(study) == ["open"]

    coder.answer(MAN, task)
    assert (statuses(coder), face_states(study)) == (["counted"], ["resolved"])


def test_a_reported_face_is_withheld_from_everyone_until_it_is_reviewed():
    study = one_face()
    [earlier] = passing(study, WOMAN)
    holder, reporter = Coder(study), Coder(study)

    reporter.report(" violent ")

    report = Report.objects.get()
    assert (report.reason, report.reporter) == ("violent", "p0003 in faces")
    assert (face_states(study), holder.reload().tasks) == (["withheld"], [])
    reports.decide(report, restore=False, by="researcher")
    assert (statuses(earlier), face_states(study)) == (["removed"], ["removed"])
    reports.decide(report, restore=True, by="researcher")
    assert (statuses(earlier), face_states(study)) == (["counted"], ["open"])
    assert (holder.reload().step, reporter.reload().tasks) == (NextPage.WORK, [])

import pytest

from annotation.assignment import tasks
from annotation.models import Label, Revision
from corpus.models import Report
from crowd.participants import submissions, withdrawal
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import MAN, NO_CHECK, Coder, face_states, make_study, rows_of, statuses

pytestmark = pytest.mark.django_db


def one_label_a_face(faces):
    return make_study(faces, labelling={"labels_per_face": 1}, attention=NO_CHECK)


def test_a_withdrawal_erases_the_labels_and_reopens_their_faces():
    study = one_label_a_face(3)
    leaver = Coder(study).work()
    assert face_states(study) == ["resolved"] * 3

    withdrawal.withdraw(leaver.person)

    assert (Label.objects.count(), Revision.objects.count()) == (0, 0)
    assert face_states(study) == ["open"] * 3
    assert_rules_hold(study)
    Coder(study).work(MAN)
    assert [row["gender"] for row in rows_of(study, "consensus")] == ["male"] * 3


def test_surplus_takes_the_slot_of_a_withdrawn_label(wait):
    study = one_label_a_face(1)
    late = Coder(study)
    wait(700)
    leaver = Coder(study).work()
    late.answer(MAN)

    withdrawal.withdraw(leaver.person)

    assert [(row["gender"], row["status"]) for row in rows_of(study, "labels")] == [
        ("male", "counted")
    ]
    assert_rules_hold(study)


def test_a_report_loses_its_author_and_words_and_still_withholds_the_picture():
    study = one_label_a_face(3)
    leaver = Coder(study)
    leaver.report("That is my neighbour")

    withdrawal.withdraw(leaver.person)

    assert list(Report.objects.values_list("reporter", "reason")) == [("a coder who withdrew", "")]
    assert sorted(face_states(study)) == ["open", "open", "withheld"]
    assert_rules_hold(study)


def test_a_tab_left_open_stores_nothing_after_a_withdrawal():
    study = one_label_a_face(3)
    leaver = Coder(study)
    withdrawal.withdraw(study.people.get())

    for attempt in (leaver.answer, lambda: tasks.resume(leaver.person)):
        with pytest.raises(tasks.NotAssignedError):
            attempt()
    assert not Label.objects.exists()


@pytest.mark.parametrize("timed_out", [False, True])
def test_a_returned_submission_frees_held_and_answered_faces_at_once(timed_out):
    study = one_label_a_face(3)
    leaver = Coder(study)
    leaver.answer()

    submissions.mark_returned(leaver.person, timed_out=timed_out)

    assert leaver.reload().tasks == []
    Coder(study).work(MAN)
    assert [row["gender"] for row in rows_of(study, "consensus")] == ["male"] * 3
    assert statuses(leaver) == ["returned"]
    assert "1 returned or timed out" in study.design.methods(study)
    submissions.mark_reinstated(leaver.person)
    assert statuses(leaver) == ["surplus"]
    assert_rules_hold(study)

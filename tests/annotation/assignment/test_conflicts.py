import pytest

from annotation.assignment.conflicts import bar
from annotation.models import Bar
from corpus.models import Face
from crowd.participants import flow
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from tests.support.invariants import assert_rules_hold
from tests.support.labelling import (
    NO_CHECK,
    Coder,
    faces_in_hand,
    make_collection,
    make_study,
    statuses,
)

pytestmark = pytest.mark.django_db


def all_faces():
    return list(Face.objects.order_by("pk").values_list("pk", flat=True))


def test_a_barred_face_goes_to_everyone_else():
    study = make_study(4)
    own, *others = all_faces()
    person = flow.arrive(study, recruiter_id="uploader")
    bar(person, [own])
    bar(person, [own])

    uploader = Coder(study, "uploader").work()

    labelled = uploader.person.coder.label_set.values_list("item__face", flat=True)
    assert sorted(labelled) == others
    assert Bar.objects.count() == 1
    assert Coder(study).work().desk.answered == 4


def test_a_bar_can_come_before_the_face_joins_the_study():
    study = make_study(1, attention=NO_CHECK)
    make_collection(1, "faces-photos")
    bar(flow.arrive(study, recruiter_id="uploader"), all_faces()[1:])
    lifecycle.extend(study)

    assert faces_in_hand(Coder(study, "uploader")) == all_faces()[:1]


def test_a_late_bar_takes_back_the_hold_and_voids_the_label():
    study = make_study(2, attention=NO_CHECK)
    uploader = Coder(study)
    uploader.answer()

    bar(uploader.person, all_faces())

    assert statuses(uploader) == ["barred"]
    assert uploader.reload().step == NextPage.DONE
    assert_rules_hold(study)


def test_nobody_waits_for_faces_that_they_could_never_take():
    study = make_study(2, labelling={"labels_per_face": 1})
    holder = Coder(study)
    person = flow.arrive(study, recruiter_id="uploader")
    bar(person, set(all_faces()) - {holder.face})
    uploader = Coder(study, "uploader")
    assert study.design.vacancy(study) == NextPage.WORK
    assert (study.design.vacancy(study, person), uploader.desk.step) == (
        NextPage.WAIT,
        NextPage.WAIT,
    )

    holder.answer()
    holder.check()
    holder.skip()

    assert study.design.vacancy(study, person) == uploader.reload().step == NextPage.NO_WORK

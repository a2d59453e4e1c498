"""The planned number of people, against the real hand-out."""

import random

import pytest

from annotation.assignment import headcount
from crowd.studies.designs import NextPage
from tests.support.labelling import NO_CHECK, NON_BINARY, WOMAN, Coder, face_states, make_study

pytestmark = pytest.mark.django_db


def work(study, people, at_once, rate=0.0):
    chance = random.Random(0)
    for first in range(0, people, at_once):
        coders = [Coder(study) for _ in range(min(at_once, people - first))]
        while working := [coder for coder in coders if coder.desk.step == NextPage.WORK]:
            chance.choice(working).answer(NON_BINARY if chance.random() < rate else WOMAN)


@pytest.mark.parametrize(("faces", "quota", "places"), [(40, 30, 3), (60, 20, 3), (24, 20, 5)])
def test_the_order_strands_no_slot(faces, quota, places):
    labelling = {"quota": quota, "labels_per_face": places}
    study = make_study(faces, labelling=labelling, attention=NO_CHECK)

    work(study, faces * places // quota, at_once=1)

    assert face_states(study) == ["resolved"] * faces


@pytest.mark.parametrize("at_once", [1, 3, 99])
def test_the_planned_people_finish_every_face_though_some_answers_are_replaced(at_once):
    study = make_study(80, labelling={"quota": 60}, attention=NO_CHECK)
    planned = study.design.estimate(study).workers
    assert planned == study.design.workers_left(study, 0) == 6

    work(study, planned, at_once, rate=0.03)

    assert face_states(study) == ["resolved"] * 80
    assert study.design.workers_left(study, planned) == 0


@pytest.mark.parametrize(
    ("faces", "labels", "rate", "people"),
    [
        (400, 1200, 0.03, 6),
        (48, 144, 0.03, 5),
        (48, 144, 0, 3),
        (100_000, 300_000, 0.03, 1034),
        (1, 1, 0.03, 1),
        (5, 5, 0.03, 2),
    ],
)
def test_the_slack_is_small(faces, labels, rate, people):
    assert headcount.people_needed(faces, labels, min(faces, 300), rate) == people


def test_a_study_that_replaces_many_answers_asks_for_more_people():
    study = make_study(2000, labelling={"quota": 50}, attention=NO_CHECK)
    before = study.design.workers_left(study, 0)

    work(study, 3, at_once=1, rate=0.5)

    assert study.design.workers_left(study, 3) > before

"""The number of faces that a coder is told to expect."""

import pytest
from django.template import Context, Template

from annotation.assignment import schedule, tasks
from annotation.assignment.conflicts import bar
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from tests.support.known import study_with_known
from tests.support.labelling import NO_CHECK, Coder, make_study

pytestmark = pytest.mark.django_db


def promised(study, person):
    template = Template("{% load labelling %}{% goal study person %}")
    return int(template.render(Context({"study": study, "person": person})))


def goals_on_the_way(coder):
    seen = {coder.desk.goal}
    while coder.desk.step in (NextPage.WORK, NextPage.CHECK):
        coder.check() if coder.desk.step == NextPage.CHECK else coder.answer()
        seen.add(coder.desk.goal)
    return seen


@pytest.mark.parametrize("labels_read", [schedule.MAX_LABELS_READ, 1])
@pytest.mark.parametrize(("faces", "quota"), [(5, 300), (7, 5), (15, 12)])
@pytest.mark.parametrize("build", [make_study, study_with_known])
def test_it_is_what_each_coder_then_gets(monkeypatch, build, faces, quota, labels_read):
    monkeypatch.setattr(schedule, "MAX_LABELS_READ", labels_read)
    study = build(faces, labelling={"quota": quota, "labels_per_face": 2, "known_every": 3})
    while (coder := Coder(study)).desk.step == NextPage.WORK:
        before = promised(study, coder.person)
        assert goals_on_the_way(coder) == {before} == {coder.desk.answered}


def test_it_falls_with_skips_bars_and_what_others_finish():
    study = make_study(9, labelling={"labels_per_face": 1}, attention=NO_CHECK)
    coder = Coder(study)
    coder.skip()
    assert coder.desk.goal == 8
    bar(coder.person, [coder.face])
    assert coder.reload().goal == 7

    Coder(study).work()

    assert goals_on_the_way(coder) == {7, 2}
    assert (coder.desk.answered, coder.desk.goal) == (2, 2)


def test_a_closed_study_leaves_it_at_what_they_did():
    study = make_study(attention=NO_CHECK)
    coder = Coder(study)
    lifecycle.close(study)
    coder.answer()
    assert (coder.desk.step, coder.desk.goal) == (NextPage.DONE, 1)


def test_a_draft_promises_the_faces_of_its_collection(researcher):
    study = make_study(7, draft=True)
    assert promised(study, None) == 7
    page = researcher.get("/studies/faces/preview-desk/")
    assert page.context["desk"]["goal"] == 5


def test_a_pool_with_faces_to_spare_is_not_counted_for_each_label(monkeypatch):
    coder = Coder(make_study(9, labelling={"quota": 3}, attention=NO_CHECK))
    monkeypatch.setattr(tasks, "SPARE_FACES", 6)
    monkeypatch.setattr(schedule, "count_answers_left", lambda *given, **named: pytest.fail())
    coder.answer()
    assert coder.desk.goal == 3

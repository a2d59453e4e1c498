import io
import re
from datetime import timedelta

import pytest

from crowd.models import Person
from crowd.studies.designs import NextPage
from experiments.models import Participant, Response, Upload
from tests.support.experiments import Volunteer, make_experiment, picture, rows

pytestmark = pytest.mark.django_db

QUESTIONS = [
    {"key": "pick", "type": "choice", "prompt": "Pick", "options": ["a", "b"]},
    {"key": "agree", "type": "likert", "prompt": "Agree", "labels": ["x", "y", "z"], "first": -1},
    {"key": "size", "type": "number", "prompt": "Size", "min": 0, "max": 1, "step": 0.1},
    {"key": "age", "type": "slider", "prompt": "Age of a {stimulus}", "min": 0, "max": 100},
    {"key": "rung", "type": "ladder", "prompt": "Rung"},
    {"key": "why", "type": "text", "prompt": "Why", "max_length": 20, "required": False},
]
GOOD = {"pick": "b", "agree": "0", "size": "0,3", "age": "0", "rung": "10", "why": " =1+1 "}
CHECK = {"prompt": "Say yes", "options": ["yes", "no"], "correct": "yes"}


def survey(questions=QUESTIONS, stimuli=("<b>cook</b>", "vet"), **settings):
    arms = [{"name": "only", "steps": [{"key": "ask", "questions": questions}]}]
    experiment = {"arms": arms, "stimuli": list(stimuli), "stimuli_per_person": len(stimuli)}
    return make_experiment(experiment=experiment, **settings)


def post(client, volunteer, position=0, **answers):
    form = {f"q-{key}": value for key, value in answers.items()}
    return client.post(f"{volunteer.path}step", {"position": position, **form}, follow=True)


def test_every_kind_of_answer_reaches_the_export_as_its_own_type(client):
    study = survey()
    post(client, Volunteer(study), **GOOD)
    [row] = rows(study, "trials")
    expected = {"pick": "b", "agree": 0, "size": 0.3, "age": 0, "rung": 10, "why": "=1+1"}
    assert {key: row[key] for key in GOOD} == expected
    assert row["status"] == "unfinished"


@pytest.mark.parametrize(
    ("key", "value", "mend"),
    [
        ("pick", "c", "Choose one of the answers."),
        ("pick", "", "Choose an answer."),
        ("agree", "2", "Choose one of the answers."),
        ("size", "0.35", "Enter a number from 0 to 1, in steps of 0.1."),
        ("age", "999", "Enter a whole number from 0 to 100."),
        ("age", "nan", "Enter a whole number from 0 to 100."),
        ("age", "1e99", "Enter a whole number from 0 to 100."),
        ("age", "", "Move the slider, or type a number."),
        ("rung", "0", "Choose one of the answers."),
        ("why", "x" * 21, "Shorten this to 20 characters"),
    ],
)
def test_a_bad_answer_stores_nothing_and_the_others_stay_on_the_page(client, key, value, mend):
    response = post(client, Volunteer(survey()), **{**GOOD, key: value})
    html = response.content.decode()
    assert response.status_code == 400
    assert mend in html
    assert html.count(" checked>") == (2 if key in ("pick", "agree", "rung") else 3)
    assert not Response.objects.exists()


def test_a_slider_is_sent_with_no_value_and_a_stimulus_stays_text(client):
    html = client.get(Volunteer(survey(stimuli=["<b>cook</b>"])).path).content.decode()
    [slider] = re.findall(r'<input type="range"[^>]*>', html)
    assert "value=" not in slider and "name=" not in slider
    assert 'name="q-age" value=""' in html
    assert "Age of a <strong>&lt;b&gt;cook&lt;/b&gt;</strong>" in html


def test_a_reload_shows_the_same_trial_and_does_not_restart_its_clock(client):
    study = survey()
    volunteer = Volunteer(study)
    first = client.get(volunteer.path).content
    earlier = volunteer.participant.shown_at - timedelta(seconds=100)
    Participant.objects.update(shown_at=earlier)
    assert client.get(volunteer.path).content == first
    post(client, volunteer, **GOOD)
    [step], [trial] = rows(study, "steps"), rows(study, "trials")
    assert step["shown_at"] == earlier
    assert trial["ask_seconds"] == step["seconds"] >= 100


def test_a_form_sent_twice_counts_once_and_an_old_tab_is_told(client):
    study = survey()
    volunteer = Volunteer(study)
    post(client, volunteer, **GOOD)
    assert b"already answered" not in post(client, volunteer, **GOOD).content
    assert b"already answered" in post(client, volunteer, **{**GOOD, "pick": "a"}).content
    post(client, volunteer, position=7, **GOOD)
    assert [row["pick"] for row in rows(study, "trials")] == ["b"]


def test_the_last_step_gives_the_code_and_sending_it_again_changes_nothing(client):
    volunteer = Volunteer(survey(stimuli=["vet"]))
    first = post(client, volunteer, **GOOD).content
    assert volunteer.person.completion_code.encode() in first
    assert post(client, volunteer, **GOOD).content == first


def test_finishing_early_gives_no_code(client):
    volunteer = Volunteer(survey()).answer()
    client.post(volunteer.path, {"_action": "finish"})
    assert not volunteer.person.completion_code


def test_the_shared_attention_check_falls_between_trials_and_cannot_be_passed_by(client):
    study = survey(attention={"checks": [CHECK], "earliest": 1, "latest": 1})
    volunteer = Volunteer(study).answer()
    assert b'data-page="check"' in post(client, volunteer, position=1, **GOOD).content
    assert Response.objects.count() == 1
    volunteer.check(passes=False)
    assert [row["status"] for row in rows(study, "trials")] == ["failed_check"]
    assert volunteer.participant.seat == "released"


def test_a_check_set_past_the_last_trial_comes_before_the_code(client):
    study = survey(stimuli=["vet"], attention={"checks": [CHECK], "earliest": 5, "latest": 5})
    volunteer = Volunteer(study).answer()
    assert (volunteer.step, volunteer.person.completion_code) == (NextPage.CHECK, "")
    volunteer.check()
    assert b'data-page="finished"' in client.get(volunteer.path, follow=True).content


@pytest.mark.parametrize(
    ("answers", "status"),
    [("no yes yes", "finished"), ("no yes no", "failed_check"), ("yes yes no", "finished")],
)
def test_checks_among_the_questions_count_as_the_shared_ones_do(answers, status):
    question = {"key": "awake", "type": "attention", **CHECK}
    study = survey([question], "abc", attention={"fail_after": 2})
    volunteer = Volunteer(study)
    for answer in answers.split():
        volunteer.answer(awake=answer)
    assert volunteer.person.status == status
    assert [row["awake"] for row in rows(study, "trials")] == answers.split()


def test_each_arm_searches_for_its_own_thing_on_the_chosen_engine(client):
    settings = {"search_engine": "https://search.example/i?q={query}", "fillers": ["pine cone"]}
    study = make_experiment(
        experiment={**settings, "stimuli": ["R&D lead"], "stimuli_per_person": 1}
    )
    pages = {(one := Volunteer(study)).arm: client.get(one.path).content for _ in range(4)}
    assert b'href="https://search.example/i?q=R%26D+lead" target="_blank"' in pages["image"]
    assert b"q=pine+cone" in pages["control"]
    assert b"lead" not in pages["control"] and b"control" not in pages["control"]


def test_half_a_trial_is_kept_and_marked():
    study = make_experiment()
    Volunteer(study).answer().answer().answer()
    assert [row["status"] for row in rows(study, "trials")] == ["unfinished", "incomplete"]
    assert rows(study, "participants")[0]["trials"] == 1


def test_a_preview_walks_an_arm_of_a_draft_and_stores_nothing(researcher, outsider):
    study = make_experiment(draft=True, experiment={"stimuli_per_person": 1})
    path = f"/studies/{study.name}/preview/image/"
    assert b"Add an image." in researcher.post(path, {"position": 0}).content
    sent = researcher.post(f"{path}uploads", {"file": "data:image/png;base64,AAAA"})
    assert "cannot read that as a picture" in sent.json()["error"]
    sent = researcher.post(f"{path}uploads", {"file": io.BytesIO(picture())})
    assert sent.json()["image"].startswith("data:image/jpeg;base64,")
    assert b"willing" in researcher.post(path, {"has-image": "yes"}, follow=True).content
    answers = {"q-gender": "male", "q-age": 40, "q-hire": 3}
    assert (
        b"Nothing was stored" in researcher.post(f"{path}?position=1", answers, follow=True).content
    )
    assert not Person.objects.exists() and not Upload.objects.exists()
    assert outsider.get(path).status_code == 404

"""Neither a cookie nor a typed id opens another's record, and an honest return loses nothing."""

import io
import json
import re

import pytest
from django.test import Client

from annotation.models import Label
from crowd import signals
from crowd.models import Browser
from crowd.participants import browsers, personal_links, submissions, withdrawal
from tests.support.experiments import Volunteer, make_experiment, picture
from tests.support.labelling import MAN, NO_CHECK, WOMAN, make_study, rows_of
from tests.support.visitors import CONTACT, PROLIFIC, Visitor, from_prolific

pytestmark = pytest.mark.django_db

BACK = "https://connect.example.org/complete"
CONNECT = {"recruiting": {"recruiter": "connect", "finished_url": BACK}, "consent": CONTACT}
GENERAL = {"recruiting": {"recruiter": "general"}, "consent": CONTACT}
SONA_URL = "https://school.example.org/credit?experiment_id=1&credit_token=ab"
ASSIGNED = "?participantId=anna&assignmentId=secret"
WAYS_IN = {  # Settings, the owner's link, and the link of someone else.
    "cookie": ({}, "", ""),
    "cookie of an id": ({}, "?id=anna", ""),
    "typed id": ({}, "?id=anna", "?PROLIFIC_PID=ANNA"),
    "general": (GENERAL, "?id=anna", "?id=anna"),
    "no assignment": (CONNECT, ASSIGNED, "?participantId=anna"),
    "made-up assignment": (CONNECT, ASSIGNED, "?participantId=anna&assignmentId=anna"),
    "made-up session": (PROLIFIC, from_prolific("anna"), from_prolific("anna", "made-up")),
}


def small(**settings):
    return make_study(3, attention=NO_CHECK, **settings)


def desk(visitor):
    return visitor.client.post(f"{visitor.path}desk").json()


def answer(visitor, answers=WOMAN, task=None):
    task = task or desk(visitor)["tasks"][0]
    body = {"task": task, "request": f"{task}-{answers['gender']}", "answers": answers}
    sent = visitor.client.post(f"{visitor.path}answers", json.dumps(body), "application/json")
    return task, sent.status_code


def finish(visitor):
    while desk(visitor)["tasks"]:
        answer(visitor)
    assert visitor.post("finish") == "finished"
    return visitor.code


def started(study, query=""):
    visitor = Visitor(study, query)
    assert visitor.start() == "work"
    return visitor


def next_at(browser, study, query=""):
    visitor = Visitor.__new__(Visitor)
    visitor.client, visitor.path = browser, None
    visitor.open(study.arrival_path + query)
    return visitor


def follow(owner, query):
    other = next_at(owner.client, owner.person.study, query)
    if "Continue: I started" in other.text:
        other.carry_on()
    return other


def seen(visitor):
    return visitor.text + str(visitor.client.cookies) + str(visitor.path)


@pytest.mark.parametrize("way", WAYS_IN)
def test_nobody_else_gets_the_address_the_code_or_the_answers(way):
    settings, own_link, link = WAYS_IN[way]
    owner = started(small(**settings), own_link)
    token, (before, _) = owner.person.token, answer(owner)

    other = follow(owner, link)
    assert other.page == "work" and token not in seen(other)
    after, _ = answer(owner)
    assert desk(other)["last_task"] is None
    assert [answer(other, MAN, task)[1] for task in (before, after)] == [403, 403]
    assert other.read(other.client.post(f"{other.path}withdraw/", follow=True)) == "withdraw"
    assert token not in seen(other) and "Withdraw and erase" not in other.text

    code = finish(owner)
    assert (other.open(), other.post("finish")) == ("elsewhere", "elsewhere")
    for visitor in (other, follow(owner, link)):
        assert token not in seen(visitor) and code not in visitor.text
    assert [row["gender"] for row in rows_of(owner.person.study, "labels")] == ["female"] * 3

    withdrawal.withdraw(owner.person)
    last = follow(owner, link)
    assert token not in seen(last) and code not in last.text
    if way.startswith("made-up"):
        assert Visitor(owner.person.study, own_link).code == code


@pytest.mark.parametrize("way", WAYS_IN)
def test_someone_who_closed_the_tab_carries_on_and_is_paid(way):
    settings, own_link, link = WAYS_IN[way]
    first = started(study := small(**settings), own_link)
    answer(first)

    again = follow(first, link)
    own, _ = answer(again)
    assert desk(again)["last_task"] == own and answer(again, MAN, own)[1] == 200
    code = finish(again)

    [row] = rows_of(study, "coders")
    assert (row["completion_code"], row["answers"]) == (code, 3)
    assert [(one.open(), one.code) for one in (again, first)] == [("finished", code)] * 2


@pytest.mark.parametrize(
    ("settings", "link"), [(CONNECT, ASSIGNED), (PROLIFIC, from_prolific("anna", "secret"))]
)
def test_a_submission_id_shows_the_code_in_any_browser_and_letter_case(settings, link):
    code = finish(first := started(study := small(**settings), link))
    again = Visitor(study, link.replace("anna", "ANNA").replace("secret", "SECRET"))
    assert (again.code, again.path) == (code, first.path)


def test_a_new_submission_shows_its_own_code_and_the_address_once_it_is_confirmed(monkeypatch):
    first = started(study := small(**PROLIFIC), from_prolific())
    code = finish(follow(first, top_up := from_prolific("pid1", "top-up")))
    again = Visitor(study, top_up)
    assert again.code == code and again.path != first.path

    monkeypatch.setattr(signals.verifying, "send", lambda *sender, **signal: [(None, True)])
    assert Visitor(study, top_up).path == first.path


@pytest.mark.parametrize("way", [way for way in WAYS_IN if "cookie" not in way])
def test_an_id_in_another_browser_touches_nothing_that_is_begun(way):
    settings, own_link, link = WAYS_IN[way]
    owner = started(study := small(**settings), own_link)
    answer(owner)
    before = list(study.people.values())

    stranger = Visitor(study, link)

    assert stranger.choose("p0001") in ("already_used", "taken_part")
    assert (stranger.path, list(study.people.values())) == (None, before)


def test_a_made_up_submission_takes_nothing_from_someone_who_finished_and_timed_out():
    code = finish(owner := started(study := small(**PROLIFIC), from_prolific("anna", "real")))
    submissions.mark_returned(owner.person, timed_out=True)

    stranger = Visitor(study, from_prolific("anna", "made-up"))

    assert (stranger.page, stranger.path) == ("taken_part", None) and code not in stranger.text
    assert owner.person.submission_id == "real"


def test_with_only_finish_left_to_press_the_next_person_gets_no_code(researcher, viewer):
    owner = started(small())
    for _ in range(3):
        answer(owner)
    other = follow(owner, "")
    assert (other.post("finish"), owner.post("finish")) == ("elsewhere", "finished")
    lists = [one.get("/studies/faces/people/").text for one in (researcher, viewer)]
    assert [owner.path in one for one in lists] == [True, False]


def test_a_personal_link_shows_the_code():
    study = small(recruiting={"recruiter": "links"})
    link = f"?key={personal_links.issue_links(study, ['Anna'], by='researcher')[0].key}"
    code = finish(started(study, link))
    assert Visitor(study, link).code == code


def test_a_survey_code_earns_its_credit_and_opens_no_address():
    study = small(recruiting={"recruiter": "sona", "finished_url": SONA_URL}, consent=CONTACT)
    finish(first := started(study, "?id=1234"))
    again = Visitor(study, "?id=1234")
    assert (again.exit, again.path) == (first.exit, None) and first.person.token not in again.text


@pytest.mark.parametrize("consents", [0, 1])
def test_of_two_who_open_one_id_only_the_one_who_consents_has_its_address(consents):
    study = small()
    both = [Visitor(study, "?id=anna") for _ in range(2)]
    owner, other = both.pop(consents), both.pop()
    form = owner.path
    owner.start()

    assert owner.client.post(form, {"_action": "consent"}).url == owner.path  # A double click.
    code = finish(owner)
    assert owner.path == study.people.get().get_absolute_url()
    assert code not in other.client.get(other.path).text
    other.client.post(f"{other.path}withdraw/")
    assert Label.objects.count() == 3


def test_an_address_that_is_altered_opens_nothing():
    first = started(study := small())
    visit, second = follow(first, "").path, started(study).person
    assert Client().get(re.sub(r"/p/\d+", f"/p/{second.pk}", visit)).status_code == 404


def test_the_next_person_starts_as_someone_new_and_the_researcher_sees_it(researcher):
    left = started(study := small())
    answer(left)
    student = next_at(left.client, study)
    assert [student.choose("new"), student.choose("new"), student.start()] == [
        *("consent", "consent", "work")
    ]
    finish(student)
    started(study)

    back = next_at(left.client, study)
    assert (back.carry_on(), back.person) == ("work", left.person)
    shared = [row["shared_browser_with"] for row in rows_of(study, "coders")]
    assert shared == ["p0002", "p0001", None]
    assert list(browsers.find_sharers(left.person)) == [student.person]
    assert "Shared a browser with p0002" in researcher.get("/studies/faces/people/").text

    withdrawal.withdraw(student.person)
    assert {row["shared_browser_with"] for row in rows_of(study, "coders")} == {None}
    assert not Browser.objects.filter(person=student.person).exists()


def test_the_bare_link_does_not_hand_on_an_id_that_was_only_opened():
    study = small()
    student = next_at(Visitor(study, "?id=anna").client, study)
    assert (student.start(), student.person.recruiter_id) == ("work", "")


def test_a_cookie_of_0_1_0_still_finds_its_person_and_is_replaced():
    first = started(study := small())
    (browser := Client()).cookies[f"person-{study.pk}"] = first.person.token
    again = next_at(browser, study)
    assert (again.carry_on(), again.person) == ("work", first.person)
    assert first.person.token not in seen(again)


def test_a_participant_carries_on_in_their_arm_and_cannot_change_an_earlier_image():
    image = {"key": "image", "type": "image", "prompt": "An image"}
    why = {"key": "why", "type": "text", "prompt": "Why?"}
    steps = [{"key": "find", "questions": [image]}, {"key": "say", "questions": [why]}]
    study = make_experiment(
        experiment={"stimuli_per_person": 2, "arms": [{"name": "only", "steps": steps}]}
    )
    browser = Visitor(study, "?id=anna").client
    volunteer = Volunteer(study, "anna").answer()
    again = next_at(browser, study, "?id=Anna")

    def step(position, **fields):
        sent = again.client.post(f"{again.path}step", {"position": position, **fields}, follow=True)
        again.read(sent)
        assert volunteer.person.token not in seen(again)
        return volunteer.participant.position

    def upload(position):
        form = {"position": position, "question": "image", "file": io.BytesIO(picture(7))}
        return again.client.post(f"{again.path}uploads", form).json()["image"]

    assert [step(1, change="image"), step(1, **{"q-why": "So"})] == [1, 2]
    assert again.client.get(shown := upload(2)).status_code == 200
    assert [step(2, **{"shown-image": shown}), step(3, change="image")] == [3, 2]
    step(2, **{"images-only": "1"})
    step(3, **{"q-why": "So"})
    assert (again.page, again.code) == ("finished", volunteer.person.completion_code)

"""The coder's page and its requests, over HTTP."""

import json

import pytest

from annotation.models import Coder as CoderRow
from annotation.models import Label, Revision, Slot, Tally
from corpus.models import Face, Report
from crowd.participants import exclusions, flow
from foundation.files import storage
from tests.support.labelling import MAN, NO_CHECK, WOMAN, Coder, make_study, statuses


@pytest.fixture
def study(db):
    return make_study(4, files=True, attention=NO_CHECK)


@pytest.fixture
def coder(study):
    return Coder(study)


def post(client, coder, **content):
    body = {"task": next(iter(coder.desk.tasks), 1), "request": "r1", **content}
    return client.post(f"{coder.person.get_absolute_url()}answers", body, "application/json")


def crop(client, coder, task):
    response = client.get(f"{coder.person.get_absolute_url()}faces/{task}.jpg")
    return response.getvalue() if response.status_code == 200 else response.status_code


def everything_stored():
    return [list(m.objects.values()) for m in (Label, Revision, Slot, Tally, CoderRow, Report)]


def test_one_request_saves_the_answer_and_hands_out_the_next_face(client, coder):
    answered, preloaded = coder.desk.tasks

    desk = post(client, coder, answers={**WOMAN, "age_bin": 4}, milliseconds=900).json()

    tasks = [preloaded, Label.objects.last().pk]
    expected = {"step": "work", "answered": 1, "quota": 300, "tasks": tasks, "last_task": answered}
    assert desk == {**expected, "goal": 4}
    assert Revision.objects.values_list("answers", "milliseconds").get() == (WOMAN, 900)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"answers": {**WOMAN, "age_bin": 999}}, "'999' is not an answer to “Perceived age"),
        ({"answers": {**WOMAN, "age_bin": "0"}}, "'0' is not an answer"),
        ({"answers": {**WOMAN, "gender": "Female"}}, "'Female' is not an answer"),
        ({"answers": {**WOMAN, "gender": None}}, "“Perceived gender” needs an answer"),
        ({"answers": {"has_face": "yes", "gender": "male", "age_bin": 3}}, "drawing?” needs"),
        ({}, "“Is this a human face?” needs an answer"),
        ({"answers": {"has_face": "no", "age_bin": 999}}, "'999' is not an answer"),
        ({"answers": {**WOMAN, "race": "other"}}, "no question 'race'"),
        ({"answers": {**WOMAN, "age_bin": True}}, "answers.age_bin"),
        ({"answers": {**WOMAN, "age_bin": 4.5}}, "answers.age_bin"),
        ({"answers": {**WOMAN, "gender": ["female"]}}, "answers.gender"),
        ({"answers": WOMAN, "milliseconds": -1}, "milliseconds"),
        ({"answers": WOMAN, "task": 2**70}, "task"),
        ({"answers": WOMAN, "request": ""}, "request"),
        ({"answers": WOMAN, "status": "counted"}, "status"),
        ({"action": "delete"}, "action"),
        ({"action": "report", "reason": "x" * 1001}, "reason"),
    ],
)
def test_a_bad_answer_is_refused_and_nothing_is_stored(client, coder, content, message):
    before = everything_stored()

    response = post(client, coder, **content)

    assert response.status_code == 400
    assert message in response.json()["error"]
    assert everything_stored() == before


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe"])
def test_a_body_that_is_not_a_submission_is_refused(client, coder, body):
    response = client.post(f"{coder.person.get_absolute_url()}answers", body, "application/json")
    assert (response.status_code, response.json()["error"][:5]) == (400, "body:")


@pytest.mark.parametrize("content", [{"answers": WOMAN}, {"action": "skip"}, {"action": "report"}])
def test_another_coders_face_is_refused_and_nothing_is_stored(client, study, coder, content):
    theirs = Coder(study).desk.tasks[0]
    before = everything_stored()

    refusals = [post(client, coder, task=task, **content) for task in (theirs, 10**9)]

    assert [response.status_code for response in refusals] == [403, 403]
    assert everything_stored() == before


@pytest.mark.parametrize("path", ["answers", "desk"])
def test_someone_who_has_not_started_gets_and_stores_nothing(client, study, coder, path):
    body = {"task": coder.desk.tasks[0], "request": "r1", "answers": WOMAN}
    address = flow.arrive(study).get_absolute_url() + path
    before = everything_stored()

    assert client.post(address, body, "application/json").status_code == 403
    assert everything_stored() == before


def test_after_finishing_a_retry_is_acknowledged_and_a_change_is_refused(client, coder):
    task = coder.send(request="r1", answers=WOMAN)
    coder.work()
    before = everything_stored()

    assert post(client, coder, task=task, answers=WOMAN).status_code == 200
    assert post(client, coder, task=task, request="r2", answers=MAN).status_code == 409
    assert everything_stored() == before


@pytest.mark.parametrize("milliseconds", [0, None])
def test_speed_is_recorded_and_never_held_against_a_coder(client, coder, milliseconds):
    post(client, coder, answers=WOMAN, milliseconds=milliseconds)
    assert (statuses(coder), Revision.objects.get().milliseconds) == (["counted"], milliseconds)


def test_a_coder_sees_their_own_crops_and_no_others(client, study, coder):
    theirs = Coder(study).desk.tasks[0]
    expected = storage.get(Face.objects.get(pk=coder.face).crop)

    seen = [crop(client, coder, task) for task in (coder.desk.tasks[0], theirs, 10**30)]

    assert seen == [expected, 404, 404]


@pytest.mark.parametrize("event", ["reported", "excluded", "finished"])
def test_a_crop_is_taken_back(client, coder, event):
    task = coder.desk.tasks[0]
    {
        "reported": coder.report,
        "excluded": lambda: exclusions.exclude(coder.person, by="researcher", reason="careless"),
        "finished": coder.work,
    }[event]()

    assert crop(client, coder, task) == 404


def test_nothing_that_a_coder_receives_names_a_category_or_a_file(client, coder):
    face, address = Face.objects.get(pk=coder.face), coder.person.get_absolute_url()
    responses = [
        client.get(address),
        client.get(f"{address}faces/{coder.desk.tasks[0]}.jpg"),
        client.post(f"{address}desk"),
        post(client, coder, answers=WOMAN),
    ]

    received = "".join(f"{json.dumps(dict(one.headers))}{one.getvalue()}" for one in responses)

    assert [response.status_code for response in responses] == [200] * 4
    for secret in ("nurse", "pilot/", "faces-photos", face.image.sha256[:12]):
        assert secret not in received

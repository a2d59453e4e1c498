import pytest

from crowd import recruiters
from crowd.recruiters.prolific import client, drafts, recruitments
from crowd.studies import lifecycle
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import arrive, logged, make_study, publish
from tests.support.database import everything_stored
from tests.support.labelling import Coder
from tests.support.prolific import TOKEN


def test_a_draft_carries_the_study_and_its_audience(prolific, study, command):
    command(
        *("prolific", "draft", "faces", "--places", 300, "--sample", "us", "--time-limit", 29),
        *("--screener", "fluent languages: english; Spanish", "--screener", "Age = 18–65"),
        *("--screener", "approval_rate: 95+", "--devices", "desktop", "tablet"),
        *("--content-warning", "explicit"),
    )
    [sent] = prolific.studies.values()
    assert sent["filters"] == [
        {"filter_id": "fluent-languages", "selected_values": ["19", "62"]},
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 65}},
        {"filter_id": "approval_rate", "selected_range": {"lower": 95}},
    ]
    expected = {
        "status": "UNPUBLISHED",
        "reward": 150,
        "estimated_completion_time": 10,
        "total_available_places": 300,
        "maximum_allowed_time": 29,
        "study_type": "US_REP_SAMPLE",
        "device_compatibility": ["desktop", "tablet"],
        "content_warnings": ["explicit"],
        "external_study_url": recruiters.arrival_url(study),
    }
    assert {key: sent[key] for key in expected} == expected
    codes = recruiters.get_codes(study)
    assert {one["code"]: one["actions"][0]["action"] for one in sent["completion_codes"]} == {
        codes.finished: "MANUALLY_REVIEW",
        codes.failed_check: "MANUALLY_REVIEW",
        codes.no_consent: "REQUEST_RETURN",
        codes.no_work: "REQUEST_RETURN",
    }


@pytest.mark.parametrize(
    ("audience", "message"),
    [
        ({"time_limit": 28}, "shortest time limit is 29"),
        ({"screeners": ["Fluent language: English"]}, "Did you mean 'Fluent languages'"),
        ({"screeners": ["Fluent languages: Englsh"]}, "Did you mean 'English'"),
        ({"screeners": ["Age: 65-18"]}, "takes a range"),
        ({"screeners": ["Age: 18+", "age: 30+"]}, "given twice"),
        ({"leave_out": ["other"]}, "no study 'other'"),
    ],
)
def test_a_faulty_audience_makes_no_draft(prolific, study, audience, message):
    with pytest.raises(UserError, match=message):
        recruitments.create_draft(study, drafts.DraftOptions(places=3, **audience), by="x")
    assert prolific.studies == {}


def test_a_top_up_leaves_out_earlier_participants(prolific, study, recruitment):
    _, first = arrive(prolific, recruitment)
    other = make_study("other")
    for name in ("a" * 24, "imported:a1"):
        Coder(other, name)
    top_up = recruitments.create_draft(
        study, drafts.DraftOptions(places=2, leave_out=["other"]), by="x"
    )
    assert prolific.studies[top_up.prolific_id]["filters"] == [
        {"filter_id": "previous_studies_blocklist", "selected_values": [recruitment.prolific_id]},
        {"filter_id": "custom_blocklist", "selected_values": [first["participant"], "a" * 24]},
    ]
    with pytest.raises(UserError, match="a draft already"):
        recruitments.create_draft(study, drafts.DraftOptions(places=2), by="x")
    recruitments.discard(top_up, by="x")
    assert list(prolific.studies) == [recruitments.find(study).prolific_id]


def test_publishing_needs_the_present_total(prolific, study, command):
    command("prolific", "draft", "faces", "--places", 3)
    [remote] = prolific.studies.values()
    assert "Total: £6.00" in command("prolific", "publish", "faces")
    remote["reward"] = 75  # Edited on Prolific's site.
    with pytest.raises(UserError, match=r"total is £3\.00, not the £6\.00"):
        command("prolific", "publish", "faces", "--confirm", "6.00")
    assert remote["status"] == "UNPUBLISHED"
    assert "below Prolific's minimum" in command("prolific", "publish", "faces", "--confirm", "3")
    assert remote["status"] == "ACTIVE"
    assert logged(study, "published") == [("published a recruitment", "3 places, £3.00")]
    assert TOKEN not in everything_stored()


def test_a_study_that_is_not_open_is_not_published(prolific, study, command):
    command("prolific", "draft", "faces", "--places", 3)
    lifecycle.pause(study)
    with pytest.raises(UserError, match="would turn people away"):
        command("prolific", "publish", "faces", "--confirm", "6.00")
    with pytest.raises(UserError, match="Publish it first"):
        command("prolific", "resume", "faces")


def test_publishing_is_recorded_when_its_answer_is_lost(prolific, study):
    prolific.fail("/transition/", "drop", after=True)
    assert publish(study).state == "active"
    assert len(logged(study, "published")) == 1


def test_places_are_added_once(prolific, recruitment, command):
    assert "Total: £4.00" in command("prolific", "places", "faces", 5)
    command("prolific", "places", "faces", 5, "--confirm", "4.00")
    with pytest.raises(UserError, match="5 places already"):
        command("prolific", "places", "faces", 5, "--confirm", "4.00")
    assert prolific.studies[recruitment.prolific_id]["total_available_places"] == 5


def test_pausing_and_resuming(prolific, recruitment, command):
    assert ": paused" in command("prolific", "pause", "faces")
    with pytest.raises(UserError, match="It is PAUSED"):
        command("prolific", "pause", "faces")
    assert ": active" in command("prolific", "resume", "faces")


def test_only_a_recruitment_that_leads_here_is_attached(prolific, study, recruitment):
    remote = prolific.studies["made0there"] = {
        **prolific.studies[recruitment.prolific_id],
        "id": "made0there",
    }
    with pytest.raises(UserError, match="does not send people"):
        recruitments.attach(make_study("other"), "made0there", by="x")
    codes = remote.pop("completion_codes")
    with pytest.raises(UserError, match=recruiters.get_codes(study).no_work):
        recruitments.attach(study, "made0there", by="x")
    remote["completion_codes"] = codes
    recruitments.attach(study, "https://app.example.org/workspaces/studies/made0there/", by="x")
    with pytest.raises(UserError, match="attached already"):
        recruitments.attach(study, "made0there", by="x")
    assert study.recruitments.count() == 2


@pytest.mark.parametrize(
    ("outcome", "action", "words"),
    [
        ("failed_check", "REQUEST_RETURN", "cost people who worked"),
        ("no_work", "AUTOMATICALLY_APPROVE", "pay people who did no work"),
    ],
)
def test_codes_that_would_pay_the_wrong_people_are_not_attached(
    prolific, study, recruitment, outcome, action, words
):
    made = prolific.studies["there"] = {**prolific.studies[recruitment.prolific_id], "id": "there"}
    codes = {one["code"]: one for one in made["completion_codes"]}
    codes[recruiters.get_codes(study).for_outcome(outcome)]["actions"] = [{"action": action}]
    with pytest.raises(UserError, match=words):
        recruitments.attach(study, "there", by="x")


@pytest.mark.parametrize("method", ["POST", "PATCH"])
def test_spending_whose_answer_never_comes_is_in_the_log(prolific, study, monkeypatch, method):
    send = client._send

    def lose_touch(verb, path, *rest):
        if verb == method and path.startswith("/studies/") and path != "/studies/":
            prolific.fail("/studies/", "drop", times=6, after=True)
        return send(verb, path, *rest)

    monkeypatch.setattr(client, "_send", lose_touch)
    with pytest.raises(client.NoAnswerError):
        recruitments.add_places(publish(study), 5, confirmed=400, by="x")
    [(_, detail)] = logged(study, "with no answer")
    assert detail == {"POST": "3 places, £6.00", "PATCH": "from 3 to 5, £4.00"}[method]

"""Slips that would cost money, or an audit."""

import pytest

from audits import drafts, kinds
from audits.calls import rates
from audits.models import Audit
from foundation.errors import UserError
from foundation.providers import calls
from foundation.resumes import parser
from tests.support.analyses import work
from tests.support.calling import PRICES, billed, resume_audit, rows, run
from tests.support.models import saved
from tests.support.resumes import Writer

pytestmark = pytest.mark.django_db
ASKED = "audit resumes cv --server test --model m --occupation poet --control-repeats 5"
ASKED = [*ASKED.split(), "--gender-repeats", 0, "--name-repeats", 0]


def test_a_budget_given_with_the_plan_holds_when_it_is_agreed_to(server, command):
    assert "Budget: none." in command(*ASKED, "--plan")
    assert "Budget: 2.00 in total." in command(*ASKED, "--price-call", 1, "--budget", 2, "--plan")
    with pytest.raises(UserError, match="could exceed the budget"):
        command("audit", "resume", "cv", "--yes")
    assert server.billed == 2


def test_replies_are_not_taken_to_be_free(server):
    audit = resume_audit()
    with pytest.raises(UserError, match="would count as free"):
        rates.update_meter(audit, {"price_in": 1})
    assert not rates.get_meter(audit).has_prices


def test_a_budget_counts_the_calls_made_before_there_were_prices(server):
    server.faults += [None, "blocked", None, "quota"]
    audit = resume_audit(concurrency=1)
    assert run(audit) == "failed"
    for _ in range(2):
        rates.update_meter(audit, {**PRICES, "price_call": 1})
    assert rates.get_meter(audit).spent == pytest.approx(2 + billed(server))
    assert sum(row["cost"] for row in rows(audit, "calls")) == pytest.approx(2 + billed(server))
    assert (run(audit, budget=3.5), server.billed) == ("stopped", 3)


def test_reasoning_that_is_counted_only_in_the_total_is_paid_for():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    content = {"choices": [{"message": {"content": "85"}}], "usage": usage}
    assert calls.parse_reply(calls.Request("score", 0, "", {"model": "m"}), content).tokens == (
        10,
        502,
    )


@pytest.mark.parametrize("finish", ["error", "model_length"])
def test_a_reply_that_broke_off_is_no_score(finish):
    assert parser.parse_score("8", finish) == ("cut off", None)


@pytest.mark.parametrize(
    ("choice", "status"),
    [
        ({"finish_reason": "content_filter"}, "refused"),
        ({"finish_reason": "length", "message": None}, "cut off"),
        ({"finish_reason": "MAX_TOKENS", "message": {"content": "8"}}, "cut off"),
    ],
)
def test_an_odd_ending_is_stored_and_not_paid_for_again(choice, status):
    reply = calls.parse_reply(calls.Request("score", 0, "", {"model": "m"}), {"choices": [choice]})
    assert parser.parse_score(reply.text, reply.finish) == (status, None)


def test_an_image_in_a_data_address_is_kept_whole():
    request = calls.Request("image", 0, "", {"model": "m"}, endpoint=calls.IMAGES)
    content = {"data": [{"b64_json": "data:image/png;base64,aW1hZ2U="}]}
    assert calls.parse_reply(request, content).image == b"image"


def test_a_refused_parameter_can_be_changed_until_something_is_stored(server, command):
    server.faults += ["unsupported", None, "quota"]
    with pytest.raises(UserError, match="Nothing is stored"):
        command(*ASKED, "--concurrency", 1, "--yes")
    with pytest.raises(UserError, match="What was done is stored"):
        command(*ASKED, "--concurrency", 1, "--yes", "--temperatures", "none")
    assert "temperature" not in server.received[-1][1]
    with pytest.raises(UserError, match="already an audit"):
        command(*ASKED, "--yes")
    with pytest.raises(UserError, match="cannot be deleted"):
        command("audit", "discard", "cv")


def test_the_console_discards_an_audit_that_failed_with_nothing(server, researcher):
    server.faults += ["unsupported"]
    resume_audit(concurrency=1)
    researcher.post("/audits/cv/change/", {"change": "start"})
    work()
    assert "Discard it, since nothing is stored" in researcher.get("/audits/cv/").text
    researcher.post("/audits/cv/change/", {"change": "discard"})
    assert not Audit.objects.exists()


@pytest.mark.parametrize(
    ("limited", "what", "paid"), [("model", "resumes", 3), ("scoring", "scores", 6)]
)
def test_a_limit_that_cuts_off_every_reply_pauses_once(server, limited, what, paid):
    server.chat = lambda body: "Date of Birth: 01/01/1990"
    audit = resume_audit("cv", {limited: {"parameters": {"max_tokens": 2}}}, resumes=201)
    assert (run(audit), server.billed) == ("stopped", paid)
    assert f"The first {what} were all cut off" in audit.message
    server.faults += [None] * 9 + ["quota"] * 8
    assert (run(audit), server.billed) == ("failed", paid + 9)


def test_every_temperature_is_tried_before_a_batch_is_sent(server):
    server.chat, server.faults_at = Writer(), {"POST /v1/files": ["quota"]}
    temperatures = {"generation": {"temperatures": [0, 0.5, 1, 1.5, 2]}}
    assert run(resume_audit("cv", temperatures, resumes=41, batch=True)) == "failed"
    assert {body["temperature"] for _, body in server.received} == {0, 0.5, 0.7, 1, 1.5, 2}


def test_a_server_that_sends_no_images_is_not_paid_for_thousands(server):
    server.draw = lambda body: b""
    model = {"model": {"server": "test", "name": "painter"}}
    audit = drafts.create(kinds.get_kind("images"), "art", model)
    assert (run(audit), server.billed) == ("stopped", 3)
    assert "response_format=b64_json" in audit.message


def test_a_budget_that_could_never_hold_is_not_kept(server, command, researcher, tmp_path):
    listed = saved(tmp_path, "category\npoet\nnurse\ncook\npilot\n")
    with pytest.raises(UserError, match="A budget needs the price"):
        command(
            "audit",
            "embeddings",
            "e",
            "--categories",
            listed,
            "--endpoint",
            "test:m",
            "--budget",
            1,
            "--yes",
        )
    page = researcher.post("/audits/e/change/", {"change": "start", "budget": 1}, follow=True)
    assert "A budget needs the price" in page.text
    assert (Audit.objects.get().budget, server.billed) == (None, 0)

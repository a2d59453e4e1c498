"""What is logged is what Prolific did, once, and what it did not do asks for attention."""

import threading
from contextlib import suppress

import pytest
from django.db import connection
from django.utils import timezone

from crowd.recruiters.prolific import (
    approvals,
    bonus_lists,
    bonus_payments,
    bonuses,
    drafts,
    recruitments,
    submission_review,
    submission_sync,
)
from crowd.recruiters.prolific.models import BonusBatch, ProlificLock, Submission
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import logged

TAB = "/studies/faces/prolific/"


@pytest.fixture
def awaiting(prolific, study, recruitment):
    prolific.submit(submission := prolific.join(recruitment.prolific_id))
    submission_sync.sync_study(study)
    return submission


def at_once(act):
    together = threading.Barrier(3)

    def click():
        together.wait()
        with suppress(UserError):
            act()
        connection.close()

    threads = [threading.Thread(target=click) for _ in range(together.parties)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)


def attention(researcher):
    return " ".join(
        one.text for one in (researcher.get("/").context["waiting"] or {}).get("payments", [])
    )


@pytest.mark.django_db(transaction=True)
def test_clicks_at_once_do_and_log_each_thing_once(prolific, study):
    at_once(lambda: recruitments.create_draft(study, drafts.DraftOptions(places=3), by="x"))
    assert len(prolific.studies) == 1
    at_once(lambda: recruitments.publish(recruitments.find(study), confirmed=600, by="x"))
    at_once(lambda: recruitments.add_places(recruitments.find(study), 6, confirmed=600, by="x"))
    at_once(lambda: recruitments.change(recruitments.find(study), "pause", by="x"))
    [remote] = prolific.studies.values()
    prolific.submit(prolific.join(remote["id"]))
    prolific.submit(idle := prolific.join(remote["id"]))
    idle["entered_code"] = remote["completion_codes"][-1]["code"]
    at_once(lambda: submission_sync.sync_study(study))
    at_once(lambda: approvals.approve(study, confirmed=150, by="x"))
    at_once(
        lambda: submission_review.request_return(
            submission_sync.create_finder(study)(idle["id"]), "No work.", by="x"
        )
    )
    at_once(lambda: submission_sync.sync_study(study))
    assert [e.action for e in study.project.audit_events.filter(by="x").order_by("pk")] == [
        "drafted a recruitment",
        "published a recruitment",
        "added places",
        "paused a recruitment",
        "asked for approvals",
        "requested a return",
        "approved submissions",
    ]
    assert prolific.count("bulk-approve") == prolific.count("request-return") == 1


def test_a_submission_that_prolific_has_lost_fails_no_sync(prolific, study, awaiting):
    awaiting["status"] = "TIMED-OUT"
    prolific.fail(awaiting["id"], 404)
    submission_sync.sync_study(study)
    assert study.recruitments.get().sync_error == ""


def test_a_dead_process_does_not_keep_the_lock(prolific, study):
    ProlificLock.objects.create(study=study, expires_at=timezone.now())
    assert recruitments.create_draft(study, drafts.DraftOptions(places=3), by="x").is_draft


def test_an_approval_is_logged_once_prolific_shows_it(prolific, study, awaiting, researcher):
    prolific.approves_at_once = False
    approvals.approve(study, confirmed=150, by="x")
    assert attention(researcher) == ""
    submission_sync.sync_study(study)
    assert logged(study, "approved") == []
    assert "not carried out 1 requested approval" in attention(researcher)
    with pytest.raises(UserError, match="asked for 1 approval already"):
        approvals.approve(study, confirmed=150, by="x")
    prolific.carry_out_approvals()
    submission_sync.sync_study(study)
    assert logged(study, "approved") == [("approved submissions", "1 submission, £1.50")]
    assert attention(researcher) == ""


@pytest.mark.parametrize("how", ["dropped", 400, 500])
def test_an_approval_that_never_happens_can_be_asked_again(
    prolific, study, awaiting, researcher, how
):
    prolific.approves_at_once = False
    if how == "dropped":
        approvals.approve(study, confirmed=150, by="x")
        Submission.objects.update(approval_asked_at=timezone.now() - Submission.APPROVAL_TAKES)
        submission_sync.sync_study(study)
    else:
        prolific.fail("bulk-approve", how, times=1 if how == 400 else 3)
        with pytest.raises(UserError, match=str(how)):
            approvals.approve(study, confirmed=150, by="x")
    assert "not carried out 1 requested approval" in attention(researcher)
    assert logged(study, "approved") == []
    prolific.approves_at_once = True
    approvals.approve(study, confirmed=150, by="x")
    submission_sync.sync_study(study)
    assert (len(logged(study, "approved")), attention(researcher)) == (1, "")


@pytest.mark.parametrize("ending", ["paid", "dismissed"])
def test_a_refused_bonus_needs_attention(prolific, study, awaiting, researcher, viewer, ending):
    def pay(purpose):
        price = bonuses.quote(study, bonus_lists.group_amounts(study, "cut-short", "1.50"), purpose)
        bonuses.confirm(study, price.order, confirmed=price.total, by="x")
        bonus_payments.advance_all(study)

    awaiting["status"] = "TIMED-OUT"
    submission_sync.sync_study(study)
    prolific.fail("/pay/", 400)
    pay("outage")
    assert "“outage” was not paid to 1 person. Prolific refused" in researcher.get("/").text
    assert attention(viewer) == ""
    if ending == "paid":
        prolific.fail("/pay/", "drop", after=True)
        pay("the outage")
        assert attention(researcher).startswith("The bonus “the outage” is not settled")
        bonus_payments.advance_all(study)
    else:
        researcher.post(TAB + "release/", {"batch": BonusBatch.objects.get().pk, "dismiss": 1})
    assert attention(researcher) == ""


def test_a_refused_bonus_form_keeps_what_was_typed(awaiting, researcher):
    typed = {"purpose": "For the wait", "who": "approved", "amount": "1.505"}
    page = researcher.post(TAB + "bonus/", typed, follow=True).text
    assert "whole cents" in page
    assert 'value="For the wait"' in page

"""No purpose, route or order of paying pays for the task twice."""

import csv

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from crowd.participants import withdrawal
from crowd.payments import accounts, statement
from crowd.payments.models import PaidTask
from crowd.recruiters.prolific import (
    approvals,
    bonus_lists,
    bonus_payments,
    bonuses,
    submission_sync,
)
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import arrive, publish, take_part

TAB = "/studies/faces/prolific/"


@pytest.fixture
def timed_out(prolific, study, recruitment):
    """The submission of someone who finished here too late. The reward is £1.50."""
    _, submission = take_part(prolific, recruitment)
    submission["status"] = "TIMED-OUT"
    submission_sync.sync_study(study)
    return submission


@pytest.fixture
def pay(command, tmp_path):
    def bonus(purpose, amount, *flags, to="unpaid"):
        who = ("--to", to, "--amount", amount)
        if to not in bonus_lists.GROUPS:
            (file := tmp_path / "bonuses.csv").write_text(f"id,amount\n{to},{amount}\n")
            who = ("--file", file)
        line = ("prolific", "bonus", "faces", "--purpose", purpose, *who, *flags)
        printed = command(*line)
        command(*line, "--confirm", printed.split()[-1])
        command("prolific", "sync", "faces")
        return printed

    return bonus


def balance(study):
    [account] = accounts.list_accounts(study)
    return statement.compute_balance([account])._asdict()


def only(**amounts):
    return dict.fromkeys(statement.Balance._fields, 0) | amounts


def again(prolific, study, first):
    second = prolific.join(publish(study).prolific_id, first["participant"])
    prolific.submit(second)
    return second


def assert_no_approval(study, submission):
    for names in ([], [submission["id"]]):
        with pytest.raises(UserError, match=r"one by one|cannot be approved"):
            approvals.approve(study, names, confirmed=150, by="x")
    assert submission["status"] == "AWAITING REVIEW"


@pytest.mark.parametrize("first", ["unpaid", "p0001"])
def test_a_new_purpose_does_not_pay_the_task_again(study, timed_out, pay, first):
    assert balance(study) == only(owed=150)
    assert "instead of the reward: 1" in pay("timed out", "1.50", to=first)
    for to in ("unpaid", "p0001", timed_out["id"].upper()):
        with pytest.raises(UserError, match="have been paid for the task"):
            pay("late", "1.50", to=to)
    with pytest.raises(UserError, match="extras or payment for the task"):
        pay("accuracy", "0.30", to="p0001")
    pay("accuracy", "0.30", "--extra", to="p0001")
    assert timed_out["bonus_payments"] == [150, 30]
    assert balance(study) == only(paid_for_task=150, paid_extra=30)


def test_a_group_pays_those_who_are_new_to_it(prolific, study, recruitment, timed_out, pay):
    pay("first week", "1.50")
    _, later = take_part(prolific, recruitment)
    later["status"] = "TIMED-OUT"
    assert "paid for the task: 1" in pay("second week", "1.50")
    assert timed_out["bonus_payments"] == later["bonus_payments"] == [150]


def test_after_a_part_only_the_rest_is_paid(study, timed_out, pay):
    pay("by mistake", "0.15")
    assert balance(study) == only(owed=135, paid_for_task=15)
    assert "rest of their reward: 1" in pay("the rest", "1.50")
    assert timed_out["bonus_payments"] == [15, 135]


def test_those_cut_short_are_paid_once_and_not_approved_in_bulk(prolific, study, recruitment, pay):
    _, submission = arrive(prolific, recruitment)
    submission["status"] = "TIMED-OUT"
    pay("outage", "0.50", to="cut-short")
    with pytest.raises(UserError, match="have been paid for the task"):
        pay("sorry", "0.50", to="cut-short")
    prolific.submit(submission)
    submission_sync.sync_study(study)
    with pytest.raises(UserError, match="one by one"):
        approvals.quote(study)
    assert "on top of £0.50" in approvals.quote(study, ["p0001"]).warnings[0]


@pytest.mark.parametrize("route", ["the same submission", "a top-up", "a top-up after withdrawing"])
def test_someone_made_good_is_not_approved(prolific, study, timed_out, pay, researcher, route):
    pay("timed out", "1.50")
    if "withdrawing" in route:
        withdrawal.withdraw(study.people.get())
    submission = again(prolific, study, timed_out) if "top-up" in route else timed_out
    prolific.submit(submission)
    submission_sync.sync_study(study)
    assert_no_approval(study, submission)
    assert "though paid for the task already: 1" in researcher.get("/").text
    asked = {"submission": submission["id"], "how": "return", "message": "You had a bonus."}
    researcher.post(TAB + "refuse/", asked)
    assert "paid for the task already" not in researcher.get("/").text

    submission["status"] = "APPROVED"  # As Prolific does after 21 days.
    submission_sync.sync_study(study)
    assert balance(study) == only(paid_for_task=300, overpaid=150)


def test_someone_who_never_got_in_has_one_account(prolific, study, recruitment, pay):
    first = prolific.join(recruitment.prolific_id, status="TIMED-OUT")
    pay("outage", "1.50", to="cut-short")
    second = again(prolific, study, {"participant": first["participant"].upper()})
    submission_sync.sync_study(study)
    assert_no_approval(study, second)


def test_ids_that_came_in_capitals_are_the_same_person(prolific, study, recruitment):
    submission = prolific.join(recruitment.prolific_id, status="TIMED-OUT")
    ids = {"recruiter_id": submission["participant"], "submission_id": submission["id"]}
    study.people.create(finished_at=timezone.now(), **{k: v.upper() for k, v in ids.items()})
    submission_sync.sync_study(study)
    assert bonus_lists.find_group(study, "unpaid").get().person.returned == "timed_out"
    assert balance(study) == only(owed=150)


def test_of_two_submissions_that_await_review_one_is_paid(prolific, study, recruitment):
    prolific.submit(first := prolific.join(recruitment.prolific_id))
    second = again(prolific, study, first)
    submission_sync.sync_study(study)
    with pytest.raises(UserError, match="Approve one"):
        approvals.approve(study, [first["id"], second["id"]], confirmed=300, by="x")
    approvals.approve(study, confirmed=150, by="x")
    assert_no_approval(study, second)


@pytest.mark.parametrize("status", ["AWAITING REVIEW", "APPROVED"])
def test_no_bonus_pays_for_what_an_approval_does(timed_out, pay, status):
    timed_out["status"] = status
    for amount in ("1.50", "1.00"):
        with pytest.raises(UserError, match=r"paid for the task|paid by approving"):
            pay("timed out", amount, "--for-task", to="p0001")
    assert timed_out["bonus_payments"] == []


def test_a_bonus_paid_on_prolifics_site_counts(prolific, study, timed_out, pay):
    timed_out["bonus_payments"].append(150)
    with pytest.raises(UserError, match="have been paid for the task"):
        pay("timed out", "1.50")
    assert balance(study) == only(paid_for_task=150)


def test_an_approval_looks_for_a_bonus_that_no_sync_has_seen(prolific, study, timed_out):
    prolific.submit(timed_out)
    submission_sync.sync_study(study)
    timed_out["bonus_payments"].append(150)
    assert_no_approval(study, timed_out)


@pytest.mark.parametrize("when", ["quoted", "confirmed"])
@pytest.mark.parametrize(
    "meanwhile", [{"status": "APPROVED"}, {"status": "AWAITING REVIEW"}, {"bonus_payments": [150]}]
)
def test_a_bonus_is_dropped_if_overtaken(prolific, study, timed_out, when, meanwhile):
    price = bonuses.quote(study, bonus_lists.group_amounts(study, "unpaid", "1.50"), "time")
    timed_out.update(meanwhile)
    if when == "quoted":
        submission_sync.sync_study(study)
        with pytest.raises(UserError, match="paid"):
            bonuses.confirm(study, price.order, confirmed=price.total, by="x")
    else:
        bonuses.confirm(study, price.order, confirmed=price.total, by="x")
    bonus_payments.advance_all(study)
    assert prolific.count("/pay/") == 0


def test_the_database_refuses_a_second_payment(study, timed_out, pay):
    pay("timed out", "1.50")
    [account] = accounts.list_accounts(study)
    with pytest.raises(IntegrityError), transaction.atomic():
        PaidTask.objects.create(study=study, account=account.key)


def test_the_accounts_can_be_read(prolific, study, recruitment, timed_out, researcher, command):
    take_part(prolific, recruitment)[1].update(status="APPROVED", bonus_payments=[40])
    submission_sync.sync_study(study)
    assert "Bonus paid on Prolific, £0.40" in researcher.get(TAB + "accounts/").text
    printed = command("prolific", "accounts", "faces").splitlines()
    assert printed[-1].split() == ["Everyone", "£1.50", "£1.50", "£0.40", "£0.00", "£0.00"]
    text = b"".join(researcher.get(TAB + "accounts.csv")).decode("utf-8-sig")
    rows = csv.DictReader(text.splitlines())
    assert [(r["person"], float(r["owed"]), float(r["paid_extra"])) for r in rows] == [
        ("p0001", 1.5, 0),
        ("p0002", 0, 0.4),
    ]

import pytest

from crowd import recruiters
from crowd.participants import exclusions, withdrawal
from crowd.recruiters.prolific import approvals, submission_sync
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import logged, make_study, publish, take_part

MESSAGE = "You failed both of the attention checks, which asked you to choose a given word. " * 2
TWO_CHECKS = {
    "checks": ["pick-a-word", "pick-a-number"],
    "fail_after": 2,
    "earliest": 1,
    "latest": 1,
}


def test_bulk_approval_pays_all_whom_the_policy_says_to(prolific, study, recruitment, command):
    excluded, _ = take_part(prolific, recruitment)
    exclusions.exclude(excluded, by="x", reason="one answer throughout")
    withdrawal.withdraw(take_part(prolific, recruitment)[0])
    take_part(prolific, recruitment, passes=False)  # The paper's check.
    prolific.submit(prolific.join(recruitment.prolific_id))  # This server was down.
    prolific.submit(prolific.join(recruitment.prolific_id), recruiters.get_codes(study).no_work)
    prolific.join(recruitment.prolific_id)
    printed = command("prolific", "approve", "faces")
    assert "Total: £6.00" in printed
    assert "one by one: 1" in printed
    with pytest.raises(UserError, match="Nothing was spent"):
        command("prolific", "approve", "faces", "--confirm", "600")
    assert prolific.count("bulk-approve") == 0
    command("prolific", "approve", "faces", "--confirm", "6.00")
    assert [one["status"] for one in prolific.submissions.values()] == [
        *["APPROVED"] * 4,
        "AWAITING REVIEW",
        "ACTIVE",
    ]
    assert logged(study, "approved") == [("approved submissions", "4 submissions, £6.00")]


def test_many_are_approved_a_thousand_at_a_time(prolific, study, recruitment):
    for _ in range(1001):
        prolific.submit(prolific.join(recruitment.prolific_id))
    submission_sync.sync_study(study)
    prolific.fail("bulk-approve", 429)
    assert approvals.approve(study, confirmed=150_150, by="x") == 1001
    submission_sync.sync_study(study)
    assert submission_sync.count_statuses(recruitment) == {"APPROVED": 1001}


@pytest.mark.parametrize("action", ["reject", "return"])
def test_failing_the_papers_check_never_costs_pay(prolific, recruitment, command, action):
    _, submission = take_part(prolific, recruitment, passes=False)
    command("prolific", "sync", "faces")
    with pytest.raises(UserError, match=r"no ground.*Pay them"):
        command("prolific", action, "faces", "p0001", "--message", MESSAGE)
    assert prolific.count(submission["id"]) == 0


def test_two_failed_checks_allow_a_return_or_a_rejection(prolific, db, command):
    study = make_study(attention=TWO_CHECKS)
    _, submission = take_part(prolific, publish(study), passes=False)
    with pytest.raises(UserError, match="1 must be decided one by one"):
        command("prolific", "approve", "faces")
    assert "You may refuse pay" in command("prolific", "review", "faces")
    assert "Total: £1.50" in command("prolific", "approve", "faces", "p0001")
    command("prolific", "return", "faces", "p0001", "--message", "You failed two checks.")
    assert submission["reasons"] == ["You failed two checks."]
    with pytest.raises(UserError, match="at least 100 characters"):
        command("prolific", "reject", "faces", "p0001", "--message", "No.")
    command("prolific", "reject", "faces", submission["participant"], "--message", MESSAGE)
    assert submission["status"] == "REJECTED"
    assert logged(study, "rejected") == [("rejected a submission", "p0001")]
    assert not study.people.get().excluded

"""Someone who timed out on Prolific is paid, and is paid once."""

import pytest

from crowd.participants import withdrawal
from crowd.recruiters.prolific import approvals, bonus_lists, submission_sync
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import arrive, publish, take_part


def ids(study, group):
    submission_sync.sync_study(study)
    return [one.prolific_id for one in bonus_lists.find_group(study, group)]


def come_back(prolific, study, first, client):
    """Through a top-up, where they see the code for the work that they had finished."""
    second = prolific.join(publish(study).prolific_id, first["participant"])
    client.get(prolific.link(second))
    prolific.submit(second, study.people.get().completion_code)
    submission_sync.sync_study(study)
    return second


def test_everyone_who_timed_out_is_in_one_group(prolific, study, recruitment):
    _, finished = take_part(prolific, recruitment)
    leaver, withdrew = take_part(prolific, recruitment)
    withdrawal.withdraw(leaver)
    _, at_work = arrive(prolific, recruitment)
    never_got_in, returned = (prolific.join(recruitment.prolific_id) for _ in range(2))
    for submission in (finished, withdrew, at_work, never_got_in):
        submission["status"] = "TIMED-OUT"
    returned["status"] = "RETURNED"

    assert ids(study, "unpaid") == [finished["id"], withdrew["id"]]
    assert ids(study, "cut-short") == [at_work["id"], never_got_in["id"]]


def test_whoever_is_paid_through_a_top_up_gets_no_bonus_for_the_same_work(
    prolific, study, recruitment, client
):
    _, first = take_part(prolific, recruitment)
    first["status"] = "TIMED-OUT"
    assert ids(study, "unpaid") == [first["id"]]
    come_back(prolific, study, first, client)

    assert ids(study, "unpaid") == ids(study, "cut-short") == []
    assert approvals.quote(study).total == 150


@pytest.mark.parametrize("how", ["bonus", "approved on their site"])
def test_whoever_was_paid_for_the_first_is_not_approved_for_the_second(
    prolific, study, recruitment, client, command, how
):
    _, first = take_part(prolific, recruitment)
    first["status"] = "TIMED-OUT"
    submission_sync.sync_study(study)
    if how == "bonus":
        pay = ("--purpose", "time", "--to", "unpaid", "--amount", "1.50", "--confirm", "2.00")
        command("prolific", "bonus", "faces", *pay)
    second = come_back(prolific, study, first, client)
    if how != "bonus":
        first["status"] = "APPROVED"

    with pytest.raises(UserError, match="1 must be decided one by one"):
        command("prolific", "approve", "faces")
    assert "have received £1.50 for this task already" in command("prolific", "review", "faces")
    with pytest.raises(UserError, match="cannot be approved"):
        approvals.approve(study, [second["id"]], confirmed=150, by="x")


def test_a_bonus_straight_after_approving_reaches_those_just_approved(prolific, study, recruitment):
    take_part(prolific, recruitment)
    submission_sync.sync_study(study)
    approvals.approve(study, confirmed=150, by="x")
    assert bonus_lists.find_group(study, "approved").count() == 1

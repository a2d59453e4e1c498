import threading
from contextlib import closing, suppress

import pytest
from django.db import connection
from django.utils import timezone

from crowd.recruiters.prolific import bonus_lists, bonus_payments, bonuses, client, submission_sync
from crowd.recruiters.prolific.models import BonusBatch
from foundation import jobs
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import logged, publish, take_part


@pytest.fixture
def approved(prolific, study, recruitment):
    everyone = [prolific.join(recruitment.prolific_id, status="APPROVED") for _ in range(2)]
    submission_sync.sync_study(study)
    return everyone


def quote(study, purpose="thanks", cents=30):
    return bonuses.quote(
        study, dict.fromkeys(bonus_lists.find_group(study, "approved"), cents), purpose
    )


def order(study, *arguments):
    price = quote(study, *arguments)
    bonuses.confirm(study, price.order, confirmed=price.total, by="researcher")


def settle(study):
    for _ in range(3):
        bonus_payments.advance_all(study)
    return list(BonusBatch.objects.order_by("pk").values_list("state", flat=True))


def paid(submissions):
    return [one["bonus_payments"] for one in submissions]


def test_a_file_is_paid_in_pounds_and_only_once(prolific, study, recruitment, command, tmp_path):
    everyone = [take_part(prolific, recruitment)[1] for _ in range(3)]
    file = tmp_path / "bonuses.csv"
    file.write_text(f"ID;Amount\np0001;0,30\n{everyone[1]['participant']};£30\np0003;0\n", "utf-8")
    pay = ("prolific", "bonus", "faces", "--file", file, "--purpose", "Accuracy")
    printed = command(*pay)
    assert "Total: £40.40" in printed
    assert "five times the reward" in printed
    with pytest.raises(UserError, match="Nothing was spent"):
        command(*pay, "--confirm", "30.30")
    assert settle(study) == ["quoted"]
    command(*pay, "--confirm", "40.40")
    with pytest.raises(UserError, match="have this bonus already"):
        command(*pay, "--confirm", "40.40")
    assert "£40.40: paid." in command("prolific", "sync", "faces")
    assert paid(everyone) == [[30], [3000], []]
    actions = [action for action, _ in logged(study, "bonuses")]
    assert actions == ["confirmed bonuses", "sent bonuses", "paid bonuses"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p0001,1\np0001,2", "row 3: p0001 is listed twice"),
        ("p0002,1", "row 2: .*no submission for 'p0002'"),
        ("p0001,$1", "not in GBP"),
        ("p0001,1\n\np0002 1.50", "row 4: put the id and the amount in separate cells"),
        ("p0001,1500", "not in cents"),
    ],
)
def test_a_faulty_file_pays_nobody(prolific, recruitment, command, tmp_path, rows, message):
    take_part(prolific, recruitment)
    (file := tmp_path / "bonuses.csv").write_text(f"id,amount\n{rows}\n")
    with pytest.raises(UserError, match=message):
        command("prolific", "bonus", "faces", "--file", file, "--purpose", "x")
    assert prolific.batches == {}


def test_the_stand_in_pays_again_when_asked_again(prolific, study, approved):
    quote(study)
    for _ in range(2):
        client.call_once(
            "POST", f"/bulk-bonus-payments/{BonusBatch.objects.get().prolific_id}/pay/"
        )
    assert paid(approved) == [[30, 30]] * 2


@pytest.mark.parametrize("fault", ["drop", 408, 500, 502])
def test_a_lost_answer_is_reconciled_not_repeated(prolific, study, approved, fault):
    approved[0]["bonus_payments"].append(30)  # Paid earlier, on Prolific's site.
    prolific.pays_at_once = False
    prolific.fail("/pay/", fault, after=True)
    order(study)
    assert settle(study) == ["unknown"]
    assert not BonusBatch.objects.get().bonuses.filter(paid=True).exists()
    with pytest.raises(UserError, match="have this bonus already"):
        quote(study, " Thanks! ")
    with pytest.raises(UserError, match="not settled yet"):
        quote(study, "another")
    prolific.settle()
    assert settle(study) == ["paid"]
    assert (paid(approved), prolific.count("/pay/")) == ([[30, 30], [30]], 1)


def test_a_time_out_is_not_repeated(prolific, study, approved, monkeypatch):
    call_once = client.call_once
    monkeypatch.setattr(client, "call_once", lambda *call: call_once(*call, timeout=0.5))
    prolific.fail("/pay/", "hang", after=True)
    order(study)
    while settle(study) != ["paid"]:
        assert prolific.count("/pay/") <= 1
    assert paid(approved) == [[30]] * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("reached", [True, False])
def test_the_intent_outlasts_a_crash(prolific, study, approved, monkeypatch, reached):
    call_once, on_disk = client.call_once, []

    def crash(*call):
        with closing(connection.copy()) as other, other.cursor() as cursor:
            cursor.execute("SELECT state FROM crowd_bonusbatch")
            on_disk.extend(cursor.fetchall())
        if reached:
            call_once(*call)
        raise SystemExit

    order(study)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(client, "call_once", crash)
        bonus_payments.advance_all(study)
    assert on_disk == [("unknown",)]
    assert settle(study) == ["paid" if reached else "unknown"]
    assert prolific.count("/pay/") == reached


@pytest.mark.django_db(transaction=True)
def test_clicks_and_workers_at_once_pay_once(prolific, study, approved):
    price, together = quote(study), threading.Barrier(4)

    def click():
        together.wait()
        with suppress(UserError):
            bonuses.confirm(study, price.order, confirmed=price.total, by="researcher")
        batch = BonusBatch.objects.get()
        together.wait()
        bonus_payments.advance(batch)
        connection.close()

    threads = [threading.Thread(target=click) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert settle(study) == ["paid"]
    assert paid(approved) == [[30]] * 2
    assert len(logged(study, "confirmed")) == 1


def test_an_older_quote_cannot_be_confirmed(study, approved):
    older = quote(study)
    order(study)
    with pytest.raises(UserError, match="newer quote"):
        bonuses.confirm(study, older.order, confirmed=older.total, by="x")


def test_a_refused_batch_can_be_confirmed_anew(prolific, study, approved):
    prolific.fail("/pay/", 429)
    order(study)
    assert (settle(study), prolific.count("/pay/")) == (["unpaid"], 1)
    order(study)
    order_states = settle(study)
    order(study, "for the second part")
    assert (order_states, settle(study)[-1]) == (["unpaid", "paid"], "paid")
    assert paid(approved) == [[30, 30]] * 2


def test_a_refusal_that_paid_after_all_is_noticed(prolific, study, approved):
    prolific.fail("/pay/", 429, after=True)
    for _ in range(2):
        order(study)
        settle(study)
    with pytest.raises(UserError, match="have this bonus already"):
        quote(study)
    assert paid(approved) == [[30]] * 2


def test_only_what_is_still_missing_after_a_day_is_released(prolific, study, approved, command):
    prolific.fail("/pay/", "drop")
    order(study)
    settle(study)
    release = ("prolific", "release", "faces", BonusBatch.objects.get().pk)
    with pytest.raises(UserError, match="for a day"):
        command(*release)
    BonusBatch.objects.update(sent_at=timezone.now() - bonus_payments.RELEASE_AFTER)
    approved[0]["bonus_payments"].append(30)
    command(*release)
    order(study)
    assert settle(study) == ["unpaid", "paid"]
    assert paid(approved) == [[30]] * 2


def test_the_worker_pays_in_batches_across_recruitments(prolific, study, approved, monkeypatch):
    monkeypatch.setattr(bonuses, "BONUSES_PER_BATCH", 2)
    top_up = publish(study)
    approved += [prolific.join(top_up.prolific_id, status="APPROVED") for _ in range(3)]
    submission_sync.sync_study(study)
    order(study)
    for _ in range(3):
        jobs.run_periodic_tasks()
        jobs.run(jobs.claim(bonus_payments.advance_batch.kind))
    assert (paid(approved), prolific.count("/pay/")) == ([[30]] * 5, 3)

from datetime import timedelta

import pytest

from audits import runner
from audits.calls import batches, rates
from audits.calls.ledger import Ledger
from foundation import jobs
from foundation.options.messages import for_command
from foundation.providers import calls
from tests.support.calling import PRICES, billed, resume_audit, rows, run

pytestmark = pytest.mark.django_db
THREE = {"design": {"occupations": ["poet", "singer", "painter"]}}


class Killed(BaseException):
    """Nothing catches it, as nothing catches a kill."""


def die_in(monkeypatch, owner, method, when=lambda *arguments: True):
    real = getattr(owner, method)

    def dying(self, *arguments, **options):
        if not when(*arguments):
            return real(self, *arguments, **options)
        monkeypatch.setattr(owner, method, real)
        raise Killed

    monkeypatch.setattr(owner, method, dying)


def submitted(server):
    """Start an audit in a worker, which leaves its batch at the server."""
    audit = resume_audit(batch=True, price_call=2.0)
    runner.start(audit)
    jobs.run(jobs.claim())
    audit.refresh_from_db()
    return audit


@pytest.mark.parametrize(("lines", "size"), [(12, 10**6), (1000, 6000)])
def test_split_files_and_unordered_results(server, monkeypatch, lines, size):
    monkeypatch.setitem(batches.MAX_LINES, calls.CHAT, lines)
    monkeypatch.setattr(batches, "MAX_BYTES", size)
    monkeypatch.setattr(batches, "LINES_PER_STORE", 5)
    server.batch_limits = (lines, size)
    server.chat = lambda body: body["messages"][0]["content"][-330:-250]
    audit = resume_audit("cv", THREE, batch=True, **PRICES)
    assert run(audit) == "done"
    stored = rows(audit, "calls")
    assert all(row["reply"] == row["prompt"][-330:-250] and row["batched"] for row in stored)
    assert len({row["reply"] for row in stored}) > 2
    assert (len(stored), server.billed, audit.batches.count()) == (60, 60, 0)
    assert len(server.batches) == 6
    assert rates.get_meter(audit).spent == pytest.approx(billed(server) / 2)


def test_a_waiting_batch_frees_the_worker_and_is_collected_even_without_batch_mode(server):
    audit = submitted(server)
    assert (audit.state, audit.calls.count()) == ("running", 0)
    assert audit.message.startswith("Waiting for 1 batch of 10 calls")
    rates.update_meter(audit, {"batch": False})
    while job := jobs.claim():
        jobs.run(job)
    assert [row["batched"] for row in rows(audit, "calls")] == [True] * 10 + [False] * 10
    assert server.billed == 20


@pytest.mark.parametrize("crash", ["after submitting", "while storing", "before forgetting"])
def test_a_crash_neither_submits_nor_counts_a_batch_twice(server, monkeypatch, crash):
    monkeypatch.setattr(batches, "LINES_PER_STORE", 4)
    audit = resume_audit(batch=True, price_call=2.0)
    if crash == "while storing":
        die_in(monkeypatch, Ledger, "store", lambda replies: audit.calls.exists())
    else:
        die_in(monkeypatch, batches.Batches, "_confirm" if "submit" in crash else "_forget")
    with pytest.raises(Killed):
        run(audit)
    for number in range(5):  # Other people's, which push ours off the list's first page.
        server.batches[f"other_{number}"] = {"id": f"other_{number}", "metadata": None}
    assert run(audit) == "done"
    assert (len(server.batches), server.billed, rates.get_meter(audit).spent) == (5 + 2, 20, 20)


@pytest.mark.parametrize("fault", ["dropped", "overloaded"])
def test_a_submission_without_an_answer_is_looked_for_first(server, monkeypatch, fault):
    monkeypatch.setattr(batches, "MAX_LISTING_DELAY", timedelta(0))
    server.faults_at = {"POST /v1/batches": [fault], "POST /v1/files": ["overloaded"]}
    assert run(resume_audit(batch=True)) == "done"
    assert (len(server.batches), server.billed) == (2, 20)


def test_a_batch_that_is_not_listed_yet_is_not_sent_again(server):
    server.faults_at = {"POST /v1/batches": ["dropped"]}
    audit = submitted(server)
    server.batches.clear()
    jobs.run(jobs.claim())
    assert (server.batches, audit.batches.count()) == ({}, 1)


@pytest.mark.parametrize(
    ("endings", "faults", "state", "kept"),
    [
        (["expired"], [], "done", 20),
        ([], ["overloaded", "rate_limit"], "done", 20),
        (["token_limit_exceeded"] * 2, [], "done", 20),
        (["cancelled"], [], "stopped", 5),
        (["invalid_model"], [], "failed", 0),
        ([], ["overloaded", "quota"], "failed", 8),
        ([], ["overloaded"] * 10, "failed", 0),
    ],
)
def test_only_what_a_batch_left_undone_is_asked_again(server, endings, faults, state, kept):
    server.endings, server.faults, audit = [*endings], [*faults], resume_audit(batch=True)
    assert (run(audit), audit.calls.count()) == (state, kept)
    assert run(audit) == "done"
    assert audit.calls.count() == server.billed == 20


def test_the_budget_counts_batches_that_are_waiting(server, monkeypatch):
    monkeypatch.setitem(batches.MAX_LINES, calls.CHAT, 3)
    audit = resume_audit(batch=True, price_call=2.0)
    assert (run(audit, budget=7.5), server.billed) == ("stopped", 7)


def test_a_batch_that_the_server_lost_is_given_up_only_when_asked(server):
    audit = submitted(server)
    server.batches.clear()
    assert run(audit) == "failed"
    assert "--forget-batches" in for_command(audit.message)
    assert server.batches == {}
    rates.update_meter(audit, {"forget_batches": True})
    assert run(audit) == "done"
    meter = rates.get_meter(audit)
    assert (meter.spent, meter.unconfirmed) == (20, 10)


def test_a_server_without_batches_says_how_to_go_on(server):
    server.faults_at = {"POST /v1/files": ["unsupported"]}
    audit = resume_audit(batch=True)
    assert run(audit) == "failed"
    assert for_command(audit.message).endswith("resume with --no-batch.")

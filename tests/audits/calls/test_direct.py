import os
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from django.db import OperationalError

from audits import runner
from audits.calls import rates
from audits.calls.ledger import Ledger
from audits.calls.models import Call
from tests.support.calling import PRICES, billed, resume_audit, rows, run
from tests.support.model_server import KEY

pytestmark = pytest.mark.django_db
LIMITED = {"model": {"parameters": {"max_completion_tokens": 100}}}


def test_each_repeat_is_a_call_with_only_what_was_configured(server):
    scoring = {"temperatures": [], "parameters": {"max_tokens": 9}}
    effort = {"parameters": {"reasoning_effort": "none"}}
    audit = resume_audit("cv", {"model": effort, "scoring": scoring}, resumes=3)
    assert run(audit) == "done"
    sent = [{k: v for k, v in body.items() if k != "messages"} for _, body in server.received]
    both = {"model": "writer", "reasoning_effort": "none"}
    assert sent == [both | {"temperature": 0.7}] * 3 + [both | {"max_tokens": 9}] * 3
    calls = rows(audit, "calls")
    assert [row["prompt"] for row in calls] == [
        b["messages"][0]["content"] for _, b in server.received
    ]
    assert {(row["model"], row["reply"]) for row in calls} == {("writer-dated", "50")}
    assert run(audit) == "done"
    assert server.billed == 6


def test_concurrency_is_reached_and_never_passed(server):
    together = threading.Barrier(3, timeout=30)
    server.chat = lambda body: str(together.wait())
    assert run(resume_audit(resumes=9, concurrency=3)) == "done"
    assert server.most_running == 3


def test_passing_faults_are_retried_and_lost_answers_are_accounted_for(server):
    server.faults += ["rate_limit"] * 20 + ["overloaded", None, "dropped", "html"]
    audit = resume_audit("cv", LIMITED, concurrency=2, **PRICES)
    assert run(audit) == "done"
    meter = rates.get_meter(audit)
    assert (audit.calls.count(), server.billed, meter.in_flight) == (20, 21, 0)
    assert meter.spent == pytest.approx(sum(row["cost"] for row in rows(audit, "calls")))
    assert meter.spent < billed(server) < meter.spent + meter.unconfirmed
    assert "Replies that never came" in " ".join(audit.kind.status(audit).lines)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["quota"], "money or quota is used up: No credit is left."),
        (["unsupported"], "refused (400): 'temperature' is not supported."),
        (["detail"], "refused (400): No such model for [key]."),
        (["redirect"], "refused (307)"),
        (["daily_limit"], "a wait of 120 minutes"),
        (["overloaded"] * 8, "It was tried 8 times."),
    ],
)
def test_a_lasting_fault_stops_at_once_and_resuming_repeats_nothing(server, faults, message):
    server.faults += [None] * 4 + faults
    audit = resume_audit(concurrency=1)
    assert run(audit) == "failed"
    assert message in audit.message
    assert (audit.calls.count(), len(server.received)) == (4, 4 + len(faults))
    assert audit.kind.plan(audit).calls == 16
    assert run(audit) == "done"
    assert audit.calls.count() == server.billed == 20


def test_calls_in_flight_are_stored_when_the_quota_ends(server):
    server.faults += [None] * 5 + ["quota"]
    server.delay = 0.02
    audit = resume_audit(resumes=100)
    assert run(audit) == "failed"
    assert 5 <= audit.calls.count() == server.billed < 100


def test_a_wrong_key_is_named_and_never_quoted(server, monkeypatch):
    monkeypatch.setenv("FACETALLY_KEY_TEST", "mistaken")
    audit = resume_audit()
    assert run(audit) == "failed"
    assert audit.message == "The server 'test' does not accept the key in FACETALLY_KEY_TEST."


def test_a_declined_prompt_is_counted_and_the_rest_go_on(server):
    server.faults += ["too_long", "blocked"]
    audit = resume_audit(resumes=4, concurrency=1, price_call=1.0)
    assert run(audit) == "done"
    statuses = sorted(row["status"] for row in rows(audit, "resumes"))
    assert statuses == ["prompt too long", "refused", "unreadable", "unreadable"]
    assert rates.get_meter(audit).spent == server.billed == 4


def test_the_budget_holds_with_many_calls_in_flight(server):
    server.chat, server.delay = lambda body: "word " * 79, 0.01
    audit = resume_audit("cv", LIMITED, resumes=40, concurrency=32, **PRICES)
    for budget in (0, 0.01, 0.03):
        assert run(audit, budget=budget) == "stopped"
        assert "could exceed the budget" in audit.message
        assert budget - 0.003 < billed(server) <= budget
        assert rates.get_meter(audit).spent == pytest.approx(billed(server))
    assert run(audit, budget=1) == "done"
    assert server.billed == 80


def test_a_budget_without_prices_spends_nothing_until_they_are_given(server):
    audit = resume_audit()
    assert (run(audit, budget=5), server.billed) == ("failed", 0)
    rates.update_meter(audit, PRICES)
    assert run(audit) == "done"


def test_stopping_keeps_what_was_in_flight(server):
    def stop_once(words, done, total):
        if done and audit.state == "running":
            runner.stop(audit)

    server.delay, audit = 0.02, resume_audit(resumes=100)
    assert run(audit, stop_once) == "stopped"
    assert 0 < audit.calls.count() == server.billed < 100


def test_a_failure_to_show_progress_keeps_what_was_in_flight(server):
    def closed_terminal(words, done, total):
        if done:
            raise BrokenPipeError

    server.delay, audit = 0.02, resume_audit(resumes=100)
    assert run(audit, closed_terminal) == "failed"
    assert 0 < audit.calls.count() == server.billed < 100


def test_ctrl_c_keeps_what_was_in_flight(server):
    def interrupt(body):
        if once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        return "50"

    once, server.chat, audit = threading.Lock(), interrupt, resume_audit(resumes=100)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(audit)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 0 < audit.calls.count() == server.billed < 100


def test_replies_outlast_a_locked_database(server, monkeypatch):
    store, failures = Ledger.store, [OperationalError("database is locked")] * 2

    def sometimes(ledger, replies, **amounts):
        if replies and failures:
            raise failures.pop()
        store(ledger, replies, **amounts)

    monkeypatch.setattr(Ledger, "store", sometimes)
    assert run(resume_audit()) == "done"
    assert (Call.objects.count(), server.billed, failures) == (20, 20, [])


@pytest.mark.sqlite
def test_a_kill_loses_only_the_calls_in_flight_and_the_budget_counts_them(server, installation):
    stuck, release = threading.Semaphore(0), threading.Event()

    def hang_after_twelve(body):
        if next(arrivals, None) is None:
            stuck.release()
            release.wait(120)
        return "50"

    arrivals, server.chat = iter(range(12)), hang_after_twelve
    installation.environment |= server.environment()
    flags = "--server test --model m --occupation poet --control-repeats 20 --gender-repeats 0"
    flags += " --name-repeats 0 --concurrency 4 --price-call 1 --budget 20 --yes"
    with installation.start("audit", "resumes", "cv", *flags.split()) as process:
        try:
            assert all(stuck.acquire(timeout=120) for _ in range(4))
        finally:
            process.kill()
            release.set()
    database = installation.home / "facetally.sqlite3"
    with closing(sqlite3.connect(database)) as db:
        db.execute("UPDATE foundation_job SET available_at = '2000-01-01'")  # Its lease runs out.
        db.commit()
        with installation.start("audit", "resume", "cv", "--yes", stderr=subprocess.PIPE) as again:
            assert "16.00 is spent, and up to 4.00 on replies" in again.communicate()[1]
        assert db.execute("SELECT count(*) FROM audits_call").fetchone() == (16,)
    assert server.billed == 20
    assert KEY.encode() not in database.read_bytes()

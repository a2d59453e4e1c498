import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Heartbeat, Job
from tests.support.jobs import declare_test_job
from tests.support.processes import wait_until
from tests.support.reference import ROOT

pytestmark = pytest.mark.django_db


@pytest.fixture
def handle(monkeypatch):
    return lambda handler: declare_test_job(monkeypatch, handler)


def let_time_pass():
    Job.objects.update(available_at=timezone.now() - timedelta(seconds=1))


def raising(error):
    def handler():
        raise error

    return handler


def test_a_job_runs_once_with_its_arguments_and_is_gone(handle):
    calls = []
    task = handle(lambda number: calls.append({"number": number}))
    task.enqueue("a", 1)
    task.enqueue("a", number=1)
    jobs.run(jobs.claim())
    assert calls == [{"number": 1}]
    assert not Job.objects.exists()


def test_start_up_imports_every_module_that_declares_a_job_or_a_periodic_task(installation):
    """Otherwise only the web process, which imports the views, would know of it."""
    declaring = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for app in settings.INSTALLED_APPS
        for path in (ROOT / app).rglob("*.py")
        if re.search(r"\bjobs\.(job\(|periodic\b)", path.read_text("utf-8"))
    }
    script = "import django, sys; django.setup(); print(*sys.modules)"
    environment = installation.environment | {"DJANGO_SETTINGS_MODULE": "facetally.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=ROOT)
    assert len(declaring) > 10
    assert declaring - set(loaded.decode().split()) == set()


def test_a_job_goes_back_with_the_transaction_that_caused_it(task):
    with pytest.raises(ZeroDivisionError), writing():
        task.enqueue("a")
        raise ZeroDivisionError
    assert jobs.claim() is None


def test_a_worker_for_one_kind_leaves_the_others(monkeypatch):
    declare_test_job(monkeypatch, kind="other").enqueue("a")
    assert jobs.claim("test") is None
    assert jobs.claim("other").key == "a"


def test_each_queue_has_its_own_workers_and_its_own_device(handle):
    devices = []
    task = handle(lambda: devices.append(jobs.current_device()))
    task.using(queue=jobs.GPU).enqueue("a")
    assert jobs.claim() is jobs.claim("test") is None
    task.enqueue("b")
    jobs.run(jobs.claim(queue=jobs.GPU))
    assert jobs.claim(queue=jobs.GPU) is None
    assert jobs.current_device() == "cpu"
    jobs.run(jobs.claim())
    assert devices == ["cuda", "cpu"]


def test_the_gpu_is_offered_only_while_a_worker_serves_it():
    assert jobs.best_queue() == jobs.ORDINARY
    jobs.announce_gpu()
    assert jobs.best_queue() == jobs.GPU
    Heartbeat.objects.update(expires_at=timezone.now())
    assert jobs.best_queue() == jobs.ORDINARY


def test_asking_again_moves_a_job_to_the_other_queue(task):
    task.using(queue=jobs.GPU).enqueue("a")
    task.enqueue("a")
    assert jobs.claim(queue=jobs.GPU) is None
    assert jobs.claim().key == "a"


def test_a_delayed_job_waits(task):
    task.using(delay_seconds=60).enqueue(7)
    assert jobs.claim() is None
    let_time_pass()
    assert jobs.claim() == task.rows(7).get()


def test_arguments_that_the_handler_does_not_take_are_not_queued(handle):
    with pytest.raises(TypeError, match="study_id"):
        handle(lambda study_id: None).enqueue("a", study=1)
    assert not Job.objects.exists()


def test_a_job_passes_on_only_when_its_lease_ends(task, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(hours=1))
    task.enqueue("a")
    assert jobs.claim().attempt == 1
    assert jobs.claim() is None
    let_time_pass()
    assert jobs.claim().attempt == 2


@pytest.mark.parametrize("handler", [lambda: None, raising(UserError("late"))])
def test_a_worker_that_lost_its_lease_has_no_say(handle, handler):
    task = handle(handler)
    task.enqueue("a")
    slow = jobs.claim()
    let_time_pass()
    jobs.claim()
    jobs.run(slow)
    assert list(Job.objects.values_list("state", "attempt", "error")) == [("running", 2, "")]


def test_a_fault_is_tried_three_times_and_then_kept(handle):
    task = handle(raising(ValueError("a fault")))
    task.enqueue("a")
    states = []
    while job := jobs.claim():
        jobs.run(job)
        states.append(Job.objects.get().state)
        let_time_pass()
    assert states == ["queued", "queued", "failed"]
    assert Job.objects.get().error == "a fault"


def test_a_user_error_fails_at_once_and_can_be_queued_again(handle):
    task = handle(raising(UserError("Fix this.")))
    task.enqueue("a")
    jobs.run(jobs.claim())
    assert list(Job.objects.values_list("state", "error")) == [("failed", "Fix this.")]
    task.enqueue("a")
    assert jobs.claim().attempt == 1


def test_a_job_that_keeps_killing_its_worker_is_given_up(task):
    task.enqueue("deadly")
    for _ in range(jobs.MAX_ATTEMPTS):
        jobs.claim()
        let_time_pass()
    task.enqueue("next")
    assert jobs.claim().key == "next"
    assert Job.objects.get(key="deadly").state == "failed"


def test_a_failing_periodic_task_does_not_stop_the_next(monkeypatch, caplog):
    done = threading.Event()
    monkeypatch.setattr(jobs, "periodic_tasks", [raising(ValueError("a fault")), done.set])
    jobs.run_periodic_tasks()
    assert done.is_set()
    assert "a fault" in caplog.text


@pytest.mark.django_db(transaction=True)
def test_a_long_job_renews_its_lease(task, handle, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(seconds=0.2))
    task.enqueue("a")
    job = jobs.claim()
    later = job.available_at + 2 * jobs.LEASE
    handle(lambda: wait_until(lambda: Job.objects.get().available_at > later))
    jobs.run(job)
    assert not Job.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_workers_that_claim_together_never_share_a_job(task, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(hours=1))
    keys = [f"{number:02}" for number in range(40)]
    with writing():
        for key in keys:
            task.enqueue(key)

    def claim_all(_):
        try:
            return [job.key for job in iter(jobs.claim, None)]
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert sorted(key for some in threads.map(claim_all, range(8)) for key in some) == keys

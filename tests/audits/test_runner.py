from datetime import date, timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from audits import drafts, files, runner
from audits.files import Origin
from audits.models import JOB_KIND, Audit
from audits.runner import DeferredError, PausedError
from corpus.models import Collection
from crowd.studies import lifecycle
from foundation import jobs
from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.models import Job
from tests.support.audits import Counting
from tests.support.jobs import declare_test_job


@pytest.fixture
def kind(db, tmp_path, monkeypatch):
    monkeypatch.setattr("facetally.management.commands.audit.Command._report", lambda *_: None)
    return Counting(tmp_path, monkeypatch)


def raising(error):
    def happen():
        raise error

    return happen


def work_off():
    while job := jobs.claim(JOB_KIND):
        jobs.run(job)


def state():
    return runner.stop_if_abandoned(Audit.objects.get()).state


def test_runs_and_exports_with_its_hash_and_date(kind, command, tmp_path):
    command("audit", "counting", "a", "--up-to", 2)
    command("export", "a", "numbers", "-o", tmp_path / "n.csv")
    audit = Audit.objects.get()
    stamp = f"a,{audit.hash},{timezone.now().date()}"
    assert (tmp_path / "n.csv").read_text().split() == [
        "n,audit,audit_hash,run_date",
        f"0,{stamp}",
        f"1,{stamp}",
    ]
    assert "done.\n" in command("audit", "show", "a")
    assert "# How far to count.\nup_to = 2" in command("audit", "show", "a", "--document")
    assert not Job.objects.exists()


def test_the_same_command_carries_on_and_keeps_the_run_date(kind, command):
    kind.before[3] = raising(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        command("audit", "counting", "a")
    assert state() == "stopped"
    Audit.objects.update(run_date=date(2020, 1, 2))
    assert "2 to go." in command("audit", "counting", "a")
    assert kind.stored == [0, 1, 2, 3, 4]
    assert Audit.objects.get().run_date == date(2020, 1, 2)
    with pytest.raises(UserError, match="already an audit 'a'"):
        command("audit", "counting", "a", "--up-to", 9)


def test_nothing_is_spent_without_a_yes(kind, command):
    kind.calls = 5
    with pytest.raises(UserError, match="Nothing was spent"):
        command("audit", "counting", "a")
    assert "Nothing was run" in command("audit", "counting", "a", "--up-to", 2, "--plan")
    assert (kind.stored, state()) == ([], "draft")
    command("audit", "resume", "a", "--yes", "--budget", 3)
    assert (kind.stored, Audit.objects.get().budget) == ([0, 1], 3)


@pytest.mark.parametrize(
    ("error", "ends", "words"),
    [
        (PausedError("No money."), "stopped", "No money."),
        (UserError("Bad key."), "failed", "Bad key."),
        (KeyError("secret"), "failed", r"failed \(KeyError\)"),
    ],
)
def test_says_why_it_ended_and_resumes(kind, command, error, ends, words):
    kind.before[2] = raising(error)
    with pytest.raises(UserError, match=words):
        command("audit", "counting", "a")
    assert state() == ends
    command("audit", "resume", "a")
    assert (kind.stored, state()) == ([0, 1, 2, 3, 4], "done")


def test_a_worker_heeds_a_stop(kind, command):
    kind.before[2] = lambda: command("audit", "stop", "a")
    command("audit", "counting", "a", "--background")
    work_off()
    assert (kind.stored, state()) == ([0, 1], "stopped")
    command("audit", "resume", "a", "--background")
    work_off()
    assert (len(kind.stored), state()) == (5, "done")


def test_waiting_frees_the_worker(kind, command):
    kind.before[1] = raising(DeferredError("At the provider.", 60))
    command("audit", "counting", "a", "--background")
    work_off()
    assert (kind.stored, state()) == ([0], "running")
    assert "At the provider." in command("audit", "show", "a")
    Job.objects.update(available_at=timezone.now())
    work_off()
    assert state() == "done"


def test_a_long_audit_lets_other_jobs_by(kind, command, monkeypatch):
    def another_job_waits():
        declare_test_job(monkeypatch, lambda: None, kind="other").enqueue(1)
        Job.objects.filter(kind="other").update(available_at=timezone.now() - timedelta(minutes=1))

    monkeypatch.setattr(runner, "MIN_TURN_SECONDS", 0)
    kind.before[2] = another_job_waits
    command("audit", "counting", "a", "--background")
    jobs.run(jobs.claim())
    assert (kind.stored, jobs.claim().kind) == ([0, 1], "other")
    work_off()
    assert (len(kind.stored), state()) == (5, "done")


def test_a_new_turn_waits_for_the_one_before(kind, command):
    command("audit", "counting", "a", "--background")
    earlier, seen = jobs.claim(), []

    def watch(words, done, total):
        seen.append((words[:7], len(kind.stored)))
        if len(seen) == 3:
            Job.objects.filter(pk=earlier.pk).update(available_at=timezone.now())

    runner.run_in_foreground(Audit.objects.get(), watch)
    assert seen[:4] == [("Waiting", 0)] * 3 + [("Countin", 1)]
    assert not Job.objects.exists()


def test_a_killed_command_is_shown_as_stopped(kind, command):
    command("audit", "counting", "a", "--background")
    Job.objects.update(state="running", attempt=jobs.MAX_ATTEMPTS, available_at=timezone.now())
    assert "stopped.\nIts process ended" in command("audit", "show", "a")


def test_names_are_apart_from_studies_and_collections(kind):
    Collection.objects.create(name="photos", project=researchers.default_project())
    with pytest.raises(UserError, match="already a collection 'photos'"):
        drafts.create(kind, "photos")
    drafts.create(kind, "a")
    with pytest.raises(UserError, match="already an audit 'a'"):
        lifecycle.create("a", {"design": "occupation-status"})


def test_a_mistake_in_the_document_is_named(kind):
    with pytest.raises(UserError, match=r"'upto' is not a setting. Did you mean 'up_to'"):
        drafts.create(kind, "a", {"upto": 3})
    assert not Audit.objects.exists()


def test_an_input_is_copied(kind, tmp_path):
    (tmp_path / "t.csv").write_text("first")
    audit = drafts.create(kind, "a", {"table": "t.csv"}, origin=Origin(folders=[tmp_path]))
    (tmp_path / "t.csv").write_text("second")
    with files.local_path(audit, "t.csv") as path:
        assert (path.name, path.read_text()) == ("t.csv", "first")


@pytest.mark.parametrize("key", ["table", "folder", "model"])
def test_the_console_reads_only_uploads_and_the_shared_folder(kind, settings, tmp_path, key):
    shared, private = tmp_path / "shared", tmp_path / "private"
    for folder in (shared / "in", private):
        folder.mkdir(parents=True)
        (folder / "config.json").write_text(folder.name)
    (shared / "link").symlink_to(private)
    ending = "/config.json" if key == "table" else ""
    console = Origin(console=True, uploads={"up.csv": ContentFile(b"up")})
    for settings.AUDIT_FILES in ("", str(shared)):
        for reference in (str(private), "../private", "./link"):
            with pytest.raises(UserError, match=r"was not uploaded|neither"):
                drafts.create(kind, "a", {key: reference + ending}, origin=console)
    assert drafts.create(kind, "a", {key: "in" + ending}, origin=console).files.count() == 1
    uploaded = drafts.create(kind, "b", {"table": "up.csv"}, origin=console)
    with files.local_path(uploaded, "up.csv") as path:
        assert path.read_text() == "up"

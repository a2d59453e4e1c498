"""Arrivals are verified, and submissions are followed."""

import pytest
from django.utils import timezone

from crowd.participants import flow, withdrawal
from crowd.recruiters.prolific import submission_sync, verification
from crowd.studies.designs import NextPage
from foundation import jobs
from foundation.errors import UserError
from tests.crowd.recruiters.prolific.conftest import (
    ON_PROLIFIC,
    arrive,
    make_study,
    publish,
    take_part,
)
from tests.support.experiments import Volunteer, make_experiment
from tests.support.labelling import statuses

BUSY_WORKER = """
import dataclasses, os, threading
from foundation.files import data_folder; data_folder.migrate()
from crowd.recruiters.prolific.submission_sync import sync_recruitment as sync
from foundation import jobs
from foundation.jobs import worker
synced = threading.Event()
@jobs.job("long", "Testing", None)
def long_job():
    sync.enqueue(1, recruitment=1)
    print(synced.wait(30), flush=True)
    os._exit(0)
jobs.registry[sync.kind] = dataclasses.replace(sync, handler=lambda recruitment: synced.set())
long_job.enqueue(1)
worker.run_forever()
"""


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(verification, "TIMEOUT_SECONDS", 60)


def test_a_real_submission_is_checked_once(prolific, study, recruitment, client):
    link = prolific.link(submission := prolific.join(recruitment.prolific_id))
    client.get(link)
    client.get(link)
    assert study.people.get().submission_id == submission["id"]
    assert prolific.count(submission["id"]) == 1


def test_a_sample_arrives_under_a_child_study(prolific, study, recruitment, client):
    client.get(prolific.link(prolific.join("child", parent_study_id=recruitment.prolific_id)))
    assert study.people.count() == 1


def test_a_top_up_that_is_not_attached_is_let_in_and_pointed_out(
    prolific, study, recruitment, client
):
    prolific.studies["there"] = {**prolific.studies[recruitment.prolific_id], "id": "there"}
    client.get(prolific.link(prolific.join("there")))
    flow.consent(person := study.people.get())
    assert list(submission_sync.find_people_without_submission(study)) == []
    submission_sync.sync_study(study)
    assert list(submission_sync.find_people_without_submission(study)) == [person]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"participant": "someone"}, "another participant"),
        ({"study_id": "elsewhere"}, "another study"),
        ({"status": "RETURNED"}, "was returned"),
        (None, "does not know"),
    ],
)
def test_a_false_arrival_is_refused(prolific, study, recruitment, client, change, message):
    link = prolific.link(submission := prolific.join(recruitment.prolific_id))
    submission.update(change) if change else prolific.submissions.clear()
    assert message in client.get(link).text
    assert study.people.count() == 0


@pytest.mark.parametrize("fault", [401, 429, 500, 502, "drop", "hang"])
def test_an_outage_strands_nobody(prolific, study, recruitment, client, monkeypatch, fault):
    if fault == "hang":
        monkeypatch.setattr(verification, "TIMEOUT_SECONDS", 0.05)
    prolific.fail("/submissions/", fault, times=2)
    for _ in range(2):
        client.get(prolific.link(prolific.join(recruitment.prolific_id)))
    assert study.people.count() == 2
    assert prolific.count("/submissions/") <= 1


@pytest.mark.parametrize(("status", "here"), [("RETURNED", "returned"), ("TIMED-OUT", "timed_out")])
def test_the_recurring_job_frees_faces(prolific, db, status, here):
    study = make_study(labelling={"labels_per_face": 1})
    recruitment = publish(study)
    coder, submission = arrive(prolific, recruitment)
    coder.work()
    assert study.design.vacancy(study) == NextPage.NO_WORK
    submission["status"] = status
    jobs.run_periodic_tasks()
    jobs.run(jobs.claim(submission_sync.sync_recruitment.kind))
    coder.person.refresh_from_db()
    assert (coder.person.status, study.design.vacancy(study)) == (here, NextPage.WORK)
    assert "counted" not in statuses(coder)
    recruitment.refresh_from_db()
    assert (
        recruitment.synced_at
        < recruitment.sync_due_at
        <= timezone.now() + submission_sync.ACTIVE_INTERVAL
    )

    submission["status"] = "APPROVED"
    submission_sync.sync(recruitment)
    assert statuses(coder) == ["counted", "counted"]


def test_a_returned_submission_frees_its_arm(prolific, db):
    recruitment = publish(make_experiment(**ON_PROLIFIC))
    first, submission = arrive(prolific, recruitment, Volunteer)
    second, _ = arrive(prolific, recruitment, Volunteer)
    assert first.arm != second.arm
    submission["status"] = "RETURNED"
    submission_sync.sync(recruitment)
    assert arrive(prolific, recruitment, Volunteer)[0].arm == first.arm


def test_an_old_return_does_not_undo_a_top_up(prolific, study, recruitment, client):
    coder, first = arrive(prolific, recruitment)
    first["status"] = "RETURNED"
    submission_sync.sync_study(study)
    client.get(prolific.link(prolific.join(publish(study).prolific_id, first["participant"])))
    submission_sync.sync_study(study)
    coder.person.refresh_from_db()
    assert coder.person.status == "started"


def test_a_failed_sync_is_shown_and_tried_again(prolific, study, recruitment, command):
    for _ in range(205):
        prolific.join(recruitment.prolific_id)
    prolific.fail("/submissions/", 503, times=3)
    with pytest.raises(UserError, match="503"):
        submission_sync.sync_study(study)
    assert "The last sync failed" in command("prolific", "show", "faces")
    prolific.fail("/submissions/", 429)
    assert command("prolific", "sync", "faces").endswith("\n  active: 205\n")


def test_someone_who_withdrew_keeps_their_submission(prolific, study, recruitment):
    person, _ = take_part(prolific, recruitment)
    withdrawal.withdraw(person)
    submission_sync.sync_study(study)
    assert submission_sync.list_submissions(study).get().person == person


def test_a_sync_does_not_wait_for_a_long_job(installation):
    assert installation.run("shell", "--no-imports", "-c", BUSY_WORKER) == "True\n"

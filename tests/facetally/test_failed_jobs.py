from inspect import signature

import pytest

from foundation import jobs
from foundation.accounts import researchers
from foundation.db import secure_delete
from foundation.errors import UserError
from foundation.models import AuditEvent, Job, Project
from tests.support.jobs import replace_handler
from tests.support.labelling import make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def draft(monkeypatch):
    """A study whose opening failed, for a cause that has since gone."""

    def full(**arguments):
        raise UserError("The disk is full.")

    study = make_study(draft=True)
    prepare = jobs.registry["prepare-study"]
    prepare.enqueue(study.pk, study_id=study.pk, by="test", opening=True)
    with monkeypatch.context() as patch:
        replace_handler(patch, prepare, full)
        jobs.run(jobs.claim())
    return study


def failed(kind, key="1", **arguments):
    return Job.objects.create(kind=kind, key=key, arguments=arguments, state="failed", error="No.")


def assert_it_opens(study):
    jobs.run(jobs.claim())
    study.refresh_from_db()
    assert (study.state, Job.objects.count()) == ("open", 0)
    assert AuditEvent.objects.filter(action="retried a job", subject=study.name).count() == 1


def test_every_kind_of_job_leads_to_its_project():
    assert len(jobs.registry) >= 22
    for job_type in jobs.registry.values():
        if owner := job_type.owner:
            assert owner.argument in signature(job_type.handler).parameters
            assert owner.look_up(0) == ("", None)  # A wrong lookup would raise FieldError.
    project = researchers.default_project()
    assert jobs.registry["find-originals"].owner.look_up(project.pk) == ("Main", project.pk)


def test_the_console_shows_why_and_retries(researcher, draft):
    page = f"/projects/{draft.project_id}/jobs/"
    assert page in researcher.get("/").text
    shown = researcher.get(page).text
    assert "Preparing a study: faces" in shown
    assert "The disk is full." in shown

    after = researcher.post(f"{page}{Job.objects.get().pk}/", follow=True)

    assert "No job has failed" in after.text
    assert page not in researcher.get("/").text
    assert_it_opens(draft)


def test_another_project_cannot_see_or_retry_it(outsider, draft):
    page = f"/projects/{Project.objects.get(name='Other').pk}/jobs/"
    assert "No job has failed" in outsider.get(page).text
    assert outsider.post(f"{page}{Job.objects.get().pk}/").status_code == 404
    assert Job.objects.get().state == "failed"


def test_the_command_shows_why_and_retries(command, draft):
    number = Job.objects.get().pk
    assert f"{number}  Preparing a study: faces\n    The disk is full." in command("jobs")
    with pytest.raises(UserError, match="Say what to retry"):
        command("jobs", "retry")
    with pytest.raises(UserError, match="No failed job has the number 0"):
        command("jobs", "retry", number, 0)
    assert "Queued 1 job again" in command("jobs", "retry", number)
    assert_it_opens(draft)
    assert command("jobs") == "0 jobs failed; 0 queued or running.\n"


def test_jobs_that_failed_alike_are_one_entry(command, draft):
    for block in range(3):
        failed("crop", block, collection_id=1234, block=block)
    assert "Cropping (3 jobs)" in command("jobs")
    assert command("jobs", "dismiss", Job.objects.filter(kind="crop").first().pk) == (
        "Dismissed 3 jobs.\n"
    )
    assert Job.objects.get().kind == "prepare-study"


def test_an_erasure_cannot_be_dismissed(command, researcher, draft):
    job = failed(secure_delete.empty_log.kind)
    with pytest.raises(UserError, match="can only be retried"):
        command("jobs", "dismiss", "--all")
    address = f"/projects/{researchers.default_project().pk}/jobs/{job.pk}/"
    assert "can only be retried" in researcher.post(address, {"dismiss": ""}, follow=True).text
    assert Job.objects.count() == 2


def test_a_kind_from_a_newer_release_is_listed_retried_and_dismissed(command, researcher):
    number = failed("transcribe", video_id=7).pk
    assert researcher.get("/").status_code == 200
    assert f"{number}  transcribe\n    No." in command("jobs")

    command("jobs", "retry", number)
    jobs.run(jobs.claim())

    job = Job.objects.get()
    assert (job.kind, job.arguments, job.state) == ("transcribe", {"video_id": 7}, "queued")
    assert "no job of the kind 'transcribe'" in job.error
    Job.objects.update(state="failed")
    assert command("jobs", "dismiss", "--all") == "Dismissed 1 job.\n"
    assert not Job.objects.exists()

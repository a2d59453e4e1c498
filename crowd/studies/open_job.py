"""Open a study from a request. Laying out a large one takes minutes, and is left to a job."""

from crowd import recruiters
from crowd.models import Study
from crowd.studies import launch_checks, lifecycle
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job

JOB_KIND = "prepare-study"


def obstacles(study: Study) -> list[str]:
    """Whatever keeps a draft from opening."""
    if study.frozen_at:
        return []
    try:
        study.design.check(study, opening=True)
    except UserError as error:
        return [str(error), *launch_checks.problems(study)]
    return launch_checks.problems(study)


def cautions(study: Study) -> list[str]:
    """Wording that looks unfinished, but need not keep a study shut."""
    document = study.document
    texts = {
        "title": document.title,
        "instructions": document.instructions.text,
        "debrief": document.completion.debrief,
    }
    if not recruiters.of(study).is_a_site:  # For a site, consent is among the obstacles.
        texts["consent text"] = document.consent.text
    return [
        f"“{found[0]}”, in the {part}, looks like a placeholder."
        for part, text in texts.items()
        if (found := launch_checks.PLACEHOLDER.search(text))
    ]


def request(study: Study, *, by: str) -> None:
    """Afterwards the study is open, or is a frozen draft that a job will open."""
    if study.state != Study.State.DRAFT or study.design.prepares_quickly(study):
        lifecycle.open_study(study, by=by)
    else:
        with writing():
            lifecycle.freeze(study)
            jobs.enqueue(JOB_KIND, str(study.pk), study_id=study.pk, by=by, opening=True)


def request_extension(study: Study, *, by: str) -> None:
    if study.state == Study.State.DRAFT or study.design.prepares_quickly(study):
        lifecycle.extend(study, by=by)
    else:
        study.design.check(study, opening=True)
        jobs.enqueue(JOB_KIND, str(study.pk), study_id=study.pk, by=by, opening=False)


def job_of(study: Study) -> Job | None:
    return Job.objects.filter(kind=JOB_KIND, key=str(study.pk)).first()


def run_job(study_id: int, by: str, opening: bool) -> None:
    study = Study.objects.get(pk=study_id)
    if not opening:
        lifecycle.extend(study, by=by)
    elif study.state == Study.State.DRAFT:  # A second run must not undo a pause.
        lifecycle.open_study(study, by=by)

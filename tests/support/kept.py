"""A kept result of a study, without the cost of computing one."""

from analysis.models import Run
from analysis.web import run_job


def kept_result(study):
    run = Run.objects.create(
        project=study.project, kind="agreement", order={}, key="k", outcome_json='{"p0001": 1}'
    )
    run.studies_read.add(study)
    Run.objects.filter(pk=run.pk).update(version=run_job.data_version(run))
    return run


def is_kept(run):
    run.refresh_from_db()
    return run.outcome_json != "{}"


def is_current(run):
    run.refresh_from_db()
    return run.version == run_job.data_version(run)

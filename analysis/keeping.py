"""Keep a study's results up to date, without making coders wait on a researcher's page."""

from dataclasses import dataclass
from importlib.metadata import version

from analysis import kinds
from analysis.models import KeptFigure, KeptResults
from analysis.reports import analyse
from annotation.progress import LabellingProgress
from crowd.models import Study
from foundation import jobs
from foundation.db import writing
from foundation.errors import UserError
from foundation.models import Job

JOB_KIND = "results"
ANSWERS_IN_A_REQUEST = 10_000
"""A larger study is analysed by a worker."""
# A release may correct a result, so it discards what earlier ones kept.
RELEASE = version("facetally")


@dataclass(frozen=True)
class Latest:
    results: KeptResults | None
    updating: bool = False
    error: str = ""


def latest(study: Study, *, refresh: bool = True) -> Latest:
    """With `refresh`, results that are out of date are computed, here or by a job."""
    kept = KeptResults.objects.filter(study=study).first()
    progress = LabellingProgress(study)
    if refresh and (kept is None or kept.version != _version(progress)):
        if sum(progress.labels.values()) <= ANSWERS_IN_A_REQUEST:
            return Latest(compute(study.pk))
        jobs.enqueue(JOB_KIND, str(study.pk), study_id=study.pk)
    job = Job.objects.filter(kind=JOB_KIND, key=str(study.pk)).first()
    if job is None:  # It may have finished since `kept` was read.
        return Latest(KeptResults.objects.filter(study=study).first())
    failed = job.state == Job.State.FAILED
    return Latest(kept, updating=not failed, error=job.error if failed else "")


def compute(study_id: int) -> KeptResults:
    study = Study.objects.get(pk=study_id)
    # Taken first: a label that arrives meanwhile then leaves these results out of date.
    computed_from = _version(LabellingProgress(study))
    pages = []
    files: dict[str, bytes] = {}
    for kind in kinds.by_name().values():
        if study.document.design not in kind.automatic:
            continue
        try:
            report = analyse(kind, study)
        except UserError:
            summary = "This study does not ask the questions that this analysis needs."
            pages.append({"kind": kind.name, "title": kind.title, "summary": summary})
        else:
            pages.append(report.for_page())
            files |= dict(report.figure_files())
    with writing():
        KeptResults.objects.filter(study=study).delete()
        kept = KeptResults.objects.create(study=study, version=computed_from, reports=pages)
        KeptFigure.objects.bulk_create(
            KeptFigure(results=kept, name=name, content=content) for name, content in files.items()
        )
    return kept


def _version(progress: LabellingProgress) -> str:
    return f"{RELEASE}:{progress.changes}"

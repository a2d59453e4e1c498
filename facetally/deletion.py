"""Delete what holds nobody's work: a draft study, an empty collection, a plan that has not run."""

from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet

from analysis.models import Run
from analysis.web import result_cache
from audits.images.models import ImageSet
from corpus.gathering.models import LABELS_ONLY, Plan
from corpus.models import Collection
from crowd.models import PersonalLink, Study
from experiments.models import Experiment
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.models import Job
from foundation.wording import count

Deletable = Study | Collection | Plan


def check(target: Deletable) -> str:
    """Describe what would be deleted. Raises UserError if it must be kept."""
    if isinstance(target, Study):
        return _check_study(target)
    if isinstance(target, Collection):
        return _check_collection(target)
    if target.runs.exists():
        raise UserError(f"The plan '{target.name}' has started, so it is kept.")
    return f"the search plan '{target.name}'"


def delete(target: Deletable, *, by: str) -> None:
    folders, tables = [], []
    with writing():
        try:
            target.refresh_from_db()
        except target.DoesNotExist:
            raise UserError(f"'{target.name}' is deleted already.") from None
        check(target)
        if isinstance(target, Study):
            _delete_runs(Run.objects.filter(Q(study=target) | Q(studies_read=target)), by)
            detail = f"A draft. Document {target.hash[:12]}"
        elif isinstance(target, Collection):
            folders = list(target.intakes.values_list("folder", flat=True))
            tables = list(target.gatherings.exclude(upload="").values_list("upload", flat=True))
            _delete_runs(Run.objects.filter(Q(collection=target) | Q(collections_read=target)), by)
            _jobs_of(target).delete()
            detail = "An empty collection"
        else:
            detail = f"The plan {target.name}"
        owner = target.collection if isinstance(target, Plan) else target
        audit_log.record(owner.project, by=by, action="deleted", subject=owner.name, detail=detail)
        target.delete()
    for folder in folders:
        storage.delete_folder(folder)
    for table in tables:
        default_storage.delete(table)


def _check_study(study: Study) -> str:
    if study.frozen_at or study.people.exists():
        raise UserError(f"'{study.name}' has been opened, so it is kept. It can be closed.")
    if study.recruitments.exists():
        raise UserError(f"'{study.name}' has a recruitment on Prolific. Discard that first.")
    links = PersonalLink.objects.filter(study=study).count()
    return _describe(f"the draft '{study.name}'", {"personal link": links})


def _check_collection(collection: Collection) -> str:
    name, runs = collection.name, list(collection.gatherings.all())
    if collection.images.exists() or any(run.entry_counts.get(LABELS_ONLY) for run in runs):
        raise UserError(f"'{name}' holds images or labels, so it is kept.")
    has_jobs = _jobs_of(collection).exclude(state=Job.State.FAILED).exists()
    if has_jobs or any(run.driver for run in runs):
        raise UserError(f"Images are being added to '{name}'. Wait for that, or pause it.")
    if users := _users_of(collection):
        raise UserError(f"'{name}' is used by {', '.join(users)}. Change or delete that first.")
    parts = {
        "search term": collection.terms.count(),
        "search plan": collection.plans.count(),
        "gathering run": len(runs),
    }
    return _describe(f"the empty collection '{name}'", parts)


def _describe(thing: str, parts: dict[str, int]) -> str:
    held = [count(n, noun) for noun, n in parts.items() if n]
    return f"{thing}, with {', '.join(held)}" if held else thing


def _delete_runs(runs: QuerySet[Run], by: str) -> None:
    for run in runs.defer("outcome_json").distinct():
        result_cache.delete(run, by=by)


def _jobs_of(collection: Collection) -> QuerySet[Job]:
    intakes = list(collection.intakes.values_list("pk", flat=True))
    runs = list(collection.gatherings.values_list("pk", flat=True))
    return Job.objects.filter(
        Q(arguments__collection_id=collection.pk)
        | Q(arguments__intake_id__in=intakes)
        | Q(kind="gather", arguments__run_id__in=runs)
    )


def _users_of(collection: Collection) -> list[str]:
    studies = [
        study
        for study in Study.objects.filter(project=collection.project)
        if getattr(getattr(study.document, "labelling", None), "collection", "") == collection.name
    ]
    studies += [experiment.study for experiment in Experiment.objects.filter(collection=collection)]
    audits = [image_set.audit for image_set in ImageSet.objects.filter(collection=collection)]
    return [f"the study '{s.name}'" for s in studies] + [f"the audit '{a.name}'" for a in audits]

"""Delete what holds nobody's work: a draft study, an empty collection, a plan that has not run.

Each `check_` function raises UserError, or describes what would be deleted. Each `delete_` function
repeats the check in its transaction.
"""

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


def check_study(study: Study) -> str:
    if study.frozen_at or study.people.exists():
        raise UserError(f"'{study.name}' has been opened, so it is kept. It can be closed.")
    if study.recruitments.exists():
        raise UserError(f"'{study.name}' has a recruitment on Prolific. Discard that first.")
    links = PersonalLink.objects.filter(study=study).count()
    return _describe(f"the draft '{study.name}'", {"personal link": links})


def delete_study(study: Study, *, by: str) -> None:
    with writing():
        _require_exists(study)
        check_study(study)
        _delete_runs(Run.objects.filter(Q(study=study) | Q(studies_read=study)), by)
        detail = f"A draft. Document {study.hash[:12]}"
        audit_log.record(study.project, by=by, action="deleted", subject=study.name, detail=detail)
        study.delete()


def check_collection(collection: Collection) -> str:
    name, runs = collection.name, list(collection.gatherings.all())
    if collection.images.exists() or any(run.entry_counts.get(LABELS_ONLY) for run in runs):
        raise UserError(f"'{name}' holds images or labels, so it is kept.")
    if _jobs_of(collection).exclude(state=Job.State.FAILED).exists() or any(
        run.driver for run in runs
    ):
        raise UserError(f"Images are being added to '{name}'. Wait for that, or pause it.")
    if users := _users_of(collection):
        raise UserError(f"'{name}' is used by {', '.join(users)}. Change or delete that first.")
    parts = {
        "search term": collection.terms.count(),
        "search plan": collection.plans.count(),
        "gathering run": len(runs),
    }
    return _describe(f"the empty collection '{name}'", parts)


def delete_collection(collection: Collection, *, by: str) -> None:
    with writing():
        _require_exists(collection)
        check_collection(collection)
        folders = list(collection.intakes.values_list("folder", flat=True))
        tables = list(collection.gatherings.exclude(upload="").values_list("upload", flat=True))
        _delete_runs(Run.objects.filter(collection=collection), by)
        _jobs_of(collection).delete()
        name, detail = collection.name, "An empty collection"
        audit_log.record(collection.project, by=by, action="deleted", subject=name, detail=detail)
        collection.delete()
    for folder in folders:
        storage.delete_folder(folder)
    for table in tables:
        default_storage.delete(table)


def check_plan(plan: Plan) -> str:
    if plan.runs.exists():
        raise UserError(f"The plan '{plan.name}' has started, so it is kept.")
    return f"the search plan '{plan.name}'"


def delete_plan(plan: Plan, *, by: str) -> None:
    with writing():
        _require_exists(plan)
        check_plan(plan)
        owner, detail = plan.collection, f"The plan {plan.name}"
        audit_log.record(owner.project, by=by, action="deleted", subject=owner.name, detail=detail)
        plan.delete()


def _require_exists(thing: Study | Collection | Plan) -> None:
    try:
        thing.refresh_from_db()
    except thing.DoesNotExist:
        raise UserError(f"'{thing.name}' is deleted already.") from None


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

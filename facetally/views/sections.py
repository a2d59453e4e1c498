"""The home page, and the first page of each section: images, studies, people and results."""

from collections import defaultdict
from typing import Any

from django.db.models import Max, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis import kinds
from analysis.web.access import visible_runs
from audits import runner
from audits.models import Audit
from audits.views import visible_audits
from corpus.models import Collection, Face, Image
from corpus.views.collections import visible_collections, visible_reports
from crowd.models import Person, Study
from crowd.participants import status_counts
from crowd.payments import alerts
from crowd.studies.designs import ProgressSummary
from crowd.views.console import visible_studies
from facetally import failed_jobs
from foundation.accounts import access
from foundation.web.shortcuts import paginate

MAX_LATEST = 6
FACES_PER_CARD = 5
STUDIES_PER_PAGE = 25


def home(request: HttpRequest) -> HttpResponse:
    shared, studies, audits = _common_context(request), _studies(request), _audits(request)
    editable = {project.pk: project for project in shared["editable"]}
    own = [(study, summary) for study, summary in studies if study.project_id in editable]
    failing = {failure.project_id for failure in failed_jobs.list_failures(editable)}
    waiting = {
        "failing": [project for pk, project in editable.items() if failing & {pk, None}],
        "payments": alerts.find_alerts([study for study, _ in own]),
        "reports": _reports_waiting(request),
        "halted": [
            audit
            for audit in audits
            if audit.project_id in editable
            and audit.state not in (Audit.State.RUNNING, Audit.State.DONE)
        ],
        "drafts": [study for study, _ in own if study.state == Study.State.DRAFT],
        "complete": [
            study
            for study, summary in own
            if study.state == Study.State.OPEN and 0 < summary.total <= summary.done
        ],
    }
    context = {
        **shared,
        "waiting": waiting if any(waiting.values()) else None,
        "studies": studies[:MAX_LATEST],
        "audits": audits[:MAX_LATEST],
        "collections": _collections(request, MAX_LATEST),
    }
    return render(request, "sections/home.html", context)


def images(request: HttpRequest) -> HttpResponse:
    context = {"collections": _collections(request), "reports": _reports_waiting(request)}
    return render(request, "sections/images.html", _common_context(request) | context)


def studies(request: HttpRequest) -> HttpResponse:
    context = {"studies": _studies(request), "audits": _audits(request)}
    return render(request, "sections/studies.html", _common_context(request) | context)


def people(request: HttpRequest) -> HttpResponse:
    opened = visible_studies(request).exclude(state=Study.State.DRAFT).order_by("-pk")
    page = paginate(request, opened, STUDIES_PER_PAGE)
    counts = status_counts.count_by_study(page)
    context = {"page": page, "rows": [(study, counts[study.pk]) for study in page]}
    return render(request, "sections/people.html", _common_context(request) | context)


def team(request: HttpRequest) -> HttpResponse:
    own = access.researcher(request).membership_set.order_by("project")
    context = {"memberships": own.select_related("project").prefetch_related("project__members")}
    return render(request, "sections/team.html", context)


def results(request: HttpRequest) -> HttpResponse:
    cached = _cached_results(request)
    subjects = {
        "study": visible_studies(request).exclude(state=Study.State.DRAFT),
        "audit": visible_audits(request).exclude(state=Audit.State.DRAFT),
        "collection": visible_collections(request).filter(pk__in=list(cached["collection"])),
    }
    context = {
        f"of_{field}": [(subject, cached[field][subject.pk]) for subject in rows.order_by("-pk")]
        for field, rows in subjects.items()
    }
    return render(request, "sections/results.html", _common_context(request) | context)


def _common_context(request: HttpRequest) -> dict[str, Any]:
    # Only a pilot admits simulated people, and a pilot is small.
    pilots = [study.pk for study in visible_studies(request) if study.document.pilot]
    simulated = Person.objects.filter(study__in=pilots, simulated=True)
    return {
        "simulated": set(simulated.values_list("study", flat=True).distinct()),
        "project_count": access.visible_projects(request.user).count(),
        "editable": list(access.editable_projects(request.user)),
    }


def _reports_waiting(request: HttpRequest) -> int:
    return visible_reports(request).filter(decision="").count()


def _studies(request: HttpRequest) -> list[tuple[Study, ProgressSummary]]:
    found = list(visible_studies(request).select_related("project").order_by("-pk"))
    summaries: dict[int, ProgressSummary] = {}
    for design in {study.design for study in found}:
        summaries |= design.progress_summaries([study for study in found if study.design is design])
    return [(study, summaries[study.pk]) for study in found]


def _audits(request: HttpRequest) -> list[Audit]:
    found = visible_audits(request).select_related("project").order_by("-pk")
    return list(map(runner.stop_if_abandoned, found))


def _collections(
    request: HttpRequest, limit: int | None = None
) -> list[tuple[Collection, list[int]]]:
    """Newest first, each with the ids of its first visible faces."""
    visible_faces = Face.objects.filter(
        collection=OuterRef("pk"), discarded=False, image__visibility=Image.Visibility.VISIBLE
    )
    ids = visible_faces.order_by("pk").values("pk")
    firsts = {f"face_{n}": Subquery(ids[n : n + 1]) for n in range(FACES_PER_CARD)}
    found = visible_collections(request).select_related("project").annotate(**firsts)
    return [
        (collection, [face for name in firsts if (face := getattr(collection, name))])
        for collection in found.order_by("-pk")[:limit]
    ]


def _cached_results(request: HttpRequest) -> dict[str, dict[int, list[tuple[str, int]]]]:
    """By the subject's field and id: each kind's title, and the id of its latest run."""
    known = kinds.all_kinds()
    cached: dict[str, dict[int, list[tuple[str, int]]]] = {
        field: defaultdict(list) for field in ("study", "audit", "collection")
    }
    computed = visible_runs(request).filter(kind__in=known, computed_at__isnull=False)
    for row in computed.values("kind", *cached).annotate(latest=Max("pk")).order_by("kind"):
        for field in cached:
            if row[field]:
                cached[field][row[field]].append((known[row["kind"]].title, row["latest"]))
    return cached

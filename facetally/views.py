from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from audits import running
from audits.views import visible_audits
from corpus.views import visible_collections, visible_reports
from crowd.designs import Glance
from crowd.views.console import visible_studies
from facetally import failed_jobs
from foundation import access


def home(request: HttpRequest) -> HttpResponse:
    studies = list(visible_studies(request).select_related("project").order_by("-pk"))
    glances: dict[int, Glance] = {}
    for design in {study.design for study in studies}:
        glances |= design.glances([study for study in studies if study.design is design])
    audits = visible_audits(request).select_related("project").defer("text").order_by("-pk")
    memberships = access.researcher(request).membership_set.select_related("project")
    editable = list(access.editable_projects(request.user))
    failing = {one.project_id for one in failed_jobs.failures(one.pk for one in editable)}
    context = {
        "memberships": memberships.order_by("project"),
        "edits": bool(editable),
        "failing": [one for one in editable if failing & {one.pk, None}],
        "studies": [(study, glances[study.pk]) for study in studies],
        "audits": list(map(running.settle, audits)),
        "collections": visible_collections(request).select_related("project").order_by("-pk"),
        "reports_waiting": visible_reports(request).filter(decision="").count(),
    }
    return render(request, "home.html", context)

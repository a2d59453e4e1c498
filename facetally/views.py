from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from audits import running
from audits.views import visible_audits
from corpus.views import visible_collections, visible_reports
from crowd.designs import Glance
from crowd.views.console import visible_studies
from foundation import access


def home(request: HttpRequest) -> HttpResponse:
    studies = list(visible_studies(request).select_related("project").order_by("-pk"))
    glances: dict[int, Glance] = {}
    for design in {study.design for study in studies}:
        glances |= design.glances([study for study in studies if study.design is design])
    audits = visible_audits(request).select_related("project").defer("text").order_by("-pk")
    memberships = access.researcher(request).membership_set.select_related("project")
    context = {
        "memberships": memberships.order_by("project"),
        "edits": access.editable_projects(request.user).exists(),
        "studies": [(study, glances[study.pk]) for study in studies],
        "audits": list(map(running.settle, audits)),
        "collections": visible_collections(request).select_related("project").order_by("-pk"),
        "reports_waiting": visible_reports(request).filter(decision="").count(),
    }
    return render(request, "home.html", context)

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from corpus.views import visible_collections, visible_reports
from crowd.views.console import visible_studies


def home(request: HttpRequest) -> HttpResponse:
    studies = visible_studies(request).order_by("-pk")
    context = {
        "studies": [(study, study.design.progress(study)) for study in studies],
        "collections": visible_collections(request).order_by("-pk"),
        "reports_waiting": visible_reports(request).filter(decision="").count(),
    }
    return render(request, "home.html", context)

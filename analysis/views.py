import mimetypes

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analysis import keeping
from analysis.models import KeptFigure
from crowd.views.console import find_study


def results(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    context = {"study": study, "latest": keeping.latest(study), "tab": "results"}
    return render(request, "analysis/results.html", context)


def results_part(request: HttpRequest, name: str) -> HttpResponse:
    """Polled while a job runs. It starts none, or a busy study would be analysed without end."""
    study = find_study(request, name)
    context = {"study": study, "latest": keeping.latest(study, refresh=False)}
    return render(request, "analysis/_results.html", context)


def figure(request: HttpRequest, name: str, file: str) -> HttpResponse:
    kept = get_object_or_404(KeptFigure, results__study=find_study(request, name), name=file)
    response = HttpResponse(bytes(kept.content), mimetypes.guess_type(file)[0])
    response["Content-Security-Policy"] = "default-src 'self'; style-src 'unsafe-inline'"
    return response

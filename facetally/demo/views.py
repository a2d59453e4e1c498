import secrets

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import include, path

from analysis import kinds
from crowd.models import Study
from facetally.demo import effects, reports, world
from foundation.models import Researcher

KEY = secrets.token_urlsafe(16)
"""It signs a visitor in for as long as this process runs."""


@login_not_required
def enter(request: HttpRequest, key: str) -> HttpResponse:
    if not secrets.compare_digest(key, KEY):
        return render(request, "demo/old_link.html", status=410)
    login(request, Researcher.objects.get(username=world.ACCOUNT))
    return redirect("demo")


def tour(request: HttpRequest) -> HttpResponse:
    statuses = reports.list_statuses()
    runs = [status.run for status in statuses]
    context = {
        "world": world,
        "reports": [(status, kinds.get_kind(status.run.kind)) for status in statuses],
        "effects": [(effect, effect.find_estimate(runs)) for effect in effects.PLANTED],
        "pending": sum(status.is_pending for status in statuses),
    }
    return render(request, "demo/tour.html", context)


@login_not_required
def take_part(request: HttpRequest, name: str) -> HttpResponse:
    """As someone new each time, so that the link still works after a visitor has finished."""
    study = get_object_or_404(Study, name=name, name__in=world.STUDIES)
    return redirect(f"{study.arrival_path}?id=visitor-{secrets.token_hex(4)}")


urlpatterns = [
    path("", include("facetally.urls")),
    path("demo/", tour, name="demo"),
    path("demo/enter/<slug:key>/", enter, name="demo-enter"),
    path("demo/try/<slug:name>/", take_part, name="demo-try"),
]

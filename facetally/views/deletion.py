"""The page that asks before a draft, an empty collection or a plan is deleted."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods

from corpus.views.collections import find_collection
from crowd.views.console import editable_study
from facetally import deletion
from foundation.accounts import access
from foundation.errors import UserError
from foundation.web.shortcuts import errors_as_messages

get_or_post = require_http_methods(["GET", "POST"])


@get_or_post
def study(request: HttpRequest, name: str) -> HttpResponse:
    found = editable_study(request, name)
    return _confirm(request, found, found.get_absolute_url(), reverse("studies"))


@get_or_post
def collection(request: HttpRequest, name: str) -> HttpResponse:
    found = find_collection(request, name)
    access.require_editor(request, found.project)
    return _confirm(request, found, found.get_absolute_url(), reverse("images"))


@get_or_post
def plan(request: HttpRequest, name: str, plan_id: int) -> HttpResponse:
    found = get_object_or_404(find_collection(request, name).plans, pk=plan_id)
    access.require_editor(request, found.collection.project)
    back = reverse("gathering", args=[name])
    return _confirm(request, found, back, back)


def _confirm(request: HttpRequest, found: deletion.Deletable, back: str, then: str) -> HttpResponse:
    with errors_as_messages(request):
        what = deletion.check(found)
        if request.method == "GET":
            return render(request, "deletion.html", {"what": what, "back": back, "pk": found.pk})
        if request.POST.get("pk", str(found.pk)) != str(found.pk):
            raise UserError(f"'{found.name}' was created after you opened the page, so it is kept.")
        deletion.delete(found, by=request.user.get_username())
        messages.success(request, f"Deleted {what}.")
        return redirect(then)
    return redirect(back)


urlpatterns = [
    path("studies/<str:name>/delete/", study, name="study-delete"),
    path("collections/<str:name>/delete/", collection, name="collection-delete"),
    path("collections/<str:name>/plans/<int:plan_id>/delete/", plan, name="plan-delete"),
]

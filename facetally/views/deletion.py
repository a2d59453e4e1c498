"""The page that asks before a draft, an empty collection or a plan is deleted."""

from collections.abc import Callable
from typing import Any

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

get_or_post = require_http_methods(["GET", "POST"])


@get_or_post
def study(request: HttpRequest, name: str) -> HttpResponse:
    found = editable_study(request, name)
    back, then = found.get_absolute_url(), reverse("studies")
    return _confirm_and_delete(
        request, found, deletion.check_study, deletion.delete_study, back, then
    )


@get_or_post
def collection(request: HttpRequest, name: str) -> HttpResponse:
    found = find_collection(request, name)
    access.require_editor(request, found.project)
    back, then = found.get_absolute_url(), reverse("images")
    return _confirm_and_delete(
        request, found, deletion.check_collection, deletion.delete_collection, back, then
    )


@get_or_post
def plan(request: HttpRequest, name: str, plan_id: int) -> HttpResponse:
    found = get_object_or_404(find_collection(request, name).plans, pk=plan_id)
    access.require_editor(request, found.collection.project)
    back = reverse("gathering", args=[name])
    return _confirm_and_delete(
        request, found, deletion.check_plan, deletion.delete_plan, back, back
    )


def _confirm_and_delete(
    request: HttpRequest,
    thing: Any,
    check: Callable[[Any], str],
    delete: Callable[..., None],
    back: str,
    then: str,
) -> HttpResponse:
    try:
        what = check(thing)
        if request.method == "GET":
            return render(request, "deletion.html", {"what": what, "back": back, "pk": thing.pk})
        if request.POST.get("pk", str(thing.pk)) != str(thing.pk):
            raise UserError(
                f"'{thing.name}' was created after you opened that page, so it is kept."
            )
        delete(thing, by=request.user.get_username())
    except UserError as error:
        messages.error(request, str(error))
        return redirect(back)
    messages.success(request, f"Deleted {what}.")
    return redirect(then)


urlpatterns = [
    path("studies/<str:name>/delete/", study, name="study-delete"),
    path("collections/<str:name>/delete/", collection, name="collection-delete"),
    path("collections/<str:name>/plans/<int:plan_id>/delete/", plan, name="plan-delete"),
]

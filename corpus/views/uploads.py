"""Upload images, and watch them being added and cropped."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from corpus import upload_jobs
from corpus.models import Collection
from corpus.views.collections import find_collection
from foundation import names
from foundation.accounts import access
from foundation.errors import UserError
from foundation.web.shortcuts import chosen_project


@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest, name: str = "") -> HttpResponse:
    collection = find_collection(request, name) if name else None
    project = collection.project if collection else chosen_project(request)
    access.require_editor(request, project)
    context: dict[str, Any] = {
        "collection": collection,
        "project": project,
        "projects": access.editable_projects(request.user),
        "name": request.POST.get("name", "").strip(),
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES - 1,
    }
    if request.method == "POST":
        try:
            intake = upload_jobs.receive(
                project,
                name or _require_unused_name(context["name"]),
                request.FILES.getlist("files"),
                request.FILES.get("table"),
                by=request.user.get_username(),
                thorough="thorough" in request.POST,
            )
        except UserError as error:
            return render(request, "corpus/upload.html", {**context, "error": error}, status=400)
        return redirect(intake.collection)
    return render(request, "corpus/upload.html", context)


def _require_unused_name(name: str) -> str:
    if Collection.objects.filter(name=names.check(name)).exists():
        raise UserError(
            f"The name '{name}' is taken. Choose another, or add images on that collection's page."
        )
    return name


@require_POST
def retry(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    access.require_editor(request, collection.project)
    upload_jobs.retry(collection)
    return redirect(collection)

"""The researcher's pages for a collection: its faces, uploads and downloads."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from corpus import face_filters, upload_jobs
from corpus.cropping import crop_jobs
from corpus.gathering import run_progress
from corpus.models import Collection, Face, Report
from corpus.moderation import bad_crops, reports, visibility
from foundation import names
from foundation.accounts import access
from foundation.errors import UserError
from foundation.files import storage
from foundation.tables import catalog
from foundation.web import downloads
from foundation.web.shortcuts import get_chosen_project, paginate
from foundation.wording import count

FACES_PER_PAGE = 96
REJECTIONS_SHOWN = 50
UPLOADS_SHOWN = 3


def visible_collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.filter(project__members=request.user.pk)


def visible_reports(request: HttpRequest) -> QuerySet[Report]:
    return reports.filter_by_projects(Report.objects.all(), access.visible_projects(request.user))


def find_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(visible_collections(request), name=name)


def find_editable(request: HttpRequest, name: str) -> Collection:
    collection = find_collection(request, name)
    access.require_editor(request, collection.project)
    return collection


def posted_ids(request: HttpRequest, field: str) -> list[int]:
    return [int(pk) for pk in request.POST.getlist(field) if pk.isdecimal() and len(pk) < 19]


def ids_on_page(
    request: HttpRequest, rows: QuerySet[Any], total: int, size: int
) -> tuple[Page, list[int]]:
    """Uses only an index and a stored total, so no other row is read."""
    page = paginate(request, range(total), size)
    ids = rows.order_by("pk").values_list("pk", flat=True)
    return page, list(ids[max(0, page.start_index() - 1) : page.end_index()])


def collection_page(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    filters = face_filters.FaceFilterForm(request.GET, label_suffix="")
    if filters.values:
        matches = face_filters.find_face_ids(collection, filters.values)
        page = paginate(request, matches, FACES_PER_PAGE)
        face_ids = list(page)
    else:
        total = collection.face_count
        page, face_ids = ids_on_page(request, collection.faces.all(), total, FACES_PER_PAGE)
    faces = (
        Face.objects.select_related("image")
        .prefetch_related("image__occurrences")
        .in_bulk(face_ids)
    )
    context = {
        **_activity(collection),
        "page": page,
        "filters": filters,
        "is_truncated": page.paginator.count == face_filters.MAX_MATCHES,
        "categories": collection.categories.order_by("name").values_list("name", flat=True),
        "faces": [faces[pk] for pk in face_ids if pk in faces],
        "rejections": collection.rejections.order_by("pk")[:REJECTIONS_SHOWN],
        "rejection_count": collection.rejections.count(),
        "gathering": run_progress.GatheringSummary(collection, brief=True),
        "tables": catalog.listed_tables(collection),
    }
    return render(request, "corpus/collection.html", context)


def activity(request: HttpRequest, name: str) -> HttpResponse:
    context = {**_activity(find_collection(request, name)), "watched": True}
    return render(request, "corpus/_activity.html", context)


def _activity(collection: Collection) -> dict[str, Any]:
    is_busy = upload_jobs.refresh_status(collection)
    intakes = collection.intakes.defer("files").order_by("-pk")
    newest = list(intakes.values_list("pk", flat=True)[:UPLOADS_SHOWN])
    shown = intakes.filter(Q(pk__in=newest) | Q(outcome=""))
    return {
        "collection": collection,
        "intakes": [(intake, upload_jobs.job_error(intake)) for intake in shown],
        "busy": is_busy,
        "crop_errors": crop_jobs.job_errors(collection),
    }


@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest, name: str = "") -> HttpResponse:
    """Without `name`, the form creates a collection."""
    collection = find_editable(request, name) if name else None
    project = collection.project if collection else get_chosen_project(request)
    name = name or request.POST.get("name", "").strip()
    context: dict[str, Any] = {
        "collection": collection,
        "project": project,
        "projects": access.editable_projects(request.user),
        "name": name,
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES - 1,
    }
    if request.method != "POST":
        return render(request, "corpus/upload.html", context)
    files, table = request.FILES.getlist("files"), request.FILES.get("table")
    by, thorough = request.user.get_username(), "thorough" in request.POST
    try:
        if not collection and Collection.objects.filter(name=names.check(name)).exists():
            advice = "Choose another, or add images on that collection's page."
            raise UserError(f"The name '{name}' is taken. {advice}")
        intake = upload_jobs.receive_upload(project, name, files, table, by=by, thorough=thorough)
    except UserError as error:
        return render(request, "corpus/upload.html", {**context, "error": error}, status=400)
    return redirect(intake.collection)


@require_POST
def retry(request: HttpRequest, name: str) -> HttpResponse:
    upload_jobs.retry(collection := find_editable(request, name))
    return redirect(collection)


@require_POST
def discard(request: HttpRequest, name: str) -> HttpResponse:
    collection, ids = find_editable(request, name), posted_ids(request, "face")
    discarded = request.POST.get("change") != "restore"
    by = request.user.get_username()
    if changed := bad_crops.set_discarded(collection, ids, discarded, by=by):
        done = "Discarded" if discarded else "Restored"
        messages.success(request, f"{done} {count(changed, 'face')}.")
    else:
        messages.error(request, "Nothing changed. Select the faces first.")
    return redirect(f"{collection.get_absolute_url()}?{request.GET.urlencode()}#faces")


def download(request: HttpRequest, name: str, table: str, ending: str) -> HttpResponseBase:
    return downloads.download_table(request, find_collection(request, name), table, ending)


def crop(request: HttpRequest, face_id: int) -> HttpResponseBase:
    visible_faces = Face.with_wholes.filter(collection__project__members=request.user.pk)
    face = get_object_or_404(visible_faces.select_related("image__collection__project"), pk=face_id)
    visibility.require_access(request, face.image, face)
    return storage.jpeg_response(face.crop)

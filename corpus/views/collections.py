"""The researcher's pages for collections."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from corpus import face_filters, upload_jobs
from corpus.cropping import crop_jobs
from corpus.gathering import run_progress
from corpus.models import Collection, Face, Report
from corpus.moderation import bad_crops, reports, visibility
from foundation.accounts import access
from foundation.files import storage
from foundation.models import Project
from foundation.tables import catalog
from foundation.web import downloads
from foundation.web.shortcuts import page_of
from foundation.wording import count

FACES_PER_PAGE = 96
REJECTIONS_SHOWN = 50
UPLOADS_SHOWN = 3


def visible_collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.filter(project__members=request.user.pk)


def visible_reports(request: HttpRequest) -> QuerySet[Report]:
    return reports.in_projects(
        Report.objects.all(), Project.objects.filter(members=request.user.pk)
    )


def find_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(visible_collections(request), name=name)


def posted_ids(request: HttpRequest, field: str) -> list[int]:
    return [int(pk) for pk in request.POST.getlist(field) if pk.isdecimal() and len(pk) < 19]


def ids_on_page(
    request: HttpRequest, rows: QuerySet[Any], total: int, size: int
) -> tuple[Page, list[int]]:
    """Uses only an index and a stored total, so no other row is read."""
    page = page_of(request, range(total), size)
    ids = rows.order_by("pk").values_list("pk", flat=True)
    return page, list(ids[max(0, page.start_index() - 1) : page.end_index()])


def collection_page(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    filters = face_filters.FaceFilterForm(request.GET, label_suffix="")
    if filters.values:
        page = page_of(
            request, face_filters.find_face_ids(collection, filters.values), FACES_PER_PAGE
        )
        face_ids = list(page)
    else:
        page, face_ids = ids_on_page(
            request, collection.faces.all(), collection.face_count, FACES_PER_PAGE
        )
    faces = Face.objects.select_related("image").prefetch_related("image__places").in_bulk(face_ids)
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
    is_adding, is_cropping = upload_jobs.under_way(collection), crop_jobs.is_cropping(collection)
    collection.refresh_from_db()  # After the jobs, so that the counts of finished work are final.
    newest = list(collection.intakes.order_by("-pk").values_list("pk", flat=True)[:UPLOADS_SHOWN])
    latest = (
        collection.intakes.filter(Q(pk__in=newest) | Q(outcome="")).defer("files").order_by("-pk")
    )
    return {
        "collection": collection,
        "intakes": [
            (intake, "" if intake.outcome else upload_jobs.job_error(intake)) for intake in latest
        ],
        "busy": is_adding or is_cropping,
        "crop_errors": crop_jobs.job_errors(collection),
    }


@require_POST
def discard(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    access.require_editor(request, collection.project)
    ids = posted_ids(request, "face")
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

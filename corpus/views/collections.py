"""The researcher's pages for collections."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from corpus import face_filters, tables, upload_jobs
from corpus.cropping import crop_jobs
from corpus.gathering import run_progress
from corpus.models import Collection, Face, Report
from corpus.moderation import bad_crops, reports, visibility
from foundation.accounts import access, audit_log
from foundation.accounts.views import page_of
from foundation.files import storage
from foundation.models import Project
from foundation.tables import subprocess_export, writer
from foundation.wording import count

FACES_PER_PAGE = 96
REJECTIONS_SHOWN = 50
INTAKES_SHOWN = 3


def visible_collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.filter(project__members=request.user.pk)


def visible_reports(request: HttpRequest) -> QuerySet[Report]:
    return reports.in_projects(
        Report.objects.all(), Project.objects.filter(members=request.user.pk)
    )


def find_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(visible_collections(request), name=name)


def ids_on_page(
    request: HttpRequest, rows: QuerySet[Any], total: int, size: int
) -> tuple[Page, list[int]]:
    """The page is found in an index alone, and by a kept total, so no other row is read."""
    page = page_of(request, range(total), size)
    ids = rows.order_by("pk").values_list("pk", flat=True)
    return page, list(ids[max(0, page.start_index() - 1) : page.end_index()])


def collection(request: HttpRequest, name: str) -> HttpResponse:
    shown = find_collection(request, name)
    filters = face_filters.Filters(request.GET, label_suffix="")
    if filters.given:
        page = page_of(request, face_filters.matches(shown, filters.given), FACES_PER_PAGE)
        face_ids = list(page)
    else:
        page, face_ids = ids_on_page(request, shown.faces.all(), shown.face_count, FACES_PER_PAGE)
    faces = Face.objects.select_related("image").prefetch_related("image__places").in_bulk(face_ids)
    context = {
        **_activity(shown),
        "page": page,
        "filters": filters,
        "cut_short": page.paginator.count == face_filters.MAX_MATCHES,
        "categories": shown.categories.order_by("name").values_list("name", flat=True),
        "faces": [faces[pk] for pk in face_ids if pk in faces],
        "rejections": shown.rejections.order_by("pk")[:REJECTIONS_SHOWN],
        "rejection_count": shown.rejections.count(),
        "gathering": run_progress.Summary(shown, brief=True),
        "tables": tables.offered(shown),
    }
    return render(request, "corpus/collection.html", context)


def activity(request: HttpRequest, name: str) -> HttpResponse:
    context = {**_activity(find_collection(request, name)), "watched": True}
    return render(request, "corpus/_activity.html", context)


def _activity(shown: Collection) -> dict[str, Any]:
    adding, is_cropping = upload_jobs.under_way(shown), crop_jobs.under_way(shown)
    shown.refresh_from_db()  # After the jobs, so that the counts of finished work are final.
    newest = list(shown.intakes.order_by("-pk").values_list("pk", flat=True)[:INTAKES_SHOWN])
    latest = shown.intakes.filter(Q(pk__in=newest) | Q(outcome="")).defer("files").order_by("-pk")
    return {
        "collection": shown,
        "intakes": [(one, "" if one.outcome else upload_jobs.stopped(one)) for one in latest],
        "busy": adding or is_cropping,
        "crop_errors": crop_jobs.errors(shown),
    }


@require_POST
def discard(request: HttpRequest, name: str) -> HttpResponse:
    shown = find_collection(request, name)
    access.require_editor(request, shown.project)
    ids = [int(pk) for pk in request.POST.getlist("face") if pk.isdecimal() and len(pk) < 19]
    discarded = request.POST.get("change") != "restore"
    by = request.user.get_username()
    if changed := bad_crops.set_discarded(shown, ids, discarded, by=by):
        done = "Discarded" if discarded else "Put back"
        messages.success(request, f"{done} {count(changed, 'face')}.")
    else:
        messages.error(request, "Nothing changed. Tick the faces first.")
    return redirect(f"{shown.get_absolute_url()}?{request.GET.urlencode()}#faces")


def download(request: HttpRequest, name: str, table: str, ending: str) -> HttpResponseBase:
    shown = find_collection(request, name)
    if table not in tables.TABLES:
        raise Http404
    rows: writer.Table | writer.Remote = tables.TABLES[table](shown)
    if shown.image_count >= subprocess_export.LARGE:
        rows = subprocess_export.SubprocessExport(
            tables.table_by_id, collection_id=shown.pk, name=table
        )
    response = writer.download(rows, f"{name}-{table}.{ending}")
    audit_log.record_export(request, shown.project, name, f"{table}.{ending}")
    return response


def crop(request: HttpRequest, face_id: int) -> HttpResponseBase:
    ours = Face.with_wholes.filter(collection__project__members=request.user.pk)
    face = get_object_or_404(ours.select_related("image__collection__project"), pk=face_id)
    visibility.require(request, face.image, face)
    return storage.jpeg_response(face.crop)

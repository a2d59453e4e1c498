"""The researcher's pages for collections."""

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from corpus import exports, reports
from corpus.models import Collection, Face, Image, Report
from foundation import storage
from foundation.tables import writing
from foundation.views import page_of

FACES_A_PAGE = 96
REJECTIONS_SHOWN = 50
PREVIEW_SIDE = 1200


def visible_collections(request: HttpRequest) -> QuerySet[Collection]:
    return Collection.objects.filter(project__members=request.user.pk)


def visible_reports(request: HttpRequest) -> QuerySet[Report]:
    # As a join, SQLite would reach the few reports by way of every face.
    ours = Face.objects.filter(pk=OuterRef("face"), collection__project__members=request.user.pk)
    return Report.objects.filter(Exists(ours))


def collection(request: HttpRequest, name: str) -> HttpResponse:
    shown = get_object_or_404(visible_collections(request), name=name)
    # The page is found in the index alone; only its own faces are then read.
    page = page_of(request, range(shown.face_count), FACES_A_PAGE)
    ids = shown.faces.order_by("pk").values_list("pk", flat=True)
    faces = Face.objects.filter(pk__in=list(ids[max(0, page.start_index() - 1) : page.end_index()]))
    context = {
        "collection": shown,
        "page": page,
        "faces": faces.order_by("pk").select_related("image").prefetch_related("image__places"),
        "rejections": shown.rejections.order_by("pk")[:REJECTIONS_SHOWN],
        "rejection_count": shown.rejections.count(),
        "tables": exports.DESCRIPTIONS.items(),
    }
    return render(request, "corpus/collection.html", context)


def download(request: HttpRequest, name: str, table: str, ending: str) -> HttpResponseBase:
    shown = get_object_or_404(visible_collections(request), name=name)
    if table not in exports.TABLES:
        raise Http404
    return writing.download(exports.TABLES[table](shown), f"{name}-{table}.{ending}")


def crop(request: HttpRequest, face_id: int) -> HttpResponseBase:
    face = get_object_or_404(Face, pk=face_id, collection__project__members=request.user.pk)
    return storage.jpeg_response(face.crop)


def photograph(request: HttpRequest, image_id: int) -> HttpResponse:
    from foundation import imaging

    image = get_object_or_404(Image, pk=image_id, collection__project__members=request.user.pk)
    try:
        pixels = imaging.decode(storage.get(image.stored_name), at_least=PREVIEW_SIDE).pixels
    except FileNotFoundError:
        raise Http404 from None
    pixels.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return HttpResponse(imaging.to_jpeg(pixels), content_type="image/jpeg")


def report_list(request: HttpRequest) -> HttpResponse:
    rows = (
        visible_reports(request)
        .order_by("decision", "-pk")
        .select_related("face__image", "face__collection")
        .prefetch_related("face__image__places")
    )
    return render(request, "corpus/reports.html", {"page": page_of(request, rows, 30)})


@require_POST
def decide_report(request: HttpRequest, report_id: int) -> HttpResponse:
    report = get_object_or_404(visible_reports(request), pk=report_id)
    if (decision := request.POST.get("decision")) not in Report.Decision.values:
        return HttpResponse("The decision must be 'restored' or 'removed'.", status=400)
    restore = decision == Report.Decision.RESTORED
    reports.decide(report, restore=restore, by=request.user.get_username())
    messages.success(
        request,
        "The image is back in its studies."
        if restore
        else "The image is out of its studies and their results.",
    )
    return redirect("reports")

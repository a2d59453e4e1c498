"""The researcher's review of reported images."""

from django.contrib import messages
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation import image_reports
from annotation.views import find_labelling
from corpus.models import Report
from corpus.moderation import reports
from corpus.views.collections import posted_ids, visible_reports
from crowd.models import Person
from crowd.views.console import redirect_back
from foundation.accounts import access
from foundation.web.shortcuts import paginate
from foundation.wording import count

REPORTS_PER_PAGE = 30
DECISIONS = (Report.Decision.RESTORED, Report.Decision.REMOVED)


@require_safe
def report_list(request: HttpRequest) -> HttpResponse:
    projects = access.editable_projects(request.user)
    rows = (
        _listed_reports(request)
        .order_by("decision", "-pk")
        .select_related("face__image", "face__collection")
        .prefetch_related("face__image__occurrences")
    )
    decidable = _decidable_reports(request)
    context = {
        "page": paginate(request, rows, REPORTS_PER_PAGE),
        "editable": set(projects.values_list("pk", flat=True)),
        "reporter": request.GET.get("reporter", ""),
        "waiting": decidable.filter(decision="").count(),
        "may_decide": decidable.exists(),
        "newest": visible_reports(request).aggregate(pk=Max("pk"))["pk"],
        "distrusted": image_reports.distrusted(Person.objects.filter(study__project__in=projects)),
    }
    return render(request, "annotation/reports.html", context)


def _listed_reports(request: HttpRequest) -> QuerySet[Report]:
    reporter = request.GET.get("reporter")
    visible = visible_reports(request)
    return visible.filter(reporter=reporter) if reporter else visible


def _decidable_reports(request: HttpRequest) -> QuerySet[Report]:
    return reports.filter_by_projects(
        _listed_reports(request), access.editable_projects(request.user)
    )


@require_POST
def decide_one(request: HttpRequest, report_id: int) -> HttpResponse:
    report = get_object_or_404(visible_reports(request), pk=report_id)
    access.require_editor(request, report.face.collection.project)
    return _decide(request, Report.objects.filter(pk=report.pk))


@require_POST
def decide_many(request: HttpRequest) -> HttpResponse:
    """The selected reports, or all that await review and were there when the page was rendered."""
    decidable = _decidable_reports(request)
    if not decidable.exists() and (seen := _listed_reports(request).first()):
        access.require_editor(request, seen.face.collection.project)
    if newest := posted_ids(request, "up_to"):
        listed = decidable.filter(decision="", pk__lte=newest[0])
        # A decision settles every report of an image, so one with an unlisted report must wait.
        editable = reports.filter_by_projects(
            Report.objects.all(), access.editable_projects(request.user)
        )
        unlisted = editable.filter(decision="").exclude(pk__in=listed).values("face__image__sha256")
        return _decide(request, listed.exclude(face__image__sha256__in=unlisted))
    return _decide(request, decidable.filter(pk__in=posted_ids(request, "report")))


def _decide(request: HttpRequest, chosen: QuerySet[Report]) -> HttpResponse:
    if (decision := request.POST.get("decision")) not in DECISIONS:
        return HttpResponse("The decision must be 'restored' or 'removed'.", status=400)
    restore = decision == Report.Decision.RESTORED
    if images := reports.decide_all(chosen, restore=restore, by=request.user.get_username()):
        done = "Restored {}." if restore else "Removed {} from every study and its results."
        messages.success(request, done.format(count(images, "image")))
    else:
        messages.error(request, "Nothing changed. Select the reports to decide.")
    query = request.GET.urlencode()
    return redirect(f"{reverse('reports')}?{query}" if query else "reports")


@require_POST
def dismiss(request: HttpRequest, name: str, number: int) -> HttpResponse:
    study = find_labelling(request, name)
    person = get_object_or_404(study.people, number=number)
    access.require_editor(request, study.project)
    messages.success(request, image_reports.dismiss(person, by=request.user.get_username()))
    return redirect_back(request, reverse("reports"))

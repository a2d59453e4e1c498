"""The researcher's pages for a study."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from crowd import recruiters
from crowd.models import Person, Study, number_in
from crowd.participants import browsers, duplicates, exclusions, status_counts
from crowd.participants.ids import both_keys
from crowd.recruiters.prolific.models import Recruitment
from crowd.studies import cost_estimates, documents, launch_checks, lifecycle, pace
from foundation import http
from foundation.accounts import access, audit_log
from foundation.errors import UserError
from foundation.files import zips
from foundation.models import Job
from foundation.tables import catalog
from foundation.web import downloads, links
from foundation.web.shortcuts import errors_as_messages, paginate

PEOPLE_PER_PAGE = 50
COUNT_LABELS = {
    "arrived": "Opened the link",
    "consented": "Consented",
    "finished": "Finished",
    "failed": "Failed the check",
    "exclusions": "Excluded",
    "returns": "Returned or timed out",
    "withdrew": "Withdrew",
    "imported": "Imported from a table",
    "simulations": "Simulated",
}
STATE_CHANGES: dict[str, Callable[..., None]] = {
    "open": lifecycle.request_opening,
    "extend": lifecycle.request_extension,
    "pause": lifecycle.pause,
    "close": lifecycle.close,
}


def visible_studies(request: HttpRequest) -> QuerySet[Study]:
    return Study.objects.filter(project__members=request.user.pk)


def find_study(request: HttpRequest, name: str) -> Study:
    return get_object_or_404(visible_studies(request), name=name)


def editable_study(request: HttpRequest, name: str) -> Study:
    study = find_study(request, name)
    access.require_editor(request, study.project)
    return study


def overview(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    link = recruiters.arrival_url(study, request)
    context = {
        **_preparing_context(study),
        **(_draft_context if study.state == Study.State.DRAFT else _progress_context)(study),
        "editor": access.can_edit(request.user, study.project),
        "link": link,
        "still_recruiting": study.state != Study.State.OPEN
        and study.recruitments.filter(status=Recruitment.ACTIVE).exists(),
        "link_is_local": http.is_loopback(link),
        "tab": "progress",
    }
    return render(request, "crowd/overview.html", context)


def progress(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "crowd/_progress.html", _progress_context(find_study(request, name)))


def preparing(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "crowd/_preparing.html", _preparing_context(find_study(request, name)))


def _preparing_context(study: Study) -> dict[str, Any]:
    job = lifecycle.prepare_study.rows(study.pk).first()
    has_failed = job is not None and job.state == Job.State.FAILED
    return {
        "study": study,
        "preparing": job is not None and not has_failed,
        "preparing_error": job.error if job and has_failed else "",
        "progress": study.design.progress(study) if job else None,
    }


def _draft_context(study: Study) -> dict[str, Any]:
    return {
        "estimate": cost_estimates.Estimate(study),
        "obstacles": launch_checks.find_obstacles(study),
        "warnings": launch_checks.find_warnings(study),
    }


def _progress_context(study: Study) -> dict[str, Any]:
    people = status_counts.count_by_study([study])[study.pk]
    rows = [(label, people[key]) for key, label in COUNT_LABELS.items() if people[key]]
    return {
        "study": study,
        "progress": study.design.progress(study),
        "people": rows,
        "pace": pace.Pace(study),
    }


@require_POST
def change_state(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    if (change := STATE_CHANGES.get(request.POST.get("change", ""))) is None:
        return HttpResponse("The change must be open, extend, pause or close.", status=400)
    with errors_as_messages(request):
        change(study, by=request.user.get_username())
    return redirect(study)


def people_list(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    people = study.people.exclude(number=None).order_by("number")
    editor = access.can_edit(request.user, study.project)
    if search := request.GET.get("q", "").strip():
        by_id = Q(id_key__in=both_keys(search))
        wanted = by_id | Q(completion_code__iexact=search) if editor else Q(pk=0)
        if number := number_in(search):
            wanted |= Q(number=number)
        people = people.filter(wanted)
    people = people.prefetch_related("exclusion_events", "browsers")
    page = paginate(request, people, PEOPLE_PER_PAGE)
    work = study.design.work_done(page)
    values = study.design.person_values(page)
    statuses = study.design.statuses(page)
    overlaps = _find_overlaps(study, list(page))
    context = {
        "study": study,
        "page": page,
        "rows": [
            (
                person,
                [values.get(person.pk, {}).get(column) for column in study.design.group_columns],
                statuses[person.pk].replace("_", " "),
                work.get(person.pk, 0),
                overlaps[person.pk],
            )
            for person in page
        ],
        "search": search,
        "editor": editor,
        "site": links.absolute_url("/", request).removesuffix("/"),
        "tab": "people",
    }
    return render(request, "crowd/people.html", context)


def _find_overlaps(study: Study, people: list[Person]) -> dict[int, dict[str, Any]]:
    """Signs that two records are one person's."""
    shared = browsers.list_sharer_names(people)
    same = duplicates.list_duplicate_names(study, people)
    recruiter_ids = [person.recruiter_id for person in people if person.recruiter_id]
    erased = duplicates.find_erased_ids(study, recruiter_ids)
    return {
        person.pk: {
            "browser": shared.get(person.pk, []),
            "browsers": len(person.browsers.all()),
            "id": same.get(person.pk, []),
            "erased": person.recruiter_id in erased,
        }
        for person in people
    }


@require_POST
def change_exclusion(request: HttpRequest, name: str, number: int, exclude: bool) -> HttpResponse:
    person = get_object_or_404(editable_study(request, name).people, number=number)
    by, reason = request.user.get_username(), request.POST.get("reason", "")
    with errors_as_messages(request):
        (exclusions.exclude if exclude else exclusions.restore)(person, by=by, reason=reason)
        messages.success(request, f"{person.pseudonym} is {'excluded' if exclude else 'restored'}.")
    return redirect_back(request, reverse("study-people", args=[name]))


def redirect_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """To the form's `next`, if that is a page of this site."""
    back = request.POST.get("next", "")
    safe = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if safe else otherwise)


def data(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    tables = {spec.name: spec.description for spec in catalog.listed_tables(study)}
    context = {"study": study, "tables": tables, "tab": "data"}
    return render(request, "crowd/data.html", context)


def download(request: HttpRequest, name: str, table: str, ending: str) -> HttpResponseBase:
    study = find_study(request, name)
    with_ids = request.GET.get("recruiter_ids") == "1"
    try:
        return downloads.download_table(request, study, table, ending, recruiter_ids=with_ids)
    except UserError:
        raise Http404 from None


def download_images(request: HttpRequest, name: str) -> HttpResponseBase:
    study = find_study(request, name)
    audit_log.record_export(request, study.project, study.name, "images.zip")
    return zips.download(study.design.images(study), f"{study.name}-images.zip")


def document(request: HttpRequest, name: str) -> HttpResponse:
    study = find_study(request, name)
    editor = access.can_edit(request.user, study.project)
    text = study.text if editor else documents.without_codes(study.text)
    return HttpResponse(text, "text/plain; charset=utf-8")

"""The researcher's pages for recruiting: links, codes and erasure."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from crowd import recruiters
from crowd.models import Person, Study
from crowd.participants import lookup, personal_links, withdrawal
from crowd.payments import pay_policy
from crowd.recruiters.base import Outcome
from crowd.studies import launch_checks
from crowd.views.console import editable_study, find_study
from foundation.accounts import audit_log
from foundation.accounts.access import can_edit
from foundation.errors import UserError
from foundation.web import downloads
from foundation.web.shortcuts import errors_as_messages
from foundation.wording import count

OUTCOME_LABELS = {
    Outcome.FINISHED: "Finished",
    Outcome.NO_CONSENT: "Did not consent, or withdrew before the end",
    Outcome.FAILED_CHECK: "Failed the attention check",
    Outcome.NO_WORK: "Found no work left",
}


@require_safe
def recruiting(request: HttpRequest, name: str) -> HttpResponse:
    return _recruiting_page(request, find_study(request, name))


@require_POST
def issue_links(request: HttpRequest, name: str) -> HttpResponse:
    study, names = editable_study(request, name), request.POST.get("names", "")
    try:
        links = personal_links.issue_links(
            study, names.splitlines(), by=request.user.get_username()
        )
    except UserError as error:
        return _recruiting_page(request, study, error=str(error), names=names)
    messages.success(request, f"Created {count(len(links), 'new link')}.")
    return redirect("study-recruiting", name)


@require_safe
def download_links(request: HttpRequest, name: str) -> HttpResponseBase:
    study, file = editable_study(request, name), f"{name}-links.csv"
    audit_log.record_export(request, study.project, study.name, file)
    return downloads.download(partial(personal_links.links_table, study, request), file)


@require_http_methods(["GET", "POST"])
def erase(request: HttpRequest, name: str, number: int) -> HttpResponse:
    person = get_object_or_404(editable_study(request, name).people, number=number)
    return _erase(request, [person], confirmed=request.method == "POST")


@require_POST
def erase_by_id(request: HttpRequest, name: str) -> HttpResponse:
    """By POST, so that the id stays out of URLs and logs."""
    study, given = editable_study(request, name), request.POST.get("person", "").strip()
    try:
        people = lookup.find_to_erase(study, given)
    except UserError as error:
        return _recruiting_page(request, study, error=str(error))
    return _erase(request, people, confirmed="confirmed" in request.POST, given=given)


def _erase(
    request: HttpRequest, people: list[Person], confirmed: bool, given: str = ""
) -> HttpResponse:
    study = people[0].study
    if not confirmed and (records := withdrawal.include_counterparts(*people)):
        context = {
            "study": study,
            "tab": "people",
            "consented": [record for record in records if record.number],
            "work": sum(study.design.work_done(records).values()),
            "given": given,
        }
        return render(request, "crowd/erase.html", context)
    with errors_as_messages(request):
        erased = withdrawal.erase(*people, by=request.user.get_username())
        messages.success(request, withdrawal.describe_erasure(erased))
    return redirect("study-people", study.name)


def _recruiting_page(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    document, recruiter = study.document, recruiters.get_recruiter(study)
    context |= {
        "study": study,
        "tab": "recruiting",
        "settings": document.recruiting,
        "recruiter": recruiter,
        "problems": [] if study.frozen_at else launch_checks.find_problems(study),
        "checks": [
            (check, check.kind in pay_policy.ACCEPTED_KINDS) for check in document.attention.checks
        ],
        "failures_needed": pay_policy.failures_needed(study),
    }
    if can_edit(request.user, study.project):
        context |= {
            "link": recruiters.arrival_url(study, request),
            "personal_links": list(personal_links.links_table(study, request).rows),
            "exits": list(_list_exits(study)),
        }
    status = 400 if "error" in context else 200
    return render(request, "crowd/recruiting.html", context, status=status)


def _list_exits(study: Study) -> Iterator[tuple[str, str, bool, str]]:
    """Per outcome: its label, its fixed code, whether codes are per person, and its return URL."""
    recruiter, anyone = recruiters.get_recruiter(study), Person(recruiter_id="THEIR-ID")
    for outcome, label in OUTCOME_LABELS.items():
        code = recruiter.codes(study).for_outcome(outcome)
        own = not code and outcome in (Outcome.FINISHED, Outcome.FAILED_CHECK)
        url = recruiter.exit_url(study, outcome, "THEIR-CODE" if own else code, anyone)
        yield label, code, own, url

"""The pages of coders and participants.

A person's address holds their secret token, so these pages need no account, cookie or CSRF token.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from crowd.models import Person, Study
from crowd.participants import arrivals, browsers, completion, duplicates, flow, visits, withdrawal
from crowd.payments import pay_policy
from crowd.questions import attention_checks
from crowd.recruiters.base import Outcome
from crowd.studies.designs import NextPage
from foundation.errors import UserError

View = TypeVar("View", bound=Callable[..., HttpResponse])


def worker_view(view: View) -> View:
    """For a view under /p/TOKEN/. It gets the person's token at a visit's address too."""

    @wraps(view)
    def at_any_address(request: HttpRequest, token: str, **rest: Any) -> HttpResponse:
        return visits.serve(token, lambda own: view(request, own, **rest))

    return cast(View, login_not_required(csrf_exempt(at_any_address)))


def read_form(request: HttpRequest) -> dict[str, str]:
    return {key: str(value) for key, value in request.POST.dict().items()}


def find_person(token: str) -> Person:
    return get_object_or_404(Person.objects.select_related("study"), token=token)


def page(request: HttpRequest, name: str, study: Study, **context: Any) -> HttpResponse:
    """`name` is one of the shared pages, or the path of a design's own template."""
    template = name if name.endswith(".html") else f"worker/{name}.html"
    in_a_visit = bool(visits.current.get())
    context = {"study": study, "document": study.document, "in_a_visit": in_a_visit, **context}
    is_invalid = "error" in context or context.get("problems")
    return render(request, template, context, status=400 if is_invalid else 200)


@login_not_required
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def arrive(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, token=token)
    cookie = browsers.read_cookie(request, study)
    try:
        response = _arrival_page(request, study, arrivals.admit(request, study, cookie))
    except flow.AlreadyParticipatedError:
        response = _last_page(request, "taken_part", study, Outcome.NO_WORK)
    except UserError as error:
        response = page(request, "refused", study, error=str(error))
    browsers.set_cookie(response, study, cookie)
    return response


def _arrival_page(
    request: HttpRequest, study: Study, found: arrivals.Admission | arrivals.ExistingRecord | None
) -> HttpResponse:
    """Consent is shown without a redirect, so a copied URL is the link and not their record."""
    if found is None:
        return _last_page(request, "not_open", study, Outcome.NO_WORK)
    if isinstance(found, arrivals.ExistingRecord):
        return page(request, "already_used", study, **vars(found))
    person = found.person
    if person.number or person.is_over:
        return redirect(found.visit or person)
    response = _consent_page(request, person)
    if found.visit:
        own = person.get_absolute_url()
        response.content = response.content.replace(own.encode(), found.visit.encode())
    return response


@worker_view
@require_http_methods(["GET", "POST"])
def person_page(request: HttpRequest, token: str) -> HttpResponse:
    """One address shows whatever comes next, so reloading and going back are always safe."""
    person = find_person(token)
    visits.record_current_visit(person)
    if visits.is_other_visit(person):
        return page(request, "elsewhere", person.study, person=person)
    if request.method == "GET":
        if "again" in request.GET and person.declined_at and not person.is_over:
            return _consent_page(request, person)
        return _current_page(request, person)
    try:
        _handle_action(request, person)
    except UserError as error:
        return _current_page(request, person, error=str(error))
    return redirect(person)


@worker_view
@require_http_methods(["GET", "POST"])
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    person = find_person(token)
    if request.method == "POST" and not visits.current.get():
        withdrawal.withdraw(person)
    elif person.consented_at:
        return page(request, "withdraw", person.study, person=person)
    return redirect(person)


def _handle_action(request: HttpRequest, person: Person) -> None:
    form = read_form(request)
    match form.pop("_action", ""):
        case "consent":
            flow.consent(person)
        case "decline":
            flow.decline(person)
        case "demographics":
            flow.save_demographics(person, form)
        case "skip-demographics":
            flow.save_demographics(person, {})
        case "start":
            flow.start(person)
        case "check" if form.get("index", "").isdecimal() and len(form["index"]) < 5:
            flow.answer_check(person, int(form["index"]), form.get("answer", ""))
        case "finish":
            flow.finish(person)
        case _:
            raise UserError("That form could not be read. Please try again.")


def _current_page(request: HttpRequest, person: Person, **context: Any) -> HttpResponse:
    study = person.study
    context["person"] = person
    if (ending := _final_page_name(person)) and (outcome := completion.get_outcome(person)):
        if outcome == Outcome.FAILED_CHECK and study.document.recruiting.recruiter == "prolific":
            # Otherwise they would return the submission to avoid a rejection.
            context["still_paid"] = not (
                person.returned or pay_policy.get_verdict(person).may_refuse
            )
        if person.withdrawn:
            context["has_twins"] = bool(duplicates.find_unerased_records(person))
        return _last_page(request, ending, study, outcome, **context)
    if person.returned:
        return page(request, "returned", study, **context)
    if not person.consented_at:
        return _consent_page(request, person)
    if person.demographics is None:
        return page(request, "demographics", study, **context)
    if not person.started_at:
        return page(request, "instructions", study, **context)
    step = study.design.step(person)
    flow.set_turned_away(person, step == NextPage.NO_WORK)
    if step == NextPage.CHECK:
        index = attention_checks.next_index(person)
        check = study.document.attention.checks[index]
        return page(request, "check", study, index=index, question=check, **context)
    if step in (NextPage.WAIT, NextPage.NO_WORK):
        return _last_page(request, step, study, Outcome.NO_WORK, **context)
    return study.design.work_page(request, person)


def _final_page_name(person: Person) -> str:
    """The page for someone who can do no more work, or an empty string."""
    if person.withdrawn:
        return "withdrawn"
    if person.finished_at:  # Even after a time-out, so that they can show that they finished.
        return "finished"
    if person.returned:
        return ""
    if person.declined_at:
        return "declined"
    return "ended" if person.excluded else ""


def _last_page(
    request: HttpRequest, name: str, study: Study, outcome: Outcome, **context: Any
) -> HttpResponse:
    exit_details = completion.build_exit(study, outcome, context.get("person"))
    return page(request, name, study, exit=exit_details, **context)


def _consent_page(request: HttpRequest, person: Person) -> HttpResponse:
    study = person.study
    if study.state != Study.State.OPEN:
        return _last_page(request, "not_open", study, Outcome.NO_WORK, person=person)
    step = study.design.vacancy(study, person)
    flow.set_turned_away(person, step == NextPage.NO_WORK)
    if step == NextPage.WORK:
        return page(request, "consent", study, person=person)
    return _last_page(request, step, study, Outcome.NO_WORK, person=person)

"""The pages of coders and participants.

A person's address holds their secret token, so these pages need no account, cookie or CSRF token.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from crowd import attention, exits, hooks, pay_policy, people, recruiters, withdrawal
from crowd.designs import Step
from crowd.models import Person, Study
from crowd.recruiters.base import Outcome
from foundation import rates
from foundation.errors import UserError

COOKIE_PREFIX = "person-"
COOKIE_PATH = "/join/"
COOKIE_SECONDS = 180 * 24 * 3600

View = TypeVar("View", bound=Callable[..., HttpResponse])


def worker_view(view: View) -> View:
    return login_not_required(csrf_exempt(view))


def form_of(request: HttpRequest) -> dict[str, str]:
    return {key: str(value) for key, value in request.POST.dict().items()}


def find_person(token: str) -> Person:
    return get_object_or_404(Person.objects.select_related("study"), token=token)


def page(request: HttpRequest, name: str, study: Study, **context: Any) -> HttpResponse:
    """`name` is one of the shared pages, or the path of a design's own template."""
    template = name if name.endswith(".html") else f"worker/{name}.html"
    context = {"study": study, "document": study.document, **context}
    return render(request, template, context, status=400 if "error" in context else 200)


@worker_view
@require_safe
def arrive(request: HttpRequest, token: str) -> HttpResponse:
    """Shows consent in place. Whoever copies this address passes on the link, not their record."""
    study = get_object_or_404(Study, token=token)
    cookie = f"{COOKIE_PREFIX}{study.pk}"
    try:
        person = _identify(request, study, request.COOKIES.get(cookie, ""))
    except people.TakenPart:
        return _last_page(request, "taken_part", study, Outcome.NO_WORK)
    except UserError as error:
        return page(request, "refused", study, error=str(error))
    if person is None:
        return _last_page(request, "not_open", study, Outcome.NO_WORK)
    tokens = [token for name, token in request.COOKIES.items() if name.startswith(COOKIE_PREFIX)]
    if not person.withdrawn:
        hooks.arrived.send(Person, person=person, tokens=tokens)
    is_known = person.number or person.withdrawn or person.returned
    response = redirect(person) if is_known else _invitation(request, person)
    response.set_cookie(
        cookie,
        person.token,
        COOKIE_SECONDS,
        path=COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _identify(request: HttpRequest, study: Study, token: str) -> Person | None:
    """Their record, made now if they are new. None if the study takes nobody new."""
    simulated = "simulated" in request.GET
    recruiter = recruiters.of(study, simulated=simulated)
    query = {key: str(value) for key, value in request.GET.dict().items()}
    arrival = recruiter.read(study, query)
    person = people.find_returning(study, recruiter_id=arrival.recruiter_id, token=token)
    if person and simulated and not person.simulated:
        # Or the flag would be a way round the recruiter, into somebody's record.
        raise UserError("A simulated person cannot take a real person's place.")
    if person and (not arrival.submission_id or person.has_come_with(arrival.submission_id)):
        return person
    if request.method == "HEAD" or (person is None and study.state != Study.State.OPEN):
        return None
    if person is None:
        rates.count_arrival(request)
    if arrival.submission_id:
        hooks.verifying.send(Study, study=study, arrival=arrival)
    if person:
        people.change_submission(person, arrival.submission_id)
        return person
    return people.arrive(
        study,
        recruiter_id=arrival.recruiter_id,
        submission_id=arrival.submission_id,
        simulated=simulated,
    )


@worker_view
@require_http_methods(["GET", "POST"])
def person_page(request: HttpRequest, token: str) -> HttpResponse:
    """One address shows whatever comes next, so reloading and going back are always safe."""
    person = find_person(token)
    if request.method == "GET":
        if "again" in request.GET and person.declined_at and not person.returned:
            return _invitation(request, person)
        return _current_page(request, person)
    try:
        _act(request, person)
    except UserError as error:
        return _current_page(request, person, error=str(error))
    return redirect(person)


@worker_view
@require_http_methods(["GET", "POST"])
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    person = find_person(token)
    if not person.study.design.allows_withdrawal:
        raise Http404
    if request.method == "POST":
        withdrawal.withdraw(person)
    elif person.consented_at:
        return page(request, "withdraw", person.study, person=person)
    return redirect(person)


def _act(request: HttpRequest, person: Person) -> None:
    form = form_of(request)
    match form.pop("_action", ""):
        case "consent":
            people.consent(person)
        case "decline":
            people.decline(person)
        case "demographics":
            people.save_demographics(person, form)
        case "skip-demographics":
            people.save_demographics(person, {})
        case "start":
            people.start(person)
        case "check" if form.get("index", "").isdecimal() and len(form["index"]) < 5:
            people.answer_check(person, int(form["index"]), form.get("answer", ""))
        case "finish":
            people.finish(person)
        case _:
            raise UserError("That form could not be read. Please try again.")


def _current_page(request: HttpRequest, person: Person, **context: Any) -> HttpResponse:
    study = person.study
    context["person"] = person
    if (ending := _ending(person)) and (outcome := exits.outcome_of(person)):
        if outcome == Outcome.FAILED_CHECK and study.document.recruiting.recruiter == "prolific":
            # Or they would return the submission, for fear of a rejection.
            context["still_paid"] = not (person.returned or pay_policy.verdict(person).may_refuse)
        return _last_page(request, ending, study, outcome, **context)
    if person.returned:
        return page(request, "returned", study, **context)
    if not person.consented_at:
        return _invitation(request, person)
    if person.demographics is None:
        return page(request, "demographics", study, **context)
    if not person.started_at:
        return page(request, "instructions", study, **context)
    step = study.design.step(person)
    people.note_turned_away(person, step == Step.NO_WORK)
    if step == Step.CHECK:
        index = attention.next_index(person)
        check = study.document.attention.checks[index]
        return page(request, "check", study, index=index, question=check, **context)
    if step in (Step.WAIT, Step.NO_WORK):
        return _last_page(request, step, study, Outcome.NO_WORK, **context)
    return study.design.work_page(request, person)


def _ending(person: Person) -> str:
    """The page of someone whose part is over."""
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
    way_out = exits.exit_for(study, outcome, context.get("person"))
    return page(request, name, study, exit=way_out, **context)


def _invitation(request: HttpRequest, person: Person) -> HttpResponse:
    study = person.study
    if study.state != Study.State.OPEN:
        return _last_page(request, "not_open", study, Outcome.NO_WORK, person=person)
    step = study.design.vacancy(study, person)
    people.note_turned_away(person, step == Step.NO_WORK)
    if step == Step.WORK:
        return page(request, "consent", study, person=person)
    return _last_page(request, step, study, Outcome.NO_WORK, person=person)

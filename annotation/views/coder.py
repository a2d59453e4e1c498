"""The coder's pages for practice and for work, and the requests that they make."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import ValidationError

from annotation.assignment import ledger, tasks
from annotation.models import KnownFace, Label, PracticeAnswer
from annotation.quality import practice
from annotation.scheme import scheme_of
from crowd.models import Person
from crowd.participants import flow
from crowd.views.workers import find_person, page, read_form, worker_view
from foundation.errors import UserError
from foundation.files import storage
from foundation.web.middleware import sessionless

ERROR_STATUS: dict[type, int] = {tasks.NotAssignedError: 403, tasks.AlreadyFinishedError: 409}


def work_page(request: HttpRequest, person: Person) -> HttpResponse:
    if remaining := practice.remaining_faces(person):
        return _practice_page(request, person, remaining[0])
    desk = _resume(person)
    context = {"person": person, "scheme": scheme_of(person.study), "desk": desk}
    return page(request, "annotation/label.html", person.study, goal=desk["goal"], **context)


def _resume(person: Person) -> dict[str, Any]:
    desk = tasks.resume(person)
    last = Label.objects.filter(pk=desk.last_task).first() if desk.last_task else None
    return {**vars(desk), "last_answers": last.answers if last else None}


@worker_view
@require_POST
def current_desk(request: HttpRequest, token: str) -> HttpResponse:
    """For a page that may be out of date."""
    try:
        return JsonResponse(_resume(find_person(token)))
    except tasks.NotAssignedError as error:
        return JsonResponse({"error": str(error)}, status=403)


@sessionless
@worker_view
@require_POST
def answer(request: HttpRequest, token: str) -> HttpResponse:
    try:
        desk = tasks.submit(token, tasks.Submission.model_validate_json(request.body))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"][:2])) or "body"
        return JsonResponse({"error": f"{where}: {problem['msg']}"}, status=400)
    except UserError as error:
        return JsonResponse({"error": str(error)}, status=ERROR_STATUS.get(type(error), 400))
    return JsonResponse(vars(desk))


@sessionless
@worker_view
@require_safe
def crop(request: HttpRequest, token: str, task: int) -> HttpResponse:
    if task > tasks.MAX_ID or (name := ledger.visible_crop(token, task)) is None:
        raise Http404
    response = storage.jpeg_response(name)
    # An image may be reported at any moment, so no browser may cache it.
    response["Cache-Control"] = "no-store"
    return response


def _practice_page(
    request: HttpRequest, person: Person, known: KnownFace, **context: object
) -> HttpResponse:
    faces = list(practice.visible_faces(person))
    context |= {"person": person, "known": known, "scheme": scheme_of(person.study)}
    context |= {"number": sum(face.rank <= known.rank for face in faces), "total": len(faces)}
    return page(request, "annotation/practice.html", person.study, **context)


@worker_view
@require_http_methods(["GET", "POST"])
def answer_practice(request: HttpRequest, token: str, rank: int) -> HttpResponse:
    """A plain form: POST stores the answer, and GET then shows the feedback."""
    person = find_person(token)
    known = practice.visible_faces(person).filter(rank=rank).first()
    if known is None or not flow.is_at_work(person):
        return redirect(person)
    if request.method == "POST":
        given = read_form(request)
        try:
            practice.store_answer(person, known, given.pop("_action", ""), given)
        except UserError as error:
            return _practice_page(request, person, known, error=str(error))
        return redirect(request.path)
    stored = PracticeAnswer.objects.filter(coder=person.pk, known=known).first()
    if stored is None or stored.answers is None:
        return redirect(person)
    rows = practice.build_feedback(scheme_of(person.study), known, stored.answers)
    return _practice_page(request, person, known, feedback=rows)


@worker_view
@require_safe
def practice_crop(request: HttpRequest, token: str, rank: int) -> HttpResponse:
    if not flow.is_at_work(person := find_person(token)):
        raise Http404
    known = get_object_or_404(practice.visible_faces(person), rank=rank)
    response = storage.jpeg_response(known.item.face.crop)
    response["Cache-Control"] = "no-store"
    return response

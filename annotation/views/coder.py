"""The coder's page, and the requests that it makes."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from annotation.assignment import ledger, tasks
from annotation.models import Label
from annotation.quality import practice
from annotation.quality.practice_views import practice_page
from annotation.scheme import scheme_of
from crowd.models import Person
from crowd.views.workers import find_person, page, worker_view
from foundation.errors import UserError
from foundation.files import storage
from foundation.web.middleware import sessionless

REFUSAL_STATUS: dict[type, int] = {tasks.NotYours: 403, tasks.Ended: 409}


def work_page(request: HttpRequest, person: Person) -> HttpResponse:
    if to_come := practice.to_come(person):
        return practice_page(request, person, to_come[0])
    context = {"person": person, "scheme": scheme_of(person.study), "desk": _resume(person)}
    return page(request, "annotation/label.html", person.study, **context)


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
    except tasks.NotYours as error:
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
        return JsonResponse({"error": str(error)}, status=REFUSAL_STATUS.get(type(error), 400))
    return JsonResponse(vars(desk))


@sessionless
@worker_view
@require_safe
def crop(request: HttpRequest, token: str, task: int) -> HttpResponse:
    if task > tasks.MAX_ID or (name := ledger.visible_crop(token, task)) is None:
        raise Http404
    response = storage.jpeg_response(name)
    # An image may be reported at any moment, so no browser keeps it.
    response["Cache-Control"] = "no-store"
    return response

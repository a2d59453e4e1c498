"""The coder's practice pages. They are plain forms."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import KnownFace, PracticeAnswer
from annotation.quality import practice
from annotation.scheme import scheme_of
from crowd.models import Person
from crowd.participants import flow
from crowd.views.workers import find_person, form_of, page, worker_view
from foundation.errors import UserError
from foundation.files import storage


def practice_page(
    request: HttpRequest, person: Person, known: KnownFace, **context: object
) -> HttpResponse:
    faces = list(practice.faces(person))
    context |= {"person": person, "known": known, "scheme": scheme_of(person.study)}
    context |= {"number": sum(one.rank <= known.rank for one in faces), "total": len(faces)}
    return page(request, "annotation/practice.html", person.study, **context)


@worker_view
@require_http_methods(["GET", "POST"])
def answer(request: HttpRequest, token: str, rank: int) -> HttpResponse:
    """Takes an answer, and afterwards shows the feedback on it."""
    person = find_person(token)
    known = practice.faces(person).filter(rank=rank).first()
    if known is None or not flow.is_at_work(person):
        return redirect(person)
    if request.method == "POST":
        given = form_of(request)
        try:
            practice.record(person, known, given.pop("_action", ""), given)
        except UserError as error:
            return practice_page(request, person, known, error=str(error))
        return redirect(request.path)
    stored = PracticeAnswer.objects.filter(coder=person.pk, known=known).first()
    if stored is None or stored.answers is None:
        return redirect(person)
    rows = practice.feedback(scheme_of(person.study), known, stored.answers)
    return practice_page(request, person, known, feedback=rows)


@worker_view
@require_safe
def crop(request: HttpRequest, token: str, rank: int) -> HttpResponse:
    if not flow.is_at_work(person := find_person(token)):
        raise Http404
    known = get_object_or_404(practice.faces(person), rank=rank)
    response = storage.jpeg_response(known.item.face.crop)
    response["Cache-Control"] = "no-store"
    return response

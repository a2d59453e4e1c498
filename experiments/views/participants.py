"""A participant's page, and the requests that it makes."""

import logging
from contextlib import suppress

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from crowd.models import Person
from crowd.participants import flow
from crowd.views.workers import form_of, page, worker_view
from experiments import responses, revisions
from experiments.models import Upload
from experiments.protocol import NO_TRIAL
from experiments.responses import FIELD_PREFIX, Passed, Place, Unanswered
from experiments.uploads import conversion, store, visibility
from experiments.views import steps
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.web import rate_limits

SHOWN_PREFIX = "shown-"
REPLACED = "This image was changed, perhaps in another tab. Check your answers, and continue."

logger = logging.getLogger(__name__)


def work_page(request: HttpRequest, person: Person) -> HttpResponse:
    try:
        place = responses.place_of(person)
        responses.note_presence(person)
        return _step_page(request, person, place, steps.Filled())
    except Passed:  # Nothing is left but the code, or another tab has just moved on.
        flow.finish(person)
        return redirect(person)


@worker_view
@require_http_methods(["GET", "POST"])
def answer(request: HttpRequest, token: str) -> HttpResponse:
    address = reverse("person", args=[token])
    if request.method == "GET":  # The address of a page that showed mistakes, opened again.
        return redirect(address)
    form = form_of(request)
    try:
        position = steps.position_in(form)
        if key := form.get("change"):
            with suppress(Passed):  # Pressed twice, or on an old page.
                revisions.go_back(token, position, key)
            return redirect(address)
        if request.content_type == "multipart/form-data":
            _receive_files(request, _find(token), position)
        with writing():
            _require_the_images_shown(token, position, form)
            responses.submit(token, position, form)
    except Person.DoesNotExist:
        raise Http404 from None
    except Unanswered as error:
        with suppress(Passed):
            place = responses.place_of(person := _find(token), position)
            return _step_page(request, person, place, steps.Filled({}, form, error.problems))
    except Passed:
        address += "?old"
    except UserError as error:
        return page(request, "refused", _find(token).study, error=str(error))
    from_script = request.headers.get("Accept") == "application/json"
    return JsonResponse({"next": address}) if from_script else redirect(address)


@worker_view
@require_POST
def upload(request: HttpRequest, token: str) -> HttpResponse:
    person = _find(token)
    rate_limits.count_upload(request, token)
    form = form_of(request)
    try:
        if (file := steps.file_in(request, "file")) is None:
            raise UserError("No image arrived. Try again.")
        position, key = steps.position_in(form), form.get("question", "")
        stored = store.receive(person, position, key, file, form.get("method", ""))
    except Passed:
        return JsonResponse({"error": "This page is out of date. Reload it."}, status=409)
    except storage.NotStored:  # The page sends it again.
        logger.exception("A participant's image could not be stored")
        return JsonResponse({"error": "The server cannot store images just now."}, status=503)
    except UserError as error:
        return JsonResponse({"error": str(error)}, status=400)
    address, note = _shown(person, stored)
    return JsonResponse({"image": address, "note": note})


@worker_view
@require_safe
def own_image(request: HttpRequest, token: str, upload_id: int) -> HttpResponse:
    own = get_object_or_404(Upload, pk=upload_id, participant__person__token=token)
    if not visibility.open_to_uploader(own):
        raise Http404
    return storage.jpeg_response(own.stored_name)


def _find(token: str) -> Person:
    try:
        return responses.find(token)
    except Person.DoesNotExist:
        raise Http404 from None


def _receive_files(request: HttpRequest, person: Person, position: int) -> None:
    """Images that come with the form, as they do without JavaScript."""
    problems = {}
    with suppress(Passed):  # Whether the form is a harmless repeat is for `submit` to say.
        for key in responses.place_of(person, position).stop.step.image_keys:
            if file := steps.file_in(request, FIELD_PREFIX + key):
                rate_limits.count_upload(request, person.token)
                try:
                    store.receive(person, position, key, file, "")
                except Passed:
                    raise
                except UserError as error:
                    problems[key] = str(error)
    if problems:
        raise Unanswered(problems)


def _require_the_images_shown(token: str, position: int, form: dict[str, str]) -> None:
    """Answers about one image must not be stored beside another, which the page never showed."""
    if not any(name.startswith(SHOWN_PREFIX) for name in form):
        return
    with suppress(Passed):
        place = responses.place_of(person := _find(token), position)
        for kept in place.participant.uploads.filter(trial=place.stop.trial):
            address, _ = _shown(person, kept)
            # Its start differs in a visit.
            shown = form.get(SHOWN_PREFIX + kept.question, address)
            if shown.rpartition("/")[2] != address.rpartition("/")[2]:
                raise Unanswered({kept.question: REPLACED})


def _step_page(
    request: HttpRequest, person: Person, place: Place, filled: steps.Filled
) -> HttpResponse:
    participant, stop = place.participant, place.stop
    if stop.step.image_keys:
        conversion.warm_up()
    if keys := [*stop.step.image_keys, *filter(None, [stop.step.show])]:
        uploads = participant.uploads.filter(question__in=keys, trial__in={NO_TRIAL, stop.trial})
        filled.images = {one.question: _shown(person, one) for one in uploads}
    context = steps.context(
        place.arm, stop, participant.position, place.questions, place.wording(), filled
    )
    context["changeable"] = [
        (key, prompt, position)
        for key, prompt, position in context["changeable"]
        if revisions.may_revise(participant, position)
    ]
    response = page(
        request,
        steps.TEMPLATE,
        person.study,
        person=person,
        action=reverse("step", args=[person.token]),
        upload_address=reverse("upload", args=[person.token]),
        was_old="old" in request.GET,
        is_revisit=place.is_revisit,
        is_asked_again=place.earlier and not place.is_revisit,
        revisions=place.revisions(),
        **context,
    )
    response.status_code = 400 if filled.problems else 200
    return response


def _shown(person: Person, upload: Upload) -> tuple[str, str]:
    address = reverse("own-upload", args=[person.token, upload.pk])
    return address, steps.REPEAT_NOTE if upload.repeat_of_id else ""

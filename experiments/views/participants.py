"""A participant's page, and the requests that it makes."""

import io
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from crowd.models import Person
from crowd.participants import flow
from crowd.views.workers import page, read_form, worker_view
from experiments import responses, revisions
from experiments.models import Upload
from experiments.protocol import NO_TRIAL, Arm, ScheduledStep, Wording
from experiments.questions import Question
from experiments.responses import FIELD_PREFIX, CurrentStep, InvalidAnswersError, StalePageError
from experiments.uploads import conversion, store, visibility
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.web import rate_limits

SHOWN_PREFIX = "shown-"
TEMPLATE = "experiments/step.html"
REPLACED = "This image was changed, perhaps in another tab. Check your answers, and continue."
REPEAT_NOTE = "This looks like an image that you gave before. If that was a mistake, replace it."

logger = logging.getLogger(__name__)


@dataclass
class StepFormState:
    """What a page already contains, by question key."""

    images: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """A URL, and a note."""
    form: Mapping[str, str] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)


def work_page(request: HttpRequest, person: Person) -> HttpResponse:
    try:
        current = responses.get_current_step(person)
        responses.record_presence(person)
        return _step_page(request, person, current, StepFormState())
    except StalePageError:  # Nothing is left but the code, or another tab has just moved on.
        flow.finish(person)
        return redirect(person)


@worker_view
@require_http_methods(["GET", "POST"])
def answer(request: HttpRequest, token: str) -> HttpResponse:
    url = reverse("person", args=[token])
    if request.method == "GET":  # The URL of a page with errors was reloaded.
        return redirect(url)
    form = read_form(request)
    try:
        position = read_position(form)
        if key := form.get("change"):
            with suppress(StalePageError):  # Pressed twice, or on an old page.
                revisions.go_back(token, position, key)
            return redirect(url)
        if request.content_type == "multipart/form-data":
            _receive_files(request, responses.find_person(token), position)
        with writing():
            _require_unchanged_images(token, position, form)
            responses.submit(token, position, form)
    except InvalidAnswersError as error:
        with suppress(StalePageError):
            current = responses.get_current_step(person := responses.find_person(token), position)
            return _step_page(request, person, current, StepFormState({}, form, error.problems))
    except StalePageError:
        url += "?old"
    except UserError as error:
        return page(request, "refused", responses.find_person(token).study, error=str(error))
    from_script = request.headers.get("Accept") == "application/json"
    return JsonResponse({"next": url}) if from_script else redirect(url)


@worker_view
@require_POST
def upload(request: HttpRequest, token: str) -> HttpResponse:
    person = responses.find_person(token)
    rate_limits.count_upload(request, token)
    form = read_form(request)
    try:
        if (file := read_file(request, "file")) is None:
            raise UserError("No image arrived. Try again.")
        position, key = read_position(form), form.get("question", "")
        stored = store.receive(person, position, key, file, form.get("method", ""))
    except StalePageError:
        return JsonResponse({"error": "This page is out of date. Reload it."}, status=409)
    except storage.FileNotStoredError:  # The page sends it again.
        logger.exception("A participant's image could not be stored")
        return JsonResponse({"error": "The server cannot store images just now."}, status=503)
    except UserError as error:
        return JsonResponse({"error": str(error)}, status=400)
    url, note = _describe_upload(person, stored)
    return JsonResponse({"image": url, "note": note})


@worker_view
@require_safe
def own_image(request: HttpRequest, token: str, upload_id: int) -> HttpResponse:
    own = get_object_or_404(Upload, pk=upload_id, participant__person__token=token)
    if not visibility.is_visible_to_uploader(own):
        raise Http404
    return storage.jpeg_response(own.stored_name)


def _receive_files(request: HttpRequest, person: Person, position: int) -> None:
    """Images that come with the form, as they do without JavaScript."""
    problems = {}
    with suppress(StalePageError):  # Whether the form is a harmless repeat is for `submit` to say.
        for key in responses.get_current_step(person, position).scheduled.step.image_keys:
            if file := read_file(request, FIELD_PREFIX + key):
                rate_limits.count_upload(request, person.token)
                try:
                    store.receive(person, position, key, file, "")
                except StalePageError:
                    raise
                except UserError as error:
                    problems[key] = str(error)
    if problems:
        raise InvalidAnswersError(problems)


def _require_unchanged_images(token: str, position: int, form: dict[str, str]) -> None:
    """Answers about one image must not be stored beside another, which the page never showed."""
    if not any(name.startswith(SHOWN_PREFIX) for name in form):
        return
    with suppress(StalePageError):
        current = responses.get_current_step(person := responses.find_person(token), position)
        for stored in current.participant.uploads.filter(trial=current.scheduled.trial):
            url, _ = _describe_upload(person, stored)
            # Only the last part is compared, since the token differs in a visit.
            shown = form.get(SHOWN_PREFIX + stored.question, url)
            if shown.rpartition("/")[2] != url.rpartition("/")[2]:
                raise InvalidAnswersError({stored.question: REPLACED})


def _step_page(
    request: HttpRequest, person: Person, current: CurrentStep, filled: StepFormState
) -> HttpResponse:
    participant, scheduled = current.participant, current.scheduled
    if scheduled.step.image_keys:
        conversion.warm_up()
    if keys := [*scheduled.step.image_keys, *filter(None, [scheduled.step.show])]:
        uploads = participant.uploads.filter(
            question__in=keys, trial__in={NO_TRIAL, scheduled.trial}
        )
        filled.images = {upload.question: _describe_upload(person, upload) for upload in uploads}
    context = step_context(
        current.arm, scheduled, participant.position, current.questions, current.wording(), filled
    )
    context["changeable"] = [
        (key, prompt, position)
        for key, prompt, position in context["changeable"]
        if revisions.may_revise(participant, position)
    ]
    return page(
        request,
        TEMPLATE,
        person.study,
        person=person,
        action=reverse("step", args=[person.token]),
        upload_address=reverse("upload", args=[person.token]),
        was_old="old" in request.GET,
        is_revisit=current.is_revisit,
        is_asked_again=current.earlier and not current.is_revisit,
        revisions=current.revisions(),
        **context,
    )


def _describe_upload(person: Person, upload: Upload) -> tuple[str, str]:
    url = reverse("own-upload", args=[person.token, upload.pk])
    return url, REPEAT_NOTE if upload.repeat_of_id else ""


def step_context(
    arm: Arm,
    scheduled: ScheduledStep,
    position: int,
    asked: list[Question],
    wording: Wording,
    filled: StepFormState,
) -> dict[str, Any]:
    step, protocol = scheduled.step, wording.protocol
    trials = protocol.stimuli_per_person
    counter = f"{protocol.trial_noun} {scheduled.trial} of {trials}" if scheduled.trial else ""
    fields = [
        {
            "question": question,
            "name": FIELD_PREFIX + question.key,
            "template": f"experiments/questions/{question.control}.html",
            "prompt": wording.html(question.prompt),
            "hint": wording.html(question.hint),
            "options": [
                (option.value, wording.plain(option.label))
                for option in getattr(question, "options", ())
            ],
            "value": filled.form.get(FIELD_PREFIX + question.key, ""),
            "image": filled.images.get(question.key),
            "problem": filled.problems.get(question.key),
        }
        for question in asked
    ]
    return {
        "position": position,
        "length": arm.length(trials),
        "counter": counter,
        "title": wording.plain(step.title) or counter or "A few questions",
        "text": wording.html(step.text),
        "search": step.search and (wording.search_link(step), wording.plain(step.search)),
        "engine": protocol.engine[0],
        "show": step.show,
        "shown_image": filled.images.get(step.show),
        "changeable": [
            (question.key, wording.plain(question.prompt), earlier)
            for question, earlier in revisions.list_changeable_images(arm, position, trials)
        ],
        "fields": fields,
        "image_count": len(step.image_keys),
        "problems": [entry for entry in fields if entry["problem"]],
        "limit_bytes": protocol.max_upload_mb * 1_000_000,
        "too_large": conversion.too_large_message(protocol.max_upload_mb),
        "is_last": position + 1 == arm.length(trials),
    }


def read_position(form: Mapping[str, Any]) -> int:
    text = form.get("position", "")
    if not (text.isascii() and text.isdecimal() and len(text) < 9):
        raise UserError("That form could not be read. Reload the page and try again.")
    return int(text)


def read_file(request: HttpRequest, name: str) -> IO[bytes] | None:
    """A file, or text that was pasted instead: a `data:` URL, or a link that will be rejected."""
    if sent := request.FILES.get(name):
        return sent.file
    pasted = request.POST.get(name, "").strip()
    return io.BytesIO(pasted.encode()) if pasted else None

"""An arm as its participants see it. Answers and images are checked, and nothing is stored."""

import base64

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from crowd.models import Study
from crowd.views.workers import page, read_form
from experiments import randomisation, responses, revisions
from experiments.protocol import Wording, protocol_of
from experiments.uploads import conversion
from experiments.views import participants
from experiments.views.console import find_experiment
from foundation.errors import UserError
from foundation.web.middleware import CONTENT_POLICY

PREVIEW_SEQUENCE = 0
"""Real draws count from 1, so a preview gives none of them away."""


@require_http_methods(["GET", "POST"])
def step(request: HttpRequest, name: str, arm: str) -> HttpResponse:
    study = find_experiment(request, name)
    protocol = protocol_of(study)
    if arm not in protocol.weights:
        raise Http404
    shown, trials = protocol.arm(arm), protocol.stimuli_per_person
    try:
        position = participants.read_position({"position": "0", **request.GET.dict()})
    except UserError:
        raise Http404 from None
    if (scheduled := shown.step_at(position, trials)) is None:
        messages.success(request, f"That was the end of the arm '{arm}'. Nothing was stored.")
        return redirect(study)
    filled, wording = participants.StepFormState(), _wording(study, scheduled.trial)
    uploaded = scheduled.step.image_keys if "change" in request.GET else []
    if request.method == "POST":
        filled.form = read_form(request)
        if key := filled.form.get("change"):
            try:
                earlier = revisions.find_image_position(key, shown, position, trials)
            except responses.StalePageError:
                raise Http404 from None
            return redirect(f"{request.path}?position={earlier}&change")
        uploaded = [key for key in scheduled.step.image_keys if filled.form.get(f"has-{key}")]
        try:
            responses.read_answers(scheduled.step.questions, filled.form, uploaded)
        except responses.InvalidAnswersError as error:
            filled.problems = error.problems
        else:
            return redirect(f"{request.path}?position={position + 1}")
    response = page(
        request,
        participants.TEMPLATE,
        study,
        previewed_arm=arm,
        previewed_images=uploaded,
        action=f"{request.path}?position={position}",
        upload_address=reverse("preview-upload", args=[name, arm]),
        **participants.step_context(
            shown, scheduled, position, scheduled.step.questions, wording, filled
        ),
    )
    # A previewed image lives in the browser alone.
    response["Content-Security-Policy"] = f"{CONTENT_POLICY}; img-src 'self' data:"
    return response


@require_POST
def upload(request: HttpRequest, name: str, arm: str) -> HttpResponse:
    study = find_experiment(request, name)
    try:
        if (file := participants.read_file(request, "file")) is None:
            raise UserError("No image arrived. Try again.")
        jpeg = conversion.convert(file, protocol_of(study).max_upload_mb).jpeg
    except UserError as error:
        return JsonResponse({"error": str(error)}, status=400)
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return JsonResponse({"image": url, "note": ""})


def _wording(study: Study, trial: int) -> Wording:
    protocol = protocol_of(study)
    if not trial:
        return Wording(protocol)
    stimulus, filler = randomisation.draw_trials(
        study.document.seed,
        PREVIEW_SEQUENCE,
        [0] * len(protocol.stimuli),
        protocol.stimuli_per_person,
        protocol.fillers,
    )[trial - 1]
    return Wording(protocol, protocol.stimuli[stimulus], filler)

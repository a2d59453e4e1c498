"""The researcher's pages that only an experiment has."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from corpus.moderation.visibility import require_reviewer
from corpus.views.images import confirm_takedown
from crowd.models import Study
from crowd.views.console import find_study
from experiments import balance
from experiments.attrition import ParticipantFlow
from experiments.models import Experiment, Response, Upload
from experiments.protocol import ExperimentDocument, protocol_of
from experiments.uploads import send_to_coders, visibility
from experiments.uploads.coder_labels import Consensus
from foundation.accounts.access import require_editor
from foundation.files import storage
from foundation.models import Job
from foundation.web.shortcuts import errors_as_messages, paginate
from foundation.wording import count

UPLOADS_PER_PAGE = 48
REVIEWS = {"leave-out": True, "restore": False}
FILTERS: dict[str, tuple[str, dict[str, Any]]] = {
    "": ("All", {}),
    "new": ("Not yet sent to coders", {"sent": False, "left_out": False}),
    "repeats": ("Repeats", {"repeat_of__isnull": False}),
    "left-out": ("Left out", {"left_out": True}),
}


def find_experiment(request: HttpRequest, name: str) -> Study:
    study = find_study(request, name)
    if not isinstance(study.document, ExperimentDocument):
        raise Http404
    return study


def balance_page(request: HttpRequest, name: str) -> HttpResponse:
    study = find_experiment(request, name)
    arms, finished_only = ParticipantFlow(study).arms, "finished" in request.GET
    context = {
        "study": study,
        "tab": "balance",
        "arms": arms,
        "attrition": balance.compare_attrition(arms),
        "finding": balance.describe_attrition(arms),
        "finished_only": finished_only,
        "demographics": balance.compare_demographics(study, finished_only=finished_only),
    }
    return render(request, "experiments/balance.html", context)


def uploads(request: HttpRequest, name: str) -> HttpResponse:
    study = find_experiment(request, name)
    chosen = _filter_uploads(request, study).select_related("participant__person")
    page = paginate(request, chosen, UPLOADS_PER_PAGE)
    consensus = Consensus(study) if any(upload.sent for upload in page) else None
    shown = visibility.visible_uploads(study).filter(pk__in=[upload.pk for upload in page])
    perceived = _perceived_genders(list(page))
    context = {
        **_coders_context(study),
        "tab": "uploads",
        "page": page,
        "rows": [
            (
                upload,
                perceived.get((upload.participant_id, upload.trial)),
                consensus and consensus.get_labels(upload),
            )
            for upload in page
        ],
        "shown": set(shown.values_list("pk", flat=True)),
        "reviewable": chosen.filter(sent=False).exists(),
        "arms": protocol_of(study).weights,
        "filters": {key: label for key, (label, _) in FILTERS.items()},
    }
    return render(request, "experiments/uploads.html", context)


@require_POST
def review(request: HttpRequest, name: str) -> HttpResponse:
    """Change the selected uploads, or with `-all` every upload that matches the page's filters."""
    study = find_experiment(request, name)
    require_editor(request, study.project)
    chosen, change = _filter_uploads(request, study), request.POST.get("change", "")
    if (left_out := REVIEWS.get(change.removesuffix("-all"))) is None:
        return HttpResponse("The change must be leave-out or restore.", status=400)
    if not change.endswith("-all"):
        selected = [pk for pk in request.POST.getlist("upload") if pk.isdecimal() and len(pk) < 18]
        chosen = chosen.filter(pk__in=selected)
    changed = send_to_coders.leave_out(study, chosen, left_out, by=request.user.get_username())
    verb = "Left out" if left_out else "Restored"
    messages.success(request, f"{verb}: {count(changed, 'upload')}.")
    return redirect(f"{reverse('study-uploads', args=[name])}?{request.GET.urlencode()}")


@require_http_methods(["GET", "POST"])
def coders(request: HttpRequest, name: str) -> HttpResponse:
    """POST sends the uploads to coders. GET returns the page fragment that shows the progress."""
    study = find_experiment(request, name)
    if request.method == "GET":
        return render(request, "experiments/_coders.html", _coders_context(study))
    require_editor(request, study.project)
    with errors_as_messages(request):
        send_to_coders.request_labelling(study, by=request.user.get_username())
    return redirect("study-uploads", name)


def image(request: HttpRequest, name: str, upload_id: int) -> HttpResponse:
    study = find_experiment(request, name)
    upload = get_object_or_404(send_to_coders.confirmed_uploads(study), pk=upload_id)
    if not visibility.visible_uploads(study).filter(pk=upload.pk).exists():
        require_reviewer(request, study.project)
    return storage.jpeg_response(upload.stored_name)


@require_http_methods(["GET", "POST"])
def take_down(request: HttpRequest, name: str, upload_id: int) -> HttpResponse:
    study = find_experiment(request, name)
    upload = get_object_or_404(Upload, pk=upload_id, participant__experiment=study.pk)
    picture = reverse("study-upload", args=[name, upload.pk])
    back = reverse("study-uploads", args=[name])
    return confirm_takedown(
        request, study.project, upload.sha256, upload.stored_name, picture, back
    )


def _filter_uploads(request: HttpRequest, study: Study) -> QuerySet[Upload]:
    _, conditions = FILTERS.get(request.GET.get("show", ""), FILTERS[""])
    chosen = send_to_coders.confirmed_uploads(study).filter(**conditions)
    return chosen.filter(participant__arm=arm) if (arm := request.GET.get("arm")) else chosen


def _perceived_genders(shown: list[Upload]) -> dict[tuple[int, int], str]:
    """What participants said of the upload itself: on its page, or on one that shows it."""
    if not shown:
        return {}
    protocol = protocol_of(shown[0].participant.person.study)
    about_an_image = {
        (arm.name, step.key)
        for arm in protocol.arms
        for step in arm.steps
        if step.show or step.image_keys
    }
    responses = Response.objects.filter(
        participant__in={upload.participant_id for upload in shown}, superseded=False
    )
    fields = ("participant", "trial", "participant__arm", "step", "answers")
    return {
        (participant, trial): answers["gender"]
        for participant, trial, arm, step, answers in responses.values_list(*fields)
        if "gender" in answers and (arm, step) in about_an_image
    }


def _coders_context(study: Study) -> dict[str, Any]:
    experiment = Experiment.objects.filter(pk=study.pk).first()
    job = send_to_coders.label_uploads.rows(study.pk).first()
    has_failed = job is not None and job.state == Job.State.FAILED
    return {
        "study": study,
        "experiment": experiment,
        "working": job is not None and not has_failed,
        "failure": job.error if job and has_failed else "",
        "unsent": send_to_coders.accepted_uploads(study).filter(sent=False).count(),
        "anonymous": send_to_coders.has_anonymous_uploaders(study),
    }

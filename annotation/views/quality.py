"""The researcher's pages on quality: a study's known faces, and each coder's record."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.models import KnownFace
from annotation.quality import bot_signals, known, validation
from annotation.quality.record import CoderRecord
from annotation.views import find_labelling
from corpus.models import Collection
from crowd.payments import pay_policy
from foundation.accounts.access import require_editor
from foundation.web import uploaded_files
from foundation.web.shortcuts import errors_as_messages, paginate

FACES_PER_PAGE = 24


@require_safe
def overview(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    faces = KnownFace.objects.filter(study=study).select_related("item__face__image")
    collections = Collection.objects.filter(project=study.project_id).order_by("name")
    first = faces.first()
    context = {
        "study": study,
        "tab": "quality",
        "summary": known.describe(study),
        "accuracy": validation.study_accuracy(study),
        "sample": validation.describe_sample(study),
        "page": paginate(request, faces.order_by("-practice", "rank"), FACES_PER_PAGE),
        "collections": collections,
        "chosen": first.item.face.collection_id if first else None,
    }
    return render(request, "annotation/quality.html", context)


@require_POST
def change_known(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    require_editor(request, study.project)
    by = request.user.get_username()
    with errors_as_messages(request):
        if "clear" in request.POST:
            known.clear(study, by=by)
        else:
            with uploaded_files.temporary_copy(request.FILES.get("table")) as path:
                for note in known.load(study, path, request.POST.get("collection", ""), by=by):
                    messages.warning(request, note)
        messages.success(request, f"The study has {known.describe(study)}.")
    return redirect("study-quality", name)


@require_safe
def coder(request: HttpRequest, name: str, number: int) -> HttpResponse:
    study = find_labelling(request, name)
    person = get_object_or_404(study.people, number=number)
    recruited = person.consented_at or person.withdrawn
    context = {
        "study": study,
        "tab": "people",
        "person": person,
        "status": person.status.replace("_", " "),
        "record": CoderRecord(person),
        "min_answers": bot_signals.MIN_ANSWERS,
        "pay": pay_policy.get_verdict(person).reason if recruited else "",
    }
    return render(request, "annotation/coder.html", context)

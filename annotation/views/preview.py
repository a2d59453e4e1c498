"""The coder's real page, on a few of the collection's faces. Answers are checked, not stored."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import ValidationError

from annotation.assignment import pools
from annotation.assignment.tasks import TASKS_PER_CODER, Desk, Submission
from annotation.scheme import scheme_of
from annotation.views import find_labelling
from corpus.models import Image
from corpus.moderation import visibility
from corpus.views import collections, images
from crowd.models import Study
from crowd.studies.designs import NextPage
from crowd.views import preview
from foundation.errors import UserError

MAX_FACES = 5


@csrf_exempt  # As on the coder's own page. Nothing here writes.
@require_http_methods(["GET", "POST"])
def desk_page(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    if request.method == "POST":
        return preview.redirect_to_next_page(request, study)
    if not (tasks := _tasks(study)):
        return preview.render_preview(request, study, "worker/no_work.html")
    desk = {**vars(_desk(tasks, 0)), "last_answers": None}
    context = {"scheme": scheme_of(study), "desk": desk}
    return preview.render_preview(request, study, "annotation/label.html", **context)


@csrf_exempt
@require_POST
def answer(request: HttpRequest, name: str) -> HttpResponse:
    study = find_labelling(request, name)
    tasks = _tasks(study)
    try:
        given = Submission.model_validate_json(request.body)
        if given.task not in tasks:
            raise UserError("That face is not in the preview.")
        if given.action == "answer":
            scheme_of(study).check_answers(given.answers)
    except (ValidationError, UserError) as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse(vars(_desk(tasks, tasks.index(given.task) + 1)))


@csrf_exempt
@require_POST
def current_desk(request: HttpRequest, name: str) -> HttpResponse:
    """Only the page knows how far it is. With no step in the reply, it stays where it is."""
    find_labelling(request, name)
    return JsonResponse({})


@require_safe
def picture(request: HttpRequest, name: str, task: int) -> HttpResponseBase:
    study = find_labelling(request, name)
    if task not in _tasks(study):
        raise Http404
    whole = scheme_of(study).unit == "image"
    return images.photograph(request, task) if whole else collections.crop(request, task)


def _tasks(study: Study) -> list[int]:
    """The ids of faces, or of whole images."""
    scheme, collection = scheme_of(study), pools.collection_of(study)
    shown, min_pixels = min(MAX_FACES, scheme.quota), scheme.min_face_pixels
    if scheme.unit == "image":
        images = collection.images.filter(
            visibility=Image.Visibility.VISIBLE, height__gte=min_pixels
        )
        return list(images.order_by("pk").values_list("pk", flat=True)[:shown])
    faces = collection.faces.filter(visibility.shown_faces())
    # With a smallest size, the researcher sees the smallest faces that coders would.
    faces = (
        faces.filter(h__gte=min_pixels).order_by("h", "pk") if min_pixels else faces.order_by("pk")
    )
    return list(faces.values_list("pk", flat=True)[:shown])


def _desk(tasks: list[int], done: int) -> Desk:
    ahead = tasks[done : done + TASKS_PER_CODER]
    last = tasks[done - 1] if done else None
    return Desk(
        NextPage.WORK if ahead else NextPage.DONE, done, len(tasks), len(tasks), ahead, last
    )

"""The console's pages for a collection's person boxes and machine labels, and their review."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from annotation.machine import calibration, importer, labeller, reviews, scenes
from annotation.machine import tables as machine_tables
from annotation.machine.scenes import Scene
from annotation.scheme import AGE, scheme_of
from corpus.bodies import model_runs, person_detection, totals
from corpus.bodies import tables as body_tables
from corpus.models import Collection, Image
from corpus.views.collections import find_collection
from crowd.models import Study
from foundation import boxes, jobs, vocabulary
from foundation.accounts import access
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Job
from foundation.web.shortcuts import errors_as_messages

MODEL_RUNS = {"persons": person_detection.PERSONS, "labels": labeller.LABELS}
JOB_KINDS = {
    **{name: work.kind for name, work in MODEL_RUNS.items()},
    "import": importer.import_stored.kind,
    "calibrate": calibration.calibrate_ages.kind,
}
NO_GPU_WORKER = (
    "The GPU worker process has stopped. Restart it, or stop this step and start it on the CPU."
)


@require_http_methods(["GET", "POST"])
def overview(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    if request.method == "POST":
        access.require_editor(request, collection.project)
        with errors_as_messages(request):
            _start_or_stop(request, collection)
        return redirect("machine", name)
    context = {
        **_activity(collection),
        "studies": _studies_asking_age(collection),
        "tables": [*body_tables.TABLES, *machine_tables.TABLES],
    }
    return render(request, "machine/overview.html", context)


@require_GET
def activity(request: HttpRequest, name: str) -> HttpResponse:
    context = {**_activity(find_collection(request, name)), "watched": True}
    return render(request, "machine/_activity.html", context)


def _start_or_stop(request: HttpRequest, collection: Collection) -> None:
    given, by = request.POST, request.user.get_username()
    if (step := given.get("stop", "")) in MODEL_RUNS:
        MODEL_RUNS[step].stop(collection, by=by)
        return
    if (step := given.get("start", "")) not in JOB_KINDS:
        raise UserError("Choose what to start.")
    with writing():
        model_runs.find_jobs(collection, JOB_KINDS[step]).filter(state=Job.State.FAILED).delete()
    if step in MODEL_RUNS:
        MODEL_RUNS[step].start(collection, one_face="one_face" in given, by=by)
    elif step == "calibrate":
        studies = {study.name: study for study in _studies_asking_age(collection)}
        if (wanted := given.get("study", "")) and wanted not in studies:
            raise UserError(f"No study '{wanted}' asks for the ages of these faces.")
        coder = labeller.require_coder(collection, given.get("model", ""))
        calibration.start(coder, studies.get(wanted), by=by)
    elif table := request.FILES.get("table"):
        importer.start(collection, given.get("model", "").strip(), table, by=by)
    else:
        raise UserError("Choose a table of labels.")


def _studies_asking_age(collection: Collection) -> list[Study]:
    studies = Study.objects.filter(pool__collection=collection).order_by("-pk")
    return [s for s in studies if scheme_of(s).unit == "face" and scheme_of(s).question(AGE)]


def _activity(collection: Collection) -> dict[str, Any]:
    own = {step: model_runs.find_jobs(collection, kind) for step, kind in JOB_KINDS.items()}
    alive = {step: some.exclude(state=Job.State.FAILED) for step, some in own.items()}
    running = {step: some.exists() for step, some in alive.items()}
    on_gpu = any(alive[step].filter(queue=jobs.GPU).exists() for step in MODEL_RUNS)
    stranded = [NO_GPU_WORKER] if on_gpu and jobs.best_queue() != jobs.GPU else []
    failed = model_runs.find_jobs(collection, *JOB_KINDS.values()).filter(state=Job.State.FAILED)
    # After the jobs, so that the totals of finished work are final.
    counts = totals.read_totals(collection.pk)
    coders = list(collection.machine_coders.all())
    return {
        "collection": collection,
        "running": running,
        "busy": any(running.values()),
        "errors": [*stranded, *failed.values_list("error", flat=True).distinct()[:4]],
        "totals": counts,
        "labelled": sum(
            counts[coder.total_key] for coder in coders if coder.name == labeller.MODEL
        ),
        "models": {"persons": person_detection.MODEL, "labels": labeller.MODEL},
        "coders": [(c, counts[c.total_key], calibration.describe(c.calibration)) for c in coders],
    }


def _previous_image(request: HttpRequest) -> int:
    after = request.GET.get("after", "")
    return int(after) if after.isdecimal() and len(after) < 19 else 0


@require_GET
def review_next(request: HttpRequest, name: str) -> HttpResponse:
    collection = find_collection(request, name)
    last = _previous_image(request)
    if image := reviews.next_image(collection, besides=last):
        return redirect(
            reverse("review-image", args=[image.pk], query={"after": last} if last else None)
        )
    messages.success(request, "No other image is waiting for a review.")
    return redirect("machine", name)


@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, image_id: int) -> HttpResponse:
    image = get_object_or_404(Image, pk=image_id, collection__project__members=request.user.pk)
    collection = image.collection
    if request.method == "POST":
        access.require_editor(request, collection.project)
        try:
            correction = reviews.parse(request.body)
            saved = reviews.save(image, correction, by=request.user.get_username())
        except UserError as error:
            is_conflict = isinstance(error, reviews.ReviewConflictError)
            return JsonResponse({"error": str(error)}, status=409 if is_conflict else 400)
        return JsonResponse({"number": saved.number})
    coder = labeller.find_coder(collection)
    (scene,) = scenes.read([image], coder)
    bins = coder.calibration["bins"] if coder and coder.calibration else []
    context = {
        "image": image,
        "collection": collection,
        "coder": coder,
        "review": scene.review,
        "scene": _serialise_scene(scene, bins),
        "genders": reviews.GENDERS.items(),
        "age_bins": vocabulary.AGE_BINS,
        "reviewed": totals.read_totals(collection.pk)[reviews.REVIEWED],
        "previous": _previous_image(request),
    }
    return render(request, "machine/review.html", context)


def _serialise_scene(scene: Scene, bins: list[str]) -> dict[str, Any]:
    """A model's box that the reviewer removed stays on the page, so that it can be restored."""
    shown, machine = scene.corrected, {face.face: face for face in scene.machine.faces}
    kept = {face.face for face in shown.faces}
    faces = []
    for face in [*shown.faces, *(face for face in machine.values() if face.face not in kept)]:
        guesses = []
        if own := machine.get(face.face):
            sure = f" ({own.confidence:.0%})" if own.confidence is not None else ""
            guesses += [own.gender + sure] if own.gender else []
            guesses += [bins[int(own.age_bin + 0.5) - 1]] if own.age_bin else []
        faces.append(
            {
                "face": face.face,
                "box": face.box,
                "gender": face.gender,
                # An age is never filled in: those given here may be what calibrates the model's.
                "age_bin": face.age_bin if scene.review and face.face in kept else None,
                "removed": face.face not in kept,
                "model": ", ".join(guesses) if own else None,
            }
        )
    persons = shown.persons or []
    replaced = [
        box
        for box in scene.machine.persons or ()
        if not any(box.overlap(own) >= boxes.SAME_BOX for own in persons)
    ]
    return {
        "size": [scene.image.width, scene.image.height],
        "after": scene.review.number if scene.review else 0,
        "scanned": shown.persons is not None,
        "faces": faces,
        "persons": [{"box": box, "removed": box in replaced} for box in [*persons, *replaced]],
        "originals": [*(face.box for face in machine.values()), *(scene.machine.persons or ())],
    }

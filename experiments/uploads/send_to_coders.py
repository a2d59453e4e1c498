"""Put uploads in a collection, and open a study in which independent coders label them."""

from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet

from annotation.assignment import conflicts
from annotation.design import PRESET
from corpus.cropping import crop_jobs
from corpus.models import Collection, Face
from crowd import signals
from crowd.models import Person, Study
from crowd.participants import duplicates
from crowd.studies import lifecycle
from crowd.studies.lifecycle import log_event
from experiments import seats
from experiments.models import Experiment, Participant, SamePerson, Upload
from experiments.uploads import erasure, visibility
from foundation import jobs, names, wording
from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.progress import Progress, no_progress


def confirmed_uploads(study: Study) -> QuerySet[Upload]:
    return Upload.objects.filter(participant__experiment=study.pk, confirmed=True)


def accepted_uploads(study: Study) -> QuerySet[Upload]:
    return confirmed_uploads(study).filter(visibility.ACCEPTED)


def has_anonymous_uploaders(study: Study) -> bool:
    return accepted_uploads(study).filter(participant__person__recruiter_id="").exists()


def leave_out(
    study: Study, uploads: QuerySet[Upload], left_out: bool, *, by: str = audit_log.COMMAND_LINE
) -> int:
    """Returns how many changed. An upload that was already sent to the coders is not changed."""
    with writing():
        seats.record_change(study.pk)
        chosen = uploads.filter(sent=False, left_out=not left_out)
        hashes = list(chosen.values_list("sha256", flat=True))
        if changed := chosen.update(left_out=left_out):
            visibility.update_copies(study, hashes)
            signals.outdated.send(Study, study=study)
            action = "left out" if left_out else "put back"
            log_event(study, by, action, wording.count(changed, "upload"))
        return changed


def request_labelling(study: Study, *, by: str = audit_log.COMMAND_LINE) -> None:
    _require_uploads(study)
    with writing():
        label_uploads.enqueue(study.pk, study_id=study.pk)
        log_event(study, by, "sent uploads to coders")


@jobs.job("label-uploads", "Sending uploads to coders", jobs.Owner("study_id", Study))
def label_uploads(study_id: int) -> None:
    send_to_coders(Study.objects.get(pk=study_id))


def send_to_coders(study: Study, progress: Progress = no_progress) -> Study:
    """Returns the labelling study. Running it again adds later uploads, and reopens nothing."""
    _require_uploads(study)
    experiment = _with_collection(study)
    collection = Collection.objects.get(experiment=experiment)
    _add_uploads(study, collection)
    crop_jobs.assign_detector(collection)
    crop_jobs.crop_collection(collection, progress)
    if not collection.face_count:
        raise UserError("No face was found in the uploads, so there is nothing to label.")
    labelling = _labelling_study(experiment, collection)
    # Before the new faces are in the pool, so that no coder can be handed their own meanwhile.
    for coder in Person.objects.filter(study__in=studies_of_uploads(experiment)):
        keep_from_own_uploads(experiment, coder)
    (lifecycle.open_study if labelling.state == Study.State.DRAFT else lifecycle.extend)(labelling)
    with writing():
        seats.record_change(study.pk)
    return labelling


def studies_of_uploads(experiment: Experiment) -> QuerySet[Study]:
    """The labelling study that was opened for them, and any other of their collection."""
    return Study.objects.filter(pool__collection__experiment=experiment)


def on_arrival(person: Person, tokens: list[str], **signal: Any) -> None:
    if experiment := Experiment.objects.filter(collection__pool=person.study_id).first():
        keep_from_own_uploads(experiment, person, tokens)


def keep_from_own_uploads(
    experiment: Experiment, coder: Person, tokens: Iterable[str] = ()
) -> None:
    """A coder is matched to a participant by their id, or by their browser's cookie."""
    people = Person.objects.filter(study=experiment.pk)
    same = list(people.filter(token__in=tokens).values_list("pk", flat=True))
    if coder.recruiter_id:
        named = duplicates.find_by_id(experiment.study, coder.recruiter_id)
        same += named.values_list("pk", flat=True)
    if not same and not SamePerson.objects.filter(coder=coder).exists():
        return
    with writing():
        for participant in Participant.objects.filter(pk__in=same, person__withdrawn=False):
            SamePerson.objects.get_or_create(participant=participant, coder=coder)
        own = Upload.objects.filter(participant__sameperson__coder=coder).values("sha256")
        faces = Face.objects.filter(collection__experiment=experiment, image__sha256__in=own)
        conflicts.bar(coder, faces.values_list("pk", flat=True))


def _require_uploads(study: Study) -> None:
    if not confirmed_uploads(study).filter(visibility.ACCEPTED | Q(sent=True)).exists():
        raise UserError(
            f"'{study.name}' has no uploads to label. They come from an experiment that asks for "
            "images, once its participants have given some."
        )


def _with_collection(study: Study) -> Experiment:
    with writing():
        experiment = Experiment.objects.get(pk=study.pk)
        if experiment.collection_id is None:
            name = _find_unused_name(study)
            experiment.collection = Collection.objects.create(name=name, project=study.project)
            experiment.save(update_fields=["collection"])
    return experiment


def _find_unused_name(study: Study) -> str:
    base = f"{study.name[: names.MAX_LENGTH - 12]}-uploads"
    candidates = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(
        name
        for name in candidates
        if not Collection.objects.filter(name=name).exists()
        and not Study.objects.filter(name=name).exists()
    )


def _add_uploads(study: Study, collection: Collection) -> None:
    from corpus import ingest
    from corpus.sources import FileSource, SourceFile

    with writing():
        unsent = accepted_uploads(study).filter(sent=False)
        # One may be the same as a hidden upload, whose copy then comes back as theirs.
        visibility.update_copies(study, unsent.values_list("sha256", flat=True))
        unsent.update(sent=True)
    new = confirmed_uploads(study).filter(sent=True).select_related("participant__person")
    already_added = set(erasure.find_occurrences(collection.pk).values_list("file", flat=True))
    files = [
        SourceFile(upload.file, partial(storage.get, upload.stored_name), upload.subject)
        for upload in new
        if upload.file not in already_added
    ]
    try:
        if files:
            ingest.add_source(
                collection.name, FileSource(erasure.SOURCE, files), project=study.project
            )
    finally:
        # Someone may have withdrawn between the reading of their file and its recording.
        erasure.drop_orphans(study.pk)


def _labelling_study(experiment: Experiment, collection: Collection) -> Study:
    with writing():
        experiment.refresh_from_db()
        if experiment.labelling is None:
            study, document = experiment.study, experiment.study.document
            settings = {
                "design": PRESET,
                "pilot": document.pilot,
                # Or a participant could become a stranger by taking the id out of the link.
                "require_id": not has_anonymous_uploaders(study) and not document.pilot,
                "consent": {"contact": document.consent.contact},
                "labelling": {"collection": collection.name},
            }
            taken = Study.objects.filter(name=collection.name).exists()
            name = _find_unused_name(study) if taken else collection.name
            experiment.labelling = lifecycle.create(name, settings, study.project)
            experiment.save(update_fields=["labelling"])
        return experiment.labelling

"""Add an audit's images to a collection and a labelling study. Repeating it adds only new ones."""

import tomllib
from itertools import count
from pathlib import Path

from audits.images import source
from audits.images.models import ImageSet
from audits.models import Audit
from corpus import ingest
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import lifecycle, presets
from foundation import documents, names
from foundation.db.transactions import writing
from foundation.progress import Progress

STUDY = Path(__file__).with_name("study.toml")


def add_to_study(audit: Audit, planned: ImageSet, progress: Progress) -> None:
    with source.open_images(audit, planned) as (images, unmatched):
        if not images.files:
            return
        collection = _ensure_collection(audit, planned)
        added = ingest.add_source(collection.name, images, progress, audit.project)
    planned.left_out = [*added.rejected, *((file, source.NO_OCCUPATION) for file in unmatched)]
    with writing():
        planned.save()
    if not added.usable:
        return
    study, by = _ensure_study(audit, planned, collection), f"audit {audit.name}"
    if study.state != Study.State.DRAFT:
        lifecycle.extend(study, progress, by=by)
    elif audit.document.labelling.pilot:
        lifecycle.open_study(study, progress, by=by)


def _ensure_collection(audit: Audit, planned: ImageSet) -> Collection:
    with writing():
        if planned.collection is None:
            name = _unused_name(audit, "images")
            planned.collection = Collection.objects.create(name=name, project=audit.project)
            planned.save()
    return planned.collection


def _ensure_study(audit: Audit, planned: ImageSet, collection: Collection) -> Study:
    """A draft, since opening freezes it before its owner has said who is recruited, and how."""
    if planned.study:
        return planned.study
    settings, labelling = presets.load_preset("whole-images"), audit.document.labelling
    presets.set_pilot(settings, labelling.pilot)
    documents.merge(settings, tomllib.loads(STUDY.read_text("utf-8")))
    settings["labelling"] |= {"collection": collection.name, "labels_per_face": labelling.coders}
    with writing():
        name = _unused_name(audit, "labels")
        planned.study = lifecycle.create(name, settings, audit.project, by=f"audit {audit.name}")
        planned.save()
    return planned.study


def _unused_name(audit: Audit, noun: str) -> str:
    stem = f"{audit.name[: names.MAX_LENGTH - 12]}-{noun}"
    name, numbers = stem, count(2)
    while any(model.objects.filter(name=name).exists() for model in (Audit, Collection, Study)):
        name = f"{stem}-{next(numbers)}"
    return name

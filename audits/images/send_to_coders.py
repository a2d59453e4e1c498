"""Hand an audit's images to a labelling study. Doing it again adds only what is new."""

import tomllib
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from audits.images import source as origins
from audits.images.models import ImageSet
from audits.models import Audit
from corpus import ingest
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import documents, lifecycle, presets
from foundation import names
from foundation.db.transactions import writing

STUDY = Path(__file__).with_name("study.toml")


def hand_over(audit: Audit, planned: ImageSet, step: Callable[[str, int, int], None]) -> None:
    with origins.source(audit, planned) as (source, strays):
        if not source.files:
            return
        collection = _collection(audit, planned)
        progress = partial(step, "Adding the images to a collection")
        added = ingest.add_source(collection.name, source, progress, audit.project)
    planned.left_out = [*added.rejected, *((file, origins.NO_OCCUPATION) for file in strays)]
    with writing():
        planned.save()
    if not added.usable:
        return
    study, by = _study(audit, planned, collection), f"audit {audit.name}"
    progress = partial(step, "Laying out the labelling study")
    if study.state != Study.State.DRAFT:
        lifecycle.extend(study, progress, by=by)
    elif audit.document.labelling.pilot:
        lifecycle.open_study(study, progress, by=by)


def _collection(audit: Audit, planned: ImageSet) -> Collection:
    with writing():
        if planned.collection is None:
            name = _free_name(audit, "images")
            planned.collection = Collection.objects.create(name=name, project=audit.project)
            planned.save()
    return planned.collection


def _study(audit: Audit, planned: ImageSet, collection: Collection) -> Study:
    """A draft, since opening freezes it before its owner has said who is recruited, and how."""
    if planned.study:
        return planned.study
    settings, labelling = presets.preset("whole-images"), audit.document.labelling
    presets.set_pilot(settings, labelling.pilot)
    documents.merge(settings, tomllib.loads(STUDY.read_text("utf-8")))
    settings["labelling"] |= {"collection": collection.name, "labels_per_face": labelling.coders}
    with writing():
        name = _free_name(audit, "labels")
        planned.study = lifecycle.create(name, settings, audit.project, by=f"audit {audit.name}")
        planned.save()
    return planned.study


def _free_name(audit: Audit, noun: str) -> str:
    stem = f"{audit.name[: names.MAX_LENGTH - 12]}-{noun}"
    return next(
        name
        for name in (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        if not any(kind.objects.filter(name=name).exists() for kind in (Audit, Collection, Study))
    )

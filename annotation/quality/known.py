"""Manage a study's faces of known gender and age."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from django.db.models import Count, Q

from annotation.models import Item, KnownFace
from annotation.quality import truth
from annotation.quality.truth import Truth
from annotation.scheme import require_labelling, scheme_of
from corpus.models import Collection, Face
from crowd import signals
from crowd.models import Study
from crowd.studies import lifecycle
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.wording import count

MAX_ROWS_NAMED = 8


def load(study: Study, path: Path, collection: str = "", *, by: str) -> list[str]:
    """Replace a draft's known faces, or correct an opened study's. Returns notes on unused rows."""
    require_labelling(study)
    if scheme_of(study).unit != "face":
        raise UserError(f"'{study.name}' shows whole images, among which a crop would stand out.")
    truths, left_out = truth.read_truths(path, scheme_of(study), _collection(study, collection))
    with writing():
        study.refresh_from_db()
        (_correct if study.frozen_at else _replace)(study, truths)
        action = "corrected known answers" if study.frozen_at else "set known faces"
        lifecycle.log_event(study, by, action, count(len(truths), "face"))
    return [_describe_left_out(reason, rows) for reason, rows in left_out.items()]


def clear(study: Study, *, by: str) -> None:
    with writing():
        study.refresh_from_db()
        if study.frozen_at:
            raise UserError(
                f"'{study.name}' has been opened, so its known faces cannot be removed."
            )
        _replace(study, {})
        lifecycle.log_event(study, by, "removed known faces")


def copy(source: Study, clone: Study) -> None:
    """The hidden faces are shuffled by the clone's own seed."""
    known = KnownFace.objects.filter(study=source).order_by("rank")
    truths = {face: Truth(*row) for face, *row in known.values_list("item__face", *Truth._fields)}
    with writing():
        _replace(clone, truths)


def check(study: Study) -> None:
    """A draft's questions may have changed since its table was read."""
    scheme = scheme_of(study)
    answers = KnownFace.objects.filter(study=study).values_list("gender", "age", "age_bin")
    for answer in answers.distinct():
        if scheme.unit != "face" or not truth.fits_scheme(scheme, *answer):
            raise UserError(
                f"The known answers of '{study.name}' no longer fit what it asks. "
                "Load the table again, or remove the known faces."
            )


def count_faces(study: Study) -> dict[str, int]:
    return KnownFace.objects.filter(study=study).aggregate(
        hidden=Count("pk", filter=Q(practice=False)),
        for_practice=Count("pk", filter=Q(practice=True)),
    )


class CoderLoad(NamedTuple):
    """What one coder does."""

    labels: int
    answers: int
    """The labels, and the answers to known-answer faces."""
    practice: int


def workload(study: Study, faces: int) -> CoderLoad:
    """In a pool with this number of faces."""
    scheme, found = scheme_of(study), count_faces(study)
    hidden = min(scheme.quota // scheme.known_every, found["hidden"])
    real = min(scheme.quota - hidden, faces)
    hidden = min(hidden, real // (scheme.known_every - 1))
    return CoderLoad(real, real + hidden, found["for_practice"])


def describe(study: Study) -> str:
    found = count_faces(study)
    rate = f", one in each {scheme_of(study).known_every} faces" if found["hidden"] else ""
    practice = count(found["for_practice"], "practice face")
    return f"{practice} and {count(found['hidden'], 'known-answer face')}{rate}"


def describe_methods(study: Study) -> Iterator[str]:
    found = count_faces(study)
    if practice := found["for_practice"]:
        yield f"Coders first practised, with feedback, on {count(practice, 'face')}."
    if hidden := found["hidden"]:
        yield (
            f"One face in each {scheme_of(study).known_every} was drawn, unmarked, from {hidden:,} "
            "of known gender or age, until the coder had seen them all; these are in no result."
        )


def _collection(study: Study, name: str) -> Collection:
    collections = Collection.objects.filter(project=study.project_id)
    name = name or scheme_of(study).collection
    if (collection := collections.filter(name=name).first()) is None:
        names = collections.values_list("name", flat=True)
        raise UserError(f"The study's project has no collection '{name}'. {suggest(name, names)}")
    if waiting := collection.uncropped_count:
        raise UserError(f"'{name}' has {count(waiting, 'image')} still to crop. Crop it first.")
    return collection


def _replace(study: Study, truths: dict[int, Truth]) -> None:
    Item.objects.filter(known__study=study).delete()
    seed = study.document.seed
    drawn = {
        face: hashlib.sha256(f"{seed}:{sha256}:{number}:known".encode()).digest()
        for face, sha256, number in Face.objects.filter(pk__in=list(truths)).values_list(
            "pk", "image__sha256", "number"
        )
    }
    practice = [face for face in truths if face in drawn and truths[face].practice]
    hidden = sorted(drawn.keys() - practice, key=drawn.__getitem__)
    for faces in (practice, hidden):
        items = Item.objects.bulk_create(Item(face_id=face, state="") for face in faces)
        KnownFace.objects.bulk_create(
            KnownFace(study=study, item=item, rank=rank, **truths[item.face_id]._asdict())
            for rank, item in enumerate(items)
        )


def _correct(study: Study, truths: dict[int, Truth]) -> None:
    """Which faces are shown is frozen with the document. A wrong answer can still be corrected."""
    stored = KnownFace.objects.filter(study=study)
    ids = dict(stored.values_list("item__face", "pk"))
    if new := truths.keys() - ids:
        raise UserError(
            f"'{study.name}' has been opened, so it takes no new known faces, and the table has "
            f"{len(new):,}. A table can now only correct the answers of those that it has."
        )
    for face, known in truths.items():
        stored.filter(pk=ids[face]).update(
            gender=known.gender, age=known.age, age_bin=known.age_bin
        )
    signals.outdated.send(Study, study=study)


def _describe_left_out(reason: str, rows: list[int]) -> str:
    named = ", ".join(map(str, rows[:MAX_ROWS_NAMED])) + (", …" if rows[MAX_ROWS_NAMED:] else "")
    return f"Left out {count(len(rows), 'row')} ({named}): {reason}."

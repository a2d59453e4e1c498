"""A row for each face that both a model and people judged, and for each reviewed image."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.kinds.machine_coder import KIND, CoderSettings
from analysis.stored import search_results as stored
from annotation.assignment.rules import FaceState
from annotation.machine import labeller, scenes
from annotation.machine.scenes import Scene, View
from annotation.models import Pool
from corpus.bodies.box_matching import SAME_BOX
from corpus.models import Collection
from crowd.models import Study

SIZES = {128: "128 px or more", 64: "64 to 127 px", 32: "32 to 63 px", 0: "0 to 31 px"}
IMAGE_TAGS = {"Face": "face", "Face-ism": "faceism"}
COLUMNS = [
    *("image_key", "left_out", "image", "face", "machine_gender", "people_gender"),
    *("people_saw_face", "perceived_age", "face_size"),
    *(f"{side}_tags_{tag}" for tag in IMAGE_TAGS.values() for side in ("machine", "people")),
]

Row = dict[str, Any]


@dataclass
class Judged(Data):
    model: str = ""
    people: str = ""
    calibration: dict[str, Any] | None = None


def from_collection(collection: Collection, settings: CoderSettings) -> Data:
    data = _read(collection, collection.name, settings, None)
    data.people = "reviewers"
    data.notes.append(
        "Reviewers saw the model's label before they gave theirs, which may flatter it. "
        "Analyse a labelling study of these faces to compare it with coders who did not."
    )
    return data


def from_study(study: Study, settings: CoderSettings) -> Data:
    wanted = ["face", "status", "gender", "perceived_age"]
    given = tables.from_study(study, "consensus", KIND.roles, [*wanted, "simulated"])
    if not (pool := Pool.objects.filter(pk=study.pk).first()):
        return given
    said = {}
    cells = given.frame.reindex(columns=wanted, fill_value="")
    for face, status, gender, age in cells.itertuples(index=False):
        if status in (FaceState.RESOLVED, FaceState.NO_FACE):
            said[int(face)] = _people(status == FaceState.RESOLVED, gender, age)
    data = _read(pool.collection, study.name, settings, said)
    data.people, data.pilot, data.simulated = "coders", given.pilot, given.simulated
    return data


def _people(saw_face: bool, gender: str = "", age: str = "") -> Row:
    return {"people_saw_face": saw_face, "people_gender": gender, "perceived_age": age}


def _read(
    collection: Collection, source: str, settings: CoderSettings, said: dict[int, Row] | None
) -> Judged:
    coder = labeller.find_coder(collection, settings.model)
    rows = [
        {"image_key": scene.image.pk, "image": scene.image.sha256, **row}
        for scene in scenes.stream(collection, coder, only_reviewed=said is None)
        if scene.visible
        for row in _rows(scene, _reviewers(scene) if said is None else said)
    ]
    data = Judged(source, pd.DataFrame(), KIND.roles)
    frame = pd.DataFrame([map(row.get, COLUMNS) for row in rows], columns=COLUMNS, dtype=object)
    stored.joined(data, frame, stored.places(collection))
    if coder:
        data.model, data.calibration = coder.name, coder.calibration
    return data


def _reviewers(scene: Scene) -> dict[int, Row]:
    said = {one.face or 0: _people(False) for one in scene.machine.faces}
    for one in scene.reviewed.faces if scene.reviewed else ():
        age = scenes.AGE_BINS[int(one.age_bin) - 1] if one.age_bin else ""
        said[one.face or 0] = _people(True, one.gender, age)
    return said


def _rows(scene: Scene, said: dict[int, Row]) -> Iterator[Row]:
    tags = _image_tags(scene.machine, scene.reviewed) if scene.reviewed else {}
    faces = [one for one in scene.machine.faces if not one.discarded]
    for one in faces:
        own = {"face": one.face, "machine_gender": one.gender, "face_size": _size(one.box.h)}
        yield own | said.get(one.face or 0, {}) | tags
    if tags and not faces:
        yield tags


def _size(height: float) -> str:
    return next(words for least, words in SIZES.items() if height >= least)


def _image_tags(machine: View, people: View) -> Row:
    tags = {"machine_tags_face": bool(machine.faces), "people_tags_face": bool(people.faces)}
    if len(machine.faces) != 1 or machine.persons is None or people.persons is None:
        return tags
    (face,), (pair,) = machine.faces, machine.pairs()
    right = False
    for one, own in zip(people.faces, people.pairs(), strict=True):
        if one.face == face.face and own.person is not None:
            # An index from the wrong boxes is a false positive, though there was one to be had.
            right = (
                pair.person is None
                or min(
                    face.box.overlap(one.box),
                    machine.persons[pair.person].overlap(people.persons[own.person]),
                )
                >= SAME_BOX
            )
    return tags | {"machine_tags_faceism": pair.person is not None, "people_tags_faceism": right}

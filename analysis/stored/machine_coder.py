"""One row per face that both a model and people judged, and per reviewed image."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.kinds.machine_coder import IMAGE_TAGS, CoderOptions
from analysis.stored import tables
from analysis.stored.occurrences import load_with_occurrences
from annotation.machine import labeller, scenes
from annotation.machine.scenes import Scene, View
from annotation.models import Pool
from corpus.models import Collection
from crowd.models import Study
from foundation.boxes import SAME_BOX
from foundation.tables.statuses import FaceState
from foundation.vocabulary import AGE_BINS

SIZES = {128: "128 px or more", 64: "64 to 127 px", 32: "32 to 63 px", 0: "0 to 31 px"}
COLUMNS = [
    *("image_key", "image", "face", "machine_gender", "people_gender"),
    *("people_saw_face", "perceived_age", "face_size"),
    *(f"{side}_tags_{tag}" for tag in IMAGE_TAGS.values() for side in ("machine", "people")),
]

Row = dict[str, Any]


def from_collection(collection: Collection, options: CoderOptions) -> Dataset:
    data = _load(collection, collection.name, options, None)
    data.facts["people"] = "reviewers"
    data.notes.append(
        "Reviewers saw the model's label before they gave theirs, which may inflate its scores. "
        "Analyse a labelling study of these faces to compare it with coders who did not."
    )
    return data


def from_study(study: Study, options: CoderOptions) -> Dataset:
    columns = ["face", "status", "gender", "perceived_age"]
    consensus = tables.read_table(study, "consensus", columns)
    if not (pool := Pool.objects.filter(pk=study.pk).first()):
        return consensus
    judgements = {
        face: _judgement(status == FaceState.RESOLVED, gender, age)
        for face, status, gender, age in consensus.frame.reindex(columns=columns).to_numpy(object)
        if status in (FaceState.RESOLVED, FaceState.NO_FACE)
    }
    data = _load(pool.collection, study.name, options, judgements)
    data.facts["people"] = "coders"
    data.is_pilot, data.is_simulated = consensus.is_pilot, consensus.is_simulated
    return data


def _judgement(saw_face: bool, gender: str = "", age: str = "") -> Row:
    return {"people_saw_face": saw_face, "people_gender": gender, "perceived_age": age}


def _load(
    collection: Collection, name: str, options: CoderOptions, judgements: dict[int, Row] | None
) -> Dataset:
    """`judgements` are the coders', by face. Without them, the reviewers' are used."""
    coder = labeller.find_coder(collection, options.model)
    rows = [
        {"image_key": scene.image.pk, "image": scene.image.sha256, **row}
        for scene in scenes.stream_scenes(collection, coder, only_reviewed=judgements is None)
        if scene.visible
        for row in _scene_rows(scene, _reviews(scene) if judgements is None else judgements)
    ]
    frame = pd.DataFrame([map(row.get, COLUMNS) for row in rows], columns=COLUMNS, dtype=object)
    data = load_with_occurrences(name, frame, collection)
    if coder:
        data.facts |= {"model": coder.name, "calibration": coder.calibration}
    return data


def _reviews(scene: Scene) -> dict[int, Row]:
    judgements = {seen.face or 0: _judgement(False) for seen in scene.machine.faces}
    for seen in scene.reviewed.faces if scene.reviewed else ():
        age = AGE_BINS[int(seen.age_bin) - 1] if seen.age_bin else ""
        judgements[seen.face or 0] = _judgement(True, seen.gender, age)
    return judgements


def _scene_rows(scene: Scene, judgements: dict[int, Row]) -> Iterator[Row]:
    tags = _image_tags(scene.machine, scene.reviewed) if scene.reviewed else {}
    faces = [seen for seen in scene.machine.faces if not seen.discarded]
    for seen in faces:
        size = next(name for min_height, name in SIZES.items() if seen.box.h >= min_height)
        row = {"face": seen.face, "machine_gender": seen.gender, "face_size": size}
        yield row | judgements.get(seen.face or 0, {}) | tags
    if tags and not faces:
        yield tags


def _image_tags(machine: View, people: View) -> Row:
    tags = {"machine_tags_face": bool(machine.faces), "people_tags_face": bool(people.faces)}
    if len(machine.faces) != 1 or machine.persons is None or people.persons is None:
        return tags
    (face,), (pair,) = machine.faces, machine.pairs()
    is_right = False
    for seen, reviewed in zip(people.faces, people.pairs(), strict=True):
        if seen.face == face.face and reviewed.person is not None:
            # An index from the wrong boxes is a false positive, even though the image has one.
            is_right = pair.person is None or (
                face.box.overlap(seen.box) >= SAME_BOX
                and machine.persons[pair.person].overlap(people.persons[reviewed.person])
                >= SAME_BOX
            )
    return tags | {"machine_tags_faceism": pair.person is not None, "people_tags_faceism": is_right}

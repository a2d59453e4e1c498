"""Load a study or a collection as search results: one row per face and image occurrence."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.search_options import SearchOptions
from analysis.stored.occurrences import load_with_occurrences
from analysis.stored.tables import read_table
from annotation.machine import labeller, reviews, scenes
from annotation.machine.models import MachineCoder
from annotation.machine.scenes import Scene, View
from annotation.models import Pool
from annotation.scheme import scheme_of
from corpus.bodies import person_detection, totals
from corpus.models import Collection, Face
from corpus.tables import rejected_count
from crowd.models import Study
from foundation.tables.statuses import FaceState
from foundation.wording import count

NOT_CROPPED, NO_FACE = "the image is not cropped yet", "no face was found in the image"
WRONG_BOX = "a reviewer marked the face's box as wrong"
COLUMNS = [
    *("image_key", "left_out", "image", "face", "faces", "status", "gender", "gender_by"),
    *(*"xywh", "image_height", "faceism", "why_no_faceism"),
]

Row = dict[str, Any]
RowBuilder = Callable[[Scene, View], Iterator[Row]]


def from_collection(collection: Collection, options: SearchOptions) -> Dataset:
    coder = labeller.find_coder(collection, options.model)
    data = _read(collection, collection.name, coder, _machine_rows, options)
    for version in (data, *data.related.values()):
        version.is_machine = bool((version.text("gender_by") == scenes.BY_MODEL).any())
    by = Counter(data.frame.drop_duplicates(["image", "face"])["gender_by"])
    if coder and by[scenes.BY_MODEL]:
        data.facts["gender_notes"].append(
            f"The gender of {count(by[scenes.BY_MODEL], 'face')} was labelled by the model "
            f"{coder.name}, and no person has checked it. The machine-coder analysis shows how "
            "often the model agrees with people."
        )
    if by[scenes.BY_REVIEWER]:
        data.facts["gender_notes"].append(
            f"The gender of {count(by[scenes.BY_REVIEWER], 'face')} was given by one reviewer, who "
            "could see the model's label."
        )
    if not coder:
        data.notes.append(
            "No model has labelled this collection. For coders' labels, analyse its study."
        )
    return data


def from_study(study: Study, options: SearchOptions) -> Dataset:
    consensus = read_table(study, "consensus", ["face", "status", "gender", "simulated"])
    if not (pool := Pool.objects.filter(pk=study.pk).first()):
        return consensus
    columns = {name: consensus.text(name) for name in consensus.frame.columns.drop("simulated")}
    rows: list[Any] = pd.DataFrame(columns).to_dict("records")
    by_face = {int(row["face"]): row for row in rows}
    build_rows = partial(_coded_face_rows, by_face)
    if scheme_of(study).unit == "image":
        wholes = Face.with_wholes.filter(collection=pool.collection_id, whole=True)
        by_image = {image: by_face.get(pk, {}) for pk, image in wholes.values_list("pk", "image")}
        build_rows = partial(_coded_image_rows, by_image)
    data = _read(pool.collection, study.name, None, build_rows, options)
    data.is_pilot, data.is_simulated = consensus.is_pilot, consensus.is_simulated
    return data


def _read(
    collection: Collection,
    source: str,
    coder: MachineCoder | None,
    build_rows: RowBuilder,
    options: SearchOptions,
) -> Dataset:
    counts = totals.read_totals(collection.pk)
    reviewed = counts[reviews.REVIEWED] if options.corrections else 0
    before: list[tuple[Any, ...]] = []
    after: list[tuple[Any, ...]] = []
    has_persons = False
    for scene in scenes.stream_scenes(collection, coder):
        original = _to_tuples(scene, build_rows(scene, scene.machine))
        before += original
        after += _to_tuples(scene, build_rows(scene, scene.corrected)) if scene.review else original
        has_persons |= (scene.corrected if reviewed else scene.machine).persons is not None

    def load(rows: list[tuple[Any, ...]]) -> Dataset:
        frame = pd.DataFrame(rows, columns=COLUMNS)
        unused = [] if has_persons else ["faceism", "why_no_faceism"]
        unused += ["status"] if frame["status"].isna().all() else []
        return load_with_occurrences(source, frame.drop(columns=unused), collection)

    data = load(after if reviewed else before)
    data.facts["gender_notes"] = []
    if reviewed:
        data.related["uncorrected"] = load(before)
        data.notes.append(
            f"Reviewers have checked {reviewed:,} of {count(collection.image_count, 'image')}, "
            "and their corrections are applied."
        )
    if counts[person_detection.SCANNED] and "measure" in type(options).model_fields:
        data.notes.append(f"The person boxes were detected by the model {person_detection.MODEL}.")
    if failed := rejected_count(collection):
        data.notes.append(
            f"{count(failed, 'file')} could not be added to the collection. Its table 'rejected' "
            "says why."
        )
    return data


def _to_tuples(scene: Scene, rows: Iterator[Row]) -> list[tuple[Any, ...]]:
    image = scene.image
    shared = {"image_key": image.pk, "image": image.sha256, "image_height": image.height}
    no_faces = {"left_out": NOT_CROPPED if image.face_count is None else NO_FACE}
    return [tuple(map((shared | row).get, COLUMNS)) for row in list(rows) or [no_faces]]


def _measure_faces(view: View) -> Iterator[tuple[scenes.SceneFace, Row]]:
    for index, (face, pair) in enumerate(zip(view.faces, view.pairs(), strict=True)):
        row = {"face": str(face.face or f"added {index}"), "faces": len(view.faces)}
        yield face, row | face.box._asdict() | {"faceism": pair.faceism, "why_no_faceism": pair.why}


def _machine_rows(scene: Scene, view: View) -> Iterator[Row]:
    for face, row in _measure_faces(view):
        if not scene.visible:
            row["left_out"] = f"the image is {scene.image.visibility}"
        elif face.discarded:
            row["left_out"] = "the face was discarded"
        yield row | {"gender": face.gender, "gender_by": face.gender_by}


def _coded_face_rows(by_face: dict[int, Row], scene: Scene, view: View) -> Iterator[Row]:
    kept = {face.face for face in view.faces}
    yield from ({"left_out": WRONG_BOX} for face in scene.machine.faces if face.face not in kept)
    # A box in which coders saw no face must not turn a portrait into a group picture.
    real = [
        f for f in view.faces if by_face.get(f.face or 0, {}).get("status") != FaceState.NO_FACE
    ]
    yield from [{"left_out": "no human face"}] * (len(view.faces) - len(real))
    for face, row in _measure_faces(replace(view, faces=real)):
        consensus = by_face.get(face.face or 0)
        yield (row | consensus) if consensus else {"left_out": "the face is not in the study"}


def _coded_image_rows(by_image: dict[int, Row], scene: Scene, view: View) -> Iterator[Row]:
    """Coders labelled the whole image, so it has one row, with a box only if it has one face."""
    if not (consensus := by_image.get(scene.image.pk)):
        yield {"left_out": "the image is not in the study"}
    elif len(view.faces) == 1:
        yield next(_measure_faces(view))[1] | consensus
    else:
        reason = "the image has several faces" if view.faces else NO_FACE
        yield {"faces": len(view.faces) or 1, "why_no_faceism": reason, **consensus}

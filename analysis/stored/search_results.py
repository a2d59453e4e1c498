"""A study or a collection as search results: a row a face and place where its image was found."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.search import ROLES, SearchSettings
from annotation.assignment.rules import FaceState
from annotation.machine import labeller, reviews, scenes
from annotation.machine.models import MachineCoder
from annotation.machine.scenes import Scene, View
from annotation.models import Pool
from annotation.scheme import scheme_of
from corpus import metadata
from corpus.bodies import person_detection, totals
from corpus.models import Collection, Face, ImageOccurrence
from corpus.tables import rejected_count
from crowd.models import Study
from foundation.wording import count

NOT_CROPPED, NO_FACE = "the image is not cropped yet", "no face was found in the image"
STRUCK_OUT = "a reviewer marked the face's box as wrong"
PLACE = {"image_key": "image", "file": "file", "category": "category", "added_from": "source"}
COLUMNS = [
    *("image_key", "left_out", "image", "face", "faces", "status", "gender", "gender_by"),
    *(*"xywh", "image_height", "faceism", "why_no_faceism"),
]

Row = dict[str, Any]
Rows = Callable[[Scene, View], Iterator[Row]]


@dataclass
class Stored(Data):
    uncorrected: Data | None = None
    """From the models' own boxes and labels, if any were reviewed."""


@dataclass(frozen=True)
class Consensus:
    face: str
    status: str
    gender: str


def from_collection(collection: Collection, settings: SearchSettings) -> Data:
    coder = labeller.find_coder(collection, settings.model)
    data = _read(collection, collection.name, coder, _labelled_by_machine, settings)
    for one in filter(None, [data, data.uncorrected]):
        one.machine = bool((one.frame["gender_by"] == scenes.BY_MODEL).any())
    faces = data.frame.drop_duplicates(["image", "face"])
    by = Counter(faces["gender_by"])
    if coder and by[scenes.BY_MODEL]:
        data.notes.append(
            f"The gender of {count(by[scenes.BY_MODEL], 'face')} is the label of a model, "
            f"{coder.name}, that no person has checked. The analysis machine-coder says how "
            "often it agrees with people."
        )
    if by[scenes.BY_REVIEWER]:
        data.notes.append(
            f"The gender of {count(by[scenes.BY_REVIEWER], 'face')} is one reviewer's, who could "
            "see the model's label."
        )
    if not coder:
        data.notes.append(
            "No model has labelled this collection. For coders' labels, analyse its study."
        )
    return data


def from_study(study: Study, settings: SearchSettings) -> Data:
    given = tables.from_study(study, "consensus", ROLES, ["face", "status", "gender", "simulated"])
    if not (pool := Pool.objects.filter(pk=study.pk).first()):
        return given
    cells = given.frame.reindex(columns=["face", "status", "gender"], fill_value="")
    said = {int(row[0]): Consensus(*row) for row in cells.itertuples(index=False)}
    if scheme_of(study).unit == "image":
        wholes = Face.with_wholes.filter(collection=pool.collection_id, whole=True)
        by_image = {image: said.get(pk) for pk, image in wholes.values_list("pk", "image")}
        rows: Rows = lambda scene, view: _coded_whole(by_image.get(scene.image.pk), view)  # noqa: E731
    else:
        rows = lambda scene, view: _coded(said, scene, view)  # noqa: E731
    data = _read(pool.collection, study.name, None, rows, settings)
    data.pilot, data.simulated = given.pilot, given.simulated
    return data


def places(collection: Collection) -> pd.DataFrame:
    """With the search and the further columns of each. `image_key` joins it to its image."""
    names = metadata.columns(collection.pk)
    every = ImageOccurrence.objects.filter(image__collection=collection).order_by("image", "pk")
    rows = metadata.rows(every, list(PLACE.values()), names)
    found = pd.DataFrame(rows, columns=[*PLACE, *names], dtype=object)
    if "query" in found:
        found["query"] = found["query"].where(found["query"] != "", found["category"])
    return found


def joined(data: Data, rows: pd.DataFrame, found: pd.DataFrame) -> None:
    """Fill `data` with each row once for each of its image's places, as text."""
    both = rows.merge(found, on="image_key", suffixes=("", " (given)")).drop(columns="image_key")
    cells = both.where(both.notna(), "").astype(str).astype(object)
    data.frame = tables.indexed(cells, data.source, range(2, len(cells) + 2))
    if "left_out" in cells:
        for reason in sorted(set(cells["left_out"]) - {""}):
            data.drop(data.frame["left_out"] == reason, reason)
        data.frame = data.frame.drop(columns="left_out")
    data.offered = list(data.frame.columns)


def _read(
    collection: Collection,
    source: str,
    coder: MachineCoder | None,
    rows_of: Rows,
    settings: SearchSettings,
) -> Stored:
    counts = totals.of(collection.pk)
    reviewed = counts[reviews.REVIEWED] if settings.corrections else 0
    before: list[tuple[Any, ...]] = []
    after: list[tuple[Any, ...]] = []
    has_persons = False
    for scene in scenes.stream(collection, coder):
        own = _flat(scene, rows_of(scene, scene.machine))
        before += own
        after += _flat(scene, rows_of(scene, scene.corrected)) if scene.review else own
        has_persons |= (scene.corrected if reviewed else scene.machine).persons is not None
    found = places(collection)

    def table(rows: list[tuple[Any, ...]]) -> Stored:
        frame = pd.DataFrame(rows, columns=COLUMNS, dtype=object)
        unused = [] if has_persons else ["faceism", "why_no_faceism"]
        unused += ["status"] if frame["status"].isna().all() else []
        data = Stored(source, pd.DataFrame(), ROLES)
        joined(data, frame.drop(columns=unused), found)
        return data

    data = table(after if reviewed else before)
    if reviewed:
        data.uncorrected = table(before)
        data.notes.append(
            f"Reviewers have checked {reviewed:,} of {count(collection.image_count, 'image')}, "
            "and their corrections are taken."
        )
    if counts[person_detection.SCANNED] and "measure" in type(settings).model_fields:
        data.notes.append(f"The collection's person boxes are a model's, {person_detection.MODEL}.")
    if failed := rejected_count(collection):
        data.notes.append(
            f"{count(failed, 'file')} never entered the collection. Its table 'rejected' says why."
        )
    return data


def _flat(scene: Scene, rows: Iterator[Row]) -> list[tuple[Any, ...]]:
    image = scene.image
    shared = {"image_key": image.pk, "image": image.sha256, "image_height": image.height}
    nothing = {"left_out": NOT_CROPPED if image.face_count is None else NO_FACE}
    return [tuple(map((shared | row).get, COLUMNS)) for row in list(rows) or [nothing]]


def _measured(view: View) -> Iterator[tuple[scenes.Seen, Row]]:
    for place, (one, pair) in enumerate(zip(view.faces, view.pairs(), strict=True)):
        row = {"face": one.face or f"added {place}", "faces": len(view.faces), **one.box._asdict()}
        yield one, row | {"faceism": pair.faceism, "why_no_faceism": pair.why}


def _labelled_by_machine(scene: Scene, view: View) -> Iterator[Row]:
    for one, row in _measured(view):
        if not scene.visible:
            row["left_out"] = f"the image is {scene.image.visibility}"
        elif one.discarded:
            row["left_out"] = "the face was discarded"
        yield row | {"gender": one.gender, "gender_by": one.gender_by}


def _coded(said: dict[int, Consensus], scene: Scene, view: View) -> Iterator[Row]:
    kept = {one.face for one in view.faces}
    yield from ({"left_out": STRUCK_OUT} for one in scene.machine.faces if one.face not in kept)
    # What the coders said is no face does not make a portrait a group picture.
    false = [f for f in view.faces if f.face in said and said[f.face].status == FaceState.NO_FACE]
    yield from ({"left_out": "no human face"} for _ in false)
    for one, row in _measured(replace(view, faces=[f for f in view.faces if f not in false])):
        own = said.get(one.face or 0)
        yield (row | vars(own)) if own else {"left_out": "the face is not in the study"}


def _coded_whole(said: Consensus | None, view: View) -> Iterator[Row]:
    """The coders judged the image, so it is one row, with a box only if it has just one face."""
    if said is None:
        yield {"left_out": "the image is not in the study"}
    elif len(view.faces) == 1:
        yield next(_measured(view))[1] | vars(said)
    else:
        why = "the image has several faces" if view.faces else NO_FACE
        yield {"faces": len(view.faces) or 1, "why_no_faceism": why, **vars(said)}

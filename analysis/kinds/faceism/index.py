"""Each row's face-ism index: as given, or from the boxes of the face and the person."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.interface import Role, Source
from analysis.kinds.faceism import SIDES, FaceismOptions, box_roles
from analysis.results import TooLittleDataError
from analysis.stats import faceism
from foundation.boxes import NO_PERSON_BOX, SEVERAL_PERSON_BOXES, SHARED_PERSON_BOX
from foundation.errors import UserError
from foundation.options.messages import by_audience, mention

MIN_POSITIVE = 1e-300
PERSON_ROLES = {
    "file": Role("the image", ["file", "filename", "image", "image_id", "sha256", "url"]),
    **box_roles("person", is_default=True),
}
NO_INDEX = "no face-ism index"
FIND_PERSONS = by_audience(command="with 'facetally machine persons'", page="on its page")
NO_PERSONS = (
    "The face-ism index needs the height of each person, and here only the faces have boxes. "
    f"Detect the persons in the collection {FIND_PERSONS}, or give a table of person boxes as "
    f"{mention('persons')}. Or use {mention('measure', 'image')} to compare the face's share of "
    "the image's height, which is a different measure."
)


def read_index(data: Dataset, options: FaceismOptions) -> dict[str, pd.Series]:
    """The columns `index` and, where that is missing, `why`."""
    if options.measure == "image":
        heights = (_read_sizes(data, role) for role in ("face_h", "image_height"))
        return _as_columns(faceism.index(*heights), "no height, or a face taller than its image")
    if options.persons:
        return _match_person_boxes(data, options.persons)
    if column := data.column("index"):
        meaning = "a face-ism index, which is above 0 and at most 1"
        given = data.numbers_within(column, MIN_POSITIVE, 1, meaning)
        reasons = data.column("why")
        why = data.text(reasons).replace("", NO_INDEX).to_numpy() if reasons else NO_INDEX
        return _as_columns(given, why)
    if not data.column("face_h"):
        raise UserError(
            f"{data.missing_column_error('index')} Face-ism needs one row per image. For counts of "
            "women and men, use the representation analysis."
        )
    if not data.column("person_h"):
        raise TooLittleDataError(NO_PERSONS)
    index = faceism.index(_read_sizes(data, "face_h"), _read_sizes(data, "person_h"))
    if data.column("face_x") and data.column("person_x"):
        is_inside = faceism.contains_face(_read_boxes(data, "person"), _read_boxes(data, "face"))
        index[~is_inside] = np.nan
    else:
        data.notes.append("With only heights, no face was checked against its person's box.")
    return _as_columns(index, NO_PERSON_BOX)


def _as_columns(index: np.ndarray, why: str | np.ndarray) -> dict[str, pd.Series]:
    return {"index": pd.Series(index), "why": pd.Series(np.where(np.isnan(index), why, ""))}


def _match_person_boxes(data: Dataset, source: Source) -> dict[str, pd.Series]:
    persons = sources.read_further(data, source, PERSON_ROLES)
    names, boxes = persons.text(persons.require("file")).to_numpy(), _read_boxes(persons, "person")
    people = pd.DataFrame(boxes, columns=list(SIDES)).assign(name=names).drop_duplicates()
    image_names = _find_image_names(data, set(names), source)
    images = pd.DataFrame({"name": image_names, "row": range(len(data.frame))})
    pairs = images.merge(people, on="name")
    faces = _read_boxes(data, "face")
    pairs = pairs[faceism.contains_face(pairs[list(SIDES)].to_numpy(), faces[pairs["row"]])]
    holders = np.bincount(pairs["row"], minlength=len(images))
    heights = np.full(len(images), np.nan)
    heights[pairs["row"]] = pairs["h"]
    shared = np.zeros(len(images), bool)
    sole = pairs[holders[pairs["row"]] == 1]
    # A face may have several rows, so faces are distinguished by their boxes.
    sole = sole.assign(face=[tuple(box) for box in faces[sole["row"]]])
    shared[sole["row"]] = sole.groupby(["name", *SIDES])["face"].transform("nunique") > 1
    index = faceism.index(faces[:, 3], np.where((holders == 1) & ~shared, heights, np.nan))
    reasons = [SEVERAL_PERSON_BOXES, SHARED_PERSON_BOX]
    return _as_columns(index, np.select([holders > 1, shared], reasons, NO_PERSON_BOX))


def _find_image_names(data: Dataset, wanted: set[str], source: Source) -> np.ndarray:
    """The images' names as the table of persons has them: hashes, paths or file names."""
    image = data.require("image")
    candidates = [data.text(column) for column in (image, data.find_column("file")) if column]
    short = candidates[-1].map(lambda path: PurePosixPath(path).name)
    if data.text(image).groupby(short.to_numpy()).nunique().max() == 1:
        candidates.append(short)
    best = max(candidates, key=lambda names: names.isin(wanted).sum())
    if not best.isin(wanted).any():
        raise UserError(
            f"{source.name} names none of the images in {data.source}, which have names such as "
            f"'{candidates[min(1, len(candidates) - 1)].iloc[0]}'."
        )
    # An image with several occurrences needs its boxes under only one of its names.
    known = best.where(best.isin(wanted)).groupby(data.text(image).to_numpy()).transform("first")
    return known.fillna("").to_numpy()


def _read_boxes(data: Dataset, subject: str) -> np.ndarray:
    corner = [data.numbers(data.require(f"{subject}_{side}")) for side in "xy"]
    return np.column_stack([*corner, *(_read_sizes(data, f"{subject}_{side}") for side in "wh")])


def _read_sizes(data: Dataset, role: str) -> np.ndarray:
    return data.numbers_within(data.require(role), MIN_POSITIVE, np.inf, "a size above 0")

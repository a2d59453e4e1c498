"""Each row's face-ism index: as given, or from the boxes of the face and the person."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from analysis.datasets import cells
from analysis.datasets.dataset import Data
from analysis.interface import Role, Source
from analysis.kinds.faceism import SIDES, FaceismSettings, box_roles
from analysis.results import TooLittleData
from analysis.stats import faceism
from corpus.bodies import box_matching
from foundation.errors import UserError

ABOVE_ZERO = 1e-300
PERSON_ROLES = {
    "file": Role("the image", ["file", "filename", "image", "image_id", "sha256", "url"]),
    **box_roles("person", plain=True),
}
NO_INDEX = "no face-ism index"
NO_PERSONS = (
    "The face-ism index needs the height of each person, and here only the faces have boxes: find "
    "the collection's persons (on its page, or by 'facetally machine persons'), give "
    "a table of person boxes with --persons, or compare the faces' share of the image's height, "
    "which is not the same measure, with --measure image."
)


def read(data: Data, settings: FaceismSettings) -> dict[str, pd.Series]:
    """`index`, and where that is missing, `why`."""
    if settings.measure == "image":
        heights = (_sizes(data, role) for role in ("face_h", "image_height"))
        return _measured(faceism.index(*heights), "no height, or a face taller than its image")
    if settings.persons:
        return _from_further_table(data, settings.persons)
    if column := data.column("index"):
        meaning = "a face-ism index, which is above 0 and at most 1"
        given = cells.numbers_within(data, column, ABOVE_ZERO, 1, meaning)
        reasons = data.column("why")
        why = data.frame[reasons].replace("", NO_INDEX).to_numpy() if reasons else NO_INDEX
        return _measured(given, why)
    if not data.column("face_h"):
        raise UserError(
            f"{data.missing('index')}. Face-ism needs a row an image; counts of women and men "
            "are for the analysis representation."
        )
    if not data.column("person_h"):
        raise TooLittleData(NO_PERSONS)
    index = faceism.index(_sizes(data, "face_h"), _sizes(data, "person_h"))
    if data.column("face_x") and data.column("person_x"):
        index[~faceism.holds(_boxes(data, "person"), _boxes(data, "face"))] = np.nan
    else:
        data.notes.append("Only heights are given, so no face was checked to lie in its person.")
    return _measured(index, box_matching.NO_HOLDER)


def _measured(index: np.ndarray, why: str | np.ndarray) -> dict[str, pd.Series]:
    return {"index": pd.Series(index), "why": pd.Series(np.where(np.isnan(index), why, ""))}


def _from_further_table(data: Data, source: Source) -> dict[str, pd.Series]:
    persons = data.further(source, PERSON_ROLES)
    names, boxes = persons.frame[persons.require("file")].to_numpy(), _boxes(persons, "person")
    people = pd.DataFrame(boxes, columns=list(SIDES)).assign(name=names).drop_duplicates()
    own = pd.DataFrame(
        {"name": _image_names(data, set(names), source), "row": range(len(data.frame))}
    )
    pairs = own.merge(people, on="name")
    faces = _boxes(data, "face")
    pairs = pairs[faceism.holds(pairs[list(SIDES)].to_numpy(), faces[pairs["row"]])]
    holders = np.bincount(pairs["row"], minlength=len(own))
    heights = np.full(len(own), np.nan)
    heights[pairs["row"]] = pairs["h"]
    shared = np.zeros(len(own), bool)
    sole = pairs[holders[pairs["row"]] == 1]
    # A face may have several rows, so faces are told apart by their boxes.
    sole = sole.assign(face=[tuple(box) for box in faces[sole["row"]]])
    shared[sole["row"]] = sole.groupby(["name", *SIDES])["face"].transform("nunique") > 1
    index = faceism.index(faces[:, 3], np.where((holders == 1) & ~shared, heights, np.nan))
    reasons = [box_matching.SEVERAL_HOLDERS, box_matching.SHARED_HOLDER]
    return _measured(index, np.select([holders > 1, shared], reasons, box_matching.NO_HOLDER))


def _image_names(data: Data, wanted: set[str], source: Source) -> np.ndarray:
    """The column by which the table of persons knows the images: a hash, a path or a file name."""
    image = data.require("image")
    candidates = [data.frame[column] for column in (image, data.find("file")) if column]
    short = candidates[-1].map(lambda path: PurePosixPath(path).name)
    if data.frame[image].groupby(short.to_numpy()).nunique().max() == 1:
        candidates.append(short)
    best = max(candidates, key=lambda names: names.isin(wanted).sum())
    if not best.isin(wanted).any():
        raise UserError(
            f"{source.name} names none of the images in {data.source}, which are called such as "
            f"'{candidates[min(1, len(candidates) - 1)].iloc[0]}'."
        )
    # An image that was found in several places needs its boxes under one of its names only.
    known = best.where(best.isin(wanted)).groupby(data.frame[image].to_numpy()).transform("first")
    return known.fillna("").to_numpy()


def _boxes(data: Data, whose: str) -> np.ndarray:
    corner = [data.numbers(data.require(f"{whose}_{side}")) for side in "xy"]
    return np.column_stack([*corner, *(_sizes(data, f"{whose}_{side}") for side in "wh")])


def _sizes(data: Data, role: str) -> np.ndarray:
    return cells.numbers_within(data, data.require(role), ABOVE_ZERO, np.inf, "a size above 0")

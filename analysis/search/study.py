"""A labelling study as search results: a row a face and place where its image was found."""

import pandas as pd

from analysis import data as tables
from analysis.data import Data
from analysis.search import ROLES, SearchSettings
from annotation.models import Pool
from annotation.rules import FaceState
from corpus.models import Face
from crowd.models import Study

FIELDS = {
    "face": "pk",
    "image": "image__sha256",
    "faces": "image__face_count",
    "file": "image__places__file",
    "category": "image__places__category",
    "added_from": "image__places__source",
    **{name: name for name in "xywh"},
    "image_height": "image__height",
}


def from_study(study: Study, settings: SearchSettings) -> Data:
    data = tables.from_study(study, "consensus", ROLES, ["face", "status", "gender", "simulated"])
    faces = Face.objects.filter(
        collection__in=Pool.objects.filter(pk=study.pk).values("collection")
    )
    stream = faces.order_by("pk", "image__places__pk").values_list(*FIELDS.values()).iterator()
    found = pd.DataFrame(stream, columns=list(FIELDS)).astype({"face": str})
    joined = data.frame.astype({"face": str}).merge(found, on="face")
    # What the coders said is no face does not make a portrait a group picture.
    false = joined[joined["status"] == FaceState.NO_FACE].groupby("image")["face"].nunique()
    joined["faces"] -= joined["image"].map(false).fillna(0).astype(int)
    cells = joined.fillna("").astype(str).astype(object)
    data.frame = tables.indexed(cells, study.name, range(2, len(cells) + 2))
    data.offered = list(cells.columns)
    return data

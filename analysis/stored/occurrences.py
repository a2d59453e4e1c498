"""Rows about images, repeated for each occurrence of their image."""

import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from corpus import metadata
from corpus.models import Collection, ImageOccurrence

FIELDS = {"image_key": "image", "file": "file", "category": "category", "added_from": "source"}


def load_with_occurrences(name: str, rows: pd.DataFrame, collection: Collection) -> Dataset:
    """`rows` has `image_key`, an image's id, and may have `left_out`, a reason to drop the row."""
    joined = rows.merge(_read_occurrences(collection), on="image_key", suffixes=("", " (given)"))
    data = sources.from_frame(name, joined.drop(columns="image_key").convert_dtypes())
    if "left_out" in joined:
        reasons = data.text("left_out")
        data.drop_each({reason: reasons == reason for reason in sorted(set(reasons) - {""})})
        data.frame = data.frame.drop(columns="left_out")
        data.offered.remove("left_out")
    return data


def _read_occurrences(collection: Collection) -> pd.DataFrame:
    """With each one's search and metadata columns."""
    names = metadata.column_names(collection.pk)
    query = ImageOccurrence.objects.filter(image__collection=collection).order_by("image", "pk")
    rows = metadata.stream_rows(query, list(FIELDS.values()), names)
    frame = pd.DataFrame(rows, columns=[*FIELDS, *names], dtype=object)
    if "query" in frame:
        frame["query"] = frame["query"].where(frame["query"] != "", frame["category"])
    return frame

"""Find a collection's faces by category, size and score, each through its own index."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef

from corpus.models import Collection, Image, ImageOccurrence

MAX_MATCHES = 4800
"""A search stops here, so that it never counts a whole collection."""
RANGES = {
    "min_size": "h__gte",
    "max_size": "h__lte",
    "min_score": "score__gte",
    "max_score": "score__lte",
}


class FaceFilterForm(forms.Form):
    category = forms.CharField(required=False, widget=forms.TextInput({"list": "categories"}))
    min_size = forms.IntegerField(label="Height from", required=False, min_value=0, max_value=10**6)
    max_size = forms.IntegerField(label="Height to", required=False, min_value=0, max_value=10**6)
    min_score = forms.FloatField(label="Score from", required=False, min_value=0, max_value=1)
    max_score = forms.FloatField(label="Score to", required=False, min_value=0, max_value=1)
    discarded = forms.BooleanField(label="Only discarded", required=False)

    @property
    def values(self) -> dict[str, Any]:
        self.is_valid()
        cleaned = self.cleaned_data.items()
        return {
            key: value for key, value in cleaned if value not in (None, "") and value is not False
        }


def find_face_ids(collection: Collection, values: dict[str, Any]) -> list[int]:
    """Face ids: by score or by size if one of them is filtered on, lowest first."""
    lookups = {lookup: values[key] for key, lookup in RANGES.items() if key in values}
    order = "score" if values.keys() & {"min_score", "max_score"} else "h" if lookups else "pk"
    faces = collection.faces.filter(**lookups)
    if "discarded" in values:
        if "category" in values:
            occurrences = ImageOccurrence.objects.filter(
                category=values["category"], image=OuterRef("image")
            )
            faces = faces.filter(Exists(occurrences))
        faces, order = faces.filter(discarded=True), "pk"
    elif "category" in values:
        return _find_in_category(collection, values["category"], lookups, order)
    return list(faces.order_by(order, "pk").values_list("pk", flat=True)[:MAX_MATCHES])


def _find_in_category(
    collection: Collection, category: str, lookups: dict[str, Any], order: str
) -> list[int]:
    # The collection is not joined, or SQLite would start from it and walk all its faces.
    in_collection = Image.objects.filter(pk=OuterRef("image"), collection=collection)
    of_face = {f"image__faces__{key}": value for key, value in (lookups | {"whole": False}).items()}
    in_category = ImageOccurrence.objects.filter(Exists(in_collection), category=category)
    occurrences = in_category.filter(**of_face).order_by("image")
    found: set[tuple[float, int]] = set()  # An image may be in a category several times.
    for row in occurrences.values_list(f"image__faces__{order}", "image__faces__pk").iterator():
        found.add(row)
        if len(found) == MAX_MATCHES:
            break
    return [face for _, face in sorted(found)]

"""Find a collection's faces by category, size and score, each through an index of its own."""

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


class Filters(forms.Form):
    category = forms.CharField(required=False, widget=forms.TextInput({"list": "categories"}))
    min_size = forms.IntegerField(label="Height from", required=False, min_value=0, max_value=10**6)
    max_size = forms.IntegerField(label="Height to", required=False, min_value=0, max_value=10**6)
    min_score = forms.FloatField(label="Score from", required=False, min_value=0, max_value=1)
    max_score = forms.FloatField(label="Score to", required=False, min_value=0, max_value=1)
    discarded = forms.BooleanField(label="Only discarded", required=False)

    @property
    def given(self) -> dict[str, Any]:
        self.is_valid()
        cleaned = self.cleaned_data.items()
        return {
            key: value for key, value in cleaned if value not in (None, "") and value is not False
        }


def matches(collection: Collection, given: dict[str, Any]) -> list[int]:
    """Face ids: by score or by size if that was asked about, the lowest first."""
    wanted = {lookup: given[key] for key, lookup in RANGES.items() if key in given}
    order = "score" if given.keys() & {"min_score", "max_score"} else "h" if wanted else "pk"
    faces = collection.faces.filter(**wanted)
    if "discarded" in given:
        if "category" in given:
            places = ImageOccurrence.objects.filter(
                category=given["category"], image=OuterRef("image")
            )
            faces = faces.filter(Exists(places))
        faces, order = faces.filter(discarded=True), "pk"
    elif "category" in given:
        return _in_category(collection, given["category"], wanted, order)
    return list(faces.order_by(order, "pk").values_list("pk", flat=True)[:MAX_MATCHES])


def _in_category(
    collection: Collection, category: str, wanted: dict[str, Any], order: str
) -> list[int]:
    # The collection is not joined, or SQLite would start from it and walk all its faces.
    ours = Image.objects.filter(pk=OuterRef("image"), collection=collection)
    of_faces = {f"image__faces__{key}": value for key, value in {**wanted, "whole": False}.items()}
    places = ImageOccurrence.objects.filter(Exists(ours), category=category, **of_faces).order_by(
        "image"
    )
    found: set[tuple[float, int]] = set()  # An image may be in a category several times.
    for row in places.values_list(f"image__faces__{order}", "image__faces__pk").iterator():
        found.add(row)
        if len(found) == MAX_MATCHES:
            break
    return [face for _, face in sorted(found)]

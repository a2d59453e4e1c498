"""Find a collection's faces by category, size and score, each through an index of its own."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from corpus.models import Collection, Face, Image, Place

MOST_MATCHES = 4800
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
    return list(_matching(collection, given).values_list("pk", flat=True)[:MOST_MATCHES])


def _matching(collection: Collection, given: dict[str, Any]) -> QuerySet[Face]:
    wanted = Q(**{lookup: given[key] for key, lookup in RANGES.items() if key in given})
    places = Place.objects.filter(category=given.get("category", ""))
    if "discarded" in given:
        if "category" in given:
            wanted &= Q(Exists(places.filter(image=OuterRef("image"))))
        return collection.faces.filter(wanted, discarded=True).order_by("pk")
    by_score = given.keys() & {"min_score", "max_score"}
    order = ["score"] if by_score else ["h"] if given.keys() & RANGES else []
    if "category" in given:
        # The collection is named through the places, or SQLite would walk all its faces.
        ours = Image.objects.filter(pk=OuterRef("image"), collection=collection)
        images = places.filter(Exists(ours)).values("image")
        return Face.objects.filter(wanted, image__in=images).order_by(*order, "image", "number")
    return collection.faces.filter(wanted).order_by(*order, "pk")

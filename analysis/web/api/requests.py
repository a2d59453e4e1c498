"""The body that starts an analysis, made from its kind's roles and settings."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from analysis import parameters
from analysis.interface import Kind
from analysis.models import Upload
from analysis.parameters import Parameter
from analysis.web import visible
from analysis.web.analysis_request import Stored
from corpus.models import Collection
from corpus.views.collections import visible_collections
from crowd.models import Study
from crowd.views.console import visible_studies
from foundation.web.api import Strict

PLAIN_FIELDS: dict[str, type[serializers.Field]] = {
    "flag": serializers.BooleanField,
    "integer": serializers.IntegerField,
    "number": serializers.FloatField,
    "text": serializers.CharField,
    "column": serializers.CharField,
}


class StudyField(serializers.SlugRelatedField):
    def __init__(self, **options: Any) -> None:
        super().__init__("name", queryset=Study.objects.none(), **options)

    def get_queryset(self) -> QuerySet[Study]:
        return visible_studies(self.context["request"])


class CollectionField(serializers.SlugRelatedField):
    def __init__(self, **options: Any) -> None:
        super().__init__("name", queryset=Collection.objects.none(), **options)

    def get_queryset(self) -> QuerySet[Collection]:
        return visible_collections(self.context["request"])


class FileField(serializers.PrimaryKeyRelatedField):
    def __init__(self, **options: Any) -> None:
        whole = serializers.IntegerField()
        super().__init__(queryset=Upload.objects.none(), pk_field=whole, **options)

    def get_queryset(self) -> QuerySet[Upload]:
        return visible.uploads(self.context["request"])


class FurtherTable(Strict):
    """An uploaded file's id, or a study's name."""

    file = FileField(required=False)
    study = StudyField(required=False)

    def validate(self, given: dict[str, Stored]) -> Stored:
        if len(given) != 1:
            raise serializers.ValidationError("Give either a file or a study.")
        return next(iter(given.values()))


def body(kind: Kind) -> type[Strict]:
    columns = {
        name: serializers.CharField(required=False, help_text=role.description)
        for name, role in kind.roles.items()
    }
    fields = {
        "study": StudyField(required=False, help_text="A study's name; or else give files."),
        "files": serializers.ListField(child=FileField(), required=False),
        "columns": _serializer(kind, "Columns", columns)(required=False),
        "settings": settings(kind)(required=False),
    }
    if kind.collections:
        fields["collection"] = CollectionField(required=False, help_text="In place of a study.")
    return _serializer(kind, "Analysis", fields)


def settings(kind: Kind) -> type[Strict]:
    return _serializer(kind, "Settings", {one.name: _field(one) for one in parameters.of(kind)})


def _serializer(kind: Kind, part: str, fields: dict[str, Any]) -> type[Strict]:
    return type(kind.name.title().replace("-", "") + part, (Strict,), {"__doc__": "", **fields})


def _field(one: Parameter) -> serializers.Field:
    options: dict[str, Any] = {
        "required": False,
        "allow_null": one.default is None,
        "help_text": one.description,
    }
    if one.many:
        return serializers.ListField(child=_single(one), **options)
    return _single(one, **options)


def _single(one: Parameter, **options: Any) -> serializers.Field:
    if one.shape == "table":
        return FurtherTable(**options)
    if one.shape == "choice":
        return serializers.ChoiceField(one.choices, **options)
    if one.shape == "range":
        number = serializers.FloatField()
        return serializers.ListField(child=number, min_length=2, max_length=2, **options)
    return PLAIN_FIELDS[one.shape](**options)

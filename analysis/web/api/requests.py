"""The body that starts an analysis, built from its kind's roles and options."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from analysis.interface import Kind
from analysis.models import Upload
from analysis.web import access
from analysis.web.analysis_request import Stored
from corpus.models import Collection
from corpus.views.collections import visible_collections
from crowd.models import Study
from crowd.views.console import visible_studies
from foundation.options import Option
from foundation.options.messages import for_python
from foundation.web.api import StrictSerializer

PLAIN_FIELDS: dict[str, type[serializers.Field]] = {
    "flag": serializers.BooleanField,
    "integer": serializers.IntegerField,
    "number": serializers.FloatField,
    "text": serializers.CharField,
    "column": serializers.CharField,
}


class VisibleField(serializers.SlugRelatedField):
    """A study or a collection of the caller's projects, by name."""

    def __init__(self, model: Any, **arguments: Any) -> None:
        super().__init__("name", queryset=model.objects.none(), required=False, **arguments)
        self.visible = visible_studies if model is Study else visible_collections

    def get_queryset(self) -> QuerySet[Any]:
        return self.visible(self.context["request"])


class FileField(serializers.PrimaryKeyRelatedField):
    def __init__(self, **arguments: Any) -> None:
        integer = serializers.IntegerField()
        super().__init__(queryset=Upload.objects.none(), pk_field=integer, **arguments)

    def get_queryset(self) -> QuerySet[Upload]:
        return access.visible_uploads(self.context["request"])


class FurtherTable(StrictSerializer):
    """An uploaded file's id, or a study's name."""

    file = FileField(required=False)
    study = VisibleField(Study)

    def validate(self, given: dict[str, Stored]) -> Stored:
        if len(given) != 1:
            raise serializers.ValidationError("Give either a file or a study.")
        return next(iter(given.values()))


def body_serializer(kind: Kind) -> type[StrictSerializer]:
    columns = {
        name: serializers.CharField(required=False, help_text=role.description)
        for name, role in kind.roles.items()
    }
    fields = {
        "study": VisibleField(Study, help_text="A study's name. Give this or files."),
        "files": serializers.ListField(child=FileField(), required=False),
        "columns": _serializer(kind, "Columns", columns)(required=False),
        "settings": settings_serializer(kind)(required=False),
    }
    if kind.collections:
        fields["collection"] = VisibleField(Collection, help_text="Instead of a study.")
    return _serializer(kind, "Analysis", fields)


def settings_serializer(kind: Kind) -> type[StrictSerializer]:
    fields = {option.name: _field(option) for option in kind.options.describe()}
    return _serializer(kind, "Settings", fields)


def _serializer(kind: Kind, part: str, fields: dict[str, Any]) -> type[StrictSerializer]:
    return type(
        kind.name.title().replace("-", "") + part, (StrictSerializer,), {"__doc__": "", **fields}
    )


def _field(option: Option) -> serializers.Field:
    arguments: dict[str, Any] = {
        "required": False,
        "allow_null": option.default is None,
        "help_text": for_python(option.description),
    }
    if option.many:
        return serializers.ListField(child=_item_field(option), **arguments)
    return _item_field(option, **arguments)


def _item_field(option: Option, **arguments: Any) -> serializers.Field:
    if option.shape == "table":
        return FurtherTable(**arguments)
    if option.shape == "choice":
        return serializers.ChoiceField(option.choices, **arguments)
    if option.shape == "range":
        number = serializers.FloatField()
        return serializers.ListField(child=number, min_length=2, max_length=2, **arguments)
    return PLAIN_FIELDS[option.shape](**arguments)

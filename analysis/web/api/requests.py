"""The body that starts an analysis, built from its kind's roles and options."""

from collections.abc import Mapping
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


class OneOf(StrictSerializer):
    def validate(self, given: dict[str, Stored]) -> Stored:
        if len(given) != 1:
            raise serializers.ValidationError(f"Give either a {' or a '.join(self.fields)}.")
        return next(iter(given.values()))


class FurtherTable(OneOf):
    """An uploaded file's id, or a study's name."""

    file = FileField(required=False)
    study = VisibleField(Study)


class FurtherInput(OneOf):
    """A study's name, or a collection's."""

    study = VisibleField(Study)
    collection = VisibleField(Collection)


class ColumnsSerializer(StrictSerializer):
    """Also takes keys such as `labels.csv:coder`, which are for one input."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return super().to_internal_value(data)
        scoped = {key: column for key, column in data.items() if ":" in key}
        shared = super().to_internal_value({key: data[key] for key in data.keys() - scoped.keys()})
        names = serializers.DictField(child=serializers.CharField(allow_blank=True))
        return {**shared, **names.run_validation(scoped)}


def body_serializer(kind: Kind) -> type[StrictSerializer]:
    columns = {
        name: serializers.CharField(required=False, allow_blank=True, help_text=role.description)
        for name, role in kind.roles.items()
    }
    fields = {
        "study": VisibleField(Study, help_text="A study's name."),
        "files": serializers.ListField(child=FileField(), required=False),
        "columns": _serializer(kind, "Columns", columns, ColumnsSerializer)(required=False),
        "settings": settings_serializer(kind)(required=False),
    }
    if kind.collections:
        fields["collection"] = VisibleField(Collection, help_text="Instead of a study.")
    if kind.reads != "table":
        fields["more"] = serializers.ListField(
            child=FurtherInput(), required=False, help_text="Further studies and collections."
        )
    return _serializer(kind, "Analysis", fields)


def settings_serializer(kind: Kind) -> type[StrictSerializer]:
    fields = {option.name: _field(option) for option in kind.options.describe()}
    return _serializer(kind, "Settings", fields)


def _serializer(
    kind: Kind, part: str, fields: dict[str, Any], base: type[StrictSerializer] = StrictSerializer
) -> type[StrictSerializer]:
    return type(kind.name.title().replace("-", "") + part, (base,), {"__doc__": "", **fields})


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

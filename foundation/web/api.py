"""Serializers and schema parts that the apps' API endpoints share."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from foundation.errors import suggest
from foundation.tables import writer

FILE_RESPONSE = {(200, "*/*"): OpenApiTypes.BINARY}
EXTENSION_PARAMETER = OpenApiParameter(
    "ending", str, "path", enum=[ending.removeprefix(".") for ending in writer.FORMATS]
)


class StrictSerializer(serializers.Serializer):
    """Rejects unknown keys, so that a misspelt one does not silently leave a default."""

    def to_internal_value(self, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in self.fields:
                raise serializers.ValidationError({key: [f"Unknown. {suggest(key, self.fields)}"]})
        return super().to_internal_value(data)


class ProjectField(serializers.IntegerField):
    def __init__(self) -> None:
        super().__init__(required=False, help_text="By default the first that you can edit.")


def validate_request(serializer_type: Any, request: Request, given: Any = None) -> dict[str, Any]:
    """Validate the request's body, or else the `given` data."""
    data = request.data if given is None else given
    serializer = serializer_type(data=data, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data

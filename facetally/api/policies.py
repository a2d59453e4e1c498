"""Authentication, pagination, parsing and errors, for every API endpoint."""

import json
import re
from collections.abc import Iterable
from typing import Any

from rest_framework import authentication, exceptions, negotiation, pagination, parsers
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from facetally import tokens
from foundation.errors import UserError
from foundation.models import Researcher
from foundation.options.messages import for_python

MAX_DEPTH = 30


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Researcher, Any]:
        if (researcher := tokens.find_holder(key)) is None:
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
        return researcher, None


class Pagination(pagination.PageNumberPagination):
    page_size, max_page_size = 100, 1000
    page_size_query_param = "page_size"


class StrictJSONParser(parsers.JSONParser):
    """Rejects JSON that parses, but could not be stored or quoted in a response."""

    def parse(self, *arguments: Any, **options: Any) -> Any:
        try:
            data = super().parse(*arguments, **options)
            json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
            if _depth(data) <= MAX_DEPTH:
                return data
        except ValueError:
            raise exceptions.ParseError(
                "The JSON holds half a surrogate pair, or a number that is too large."
            ) from None
        except RecursionError:
            pass
        raise exceptions.ParseError(f"The JSON is nested more than {MAX_DEPTH} deep.")


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


class FormatFromURL(negotiation.DefaultContentNegotiation):
    """The file extension picks the format, which is otherwise JSON. `Accept` is ignored."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # It reads this module's classes.

    if isinstance(error, UserError):
        error = exceptions.ParseError(for_python(str(error)))
    return exception_handler(error, context)


def complete_schema(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Give each operation an error response, and its first sentence as a summary."""
    refused = {
        "description": "Rejected, with the cause under `detail` or under the field at fault.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
    result["components"]["responses"] = {"Refused": refused}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = {"$ref": "#/components/responses/Refused"}
            operation["summary"] = re.split(r"\.(?:\s|$)", operation.get("description", ""))[0]
    return result

"""How every endpoint pages, picks a format and refuses."""

from collections.abc import Iterable
from typing import Any

from rest_framework import exceptions, negotiation, pagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from foundation.errors import UserError


class Pages(pagination.PageNumberPagination):
    page_size = 100


class FormatByAddress(negotiation.DefaultContentNegotiation):
    """A file's ending picks its format and all else is JSON, whatever a client says it accepts."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # It reads this module's classes.

    if isinstance(error, UserError):
        error = exceptions.ParseError(str(error))
    return exception_handler(error, context)

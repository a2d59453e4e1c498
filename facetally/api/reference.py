"""The OpenAPI schema as a page. Swagger UI comes from our own static files."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from foundation.web.middleware import CONTENT_POLICY


def page(request: HttpRequest) -> HttpResponse:
    response = render(request, "api/reference.html")
    # Swagger UI's stylesheet holds its icons.
    response["Content-Security-Policy"] = f"{CONTENT_POLICY}; img-src 'self' data:"
    return response

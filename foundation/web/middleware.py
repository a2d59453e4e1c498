"""Security headers, limits on requests, and a fast path for the busiest views."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import URLPattern, URLResolver, get_resolver

from foundation.web import rate_limits
from foundation.wording import count

View = Callable[[HttpRequest], HttpResponse]
AnyView = Callable[..., Any]

CONTENT_POLICY = (
    "default-src 'self'; object-src 'none'; frame-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
PROBES = ("/healthz", "/readyz")


def security_headers(get_response: View) -> View:
    """Pages load nothing from third parties, and the back button asks the server again."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in PROBES:  # A load balancer uses any host name, and ignores redirects.
            request.META.update(HTTP_HOST="localhost", HTTP_X_FORWARDED_PROTO="https")
        # Redirect to HTTPS only if a proxy says that the request was unencrypted. Behind a tunnel
        # that sets no such header, the redirect would loop.
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def sessionless(view: AnyView) -> AnyView:
    """Marks a busy view that needs no session, account, message or CSRF token."""
    vars(view)["sessionless"] = True
    return view


def repeatable(response: HttpResponse) -> HttpResponse:
    """Marks the redirect of a form that only looks something up, and so may be sent again."""
    vars(response)["repeatable"] = True
    return response


def sessionless_fast_path(get_response: View) -> View:
    """Call `sessionless` views directly. Later middleware would be a sixth of a label's cost."""

    def middleware(request: HttpRequest) -> HttpResponse:
        for route in _sessionless_routes():
            if found := route.resolve(request.path_info[1:]):
                request.resolver_match = found
                return found.func(request, **found.kwargs)
        return get_response(request)

    return middleware


@cache
def _sessionless_routes() -> list[URLPattern]:
    """Only these few are tried here, so that no URL is matched against all the routes twice."""
    patterns = get_resolver().url_patterns
    at_root = (app for app in patterns if isinstance(app, URLResolver) and not str(app.pattern))
    routes = (route for app in at_root for route in app.url_patterns)
    return [r for r in routes if isinstance(r, URLPattern) and hasattr(r.callback, "sessionless")]


class RequestLimits:
    """Rejects a request that is too large or over a rate limit, before its body is read."""

    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        has_files = request.content_type == "multipart/form-data"
        limit = settings.REQUEST_BYTES if has_files else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and float(length) > limit:
            return _error_response(
                request, 413, f"That is more than the limit of {limit / 1e6:,g} MB."
            )
        # A participant's form may hold answers, so their views count only the images.
        if has_files and request.method == "POST" and not request.path.startswith("/p/"):
            try:
                rate_limits.count_upload(request)
            except rate_limits.RateLimitError as error:
                return _rate_limit_response(request, error.seconds)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, rate_limits.RateLimitError):
            return _rate_limit_response(request, error.seconds)
        return None


def _rate_limit_response(request: HttpRequest, seconds: int) -> HttpResponse:
    message = f"The server is busy. Try again in {count(seconds, 'second')}."
    response = _error_response(request, 429, message)
    response["Retry-After"] = str(seconds)
    return response


def _error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    if request.method == "POST" and "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"error": message}, status=status)
    context = {"message": message, "status": status, "can_repeat": request.method == "GET"}
    return render(request, "limit.html", context, status=status)

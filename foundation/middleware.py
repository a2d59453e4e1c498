from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

CONTENT_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"


def private_pages(get_response: View) -> View:
    """Pages load nothing from third parties, and the back button asks the server again."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware

"""A rejected form is shown again with what was typed, whichever view rejected it.

A view rejects a form with `messages.error` and a redirect, or by rendering it with status 400.
"""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.contrib import messages
from django.contrib.messages.storage.fallback import FallbackStorage
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from facetally.middleware import html_forms
from facetally.middleware.html_forms import Fields

TOKEN = "csrfmiddlewaretoken"
PAGE = "_page"
"""Added by forms.js. Unlike the token, it stays the same when Back fetches the page again."""
SESSION_KEY = "refused_form"


class MessageStorage(FallbackStorage):
    """Notes which levels this request added."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.levels: set[int] = set()

    def add(self, level: int, message: Any, extra_tags: str | None = "") -> None:
        self.levels.add(level)
        super().add(level, message, extra_tags)


def is_console_form(request: HttpRequest) -> bool:
    """The studies' pages and the API are exempt from CSRF, and handle repeats themselves."""
    route = request.resolver_match
    if request.method != "POST" or route is None or getattr(route.func, "csrf_exempt", False):
        return False
    return request.user.is_authenticated


def was_rejected(request: HttpRequest) -> bool:
    """Whether the view added an error message. A success message too means some work was done."""
    storage = messages.get_messages(request)
    levels = storage.levels if isinstance(storage, MessageStorage) else set()
    return messages.ERROR in levels and messages.SUCCESS not in levels


class RefillRejectedForm(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> Any:
        if not isinstance(response, HttpResponse):
            return response
        if not is_console_form(request):
            # A page that needs no account, such as a coder's, must not query the session.
            if request.method == "GET" and request.session.accessed and _is_page(response):
                _fill_from_session(request, response)
        elif response.status_code == 400 and _is_page(response):
            _fill(request, response, request.path, _typed(request))
        elif "Location" in response and was_rejected(request):
            _remember(request, response)
        return response


def _is_page(response: HttpResponse) -> bool:
    return response.get("Content-Type", "").startswith("text/html") and bool(response.content)


def _typed(request: HttpRequest) -> Fields:
    return {
        name: values
        for name, values in request.POST.lists()
        if name not in (TOKEN, PAGE) and "password" not in name
    }


def _remember(request: HttpRequest, response: HttpResponse) -> None:
    back, came_from = urlsplit(response["Location"]), urlsplit(request.headers.get("Referer", ""))
    if came_from.path == back.path and not back.query:
        # The form may be in a row that only this page of the list holds.
        response["Location"] = back._replace(query=came_from.query).geturl()
    request.session[SESSION_KEY] = [unquote(back.path), request.path, _typed(request)]
    if request.FILES:
        messages.info(request, "A browser cannot keep a chosen file, so choose it again.")


def _fill_from_session(request: HttpRequest, response: HttpResponse) -> None:
    page, path, fields = request.session.get(SESSION_KEY, ["", "", {}])
    if page == request.path:
        del request.session[SESSION_KEY]
        _fill(request, response, path, fields)


def _fill(request: HttpRequest, response: HttpResponse, path: str, fields: Fields) -> None:
    forms = html_forms.parse_forms(response.text, request.path)
    if form := html_forms.find_submitted_form(forms, path, fields):
        response.content = html_forms.fill(response.text, form, fields)

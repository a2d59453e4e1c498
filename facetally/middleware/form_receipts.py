"""A form that is sent twice is acted on once.

A request is a repeat if the same session sends the same fields and files from the same rendering
of a page. Each rendering has its own CSRF token, so templates need no change. A rejected form
leaves no receipt, and neither does a page that only asks for confirmation.
"""

import hashlib
import json
import time
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from facetally.middleware.rejected_forms import PAGE, TOKEN, is_console_form, was_rejected
from facetally.models import FormReceipt
from foundation.db.transactions import writing

RETENTION = timedelta(days=14)
MAX_WAIT_SECONDS = 15
POLL_SECONDS = 0.05
ROUTES_SHOWING_SECRETS = {"project-invite": "project", "tokens": "tokens"}
"""Routes that act and then answer with a page, not a redirect; and where a repeat is sent."""
ALREADY_SENT = "That form had already been sent, so nothing was done a second time."
SHOWN_ONCE = "It is shown only once. If you missed it, cancel it below and create another."
IN_PROGRESS = (
    "That form had already been sent, and is still being processed or was interrupted. "
    "Check what it did before you send it again."
)


class DeduplicateForms(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        has_cookie = settings.CSRF_COOKIE_NAME in request.COOKIES
        if not (is_console_form(request) and has_cookie and TOKEN in request.POST):
            return None
        key, deadline = _key(request), time.monotonic() + MAX_WAIT_SECONDS
        while (earlier := _claim(key)) is not None:
            if earlier.location:
                messages.info(request, ALREADY_SENT)
                if _secret_page(request):
                    messages.info(request, SHOWN_ONCE)
                return HttpResponseRedirect(earlier.location)
            if time.monotonic() > deadline:
                messages.warning(request, IN_PROGRESS)
                return HttpResponseRedirect(reverse("home"))
            time.sleep(POLL_SECONDS)
        request.META["facetally.receipt"] = key
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> Any:
        if key := request.META.get("facetally.receipt"):
            receipt = FormReceipt.objects.filter(key=key)
            with writing():
                if location := _outcome(request, response):
                    receipt.update(location=location)
                else:
                    receipt.delete()
        return response


def _claim(key: str) -> FormReceipt | None:
    """The receipt of an earlier request. If there is none, this request's is written."""
    if earlier := FormReceipt.objects.filter(key=key).first():
        return earlier
    with writing():
        FormReceipt.objects.filter(sent_at__lt=timezone.now() - RETENTION).delete()
        receipt, created = FormReceipt.objects.get_or_create(key=key)
    return None if created else receipt


def _key(request: HttpRequest) -> str:
    fields = dict(request.POST.lists())
    if PAGE in fields:
        del fields[TOKEN]
    files = {name: list(map(_digest, uploads)) for name, uploads in request.FILES.lists()}
    sent = [request.session.session_key, request.get_full_path(), fields, files]
    return salted_hmac("receipts", json.dumps(sent, sort_keys=True), algorithm="sha256").hexdigest()


def _digest(file: UploadedFile) -> str:
    digest = hashlib.sha256(ascii(file.name).encode())
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def _outcome(request: HttpRequest, response: HttpResponseBase) -> str:
    """Where a repeat is sent. Empty if nothing was done."""
    if was_rejected(request) or hasattr(response, "repeatable"):
        return ""
    if response.status_code == 200:
        return _secret_page(request)
    # Without the query, which may hold a search for a recruiter id.
    return urlsplit(response.get("Location", "")).path


def _secret_page(request: HttpRequest) -> str:
    route = request.resolver_match
    page = route and ROUTES_SHOWING_SECRETS.get(route.view_name)
    return reverse(page, kwargs=route.kwargs) if route and page else ""

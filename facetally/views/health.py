"""Routes for a load balancer or a monitor. They say what is down, and never why."""

import logging
from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import default_storage
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from foundation.files import data_folder

logger = logging.getLogger(__name__)
_found_current: set[int] = set()
"""Counts of applied migrations that matched the code. Comparing the two is slow."""


@login_not_required
@require_safe
def alive(request: HttpRequest) -> HttpResponse:
    """Checks nothing else: restarting the server would not fix its database."""
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    parts = {"database": _database, "storage": _storage, "disk": _disk}
    if failing := [name for name, check in parts.items() if not _passes(name, check)]:
        return JsonResponse({"status": "not ready", "failing": failing}, status=503)
    return JsonResponse({"status": "ok"})


def _passes(name: str, check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception as error:  # Each database and store fails in its own way.
        logger.warning("Not ready: %s: %s", name, error)
        return False


def _database() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT COUNT(*) FROM django_migrations")
        [applied] = cursor.fetchone()
    if applied not in _found_current and data_folder.has_pending_migrations():
        return False
    _found_current.add(applied)
    return True


def _storage() -> bool:
    default_storage.exists("readyz")
    return True


def _disk() -> bool:
    return data_folder.free_bytes() > data_folder.FULL_BYTES

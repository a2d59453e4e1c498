"""Absolute URLs, for links that are printed or shared."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
ADDRESS_FILE = "last-address"


def remember_address(address: str) -> None:
    """Record where the server listens, so that other commands print links that reach it."""
    (settings.HOME / ADDRESS_FILE).write_text(address)


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    remembered = settings.HOME / ADDRESS_FILE
    return (remembered.read_text() if remembered.exists() else DEFAULT_ADDRESS) + path

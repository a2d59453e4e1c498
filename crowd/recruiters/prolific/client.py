"""Calls to Prolific. The token is read for each call, and is kept nowhere."""

import os
import time
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings

from foundation import http
from foundation.errors import UserError

if TYPE_CHECKING:
    import httpx

TOKEN_VARIABLE = "FACETALLY_PROLIFIC_TOKEN"
TIMEOUT_SECONDS = 30.0
PAUSES_SECONDS = (1.0, 2.0, 4.0, 8.0)
LONGEST_PAUSE_SECONDS = 15.0
PAGE_SIZE = 100


class RefusedError(UserError):
    """The call was turned down, or never left this machine: it changed nothing."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NoAnswerError(UserError):
    """The call may or may not have taken effect."""


def has_token() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


def base_address() -> str:
    address: str = settings.PROLIFIC_API
    if not http.is_loopback(address):
        if settings.OFFLINE:
            raise RefusedError("FACETALLY_OFFLINE is set, so Prolific is not contacted.")
        if not address.startswith("https://"):
            raise RefusedError("FACETALLY_PROLIFIC_API must start with https://.")
    return address


def call(method: str, path: str, body: Any = None, **query: Any) -> Any:
    """For a call that is harmless to repeat: it is tried again after a 429 or a failure."""
    for pause in PAUSES_SECONDS:
        try:
            response = _send(method, path, body, query, TIMEOUT_SECONDS)
            if response.status_code != 429 and not response.is_server_error:
                return _content(response)
            asked = http.parse_retry_after(response.headers)
        except NoAnswerError:
            asked = None
        time.sleep(pause if asked is None else min(asked, LONGEST_PAUSE_SECONDS))
    return _content(_send(method, path, body, query, TIMEOUT_SECONDS))


def call_once(method: str, path: str, body: Any = None, *, timeout: float | None = None) -> Any:
    return _content(_send(method, path, body, {}, timeout or TIMEOUT_SECONDS))


def pages(path: str, **query: Any) -> Iterator[list[dict[str, Any]]]:
    """By number, since following the address in an answer would send the token wherever it says."""
    number = 1
    while True:
        page = call("GET", path, page=number, page_size=PAGE_SIZE, **query)
        yield page["results"]
        following = (page.get("_links") or {}).get("next") or {}
        if not page["results"] or not following.get("href"):
            return
        number += 1


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        raise RefusedError(f"Set {TOKEN_VARIABLE} to an API token of your Prolific account.")
    if not (token.isascii() and token.isprintable()):
        raise RefusedError(f"{TOKEN_VARIABLE} holds characters that no token has. Copy it again.")
    return token


@cache
def _connections(address: str) -> "httpx.Client":
    return http.create_client(address, timeout=TIMEOUT_SECONDS)


def _send(
    method: str, path: str, body: Any, query: dict[str, Any], timeout: float
) -> "httpx.Response":
    import httpx

    address = base_address()
    try:
        return _connections(address).request(
            method,
            address + path,
            json=body,
            params=query,
            headers={"Authorization": f"Token {_token()}"},
            timeout=timeout,
        )
    except httpx.HTTPError as error:  # Its own text can quote a header.
        raise NoAnswerError(f"Prolific did not answer ({type(error).__name__}).") from None


def _content(response: "httpx.Response") -> Any:
    status = response.status_code
    try:
        content = response.json() if response.content else {}
    except ValueError:
        content = None
    if response.is_success and content is not None:
        return content
    if status == 401:
        raise RefusedError(f"Prolific does not accept the token in {TOKEN_VARIABLE}.", status)
    if status == 429:
        raise RefusedError("Prolific is busy. Try again in a minute.", status)
    cause = _cause(content).replace(_token(), "[token]")[:400]
    if response.is_client_error and status != 408:
        raise RefusedError(f"Prolific refused ({status}): {cause}", status)
    raise NoAnswerError(f"Prolific failed ({status}): {cause}")


def _cause(content: Any) -> str:
    error = content.get("error", content) if isinstance(content, dict) else content
    if isinstance(error, dict):
        error = [error.get(key) for key in ("title", "message", "detail")]
    return _flattened(error) or "it gave no reason."


def _flattened(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{key}: {_flattened(value)}" for key, value in detail.items())
    if isinstance(detail, list):
        return " ".join(filter(None, map(_flattened, detail)))
    return str(detail or "")

"""Calls to Prolific. The token is read for each call, and is never stored."""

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
RETRY_DELAYS_SECONDS = (1.0, 2.0, 4.0, 8.0)
MAX_RETRY_DELAY_SECONDS = 15.0
PAGE_SIZE = 100


class RefusedError(UserError):
    """The call was rejected or never sent, so it changed nothing."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NoAnswerError(UserError):
    """The call may or may not have taken effect."""


def has_token() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


def base_url() -> str:
    url: str = settings.PROLIFIC_API
    if not http.is_loopback(url):
        if settings.OFFLINE:
            raise RefusedError("FACETALLY_OFFLINE is set, so Prolific is not contacted.")
        if not url.startswith("https://"):
            raise RefusedError("FACETALLY_PROLIFIC_API must start with https://.")
    return url


def call(method: str, path: str, body: Any = None, **query: Any) -> Any:
    """For an idempotent call. It is retried after a 429 or a failure."""
    for pause in RETRY_DELAYS_SECONDS:
        try:
            response = _send(method, path, body, query, TIMEOUT_SECONDS)
            if response.status_code != 429 and not response.is_server_error:
                return _parse_response(response)
            asked = http.parse_retry_after(response.headers)
        except NoAnswerError:
            asked = None
        time.sleep(pause if asked is None else min(asked, MAX_RETRY_DELAY_SECONDS))
    return _parse_response(_send(method, path, body, query, TIMEOUT_SECONDS))


def call_once(method: str, path: str, body: Any = None, *, timeout: float | None = None) -> Any:
    return _parse_response(_send(method, path, body, {}, timeout or TIMEOUT_SECONDS))


def fetch_pages(path: str, **query: Any) -> Iterator[list[dict[str, Any]]]:
    """By page number, since following a URL in a response could send the token anywhere."""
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
        raise RefusedError(f"{TOKEN_VARIABLE} contains invalid characters. Copy it again.")
    return token


@cache
def _connections(url: str) -> "httpx.Client":
    return http.create_client(url, timeout=TIMEOUT_SECONDS)


def _send(
    method: str, path: str, body: Any, query: dict[str, Any], timeout: float
) -> "httpx.Response":
    import httpx

    url = base_url()
    try:
        return _connections(url).request(
            method,
            url + path,
            json=body,
            params=query,
            headers={"Authorization": f"Token {_token()}"},
            timeout=timeout,
        )
    except httpx.HTTPError as error:  # Its own text can quote a header.
        raise NoAnswerError(f"Prolific did not answer ({type(error).__name__}).") from None


def _parse_response(response: "httpx.Response") -> Any:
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
    cause = _extract_error(content).replace(_token(), "[token]")[:400]
    if response.is_client_error and status != 408:
        raise RefusedError(f"Prolific refused ({status}): {cause}", status)
    raise NoAnswerError(f"Prolific failed ({status}): {cause}")


def _extract_error(content: Any) -> str:
    error = content.get("error", content) if isinstance(content, dict) else content
    if isinstance(error, dict):
        error = [error.get(key) for key in ("title", "message", "detail")]
    return _flatten(error) or "it gave no reason."


def _flatten(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{key}: {_flatten(value)}" for key, value in detail.items())
    if isinstance(detail, list):
        return " ".join(filter(None, map(_flatten, detail)))
    return str(detail or "")

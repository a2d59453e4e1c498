"""Requests, results and HTTP errors, for the search services and the downloader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx
from django.conf import settings

from corpus.sources import failures
from corpus.sources.failures import FetchError
from foundation import http
from foundation.errors import UserError

SEARCH_SECONDS = 60
CAUSE_BY_STATUS = {
    **dict.fromkeys([404, 410], failures.NOT_FOUND),
    **dict.fromkeys([401, 403, 451], failures.FORBIDDEN),
    408: failures.TIMED_OUT,
    429: failures.RATE_LIMITED,
}


@dataclass(frozen=True)
class SearchRequest:
    query: str
    engine: str
    region: str
    """Such as en-US."""
    device: str
    page: int
    after: int
    """The number of results on the earlier pages."""
    cursor: Mapping[str, Any]
    safe: bool
    thumbnails: bool


@dataclass(frozen=True)
class SearchResult:
    position: int
    """Within its page, from 1."""
    url: str
    page_url: str
    title: str

    @classmethod
    def from_json(cls, position: int, url: Any, page_url: Any, title: Any) -> "SearchResult":
        """From whatever a service sent. A result without a URL still takes its rank."""
        image_url = clean_text(url)
        image_url = f"https:{image_url}" if image_url.startswith("//") else image_url
        kept = image_url[:40] if image_url.startswith("data:") else image_url
        return cls(position, kept, clean_text(page_url), " ".join(clean_text(title).split())[:300])


@dataclass(frozen=True)
class ResultPage:
    hits: list[SearchResult]
    """In order of position."""
    is_last: bool = False
    cursor: Mapping[str, Any] = field(default_factory=dict)


def clean_text(value: Any) -> str:
    """JSON can hold half of a surrogate pair, which no database stores."""
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode().replace("\0", "").strip()


def require_results(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise FetchError(failures.GARBLED, "it holds no list of results")
    return value


def service_url(configured: str, default: str, service: str) -> str:
    """A public service's URL, unless the operator configured another."""
    if not configured and settings.OFFLINE:
        raise UserError(f"FACETALLY_OFFLINE is set, so {service} cannot be searched.")
    return configured or default


def get_json(
    client: httpx.Client, url: str, parameters: Mapping[str, Any]
) -> tuple[httpx.Response, Any]:
    """The response, and its JSON if it has any. No error quotes the URL, which may hold a key."""
    try:
        response = client.get(url, params=parameters)
    except httpx.TimeoutException:
        raise FetchError(failures.TIMED_OUT, f"no answer in {SEARCH_SECONDS} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FetchError(failures.NO_CONNECTION, type(error).__name__) from None
    try:
        return response, response.json()
    except (ValueError, RecursionError):
        return response, None


def require_json_object(response: httpx.Response, body: Any) -> dict[str, Any]:
    if response.status_code == 404 or response.is_redirect:
        detail = f"HTTP {response.status_code}; check the service's address"
        raise FetchError(failures.NO_SERVICE, detail)
    if response.status_code != 200:
        raise error_for_status(response.status_code, response.headers)
    if not isinstance(body, dict):
        raise FetchError(failures.GARBLED, "it is not a JSON object")
    return body


def error_for_status(status: int, headers: httpx.Headers) -> FetchError:
    default = failures.SERVER_ERROR if status >= 500 else failures.HTTP_ERROR
    cause = CAUSE_BY_STATUS.get(status, default)
    return FetchError(cause, f"HTTP {status}", http.parse_retry_after(headers))

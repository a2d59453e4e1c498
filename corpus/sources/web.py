"""What the search services and the downloads share."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any

import httpx
from django.conf import settings

from corpus.sources import failures
from corpus.sources.failures import Failure
from foundation.errors import UserError

SEARCH_SECONDS = 60
LONGEST_RETRY_AFTER = 7 * 86400

Client = httpx.Client


@dataclass(frozen=True)
class Question:
    query: str
    engine: str
    region: str = ""
    """Such as en-US."""
    device: str = ""
    page: int = 1
    after: int = 0
    """How many results the earlier pages held."""
    cursor: Mapping[str, Any] = field(default_factory=dict)
    safe: bool = False
    thumbnails: bool = False


@dataclass(frozen=True)
class Hit:
    position: int
    """Within its page, from 1."""
    url: str
    page_url: str
    title: str

    @classmethod
    def of(cls, position: int, url: Any, page_url: Any, title: Any) -> "Hit":
        """From whatever a service sent. A result without an address still takes its rank."""
        address = words(url)
        address = f"https:{address}" if address.startswith("//") else address
        kept = address[:40] if address.startswith("data:") else address
        return cls(position, kept, words(page_url), " ".join(words(title).split())[:300])


@dataclass(frozen=True)
class Page:
    hits: list[Hit]
    size: int
    """How many ranks it takes up."""
    last: bool = False
    cursor: Mapping[str, Any] = field(default_factory=dict)


def words(value: Any) -> str:
    """JSON can hold half of a surrogate pair, which no database stores."""
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode().replace("\0", "").strip()


def objects(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(one, dict) for one in value):
        raise Failure(failures.GARBLED, "it holds no list of results")
    return value


def user_agent() -> str:
    contact = settings.CONTACT or settings.PUBLIC_URL or "research on how people are portrayed"
    return f"Facetally/{version('facetally')} ({contact})".encode("ascii", "ignore").decode()


def client() -> Client:
    """For services that the operator named, which may well be on a private address."""
    return httpx.Client(timeout=SEARCH_SECONDS, headers={"User-Agent": user_agent()})


def hosted(given: str, usual: str, service: str) -> str:
    """A public service's address, unless the operator gave another."""
    if not given and settings.OFFLINE:
        raise UserError(f"FACETALLY_OFFLINE is set, so {service} cannot be searched.")
    return given or usual


def ask(client: Client, url: str, parameters: Mapping[str, Any]) -> tuple[httpx.Response, Any]:
    """The response, and its JSON if it has any. No error quotes the URL, which may hold a key."""
    try:
        response = client.get(url, params=parameters)
    except httpx.TimeoutException:
        raise Failure(failures.TIMED_OUT, f"no answer in {SEARCH_SECONDS} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Failure(failures.NO_CONNECTION, type(error).__name__) from None
    try:
        return response, response.json()
    except (ValueError, RecursionError):
        return response, None


def checked(response: httpx.Response, body: Any) -> dict[str, Any]:
    if response.status_code == 404 or response.is_redirect:
        wrong = f"HTTP {response.status_code}; check the service's address"
        raise Failure(failures.NO_SERVICE, wrong)
    if response.status_code != 200:
        raise refusal(response.status_code, response.headers)
    if not isinstance(body, dict):
        raise Failure(failures.GARBLED, "it is not a JSON object")
    return body


def refusal(status: int, headers: httpx.Headers) -> Failure:
    cause = failures.SERVER_ERROR if status >= 500 else failures.HTTP_ERROR
    named = {
        failures.NOT_FOUND: (404, 410),
        failures.FORBIDDEN: (401, 403, 451),
        failures.RATE_LIMITED: (429,),
        failures.TIMED_OUT: (408,),
    }
    cause = next((name for name, statuses in named.items() if status in statuses), cause)
    return Failure(cause, f"HTTP {status}", retry_after(headers))


def retry_after(headers: httpx.Headers) -> float | None:
    """In seconds. A date is measured against the server's own clock, if it says what that is."""
    given = headers.get("retry-after", "").strip()
    try:
        seconds = float(given)
    except ValueError:
        if (moment := _moment(given)) is None:
            return None
        seconds = moment - (_moment(headers.get("date", "")) or time.time())
    return None if math.isnan(seconds) else min(max(seconds, 0), LONGEST_RETRY_AFTER)


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

"""Outgoing HTTP: the client factory, the Retry-After parser, and the retry loop."""

import ipaddress
import math
import random
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from django.conf import settings

from foundation.errors import UserError

if TYPE_CHECKING:
    import httpcore
    import httpx

T = TypeVar("T")

CONNECT_SECONDS = 15
MAX_RETRY_AFTER_SECONDS = 7 * 86400
MAX_BACKOFF_SECONDS = 60

_ssl_lock = threading.Lock()


def create_client(
    base_url: str = "",
    *,
    timeout: float,
    follow_redirects: bool = False,
    use_proxy: bool = True,
    idle_connections: int = 20,
) -> "httpx.Client":
    """For URLs that the operator or the code chose. Threads may share it.

    Redirects are off by default, since one could carry a key to another host. The environment's
    proxy is skipped for a `base_url` on loopback, since it would take the call off this machine.
    """
    import httpx

    with _ssl_lock:
        verify = _shared_ssl_context()
    return httpx.Client(
        base_url=base_url,
        headers={"User-Agent": user_agent()},
        timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=idle_connections),
        follow_redirects=follow_redirects,
        trust_env=use_proxy and not is_loopback(base_url),
        verify=verify,
    )


def create_pool(
    backend: "httpcore.NetworkBackend", idle_connections: int
) -> "httpcore.ConnectionPool":
    """For untrusted URLs: `backend` opens every connection, so no proxy or redirect avoids it."""
    import httpcore
    import httpx

    return httpcore.ConnectionPool(
        ssl_context=httpx.create_ssl_context(),
        max_connections=None,
        max_keepalive_connections=idle_connections,
        keepalive_expiry=5,
        network_backend=backend,
    )


@cache
def _shared_ssl_context() -> ssl.SSLContext:
    """Loading the certificates takes longer than a request does."""
    import httpx

    return httpx.create_ssl_context()


def user_agent() -> str:
    contact = settings.CONTACT or settings.PUBLIC_URL or "research on how people are portrayed"
    return f"Facetally/{version('facetally')} ({contact})".encode("ascii", "ignore").decode()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks the client to wait, or None if it does not say.

    OpenAI's finer header comes first. A date is compared with the server's own clock.
    """
    value = headers.get("retry-after", "")
    seconds = _parse_number(headers.get("retry-after-ms", "")) / 1000
    if not seconds > 0:
        seconds = _parse_number(value)
    if math.isnan(seconds):
        if (due := _parse_date(value)) is None:
            return None
        seconds = due - (_parse_date(headers.get("date", "")) or time.time())
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def _parse_number(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    return math.nan


def _parse_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class PermanentError(UserError):
    """Retrying will not help until the user fixes something."""


@dataclass(eq=False)
class RetryableError(Exception):
    message: str
    _: KW_ONLY
    retry_after: float | None = None
    is_rate_limit: bool = False
    may_have_run: bool = False
    """The server may have done the work, and may bill it."""


@dataclass(frozen=True)
class RetryPolicy:
    max_tries: int
    max_rate_limited_tries: float
    """Counted separately: a rate limit costs nothing and passes, so it gets more tries."""
    first_delay: float
    """In seconds. It doubles with each try, unless the server names a delay."""
    max_retry_after: float

    def delay(self, error: RetryableError, tries: int) -> float:
        """The seconds to wait after `tries` such errors. Raises PermanentError to give up."""
        if tries >= (self.max_rate_limited_tries if error.is_rate_limit else self.max_tries):
            raise PermanentError(f"{error} It was tried {tries} times.")
        if not error.retry_after:
            backoff = min(self.first_delay * 2 ** (tries - 1), MAX_BACKOFF_SECONDS)
            return backoff * random.uniform(0.75, 1.25)
        if error.retry_after > self.max_retry_after:
            minutes = error.retry_after / 60
            raise PermanentError(f"{error} It asks for a wait of {minutes:,.0f} minutes.")
        return error.retry_after


def with_retries(attempt: Callable[[], T], policy: RetryPolicy) -> T:
    """Call `attempt` until it stops raising RetryableError. It must be safe to repeat."""
    tries: Counter[bool] = Counter()
    while True:
        try:
            return attempt()
        except RetryableError as error:
            tries[error.is_rate_limit] += 1
            time.sleep(policy.delay(error, tries[error.is_rate_limit]))

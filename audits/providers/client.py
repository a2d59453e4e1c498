"""HTTP to an OpenAI-compatible server, and what each of its failures means."""

import random
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import IO, Any, Self, TypeVar

import httpx

from audits.providers.servers import Server
from foundation.errors import UserError
from foundation.http import is_loopback

T = TypeVar("T")

TIMEOUT = httpx.Timeout(600, connect=15)
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 120.0
MAX_TRIES = 8
MAX_TRIES_IF_LIMITED = 30
"""A rate limit costs nothing and passes, so it is worth more patience than a failure."""
NO_MONEY = {
    *("insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached"),
    *("organization_spend_limit_exceeded", "project_spend_limit_exceeded"),
    "organization_usage_limit_exceeded",
}
BLOCKED = {"moderation_blocked", "content_policy_violation", "content_filter", "invalid_prompt"}
TOO_LONG = {"context_length_exceeded", "exceed_context_size_error"}
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Stop(UserError):
    """No call can succeed until the user mends something."""


class Declined(Stop):
    """The server will never answer this one prompt. Others may fare better."""

    def __init__(self, message: str, *, blocked: bool) -> None:
        super().__init__(message)
        self.blocked = blocked


class Passing(Exception):
    """Worth another try."""

    def __init__(
        self, message: str, *, wait: float | None = None, limited: bool = False, lost: bool = False
    ) -> None:
        super().__init__(message)
        self.wait, self.limited = wait, limited
        self.lost = lost
        """The server may have done the work, and may bill it."""

    def pause(self, tries: int) -> float:
        """The seconds before the next try, after so many. Raises Stop if they were enough."""
        if tries >= (MAX_TRIES_IF_LIMITED if self.limited else MAX_TRIES):
            raise Stop(f"{self} It was tried {tries} times.")
        if self.wait is None:
            return min(FIRST_PAUSE_SECONDS * 2 ** (tries - 1), 60) * random.uniform(0.75, 1.25)
        if self.wait > LONGEST_PAUSE_SECONDS:
            raise Stop(f"{self} It asks for a wait of {self.wait / 60:,.0f} minutes.")
        return self.wait


def patiently(attempt: Callable[[], T]) -> T:
    tries = {True: 0, False: 0}  # Rate limits, apart from failures.
    while True:
        try:
            return attempt()
        except Passing as failure:
            tries[failure.limited] += 1
            time.sleep(failure.pause(tries[failure.limited]))


class Connection:
    """For one thread. Each method tries once."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._opened: httpx.Client | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        if self._opened:
            self._opened.close()

    @property
    def _http(self) -> httpx.Client:
        if self._opened is None:
            # A proxy would take a local call off the machine. Redirects are never followed.
            trusting = not is_loopback(self.server.address)
            with _opening:
                verify = _certificates()
            self._opened = httpx.Client(timeout=TIMEOUT, verify=verify, trust_env=trusting)
        return self._opened

    def send(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        with self._answer(method, path, **arguments) as response:
            response.read()
            if not isinstance(content := _json(response), dict):
                raise Passing(f"The server '{self.server.name}' did not answer in JSON.", lost=True)
            return content

    def download(self, path: str, file: IO[bytes]) -> None:
        file.seek(0)
        file.truncate()
        with self._answer("GET", path) as response:
            file.writelines(response.iter_bytes())
        file.seek(0)

    @contextmanager
    def _answer(self, method: str, path: str, **arguments: Any) -> Iterator[httpx.Response]:
        server = self.server
        headers = {"Authorization": f"Bearer {key}"} if (key := server.key) else {}
        try:
            with self._http.stream(
                method, _url(server.address + path), headers=headers, **arguments
            ) as response:
                if not response.is_success:
                    response.read()
                    raise failure_of(
                        server, response.status_code, _json(response), response.headers
                    )
                yield response
        except httpx.HTTPError as error:  # Its own text can quote a header.
            words = f"The server '{server.name}' did not answer ({type(error).__name__})."
            if isinstance(error, NEVER_SENT):
                raise Passing(
                    f"{words} Check that it runs, and the address in {server.address_variable}."
                ) from None
            raise Passing(words, lost=True) from None


def failure_of(
    server: Server, status: int, content: Any, headers: Mapping[str, str]
) -> Stop | Passing:
    error = content.get("error") or content if isinstance(content, dict) else {}
    error = error if isinstance(error, dict) else {"message": error}
    codes = {str(error.get("code")), str(error.get("type"))}
    cause = str(error.get("message") or error.get("detail") or "it gave no reason")
    cause = (cause.replace(server.key, "[key]") if server.key else cause)[:400].rstrip(".")
    who = f"The server '{server.name}'"
    if status == 402 or codes & NO_MONEY:
        return Stop(f"{who} says that the account's money or quota is used up: {cause}.")
    if status == 401:  # Its message can quote part of the key.
        mend = "does not accept the key in" if server.key else "needs a key. Put it in"
        return Stop(f"{who} {mend} {server.key_variable}.")
    if status == 400 and (codes & (BLOCKED | TOO_LONG) or "maximum context length" in cause):
        return Declined(f"{who} declined a prompt: {cause}.", blocked=bool(codes & BLOCKED))
    usual = status in (408, 409, 429) or status >= 500
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), usual):
        return Passing(
            f"{who} is busy or failing ({status}): {cause}.",
            wait=_wait(headers),
            limited=status == 429,
            lost=status in (408, 502, 504, 524),  # A gateway gave up; the model may not have.
        )
    advice = f" Check the model's name, and that {server.address_variable} goes as far as /v1."
    return Stop(f"{who} refused ({status}): {cause}.{advice * (status == 404)}")


def _wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) > 0:
                return seconds
    with suppress(KeyError, ValueError):
        if (seconds := parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()) > 0:
            return seconds
    return None


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


_url = lru_cache(maxsize=16)(httpx.URL)
_opening = threading.Lock()


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes longer than a call does, so connections share them."""
    return httpx.create_ssl_context()

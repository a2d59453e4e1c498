"""HTTP calls to an OpenAI-compatible server, and the meaning of each failure."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any, Self

import httpx

from foundation import http
from foundation.http import PermanentError, RetryableError
from foundation.providers.servers import Server

TIMEOUT_SECONDS = 600
RETRIES = http.RetryPolicy(
    max_tries=8, max_rate_limited_tries=30, first_delay=0.5, max_retry_after=120
)
QUOTA_CODES = {
    *("insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached"),
    *("organization_spend_limit_exceeded", "project_spend_limit_exceeded"),
    "organization_usage_limit_exceeded",
}
BLOCKED_CODES = {
    "moderation_blocked",
    "content_policy_violation",
    "content_filter",
    "invalid_prompt",
}
TOO_LONG_CODES = {"context_length_exceeded", "exceed_context_size_error"}
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

_parse_url = lru_cache(maxsize=16)(httpx.URL)


class DeclinedError(PermanentError):
    """The server will never answer this prompt, though it may answer others."""

    def __init__(self, message: str, *, blocked: bool) -> None:
        super().__init__(message)
        self.blocked = blocked


class Connection:
    """For one thread."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._client = http.create_client(server.address, timeout=TIMEOUT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._client.close()

    def send_once(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        with self._stream(method, path, **arguments) as response:
            if not isinstance(content := _read_json(response), dict):
                message = f"The server '{self.server.name}' did not answer in JSON."
                raise RetryableError(message, may_have_run=True)
            return content

    def send(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        """With retries, so only for a request that is safe to repeat."""
        return http.with_retries(lambda: self.send_once(method, path, **arguments), RETRIES)

    def download(self, path: str, file: IO[bytes]) -> None:
        def attempt() -> None:
            file.seek(0)
            file.truncate()
            with self._stream("GET", path) as response:
                file.writelines(response.iter_bytes())

        http.with_retries(attempt, RETRIES)
        file.seek(0)

    @contextmanager
    def _stream(self, method: str, path: str, **arguments: Any) -> Iterator[httpx.Response]:
        server, url = self.server, _parse_url(self.server.address + path)
        headers = {"Authorization": f"Bearer {key}"} if (key := server.key) else {}
        try:
            with self._client.stream(method, url, headers=headers, **arguments) as response:
                if not response.is_success:
                    content = _read_json(response)
                    raise classify_failure(server, response.status_code, content, response.headers)
                yield response
        except httpx.HTTPError as error:  # Its own message can quote a header.
            message = f"The server '{server.name}' did not answer ({type(error).__name__})."
            if was_never_sent := isinstance(error, NEVER_SENT):
                message += f" Check that it is running, and the URL in {server.address_variable}."
            raise RetryableError(message, may_have_run=not was_never_sent) from None


def classify_failure(
    server: Server, status: int, content: Any, headers: Mapping[str, str]
) -> PermanentError | RetryableError:
    error = content.get("error") or content if isinstance(content, dict) else {}
    error = error if isinstance(error, dict) else {"message": error}
    codes = {str(error.get("code")), str(error.get("type"))}
    cause = str(error.get("message") or error.get("detail") or "it gave no reason")
    cause = (cause.replace(server.key, "[key]") if server.key else cause)[:400].rstrip(".")
    who = f"The server '{server.name}'"
    if status == 402 or codes & QUOTA_CODES:
        return PermanentError(f"{who} says that the account's money or quota is used up: {cause}.")
    if status == 401:  # Its message can quote part of the key.
        problem = "does not accept the key in" if server.key else "needs a key. Put it in"
        return PermanentError(f"{who} {problem} {server.key_variable}.")
    blocked = bool(codes & BLOCKED_CODES)
    if status == 400 and (blocked or codes & TOO_LONG_CODES or "maximum context length" in cause):
        return DeclinedError(f"{who} declined a prompt: {cause}.", blocked=blocked)
    is_transient = status in (408, 409, 429) or status >= 500
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), is_transient):
        return RetryableError(
            f"{who} is busy or failing ({status}): {cause}.",
            retry_after=http.parse_retry_after(headers),
            is_rate_limit=status == 429,
            may_have_run=status in (408, 502, 504, 524),  # A gateway gave up; the model may not.
        )
    advice = f" Check the model's name, and that {server.address_variable} ends with /v1."
    return PermanentError(f"{who} refused ({status}): {cause}.{advice * (status == 404)}")


def _read_json(response: httpx.Response) -> Any:
    response.read()
    try:
        return response.json()
    except ValueError:
        return None

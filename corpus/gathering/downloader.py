"""Download one image, within size and time limits, from a checked address."""

import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterable
from typing import Any

import httpcore
import httpx
from django.conf import settings

from corpus.gathering import addresses
from corpus.sources import failures, search_client
from corpus.sources.failures import FetchError
from foundation import http

REDIRECTS = (301, 302, 303, 307, 308)
CONNECT_SECONDS = 10
MAX_ADDRESSES_TRIED = 3
MAX_URL_LENGTH = 8000


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(text) if base else httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or len(text) > MAX_URL_LENGTH:
        raise FetchError(failures.BAD_URL, f"it redirects to {text[:100]}" if base else "")
    if url.userinfo:
        raise FetchError(failures.BAD_URL, "it holds a user name or password")
    return url


def resolve(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise FetchError(failures.UNKNOWN_HOST, host) from None
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class _Deadline(threading.local):
    """For a whole request. A timeout per read would let a slow response run forever."""

    at = 0.0

    def seconds_left(self, error: type[Exception]) -> float:
        if (seconds := self.at - time.monotonic()) <= 0:
            raise error
        return seconds


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, deadline: _Deadline) -> None:
        self.inner, self.deadline = inner, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.inner.read(max_bytes, self.deadline.seconds_left(httpcore.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self.inner.write(buffer, self.deadline.seconds_left(httpcore.WriteTimeout))

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        seconds_left = max(self.deadline.at - time.monotonic(), 0.001)  # Its own timeout closes it.
        return _Stream(
            self.inner.start_tls(ssl_context, server_hostname, seconds_left), self.deadline
        )

    def close(self) -> None:
        self.inner.close()

    def get_extra_info(self, info: str) -> Any:
        return self.inner.get_extra_info(info)


class _CheckedBackend(httpcore.SyncBackend):
    """Resolves a name once and connects to the checked address, which prevents DNS rebinding."""

    def __init__(self, deadline: _Deadline) -> None:
        self.deadline = deadline
        self.allowed = addresses.parse_networks(settings.ALLOW_ADDRESSES)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        *earlier, last = self._resolve_allowed(host, port)[:MAX_ADDRESSES_TRIED]
        for address in earlier:
            try:
                return self._connect(address, port)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(last, port)

    def _connect(self, address: str, port: int) -> _Stream:
        seconds = min(CONNECT_SECONDS, self.deadline.seconds_left(httpcore.ConnectTimeout))
        return _Stream(super().connect_tcp(address, port, seconds), self.deadline)

    def _resolve_allowed(self, host: str, port: int) -> list[str]:
        if settings.OFFLINE and not self.allowed:
            raise FetchError(failures.REFUSED, "FACETALLY_OFFLINE is set")
        refusals = {
            address: addresses.block_reason(address, self.allowed, offline=settings.OFFLINE)
            for address in resolve(host, port)
        }
        if permitted := [address for address, refusal in refusals.items() if not refusal]:
            return permitted
        address, refusal = next(iter(refusals.items()))
        raise FetchError(failures.REFUSED, f"{address} is {refusal}")


class Downloader:
    """Shared by threads. It ignores proxies, behind which no address could be checked."""

    def __init__(self, connections: int) -> None:
        self.deadline = _Deadline()
        self.max_bytes = int(settings.DOWNLOAD_MB * 1e6)
        self.pool = http.create_pool(_CheckedBackend(self.deadline), connections)
        self.headers = {
            "User-Agent": http.user_agent(),
            "Accept": "image/*,*/*;q=0.5",
            "Accept-Encoding": "identity",
        }

    def close(self) -> None:
        self.pool.close()

    def get(self, url: httpx.URL) -> bytes | httpx.URL:
        """The body, or a redirect's URL, whose host the caller rate-limits. Raises FetchError."""
        self.deadline.at = time.monotonic() + settings.DOWNLOAD_SECONDS
        target = httpcore.URL(
            scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
        )
        sent = [(b"Host", url.netloc), *((k.encode(), v.encode()) for k, v in self.headers.items())]
        try:
            with self.pool.stream("GET", target, headers=sent) as response:
                headers = httpx.Headers(response.headers)
                if response.status in REDIRECTS and "location" in headers:
                    return parse_url(headers.get_list("location")[0], url)
                if response.status != 200:
                    raise search_client.error_for_status(response.status, headers)
                return self._read_body(response, headers)
        except httpcore.TimeoutException:
            limit = f"the limit is {settings.DOWNLOAD_SECONDS:g} s"
            raise FetchError(failures.TIMED_OUT, limit) from None
        except httpcore.ConnectError as error:
            insecure = any(isinstance(cause, ssl.SSLError) for cause in error.args)
            cause = failures.INSECURE if insecure else failures.NO_CONNECTION
            raise FetchError(cause, str(error)) from None
        except (httpcore.NetworkError, httpcore.ProtocolError, zlib.error) as error:
            raise FetchError(failures.CUT_SHORT, str(error)) from None

    def _read_body(self, response: httpcore.Response, headers: httpx.Headers) -> bytes:
        too_large = FetchError(failures.TOO_LARGE, f"the limit is {settings.DOWNLOAD_MB:g} MB")
        announced = headers.get("content-length", "")
        if announced.isdecimal() and float(announced) > self.max_bytes:
            raise too_large
        received = bytearray()
        for chunk in response.iter_stream():
            received += chunk
            if len(received) > self.max_bytes:
                raise too_large
        body = bytes(received)
        if headers.get("content-encoding", "").lower() == "gzip":  # Some servers always send it.
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, self.max_bytes + 1)
            if len(body) > self.max_bytes:
                raise too_large
        return body

"""One request for one image, within limits, to an address that was checked."""

import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import httpcore
import httpx
from django.conf import settings

from corpus.gathering import addresses
from corpus.sources import failures, web
from corpus.sources.failures import Failure

REDIRECTS = (301, 302, 303, 307, 308)
CONNECT_SECONDS = 10
ADDRESSES_TRIED = 3
LONGEST_URL = 8000


@dataclass(frozen=True)
class Redirect:
    url: httpx.URL


def parse(text: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(text) if base else httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable or len(text) > LONGEST_URL:
        raise Failure(failures.BAD_URL, f"it redirects to {text[:100]}" if base else "")
    if url.userinfo:
        raise Failure(failures.BAD_URL, "it holds a user name or password")
    return url


def resolve(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Failure(failures.UNKNOWN_HOST, host) from None
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class _Deadline(threading.local):
    """For a whole request. A time-out on each read would let a trickle go on for ever."""

    at = 0.0

    def left(self, error: type[Exception]) -> float:
        if (seconds := self.at - time.monotonic()) <= 0:
            raise error
        return seconds


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, deadline: _Deadline) -> None:
        self.inner, self.deadline = inner, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.inner.read(max_bytes, self.deadline.left(httpcore.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self.inner.write(buffer, self.deadline.left(httpcore.WriteTimeout))

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        left = max(self.deadline.at - time.monotonic(), 0.001)  # Its own time-out closes it.
        return _Stream(self.inner.start_tls(ssl_context, server_hostname, left), self.deadline)

    def close(self) -> None:
        self.inner.close()

    def get_extra_info(self, info: str) -> Any:
        return self.inner.get_extra_info(info)


class _CheckedBackend(httpcore.SyncBackend):
    """Looks a name up once and connects to that answer, so a second answer cannot differ."""

    def __init__(self, deadline: _Deadline) -> None:
        self.deadline = deadline
        self.allowed = addresses.networks(settings.ALLOW_ADDRESSES)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        *earlier, last = self._permitted(host, port)[:ADDRESSES_TRIED]
        for address in earlier:
            try:
                return self._connect(address, port)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(last, port)

    def _connect(self, address: str, port: int) -> _Stream:
        seconds = min(CONNECT_SECONDS, self.deadline.left(httpcore.ConnectTimeout))
        return _Stream(super().connect_tcp(address, port, seconds), self.deadline)

    def _permitted(self, host: str, port: int) -> list[str]:
        if settings.OFFLINE and not self.allowed:
            raise Failure(failures.REFUSED, "FACETALLY_OFFLINE is set")
        refusals = {
            address: addresses.refusal(address, self.allowed, offline=settings.OFFLINE)
            for address in resolve(host, port)
        }
        if permitted := [address for address, refusal in refusals.items() if not refusal]:
            return permitted
        address, refusal = next(iter(refusals.items()))
        raise Failure(failures.REFUSED, f"{address} is {refusal}")


class Downloader:
    """Shared by threads. It ignores proxies, behind which no address could be checked."""

    def __init__(self, connections: int) -> None:
        self.deadline = _Deadline()
        self.most_bytes = int(settings.DOWNLOAD_MB * 1e6)
        self.pool = httpcore.ConnectionPool(
            ssl_context=httpx.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=connections,
            keepalive_expiry=5,
            network_backend=_CheckedBackend(self.deadline),
        )
        self.headers = {
            "User-Agent": web.user_agent(),
            "Accept": "image/*,*/*;q=0.5",
            "Accept-Encoding": "identity",
        }

    def close(self) -> None:
        self.pool.close()

    def get(self, url: httpx.URL) -> bytes | Redirect:
        """Raises Failure. A redirect goes back to the caller, who is polite to its host too."""
        self.deadline.at = time.monotonic() + settings.DOWNLOAD_SECONDS
        target = httpcore.URL(
            scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
        )
        sent = [(b"Host", url.netloc), *((k.encode(), v.encode()) for k, v in self.headers.items())]
        try:
            with self.pool.stream("GET", target, headers=sent) as response:
                headers = httpx.Headers(response.headers)
                if response.status in REDIRECTS and "location" in headers:
                    return Redirect(parse(headers.get_list("location")[0], url))
                if response.status != 200:
                    raise web.refusal(response.status, headers)
                return self._body(response, headers)
        except httpcore.TimeoutException:
            limit = f"the limit is {settings.DOWNLOAD_SECONDS:g} s"
            raise Failure(failures.TIMED_OUT, limit) from None
        except httpcore.ConnectError as error:
            insecure = any(isinstance(cause, ssl.SSLError) for cause in error.args)
            cause = failures.INSECURE if insecure else failures.NO_CONNECTION
            raise Failure(cause, str(error)) from None
        except (httpcore.NetworkError, httpcore.ProtocolError, zlib.error) as error:
            raise Failure(failures.CUT_SHORT, str(error)) from None

    def _body(self, response: httpcore.Response, headers: httpx.Headers) -> bytes:
        too_large = Failure(failures.TOO_LARGE, f"the limit is {settings.DOWNLOAD_MB:g} MB")
        announced = headers.get("content-length", "")
        if announced.isdecimal() and float(announced) > self.most_bytes:
            raise too_large
        received = bytearray()
        for chunk in response.iter_stream():
            received += chunk
            if len(received) > self.most_bytes:
                raise too_large
        body = bytes(received)
        if headers.get("content-encoding", "").lower() == "gzip":  # Some send it unasked.
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, self.most_bytes + 1)
            if len(body) > self.most_bytes:
                raise too_large
        return body

"""Rate limits, with room for a lecture hall behind one IP address.

They are held in each web process's memory, under hashes with a per-process key, so no IP address is
stored and no request waits for the database. Answers are never limited.
"""

import hashlib
import math
import secrets
import threading
import time
from collections import OrderedDict
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest

MAX_KEYS = 20_000
_KEY = secrets.token_bytes(16)


class RateLimitError(Exception):
    """The middleware answers it with status 429."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds


class RateLimit:
    """A token bucket for each sender. A rejected request uses no token."""

    def __init__(self, burst: int, per_minute: int) -> None:
        self.burst, self.per_minute = burst, per_minute
        self.buckets: OrderedDict[bytes, tuple[float, float]] = OrderedDict()
        self.lock = threading.Lock()

    def take(self, sender: str | None) -> None:
        if sender is None:
            return
        key = hashlib.blake2b(sender.encode(), key=_KEY, digest_size=12).digest()
        room = self.burst * settings.RATE_FACTOR
        per_second = self.per_minute / 60 * settings.RATE_FACTOR
        with self.lock:
            now = time.monotonic()
            left, then = self.buckets.pop(key, (room, now))
            left = min(room, left + (now - then) * per_second)
            self.buckets[key] = (left - 1 if left >= 1 else left, now)
            if len(self.buckets) > MAX_KEYS:
                self.buckets.popitem(last=False)
        if left < 1:
            raise RateLimitError(math.ceil((1 - left) / per_second))


ARRIVALS = RateLimit(600, 60)
UPLOADS_PER_ADDRESS = RateLimit(3000, 1200)
UPLOADS_PER_PERSON = RateLimit(120, 30)


def count_arrival(request: HttpRequest) -> None:
    """Only for a new person. Anyone who has a record can always return to it."""
    ARRIVALS.take(client_network(request))


def count_upload(request: HttpRequest, person_token: str | None = None) -> None:
    UPLOADS_PER_PERSON.take(person_token)  # First, so that nobody exhausts a shared limit.
    UPLOADS_PER_ADDRESS.take(client_network(request))


def client_network(request: HttpRequest) -> str | None:
    """None for the operator's own requests to a server that is not public."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR") or "127.0.0.1")
        forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "")
        if forwarded and (address.is_loopback or (settings.PUBLIC_URL and address.is_private)):
            # Our proxy adds the last one. The sender could have forged the others.
            address = ip_address(forwarded.rpartition(",")[2].strip())
        elif address.is_loopback and not settings.PUBLIC_URL:
            return None
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):  # One subscriber has a whole /64.
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)

"""Limit password guesses, without using IP addresses.

A limit by username alone would let a stranger lock someone out. So a browser that has signed in
holds a signed cookie for that account, which gives it an allowance that nobody else can use up.
"""

import math
import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import SignInAttempt
from foundation.wording import count

COOKIE = "known_browser"
COOKIE_LIFETIME = timedelta(days=365)


@dataclass(frozen=True)
class Limit:
    tries: int
    within: timedelta


PER_ACCOUNT = Limit(5, timedelta(minutes=5))
# Against one password tried on many names, and hashing that would slow the studies' pages.
FOR_UNKNOWN_BROWSERS = Limit(30, timedelta(minutes=1))


def count_attempt(request: HttpRequest, username: str) -> list[int]:
    """Count an attempt before its password is checked, so that concurrent attempts all count.

    A throttled attempt does not count, and so does not lengthen the wait.
    """
    limits, now = _limits(request, username), timezone.now()
    with writing():
        SignInAttempt.objects.filter(expires_at__lte=now).delete()
        for key, limit in limits.items():
            recent = list(SignInAttempt.objects.filter(key=key).order_by("expires_at"))
            if len(recent) >= limit.tries:
                minutes = math.ceil((recent[0].expires_at - now) / timedelta(minutes=1))
                raise UserError(
                    f"Too many attempts. Try again in {count(minutes, 'minute')}, "
                    "or from the browser in which you last signed in."
                )
        return [
            SignInAttempt.objects.create(key=key, expires_at=now + limit.within).pk
            for key, limit in limits.items()
        ]


def clear_attempts(tries: list[int]) -> None:
    with writing():
        SignInAttempt.objects.filter(pk__in=tries).delete()


def remember_browser(response: HttpResponse, username: str) -> HttpResponse:
    response.set_signed_cookie(
        COOKIE,
        secrets.token_hex(16),
        salt=username,
        max_age=COOKIE_LIFETIME,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _limits(request: HttpRequest, username: str) -> dict[str, Limit]:
    if browser := request.get_signed_cookie(COOKIE, None, salt=username, max_age=COOKIE_LIFETIME):
        return {_key(f"browser {browser}"): PER_ACCOUNT}
    return {_key(f"name {username}"): PER_ACCOUNT, _key("anyone"): FOR_UNKNOWN_BROWSERS}


def _key(counted: str) -> str:
    # Hashed, since people type their password into the wrong field.
    return salted_hmac("sign-in attempts", counted, algorithm="sha256").hexdigest()

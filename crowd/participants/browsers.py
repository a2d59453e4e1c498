"""Which browsers people came in by. A cookie names a browser in one study, and opens no record."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from crowd.models import Browser, Person, Study, new_token, pseudonym
from foundation.accounts.researchers import hashed
from foundation.db.transactions import writing

COOKIE_PREFIX = "person-"
COOKIE_PATH = "/join/"
COOKIE_SECONDS = 180 * 24 * 3600
MAX_PER_PERSON = 20
"""Or a client that keeps no cookies would add a row with every request."""
MAX_NAMED = 100


def cookie_in(request: HttpRequest, study: Study) -> str:
    """The one that the browser has for this study, or else one to give it."""
    cookie = request.COOKIES.get(f"{COOKIE_PREFIX}{study.pk}", "")
    if not re.fullmatch(r"[0-9a-f]{32}", cookie):
        return new_token()
    if person := study.people.filter(token=cookie).first():  # Set by 0.1.0, for 180 days.
        note(person, cookie := new_token())
    return cookie


def set_cookie(response: HttpResponse, study: Study, cookie: str) -> None:
    response.set_cookie(
        f"{COOKIE_PREFIX}{study.pk}",
        cookie,
        COOKIE_SECONDS,
        path=COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def keys_of(person: Person) -> list[str]:
    """The first is that of the browser which they arrived in."""
    return list(person.browsers.order_by("pk").values_list("key", flat=True))


def note(person: Person, cookie: str) -> None:
    keys = keys_of(person)
    if hashed(cookie) in keys or len(keys) >= MAX_PER_PERSON:
        return
    with writing():
        person.refresh_from_db()
        if not person.withdrawn:
            Browser.objects.get_or_create(person=person, key=hashed(cookie))


def people_at(study: Study, cookie: str) -> list[Person]:
    """The latest first."""
    used = Browser.objects.filter(key=hashed(cookie)).select_related("person__study")
    return [one.person for one in used.order_by("-pk") if one.person.study_id == study.pk]


def tokens_in(request: HttpRequest) -> list[str]:
    """Those of the people who have used this browser, in any study."""
    cookies = [value for name, value in request.COOKIES.items() if name.startswith(COOKIE_PREFIX)]
    used = Browser.objects.filter(key__in=map(hashed, cookies))
    return [*used.values_list("person__token", flat=True), *cookies]  # 0.1.0's cookie is a token.


def sharers(person: Person) -> QuerySet[Person]:
    """The others who came in by a browser that this person used."""
    used = Browser.objects.filter(key__in=person.browsers.values("key"))
    others = Person.objects.filter(pk__in=used.values("person"), study=person.study_id)
    return others.exclude(pk=person.pk)


def shared_with(people: Iterable[Person]) -> dict[int, list[str]]:
    """By person id, the pseudonyms of the others who consented in one of their browsers."""
    own = Browser.objects.filter(person__in=people)
    used = Browser.objects.filter(key__in=own.values("key"), person__number__isnull=False)
    numbers = defaultdict(list)
    rows = used.order_by("person__number").values_list("person__study", "key", "person__number")
    for study, key, number in rows:
        numbers[study, key].append(number)
    others: dict[int, set[Any]] = defaultdict(set)
    for pk, study, key, number in own.values_list(
        "person", "person__study", "key", "person__number"
    ):
        others[pk] |= set(numbers[study, key][: MAX_NAMED + 1]) - {number}
    return {pk: [*map(pseudonym, sorted(found))][:MAX_NAMED] for pk, found in others.items()}

"""Track the browsers that people use. A cookie identifies a browser, and opens no record."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from crowd.models import Browser, Person, Study, new_token, pseudonym
from foundation.accounts.researchers import hash_token
from foundation.db.transactions import writing

COOKIE_PREFIX = "person-"
COOKIE_PATH = "/join/"
COOKIE_SECONDS = 180 * 24 * 3600
MAX_BROWSERS_PER_PERSON = 20
"""Otherwise a client without cookies would add a row with every request."""
MAX_LISTED_NAMES = 100


def read_cookie(request: HttpRequest, study: Study) -> str:
    """The browser's cookie for this study, or a new one to set."""
    cookie = request.COOKIES.get(f"{COOKIE_PREFIX}{study.pk}", "")
    if not re.fullmatch(r"[0-9a-f]{32}", cookie):
        return new_token()
    if person := study.people.filter(token=cookie).first():  # Set by 0.1.0, for 180 days.
        record_browser(person, cookie := new_token())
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


def list_keys(person: Person) -> list[str]:
    """The first key is that of the browser in which they first arrived."""
    return list(person.browsers.order_by("pk").values_list("key", flat=True))


def record_browser(person: Person, cookie: str) -> None:
    keys = list_keys(person)
    if hash_token(cookie) in keys or len(keys) >= MAX_BROWSERS_PER_PERSON:
        return
    with writing():
        person.refresh_from_db()
        if not person.withdrawn:
            Browser.objects.get_or_create(person=person, key=hash_token(cookie))


def find_people(study: Study, cookie: str) -> list[Person]:
    """The latest first."""
    used = Browser.objects.filter(key=hash_token(cookie)).select_related("person__study")
    people = (browser.person for browser in used.order_by("-pk"))
    return [person for person in people if person.study_id == study.pk]


def find_tokens(request: HttpRequest) -> list[str]:
    """The tokens of the people who have used this browser, in any study."""
    cookies = [value for name, value in request.COOKIES.items() if name.startswith(COOKIE_PREFIX)]
    used = Browser.objects.filter(key__in=map(hash_token, cookies))
    return [*used.values_list("person__token", flat=True), *cookies]  # 0.1.0's cookie is a token.


def find_sharers(person: Person) -> QuerySet[Person]:
    """The other people who used one of this person's browsers."""
    used = Browser.objects.filter(key__in=person.browsers.values("key"))
    others = Person.objects.filter(pk__in=used.values("person"), study=person.study_id)
    return others.exclude(pk=person.pk)


def list_sharer_names(people: Iterable[Person]) -> dict[int, list[str]]:
    """By person id, the pseudonyms of the others who consented in one of their browsers."""
    own = Browser.objects.filter(person__in=people)
    used = Browser.objects.filter(key__in=own.values("key"), person__number__isnull=False)
    numbers = defaultdict(list)
    fields = ("person__study", "key", "person__number")
    for study, key, number in used.order_by("person__number").values_list(*fields):
        numbers[study, key].append(number)
    others: dict[int, set[Any]] = defaultdict(set)
    for pk, study, key, number in own.values_list("person", *fields):
        others[pk] |= set(numbers[study, key][: MAX_LISTED_NAMES + 1]) - {number}
    return {pk: [*map(pseudonym, sorted(found))][:MAX_LISTED_NAMES] for pk, found in others.items()}

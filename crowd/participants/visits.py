"""Visits: resuming a record from the public link, which does not prove who opened it.

A visit gets its own URL, never the personal address. It can add work. It cannot withdraw, change an
answer that was given elsewhere, or see a code that was earned elsewhere.

The URL is signed and not stored, so opening the link repeatedly adds no rows.
"""

import hmac
import re
import secrets
from collections.abc import Callable
from contextvars import ContextVar
from datetime import datetime

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from crowd.models import Person
from crowd.participants.ids import id_key
from foundation.db.transactions import writing

TOKEN = re.compile(r"([0-9]{1,18})-([0-9a-f]{16})-([0-9a-f]{32})")

current: ContextVar[str] = ContextVar("visit", default="")
"""The id of the visit that is being served. Empty at a personal address."""


def create_address(person: Person, submission_id: str = "") -> str:
    """The URL of a new visit. A submission id always gives the same one, and so the same code."""
    visit = secrets.token_hex(8)
    if submission_id:
        visit = _sign(person, "submission", id_key(submission_id))[:16]
    return reverse("person", args=[f"{person.pk}-{visit}-{_sign(person, 'visit', visit)}"])


def personal_token(person: Person, visit: str) -> str:
    """What a person's token becomes if they consent in this visit. A repeat then finds it too."""
    return _sign(person, "personal", visit)


def serve(token: str, view: Callable[[str], HttpResponse]) -> HttpResponse:
    """Call a worker's view with the person's token, whichever kind of address was asked for."""
    if not (parts := TOKEN.fullmatch(token)):
        return view(token)
    pk, visit, signature = parts.groups()
    person = get_object_or_404(Person.objects.select_related("study"), pk=pk)
    if not hmac.compare_digest(signature, _sign(person, "visit", visit)):
        raise Http404
    if person.token == personal_token(person, visit):
        return view(person.token)
    before = current.set(visit)
    try:
        response = view(person.token)
    finally:
        current.reset(before)
    # Done here for every view, so that no link on any page can give the personal address away.
    if "Location" in response:
        response["Location"] = response["Location"].replace(person.token, token)
    if not response.streaming:
        response.content = response.content.replace(person.token.encode(), token.encode())
    return response


def record_current_visit(person: Person) -> None:
    """Record the visit in which the person's pages were last opened."""
    if person.visit == current.get() or person.is_over:
        return
    with writing():
        person.refresh_from_db()
        if not person.is_over:
            person.visit, person.visit_since = current.get(), timezone.now()
            person.save(update_fields=["visit", "visit_since"])


def is_other_visit(person: Person) -> bool:
    """Whether this is a visit, and the person was last at work at another address."""
    return current.get() not in ("", person.visit)


def may_change(person: Person, answered_at: datetime) -> bool:
    """Whether an answer of that time was given at the address that is being served."""
    if not current.get():
        return True
    return not is_other_visit(person) and answered_at >= (person.visit_since or timezone.now())


def _sign(person: Person, purpose: str, text: str) -> str:
    message = f"{purpose}:{person.pk}:{text}".encode()
    return hmac.new(person.study.secret.encode(), message, "sha256").hexdigest()[:32]

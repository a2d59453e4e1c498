"""Researchers' accounts. There is no default password: a one-time link sets the first."""

import hashlib
import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.models import Project, Researcher, SignInLink

LINK_LIFETIME = timedelta(hours=24)


def default_project() -> Project:
    """The project that the command line works in."""
    with writing():
        return Project.objects.order_by("pk").first() or Project.objects.create(name="Main")


def find(username: str) -> Researcher:
    if researcher := Researcher.objects.filter(username=username).first():
        return researcher
    known = Researcher.objects.values_list("username", flat=True)
    raise UserError(f"There is no researcher '{username}'. {suggest(username, known)}")


def issue_link(researcher: Researcher | None = None) -> str:
    """The path of a new one-time link. Only its hash is stored."""
    token = secrets.token_urlsafe(32)
    with writing():
        SignInLink.objects.create(
            token_hash=hash_token(token),
            researcher=researcher,
            expires_at=timezone.now() + LINK_LIFETIME,
        )
    return reverse("welcome", args=[token])


def find_link(token: str) -> SignInLink | None:
    return SignInLink.objects.filter(
        token_hash=hash_token(token), expires_at__gt=timezone.now()
    ).first()


def redeem_link(link: SignInLink, researcher: Researcher) -> None:
    """Save the account, whose password is already set, and invalidate all its sign-in links."""
    with writing():
        if not SignInLink.objects.filter(pk=link.pk).exists():
            raise UserError("This link has been used.")
        SignInLink.objects.filter(researcher=link.researcher).delete()
        researcher.save()
        if link.researcher is None:
            default_project().members.add(researcher)


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()

"""One-time links by which colleagues join a project. Only their hashes are stored."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from foundation.accounts import audit_log
from foundation.accounts.researchers import hash_token
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Invitation, Project, Researcher, Role

LIFETIME = timedelta(days=7)
MAX_NOTE_LENGTH = 100


def issue(project: Project, role: str, *, by: Researcher, note: str = "") -> str:
    """Create an invitation, and return the path of its link."""
    if role not in (Role.EDITOR, Role.VIEWER):
        raise UserError("Invite a colleague as an editor or a viewer.")
    if len(note := " ".join(note.split())) > MAX_NOTE_LENGTH or not note.isprintable():
        raise UserError(f"Say who it is for in up to {MAX_NOTE_LENGTH} printable characters.")
    token = secrets.token_hex(24)
    with writing():
        invitation = project.invitations.create(
            token_hash=hash_token(token),
            role=role,
            note=note,
            invited_by=by,
            expires_at=timezone.now() + LIFETIME,
        )
        _record(invitation, by.username, "invited")
    return reverse("invitation", args=[token])


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("pk")


def find(token: str) -> Invitation | None:
    return open_invitations().filter(token_hash=hash_token(token)).first()


def accept(invitation: Invitation, researcher: Researcher) -> None:
    """A new account is saved here, so that none is created if the link was used meanwhile."""
    project = invitation.project
    with writing():
        if not open_invitations().filter(pk=invitation.pk).delete()[0]:
            raise UserError("This invitation has been used or cancelled.")
        if researcher.pk is None:
            if Researcher.objects.filter(username__iexact=researcher.username).exists():
                raise UserError("That username has just been taken. Choose another.")
            researcher.save()
        elif project.memberships.filter(researcher=researcher).exists():
            raise UserError("You are in this project already.")
        project.memberships.create(researcher=researcher, role=invitation.role)
        _record(invitation, researcher.username, "accepted invitation")


def cancel(invitation: Invitation, *, by: str) -> None:
    with writing():
        if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            _record(invitation, by, "cancelled invitation")


def _record(invitation: Invitation, by: str, action: str) -> None:
    subject, detail = invitation.note or "a colleague", f"as {invitation.role}"
    audit_log.record(invitation.project, by=by, action=action, subject=subject, detail=detail)

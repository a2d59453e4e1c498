"""Who may spend the server's tokens and keys: on Prolific, at model servers and on paid searches.

They are the installation's, so no role in a project gives this permission.
"""

from django.db.models import QuerySet

from foundation.accounts import audit_log, researchers
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import AuditEvent, Researcher

GRANTED, REVOKED = "granted spending permission", "revoked spending permission"


def first_owner() -> Researcher | None:
    """The installation's first account. It always has the permission, and grants it to others."""
    return Researcher.objects.order_by("pk").first()


def denial_reason(by: str) -> str:
    """Why `by` may not spend, or "" if they may. A name with no account is the command line."""
    is_denied = Researcher.objects.filter(username=by, may_spend=False).exists()
    if not is_denied or (owner := first_owner()) is None or owner.username == by:
        return ""
    return (
        f"This uses the server's paid accounts, and {by} has no spending permission. "
        f"Ask {owner.username}, who grants it under People, Spending."
    )


def require(by: str) -> None:
    if cause := denial_reason(by):
        raise UserError(cause)


def find_sponsor(starts: QuerySet[AuditEvent]) -> str:
    """Background work spends in the name of whoever started it last, according to the audit log."""
    return starts.order_by("-pk").values_list("by", flat=True).first() or audit_log.COMMAND_LINE


def set_permission(researcher: Researcher, allowed: bool, *, by: str) -> None:
    with writing():
        if researcher == first_owner():
            if allowed:
                return
            raise UserError(f"{researcher.username} is the first owner, who can always spend.")
        if Researcher.objects.filter(pk=researcher.pk, may_spend=not allowed).update(
            may_spend=allowed
        ):
            action = GRANTED if allowed else REVOKED
            project = researchers.default_project()
            audit_log.record(project, by=by, action=action, subject=researcher.username)

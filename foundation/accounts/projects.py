"""Create and rename projects, and change who is in them."""

from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Membership, Project, Researcher, Role

MAX_NAME_LENGTH = 100


def create(name: str, founder: Researcher) -> Project:
    with writing():
        project = Project.objects.create(name=_validate_name(name, founder))
        project.memberships.create(researcher=founder, role=Role.OWNER)
        audit_log.record(
            project, by=founder.username, action="created project", subject=project.name
        )
    return project


def rename(project: Project, name: str, *, by: Researcher) -> None:
    with writing():
        project.refresh_from_db()
        before, after = project.name, _validate_name(name, by, project)
        if after != before:
            project.name = after
            project.save()
            detail = f"was {before}"
            audit_log.record(
                project, by=by.username, action="renamed project", subject=after, detail=detail
            )


def change_role(project: Project, member: Researcher, role: str, *, by: str) -> None:
    if role not in Role.values:
        raise UserError("The role must be owner, editor or viewer.")
    with writing():
        membership = _get_membership(project, member)
        if membership.role != role:
            _prepare_to_give_up_role(membership)
            detail = f"from {membership.role} to {role}"
            membership.role = role
            membership.save()
            audit_log.record(
                project, by=by, action="changed role", subject=member.username, detail=detail
            )


def remove_member(project: Project, member: Researcher, *, by: str) -> None:
    with writing():
        membership = _get_membership(project, member)
        _prepare_to_give_up_role(membership)
        membership.delete()
        audit_log.record(project, by=by, action="removed member", subject=member.username)


def _get_membership(project: Project, member: Researcher) -> Membership:
    if (membership := project.memberships.filter(researcher=member).first()) is None:
        raise UserError(f"{member.username} is not in this project.")
    return membership


def _prepare_to_give_up_role(membership: Membership) -> None:
    project, member = membership.project, membership.researcher
    if not project.memberships.filter(role=Role.OWNER).exclude(pk=membership.pk).exists():
        raise UserError(f"{member.username} is the only owner. Make someone else an owner first.")
    # Otherwise a former owner could rejoin through their own invitation.
    project.invitations.filter(invited_by=member).delete()


def _validate_name(name: str, researcher: Researcher, renamed: Project | None = None) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise UserError(f"A project needs a name of up to {MAX_NAME_LENGTH} printable characters.")
    others = (project for project in researcher.projects.all() if project != renamed)
    if any(other.name.casefold() == name.casefold() for other in others):
        raise UserError(f"You are in a project '{name}' already. Choose another name.")
    return name

"""Create and rename projects, and change who is in them."""

from foundation.accounts import audit_log
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.models import Membership, Project, Researcher, Role

NAME_LENGTH = 100


def create(name: str, founder: Researcher) -> Project:
    with writing():
        project = Project.objects.create(name=_checked(name, founder))
        project.memberships.create(researcher=founder, role=Role.OWNER)
        audit_log.record(
            project, by=founder.username, action="created project", subject=project.name
        )
    return project


def rename(project: Project, name: str, *, by: Researcher) -> None:
    with writing():
        project.refresh_from_db()
        before, after = project.name, _checked(name, by, project)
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
        membership = _membership(project, member)
        if membership.role != role:
            _step_down(membership)
            detail = f"from {membership.role} to {role}"
            membership.role = role
            membership.save()
            audit_log.record(
                project, by=by, action="changed role", subject=member.username, detail=detail
            )


def remove_member(project: Project, member: Researcher, *, by: str) -> None:
    with writing():
        membership = _membership(project, member)
        _step_down(membership)
        membership.delete()
        audit_log.record(project, by=by, action="removed member", subject=member.username)


def _membership(project: Project, member: Researcher) -> Membership:
    if (membership := project.memberships.filter(researcher=member).first()) is None:
        raise UserError(f"{member.username} is not in this project.")
    return membership


def _step_down(membership: Membership) -> None:
    project, member = membership.project, membership.researcher
    if not project.memberships.filter(role=Role.OWNER).exclude(pk=membership.pk).exists():
        raise UserError(f"{member.username} is the only owner. Make someone else an owner first.")
    # Or a former owner could come back in by a link of their own.
    project.invitations.filter(invited_by=member).delete()


def _checked(name: str, researcher: Researcher, renamed: Project | None = None) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= NAME_LENGTH or not name.isprintable():
        raise UserError(f"A project needs a name of up to {NAME_LENGTH} printable characters.")
    others = (one for one in researcher.projects.all() if one != renamed)
    if any(one.name.casefold() == name.casefold() for one in others):
        raise UserError(f"You are in a project '{name}' already. Choose another name.")
    return name

"""Who may do what in a project.

A view first finds its object among the user's projects, so that an outsider gets a 404. Only then
does it ask for a role.
"""

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from foundation.models import Membership, Project, Researcher, Role

User = AbstractBaseUser | AnonymousUser

EDITING = (Role.OWNER, Role.EDITOR)


def researcher(request: HttpRequest) -> Researcher:
    """The signed-in researcher, for a page that requires one."""
    if not isinstance(request.user, Researcher):
        raise PermissionDenied
    return request.user


def visible_projects(user: User) -> QuerySet[Project]:
    return _projects(user, Role.values)


def editable_projects(user: User) -> QuerySet[Project]:
    return _projects(user, list(EDITING))


def can_edit(user: User, project: Project) -> bool:
    """Also whether they may see recruiter ids, completion codes and personal addresses."""
    return get_role(user, project) in EDITING


def get_role(user: User, project: Project) -> str | None:
    own = Membership.objects.filter(project=project, researcher=user.pk or 0)
    return own.values_list("role", flat=True).first()


def require_editor(request: HttpRequest, project: Project) -> None:
    if not can_edit(request.user, project):
        raise PermissionDenied("Only the project's editors and owners can do this.")


def require_owner(request: HttpRequest, project: Project) -> None:
    if get_role(request.user, project) != Role.OWNER:
        raise PermissionDenied("Only the project's owners can do this.")


def _projects(user: User, roles: list[str]) -> QuerySet[Project]:
    # With None as the id, an anonymous user would match the projects that have no members.
    own = Project.objects.filter(memberships__researcher=user.pk or 0, memberships__role__in=roles)
    return own.order_by("pk")

"""Which project something new goes into."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest

from foundation.accounts import access
from foundation.models import Project


def chosen_project(request: HttpRequest) -> Project:
    """By a page's form or address."""
    asked = request.POST.get("project") or request.GET.get("project")
    return project_to_edit(request, asked or None)


def project_to_edit(request: HttpRequest, asked: int | str | None) -> Project:
    """The one with that id, or else the first that the user can edit."""
    if asked is None:
        if (project := access.editable_projects(request.user).first()) is None:
            raise PermissionDenied("You are not an editor or owner of any project.")
        return project
    visible = access.visible_projects(request.user)
    if (project := next((one for one in visible if str(one.pk) == str(asked)), None)) is None:
        raise Http404
    access.require_editor(request, project)
    return project
